"""A table of typed columns."""

import hashlib
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from pycore.errors import TableError, suggestion
from pycore.notices import BLOCKING, DECIDED, Notice
from pycore.plain import Array
from pycore.settings import Reading
from pycore.table.distinct import distinct_in
from pycore.table.findings import Finding, as_notices

NO_LEVEL = -1


def number_text(value: float) -> str:
    """The shortest text that reads back as this number; empty for a gap."""
    return "" if value != value else repr(float(value) + 0.0).removesuffix(".0")


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers with NaN for gaps or, given `levels`, indexes into them with NO_LEVEL for gaps."""

    name: str
    kind: str
    values: Array
    levels: tuple[str, ...] | None = None
    unit: str = ""  # that the numbers were written with

    @property
    def gaps(self) -> Array:
        gaps: Array = np.isnan(self.values) if self.levels is None else self.values == NO_LEVEL
        return gaps

    @property
    def present(self) -> Array:
        present: Array = self.values[~self.gaps] if self.missing else self.values
        return present

    @cached_property
    def missing(self) -> int:
        return int(np.count_nonzero(self.gaps))

    @cached_property
    def is_constant(self) -> bool:
        present = self.present
        return not np.any(present[:100] != present[:1]) and not np.any(present != present[:1])

    @property
    def is_tick_box(self) -> bool:
        """One number beside blanks, as a box that was ticked or not leaves."""
        if self.levels is not None or not 0 < self.missing < len(self.values):
            return False
        value = self.present[0]
        is_tick = value == 1 or (value != 0 and self.missing >= len(self.values) / 10)
        return bool(is_tick) and self.is_constant

    def with_unticked_as_zero(self) -> "Column":
        return replace(self, values=np.nan_to_num(self.values)) if self.is_tick_box else self

    @cached_property
    def few_values(self) -> Array | None:
        """The distinct values where there are at most 25, found without sorting a long column."""
        present = self.present
        if any(len(np.unique(present[:first])) > 25 for first in (50, 1000)):
            return None
        distinct: Array = np.unique(present)
        return distinct if len(distinct) <= 25 else None

    @cached_property
    def distinct(self) -> int:
        return len(distinct_in(self.present))

    def take(self, rows: Array | slice) -> "Column":
        return replace(self, values=self.values[rows])

    def _renumbered(self) -> tuple[Array, Array]:
        """The distinct values, and each row's place among them."""
        distinct = np.unique(self.present)
        codes = np.where(self.gaps, NO_LEVEL, np.searchsorted(distinct, self.values))
        return distinct, codes.astype(np.int32)

    def without_unused_levels(self) -> "Column":
        if self.levels is None:
            return self
        is_used = np.bincount(self.values + 1, minlength=len(self.levels) + 1)[1:] > 0
        codes = np.append(np.cumsum(is_used) - 1, NO_LEVEL).astype(np.int32)[self.values]
        return replace(self, values=codes, levels=tuple(compress(self.levels, is_used)))

    def as_category(self) -> "Column":
        if self.levels is not None:
            return replace(self, kind="category")
        distinct, codes = self._renumbered()
        return Column(self.name, "category", codes, tuple(map(number_text, distinct.tolist())))

    def texts(self) -> list[str]:
        if self.levels is None:
            return [number_text(value) for value in self.values.tolist()]
        return ["" if code == NO_LEVEL else self.levels[code] for code in self.values.tolist()]

    @property
    def bits(self) -> Array:
        """One bit pattern for every gap and for both zeros, so that any machine agrees."""
        return np.where(self.gaps, np.inf, self.values + 0.0).astype("<f8", copy=False).view("<u8")

    @cached_property
    def digest(self) -> bytes:
        digest = hashlib.sha256(self.bits.data)
        digest.update("\0".join([self.name, *(self.levels or ())]).encode(errors="replace"))
        return digest.digest()


