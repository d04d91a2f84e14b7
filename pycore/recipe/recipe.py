"""Features to model inputs: filled, scaled, one-hot encoded and expanded into powers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from pycore import limits
from pycore.errors import TableError
from pycore.plain import Array
from pycore.recipe.features import CategoryFeature, Feature, NumberFeature
from pycore.settings import Settings
from pycore.table.columns import Table
from pycore.work import Progress, Work, row_spans

Powers: TypeAlias = tuple[tuple[int, int], ...]  # (feature, power) pairs; () is the constant


class Term(NamedTuple):
    """One model input: a product of powers of numbers, or one level of a category."""

    name: str
    features: tuple[int, ...]
    powers: Powers = ()


def _products(most_powers: Sequence[tuple[int, int]], degree: int) -> Iterator[Powers]:
    """Every product of the features' powers whose total is at most `degree`."""
    for place, (feature, most) in enumerate(most_powers):
        for power in range(1, min(most, degree) + 1):
            yield ((feature, power),)
            if power < degree:
                for rest in _products(most_powers[place + 1 :], degree - power):
                    yield ((feature, power), *rest)


def count_products(most_powers: Sequence[int], degree: int) -> int:
    ways = [1] + [0] * degree
    for most in most_powers:
        ways = [sum(ways[max(0, total - most) : total + 1]) for total in range(degree + 1)]
    return sum(ways) - 1


@dataclass(frozen=True)
class Recipe:
    features: tuple[Feature, ...]
    degree: int = 1
    # Powers of a standardised number are far from standard, so a polynomial scales its terms again.
    term_centers: tuple[float, ...] = ()
    term_scales: tuple[float, ...] = ()

    @classmethod
    def fit(cls, table: Table, rows: Array, settings: Settings) -> Work[Self]:
        features: list[Feature] = []
        for name in settings.features:
            column = table[name].take(rows)
            is_number = column.levels is None
            features.append(
                NumberFeature.fit(column, settings) if is_number else CategoryFeature.fit(column)
            )
            yield Progress("Preparing the features", len(features) / len(settings.features))
        prepared = cls(tuple(features), settings.degree or 1)
        if not prepared.terms:
            raise TableError("No feature varies among the training rows. Add rows or features.")
        limits.MATRIX_CELLS.check(
            table.rows * prepared.usual_entries, "Encoded, the table would have"
        )
        if prepared.degree == 1 or settings.scale == "none":
            return prepared
        sums = np.zeros((2, len(prepared.terms)))
        for span, inputs in prepared.pieces(table, rows):
            sums += inputs.sum(axis=1), np.einsum("ij,ij->i", inputs, inputs)
            yield Progress("Preparing the features", span.stop / len(rows))
        means, squares = sums / len(rows)
        variances = squares - means**2
        is_power = np.array([bool(term.powers) for term in prepared.terms])
        scales = np.sqrt(np.where(is_power & (variances > 1e-12 * squares), variances, 1.0))
        return replace(
            prepared,
            term_centers=tuple(np.where(is_power, means, 0.0).tolist()),
            term_scales=tuple(scales.tolist()),
        )

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @cached_property
    def terms(self) -> list[Term]:
        """Each feature's own terms in order, then the interactions."""
        numbers = [
            (p, f.most_power) for p, f in enumerate(self.features) if isinstance(f, NumberFeature)
        ]
        if self.degree > 1:
            count = count_products([most for _, most in numbers], self.degree)
            limits.POLYNOMIAL_TERMS.check(count, "This polynomial would have")
        terms = []
        for place, feature in enumerate(self.features):
            if isinstance(feature, CategoryFeature):
                terms += [Term(f"{feature.name}={label}", (place,)) for label in feature.labels[1:]]
            else:
                terms += map(self._term, _products([(place, feature.most_power)], self.degree))
        mixed = [powers for powers in _products(numbers, self.degree) if len(powers) > 1]
        mixed.sort(key=lambda powers: (sum(p for _, p in powers), [(f, -p) for f, p in powers]))
        return terms + list(map(self._term, mixed))

    def _term(self, powers: Powers) -> Term:
        factors = (self.features[f].name + (f"^{p}" if p > 1 else "") for f, p in powers)
        return Term(" * ".join(factors), tuple(feature for feature, _ in powers), powers)

    def only(self, place: int) -> "Recipe":
        return Recipe(self.features[place : place + 1])

    def lines_of(self, place: int) -> list[int]:
        """The terms that one feature takes part in."""
        return self._lines[place]

    @cached_property
    def _lines(self) -> list[list[int]]:
        lines: list[list[int]] = [[] for _ in self.features]
        for line, term in enumerate(self.terms):
            for place in term.features:
                lines[place].append(line)
        return lines

    def sources(self, table: Table) -> list[Array]:
        """For each feature, the table's numbers, or its rows' places among the levels."""
        sources = []
        for feature in self.features:
            column = table[feature.name]
            if isinstance(feature, CategoryFeature):
                sources.append(feature.places(column))
            elif column.levels is None:
                sources.append(column.values)
            else:
                raise TableError(
                    f"The model needs numbers in '{feature.name}', but this table holds text "
                    "there. Correct the column, or set its kind to number."
                )
        return sources

    def encode(self, sources: Sequence[Array]) -> Array:
        """The inputs for some rows, with one line for each term."""
        inputs = np.empty((len(self.terms), len(sources[0])))
        lines: dict[Powers, Array] = {}
        place = 0
        with np.errstate(over="ignore", invalid="ignore"):
            while place < len(self.terms):
                _, (index, *_), powers = self.terms[place]
                feature = self.features[index]
                if isinstance(feature, CategoryFeature):
                    end = place + len(feature.labels) - 1
                    feature.encode(sources[index], inputs[place:end])
                    place = end
                    continue
                if powers == ((index, 1),):
                    inputs[place] = feature.encode(sources[index])
                else:
                    # Each product is an earlier one times one more factor.
                    (_, power), *rest = powers
                    lower = (*[(index, power - 1)] * (power > 1), *rest)
                    np.multiply(lines[lower], lines[((index, 1),)], out=inputs[place])
                lines[powers] = inputs[place]
                place += 1
            if self.term_scales:
                inputs -= np.array(self.term_centers)[:, None]
                inputs /= np.array(self.term_scales)[:, None]
        return inputs

    def pieces(self, table: Table, rows: Array | None = None) -> Iterator[tuple[slice, Array]]:
        """The inputs for these rows (all by default), a piece at a time."""
        sources = self.sources(table)
        for span in row_spans(table.rows if rows is None else len(rows), len(self.terms)):
            chosen = span if rows is None else rows[span]
            yield span, self.encode([source[chosen] for source in sources])

    @property
    def usual_entries(self) -> int:
        """How many of a row's terms are not zero: one for each power, and one for each category."""
        categories = sum(isinstance(feature, CategoryFeature) for feature in self.features)
        return categories + sum(bool(term.powers) for term in self.terms)
