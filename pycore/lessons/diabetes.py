"""Classification from first look to honest verdict."""

from typing import NamedTuple

import numpy as np

from pycore.charts import explore, learning, quality
from pycore.evaluation import curves
from pycore.evaluation.evaluation import Evaluation
from pycore.lessons.lesson import Lesson, Scene, Step
from pycore.numerals import number, percent
from pycore.outcomes.classes import auc_with_influence
from pycore.plain import Json
from pycore.recipe.selection import Selection, select
from pycore.settings import Settings
from pycore.table.columns import Table
from pycore.views import results
from pycore.views.blocks import table as grid
from pycore.views.blocks import text
from pycore.work import finish

CLASSIC = {
    "optimizer": "adam", "learning_rate": 0.001, "batch_size": 16, "epochs": 100, "patience": 0,
    "validation_size": 0.1, "test_size": 0, "seed": 42,
}  # fmt: skip
FLOOR = 0.8


class Columns(NamedTuple):
    outcome: str
    four: tuple[str, ...]  # blood sugar first, then age
    unhelpful: tuple[str, str]
    never_zero: tuple[str, ...]


_SAMPLE = Columns(
    "Diabetes",
    ("HbA1c", "Age", "Waist", "Diastolic"),
    ("Cholesterol", "Diastolic"),
    ("Waist", "Diastolic"),
)
_CLASSIC = Columns(
    "Outcome",
    ("Glucose", "Age", "Insulin", "BloodPressure"),
    ("BMI", "SkinThickness"),
    ("Glucose", "Insulin", "BloodPressure", "SkinThickness", "BMI"),
)


def _has(table: Table, columns: Columns) -> bool:
    features = (*columns.four, *columns.unhelpful)
    if not all(name in table for name in (columns.outcome, *features)):
        return False
    has_numbers = all(
        table[name].levels is None and not table[name].is_constant for name in features
    )
    return has_numbers and len(table[columns.outcome].as_category().levels or ()) == 2


def _columns(table: Table) -> Columns:
    return _CLASSIC if _has(table, _CLASSIC) else _SAMPLE


def _selected(scene: Scene) -> Selection:
    columns = _columns(scene.table)
    return select(
        scene.table, Settings(target=columns.outcome, features=(*columns.four, *columns.unhelpful))
    )


def _zeros(table: Table) -> dict[str, int]:
    return {
        name: int(np.count_nonzero(table[name].values == 0)) for name in _columns(table).never_zero
    }


def _impossible(table: Table) -> list[str]:
    return [f"{name}=0" for name, count in _zeros(table).items() if count]


def _recipe(scene: Scene, features: int, **changes: object) -> Json:
    columns = _columns(scene.table)
    return (
        {"target": columns.outcome, "features": columns.four[:features], "model": "logistic"}
        | CLASSIC
        | changes
    )


def _three(scene: Scene) -> list[Json]:
    return [
        _recipe(scene, 1),
        _recipe(scene, 4),
        _recipe(scene, 4, model="mlp", hidden=(12,), activation="relu"),
    ]


def balance(scene: Scene) -> list[Json]:
    outcome = _selected(scene).target
    counts = np.bincount(outcome.values)
    return [
        text(
            f"The table has {counts.sum():,} people, and {counts.min():,} are in the smaller "
            "class. So giving everyone the same answer is already right "
            f"{percent(counts.max() / counts.sum())} of the time. Keep that baseline in mind: an "
            "accuracy means little until it is beside it."
        ),
        explore.class_balance(outcome),
        text("This lesson is for teaching. Its models are no diagnostic tool.", "quiet"),
    ]


def histograms(scene: Scene) -> list[Json]:
    selection = _selected(scene)
    sugar, age = (selection.table[name] for name in _columns(scene.table).four[:2])
    return [
        text(
            "A feature helps when its histograms for the two classes lie apart. Take one person "
            f"from each class at random: {sugar.name} (blood sugar) puts them in the right order "
            f"{percent(_ordering(selection, sugar.name))} of the time, and {age.name} does "
            f"{percent(_ordering(selection, age.name))} of the time. A coin would manage half."
        ),
        explore.histogram(sugar, selection.target),
        explore.histogram(age, selection.target),
    ]


def _ordering(selection: Selection, name: str) -> float:
    column = selection.table[name]
    auc = auc_with_influence(column.present, selection.target.values[~column.gaps] == 1)[0]
    return max(auc, 1 - auc)


