"""Views of a run as it learns, and when it has finished."""

from collections.abc import Mapping
from typing import NamedTuple

from pycore.charts import learning
from pycore.charts.network import network_diagram
from pycore.charts.quality import confusion_matrix
from pycore.evaluation.evaluation import Evaluation
from pycore.learners import learner_of
from pycore.learners.dense import Layers, Linear
from pycore.learners.learner import History
from pycore.model.coefficients import coefficients, is_linear
from pycore.model.model import Model
from pycore.model.run import FailedRun, Run
from pycore.plain import Array, Json
from pycore.table.columns import Table
from pycore.views import blocks, effects, equation, methods, results, sources
from pycore.views.baseline_survival import baseline_table
from pycore.views.sample_size import size_line
from pycore.views.tree import tree_blocks


class Learning(NamedTuple):
    """What there is to draw of a fit, finished or not."""

    model: Model
    history: History
    trail: Mapping[int, Array]
    optimum: float | None
    best_epoch: int | None = None
    closing_scores: Mapping[str, Json] | None = None
    baseline: float | None = None


def learning_figures(so_far: Learning, seen: tuple[Table, Array] | None) -> list[Json]:
    """`seen` is the training rows, if they are at hand."""
    model, history, figures = so_far.model, so_far.history, []
    closing = so_far.closing_scores
    if seen and (shape := learning.shape(model, *seen)):
        figures.append(shape)
    if history.loss:
        figures.append(
            learning.loss_curve(history, model, so_far.optimum, so_far.best_epoch, closing)
        )
    if history.loss and model.outcome.tag in ("classes", "numbers"):
        figures.append(learning.score_curve(history, model, closing, so_far.baseline))
    if isinstance(model.predictor, Linear) and len(so_far.trail) > 1:
        figures.append(learning.coefficient_paths(model, so_far.trail))
    return figures


def figures_of(
    run: Run | FailedRun, own: Evaluation | None, name: str | None = None, part: str | None = None
) -> list[Json]:
    """`own` is its evaluation on `part` of its own table, if that is at hand."""
    figures = figures_of_fit(run, own, name)
    # The page has a diagram of its own, which is no Plotly figure: see `views/network.py`.
    if isinstance(run, Run) and isinstance(layers := run.judged.model.predictor, Layers):
        diagram = network_diagram(run.judged.model, layers)
        figures += blocks.sourced([diagram], sources.of_learning(run, name))
    return figures + figures_of_scores(run, own, name, part)


def figures_of_fit(run: Run | FailedRun, own: Evaluation | None, name: str | None) -> list[Json]:
    """How it learned, and what."""
    if isinstance(run, FailedRun):
        if not run.history.loss:
            return []
        curve = learning.overlay(
            "Loss", "The loss until it diverged.", {"Training": run.history.loss}
        )
        return blocks.sourced([curve], f"{name or run.title}, on {run.table_name}.")
    judged, seen = run.judged, None
    if own and own.selection:
        seen = own.table, own.selection.split.train
    so_far = Learning(
        judged.model,
        run.history,
        run.trail,
        judged.extras.optimum,
        judged.training.best_epoch,
        run.closing_scores,
        run.interim_baseline,
    )
    remark = sources.without_outcome(own)
    of_fit = sources.of_fit(run, name) + remark
    figures = learning_figures(so_far, seen)
    figures = blocks.sourced(figures, sources.of_learning(run, name) + remark)
    tree = blocks.sourced(tree_blocks(run.model), of_fit)
    if run.training.ending == "exact" and is_linear(run.model):
        plots = equation.forest_plots(run, coefficients(run.model))
        if run.model.recipe.has_chosen_terms:
            plots.append(effects.chosen_curve(run.model, {})[-1])
        figures += blocks.sourced(plots, of_fit)
    return tree + figures


def figures_of_scores(
    run: Run | FailedRun, own: Evaluation | None, name: str | None, part: str | None
) -> list[Json]:
    if isinstance(run, FailedRun):
        return []
    figures = []
    if run.outcome.classes:
        figures.append(confusion_matrix(run.judged.scores[part or run.held_out_part]))
    elif own and len(run.model.recipe.features) > 1:
        figures.append(results.main_chart(own))
    return blocks.sourced(
        figures, sources.of_scores(run, name, part) + sources.without_outcome(own)
    )


def overview(run: Run) -> list[Json]:
    """A finished run in words and tables."""
    found = [
        blocks.heading(f"{run.title} for {run.outcome.name} (table: {run.origin.name})"),
        blocks.text(methods.brief(run)),
        *results.stored_summary(run),
    ]
    if run.outcome.classes:
        found.append(results.class_table(run.judged.scores[run.held_out_part]))
    found += blocks.sourced(results.scores_table(run, resampled_only=True), sources.of_table(run))
    if run.suggested_threshold is not None:
        found.append(
            blocks.text(
                f"Threshold {run.settings.threshold:g}; suggested {run.suggested_threshold:g} "
                "(--tune-threshold)."
            )
        )
    found += size_line(run)
    found += blocks.sourced(tree_blocks(run.model)[1:], sources.of_fit(run))
    if is_linear(run.model):
        table = equation.coefficient_table(run, coefficients(run.model))
        found += blocks.sourced(
            [table, *effects.joint_table(run.model), *baseline_table(run.model)],
            sources.of_fit(run),
        )
        if run.model.recipe.has_chosen_terms:
            found += equation.equation_blocks(run)
    return blocks.sourced(found, sources.of_scores(run))


def agreement(run: Run, again: Json, repeated: History) -> list[Json]:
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
    if not learner_of(run.settings).has_backends:
        words += " This kind of model is fitted in NumPy alone, so TensorFlow was not asked."
    shown = [blocks.notice(words, "info" if again["agrees"] else "warning")]
    if run.training.history.loss and repeated.loss:
        chart = learning.overlay(
            "Both training curves",
            words,
            {"This model": run.training.history.loss, f"Repeated on {backend}": repeated.loss},
        )
        chart["data"][0]["line"]["width"], chart["data"][1]["line"]["dash"] = 4, "dash"
        shown.append(chart)
    return shown
