"""Requests about a finished run: to judge it and use it."""

from collections.abc import Callable
from dataclasses import replace

from pycore import limits
from pycore.backends import default_backend
from pycore.errors import PycoreError, counted
from pycore.evaluation.evaluation import NEW, Evaluation
from pycore.evaluation.recalibration import can_be_recalibrated
from pycore.learners import learner_of
from pycore.model import storage
from pycore.model.coefficients import is_linear
from pycore.model.predict import predict_blocks, write_predictions
from pycore.model.run import FailedRun, Run
from pycore.notices import Notice
from pycore.plain import Json
from pycore.project import workflows
from pycore.project.kept import KeptTable
from pycore.settings import Reading
from pycore.views import (
    blocks,
    diagnostics,
    equation,
    forms,
    interim,
    methods,
    results,
    sources,
    training,
)
from pycore.views.leaderboard import conclusion, standings
from pycore.views.proportional_hazards import hazards_table
from pycore.views.sample_size import size_table
from pycore.work import Work
from pycore.workbench.cautions import cautions
from pycore.workbench.overview import overview, spans
from pycore.workbench.state import Event, Job, Request, State

PREVIEW_ROWS = 10


def _run(state: State, request: Request) -> Run:
    return state.project.run(request.body["run"])


def _name(request: Request) -> str:
    return f"Run {request.body['run']}"


def open_model(state: State, request: Request) -> Work[Json]:
    file = request.named_file[1]
    limits.MODEL_BYTES.check(file.seek(0, 2), "The file has")
    file.seek(0)
    number = yield from state.project.add_model(storage.from_text(file.read()))
    return {"run": number, "project": overview(state.project)}


def _evaluation(state: State, number: int) -> Work[Evaluation]:
    project, kept = state.project, state.project.kept(number)

    def make() -> Work[Evaluation]:
        table = yield from project.table_to_score(number)
        own = yield from project.table_to_compare(number)
        return (yield from workflows.evaluate(project.run(number), table, own=own))

    # The predictor identifies the model, whatever its threshold has become since.
    key = project.run(number).model.predictor, kept.table, kept.second
    found = yield from state.kept("evaluation", key, make)
    return found.of_run(project.run(number))


def results_of_run(state: State, request: Request) -> Work[Json]:
    """For the Train step, where nothing may come from the test rows."""
    kept, name, own = state.project.kept(request.body["run"]), _name(request), None
    run, leaderboard, found, part = kept.run, [], [], None
    if kept.leaderboard and kept.table:
        source = f"The search for {name.lower()}, on {kept.table.name}."
        leaderboard = blocks.sourced([standings(kept.leaderboard, is_final=True)], source)
        found = conclusion(kept.leaderboard)
    if isinstance(run, FailedRun):
        summary = [blocks.notice(run.failure)]
    else:
        part = run.interim_part
        if kept.table and not run.earlier:
            table = yield from state.project.own_table(request.body["run"])
            own = yield from Evaluation.of_part(run, table, part)
        summary = interim.summary(run, own, name) + cautions(state, run, own, interim.notices(run))
        if kept.table and kept.table is state.project.open:
            summary += map(blocks.asking, interim.offer_of_every_row(run))
    # Evaluate has the scores in full, so here they wait for whoever wants them to choose by.
    scores = [block for block in summary if block["kind"] == "stats"]
    summary = [block for block in summary if block not in scores]
    scores += training.figures_of_scores(run, own, name, part)
    figures = training.figures_of_fit(run, own, name) + blocks.folded(scores, "Scores for choosing")
    return {"leaderboard": leaderboard, "summary": found + summary, "figures": figures}


