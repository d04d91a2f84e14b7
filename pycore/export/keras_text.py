"""Text read with Keras' own layers, which can only split it into characters and look them up.

A layer of our own would be shorter, but the file could then not be opened without pycore.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pycore.backends.tensorflow_import import import_tensorflow
from pycore.export import letters
from pycore.plain import Array

_, keras = import_tensorflow()
ops = keras.ops


def rows_at(places: Any, rows: Array) -> Any:
    layer = keras.layers.Embedding(*rows.shape, dtype="float64")
    found = layer(ops.cast(places, "int64"))
    layer.set_weights([rows])
    return found


def _characters(words: Any, alphabet: Sequence[str]) -> Any:
    """0 after a word's end, 1 for an unknown character, and from 2 for those of the alphabet."""
    layer = keras.layers.TextVectorization(
        standardize=None, split="character", vocabulary=list(alphabet)
    )
    return ops.pad(layer(words), [[0, 0], [0, 1]])


def _marks(characters: Any, values: Sequence[float]) -> Any:
    return ops.squeeze(rows_at(characters, np.array(values, np.float64)[:, None]), axis=2)


def _total(values: Any) -> Any:
    return ops.sum(values, axis=1, keepdims=True)


def _scattered(count: int, seed: int) -> Array:
    """Distinct whole numbers of 21 bits, whose products add up exactly in float64."""
    drawn = (np.random.PCG64(seed).random_raw(2 * count + 9) >> np.uint64(44)).tolist()
    return np.array(list(dict.fromkeys(drawn))[:count], np.float64) + 2**20


def look_up_words(words: Any, values: Mapping[str, float], *, any_case: bool) -> Any:
    """The value of each word once it is tidied, or NaN.

    A word is known by its fingerprint: each letter's code times its position's weight, summed.
    """
    known = {letters.spelled_out(word, any_case=any_case): value for word, value in values.items()}
    parts = {word[start:end] for word in known for start, end in letters.pieces(word)}
    alphabet = {
        character: part
        for part in sorted(parts)
        for character in letters.characters_for(part, any_case=any_case)
    } | dict.fromkeys(letters.SPACES, " ")
    readings = ["", "\ud800", *alphabet.values()]  # no text holds a lone surrogate
    width, longest = max(map(len, readings)), max(map(len, known))
    distinct = sorted(set("".join(readings)))
    codes = dict(zip(distinct, _scattered(len(distinct), 0), strict=True))
    weights = _scattered(longest + width, 1)

    characters = _characters(words, list(alphabet))
    is_letter = _marks(characters, [reading not in ("", " ") for reading in readings])
    # Of a run of spaces only the last counts, and only between two letters.
    is_between = ops.roll(is_letter, -1, axis=1) * ops.sign(ops.cumsum(is_letter, axis=1))
    is_kept = ops.greater(is_letter + is_between, 0)
    characters = ops.where(is_kept, characters, ops.zeros_like(characters))
    lengths = _marks(characters, list(map(len, readings)))
    starts = ops.minimum(ops.cumsum(lengths, axis=1) - lengths, longest)
    of_letters = np.array([[codes[c] for c in r] + [0] * (width - len(r)) for r in readings])
    of_starts = np.lib.stride_tricks.sliding_window_view(weights, width)
    products = rows_at(characters, of_letters) * rows_at(starts, of_starts)
    fingerprints = ops.cast(_total(ops.sum(products, axis=2)), "int64")

    vocabulary = [
        sum(int(codes[c]) * int(weight) for c, weight in zip(word, weights, strict=False))
        for word in known
    ]
    places = keras.layers.IntegerLookup(vocabulary=vocabulary)(fingerprints)
    return _marks(places, [np.nan, *known.values()])


def read_numbers(words: Any) -> tuple[Any, Any, Any]:
    """Each word as a number, whether it is one such as -12.5, and whether it has any digit."""
    alphabet = [*letters.DIGITS, *".+- \t", *letters.WIDE_DIGITS]
    characters = _characters(words, alphabet)

    def among(chosen: str, *, unknown: bool = False) -> Any:
        return _marks(characters, [0, unknown, *(c in chosen for c in alphabet)])

    is_digit, is_point, is_sign = among(letters.DIGITS), among("."), among("+-")
    is_filled = is_digit + is_point + is_sign
    digits = _total(is_digit)
    runs = _total(is_filled) - _total(is_filled * ops.roll(is_filled, 1, axis=1))
    faults = _total(among(letters.WIDE_DIGITS, unknown=True))
    faults += _total(is_sign * (ops.cumsum(is_filled, axis=1) - is_filled))
    is_plain = ops.equal(faults, 0) & ops.equal(runs, 1) & ops.less(_total(is_point), 2)
    is_plain &= ops.greater(digits, 0) & ops.less_equal(digits, letters.MOST_DIGITS)

    def power_of_ten(exponents: Any) -> Any:
        powers = [float(10**k) for k in range(letters.MOST_DIGITS + 1)]
        return _marks(ops.minimum(exponents, letters.MOST_DIGITS), powers)

    values = _marks(characters, [0, 0, *(max(letters.DIGITS.find(c), 0) for c in alphabet)])
    whole = _total(values * power_of_ten(digits - ops.cumsum(is_digit, axis=1)))
    size = whole / power_of_ten(_total(is_digit * ops.cumsum(is_point, axis=1)))
    numbers = ops.where(ops.greater(_total(among("-")), 0), ops.negative(size), size)
    return numbers, is_plain, ops.greater(digits + _total(among(letters.WIDE_DIGITS)), 0)
