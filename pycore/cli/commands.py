"""What the commands about models do."""

import io
import os
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from pycore.cli.console import interruptible, show, show_json, tell, tell_notices, with_progress
from pycore.cli.flags import given
from pycore.cli.tables import read
from pycore.errors import PycoreError, counted
from pycore.evaluation.comparison import Comparison, Side
from pycore.evaluation.details import details_of
from pycore.evaluation.evaluation import Evaluation
from pycore.export.files import export_model, write_project_report, write_report
from pycore.learners import SEARCHED, AllSettings
from pycore.learners.learner import History
from pycore.model import storage
from pycore.model.baseline_survival import baseline_survival
from pycore.model.coefficients import coefficients
from pycore.model.holdings import Holdings
from pycore.model.predict import predict_blocks, write_predictions
from pycore.model.rules import rules
from pycore.model.run import RESAMPLED, Run
from pycore.notices import WARNING, Notice
from pycore.options import flag_name
from pycore.output import check_name, replacing
from pycore.parallel import ParallelPool
from pycore.plain import Json
from pycore.project import file, workflows
from pycore.project.reading import table_for
from pycore.settings import Reading
from pycore.table.columns import Table
from pycore.table.findings import as_notices
from pycore.views import blocks, diagnostics, results, sources
from pycore.views.comparison import IN_ORDER, comparison_view
from pycore.views.disclosure import claim
from pycore.views.effects import terms_json
from pycore.views.equation import equation_text
from pycore.views.interim import offer_of_every_row
from pycore.views.leaderboard import conclusion, standings
from pycore.views.project_report import CLAIM
from pycore.views.proportional_hazards import hazards_table
from pycore.views.report import can_show_rows
from pycore.views.training import agreement, overview
from pycore.work import finish


def _is_input(path: Path, source: str) -> bool:
    try:
        status = os.fstat(sys.stdin.fileno()) if source == "-" else Path(source).stat()
        return os.path.samestat(path.stat(), status)
    except (OSError, ValueError):
        return False


def _check_output(out: str | None, suffix: str | None, *inputs: str) -> None:
    """Find out before the work, not after it, and never write over what is being read."""
    if out is None:
        return
    path = Path(out)
    if any(_is_input(path, source) for source in inputs):
        raise PycoreError(f"'{out}' is one of the inputs, and would be lost. Choose another --out.")
    if suffix:
        check_name(out, suffix)
    if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise PycoreError(
            f"Cannot write '{out}'. Name a file in a folder that exists and is writable."
        )


def _decision(flags: Json) -> list[float | None]:
    """The threshold and the confidence floor, where they were typed."""
    asked = AllSettings.parse(given(AllSettings, flags))
    return [
        None if flags.get(n) is None else getattr(asked, n) for n in ("threshold", "confidence")
    ]


def _load(path: str, flags: Json) -> Run:
    """With any threshold that was typed. These commands score afresh, and show no stored score."""
    chosen, run = _decision(flags), storage.load(path)
    earlier = run.evaluated and replace(run.evaluated, model=run.evaluated.model.deciding(*chosen))
    return replace(run, model=run.model.deciding(*chosen), evaluated=earlier)


def _warnings(notices: tuple[Notice, ...]) -> list[Notice]:
    """The reader's questions are told apart from these, with the cells that they quote."""
    return [notice for notice in notices if notice.status == WARNING]


def train(
    table: str, out: str | None, as_json: bool, search: bool, refit: bool, **flags: Any
) -> bool:
    """True if it was interrupted."""
    settings = AllSettings.parse(given(AllSettings, flags))
    _check_output(out, ".json", table)
    data, pool = read(table, flags), ParallelPool(flags["jobs"], flags["dask"])
    job = workflows.Job(data, settings, pool, searches=search)
    tell_notices(job.notices)
    if search and (own := sorted(settings.changed().keys() & SEARCHED)):
        tell(f"Note: the search chooses --{flag_name(own[0])} itself, so yours has no effect.")
    for name, reason in job.selection.left_out.items():
        tell(f"Note: left out '{name}', which is {reason}.")
    with interruptible(job.stop) as heard:
        run = with_progress(job.work())
    if heard:
        tell("Interrupted: keeping the best model so far.")
    elif as_json or refit:
        run = with_progress(job.checked(run))
        if refit:
            run = with_progress(workflows.refit(run, data))
    tell_notices(_warnings(run.notices))
    _save(run, out)
    if as_json:
        show_json(_train_json(run, job))
        return bool(heard)
    tell_notices(offer_of_every_row(run))
    board = job.leaderboard
    show(
        [*([*conclusion(board), standings(board, is_final=True)] if board else ()), *overview(run)]
    )
    # The result need not wait for this.
    if not (heard or refit) and (
        later := with_progress(job.checked(run)).notices[len(run.notices) :]
    ):
        tell_notices(later)
        if out:
            storage.save(run.noting(later), out)
    return bool(heard)