def gaps(scene: Scene) -> list[Json]:
    table, zeros = scene.table, _zeros(scene.table)
    worst = max(zeros, key=zeros.__getitem__)
    found = (
        f"{worst} is 0 in {zeros[worst]:,} rows. That is no usable measurement, so from the first "
        "model on, this lesson reads such zeros as gaps."
        if zeros[worst]
        else "No impossible zeros remain in these columns."
    )
    rows = [[name, f"{table[name].missing:,}", f"{count:,}"] for name, count in zeros.items()]
    selection = _selected(scene)
    return [
        text(
            f"Real tables have gaps, and some hide them as zeros. {found} Each gap is then filled "
            "with the median of the training rows."
        ),
        grid("Gaps and zeros", ["Column", "Empty", "Zero"], rows),
        explore.histogram(selection.table[worst], selection.target),
    ]


def scatters(scene: Scene) -> list[Json]:
    selection, columns = _selected(scene), _columns(scene.table)
    pairs = (columns.four[1::-1], columns.unhelpful)
    good, poor = (percent(max(_ordering(selection, name) for name in pair)) for pair in pairs)
    return [
        text(
            "Could you draw a line between the colours? That is all that logistic regression can "
            f"do. The better feature of the first pair orders people correctly {good} of the "
            f"time. In the second pair the better one manages {poor}, and the colours mix."
        ),
        *(
            explore.scatter(selection.table[x], selection.table[y], selection.target)
            for x, y in pairs
        ),
    ]


def softmax(scene: Scene) -> list[Json]:
    evaluation = _evaluation(scene)
    scored, classes = evaluation.scored, evaluation.model.outcome.classes
    row = int(np.argmax(scored.truth == evaluation.model.outcome.positive))
    truth, sugar = (
        int(scored.truth[row]),
        evaluation.table[_columns(scene.table).four[0]].take(evaluation.rows),
    )
    lines = zip(classes, scored.outputs[:, row], scored.chances[:, row], strict=True)
    rows = [
        [name, str(int(k == truth)), f"{z:.3f}", f"{np.exp(z):.3f}", f"{p:.3f}"]
        for k, (name, z, p) in enumerate(lines)
    ]
    return [
        text(
            f"Follow one held-out person, whose {sugar.name} is {number(sugar.values[row])}, "
            "through a model that has just been trained. Their label is one-hot: 1 for their "
            "class, 0 for the other. The model gives each class a score. Softmax raises e to "
            "each score and divides by the total, which makes probabilities."
        ),
        grid("One person", ["Class", "One-hot label", "Score z", "exp(z)", "Probability"], rows),
        text(
            "Cross-entropy is minus the log of the probability given to the true class: "
            f"−log({scored.chances[truth, row]:.3f}) = {scored.losses[row]:.3f}. Training moves "
            "the weights to lower its mean over all training rows, which is now "
            f"{evaluation.run.scores['train']['log_loss']:.3f}."
        ),
    ]


def _evaluation(scene: Scene) -> Evaluation:
    return finish(Evaluation.of(scene.run(), scene.table))


def _scores(names: list[str], scene: Scene) -> Json:
    rows = []
    for place, name in enumerate(names):
        scores = scene.run(place).scores["validation"]
        rows.append(
            [name, *(results.with_interval(key, scores) for key in ("accuracy", "auc", "log_loss"))]
        )
    caption = "95% intervals are in brackets. A difference well inside them may be luck."
    return grid(
        "On the held-out rows", ["Model", "Accuracy", "AUC", "Log loss"], rows, caption=caption
    )


def _model_step(opening: str, scene: Scene) -> list[Json]:
    model = scene.model()
    history, names = scene.run().history, ["Blood sugar alone", "Four features", "Network"]
    return [
        text(
            opening.format(
                features=", ".join(model.recipe.names), weights=len(model.predictor.parameters)
            )
            + f" {results.stored_summary(scene.run())[0]['text']}"
        ),
        learning.loss_curve(history, model, scene.run().extras.optimum, None),
        learning.score_curve(history, model),
        quality.confusion_matrix(scene.run().scores["validation"]),
        _scores(names[: len(scene.runs)], scene),
    ]


def first_model(scene: Scene) -> list[Json]:
    used = scene.model().settings
    recipe = (
        f"The classic recipe: Adam at {used.learning_rate:g}, batches of {used.batch_size}, "
        f"{used.epochs} epochs, {used.validation_size:.0%} held out, seed {used.seed}."
    )
    return _model_step(
        recipe + " Softmax regression on {features} alone has {weights} weights.", scene
    )


