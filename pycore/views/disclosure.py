"""The disclosure rule, applied to a whole report. See docs/privacy.md.

A report is drawn from `Disclosure.evaluation`, in which rare names do not exist. It is made of
sections, each of which says whose rows it describes, and only `release` makes blocks of them.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import NewType

import numpy as np

from pycore.charts.fitting import whole_title
from pycore.distributions import quantile
from pycore.evaluation.curves import risks_of
from pycore.evaluation.evaluation import Evaluation
from pycore.learners.trees.forest import Forest
from pycore.model.holdings import is_rare
from pycore.notices import Notice
from pycore.outcomes.survival import Survival
from pycore.plain import Array, Json
from pycore.recipe.features import CategoryFeature, Feature
from pycore.recipe.interactions import has_rare_cell
from pycore.recipe.splines import has_rare_knot
from pycore.table.columns import Column
from pycore.table.disclosure import (
    LEAST_ROWS,
    Crowd,
    inner_range,
    is_few,
    range_within,
    runs_of_rows,
    stand_apart,
)
from pycore.views import blocks
from pycore.views.masking import Masks

Released = NewType("Released", list[Json])
MOST_CURVE_STEPS = 500
_FEW = f"fewer than {LEAST_ROWS} rows"
# These name the terms that mark a class out, or count its rows.
_ABOUT_A_CLASS = ("separation", "few-held-out", "rarely-predicts")


class About(Enum):
    """Whose rows a section describes."""

    NOBODY = auto()  # the settings, the software, and what became of the file's lines
    TABLE = auto()
    SCORED_ROWS = auto()
    SCORED_CLASSES = auto()  # each class's part of those
    SCORED_EVENTS = auto()  # those of them that had the event by the horizon, and the others
    WEIGHTS = auto()  # what the model learned of each feature, and so of each class


@dataclass(frozen=True)
class Section:
    """`title` stands for it if it is withheld."""

    about: About
    blocks: Sequence[Json]
    title: str = ""


def _groups_of(evaluation: Evaluation) -> Array | None:
    """For every row of its table. In another table, those that were not scored count as one."""
    if evaluation.selection:
        return evaluation.selection.groups
    scored = evaluation.scored.groups
    if scored is None:
        return None
    groups = np.full(evaluation.table.rows, scored.min() - 1)
    groups[evaluation.rows] = scored
    return groups


class Disclosure:
    def __init__(self, true: Evaluation, *, with_rows: bool = False) -> None:
        self.with_rows = with_rows
        self.crowd = Crowd.of(_groups_of(true))
        self._masks = Masks(true, self.crowd)
        self.evaluation = self._masks.masked()

    def formula(self, text: str) -> str:
        return self._masks.formula(text)

    def is_masked(self, column: str, level: str) -> bool:
        return level in self._masks.aliases.get(column, {}).values()

    @cached_property
    def _has_rare_class(self) -> bool:
        """Among the training rows."""
        return self.evaluation.run.outcome.name in self._masks.aliases

    @property
    def _has_few_events(self) -> bool:
        run = self.evaluation.run
        share = run.outcome.event_share if isinstance(run.outcome, Survival) else 0.0
        return bool(is_few(round(share * run.rows["train"])))

    @cached_property
    def has_small_class(self) -> bool:
        """Among the training rows, or in this table."""
        outcome = self.evaluation.run.outcome
        if not outcome.classes:
            return False
        truth = outcome.truth_in(self.evaluation.table)
        return self._has_rare_class or bool(is_few(self.crowd.sizes(truth, outcome.outputs)).any())

    def notices(self, found: Iterable[Notice]) -> Iterator[Notice]:
        """Of the masked evaluation's notices."""
        for notice in found:
            if notice.code not in _ABOUT_A_CLASS or not self.has_small_class:
                yield notice
            elif notice.code == "separation":
                text = "Separation: some terms split the classes perfectly, so a penalty was added."
                yield replace(notice, text=text)

    def rare_labels(self, feature: CategoryFeature) -> list[bool]:
        """Whether each of its labels was learned from few rows."""
        run = self.evaluation.run
        if feature not in run.model.recipe.features:
            run = run.judged
        return [
            self.is_masked(feature.name, name) or is_rare(share, run)
            for name, share in zip(feature.labels, feature.shares, strict=True)
        ]

    def _rests_on_few(self, feature: Feature) -> bool:
        """Whether a number is the same in all but a few rows, as a rare flag is."""
        selection, column = self.evaluation.selection, self.evaluation.table[feature.name]
        if not selection:
            # Of the training rows there is only their mean, which for a flag is its share.
            is_flag = feature.expected(is_text=False).is_zero_or_one
            share, run = getattr(feature, "center", 0), self.evaluation.run
            return is_flag and 0 < share < 1 and is_rare(min(share, 1 - share), run)
        values = column.with_unticked_as_zero().values
        used = ~np.isnan(values)
        if not self.evaluation.run.evaluated:
            used &= np.isin(np.arange(len(values)), selection.split.train)
        if not used.any():
            return True
        return self.crowd.is_few(used & (values != quantile(values.compress(used), 0.5)))

    def _learned_from(self, places: Sequence[int]) -> tuple[list[Array], Crowd] | None:
        """Those features' sources in the training rows, where these are at hand."""
        selection, run = self.evaluation.selection, self.evaluation.run
        if not selection:
            return None
        rows = slice(None) if run.evaluated else selection.split.train
        features = (run.model.recipe.features[place] for place in places)
        sources = [f.source(self.evaluation.table[f.name])[rows] for f in features]
        return sources, Crowd(None if self.crowd.subjects is None else self.crowd.subjects[rows])

    @cached_property
    def withheld_knots(self) -> set[int]:
        """The places of the features."""
        found = set()
        for spline in self.evaluation.run.model.recipe.splines:
            seen = self._learned_from([spline.feature])
            if spline.has_rare_knot or (seen and has_rare_knot(spline.knots, seen[0][0], seen[1])):
                found.add(spline.feature)
        return found

    @cached_property
    def times_to_show(self) -> list[float]:
        """Of a baseline survival: the horizon, and others with events enough between them."""
        outcome, selection = self.evaluation.run.outcome, self.evaluation.selection
        if not isinstance(outcome, Survival):
            return []
        shown = [outcome.horizon]
        if selection:
            truth = selection.truth[
                slice(None) if self.evaluation.run.evaluated else selection.split.train
            ]
            of_events = np.sort(truth[truth[:, 1] > 0, 0])
            for time in outcome.times:
                seen, *others = np.searchsorted(of_events, [time, -1, *shown], "right")
                if np.abs(seen - np.array(others)).min() >= LEAST_ROWS:
                    shown.append(time)
        return shown

    @cached_property
    def has_telling_leaf(self) -> bool:
        """Whether a tree's leaf is of one or two subjects, or a few far rows make its mean."""
        model = self.evaluation.run.model
        assert isinstance(model.predictor, Forest)
        seen = self._learned_from(range(len(model.recipe.features)))
        if not seen:
            return False
        leaves = model.predictor.leaves_of(model.recipe.encode(seen[0]))[0]
        outcome = self.evaluation.table[model.outcome.name]
        has_far_rows = not model.outcome.classes and stand_apart(outcome.values).any()
        return bool(has_far_rows or is_few(seen[1].sizes(leaves, leaves.max() + 1)).any())

    @cached_property
    def withheld_terms(self) -> set[int]:
        """Places among an equation's rows, where 0 is the intercept."""
        recipe = self.evaluation.run.model.recipe
        withheld, features, names = set(), set(), set()
        for place, feature in enumerate(recipe.features):
            if not isinstance(feature, CategoryFeature):
                if self._rests_on_few(feature):
                    features.add(place)
                continue
            is_reference_rare, *rare = self.rare_labels(feature)
            if is_reference_rare:
                # The intercept is then about those rows, and each level is compared with them.
                features.add(place)
                withheld.add(0)
            names |= {name for name, few in zip(feature.term_names, rare, strict=True) if few}
        for pair in recipe.pairs:
            both, seen = (
                [recipe.features[p] for p in pair.features],
                self._learned_from(pair.features),
            )
            if pair.has_rare_cell or (seen and has_rare_cell(both, *seen)):
                # Each term of either feature may then be a comparison with those rows.
                features.update(pair.features)
                withheld.add(0)
        for place, term in enumerate(recipe.terms, start=1):
            is_product = len(term.features) > 1 and any(name in term.name for name in names)
            if term.name in names or is_product or features.intersection(term.features):
                withheld.add(place)
        return withheld

    def within_range(self, name: str) -> Evaluation | None:
        """For a curve along this number: with only such values of it as enough rows reach."""
        evaluation, column = self.evaluation, self.evaluation.table[name]
        if len(column.present) < 2 * LEAST_ROWS:
            return None
        values = np.clip(column.values, *range_within(column.present))
        for each in (column, column.take(evaluation.rows)):
            if each.few_values is not None and len(each.few_values) <= 10:
                common = [v for v in each.few_values if not self.crowd.is_few(column.values == v)]
                values = np.where(np.isin(column.values, common), column.values, np.nan)
        clipped = replace(column, values=values)
        if clipped.take(evaluation.rows).is_constant:
            return None
        return replace(evaluation, table=evaluation.table.with_columns([clipped]))

    def in_steps(self, event: int | None) -> Evaluation:
        """For a curve over the chance of a class, or else over confidence: rows that are near in it
        share their mean chances.

        Otherwise a step at one person's risk, which the equation gives, would show their outcome.
        """
        scored = self.evaluation.scored
        keys = scored.chances.max(axis=0) if event is None else scored.chances[event]
        # Rows with different answers stay apart, so that the curve agrees with the scores.
        answers = np.zeros(len(scored), np.intp)
        if event == scored.outcome.positive or event is None:
            sizes = np.bincount(scored.predicted)
            answers = np.where(is_few(sizes)[scored.predicted], sizes.argmax(), scored.predicted)
        steps = np.full(len(scored), -1)
        for rows in (answers == answer for answer in np.unique(answers)):
            steps[rows] = steps.max() + 1 + runs_of_rows(keys[rows], MOST_CURVE_STEPS)
        means = [np.bincount(steps, chances) / np.bincount(steps) for chances in scored.chances]
        outputs = np.log(np.maximum(means, 1e-300))[:, steps]
        return replace(self.evaluation, scored=replace(scored, outputs=outputs))

    def risks_in_steps(self) -> Evaluation:
        """The same for a risk by a horizon."""
        scored = self.evaluation.scored
        steps = runs_of_rows(scored.outputs[0], MOST_CURVE_STEPS)
        means = np.bincount(steps, scored.outputs[0]) / np.bincount(steps)
        return replace(self.evaluation, scored=replace(scored, outputs=means[None, steps]))

    @cached_property
    def has_few_by_horizon(self) -> bool:
        """Whether few of the scored rows had the event by then, or few are known not to have."""
        scored = self.evaluation.scored
        risks, crowd = risks_of(scored), Crowd.of(scored.groups)
        return risks is not None and any(crowd.is_few(side > 0) for side in risks.tallies)

    def without_far_rows(self) -> Evaluation:
        """For means of a few rows each."""
        scored = self.evaluation.scored
        is_far = stand_apart(scored.actual) | stand_apart(scored.predicted)
        return replace(self.evaluation, scored=scored.take(~is_far))

    def _reason_against(self, about: About) -> str | None:
        evaluation = self.evaluation
        if about is About.NOBODY:
            return None
        if evaluation.table.rows < LEAST_ROWS and about is not About.WEIGHTS:
            return f"the table has {_FEW}"
        if about is About.WEIGHTS and evaluation.run.rows["train"] < LEAST_ROWS:
            return f"the model learned from {_FEW}"
        if about is About.WEIGHTS and self._has_rare_class:
            return f"a class has {_FEW} in training, and they would describe those people"
        if about is About.WEIGHTS and self._has_few_events:
            return f"{_FEW} had the event in training, and they would describe those people"
        is_scored = about in (About.SCORED_ROWS, About.SCORED_CLASSES, About.SCORED_EVENTS)
        if is_scored and len(evaluation.rows) < LEAST_ROWS:
            return f"{_FEW} were scored"
        if about is About.SCORED_CLASSES and self.has_small_class:
            return f"a class has {_FEW}"
        if about is About.SCORED_EVENTS and self.has_few_by_horizon:
            return f"{_FEW} had the event by the horizon, or were followed that long without it"
        return None

    def allows(self, about: About) -> bool:
        return self._reason_against(about) is None

    def release(self, sections: Iterable[Section]) -> Released:
        found = []
        for section in sections:
            if reason := self._reason_against(section.about):
                if section.title and section.blocks:
                    found.append(withheld(section.title, reason))
                continue
            for block in section.blocks:
                if block["kind"] == "figure" and not self.with_rows and self._shows_rows(block):
                    found.append(withheld(block["title"], "its points stand for single rows"))
                elif block["kind"] != "choice":
                    found.append({key: value for key, value in block.items() if key != "csv"})
        return Released(found)

    def _shows_rows(self, figure: Json) -> bool:
        """A last check on every chart, whoever drew it, for values that are one person's."""
        for side in "xy":
            title = whole_title(figure, side)
            drawn = [v for trace in figure["data"] for v in trace.get(side, ())]
            points = np.unique([v for v in drawn if isinstance(v, int | float)])
            # Round numbers agree by chance, unless the axis is the column's own.
            exact = points[points != np.round(points, 4)]
            for column in self._numbers:
                is_own = _is_about(title, column.name)
                tried = points if is_own else exact
                if len(tried) and self._are_rows_of(column, tried, is_axis=is_own):
                    return True
        return False

    @cached_property
    def _numbers(self) -> list[Column]:
        """With their values in order."""
        columns = [c for c in self.evaluation.table.columns if c.levels is None]
        scored = self.evaluation.scored
        predicted = [scored.predicted] if scored.outcome.exposure else scored.chances
        columns += [Column("Predicted", "number", row) for row in predicted]
        return [replace(c, values=np.sort(c.present)) for c in columns if len(c.present)]

    def _are_rows_of(self, column: Column, points: Array, *, is_axis: bool) -> bool:
        values = column.values
        own = points[
            is_few(np.searchsorted(values, points, "right") - np.searchsorted(values, points))
        ]
        if not len(own):
            return False
        is_even = len(points) > 2 and np.allclose(np.diff(points), points[1] - points[0])
        if not is_even and len(own) >= max(LEAST_ROWS, 0.8 * len(points)):
            return True
        low, high = inner_range(values, 1)
        return is_axis and bool(np.any((own < low) | (own > high)))


def _is_about(title: str, name: str) -> bool:
    """The first test spares compiling a pattern for each column of a wide table."""
    return name in title and bool(re.fullmatch(rf"(\w+ )?{re.escape(name)}( \(.*\))?", title))


def withheld(title: str, reason: str) -> Json:
    return blocks.text(f"{title}: withheld, because {reason}.", "quiet")


def claim(*, with_rows: bool) -> str:
    """What a report says of itself, and what is said beside its download."""
    rest = f"pools or withholds what would show the values of {_FEW}."
    if with_rows:
        return f"Its charts show each scored row's outcome and prediction. Elsewhere it {rest}"
    return f"It holds no individual's row, and {rest}"
