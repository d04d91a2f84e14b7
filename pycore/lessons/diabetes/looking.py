"""The steps before any model: what the table itself shows."""

import numpy as np

from pycore.charts import explore
from pycore.charts.scatter import scatter
from pycore.errors import counted
from pycore.lessons.diabetes.columns import columns_of
from pycore.lessons.lesson import Scene
from pycore.numerals import percent
from pycore.outcomes.classes import auc_with_influence
from pycore.plain import Json
from pycore.recipe.selection import Selection, select
from pycore.settings import Settings
from pycore.views.blocks import table, text


def _selected(scene: Scene) -> Selection:
    columns = columns_of(scene.table)
    return select(
        scene.table, Settings(target=columns.outcome, features=(*columns.four, *columns.unhelpful))
    )


def _ordering(selection: Selection, name: str) -> float:
    column = selection.table[name]
    auc = auc_with_influence(column.present, selection.target.values[~column.gaps] == 1)[0]
    return max(auc, 1 - auc)


def balance(scene: Scene) -> list[Json]:
    outcome = _selected(scene).target
    counts = np.bincount(outcome.values)
    people = "people" if counts.sum() == scene.table.rows else "people whose outcome is known"
    return [
        text(
            f"The table has {counts.sum():,} {people}, and {counts.min():,} are in the smaller "
            "class. So giving everyone the same answer is already right "
            f"{percent(counts.max() / counts.sum())} of the time. Keep that baseline in mind: an "
            "accuracy means little until it is beside it."
        ),
        explore.class_balance(outcome),
        text("This lesson is for teaching. Its models are no diagnostic tool.", "quiet"),
    ]


def histograms(scene: Scene) -> list[Json]:
    selection = _selected(scene)
    sugar, age = (selection.table[name] for name in columns_of(scene.table).four[:2])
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


def gaps(scene: Scene) -> list[Json]:
    columns = [scene.table[name] for name in columns_of(scene.table).never_zero]
    zeros = {column.name: int(np.count_nonzero(column.values == 0)) for column in columns}
    worst = max(columns, key=lambda column: (zeros[column.name], column.missing)).name
    found = (
        f"{worst} is 0 in {counted(zeros[worst], 'row')}. That is no usable measurement, so from "
        "the next step on, this lesson reads such zeros as gaps."
        if zeros[worst]
        else "This one has no zero in the columns where that would be impossible."
    )
    rows = [[column.name, f"{column.missing:,}", f"{zeros[column.name]:,}"] for column in columns]
    selection = _selected(scene)
    return [
        text(
            f"Real tables have gaps, and some hide them as zeros. {found} The models fill each "
            "gap with the median of the training rows."
        ),
        table("Gaps and zeros", ["Column", "Empty", "Zero"], rows),
        explore.histogram(selection.table[worst], selection.target),
    ]


def scatters(scene: Scene) -> list[Json]:
    selection, columns = _selected(scene), columns_of(scene.table)
    pairs = (columns.four[1::-1], columns.unhelpful)
    first, second = (max(_ordering(selection, name) for name in pair) for pair in pairs)
    mixing = ", so the colours mix more" if second < first - 0.05 else ""
    return [
        text(
            "Could you draw a line between the colours? That is all that logistic regression can "
            f"do. The better feature of the first pair orders people correctly {percent(first)} of "
            f"the time. In the second pair the better one manages {percent(second)}{mixing}."
        ),
        *(scatter(selection.table[x], selection.table[y], selection.target) for x, y in pairs),
    ]
