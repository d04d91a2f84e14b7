"""The project file: an index, the parts that it lists, and the notes. See docs/projects.md.

The parts are stored as they are, one after another, so that the page can put a file together from
what it already holds, even once Python has stopped.
"""

import io
import os
import re
import shutil
import zlib
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, BinaryIO, NamedTuple, Self

from pycore import limits
from pycore.errors import LimitError, ModelFileError, SettingsError
from pycore.evaluation.search import Leaderboard
from pycore.model import serial, storage
from pycore.model.run import Extras, FailedRun, Run
from pycore.outcomes import OUTCOMES
from pycore.output import replacing
from pycore.parts import require
from pycore.project.contents import Contents
from pycore.project.kept import Bookmark, Copy, KeptRun, KeptTable
from pycore.project.project import Project
from pycore.project.tested import Tested
from pycore.release import VERSION
from pycore.settings import Reading
from pycore.work import Progress, Work

FORMAT_VERSION = 1
WARNING = "This file holds every row of its tables. Share it only as you would share them."
_FIRST_LINE = re.compile(re.escape(storage.PROJECT_START) + rb" ([0-9]{1,6})\n")
MOST_LINE_BYTES = 32_000_000


@dataclass(frozen=True)
class PartEntry:
    key: str
    size: int
    checksum: int


@dataclass(frozen=True)
class TableEntry:
    name: str
    part: str
    reading: Reading
    is_sample: bool
    is_made: bool
    copy: Copy | None = None


@dataclass(frozen=True)
class RunEntry:
    """A table is given by its place in the index. `extras` is None for a run that failed."""

    number: int
    name: str
    part: str
    extras: str | None
    table: int | None
    second: int | None
    leaderboard: Leaderboard | None


@dataclass(frozen=True)
class BookmarkEntry:
    table: int | None
    shown: int | None
    settings: dict[str, str]


@dataclass(frozen=True)
class Index:
    warning: str
    release: str
    parts: tuple[PartEntry, ...]
    tables: tuple[TableEntry, ...]
    runs: tuple[RunEntry, ...]
    open: int | None
    shown: int | None
    last_number: int
    tested: tuple[Tested, ...] = ()
    exercise: BookmarkEntry | None = None


@dataclass(frozen=True)
class Desk:
    """What the person has typed. It comes last, since the page writes it."""

    settings: dict[str, str] = field(default_factory=dict)
    notes: str = ""
    answers: str = ""
    scripts: dict[str, str] = field(default_factory=dict)
    starters: dict[str, str] = field(default_factory=dict)
    link: str = ""

    @classmethod
    def of(cls, project: Project) -> Self:
        return cls(**{entry.name: getattr(project, entry.name) for entry in fields(cls)})

    def check(self) -> None:
        limits.NOTES.check(len(self.notes), "The notes have")
        limits.NOTES.check(len(self.answers), "The answers have")


class Layout(NamedTuple):
    """A file, but for its last line."""

    head: str
    parts: list[Contents]


def _checked_line(value: object) -> str:
    text = serial.dumps(value)
    return f"{zlib.crc32(text.encode()):08x} {text}\n"


def layout_of(project: Project) -> Work[Layout]:
    """As the project is at the call, whatever happens to it while the checksums are taken."""
    tables, runs, mark = project.tables, dict(project.runs), project.saved_exercise
    places: dict[KeptTable | None, int | None] = {table: n for n, table in enumerate(tables)}
    parts = list(dict.fromkeys(table.contents for table in tables))
    parts += filter(None, (part for kept in runs.values() for part in (kept.contents, kept.extras)))
    index = Index(
        WARNING,
        VERSION,
        (),
        tuple(
            TableEntry(t.name, t.contents.key, t.reading, t.is_sample, t.is_made, t.copy)
            for t in tables
        ),
        tuple(
            RunEntry(
                number,
                kept.name,
                kept.contents.key,
                kept.extras.key if kept.extras else None,
                places.get(kept.table),
                places.get(kept.second),
                kept.leaderboard,
            )
            for number, kept in runs.items()
        ),
        places.get(project.open),
        project.shown,
        project.last_number,
        project.tested,
        BookmarkEntry(places[mark.table], mark.shown, mark.settings) if mark else None,
    )
    entries = []
    for part in parts:
        entries.append(PartEntry(part.key, part.size, (yield from part.checksum())))
    first_line = f"{storage.PROJECT_START.decode()} {FORMAT_VERSION}\n"
    line = _checked_line(replace(index, parts=tuple(entries)))
    if len(line) >= MOST_LINE_BYTES:
        raise LimitError(
            f"The project's list of runs is over {MOST_LINE_BYTES:,} bytes long, so its file "
            "could not be opened again. Delete some of the runs that a search chose."
        )
    return Layout(first_line + line, parts)


def _last_line(desk: Desk) -> str:
    desk.check()
    if not all(isinstance(text, str) for entry in desk.scripts.items() for text in entry):
        raise SettingsError("Each of a project's scripts, and its name, must be text.")
    line = _checked_line(desk)
    if len(line) >= MOST_LINE_BYTES:
        raise LimitError(f"The notes and code are over {MOST_LINE_BYTES:,} bytes. Shorten them.")
    return line


def save(project: Project, path: str | os.PathLike[str]) -> Work[None]:
    last_line = _last_line(Desk.of(project))
    head, parts = yield from layout_of(project)
    with replacing(path, ".pycore") as draft, draft.open("wb") as file:
        file.write(head.encode())
        for part in parts:
            shutil.copyfileobj(part.open(), file)
        file.write(last_line.encode())


def check_size(size: int) -> None:
    limits.PROJECT_BYTES.check(size, "The file has")


