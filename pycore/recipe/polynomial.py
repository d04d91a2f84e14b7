"""Powers of the numbers, and their products."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Self

import numpy as np

from pycore import limits
from pycore.graph import Operations
from pycore.parts import require
from pycore.plain import Array
from pycore.recipe.features import Feature, NumberFeature
from pycore.recipe.steps import Powers, Step, Term, TrainingRows
from pycore.settings import Settings
from pycore.work import Progress, Work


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
class Polynomial(Step, tag="polynomial"):
    """Powers of a standardised number are far from standard, so the terms are scaled again."""

    degree: int
    centers: tuple[float, ...]
    scales: tuple[float, ...]

    @classmethod
    def fit(
        cls,
        features: Sequence[Feature],
        before: Sequence[Term],
        rows: TrainingRows,
        settings: Settings,
    ) -> Work[Self | None]:
        if (settings.degree or 1) == 1:
            return None
        unscaled = cls(settings.degree or 1, (), ())
        if settings.scale == "none":
            return unscaled
        terms = unscaled.terms(features, before)
        sums, cases = np.zeros((2, len(terms))), 0
        for span, earlier in rows.pieces(len(terms)):
            inputs = unscaled.apply(features, before, terms, earlier)
            sums += inputs.sum(axis=1), np.einsum("ij,ij->i", inputs, inputs)
            cases = span.stop
            yield Progress("Preparing the features", 1.0)
        means, squares = sums / cases
        variances = squares - means**2
        is_power = np.array([bool(term.powers) for term in terms])
        scales = np.sqrt(np.where(is_power & (variances > 1e-12 * squares), variances, 1.0))
        centers = np.where(is_power, means, 0.0)
        return cls(unscaled.degree, tuple(centers.tolist()), tuple(scales.tolist()))

    def terms(self, features: Sequence[Feature], before: Sequence[Term]) -> list[Term]:
        """Each feature's own terms in order, then the interactions."""
        require(1 < self.degree <= 20, "degree")
        most = {p: f.most_power for p, f in enumerate(features) if isinstance(f, NumberFeature)}
        count = count_products(list(most.values()), self.degree)
        limits.POLYNOMIAL_TERMS.check(count, "This polynomial would have")

        def named(powers: Powers) -> Term:
            factors = (features[f].name + (f"^{p}" if p > 1 else "") for f, p in powers)
            return Term(" * ".join(factors), tuple(feature for feature, _ in powers), powers)

        terms: list[Term] = []
        for term in before:
            if term.powers:
                place = term.features[0]
                terms += map(named, _products([(place, most[place])], self.degree))
            else:
                terms.append(term)
        mixed = [powers for powers in _products(list(most.items()), self.degree) if len(powers) > 1]
        mixed.sort(key=lambda powers: (sum(p for _, p in powers), [(f, -p) for f, p in powers]))
        return terms + list(map(named, mixed))

    def check(self, terms: Sequence[Term]) -> None:
        are_whole = len(self.centers) == len(self.scales) in (0, len(terms))
        require(are_whole and all(self.scales), "the polynomial")

    def apply(
        self,
        features: Sequence[Feature],
        before: Sequence[Term],
        after: Sequence[Term],
        inputs: Array,
    ) -> Array:
        expanded = np.empty((len(after), inputs.shape[1]))
        given = dict(zip(before, inputs, strict=True))
        products: dict[Powers, Array] = {}
        for term, row in zip(after, expanded, strict=True):
            if term in given:
                row[:] = given[term]
            else:
                # Each product is an earlier one times one more factor.
                (feature, power), *rest = term.powers
                lower = ((feature, power - 1), *rest) if power > 1 else tuple(rest)
                np.multiply(products[lower], products[((feature, 1),)], out=row)
            products[term.powers] = row
        if self.scales:
            expanded -= np.array(self.centers)[:, None]
            expanded /= np.array(self.scales)[:, None]
        return expanded

    def unscale(self, weights: Array) -> Array:
        if not self.scales:
            return weights
        slopes = weights[:-1] / np.array(self.scales)[:, None]
        return np.vstack([slopes, weights[-1] - np.array(self.centers) @ slopes])

    def export(
        self,
        do: Operations,
        features: Sequence[Feature],
        after: Sequence[Term],
        columns: Sequence[Any],
    ) -> list[Any]:
        parts, joined = [], set()
        for term in after:
            if term.powers:
                factors = (columns[feature] for feature, power in term.powers for _ in range(power))
                parts.append(reduce(do.multiply, factors))
            elif term.features not in joined:  # one tensor holds all of a category's levels
                joined.add(term.features)
                parts.append(columns[term.features[0]])
        if not self.scales:
            return parts
        return [do.scale(do.join(parts), np.array(self.centers), np.array(self.scales))]
