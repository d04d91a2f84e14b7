"""The views under Explore."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from pycore.charts import explore
from pycore.charts.left_out import only, without
from pycore.charts.scatter import scatter
from pycore.distributions import center_and_scale
from pycore.errors import PycoreError
from pycore.evaluation.evaluation import as_subgroups
from pycore.evaluation.ranking import MOST_ROWS, rank_by_concordance, rank_features
from pycore.numerals import number
from pycore.plain import Json
from pycore.recipe.selection import Selection
from pycore.table.columns import Column, Table
from pycore.views import blocks, follow_up
from pycore.views.columns import column_summary, columns_csv
from pycore.work import Progress, Work

CHARTS_PER_PAGE = 6
COLUMNS_PER_PAGE = 50
MOST_CORRELATED = 30
View = Callable[[Json], Work[list[Json]]]


def _paged(
    parameters: Json, title: str, columns: Sequence[Column], size: int
) -> tuple[list[Json], Sequence[Column]]:
    pages = {
        f"{start + 1} to {min(start + size, len(columns))}: {columns[start].name}, …": columns[
            start : start + size
        ]
        for start in range(0, len(columns), size)
    }
    if len(pages) < 2:
        return [], columns
    page = blocks.picked(parameters, "page", list(pages))
    return [blocks.choice("page", title, list(pages), page)], pages[page]


def columns_view(table: Table, parameters: Json) -> Work[list[Json]]:
    control, shown = _paged(parameters, "Columns shown", table.columns, COLUMNS_PER_PAGE)
    summary = yield from column_summary(shown)
    summary["csv"] = yield from columns_csv(table.columns)
    if control:
        total = len(table.columns)
        summary["caption"] = f"{len(shown)} of {total:,} columns are shown; the CSV has all."
    return [*control, summary]


class Explorer:
    """The views of a table's features beside one outcome."""

    def __init__(self, selection: Selection) -> None:
        self._selection, self._outcome = selection, selection.target
        self._scores: dict[str, float] | None = None
        try:
            self._rows = np.concatenate(selection.split[:2])
        except PycoreError:
            self._rows = np.arange(selection.table.rows)
        self._ranking = self._rank()

    def _rank(self) -> Work[dict[str, float]]:
        return rank_features(self._selection, self._rows)

    def _methods(self) -> list[View]:
        return [self.overview, self.histograms, self.boxes, self.scatter, self.correlations]

    @property
    def views(self) -> dict[str, View]:
        return {method.__name__: partial(self._captioned, method) for method in self._methods()}

    def _captioned(self, view: View, parameters: Json) -> Work[list[Json]]:
        """Every chart says which of the table's rows are in none of them."""
        selection = self._selection
        excluded = selection.shaped.whole.rows - selection.source.rows
        remark = without(excluded, "row", "that a step excludes")
        remark += without(selection.dropped_rows, "row", "with no outcome")
        return [
            block | {"caption": block["caption"] + remark} if "caption" in block else block
            for block in (yield from view(parameters))
        ]

    def _ranked(self) -> Work[list[Column]]:
        # Views that are asked for together take turns at one ranking, and do not each make it.
        while self._scores is None:
            try:
                yield next(self._ranking)
            except StopIteration as end:
                self._scores = end.value or (yield from self._rank())
        return [self._selection.table[name] for name in self._scores]

    def overview(self, _: Json) -> Work[list[Json]]:
        yield from self._ranked()
        outcome = self._outcome
        first = (
            explore.class_balance(outcome)
            if outcome.levels
            else explore.histogram(outcome, outcome)
        )
        if not outcome.levels:
            first["caption"] += (
                " The baseline is to predict the mean, "
                f"{number(center_and_scale(outcome.values)[0])}."
            )
        return [first, self._each_alone("AUC" if outcome.levels else "R²")]

    def _each_alone(self, measure: str) -> Json:
        is_all = len(self._rows) == self._selection.table.rows
        rows = "all rows" if is_all else "the rows that are not kept for testing"
        rows = f"a sample of {MOST_ROWS:,} of {rows}" if len(self._rows) > MOST_ROWS else rows
        return explore.ranking(self._scores or {}, measure, rows)

    def _charts(
        self, parameters: Json, columns: Sequence[Column], *, boxes: bool
    ) -> Work[list[Json]]:
        found, shown = _paged(parameters, "Features shown, best first", columns, CHARTS_PER_PAGE)
        for column in shown:
            if not boxes:
                found.append(explore.histogram(column, self._outcome))
            elif self._outcome.levels:
                found.append(explore.box_plot(column, self._outcome, by_class=True))
            else:
                found.append(explore.box_plot(self._outcome, as_subgroups(column), by_class=False))
            yield Progress("Drawing", len(found) / (len(shown) + 1))
        return found or [blocks.text("Box plots need a feature of numbers.", "quiet")]

    def histograms(self, parameters: Json) -> Work[list[Json]]:
        return (yield from self._charts(parameters, (yield from self._ranked()), boxes=False))

    def boxes(self, parameters: Json) -> Work[list[Json]]:
        columns = [
            c for c in (yield from self._ranked()) if c.levels is None or not self._outcome.levels
        ]
        return (yield from self._charts(parameters, columns, boxes=True))

    def scatter(self, parameters: Json) -> Work[list[Json]]:
        ranked = sorted((yield from self._ranked()), key=lambda column: column.levels is not None)
        names = [column.name for column in ranked] + [self._selection.target.name]
        x = blocks.picked(parameters, "x", names)
        y = blocks.picked(parameters, "y", names, names[1] if self._outcome.levels else names[-1])
        table = self._selection.table
        controls = [blocks.choice("x", "Across", names, x), blocks.choice("y", "Up", names, y)]
        return [*controls, scatter(table[x], table[y], self._outcome)]

    def _correlated(self) -> Work[list[Column]]:
        return [self._outcome, *(yield from self._ranked())]

    def correlations(self, _: Json) -> Work[list[Json]]:
        def as_numbers(column: Column) -> Column:
            if column.levels is None:
                return column
            name = f"{column.name}={column.levels[1]}"
            return Column(name, "number", np.where(column.gaps, np.nan, column.values))

        columns = yield from self._correlated()
        usable = [c for c in columns if c.levels is None or len(c.levels) == 2]
        if len(usable) < 2:
            return [blocks.text("Correlations need two columns of numbers.", "quiet")]
        remark = only("most predictive", MOST_CORRELATED, len(usable), "columns")
        remark += without(len(columns) - len(usable), "column", "of more than two categories")
        return [explore.correlations(list(map(as_numbers, usable[:MOST_CORRELATED])), remark)]


