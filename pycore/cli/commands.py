"""What the commands about models do."""

import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pycore.cli.console import (
    interruptible,
    show,
    show_json,
    tell,
    tell_notices,
    warn,
    with_progress,
)
from pycore.cli.flags import given
from pycore.cli.tables import read, tell_about
from pycore.errors import PycoreError, counted
from pycore.evaluation import run as running
from pycore.evaluation.details import details_of
from pycore.evaluation.evaluation import Evaluation
from pycore.evaluation.resampling import Pool
from pycore.evaluation.search import Entry, leaderboard_records, winning_settings
from pycore.evaluation.search import search as find
from pycore.export.files import export_model, write_report
from pycore.learners.descent import History
from pycore.model import storage
from pycore.model.coefficients import coefficients
from pycore.model.model import Model
from pycore.model.predict import predict_blocks, write_predictions
from pycore.model.reading import table_for
from pycore.notices import Notice
from pycore.output import check_name, replacing
from pycore.parallel import ParallelPool
from pycore.plain import Json
from pycore.recipe.selection import select
from pycore.settings import Reading, Settings
from pycore.table.columns import Table
from pycore.views import diagnostics, results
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


def _load(path: str, flags: Json) -> Model:
    asked = Settings.parse(given(Settings, flags))
    chosen = (
        None if flags.get(name) is None else getattr(asked, name)
        for name in ("threshold", "confidence")
    )
    return storage.load(path).deciding(*chosen)


def _search(table: Table, settings: Settings, pool: Pool) -> tuple[list[Entry], bool]:
    def stop() -> bool:
        pool.stopped = True
        return True

    with interruptible(stop) as heard:
        entries = with_progress(find(table, settings, pool))
    if heard:
        tell("Interrupted: choosing among the models that were finished.")
    pool.stopped = False
    return entries, bool(heard)


def train(
    table: str, out: str | None, as_json: bool, search: bool, refit: bool, **flags: Any
) -> bool:
    """True if it was interrupted."""
    settings = Settings.parse(given(Settings, flags))
    _check_output(out, ".json", table)
    data, pool = read(table, flags), ParallelPool(flags["jobs"], flags["dask"])
    in_use = select(data, settings).table
    data.require_settled(in_use)
    # A column that was left out on a doubt bears on the run as much as one that is in it.
    doubted = [column.name for column in data.columns if column.kind in ("id", "date")]
    notices = tell_about(data, {*in_use.names, *([] if settings.features else doubted)})
    entries, interrupted = _search(data, settings, pool) if search else ([], False)
    run = running.Run(
        data,
        winning_settings(entries, settings) if entries else settings,
        pool,
        chosen_from=len(entries),
    )
    for name, reason in run.selection.left_out.items():
        tell(f"Note: left out '{name}', which is {reason}.")
    with interruptible(run.stop) as heard:
        model = with_progress(run.work())
    if heard:
        tell("Interrupted: keeping the best model so far.")
    elif refit:
        model = with_progress(running.refit(model, data))
    warn(model.warnings)
    if out:
        storage.save(model, out)
    tell(
        f"Saved the model to {out}."
        if out
        else "The model was not saved; add --out MODEL to keep it."
    )
    if as_json:
        board = leaderboard_records(entries)
        show_json(
            _train_json(model)
            | {"left_out": run.selection.left_out, "notices": [n.to_json() for n in notices]}
            | ({"leaderboard": board} if board else {})
        )
    else:
        show((results.leaderboard(entries) if entries else []) + overview(model))
    return interrupted or bool(heard)


def _train_json(model: Model) -> Json:
    judged = model.evaluated or model
    return {
        "backend": model.settings.backend,
        "features": model.recipe.names,
        "rows": judged.rows,
        "history": asdict(judged.training.history),
        "test": None,
        **judged.scores,
        "warnings": model.cautions,
        "coefficients": coefficients(model),
        "settings": judged.settings.to_json(),
        "ending": judged.training.ending,
        "best_epoch": judged.training.best_epoch,
        "suggested_threshold": model.suggested_threshold,
        "refitted_rows": model.rows["train"] if model.evaluated else None,
    }


def predict(model: str, table: str, out: str | None, interval: bool, **flags: Any) -> None:
    _check_output(out, ".csv", model, table)
    reading = Reading.parse(given(Reading, flags))
    predicted = predict_blocks(
        _load(model, flags),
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
    loaded = _load(model, flags)
    data, notices = _read_for(loaded, table, flags)
    if rows == "test":
        running.selection_of(loaded, data)  # refuses any other table
    evaluation = with_progress(
        Evaluation.of(loaded, data) if rows == "test" else Evaluation.of_all_rows(loaded, data)
    )
    warn(evaluation.warnings)
    if as_json:
        extra = with_progress(details_of(evaluation)) if details else {}
        extra["notices"] = [notice.to_json() for notice in notices]
        show_json(
            evaluation.to_json() | extra | ({"subgroups": evaluation.subgroups(by)} if by else {})
        )
        return
    shown = results.scored_summary(evaluation)
    if loaded.outcome.classes:
        shown += [
            results.class_table(evaluation.scored.metrics(intervals=False)),
            *diagnostics.decision(evaluation)[:1],
        ]
    shown += results.subgroup_view(evaluation, by)[:1] if by else []
    if details:
        found = with_progress(diagnostics.importance_of(evaluation))
        shown += [
            *diagnostics.curves_of(evaluation, {}),
            diagnostics.importance_table(found),
            *diagnostics.reliance(evaluation, found, {})[2:],
        ]
        shown += diagnostics.decision(evaluation)[2:3] if loaded.outcome.classes else []
    show(shown)


def _read_for(model: Model, source: str, flags: Json) -> tuple[Table, list[Notice]]:
    table = with_progress(table_for(model, source, Reading.parse(given(Reading, flags))))
    return table, tell_about(table, model.origin.kinds)


def verify(model: str, table: str, as_json: bool, **flags: Any) -> bool:
    loaded, backend = storage.load(model), Settings(backend=flags["backend"]).backend
    result = with_progress(
        running.Verification(loaded, _read_for(loaded, table, flags)[0], backend).work()
    )
    if as_json:
        show_json(result)
    else:
        show(agreement(loaded, result, History()))
    return bool(result["agrees"])


def report(model: str, table: str, out: str, with_rows: bool, **flags: Any) -> None:
    _check_output(out, ".html", model, table)
    loaded = storage.load(model)
    with_progress(
        write_report(loaded, _read_for(loaded, table, flags)[0], out, with_rows=with_rows)
    )
    tell(f"Wrote {out}.")


def export(model: str, to: str, out: str) -> None:
    _check_output(out, None, model)
    export_model(storage.load(model), to, out)
    tell(f"Wrote {out}.")
