"""Two models on the same rows, as Python programs hold them."""

import warnings
from typing import TYPE_CHECKING

from pycore.api.figures import figures_in
from pycore.api.model import Model, Source
from pycore.evaluation import comparison
from pycore.plain import Json
from pycore.table.dataframe import data_frame
from pycore.views import blocks
from pycore.views.comparison import IN_ORDER, comparison_view
from pycore.views.terminal import as_text

if TYPE_CHECKING:
    from pandas import DataFrame

    from pycore.api.plotly_figure import Figure


class Comparison:
    """Made by `pycore.compare`. Each difference is the second model's score less the first's."""

    def __init__(self, found: comparison.Comparison) -> None:
        self._found = found

    def __repr__(self) -> str:
        return self.summary()

    @property
    def rows(self) -> int:
        return self._found.rows

    @property
    def scores(self) -> "DataFrame":
        """A row for each metric: both scores, their difference, its 95% interval and p."""
        found = self._found.differences
        columns = ["first", "second", "difference", "ci_low", "ci_high", "p"]
        rows = list(map(blocks.flattened, found.values()))
        return data_frame(rows, list(found), columns, dtype=float)

    @property
    def nested(self) -> Json:
        """The test of the terms that one regression adds to the other, or the reason for none."""
        return dict(self._found.nested)

    def summary(self) -> str:
        return as_text(comparison_view(self._found, IN_ORDER, {}))

    def figures(self, positive: str | None = None) -> "dict[str, Figure]":
        """Both models' curves, by title. With several classes, of `positive` against the rest."""
        return figures_in(comparison_view(self._found, IN_ORDER, {"class": positive}))

    def to_json(self) -> Json:
        """As `pycore compare --json` writes it."""
        return self._found.to_json()


def compare(
    first: Model, second: Model, table: Source, *, trained_on: "Source | None" = None
) -> Comparison:
    """On the test rows that they share in their own table, or on every row of another."""
    found = second._compared_with(first, table, trained_on)
    for notice in found.notices:
        warnings.warn(notice.text, stacklevel=2)
    return Comparison(found)
