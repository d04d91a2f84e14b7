"""Long names, cut to what tells them apart. All of it is plain text, to be escaped afterwards.

Room is counted in letters of average width, so that it holds in any script.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate

_THIN, _BROAD = frozenset(" .,:;!|'()[]/-fijlrtI"), frozenset("mwMW@%…—жмфшщыюЖМФШЩЫЮ")
_JOINER = "\u200d"
_OPENING_ROOM = 14  # enough of a shared opening to say which family a name is of
_LONGEST_WORD = 16
_Family = dict[str, tuple[list[str], dict[int, str]]]  # each name's words, and those it keeps


@lru_cache(maxsize=4096)
def _letter_width(letter: str) -> float:
    if unicodedata.category(letter) in ("Mn", "Me", "Cf"):
        return 0.0
    if unicodedata.east_asian_width(letter) in "WF":
        return 1.8
    if letter in _THIN:
        return 0.55
    if letter in _BROAD:
        return 1.6
    return 1.2 if letter.isupper() else 1.05 if letter.isdigit() or letter > "\u036f" else 1.0


def width(text: str) -> float:
    return sum(map(_letter_width, text))


def _clusters(text: str) -> list[str]:
    """Letters with their accents, and joined emoji, which must not be cut apart."""
    found: list[str] = []
    for letter in text:
        is_mark = unicodedata.category(letter) in ("Mn", "Mc", "Me", "Cf", "Sk") and letter > "~"
        if found and (is_mark or found[-1].endswith(_JOINER)):
            found[-1] += letter
        else:
            found.append(letter)
    return found


def _starts_word(before: str, letter: str) -> bool:
    if letter.isspace():
        return False
    if before.isspace() or _letter_width(letter) == 1.8:
        return True
    if not letter.isalnum() or before in "([<'\"":
        return False
    if before in ".,":
        return not letter.isdigit()
    is_hump = before.islower() and letter.isupper()
    return is_hump or not before.isalnum() or _letter_width(before) == 1.8


def _words(text: str, longest: float) -> list[str]:
    """Each with the marks and spaces that follow it. One that is too long comes as its letters."""
    words: list[list[str]] = []
    for cluster in _clusters(text):
        if not words or _starts_word(words[-1][-1][0], cluster[0]):
            words.append([])
        words[-1].append(cluster)
    found = []
    for word in words:
        whole = "".join(word)
        found += word if width(whole.rstrip()) > longest else [whole]
    return found


def _joined(words: Sequence[str], kept: dict[int, str]) -> str:
    text = ""
    for place in range(len(words)):
        if place in kept:
            text += kept[place]
        elif (place == 0 or place - 1 in kept) and not text.endswith("…"):
            text = text.rstrip(" ,:;_=") + "…"
    return text


def _runs(words: Sequence[str], sharing: Sequence[int]) -> Iterator[range]:
    """Runs of words, the most telling first. `sharing` is how many names are the same as this one
    up to each word, so a word at which it falls sets this name apart."""
    end = len(words)
    forks = [place for place in range(1, end) if sharing[place] < sharing[place - 1]]
    if not forks:
        yield range(1)
        if any(map(str.isdigit, words[-1])):
            yield range(end - 1, max(end - 3, 0), -1)
        yield range(end)
        return
    stretches = list(zip(forks, [*forks[1:], end], strict=True))[::-1]
    yield from (range(fork, fork + 1) for fork, _ in stretches)
    yield from (range(fork, min(fork + 2, following)) for fork, following in stretches)
    for fork, _ in stretches:
        if not words[fork][0].isalpha() or width(words[fork]) < 3:
            yield range(fork - 1, fork)  # a bare number or letter says little
    yield from (range(fork, following) for fork, following in stretches)


def _kept(words: Sequence[str], runs: Iterable[range], room: float) -> dict[int, str]:
    """The words that there is room for, by place. The last of a run may be only its start."""
    kept: dict[int, str] = {}

    def fits(place: int, text: str) -> bool:
        return width(_joined(words, kept | {place: text})) <= room

    for run in runs:
        for place in run:
            if fits(place, words[place]):
                kept[place] = words[place]
                continue
            letters = _clusters(words[place].rstrip())
            starts = ("".join(letters[:n]) + "…" for n in range(len(letters) - 2, 3, -1))
            if start := next((start for start in starts if fits(place, start)), ""):
                kept[place] = start
            break
    return kept


def _with_openings(family: _Family, room: float) -> list[str]:
    """Names that start alike all get as much of that start as each of them has room for."""
    first = next(iter(family.values()))[0]
    for count in range(sum(r <= _OPENING_ROOM for r in accumulate(map(width, first))), 0, -1):
        found = [_joined(w, kept | dict(enumerate(w[:count]))) for w, kept in family.values()]
        if width("".join(first[:count])) > 5 and max(map(width, found)) <= room:
            return found
    return [_joined(words, kept) for words, kept in family.values()]


def _repeated(labels: dict[str, str]) -> list[str]:
    counts = Counter(labels.values())
    return [name for name, short in labels.items() if counts[short] > 1 and short != name]


def short_names(names: Sequence[str], room: float) -> list[str]:
    """A label for each name, no wider than `room` letters. Names that differ get labels that do.

    A name that fits is left whole. The others keep the words at which they part from one another.
    """
    labels = {name: name for name in names}
    long = [name for name in labels if width(name) > room]
    if not long:
        return list(names)
    words = {name: _words(name, _LONGEST_WORD) for name in labels}
    starts = {name: list(accumulate(word.strip() + "\0" for word in words[name])) for name in words}
    counts = Counter(start for each in starts.values() for start in each)
    runs = {name: list(_runs(words[name], [counts[s] for s in starts[name]])) for name in long}

    def shortened(name: str, wanted: Iterable[range], room: float) -> str:
        return _joined(words[name], _kept(words[name], wanted, room))

    families: dict[str, _Family] = defaultdict(dict)
    for name in long:
        families[starts[name][0]][name] = words[name], _kept(words[name], runs[name], room)
    for opening, family in families.items():
        if counts[opening] == len(labels):
            labels |= {name: _joined(*parts) for name, parts in family.items()}
        else:
            labels |= zip(family, _with_openings(family, room), strict=True)
    # Two families with the same endings, such as the answers to two questions, need their openings.
    for name in _repeated(labels):
        labels[name] = shortened(name, [runs[name][0], range(1), *runs[name]], room)
    number = 0
    while repeated := _repeated(labels):
        for name in repeated:
            number += 1
            labels[name] = shortened(name, runs[name], room - width(f" #{number}")) + f" #{number}"
    return [labels[name] for name in names]


def wrapped(text: str, room: float) -> list[str]:
    """Lines no wider than `room` letters, broken at spaces where there are any."""
    if width(text) <= room:
        return [text]
    lines = [""]
    # A closing number stays with its word, as in "wave 4".
    for spaced in re.findall(r"\S+(?: \d\S?(?!\S))?", text):
        pieces = [spaced] if width(spaced) <= room else _words(spaced, room)
        for piece in pieces:
            if lines[-1] and width(lines[-1] + piece) > room:
                lines.append("")
            lines[-1] += piece
        lines[-1] += " "
    return [line.rstrip() for line in lines]


def short_lines(names: Sequence[str], room: float, most_lines: int) -> list[list[str]]:
    """Each name's label, as at most so many lines."""
    total = room * most_lines
    while True:
        found = [wrapped(short, room) for short in short_names(names, total)]
        if total <= room or all(len(lines) <= most_lines for lines in found):
            return found
        total = max(room, 0.9 * total)
