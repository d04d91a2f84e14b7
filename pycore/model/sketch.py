"""A summary of a model's table that shows a large overlap with another, and no single row.

Each distinct row adds 1 or -1 to one of some thousand sums, and then every sum gets noise. Many
shared rows pull their sums the same way, but one row's 1 is lost in the noise. This is a count
sketch (Charikar and others, 2002) under the Gaussian mechanism. See docs/model-file.md.
"""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pycore.parts import require
from pycore.plain import Array
from pycore.randomness import Random
from pycore.table.columns import Column
from pycore.table.distinct import counts_of
from pycore.table.row_keys import (
    chance_of_agreeing,
    portable_keys,
    share_with_a_twin,
    tells_rows_apart,
)
from pycore.work import Work

# With more, a table of a hundred rows would go unrecognised.
NOISE = 2.0
_SUMS = 4_096
_ONE_IN_A_THOUSAND = 3.1  # standard deviations
_LEAST_SHARE = 0.05


@dataclass(frozen=True)
class Sketch:
    """`chance` is at least the share of unrelated rows that would equal one of the table's."""

    sums: tuple[int, ...]
    chance: float

    @classmethod
    def of(cls, columns: Sequence[Column], *, has_copies: bool = False) -> Work[Self]:
        keys, counts = counts_of((yield from portable_keys(columns)))
        places, signs = _places_and_signs(keys, _SUMS)
        # Seeded by the rows, which the file lacks, so the noise cannot be taken off again. Nor can
        # it be averaged away, since every model of these columns gets the same.
        secret = int.from_bytes(hashlib.sha256(keys.astype("<u8").data).digest(), "little")
        sums = np.bincount(places, signs, _SUMS) + NOISE * Random(secret, "sketch").normal(_SUMS)
        chance = 0.0
        if not tells_rows_apart(columns, counts):
            twins = share_with_a_twin(counts)
            if has_copies:  # which say nothing of chance, so allow generously for related columns
                twins = min(twins, 10 * len(counts) * chance_of_agreeing(columns))
            chance = min(1.0, math.ceil(20 * (twins + 2 / counts.sum())) / 20)
        return cls(tuple(np.rint(sums).astype(int).tolist()), chance)

    def check(self) -> None:
        are_small = max(map(abs, self.sums), default=0) < 2**31
        require(self.sums and are_small and 0 <= self.chance <= 1, "the sketch")

    def share_of(self, columns: Sequence[Column]) -> Work[float]:
        """About what share of these distinct rows it was made from; 0 unless that is plain."""
        keys, _ = counts_of((yield from portable_keys(columns)))
        sums = np.array(self.sums, float)
        places, signs = _places_and_signs(keys, len(sums))
        theirs = np.bincount(places, signs, len(sums))
        shared = float(theirs @ sums)
        deviation = math.sqrt((theirs @ theirs) * (sums @ sums) / len(sums))
        beyond_chance = shared - self.chance * len(keys)
        if beyond_chance <= max(_ONE_IN_A_THOUSAND * deviation, _LEAST_SHARE * len(keys)):
            return 0.0
        return min(1.0, shared / len(keys))


def _places_and_signs(keys: Array, size: int) -> tuple[Array, Array]:
    places = (keys >> np.uint64(1)) % np.uint64(size)
    return places.astype(np.intp), 1.0 - 2.0 * (keys & np.uint64(1))
