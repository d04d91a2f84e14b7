"""Requests about a finished run: to judge it, use it and take it away."""

from collections.abc import Callable
from dataclasses import replace

from pycore import limits
from pycore.charts.quality import confusion_matrix
from pycore.errors import PycoreError, counted
from pycore.evaluation import run as running
from pycore.evaluation.evaluation import Evaluation
from pycore.evaluation.trial import Trial
from pycore.export.calculator import calculator_html
from pycore.export.report import report_html
from pycore.learners.descent import History
from pycore.model import storage
from pycore.model.model import Model
from pycore.model.predict import predict_blocks, write_predictions
from pycore.model.reading import table_for
from pycore.notices import DECIDED, Notice
from pycore.plain import Json
from pycore.settings import Reading
from pycore.views import blocks, diagnostics, equation, forms, methods, results, training
from pycore.work import Work
from pycore.workbench.runs import remember
from pycore.workbench.state import Event, Job, Request, State

PREVIEW_ROWS = 10


def load(state: State, request: Request) -> Json:
    if request.body.get("diverged"):
        return remember(state, request.body["run"], Trial.from_json(request.body["diverged"]))
    if request.file:
        limits.MODEL_BYTES.check(request.file.seek(0, 2), "The file has")
        request.file.seek(0)
    model = storage.from_text(request.file.read() if request.file else request.body["text"])
    return remember(state, request.body["run"], Trial.of_model(model))


def _evaluation(state: State, request: Request) -> Work[Evaluation]:
    model, table = state.model(request), state.table_for(request)
    # The weights identify the model, whatever its threshold has become since.
    key = (request.body["run"], id(model.weights), table)
    return (yield from state.kept("study", key, lambda: Evaluation.of(model, table))).with_model(
        model
    )


def _own_evaluation(state: State, request: Request) -> Work[Evaluation | None]:
    """The evaluation of a run on its own table, if that is the one that is open."""
    model = state.trial(request).model
    if model and state.open_table and model.came_from(state.open_table):
        return (yield from _evaluation(state, request))
    return None


def outcome_of_run(state: State, request: Request) -> Work[Json]:
    trial, evaluation = state.trial(request), (yield from _own_evaluation(state, request))
    model, seen = trial.model, None
    if evaluation and evaluation.selection:
        seen = evaluation.table, evaluation.selection.split.train
    figures = training.learning_figures(trial, model and (model.evaluated or model), seen)
    if model is None:
        return {"summary": [blocks.notice(trial.failure)], "figures": figures, "notes": []}
    judged = model.evaluated or model
    scores = judged.scores.get(results.held_out_part(judged), {})
    if "confusion" in scores:
        figures.append(confusion_matrix(scores))
    elif evaluation and len(model.recipe.features) > 1:
        figures.append(results.main_chart(evaluation))
    return {
        "summary": results.stored_summary(model),
        "figures": figures,
        "notes": _cautions(model, evaluation),
    }


def _cautions(model: Model, evaluation: Evaluation | None) -> list[Json]:
    """On the model's own table, its open questions can be answered where they stand."""
    if evaluation is None or evaluation.selection is None:
        return list(map(blocks.notice, evaluation.cautions if evaluation else model.cautions))
    findings = evaluation.selection.source.findings_about(model.origin.kinds)
    questions = blocks.questions(finding for finding in findings if finding.status != DECIDED)
    return [*questions, *map(blocks.notice, evaluation.warnings)]


def about(state: State, request: Request) -> Json:
    """What the page needs to offer the right controls for a model."""
    model = state.model(request)
    is_own = bool(state.open_table and model.came_from(state.open_table))
    return {
        "classes": bool(model.outcome.classes),
        "positive": model.settings.positive,
        "threshold": model.settings.threshold,
        "suggested": model.suggested_threshold,
        "confidence": model.settings.confidence,
        "linear": not model.settings.hidden,
        "exact": model.training.ending == "exact",
        "own": is_own,
        "other": state.open_table.name if state.open_table and not is_own else None,
        "refittable": is_own
        and not model.evaluated
        and sum(model.rows.values()) > model.rows["train"],
        "case": forms.case_form(model),
        "caution": results.sample_source(model),
        "verify": methods.verify_command(model),
    }


