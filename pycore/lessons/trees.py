"""One tree, then many, beside a network on the same points."""

from collections.abc import Mapping

from pycore.charts import learning
from pycore.errors import counted
from pycore.evaluation.comparison import Comparison, Side
from pycore.lessons.boundaries import (
    Inputs,
    boundary,
    left_over,
    left_over_chart,
    make,
    tested_boundary,
)
from pycore.lessons.lesson import Lesson, Scene, Step
from pycore.lessons.sweep import sweep
from pycore.model.rules import Node, root_of
from pycore.numerals import metric, percent
from pycore.plain import Json
from pycore.table.disclosure import LEAST_ROWS
from pycore.views import results
from pycore.views.blocks import table, text
from pycore.work import finish

DEPTHS = (1, 2, 3, 4, 5, 6, 8, 10)
_SHALLOW = (1, 2, 4)
FIRST_TREES, MANY_TREES = (1, 2, 20), 300
SMALL_DEPTH, RATE = 3, 0.3
HIDDEN = (12, 12)
_SPLIT = {"target": "class", "positive": "B", "validation_size": 0.2, "test_size": 0.3}
_CLEARLY = 1.05  # times a log loss


def _tree(depth: int) -> Json:
    return _SPLIT | {"model": "tree", "depth": depth}


def _boosted(trees: int, patience: int = 0) -> Json:
    shape = {"model": "boosted", "depth": SMALL_DEPTH, "learning_rate": RATE}
    return _SPLIT | shape | {"trees": trees, "patience": patience}


# With so much patience it grows every tree, and then keeps those up to its best.
BOOSTED = _boosted(MANY_TREES, patience=MANY_TREES)
NETWORK = _SPLIT | {
    "model": "mlp", "hidden": HIDDEN, "activation": "relu", "optimizer": "adam",
    "learning_rate": 0.01, "batch_size": 32, "epochs": 200, "patience": 200,
}  # fmt: skip


def _root(scene: Scene, place: int = -1) -> Node:
    root = root_of(scene.model(place))
    assert root
    return root


def _leaves(scene: Scene, place: int) -> str:
    count = len(list(_root(scene, place).leaves()))
    return "1 leaf" if count == 1 else f"{count:,} leaves"


def _loss(scene: Scene, place: int, part: str = "validation") -> str:
    return metric("log_loss", scene.run(place).scores[part]["log_loss"])


def _accuracy(scene: Scene, place: int) -> str:
    return percent(scene.run(place).scores["validation"]["accuracy"])


def _best(scene: Scene) -> int:
    return scene.lowest("log_loss")


def _scores(scene: Scene, places: Mapping[str, int], part: str) -> Json:
    entries = [(name, scene.run(place).scores[part]) for name, place in places.items()]
    rows = [
        [name, *(results.with_interval(key, scores) for key in ("log_loss", "accuracy"))]
        for name, scores in entries
    ]
    title = f"On the {scene.run().rows[part]:,} {part} points"
    columns = ["Model", "Log loss", "Accuracy"]
    return table(title, columns, rows, caption="95% intervals are in brackets.")


def one_question(scene: Scene) -> list[Json]:
    root, rows = _root(scene), scene.run().rows
    found = "Here no cut helps, so it asks nothing."
    if root.children:
        yes, no = root.children
        found = (
            f"Here it asks “{root.question}?”, which sends {yes.rows:,} points one way and "
            f"{no.rows:,} the other."
        )
    return [
        text(
            f"Every model in this lesson learns from the same {rows['train']:,} points. Another "
            f"{rows['validation']:,} are for choosing among the models, and {rows['test']:,} are "
            "kept for a test at the end."
        ),
        text(
            "A tree tries cuts along each feature, and takes the one that leaves the two sides "
            f"least mixed. {found} Each side is a leaf, which answers with its commonest class. "
            f"That is right for {_accuracy(scene, -1)} of the validation points. In the charts, a "
            "line marks where the answer changes, and a stronger colour is a surer answer."
        ),
        boundary(scene, -1, "One question"),
    ]


def deeper(scene: Scene) -> list[Json]:
    return [
        text(
            "Each side is then cut again in the same way, with no look ahead. Depth is the most "
            "questions that a point is asked. A question is about one feature, so every leaf is a "
            f"box. At depth {_SHALLOW[-1]} the tree has {_leaves(scene, -1)}, and is right for "
            f"{_accuracy(scene, -1)} of the validation points, against {_accuracy(scene, 0)} with "
            "one question."
        ),
        *(_tree_boundary(scene, place, depth) for place, depth in enumerate(_SHALLOW)),
    ]


def _tree_boundary(scene: Scene, place: int, depth: int) -> Json:
    return boundary(scene, place, f"Depth {depth}: {_leaves(scene, place)}")


def too_deep(scene: Scene) -> list[Json]:
    best, last, losses = _best(scene), len(DEPTHS) - 1, scene.scores("validation", "log_loss")
    found = f"On the validation points it is lowest at depth {DEPTHS[best]} ({_loss(scene, best)})"
    if losses[last] > _CLEARLY * losses[best]:
        found += (
            f", and at depth {DEPTHS[last]} it is {_loss(scene, last)}. The small boxes fit "
            "accidents of the training points, and are too sure of them. That is overfitting."
        )
    else:
        found += ". On these points, even the deepest tree does about as well as any."
    return [
        text(
            f"A tree can go on cutting, down to leaves of {LEAST_ROWS} points. To judge it, log "
            "loss is finer than accuracy: it charges most for being sure and wrong. On the "
            f"training points it goes from {_loss(scene, 0, 'train')} at depth 1 to "
            f"{_loss(scene, last, 'train')} at depth {DEPTHS[last]}. {found}"
        ),
        sweep(scene, "log_loss", "depth", list(map(str, DEPTHS))),
        *(_tree_boundary(scene, place, DEPTHS[place]) for place in sorted({best, last})),
    ]


