"""Short decimals such as -12.5, read eight bytes at a time, to the very float that `float` gives.

Up to 15 digits make an exact whole number, and dividing that by a power of ten rounds only once.
"""

import numpy as np

from pycore.plain import Array

MARGIN = 16  # bytes that must come before the first cell
_LONGEST = 15
_CELLS_AT_ONCE = 12_000  # which stay in the processor's cache
_EACH_BYTE = 0x0101010101010101
_LAST_BYTES = np.array([2**64 - 2 ** (64 - 8 * count) for count in range(9)], np.uint64)
_POWERS = np.array([10**power for power in range(_LONGEST + 1)], np.float64)


def short_decimals(data: Array, starts: Array, ends: Array, point: str) -> Array:
    """NaN for a cell that is anything but a minus perhaps, and digits around one point at most."""
    words = np.ndarray(len(data) - 7, "V8", data, strides=1)  # one begins at every byte
    values = np.empty(len(starts))
    for first in range(0, len(starts), _CELLS_AT_ONCE):
        some = slice(first, first + _CELLS_AT_ONCE)
        is_negative = data[starts[some]] == ord("-")
        lengths = ends[some] - starts[some] - is_negative
        unsigned = _unsigned(words, ends[some], lengths, point)
        np.copysign(unsigned, 0.5 - is_negative, out=values[some])
    return values


def _unsigned(words: Array, ends: Array, lengths: Array, point: str) -> Array:
    whole, tail, is_valid = _digits(words[ends - 8], lengths, point)
    if lengths.max() > 8:
        is_valid &= lengths <= _LONGEST
        long = np.flatnonzero(is_valid & (lengths > 8))
        front, front_tail, is_front_valid = _digits(
            words[ends[long] - 16], lengths[long] - 8, point
        )
        has_point, front_has_point = tail[long] > 0, front_tail > 0
        whole[long] += front * np.where(has_point, 1e7, 1e8)
        tail[long] += np.where(front_has_point, front_tail + 8, 0)
        is_valid[long] &= is_front_valid & ~(has_point & front_has_point)
    is_valid &= (tail != 1) & (tail < lengths)  # a digit on either side of the point
    whole /= _POWERS.take(tail - 1, mode="clip")
    whole[~is_valid] = np.nan
    return whole


def _digits(eights: Array, lengths: Array, point: str) -> tuple[Array, Array, Array]:
    """Of the last `lengths` bytes in each eight: their digits as a whole number, how many bytes
    there are from the point on, and whether they hold nothing else."""
    word = eights.view("<u8")  # the first character is the lowest byte
    word ^= ord("0") * _EACH_BYTE
    word &= _LAST_BYTES.take(lengths, mode="clip")
    # A 1 in each byte that is over 9. There may be one, and it must be the point.
    other = (((word + (0x7F - 9) * _EACH_BYTE) | word) >> 7) & _EACH_BYTE
    word ^= other * (ord(point) ^ ord("0"))
    before = other - (other != 0)
    is_valid = (word & other * 0xFF) | (other & before) == 0
    word += (word & before) * 0xFF  # moves the digits before the point up a byte, into its place
    tail = (other * 0x0807060504030201) >> 56
    # Join neighbours: digits into pairs, pairs into fours, and fours into one number.
    for digits, mask in ((1, 0x00FF00FF00FF00FF), (2, 0x0000FFFF0000FFFF), (4, None)):
        word *= (10**digits << 8 * digits) + 1
        word >>= 8 * digits
        if mask:
            word &= mask
    return word.view(np.int64).astype(np.float64), tail.astype(np.intp), is_valid
