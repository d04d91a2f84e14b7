"""Seeded splits that keep class shares even and groups whole."""

from typing import NamedTuple

import numpy as np

from pycore.errors import SettingsError, TableError, counted
from pycore.plain import Array
from pycore.randomness import Random


class Split(NamedTuple):
    train: Array
    validation: Array
    test: Array

    def counts(self) -> dict[str, int]:
        return {name: len(rows) for name, rows in self._asdict().items()}


class Splitter:
    """What a split deals out: single rows, or whole groups. `strata` holds each row's class."""

    def __init__(self, strata: Array, groups: Array | None) -> None:
        self.noun = "row" if groups is None else "group"
        if groups is None:
            self.of_row, self._strata = np.arange(len(strata)), strata
        else:
            self.of_row = np.unique(groups, return_inverse=True)[1]
            # A group counts under the rarest class in it, so that rare classes reach every part.
            rarity = np.argsort(np.argsort(-np.bincount(strata), kind="stable"), kind="stable")
            self._strata = np.zeros(self.of_row.max() + 1, np.intp)
            np.maximum.at(self._strata, self.of_row, rarity[strata])
        self._sizes = np.bincount(self.of_row)

    def __len__(self) -> int:
        return len(self._sizes)

    def _shuffled_strata(self, random: Random) -> list[Array]:
        order = random.permutation(len(self))
        strata = self._strata[order]
        return [order[strata == stratum] for stratum in np.flatnonzero(np.bincount(strata))]

    def split(self, test_size: float, validation_size: float, seed: int) -> Split:
        if test_size + validation_size > 0.9:
            raise SettingsError(
                "The test and validation shares leave under a tenth of the rows to train on. "
                "Lower one of them (--test-size, --validation-size)."
            )
        # Spread each class evenly along one line, then cut the line: every piece is stratified.
        strata = self._shuffled_strata(Random(seed, "split"))
        places = [
            (np.cumsum(sizes) - sizes / 2)[:-1] / sizes.sum()
            for sizes in (self._sizes[units] for units in strata)
        ]
        # The last of each class stays off the line, so that training sees every class.
        line = np.concatenate([units[:-1] for units in strata])
        line = line[np.argsort(np.concatenate(places), kind="stable")]
        middles = np.cumsum(self._sizes[line]) - self._sizes[line] / 2
        test_end, validation_end = np.searchsorted(
            middles, np.array([test_size, test_size + validation_size]) * len(self.of_row)
        )
        if self.noun == "group":  # a few sites cannot match the shares, but each part needs one
            test_end = max(test_end, int(test_size > 0))
            validation_end = max(validation_end, test_end + int(validation_size > 0))
        part = np.zeros(len(self), np.int8)
        part[line[:test_end]], part[line[test_end:validation_end]] = 2, 1
        split = Split(*(np.flatnonzero(part[self.of_row] == code) for code in range(3)))
        least = (2, 1 if validation_size else 0, 2 if test_size else 0)
        if any(len(rows) < needed for rows, needed in zip(split, least, strict=True)):
            raise TableError(
                f"{counted(len(self), self.noun)} with an outcome: too few to split for training, "
                f"validation and testing. Add {self.noun}s, or fit them all with a test share and "
                "a validation share of 0 (--test-size 0 --validation-size 0)."
            )
        return split

    def folds(self, count: int, random: Random) -> Array:
        """Each row's fold."""
        if count > len(self):
            raise SettingsError(
                f"{counted(len(self), self.noun)} cannot make {count} folds. Use fewer (--folds)."
            )
        fold = np.empty(len(self), np.intp)
        fold[np.concatenate(self._shuffled_strata(random))] = np.arange(len(self)) % count
        of_row: Array = fold[self.of_row]
        return of_row

    def resample(self, random: Random) -> Array:
        """The rows of a bootstrap sample, in which a group is drawn whole."""
        times = np.bincount(random.integers(len(self), len(self)), minlength=len(self))
        return np.repeat(np.arange(len(self.of_row)), times[self.of_row])