def _summary(state: State, request: Request) -> Work[list[Json]]:
    model = state.model(request)
    try:
        evaluation = yield from _evaluation(state, request)
    except PycoreError as error:
        why = (
            f"These are the scores saved with the model, from {model.origin.name}. For its "
            f"charts: {error}"
        )
        return [
            *results.stored_summary(model),
            blocks.notice(why, "info"),
            *_cautions(model, None),
        ]
    found = [
        *results.summary(evaluation),
        *_cautions(model, evaluation),
        results.main_chart(evaluation),
    ]
    if not evaluation.selection:
        other = (
            f"The model was made from another table ({model.origin.name}, {model.origin.rows:,} "
            f"rows), and is scored here on all of {evaluation.table.name}. Any rows that the two share "
            "flatter these scores."
        )
        found.insert(0, blocks.notice(other, "info"))
    return found + (
        [results.class_table(evaluation.scored.metrics(intervals=False))]
        if model.outcome.classes
        else []
    )


def evaluate(state: State, request: Request) -> Work[list[Json]]:
    view, parameters, model = request.body["view"], request.body["parameters"], state.model(request)
    match view:
        case "summary":
            return (yield from _summary(state, request))
        case "scores":
            return results.scores_table(model)
        case "coefficients":
            return equation.coefficient_view(model)
        case "recipe":
            return [
                blocks.text(methods.paragraph(model)),
                blocks.code(methods.command(model), "Command"),
            ]
        case "python":
            return [blocks.code(methods.script(model))]
    evaluation = yield from _evaluation(state, request)
    match view:
        case "curves":
            return diagnostics.curves_of(evaluation, parameters)
        case "decision":
            return diagnostics.decision(
                evaluation.with_model(
                    model.deciding(parameters.get("threshold"), parameters.get("confidence"))
                )
            )
        case "subgroups":
            return diagnostics.subgroups(evaluation, parameters)
    found = yield from state.kept(
        "importance",
        (id(model.weights), evaluation.table),
        lambda: diagnostics.importance_of(evaluation),
    )
    return [
        *diagnostics.reliance(evaluation, found, parameters),
        diagnostics.importance_table(found),
    ]


def _with_model(state: State, request: Request, model: Model) -> Json:
    return remember(
        state,
        request.body["run"],
        replace(state.trial(request), model=model, settings=(model.evaluated or model).settings),
    )


def decide(state: State, request: Request) -> Work[Json]:
    """Save a threshold and a confidence floor in the model."""
    model = state.model(request).deciding(request.body["threshold"], request.body["confidence"])
    evaluation = yield from _own_evaluation(
        state, request._replace(body=request.body | {"second": False})
    )
    if evaluation is None:
        raise PycoreError(
            f"Open the model's own table ({model.origin.name}) first, so that its scores can be "
            "updated too."
        )
    return _with_model(state, request, (yield from evaluation.with_model(model).rescored()))


def refit(state: State, request: Request) -> Work[Json]:
    model = yield from running.refit(state.model(request), state.table)
    return remember(state, request.body["new"], Trial.of_model(model))


def open_second(state: State, request: Request) -> Work[Json]:
    model = state.model(request)
    reading = Reading.parse(request.body.get("reading", {}))
    table = yield from table_for(model, request.named_file, reading)
    yield from Evaluation.of(model, table)  # a table that cannot serve replaces nothing
    state.second_table = table
    return {"name": table.name, "rows": table.rows}


def predict_case(state: State, request: Request) -> list[Json]:
    return forms.case_view(state.model(request), request.body["case"])


def predict_file(state: State, request: Request) -> Job[list[Json]]:
    notes: list[Notice] = []
    pieces: list[str] = []
    reading = Reading.parse(request.body.get("reading", {}))
    predicted = predict_blocks(state.model(request), request.named_file, reading, notes.append)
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
        forms.predictions_preview(start, PREVIEW_ROWS),
    ]


def compare(state: State, request: Request) -> list[Json]:
    return training.comparison(
        {run: state.trials[run] for run in request.body["runs"] if run in state.trials}
    )


def take_away(state: State, request: Request) -> Work[str]:
    model = state.model(request)
    if request.body["what"] == "calculator":
        return calculator_html(model)
    plotly = request.named_file[1].read().decode()
    return (
        yield from report_html(
            model, state.table_for(request), plotly, with_rows=bool(request.body.get("rows"))
        )
    )


def verify(state: State, request: Request) -> Work[list[Json]]:
    model = storage.from_text(request.body["text"])
    check = running.Verification(model, state.table, "tensorflow")
    again = yield from check.work()
    return training.agreement(
        model, again, check.fit.descent.history if check.fit.descent else History()
    )


OPERATIONS: dict[str, Callable[[State, Request], object]] = {
    "load": load,
    "outcome": outcome_of_run,
    "about": about,
    "evaluate": evaluate,
    "decide": decide,
    "refit": refit,
    "open_second": open_second,
    "predict_case": predict_case,
    "predict_file": predict_file,
    "compare": compare,
    "take_away": take_away,
    "verify": verify,
}
