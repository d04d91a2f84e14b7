"""What a project keeps of each table and each run."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from pycore.evaluation.search import Leaderboard
from pycore.model import serial, storage
from pycore.model.run import FailedRun, Run
from pycore.project.contents import Contents
from pycore.settings import Reading
from pycore.table.columns import Table
from pycore.table.files import load_table
from pycore.table.samples import SAMPLES, open_sample
from pycore.table.writer import csv_text
from pycore.work import Work


@dataclass(frozen=True)
class Copy:
    """Of a table that was already read, as `made` says. `plain` reads the copy back unchanged."""

    made: Reading
    plain: Reading

    def reading_for(self, asked: Reading) -> Reading:
        """A recode must not be made twice: 1 to 2, and then 2 to 3."""

        def since(name: str) -> tuple[str, ...]:
            added = (e for e in getattr(asked, name) if e not in getattr(self.made, name))
            return (*getattr(self.plain, name), *added)

        entries = {name: since(name) for name in ("kinds", "units", "missing", "recode")}
        return Reading.parse(self.plain.to_json() | entries | {"accept": asked.accept})


@dataclass(frozen=True, eq=False)
class KeptTable:
    """One way of reading one file. Another way is another table, so a run's never changes."""

    name: str
    contents: Contents
    reading: Reading = field(default_factory=Reading)
    is_sample: bool = False
    is_made: bool = False  # by a lesson, from a formula
    copy: Copy | None = None

    @classmethod
    def of_sample(cls, name: str, reading: Reading) -> "KeptTable":
        """It is kept whole: a later release's sample may differ."""
        return cls(name, Contents.of_text(open_sample(name).read().decode()), reading, True)

    @classmethod
    def of_table(cls, table: Table, *, is_made: bool = False) -> "KeptTable":
        """For one that came from no file."""
        table.require_settled(table.names)  # a copy would settle it without a word
        text = csv_text(([column.name, *column.texts()] for column in table.columns), as_is=True)
        contents = Contents.of_text(text)
        if is_made:
            return cls(table.name, contents, Reading(), table.is_sample, is_made)
        plain = Reading(
            encoding="utf-8",
            separator="comma",
            decimal="point",
            header=1,
            keep_rows=True,
            quotes="multiline",
            kinds=tuple(f"{column.name}={column.kind}" for column in table.columns),
            units=tuple(f"{c.name}={c.unit}" for c in table.columns if c.unit),
        )
        copy = Copy(table.reading, plain)
        return cls(table.name, contents, table.reading, table.is_sample, copy=copy)

    @property
    def is_own(self) -> bool:
        return not (self.is_sample or self.is_made)

    @property
    def is_bundled(self) -> bool:
        return self.is_sample and self.name in SAMPLES

    @property
    def source(self) -> tuple[str, object]:
        return self.name, self.contents.open()

    def load(self) -> Work[Table]:
        if self.copy is None:
            table = yield from load_table(self.source, self.reading)
        else:
            table = yield from load_table(self.source, self.copy.reading_for(self.reading))
            table = replace(table, reading=self.reading)
        return replace(table, is_sample=self.is_sample)


@dataclass(frozen=True)
class Bookmark:
    """A table to come back to, with the run that was on show and the form's settings."""

    table: KeptTable
    shown: int | None
    settings: dict[str, str]


@dataclass(frozen=True, eq=False)
class KeptRun:
    """`table` is the one that it was made from, and `second` another to score it on."""

    run: Run | FailedRun
    table: KeptTable | None
    name: str = ""
    second: KeptTable | None = None
    leaderboard: Leaderboard | None = None

    @cached_property
    def contents(self) -> Contents:
        """Its model file, or the record of how it failed."""
        run = self.run
        return Contents.of_text(storage.to_text(run) if isinstance(run, Run) else serial.dumps(run))

    @cached_property
    def extras(self) -> Contents | None:
        if isinstance(self.run, FailedRun):
            return None
        return Contents.of_text(serial.dumps(self.run.judged.extras))