class SurvivalExplorer(Explorer):
    """A censored time is no amount, so only what allows for censoring describes it. The charts of
    features are coloured by whether the event was seen."""

    def __init__(self, selection: Selection) -> None:
        super().__init__(selection)
        settings = selection.settings
        seen = selection.truth[:, 1].astype(np.int32)
        self._outcome = Column(str(settings.event), "category", seen, ("censored", "event seen"))
        self._times = follow_up.Times(
            selection.target.name,
            selection.truth,
            selection.groups if selection.times is None or settings.group else None,
            settings.horizon or 0.0,
        )

    def _methods(self) -> list[View]:
        return [*super()._methods(), self.groups]

    def _rank(self) -> Work[dict[str, float]]:
        return rank_by_concordance(self._selection, self._rows)

    def _correlated(self) -> Work[list[Column]]:
        return self._ranked()

    def overview(self, _: Json) -> Work[list[Json]]:
        yield from self._ranked()
        return [(yield from follow_up.overall(self._times)), self._each_alone("Harrell's C")]

    def groups(self, parameters: Json) -> Work[list[Json]]:
        names = [column.name for column in (yield from self._ranked())]
        name = blocks.picked(parameters, "by", names)
        found = yield from follow_up.by_group(self._times, self._selection.table[name])
        return [blocks.choice("by", "Curves by", names, name), *found]


def explorer_of(selection: Selection) -> Explorer:
    return SurvivalExplorer(selection) if selection.settings.event else Explorer(selection)
