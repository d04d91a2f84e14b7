"""Which of a file's rows are no cases, once its columns can be computed with."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pycore.errors import counted
from pycore.plain import Array
from pycore.table.columns import Column
from pycore.table.findings import Finding, MarkedCells, question
from pycore.table.grid import EMPTY_ROW, KEEP_ROWS, TOTAL, LineGrid
from pycore.table.layout import skipping
from pycore.table.totals import summary_rows


class Cases(NamedTuple):
    rows: Array
    findings: list[Finding]


def find_cases(
    grid: LineGrid, columns: Sequence[Column], lines: Array, has_caption: Callable[[int], bool]
) -> Cases:
    """Counts what it skips in the grid. `has_caption` tells of a word where a number belongs."""
    empty = np.searchsorted(lines, grid.empty_lines)
    rows = np.delete(np.arange(len(lines)), empty)
    totals, suspects = summary_rows(columns, rows)
    totals = sorted([*totals, *filter(has_caption, suspects)])
    suspects = [row for row in suspects if row not in totals]
    # Where other rows have gaps too, a line of separators may be a case that has nothing else.
    has_gaps = any(len(empty) + len(totals) < c.missing < len(lines) for c in columns)
    is_spacer = np.isin(empty + 1, totals) | np.isin(empty - 1, totals) | (not has_gaps)
    spacers = empty[:0] if len(columns) == 1 else empty[is_spacer]
    cases = np.delete(np.arange(len(lines)), np.array([*totals, *spacers], np.intp))
    findings = []

    def places(of: Sequence[int]) -> str:
        numbers = ", ".join(f"{line:,}" for line in lines[of[:5]].tolist())
        return f"{grid.row_word}{'s' if of[1:] else ''} {numbers}{'…' if of[5:] else ''}"

    if totals:
        wording = "Skipped {}: the numbers are the sums or means of other rows."
        detail = f"{counted(len(totals), 'row')} ({places(totals)})"
        findings.append(Finding("totals", wording, detail, None, (KEEP_ROWS,)))
        grid.skipped[TOTAL] += len(totals)
    if suspects:
        findings.append(
            question(
                "total-or-case",
                "The numbers on {} look like a total of the other rows, but that is not proven, so "
                "they were kept. Are they a case?",
                places(suspects),
                None,
                [skipping(lines[suspects].tolist())],
                as_read="They are a case",
                cells=MarkedCells.holding(cases, suspects),
            )
        )
    grid.skipped[EMPTY_ROW] += len(spacers)
    kept = np.setdiff1d(empty, spacers).tolist()
    if kept and len(columns) > 1:
        wording = "Only separators stand on {}. Other rows have gaps too, so each counts as a case."
        choices = (skipping(lines[kept[:1000]].tolist()),)
        cells = MarkedCells.holding(cases, kept)
        findings.append(Finding("empty-cases", wording, places(kept), None, choices, cells=cells))
    return Cases(cases, findings)
