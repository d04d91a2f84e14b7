"""Fit made-up columns without reading or scoring them, quickly enough to do so many times."""

import numpy as np

from pycore.learners import AllSettings, resolve
from pycore.model.coefficients import coefficients
from pycore.model.fit import Fit
from pycore.recipe.selection import Selection
from pycore.recipe.shaping import Shaped
from pycore.table.columns import Column, Table
from pycore.work import finish


def _column(name, values):
    if values.dtype.kind == "f":
        return Column(name, "number", values)
    levels = tuple(map(str, range(int(values.max()) + 1)))
    return Column(name, "category", values.astype(np.intp), levels)


def fitted(columns, **settings):
    """A model of `y` on every row. Whole numbers are categories, with -1 for a gap."""
    table = Table("made up", [_column(name, values) for name, values in columns.items()])
    aside = ("y", "group", settings.get("exposure"))
    asked = AllSettings(
        target="y",
        features=tuple(name for name in columns if name not in aside),
        task=settings.pop("task", "classes" if table["y"].levels else "numbers"),
        group="group" if "group" in columns else None,
        test_size=0,
        validation_size=0,
        **settings,
    )
    selection = Selection(Shaped(table), table, asked, {})
    return finish(Fit(selection, resolve(selection), selection.split).run())[0]


def terms(columns, **settings):
    return {row["term"]: row for row in coefficients(fitted(columns, **settings))}