def _save(run: Run, out: str | None) -> None:
    if out:
        storage.save(run, out)
        tell(f"Saved the model to {out}. {Holdings.of(run)}")
    else:
        tell("The model was not saved; add --out MODEL to keep it.")


def _train_json(run: Run, job: workflows.Job) -> Json:
    judged = run.judged
    found = {
        "backend": run.settings.backend,
        "features": run.model.recipe.names,
        "rows": judged.rows,
        "history": asdict(run.history),
        "test": None,
        **judged.scores,
        "warnings": [notice.text for notice in run.notices],
        "notices": [notice.to_json() for notice in (*job.notices, *_warnings(run.notices))],
        "coefficients": coefficients(run.model),
        **terms_json(run.model),
        "baseline_survival": baseline_survival(run.model),
        "rules": rules(run.model),
        "equation": equation_text(run),
        "settings": judged.settings.to_json(),
        "ending": judged.training.ending,
        "best_epoch": judged.training.best_epoch,
        "suggested_threshold": run.suggested_threshold,
        "refitted_rows": run.rows["train"] if run.evaluated else None,
        "sample_size": run.sample_size and run.sample_size.to_json(),
        "left_out": job.selection.left_out,
    }
    if job.leaderboard:
        found["leaderboard"] = job.leaderboard.records()
    return found


def predict(model: str, table: str, out: str | None, interval: bool, **flags: Any) -> None:
    _check_output(out, ".csv", model, table)
    reading = Reading.parse(given(Reading, flags))
    predicted = predict_blocks(
        _load(model, flags).model,
        table,
        reading,
        lambda notice: tell_notices([notice]),
        interval=interval,
    )
    if out:
        with replacing(out, ".csv") as draft, draft.open("w", encoding="utf-8", newline="") as file:
            rows, noted = with_progress(write_predictions(predicted, file.write))
    else:
        work = write_predictions(predicted, sys.stdout.write)
        rows, noted = finish(work) if sys.stdout.isatty() else with_progress(work)
    if noted:
        tell(
            f"Note: {noted:,} of {counted(rows, 'row')} needed an assumption; see the note column."
        )


def evaluate(
    model: str, table: str, as_json: bool, rows: str, by: str | None, details: bool, **flags: Any
) -> None:
    run = _load(model, flags)
    data, notices = _read_for(run, table, flags)
    if run.leading_part in RESAMPLED and run.model.came_from(data):
        rows = "test"  # with none held out these are all of them, but known as its own
    evaluation = with_progress(workflows.evaluate(run, data, rows, _trained_on(run, flags)))
    resampled = _resampled_at_threshold(evaluation, model, data)
    tell_notices(_warnings(evaluation.notices))
    if as_json:
        found = evaluation.to_json()
        if resampled:
            found[resampled.leading_part] = resampled.scores[resampled.leading_part]
        found["notices"] = [each.to_json() for each in (*notices, *_warnings(evaluation.notices))]
        if details:
            found |= with_progress(details_of(evaluation))
        if by:
            found["subgroups"] = evaluation.subgroups(by)
        show_json(found)
        return
    shown = results.stored_summary(resampled) if resampled else results.scored_summary(evaluation)
    if run.outcome.classes:
        shown.append(results.class_table(evaluation.scored.metrics(intervals=False)))
        shown += diagnostics.decision(evaluation)[:1]
    if by:
        shown += results.subgroup_view(evaluation, by)[:1]
    if details:
        importance = with_progress(diagnostics.importance_of(evaluation))
        shown += [
            *diagnostics.curves_of(evaluation, {}),
            *with_progress(hazards_table(evaluation)),
            diagnostics.importance_table(importance),
            *diagnostics.reliance(evaluation, importance, {})[2:],
        ]
        if run.outcome.classes:
            shown += diagnostics.decision(evaluation)[2:3]
    source = sources.of_evaluation(evaluation)
    if resampled:
        shown, source = blocks.sourced(shown, source), sources.of_resampled(resampled)
    show([blocks.heading(source.removesuffix(".")), *shown])


def _resampled_at_threshold(evaluation: Evaluation, path: str, table: Table) -> Run | None:
    """The saved run, if it held out no rows of this table and has resampled scores instead."""
    run = evaluation.run
    if not evaluation.selection or run.leading_part not in RESAMPLED:
        return None
    saved, threshold = storage.load(path), run.settings.threshold
    if threshold == saved.settings.threshold:
        return saved
    return with_progress(workflows.decide(saved, table, threshold, None, ParallelPool()))


