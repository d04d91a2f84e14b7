"""The reader's tidying of a word, letter by letter, for formats that cannot tidy text."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from pycore.table.categories import tidy

SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))
DIGITS = "0123456789"
WIDE_DIGITS = "".join(chr(ord(digit) + 0xFEE0) for digit in DIGITS)
MOST_DIGITS = 30  # in a number that is given as text
_LAST_CHANGED = 0x2FA1D  # no later character has a case or a decomposition


def spelled_out(word: str, *, any_case: bool) -> str:
    """With accents apart from their letters, so that both ways to write é are one."""
    return unicodedata.normalize("NFD", word.casefold() if any_case else word)


@cache
def _stand_ins(any_case: bool) -> dict[str, list[str]]:
    found = defaultdict(list)
    for character in map(chr, range(_LAST_CHANGED + 1)):
        letters = spelled_out(tidy(character), any_case=any_case)
        if letters and letters != character:
            found[letters].append(character)
    return dict(found)


def characters_for(letters: str, *, any_case: bool) -> list[str]:
    """Each single character that is read as these letters, as S is for s, and ß for ss."""
    others = _stand_ins(any_case).get(letters, [])
    return [letters, *others] if len(letters) == 1 else others


def pieces(word: str) -> Iterable[tuple[int, int]]:
    """The spans of a word that one character might stand for."""
    return (
        (start, end)
        for start in range(len(word))
        for end in range(start + 1, min(start + 4, len(word)) + 1)
    )


def pattern_of(words: Iterable[str], *, any_case: bool) -> str:
    """A regular expression, in RE2's syntax, for every cell that is tidied to one of these."""
    space = _one_of(SPACES)
    patterns = (
        f"{space}+".join(
            _pattern(part, any_case) for part in spelled_out(word, any_case=any_case).split(" ")
        )
        for word in words
    )
    return f"{space}*(?:{'|'.join(patterns)}){space}*"


def _pattern(word: str, any_case: bool) -> str:
    if len(word) < 2:
        return _one_of(characters_for(word, any_case=any_case)) if word else ""
    joined = {
        (start, end): characters
        for start, end in pieces(word)
        if end - start > 1 and (characters := characters_for(word[start:end], any_case=any_case))
    }
    across = {cut: [(a, b) for a, b in joined if a < cut < b] for cut in range(1, len(word))}
    # Each character that stands for letters on both sides of the cut doubles the pattern.
    cut = min(across, key=lambda cut: (len(across[cut]), abs(2 * cut - len(word))))
    ways = [_pattern(word[:cut], any_case) + _pattern(word[cut:], any_case)]
    for start, end in across[cut]:
        middle = _one_of(joined[start, end])
        ways.append(_pattern(word[:start], any_case) + middle + _pattern(word[end:], any_case))
    return f"(?:{'|'.join(ways)})" if len(ways) > 1 else ways[0]


def _one_of(characters: Iterable[str]) -> str:
    return f"[{''.join(c if c.isalnum() else _escaped(c) for c in characters)}]"


def _escaped(character: str) -> str:
    return f"\\x{{{ord(character):x}}}"