@dataclass(frozen=True, eq=False)
class Table:
    """Typed columns. `reading` is what the person asked for, and `decided` what was done."""

    name: str
    columns: Sequence[Column]
    findings: Sequence[Finding] = ()
    reading: Reading = field(default_factory=Reading)
    decided: Reading = field(default_factory=Reading)
    sheets: Sequence[str] = ()
    is_sample: bool = False
    skipped: Mapping[str, int] = field(default_factory=dict)  # rows that were no cases, by reason
    conformed: Collection[str] = ()  # the columns that are already as a model recorded them
    remarks: Mapping[str, str] = field(default_factory=dict)  # on a whole column's predictions
    lines: Array | range | None = None  # where each row stands in its file, if it is from one
    row_word: str = "row"  # what notices call those

    @property
    def rows(self) -> int:
        return len(self.columns[0].values)

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @property
    def names(self) -> list[str]:
        return list(self._by_name)

    def __contains__(self, name: object) -> bool:
        return name in self._by_name

    def __getitem__(self, name: str) -> Column:
        if name not in self:
            raise TableError(f"The table has no column '{name}'. {suggestion(name, self.names)}")
        return self._by_name[name]

    def __repr__(self) -> str:
        return f"<Table {self.name}: {self.rows:,} rows, {len(self.columns):,} columns>"

    @property
    def notices(self) -> list[Notice]:
        """The open questions, then what was decided."""
        return as_notices(self.findings)

    notes = notices

    def findings_about(self, names: Container[str]) -> list[Finding]:
        """Those that bear on work with these columns."""
        return [f for f in self.findings if f.column is None or f.column in names]

    def open_notices(self, names: Container[str]) -> list[Notice]:
        """For a model or a report, whose readers may not see the cells."""
        found = (finding for finding in self.findings_about(names) if finding.status != DECIDED)
        return as_notices(finding.without_cells() for finding in found)

    def require_settled(self, names: Container[str]) -> None:
        for finding in self.findings_about(names):
            if finding.status == BLOCKING:
                (notice,) = as_notices([finding])
                raise TableError(notice.text, notice.choices)

    def to_frame(self) -> Any:
        """The table as a DataFrame."""
        from pycore.table.dataframe import categorical, data_frame

        return data_frame(
            {
                c.name: c.values if c.levels is None else categorical(c.values, c.levels)
                for c in self.columns
            }
        )

    def take(self, rows: Array | slice) -> "Table":
        return replace(self, columns=[column.take(rows) for column in self.columns], lines=None)

    def lines_of(self, rows: Array) -> list[int]:
        lines = range(1, self.rows + 1) if self.lines is None else self.lines
        return [int(lines[row]) for row in rows.tolist()]

    def with_columns(self, columns: Iterable[Column]) -> "Table":
        """A copy in which these columns replace those of the same names."""
        return replace(self, columns=list((self._by_name | {c.name: c for c in columns}).values()))

    def hash(self, names: Iterable[str]) -> str:
        """A hash of these columns' typed values, so the file's dialect does not matter."""
        return hashlib.sha256(b"".join(self[name].digest for name in sorted(names))).hexdigest()

    def row_keys(self, names: Iterable[str]) -> Array:
        """A number for each row, the same for rows that agree in these columns."""
        names = tuple(sorted(names))
        if self._last_keys.get("names") != names:
            keys = np.zeros(self.rows, np.uint64)
            for name in names:
                keys += self[name].bits
                keys ^= keys >> np.uint64(32)
                keys *= np.uint64(0x9E3779B97F4A7C15)
                keys ^= keys >> np.uint64(29)
            self._last_keys.update(names=names, keys=keys)
        found: Array = self._last_keys["keys"]
        return found

    @cached_property
    def _last_keys(self) -> dict[str, Any]:
        return {}

    def unordered_hash(self, names: Iterable[str]) -> str:
        """The same for the same rows in any order.

        The sum is hashed, or else those of two tables one row apart would give that row away.
        """
        return hashlib.sha256(self._sum_of_rows(names).encode()).hexdigest()

    def has_unordered_hash(self, names: Collection[str], recorded: str) -> bool:
        """Format 1 recorded the bare sum."""
        return recorded in (self.unordered_hash(names), self._sum_of_rows(names))

    def _sum_of_rows(self, names: Iterable[str]) -> str:
        return f"{int(self.row_keys(names).sum()):016x}"