def about(state: State, request: Request) -> Json:
    """What the page needs to offer the right controls for a model."""
    run = _run(state, request)
    has_table = state.project.kept(request.body["run"]).table is not None
    return {
        "classes": bool(run.outcome.classes),
        "hazards": run.outcome.horizon is not None,
        "positive": run.settings.positive,
        "threshold": run.settings.threshold,
        "suggested": run.suggested_threshold,
        "confidence": run.settings.confidence,
        "linear": is_linear(run.model),
        "exact": run.training.ending == "exact",
        "own": has_table,
        "refittable": has_table and not run.evaluated and run.held_out_part != "train",
        "curves": bool(run.outcome.classes) or run.outcome.horizon is not None,
        "recalibratable": can_be_recalibrated(run.outcome),
        "recalibrated": run.earlier is not None,
        "case": forms.case_form(run.model),
        "caution": results.sample_source(run),
        "verifiable": has_table and _is_repeatable(run),
    }


def _is_repeatable(run: Run) -> bool:
    return learner_of(run.settings).has_backends and not run.earlier


def _commands(run: Run) -> list[Json]:
    found = [blocks.code(methods.command(run), "Repeat this run")]
    if _is_repeatable(run):
        found.append(blocks.code(methods.verify_command(run), "Repeat it on TensorFlow"))
    return blocks.folded(found, "For the command line")


def _stored_summary(state: State, run: Run, name: str, why: PycoreError) -> list[Json]:
    text = f"These are the scores saved with the model. For its charts: {why}"
    summary = blocks.sourced(results.stored_summary(run, name), sources.of_scores(run, name))
    return [*summary, blocks.notice(text, "info"), *cautions(state, run, None)]


def _summary(state: State, evaluation: Evaluation, name: str, *, has_own: bool) -> list[Json]:
    run, found = evaluation.run, []
    if not evaluation.selection and evaluation.known_as == NEW and not run.earlier:
        other = (
            f"The model was made from another table ({run.origin.name}, {run.origin.rows:,} rows), "
            f"and is scored here on {evaluation.table.name}."
        )
        if not has_own:
            other += " A few shared rows would go unseen: open that table too, to leave them out."
        found.append(blocks.notice(other, "info"))
    found += [*results.summary(evaluation, name), *cautions(state, run, evaluation, again=True)]
    found.append(results.main_chart(evaluation))
    if run.outcome.classes:
        found.append(results.class_table(evaluation.scored.metrics(intervals=False)))
    return found


def see_test_rows(state: State, request: Request) -> Work[Json]:
    """On going to Evaluate. Its views count too, but only this tells the page of the change."""
    yield from state.project.see_test_rows(request.body["run"])
    return {"project": overview(state.project)}


def evaluate(state: State, request: Request) -> Work[list[Json]]:
    view, name = request.body["view"], _name(request)
    run = yield from state.project.see_test_rows(request.body["run"])
    match view:
        case "scores":
            return blocks.sourced(results.scores_table(run), sources.of_table(run, name))
        case "coefficients":
            shown = equation.coefficient_view(run, request.body.get("parameters"))
            return blocks.sourced([*shown, *size_table(run)], sources.of_fit(run, name))
        case "recipe":
            return [blocks.text(methods.paragraph(run)), *_commands(run)]
    try:
        evaluation = yield from _evaluation(state, request.body["run"])
    except PycoreError as error:
        if view != "summary":
            raise
        return _stored_summary(state, run, name, error)
    if view == "summary":
        has_own = state.project.kept(request.body["run"]).table is not None
        found = _summary(state, evaluation, name, has_own=has_own)
    else:
        found = yield from _view_of_rows(state, evaluation, view, request.body["parameters"], name)
    return blocks.sourced(found, sources.of_evaluation(evaluation, name))


def _view_of_rows(
    state: State, evaluation: Evaluation, view: str, parameters: Json, name: str
) -> Work[list[Json]]:
    match view:
        case "curves":
            return diagnostics.curves_of(evaluation, parameters)
        case "decision" | "floor":
            # A preview: only the view's own numbers are shown of this run.
            model = evaluation.model.deciding(
                parameters.get("threshold"), parameters.get("confidence")
            )
            preview = replace(evaluation.run, model=model, evaluated=None)
            *answers, coverage = diagnostics.decision(evaluation.of_run(preview))
            return [coverage] if view == "floor" else answers
        case "hazards":
            return (yield from hazards_table(evaluation, name))
        case "subgroups":
            return diagnostics.subgroups(evaluation, parameters)
    key = evaluation.model.predictor, evaluation.table
    found = yield from state.kept("importance", key, lambda: diagnostics.importance_of(evaluation))
    return [
        *diagnostics.reliance(evaluation, found, parameters),
        diagnostics.importance_table(found),
    ]


