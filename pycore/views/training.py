"""Views of a run in progress, and of runs side by side."""

from collections.abc import Mapping

from pycore.charts import learning
from pycore.charts.numbers import metric, number
from pycore.errors import counted
from pycore.evaluation.trial import Trial
from pycore.learners.descent import History
from pycore.model.coefficients import coefficients
from pycore.model.model import Model, model_title
from pycore.plain import Array, Json
from pycore.table.columns import Table
from pycore.views import blocks, equation, methods, results


def learning_figures(
    trial: Trial, model: Model | None, seen: tuple[Table, Array] | None
) -> list[Json]:
    """`model` is the model so far, and `seen` its training rows, if they are at hand."""
    history = trial.history
    if model is None:
        return (
            [learning.overlay("Loss", "The loss until it diverged.", {"Training": history.loss})]
            if history.loss
            else []
        )
    figures = []
    if seen and (shape := learning.shape(model, *seen)):
        figures.append(shape)
    if history.loss:
        figures.append(
            learning.loss_curve(history, model.outcome, trial.optimum, model.training.best_epoch)
        )
        figures.append(learning.score_curve(history, model.outcome))
    if model.settings.hidden:
        figures.append(learning.network_diagram(model))
    elif len(trial.trail) > 1:
        figures.append(learning.coefficient_paths(model, trial.trail))
    elif model.training.ending == "exact" and model.scores:
        figures += equation.forest_plots(model, coefficients(model))
    return figures


def _ending(trial: Trial) -> str:
    if trial.settings.optimizer == "exact":
        return ""
    return ", " + counted(len(trial.history.loss), "epoch")


def listing(trial: Trial) -> Json:
    """A line in the list of runs. It shows validation scores, so that test rows steer no choice."""
    model, score = trial.model, "diverged"
    if model:
        scores = (model.evaluated or model).scores
        part = "validation" if "validation" in scores else "train"
        names = results.headlines(model)[:2] if model.outcome.classes else ("rmse", "r2")
        score = ", ".join(
            f"{results.METRICS[n][0]} {metric(n, scores.get(part, {}).get(n))}" for n in names
        )
        score += " (training rows)" * (part == "train")
    return {
        "title": model_title(trial.settings)
        + ", refitted on all rows" * bool(model and model.evaluated),
        "subject": f"{trial.settings.target} (table: {trial.table_name})",
        "detail": methods.brief(trial.settings) + _ending(trial),
        "score": score,
    }


def overview(model: Model) -> list[Json]:
    """A finished run in words and tables."""
    judged, line = model.evaluated or model, listing(Trial.of_model(model))
    found = [
        blocks.heading(f"{line['title']} for {line['subject']}"),
        blocks.text(line["detail"]),
        *results.stored_summary(model),
    ]
    if "confusion" in (scores := judged.scores.get(results.held_out_part(judged), {})):
        found.append(results.class_table(scores))
    found += results.scores_table(model, resampled_only=True)
    if model.suggested_threshold is not None:
        found.append(
            blocks.text(
                f"Threshold {model.settings.threshold:g}; suggested {model.suggested_threshold:g} "
                "(--tune-threshold)."
            )
        )
    return found + (
        [] if model.settings.hidden else [equation.coefficient_table(model, coefficients(model))]
    )


def comparison(trials: Mapping[int, Trial]) -> list[Json]:
    found = []
    models = {
        run: trial.model.evaluated or trial.model for run, trial in trials.items() if trial.model
    }
    kinds = {bool(model.outcome.classes) for model in models.values()}
    splits = {
        (m.origin.name, m.origin.rows, s.target, s.seed, s.test_size, s.validation_size, s.group)
        for m in models.values()
        for s in [m.settings]
    }
    if len(splits) > 1:
        found.append(
            blocks.notice(
                "These runs differ in table, outcome or split, so their validation rows are not "
                "the same."
            )
        )
    curves = {
        f"Run {run}"
        + " (training)" * (not trial.history.validation_loss): trial.history.validation_loss
        or trial.history.loss
        for run, trial in trials.items()
        if trial.history.loss
    }
    if curves:
        lowest = min(curves, key=lambda name: min(curves[name]))
        caption = (
            f"{lowest} gets lowest, at {number(min(curves[lowest]))}. An exact fit has no curve."
        )
        found.append(learning.overlay("Validation loss of each run", caption, curves))
    scored = [
        (f"{run}: {m.title}", m.scores["validation"])
        for run, m in models.items()
        if "validation" in m.scores
    ]
    if scored and len(kinds) == 1:
        names = results.headlines(next(iter(models.values())))
        found.append(
            results.metrics_table(
                "On validation rows", "Run", names, scored, "95% intervals are in brackets."
            )
        )
    return found


def agreement(model: Model, again: Json, repeated: History) -> list[Json]:
    """The outcome of repeating a run on another backend."""
    backend = {"numpy": "NumPy", "tensorflow": "TensorFlow"}[again["backend"]]
    names = {
        "max_weight_difference": "weights",
        "max_loss_difference": "loss curves",
        "max_output_difference": "outputs",
        "max_gradient": "gradient from zero",
    }
    sizes = {name: again[key] for key, name in names.items() if key in again}
    found = ", ".join(
        f"{name} {'not comparable' if size is None else f'{size:.1e}'}"
        for name, size in sizes.items()
    )
    words = (
        f"{backend} {'agrees with' if again['agrees'] else 'differs from'} this model. Largest "
        f"differences: {found}."
    )
    shown = [blocks.notice(words, "info" if again["agrees"] else "warning")]
    if model.training.history.loss and repeated.loss:
        chart = learning.overlay(
            "Both training curves",
            words,
            {"This model": model.training.history.loss, f"Repeated on {backend}": repeated.loss},
        )
        chart["data"][0]["line"]["width"], chart["data"][1]["line"]["dash"] = 4, "dash"
        shown.append(chart)
    return shown
