"""The steps that train: three models, and what their scores do and do not say."""

import numpy as np

from pycore.charts import learning, quality
from pycore.errors import counted
from pycore.evaluation import curves
from pycore.evaluation.evaluation import Evaluation
from pycore.lessons.diabetes.columns import columns_of
from pycore.lessons.lesson import Scene
from pycore.numerals import metric, percent
from pycore.plain import Json
from pycore.table.columns import number_text
from pycore.views import results
from pycore.views.blocks import table, text
from pycore.work import finish

CLASSIC = {
    "optimizer": "adam", "learning_rate": 0.001, "batch_size": 16, "epochs": 100, "patience": 0,
    "validation_size": 0.1, "test_size": 0, "seed": 42,
}  # fmt: skip
FLOOR, HIDDEN = 0.8, 12
_MODELS = ("Blood sugar alone", "Four features", "Network")
_SHORTCUTS: dict[str, Json] = {
    "Scaled, gaps as the median": {},
    "Unscaled": {"scale": "none"},
    "Gaps as 0": {"impute": "zero"},
    "Unscaled, gaps as 0": {"scale": "none", "impute": "zero"},
}


def three(scene: Scene) -> list[Json]:
    """The recipes of the three models."""
    columns = columns_of(scene.table)
    usual = {"target": columns.outcome, "features": columns.four, "model": "logistic"} | CLASSIC
    return [
        usual | {"features": columns.four[:1]},
        usual,
        usual | {"model": "mlp", "hidden": (HIDDEN,), "activation": "relu"},
    ]


def with_shortcuts(scene: Scene) -> list[Json]:
    return [three(scene)[-1] | change for change in _SHORTCUTS.values()]


def _evaluation(scene: Scene) -> Evaluation:
    return finish(Evaluation.of(scene.run(), scene.table))


def softmax(scene: Scene) -> list[Json]:
    evaluation = _evaluation(scene)
    scored, outcome = evaluation.scored, evaluation.model.outcome
    sugar = evaluation.table[columns_of(scene.table).four[0]].take(evaluation.rows)
    # Someone whose blood sugar is known, and who has diabetes if there is such a person.
    row = int(np.argmax(2 * ~sugar.gaps + (scored.truth == outcome.positive)))
    truth = int(scored.truth[row])
    lines = zip(outcome.classes, scored.outputs[:, row], scored.chances[:, row], strict=True)
    rows = [
        [name, str(int(k == truth)), f"{z:.3f}", f"{np.exp(z):.3f}", f"{p:.3f}"]
        for k, (name, z, p) in enumerate(lines)
    ]
    return [
        text(
            f"Follow one held-out person, whose {sugar.name} is {number_text(sugar.values[row])}, "
            "through a model that has just been trained. Their label is one-hot: 1 for their "
            "class, 0 for the other. The model gives each class a score. Softmax raises e to "
            "each score and divides by the total, which makes probabilities."
        ),
        table("One person", ["Class", "One-hot label", "Score z", "exp(z)", "Probability"], rows),
        text(
            "Cross-entropy, or log loss, is minus the natural log of the probability given to the "
            f"true class: −ln({scored.chances[truth, row]:.3f}) ≈ {scored.losses[row]:.2f}. "
            "Training moves the weights to lower its mean over all training rows, which is now "
            f"{metric('log_loss', evaluation.run.scores['train']['log_loss'])}."
        ),
    ]


def _scores(names: list[str], scene: Scene) -> Json:
    rows = []
    for place, name in enumerate(names):
        scores = scene.run(place).scores["validation"]
        rows.append(
            [name, *(results.with_interval(key, scores) for key in ("accuracy", "auc", "log_loss"))]
        )
    caption = "95% intervals are in brackets. A difference well inside them may be luck."
    return table(
        "On the held-out rows", ["Model", "Accuracy", "AUC", "Log loss"], rows, caption=caption
    )


def _model_step(opening: str, scene: Scene) -> list[Json]:
    run = scene.run()
    return [
        text(f"{opening} {results.stored_summary(run)[0]['text']}"),
        learning.loss_curve(run.history, run.model, run.extras.optimum, None, run.closing_scores),
        learning.score_curve(run.history, run.model, run.closing_scores, run.interim_baseline),
        quality.confusion_matrix(run.scores["validation"]),
        _scores(list(_MODELS[: len(scene.runs)]), scene),
    ]


