"""Random numbers that are the same on every machine and NumPy version.

Only a bit generator promises a stable stream, so everything is derived from its raw output.
"""

import zlib

import numpy as np

from pycore.plain import Array
from pycore.release import QUICKEST_SORT


class Random:
    """One stream for each purpose, so that changing the network never changes the split."""

    def __init__(self, seed: int, purpose: str) -> None:
        self._bits = np.random.PCG64([seed, zlib.crc32(purpose.encode())])

    def uniform(self, count: int, low: float = 0.0, high: float = 1.0) -> Array:
        fractions: Array = (self._bits.random_raw(count) >> np.uint64(11)) * 2.0**-53
        return low + (high - low) * fractions

    def normal(self, count: int) -> Array:
        """Box and Muller's transform."""
        radius: Array = np.sqrt(-2 * np.log1p(-self.uniform(count)))
        return radius * np.cos(self.uniform(count, 0, 2 * np.pi))

    def integers(self, count: int, bound: int) -> Array:
        return self.uniform(count, 0, bound).astype(np.intp)

    def permutation(self, count: int) -> Array:
        # Each index rides in the low bits of its random key: no ties, and a plain sort will do.
        low_bits = np.uint64((1 << count.bit_length()) - 1)
        keys = self._bits.random_raw(count) & ~low_bits | np.arange(count, dtype=np.uint64)
        keys.sort(kind=QUICKEST_SORT)
        order: Array = (keys & low_bits).astype(np.intp)
        return order
