"""What a model must hold of the table that it learned from, and so takes to whoever gets it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from pycore.errors import listed
from pycore.learners.members import Members
from pycore.model.run import Run
from pycore.outcomes.survival import Survival
from pycore.recipe.features import CategoryFeature, NumberFeature
from pycore.recipe.shaping import steps_in
from pycore.table.disclosure import LEAST_ROWS
from pycore.table.edits import edits_of

MOST_COLUMNS_LISTED, MOST_NAMES_LISTED = 6, 6


def is_rare(share: float, run: Run) -> bool:
    return round(share * run.developed.rows["train"]) < LEAST_ROWS


def _rare(names: Sequence[str], shares: Sequence[float], run: Run) -> list[str]:
    return [name for name, share in zip(names, shares, strict=False) if is_rare(share, run)]


def _categories(run: Run) -> list[CategoryFeature]:
    return [f for f in run.model.recipe.features if isinstance(f, CategoryFeature)]


def rare_classes(run: Run) -> list[str]:
    return _rare(run.outcome.classes, run.outcome.baseline, run)


def rare_levels(run: Run) -> dict[str, list[str]]:
    found = {f.name: _rare(f.levels, f.shares, run) for f in _categories(run)}
    return {name: levels for name, levels in found.items() if levels}


def _by_column(names: dict[str, list[str]]) -> str:
    shown = [f"{column} ({listed(each, MOST_NAMES_LISTED)})" for column, each in names.items()]
    if len(shown) > MOST_COLUMNS_LISTED:
        shown[MOST_COLUMNS_LISTED:] = [f"and those of {len(shown) - MOST_COLUMNS_LISTED:,} more"]
    return "; ".join(shown)


@dataclass(frozen=True)
class Holdings:
    """By column. `rare` are the `names` that few training rows had; `edits` were typed in."""

    names: dict[str, list[str]]
    rare: dict[str, list[str]]
    edits: dict[str, list[str]]
    has_numbers: bool
    knots: list[str]  # the numbers with a spline
    references: tuple[str, ...]
    has_ranges_by_level: bool

    @classmethod
    def of(cls, run: Run) -> Self:
        second, run = run.model.recalibration, run.developed
        names = {run.outcome.name: list(run.outcome.classes)}
        if isinstance(run.outcome, Survival) and run.origin.kinds.get(run.outcome.event) == "text":
            names[run.outcome.event] = list(run.outcome.states)
        rare = {run.outcome.name: rare_classes(run)} | rare_levels(run)
        # A refit's file holds the earlier model too.
        inputs = (feature for feature in run.model.inputs if isinstance(feature, CategoryFeature))
        for feature in (*_categories(run), *_categories(run.judged), *inputs):
            names[feature.name] = list(
                dict.fromkeys((*names.get(feature.name, ()), *feature.levels))
            )
        edits = {}
        for name in run.origin.kinds:
            values: list[str] = []
            for reading in [run.origin.reading, second.reading] if second else [run.origin.reading]:
                found = edits_of(reading, name)
                values += [*found.missing, *found.recodes, *found.recodes.values()]
            edits[name] = list(dict.fromkeys(filter(None, values)))
        steps = steps_in(run.asked)
        edits[""] = [text for f in (*steps.derived.values(), *steps.filters) for text in f.texts]
        names, rare, edits = (
            {column: each for column, each in kind.items() if each} for kind in (names, rare, edits)
        )
        described = (*run.model.recipe.features, *run.model.inputs)
        has_numbers = any(isinstance(feature, NumberFeature) for feature in described)
        predictor, recipes = run.model.predictor, [run.model.recipe]
        if isinstance(predictor, Members):
            recipes = [member.recipe for member in predictor.members]
        knots = list({r.names[spline.feature]: None for r in recipes for spline in r.splines})
        by_level = any(pair.ranges for recipe in recipes for pair in recipe.pairs)
        # The references as they were asked for, since the file has those too.
        return cls(names, rare, edits, has_numbers, knots, run.asked.reference, by_level)

    @property
    def of_script(self) -> str:
        """For the script that repeats the run, which has its settings and nothing learned."""
        sentences = ("It names the columns and any positive class, and no row.", self._quoted)
        return " ".join(filter(None, (*sentences, self._chosen)))

    @property
    def _chosen(self) -> str:
        return (
            f"It names the reference levels: {listed(self.references)}." if self.references else ""
        )

    @property
    def _quoted(self) -> str:
        values = dict.fromkeys(value for each in self.edits.values() for value in each)
        return (
            f"It quotes what was recoded, called missing or put in a formula: {listed(values)}."
            if values
            else ""
        )

    def __str__(self) -> str:
        sentences = ["It holds no rows and no level names."]
        if self.names:
            sentences = [f"It holds no rows, but it must name {_by_column(self.names)}."]
        if self.rare:
            rare = (
                f"Fewer than {LEAST_ROWS} training rows have each of these, so it may tell of "
                f"those people: {_by_column(self.rare)}."
            )
            sentences.append(rare)
        if self.edits:
            sentences.append(self._quoted)
        if self.references:
            sentences.append(self._chosen)
        if self.has_numbers:
            sentences.append("Of each number it has the average, spread and range.")
        if self.has_ranges_by_level:
            sentences.append("Where one interacts with a category, it has each level's range too.")
        if self.knots:
            sentences.append(f"The knots of {listed(self.knots)} may be single rows' values.")
        return " ".join(sentences)