def decide(state: State, request: Request) -> Work[Json]:
    """Save a threshold and a confidence floor in the model."""
    body = request.body
    yield from state.project.decide(
        body["run"], body["threshold"], body["confidence"], state.new_pool()
    )
    return {"project": overview(state.project)}


def check_fit(state: State, request: Request) -> Work[Json]:
    """Once a run's result is shown. The answer has no project if there is nothing to add."""
    project = state.project
    has_news = yield from project.check_fit(request.body["run"])
    return {"project": overview(project)} if has_news and project is state.project else {}


def refit(state: State, request: Request) -> Work[Json]:
    number = yield from state.project.refit(request.body["run"])
    return {"run": number, "project": overview(state.project)}


def recalibrate(state: State, request: Request) -> Work[Json]:
    number = yield from state.project.recalibrate(request.body["run"])
    return {"run": number, "project": overview(state.project)}


def score_on(state: State, request: Request) -> Work[Json]:
    """With no file, the run goes back to its own rows."""
    second = None
    if request.file:
        reading = Reading.parse(request.body.get("reading", {}))
        second = KeptTable(request.named_file[0], request.contents, reading)
    yield from state.project.score_on(request.body["run"], second)
    return {"project": overview(state.project), "spans": spans([second] if second else [])}


def predict_case(state: State, request: Request) -> list[Json]:
    run = _run(state, request)
    found = forms.case_view(run.model, request.body["case"])
    return blocks.sourced(found, sources.of_fit(run, _name(request)))


def predict_file(state: State, request: Request) -> Job[list[Json]]:
    notes: list[Notice] = []
    pieces: list[str] = []
    reading = Reading.parse(request.body.get("reading", {}))
    predicted = predict_blocks(
        _run(state, request).model, request.named_file, reading, notes.append
    )
    work, start = write_predictions(predicted, pieces.append), ""
    while True:
        try:
            yield next(work)
        except StopIteration as end:
            rows, noted = end.value
            break
        start = start or "".join(pieces)
        yield Event("chunk", "".join(pieces))
        pieces.clear()
    summary = (
        f"Predicted {counted(rows, 'row')} of {request.named_file[0]}. {noted:,} of them have a "
        "note."
    )
    return [
        blocks.text(summary),
        *map(blocks.asking, notes),
        *blocks.sourced(
            [forms.predictions_preview(start, PREVIEW_ROWS, _run(state, request).outcome.answer)],
            f"{_name(request)}, on {request.named_file[0]}.",
        ),
    ]


def has_tensorflow(_state: State, _request: Request) -> bool:
    return default_backend() == "tensorflow"


def verify(state: State, request: Request) -> Work[list[Json]]:
    run, table = _run(state, request), (yield from state.project.own_table(request.body["run"]))
    check = workflows.verify(run, table, "tensorflow")
    found = training.agreement(run, (yield from check.work()), check.fit.history)
    return blocks.sourced(found, sources.of_fit(run, _name(request)))


OPERATIONS: dict[str, Callable[[State, Request], object]] = {
    "open_model": open_model,
    "results": results_of_run,
    "about": about,
    "see_test_rows": see_test_rows,
    "evaluate": evaluate,
    "decide": decide,
    "check_fit": check_fit,
    "refit": refit,
    "recalibrate": recalibrate,
    "score_on": score_on,
    "predict_case": predict_case,
    "predict_file": predict_file,
    "has_tensorflow": has_tensorflow,
    "verify": verify,
}