def recalibrate(model: str, table: str, out: str, **flags: Any) -> None:
    _check_output(out, ".json", model, table, flags.get("trained_on") or table)
    chosen, first = _decision(flags), storage.load(model)
    data, own = _read_for(first, table, flags)[0], _trained_on(first, flags)
    run = with_progress(workflows.recalibrate(first, data, own, *chosen))
    tell_notices(_warnings(run.notices))
    _save(run, out)
    show(overview(run))


def _trained_on(run: Run, flags: Json) -> Table | None:
    source = flags.get("trained_on")
    return with_progress(table_for(run.developed.model, source, Reading())) if source else None


def _read_for(run: Run, source: str, flags: Json) -> tuple[Table, list[Notice]]:
    table = with_progress(table_for(run.model, source, Reading.parse(given(Reading, flags))))
    notices = as_notices(table.findings_about(run.origin.kinds))
    tell_notices(notices)
    return table, notices


def _sides(paths: list[str], table: str, flags: Json) -> tuple[list[Side], list[Notice]]:
    """Each model reads the table its own way, and a pipe can be read only once."""
    runs, reading = list(map(storage.load, paths)), Reading.parse(given(Reading, flags))
    piped = sys.stdin.buffer.read() if table == "-" else None
    sides, notices = [], []
    for run in runs:
        source = table if piped is None else (table, io.BytesIO(piped))
        data = with_progress(table_for(run.model, source, reading))
        notices += as_notices(data.findings_about(run.origin.kinds))
        sides.append(Side(run, data, _trained_on(run, flags)))
    notices = list(dict.fromkeys(notices))
    tell_notices(notices)
    return sides, notices


def compare(first: str, second: str, table: str, as_json: bool, **flags: Any) -> None:
    sides, notices = _sides([first, second], table, flags)
    comparison = with_progress(Comparison.of(*sides))
    warnings = _warnings(comparison.notices)
    tell_notices(warnings)
    if as_json:
        show_json(comparison.to_json() | {"notices": [n.to_json() for n in (*notices, *warnings)]})
        return
    named = (
        f"{n}: {path} ({side.run.title})."
        for n, path, side in zip(IN_ORDER, (first, second), sides, strict=True)
    )
    view = comparison_view(comparison, IN_ORDER, {})
    show([*map(blocks.text, named), *(block for block in view if block["kind"] != "figure")])


def verify(model: str, table: str, as_json: bool, **flags: Any) -> bool:
    run = storage.load(model)
    data, _ = _read_for(run, table, flags)
    result = with_progress(workflows.verify(run, data, flags["backend"]).work())
    if as_json:
        show_json(result)
    else:
        show(agreement(run, result, History()))
    return bool(result["agrees"])


def _report_project(path: str, out: str, *, has_more: bool) -> None:
    _check_output(out, ".html", path)
    try:
        opened = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise PycoreError(f"Cannot open '{path}': {error.strerror}.") from None
    with opened:
        if opened.read(len(storage.PROJECT_START)) != storage.PROJECT_START:
            raise PycoreError(
                f"'{path}' is no project. For a model, give its table too: "
                "pycore report MODEL TABLE --out FILE"
            )
        if has_more:
            raise PycoreError("A project holds its own tables and settings. Give only --out.")
        project = with_progress(file.read(opened))
        with_progress(write_project_report(project, out))
    tell(f"Wrote {out}, with {counted(len(project.runs), 'run')}. {CLAIM}")


def report(model: str, table: str | None, out: str, with_rows: bool, **flags: Any) -> None:
    if table is None or model.endswith(".pycore"):
        _report_project(model, out, has_more=bool(table or with_rows or any(flags.values())))
        return
    models = [*filter(None, [flags.get("compare_with")]), model]
    _check_output(out, ".html", *models, table, flags.get("trained_on") or table)
    sides = _sides(models, table, flags)[0]
    run, data, own = sides[-1]
    comparison = with_progress(Comparison.of(*sides)) if len(sides) == 2 else None
    with_progress(write_report(run, data, out, with_rows=with_rows, own=own, comparison=comparison))
    tell(f"Wrote {out}. {claim(with_rows=with_rows and can_show_rows(run.outcome))}")


def export(model: str, to: str, out: str) -> None:
    _check_output(out, None, model)
    run = storage.load(model)
    export_model(run, to, out)
    holds = Holdings.of(run)
    tell(f"Wrote {out}. {holds.of_script if to == 'python' else holds}")