def _features(scene: Scene) -> str:
    return ", ".join(scene.model().recipe.names)


def _weights(scene: Scene) -> str:
    return counted(len(scene.model().predictor.parameters), "weight")


def first_model(scene: Scene) -> list[Json]:
    used = scene.model().settings
    opening = (
        f"The classic recipe: Adam at {used.learning_rate:g}, batches of {used.batch_size}, "
        f"{used.epochs} epochs, {used.validation_size:.0%} held out, seed {used.seed}. Softmax "
        f"regression on {_features(scene)} alone has {_weights(scene)}."
    )
    return _model_step(opening, scene)


def second_model(scene: Scene) -> list[Json]:
    return _model_step(f"The same recipe on {_features(scene)}, with {_weights(scene)}.", scene)


def network(scene: Scene) -> list[Json]:
    opening = (
        f"A hidden layer of {HIDDEN} ReLU units lets the boundary bend, at the price of "
        f"{_weights(scene)}."
    )
    return _model_step(opening, scene)


def best_prepared(scene: Scene) -> int:
    return scene.lowest("log_loss")


def shortcuts(scene: Scene) -> list[Json]:
    names, losses = list(_SHORTCUTS), scene.scores("validation", "log_loss")
    usual, unscaled, zeros, both = (metric("log_loss", loss) for loss in losses)
    about_scale, about_zeros = (
        "" if loss > 1.01 * losses[0] else ", though that did no harm that these rows can show"
        for loss in losses[1:3]
    )
    held_out = {
        name: run.history.validation_loss for name, run in zip(names, scene.runs, strict=True)
    }
    return [
        text(
            "Tutorials often leave the features unscaled and fill gaps with 0. With neither "
            f"shortcut, the network's held-out log loss is {usual}. It is {unscaled} unscaled, "
            f"{zeros} with zeros, and {both} with both. The lowest is "
            f"“{names[best_prepared(scene)]}”."
        ),
        text(
            "Large raw numbers make every step too big for some weights and too small for "
            f"others{about_scale}. A zero in a gap tells the model something false{about_zeros}."
        ),
        learning.overlay(
            "Held-out loss", "One curve for each way of preparing the features.", held_out
        ),
        _scores(names, scene),
    ]


def missed_cases(scene: Scene) -> list[Json]:
    outcome, scores = scene.model().outcome, scene.run().scores["validation"]
    positive = outcome.positive or 0
    cases, others = scores["confusion"][positive], sum(scores["confusion"][1 - positive])
    missed = cases[1 - positive]
    if scores["sensitivity"] is None or scores["sensitivity"] >= scores["accuracy"]:
        moral = "Accuracy hides no missed cases here, but alone it could not have told you so."
    else:
        moral = (
            f"Accuracy hides this, because it also counts the other {others:,}, and is right for "
            f"{percent(scores['specificity'])} of them."
        )
    if missed:
        moral += " Under Evaluate, a lower threshold trades false alarms for fewer missed cases."
    return [
        text(
            f"The network's accuracy is {percent(scores['accuracy'])}. It misses {missed:,} of "
            f"the {sum(cases):,} held-out people with {outcome.name} = "
            f"'{outcome.classes[positive]}': its sensitivity is "
            f"{percent(scores['sensitivity'])}. {moral}"
        ),
        quality.confusion_matrix(scores),
    ]


def declining(scene: Scene) -> list[Json]:
    scored, accuracy = _evaluation(scene).scored, scene.run().scores["validation"]["accuracy"]
    (answered,), (right,) = curves.coverage(scored, np.array([FLOOR]))
    found = "is sure of none of the held-out people."
    if answered:
        found = (
            f"answers {percent(answered)} of the held-out people and is right for {percent(right)} "
            f"of them, against {percent(accuracy)} when it must always answer."
        )
    if unsure := round((1 - answered) * len(scored)):
        found += f" That leaves {unsure:,} to go on to a further test."
    return [
        text(
            f"A model may answer “unsure”. With a confidence floor of {FLOOR:.0%}, this one "
            f"{found} Try a case under Predict."
        ),
        quality.coverage(scored, FLOOR),
    ]
