"""What the reader saw in one place, and how similar findings merge into one notice."""

import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pycore.errors import Choice
from pycore.notices import DECIDED, OPEN, Notice
from pycore.plain import Array

MOST_DETAILS_SHOWN = 6


@dataclass(frozen=True, eq=False)
class MarkedCells:
    """The rows whose key is one of `meant`. They are looked for only when someone asks to see them.

    `meant` gives, for each key, what the file has there, or nothing if the table shows just that.
    """

    keys: Array  # one for each row of the table as it was read
    meant: Mapping[Any, str]

    @classmethod
    def holding(cls, keys: Array, values: Iterable[float]) -> "MarkedCells":
        return cls(keys, dict.fromkeys(values, ""))

    def are_among(self, rows: Array | slice) -> Array:
        return np.isin(self.keys[rows], list(self.meant))

    def as_written(self, rows: Array) -> dict[int, str]:
        """By their places in `rows`."""
        keys = enumerate(self.keys[rows].tolist())
        return {place: self.meant[key] for place, key in keys if key in self.meant}


@dataclass(frozen=True)
class Finding:
    """Findings with the same `wording` merge, and their details are listed in place of its {}.

    A `detail` that quotes cells needs a `public_detail`, for a model or a report.
    """

    code: str
    wording: str
    detail: str = ""
    column: str | None = None
    choices: tuple[Choice, ...] = ()
    status: str = DECIDED
    public_detail: str | None = None
    cells: MarkedCells | None = field(default=None, compare=False, repr=False)

    @property
    def notice_key(self) -> str:
        """The same for findings that merge, and in any reading of the file that gives them."""
        return f"{self.code}:{self.status}:{zlib.crc32(ascii(self.wording).encode()):x}"

    @property
    def key(self) -> str:
        """How `--accept` names it."""
        return self.code if self.column is None else f"{self.column}:{self.code}"

    def without_cells(self) -> "Finding":
        if self.public_detail is None:
            return replace(self, cells=None)
        return replace(self, detail=self.public_detail, choices=(), cells=None)


def question(
    code: str,
    wording: str,
    detail: str,
    column: str | None,
    choices: Iterable[Choice],
    *,
    as_read: str,
    public_detail: str | None = None,
    cells: MarkedCells | None = None,
) -> Finding:
    """An open finding. Its last choice, labelled `as_read`, changes nothing and closes it."""
    finding = Finding(code, wording, detail, column, (), OPEN, public_detail, cells)
    return replace(finding, choices=(*choices, Choice(as_read, "accept", (finding.key,))))


def unanswered(findings: Iterable[Finding], accepted: Collection[str]) -> list[Finding]:
    return [
        finding
        for finding in findings
        if finding.status != OPEN or not (finding.code in accepted or finding.key in accepted)
    ]


def similar(findings: Iterable[Finding]) -> list[list[Finding]]:
    """The findings in groups that merge, with the questions first."""
    groups: dict[tuple[str, ...], list[Finding]] = defaultdict(list)
    for finding in findings:
        groups[finding.code, finding.wording, finding.status].append(finding)
    return sorted(groups.values(), key=lambda group: group[0].status == DECIDED)


def led_to(findings: Iterable[Finding], notice_key: str, column: str | None) -> list[Finding]:
    """Those behind a notice, or behind its part about one column."""
    return [f for f in findings if f.notice_key == notice_key and column in (None, f.column)]


def merged(group: Sequence[Finding]) -> Notice:
    shown = [finding.detail for finding in group[:MOST_DETAILS_SHOWN]]
    if len(group) > len(shown):
        shown.append(f"and {len(group) - len(shown):,} more")
    details = ("; " if any(", " in detail for detail in shown) else ", ").join(shown)
    answers: dict[tuple[str, str], list[Choice]] = defaultdict(list)
    for finding in group:
        for choice in finding.choices:
            answers[choice.label, choice.setting].append(choice)
    # An answer that suits only some of the columns is left to their own notices.
    choices = (
        Choice(label, setting, tuple(dict.fromkeys(v for choice in each for v in choice.values)))
        for (label, setting), each in answers.items()
        if len(each) == len(group)
    )
    first = group[0]
    columns = dict.fromkeys(finding.column for finding in group if finding.column is not None)
    text = first.wording.replace("{}", details, 1)
    return Notice(first.code, text, tuple(columns), tuple(choices), first.status)


def as_notices(findings: Iterable[Finding]) -> list[Notice]:
    return [merged(group) for group in similar(findings)]