def read(file: BinaryIO) -> Work[Project]:
    """The project goes on reading its tables from `file`, which must stay open and unchanged."""
    size = file.seek(0, io.SEEK_END)
    check_size(size)
    file.seek(0)
    start = file.read(100)
    first_line = _FIRST_LINE.match(start)
    if first_line is None and f'"{storage.FORMAT}"'.encode() in start:
        raise ModelFileError("This is a model, and no project. Use Open a model, or `pycore.load`.")
    if first_line is None:
        raise ModelFileError(
            "This is not a Pycore Lab project, or its start is damaged. Choose a .pycore file."
        )
    file.seek(first_line.end())
    if int(first_line[1]) > FORMAT_VERSION:
        raise ModelFileError(
            f"This project is in format {int(first_line[1])}, from a newer Pycore Lab; this one "
            f"reads up to format {FORMAT_VERSION}. {storage.UPGRADE}"
        )
    with storage.checking("project"):
        require(int(first_line[1]) == FORMAT_VERSION, "the version")
        index: Index = serial.build(Index, _read_checked_line(file, "the index"), "the index")
        limits.RUNS.check(len(index.runs), "The project has")
        _check_index(index)
        parts, end = {}, file.tell()
        for entry in index.parts:
            require(0 <= entry.size <= size - end, "the end of the file")
            parts[entry.key], end = Contents(file, end, entry.size, entry.key), end + entry.size
        file.seek(end)
        desk: Desk = serial.build(Desk, _read_checked_line(file, "the last line"), "the notes")
        require(file.tell() == size, "the end of the file")
        desk.check()
        for entry in index.parts:
            require((yield from parts[entry.key].checksum()) == entry.checksum, "a checksum")
        project = yield from _assemble(index, parts, desk)
    if index.open is not None:
        table = project.open
        assert table
        project.open = None
        yield from project.open_table(table)
    return project


def _read_checked_line(file: BinaryIO, what: str) -> Any:
    line = file.readline(MOST_LINE_BYTES)
    if len(line) == MOST_LINE_BYTES:
        raise LimitError(f"The project is refused: {what} is over {MOST_LINE_BYTES:,} bytes long.")
    checksum, _, text = line.removesuffix(b"\n").partition(b" ")
    require(line.endswith(b"\n") and checksum == b"%08x" % zlib.crc32(text), what)
    return serial.loads(text)


def _check_index(index: Index) -> None:
    """Every part has one use, so that a small file cannot ask for a great deal of work."""
    used = list({table.part for table in index.tables})
    used += filter(None, (key for run in index.runs for key in (run.part, run.extras)))
    require(sorted(used) == sorted({part.key for part in index.parts}), "the list of parts")
    require(len(used) == len(index.parts), "the list of parts")
    numbers = {run.number for run in index.runs}
    are_in_range = all(0 < number <= index.last_number for number in numbers)
    require(are_in_range and len(numbers) == len(index.runs), "a run's number")
    require(index.shown is None or index.shown in numbers, "the run that is shown")
    places = {None, *range(len(index.tables))}
    require(index.open in places, "the open table")
    if index.exercise:
        require(index.exercise.table in places - {None}, "the exercise's table")
    for run in index.runs:
        require({run.table, run.second} <= places, "a run's table")
        require(run.extras or run.table is not None, "a run's table")


def _assemble(index: Index, parts: dict[str, Contents], desk: Desk) -> Work[Project]:
    tables: dict[int | None, KeptTable | None] = {None: None}
    for place, t in enumerate(index.tables):
        tables[place] = KeptTable(t.name, parts[t.part], t.reading, t.is_sample, t.is_made, t.copy)
    runs = {}
    for entry in index.runs:
        run = _read_run(parts[entry.part], parts[entry.extras] if entry.extras else None)
        if entry.leaderboard:
            _check_leaderboard(entry.leaderboard, run)
        runs[entry.number] = KeptRun(
            run, tables[entry.table], entry.name, tables[entry.second], entry.leaderboard
        )
        yield Progress("Opening the runs", len(runs) / len(index.runs))
    exercise = None
    if index.exercise and (table := tables[index.exercise.table]):
        exercise = Bookmark(table, index.exercise.shown, index.exercise.settings)
    return Project(
        tables[index.open],
        runs,
        index.shown,
        index.last_number,
        tested=index.tested,
        exercise=exercise,
        **asdict(desk),
    )


def _read_run(record: Contents, extras: Contents | None) -> Run | FailedRun:
    limits.MODEL_BYTES.check(record.size + (extras.size if extras else 0), "One run has")
    run: Run | FailedRun
    if extras is None:
        run = serial.build(FailedRun, serial.loads(record.open().read()), "a run")
    else:
        run = storage.from_text(record.open().read())
        found = serial.build(Extras, serial.loads(extras.open().read()), "a run")
        if run.evaluated:
            run = replace(run, evaluated=replace(run.evaluated, extras=found))
        else:
            run = replace(run, extras=found)
    storage.check(run)
    return run


def _check_leaderboard(leaderboard: Leaderboard, run: Run | FailedRun) -> None:
    require(sum(entry.chosen for entry in leaderboard.entries) == 1, "the leaderboard")
    require(sum(entry.is_simplest for entry in leaderboard.entries) == 1, "the leaderboard")
    require(leaderboard.task == run.settings.task, "the leaderboard")
    for entry in leaderboard.entries:
        require(entry.settings.model, "the leaderboard")
        require(entry.scores.keys() >= set(OUTCOMES[leaderboard.task].headlines), "scores")
        require(all(type(entry.scores.get(n)) is int for n in ("folds", "repeats")), "scores")
        storage.check_numbers(entry.scores)