def boosting(scene: Scene) -> list[Json]:
    before, first, second, last = (f"{left_over(scene, p).mean():.2f}" for p in (None, 0, 1, 2))
    return [
        text(
            "Boosting adds up many small trees. What is left over of a point is 1 less the "
            "probability given to its class. Each new tree is fitted to what the earlier ones "
            "left over, so it attends to the points that are still large. The learning rate is "
            f"the share of its correction that is kept: here {RATE:g}, with trees of depth "
            f"{SMALL_DEPTH}. On average {before} is left over at the start, {first} after one "
            f"tree, {second} after two and {last} after {FIRST_TREES[-1]}."
        ),
        left_over_chart(scene, None, "Before any tree"),
        *(
            left_over_chart(scene, place, f"After {counted(trees, 'tree')}")
            for place, trees in enumerate(FIRST_TREES)
        ),
    ]


def _kept(scene: Scene, place: int) -> int:
    training = scene.run(place).training
    return training.best_epoch or len(training.history.loss)


def when_to_stop(scene: Scene) -> list[Json]:
    every, best = scene.scores("validation", "log_loss")
    run, kept = scene.run(), counted(_kept(scene, 1), "tree")
    moral = (
        f"With all {MANY_TREES} it is {_loss(scene, 0)}: boosting overfits too, once little but "
        "noise is left over."
        if every > _CLEARLY * best
        else "On these points, going on to the end does little or no harm."
    )
    return [
        text(
            f"After {MANY_TREES} trees the log loss on the training points is down to "
            f"{_loss(scene, 0, 'train')}. On the validation points it is lowest after {kept} "
            f"({_loss(scene, 1)}). {moral} Early stopping keeps the trees up to the lowest point."
        ),
        learning.loss_curve(run.history, run.model, None, run.training.best_epoch),
        boundary(scene, 1, f"Kept: {kept}"),
        boundary(scene, 0, f"All {MANY_TREES} trees"),
    ]


def network(scene: Scene) -> list[Json]:
    return [
        text(
            f"A network with {len(HIDDEN)} layers of {HIDDEN[0]} ReLU units, on the same points, "
            f"and also kept at its best: epoch {_kept(scene, 1)}. Each unit weighs both features "
            "at once, so its boundary can run at any angle, where trees need a staircase. Its "
            f"validation log loss is {_loss(scene, 1)}, and the boosted trees' is "
            f"{_loss(scene, 0)}."
        ),
        boundary(scene, 0, "Boosted trees"),
        boundary(scene, 1, "The network"),
        _scores(scene, {"Boosted trees": 0, "The network": 1}, "validation"),
    ]


def _finalists(scene: Scene) -> dict[str, int]:
    """The best of each kind on the validation points."""
    losses = scene.scores("validation", "log_loss")[: len(DEPTHS)]
    tree = losses.index(min(losses))
    return {"One tree": tree, "Boosted trees": len(DEPTHS), "The network": len(DEPTHS) + 1}


def _against(scene: Scene, chosen: int, name: str, other: int) -> str:
    sides = (Side(scene.run(place), scene.table) for place in (other, chosen))
    low, high = finish(Comparison.of(*sides)).differences["log_loss"]["ci"] or (0, 0)
    if high < 0:
        return f"Against {name.lower()}, it is better by more than luck explains."
    if low > 0:
        return f"Against {name.lower()}, it is worse by more than luck explains."
    return f"Against {name.lower()}, the difference may be luck."


def the_test(scene: Scene) -> list[Json]:
    finalists, chosen = _finalists(scene), _best(scene)
    name = next(name for name, place in finalists.items() if place == chosen)
    verdicts = [
        _against(scene, chosen, *rival) for rival in finalists.items() if rival[1] != chosen
    ]
    return [
        text(
            f"The validation points chose the tree's depth ({DEPTHS[finalists['One tree']]}), the "
            "number of trees and the epoch, so they flatter all three models. By them, the choice "
            f"is {name.lower()}. The test points chose nothing, and on them its log loss is "
            f"{_loss(scene, chosen, 'test')}. {' '.join(verdicts)}"
        ),
        *(tested_boundary(scene, place, title) for title, place in finalists.items()),
        _scores(scene, finalists, "test"),
        text(
            "Luck is judged on each point's difference in log loss, at 95%, which is sharper than "
            "comparing two intervals. On other points the order may differ: change their shape, "
            "or their noise.",
            "quiet",
        ),
    ]


LESSON = Lesson(
    "trees",
    "Grow trees",
    "From one question to boosting, beside a network on the same points.",
    [
        Step("One question", one_question, lambda _: [_tree(1)]),
        Step("A deeper tree", deeper, lambda _: list(map(_tree, _SHALLOW))),
        Step("How deep?", too_deep, lambda _: list(map(_tree, DEPTHS)), shows=_best),
        Step(
            "Boosting: fit what is left over", boosting, lambda _: list(map(_boosted, FIRST_TREES))
        ),
        Step("How many trees?", when_to_stop, lambda _: [_boosted(MANY_TREES), BOOSTED]),
        Step("A network on the same points", network, lambda _: [BOOSTED, NETWORK]),
        Step(
            "The test",
            the_test,
            lambda _: [*map(_tree, DEPTHS), BOOSTED, NETWORK],
            shows=_best,
            tests=lambda scene: list(_finalists(scene).values()),
        ),
    ],
    inputs=Inputs,
    make=make,
)