def second_model(scene: Scene) -> list[Json]:
    return _model_step("The same recipe on {features}, with {weights} weights.", scene)


def network(scene: Scene) -> list[Json]:
    opening = (
        f"A hidden layer of {_three(scene)[2]['hidden'][0]} ReLU units lets the boundary bend, "
        f"at the price of {{weights}} weights."
    )
    return _model_step(opening, scene)


def shortcuts(scene: Scene) -> list[Json]:
    names = ["Scaled, gaps as the median", "Unscaled", "Gaps as 0", "Unscaled, gaps as 0"]
    losses = [scene.run(place).scores["validation"]["log_loss"] for place in range(4)]
    changes = [f"{loss / losses[0] - 1:+.1%}" for loss in losses]
    curves_ = {
        name: run.history.validation_loss for name, run in zip(names, scene.runs, strict=True)
    }
    aside = ""
    if losses[2] <= 1.01 * losses[0]:
        aside = " Here the zeros did no harm that these rows can show."
    return [
        text(
            "Tutorials often leave the features unscaled and fill gaps with 0. Here is the "
            f"network with each shortcut. Against a held-out log loss of {losses[0]:.3f}, leaving "
            f"it unscaled changes the loss by {changes[1]}, filling with 0 by {changes[2]}, and "
            f"both by {changes[3]}. Large raw numbers make every step too big for some weights "
            "and too small for others; a zero tells the model something false, which matters "
            f"more the more gaps there are.{aside}"
        ),
        learning.overlay(
            "Held-out loss", "One curve for each way of preparing the features.", curves_
        ),
        _scores(names, scene),
    ]


def missed_cases(scene: Scene) -> list[Json]:
    model = scene.model()
    scores, positive = scene.run().scores["validation"], model.outcome.positive or 0
    actual = scores["confusion"][positive]
    return [
        text(
            f"The network's accuracy is {percent(scores['accuracy'])}, yet it misses "
            f"{actual[1 - positive]:,} of the {sum(actual):,} held-out people with diabetes: its "
            f"sensitivity is {percent(scores['sensitivity'])}. Accuracy hides this, because "
            f"{percent(1 - sum(actual) / scene.run().rows['validation'])} are in the easy, larger "
            "class. Under Evaluate, a lower threshold trades false alarms for fewer missed cases."
        ),
        quality.confusion_matrix(scores),
    ]


def declining(scene: Scene) -> list[Json]:
    model = scene.model()
    scored, floor = _evaluation(scene).scored, model.settings.confidence
    (answered,), (right,) = curves.coverage(scored, np.array([floor]))
    return [
        text(
            f"A model may answer “unsure”. With a confidence floor of {floor:.0%}, this one "
            f"answers {percent(answered)} of the held-out people and is right for "
            f"{percent(right)} of them, against "
            f"{percent(scene.run().scores['validation']['accuracy'])} "
            f"when it must always answer. The other {round((1 - answered) * len(scored)):,} would "
            "go on to a further test. Try a case under Predict."
        ),
        quality.coverage(scored, floor),
    ]


def _shortcut_recipes(scene: Scene) -> list[Json]:
    changes: list[Json] = [
        {},
        {"scale": "none"},
        {"impute": "zero"},
        {"scale": "none", "impute": "zero"},
    ]
    return [_three(scene)[2] | change for change in changes]


LESSON = Lesson(
    "diabetes",
    "Classify diabetes",
    "From a first look at the data to three models, and why accuracy misleads.",
    [
        Step("Class balance and the baseline", balance),
        Step("Blood sugar and age", histograms),
        Step("Gaps and impossible zeros", gaps),
        Step("Two scatters", scatters),
        Step(
            "One-hot labels, softmax and cross-entropy",
            softmax,
            lambda s: _three(s)[:1],
            _impossible,
        ),
        Step("Model 1: blood sugar alone", first_model, lambda s: _three(s)[:1], _impossible),
        Step("Model 2: four features", second_model, lambda s: _three(s)[:2], _impossible),
        Step("Model 3: a small network", network, _three, _impossible),
        Step("What shortcuts cost", shortcuts, _shortcut_recipes, _impossible),
        Step("Accuracy hides missed cases", missed_cases, lambda s: _three(s)[2:], _impossible),
        Step(
            "Declining to answer",
            declining,
            lambda s: [_three(s)[2] | {"confidence": FLOOR}],
            _impossible,
        ),
    ],
    accepts=lambda table: _has(table, _CLASSIC) or _has(table, _SAMPLE),
)
