"""Seeded splits that keep groups whole: at random with even class shares, or by time."""

from typing import NamedTuple

import numpy as np

from pycore.errors import Choice, SettingsError, TableError, counted
from pycore.plain import Array
from pycore.randomness import Random
from pycore.settings import NO_COLUMN, USE_EVERY_ROW


class Split(NamedTuple):
    train: Array
    validation: Array
    test: Array

    def counts(self) -> dict[str, int]:
        return {name: len(rows) for name, rows in self._asdict().items()}


def _check_shares(test_size: float, validation_size: float) -> None:
    if test_size + validation_size > 0.9:
        raise SettingsError(
            "The test and validation shares leave under a tenth of the rows to train on. "
            "Lower one of them (--test-size, --validation-size)."
        )


def _is_enough(split: Split, test_size: float, validation_size: float) -> bool:
    least = (2, 1 if validation_size else 0, 2 if test_size else 0)
    return all(len(rows) >= needed for rows, needed in zip(split, least, strict=True))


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
        _check_shares(test_size, validation_size)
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
        if not _is_enough(split, test_size, validation_size):
            if self.noun == "group" and len(strata) > 3 and len(line) < 2:
                raise TableError(
                    "Nearly every group has a class of its own, which could not be learned if that "
                    "group were held out. Choose another outcome."
                )
            raise TableError(
                f"{counted(len(self), self.noun)} with an outcome: too few to split for training, "
                f"validation and testing. Add {self.noun}s, or fit them all with a test share and "
                "a validation share of 0 (--test-size 0 --validation-size 0).",
                [USE_EVERY_ROW] if len(self) > 2 else [],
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

    def fold(self, count: int, number: int, random: Random) -> tuple[Array, Array]:
        """Whether each row is fitted in this fold, and whether it is held out."""
        is_held = self.folds(count, random) == number
        return ~is_held, is_held

    def resample(self, random: Random) -> Array:
        """The rows of a bootstrap sample, in which a group is drawn whole."""
        times = np.bincount(random.integers(len(self), len(self)), minlength=len(self))
        return np.repeat(np.arange(len(self.of_row)), times[self.of_row])


class TimeSplitter(Splitter):
    """Every part is later than those before it, and rows of one moment stay together.

    Groups are dealt out in order of their mean time. A row that then lies in another period than
    its group does is in no part, since either place would give something away.
    """

    def __init__(self, strata: Array, groups: Array | None, times: Array) -> None:
        super().__init__(strata, groups)
        self._times = times

    def _periods(self, ends: Array) -> Array:
        """Each row's period, or -1. `ends` are the shares of the rows at which the next begins."""
        periods = periods_of(self._times, ends)
        if self.noun == "row":
            return periods
        means = np.bincount(self.of_row, self._times) / self._sizes
        shuffled = Random(0, "ties").permutation(len(self))
        line = shuffled[np.argsort(means[shuffled], kind="stable")]
        middles = np.cumsum(self._sizes[line]) - self._sizes[line] / 2
        of_group = np.empty(len(self), np.intp)
        of_group[line] = np.searchsorted(np.cumsum(np.bincount(periods)), middles)
        return np.where(of_group[self.of_row] == periods, periods, -1)

    def split(self, test_size: float, validation_size: float, seed: int) -> Split:
        _check_shares(test_size, validation_size)
        periods = self._periods(1 - np.array([test_size + validation_size, test_size]))
        split = Split(*(np.flatnonzero(periods == period) for period in range(3)))
        if not _is_enough(split, test_size, validation_size):
            raise self._too_few("for training, validation and testing")
        return split

    def folds(self, count: int, random: Random) -> Array:
        """The first period is only ever trained on, so there is one more than there are folds."""
        periods = self._periods(np.arange(1, count + 1) / (count + 1))
        if len(np.unique(periods[periods >= 0])) <= count:
            raise self._too_few(f"for {count} folds (--folds)")
        return periods

    def fold(self, count: int, number: int, random: Random) -> tuple[Array, Array]:
        periods = self.folds(count, random)
        return (periods >= 0) & (periods <= number), periods == number + 1

    def resample(self, random: Random) -> Array:
        """Neighbours in time are related, so stretches of time are drawn whole."""
        if self.noun == "group":
            return super().resample(random)
        return Splitter(self._strata, stretches_of(self._times)).resample(random)

    def _too_few(self, purpose: str) -> TableError:
        groups = f" and {counted(len(self), 'group')}" if self.noun == "group" else ""
        return TableError(
            f"{counted(len(np.unique(self._times)), 'distinct time')}{groups} cannot be split by "
            f"time {purpose}.",
            [Choice("Split at random", "time_split", (NO_COLUMN,))],
        )


def stretches_of(times: Array) -> Array:
    """Long enough to be nearly independent of each other, and enough of them to show a spread."""
    count = int(np.clip(len(times) ** 0.5 / 2, 6, 30))
    return periods_of(times, np.arange(1, count) / count)


def periods_of(times: Array, ends: Array) -> Array:
    """Cuts at the changes of time that are nearest to these shares of the rows.

    A share below 1 gets a cut of its own, so long as there are moments enough.
    """
    moments, counts = np.unique(times, return_counts=True)
    cuts = np.searchsorted(np.cumsum(counts) - counts / 2, ends * len(times))
    asked = np.unique(ends[ends < 1])
    if len(asked) < len(moments):
        later = len(moments)
        for rank, end in reversed(list(enumerate(asked))):
            later = cuts[ends == end] = min(max(cuts[ends == end][0], rank + 1), later - 1)
    of_moment = np.searchsorted(cuts, np.arange(len(moments)), side="right")
    periods: Array = of_moment[np.searchsorted(moments, times)]
    return periods
