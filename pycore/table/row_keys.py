"""A number for each row that is the same in any file, and how often two rows agree by chance."""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np

from pycore.plain import Array
from pycore.table.categories import case_matters, level_keys
from pycore.table.columns import Column
from pycore.table.distinct import counts_of
from pycore.work import Progress, Work

_GAP = np.uint64(0x7FF0000000000000)
# A spreadsheet saves 15 digits, so the last few of a number's 17 must not count.
_DROPPED_BITS = np.uint64(16)
_ROWS_COUNTED = 5_000
_NO_CHANCE = 1e-30  # even among a billion rows


def value_keys(column: Column) -> Array:
    """1, "1.0" and "yes" agree, and so do "Leeds" and "LEEDS"."""
    if column.levels is None:
        return _rounded(column.bits)
    of_levels = np.array([*map(_level_bits, column.levels), _GAP], np.uint64)
    return _rounded(of_levels[column.values])


def _rounded(bits: Array) -> Array:
    # Whole numbers may be long codes, of which every digit counts.
    is_large = (bits << np.uint64(1)) >= np.uint64(0x41D << 53)
    half = np.uint64(1) << (_DROPPED_BITS - np.uint64(1))
    return np.where(is_large, bits, (bits + half) >> _DROPPED_BITS << _DROPPED_BITS)


def _level_bits(level: str) -> int:
    way, _, value = level_keys(level)[-1].partition(":")
    if way != "case":
        number = float(value == "yes") if way == "answer" else float(value)
        return int(np.float64(number + 0.0).view(np.uint64))
    text = level if case_matters(level) else value
    digest = hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, "little")


def mixed(keys: Array) -> Array:
    """SplitMix64's last step, after which every bit depends on all the others."""
    keys = keys.copy()
    keys ^= keys >> np.uint64(30)
    keys *= np.uint64(0xBF58476D1CE4E5B9)
    keys ^= keys >> np.uint64(27)
    keys *= np.uint64(0x94D049BB133111EB)
    keys ^= keys >> np.uint64(31)
    return keys


def portable_keys(columns: Sequence[Column]) -> Work[Array]:
    """Unlike `Table.row_keys`, these do not depend on what else the table holds."""
    keys = np.zeros(len(columns[0].values), np.uint64)
    for done, column in enumerate(columns, 1):
        keys = mixed(keys + value_keys(column))
        yield Progress("Comparing rows", done / len(columns))
    return keys


def chance_of_agreeing(columns: Iterable[Column]) -> float:
    """That two unrelated rows agree in all of these columns, were the columns independent."""
    chance = 1.0
    for column in columns:
        values = column.values[:: max(1, len(column.values) // _ROWS_COUNTED)]
        counts = counts_of(values)[1]
        chance *= float(counts @ (counts - 1.0) + 1) / len(values) ** 2
        if chance < _NO_CHANCE:
            break
    return chance


def share_with_a_twin(counts: Array) -> float:
    """Also the chance that a new, unrelated row equals one of these (Good, 1953)."""
    return float(counts[counts > 1].sum() / counts.sum())


def tells_rows_apart(columns: Sequence[Column], counts: Array) -> bool:
    """Whether a match in these columns is a copy, and no coincidence."""
    expected = len(counts) * chance_of_agreeing(columns)
    # Related columns agree more often than independent ones would, and twins are the sign of it.
    return expected < (1e-9 if share_with_a_twin(counts) > 0.02 else 1e-5)
