"""A project, as Python programs hold it."""

import os
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, cast

from pycore import limits
from pycore.api.model import InProject, Model, Source, leaderboard_frame
from pycore.api.reading import reading_of
from pycore.errors import ModelFileError, PycoreError, SettingsError, TableError
from pycore.export.files import write_project_report
from pycore.learners import AllSettings
from pycore.model import storage
from pycore.parallel import ParallelPool
from pycore.project import file, project
from pycore.project.contents import Contents
from pycore.project.kept import KeptRun, KeptTable
from pycore.settings import Reading
from pycore.table.columns import Table
from pycore.table.dataframe import data_frame
from pycore.table.files import load_table
from pycore.table.samples import SAMPLES
from pycore.views import runs
from pycore.work import finish

if TYPE_CHECKING:
    from pandas import DataFrame


def _snapshot(path: str | os.PathLike[str]) -> BinaryIO:
    """A copy that no later change to the file can reach."""
    copy = tempfile.SpooledTemporaryFile(64_000_000)  # noqa: SIM115
    with Path(path).open("rb") as original:
        shutil.copyfileobj(original, copy)
    return cast(BinaryIO, copy)


def _table_file(path: Path, reading: Reading) -> KeptTable:
    try:
        limits.FILE_BYTES.check(path.stat().st_size, "The file has")
        contents = Contents(_snapshot(path))
    except OSError as error:
        raise TableError(f"Cannot open '{path}': {error.strerror}.") from None
    if contents.open().read(len(storage.PROJECT_START)) == storage.PROJECT_START:
        raise TableError("This is a project, and no table. Use `pycore.open_project`.")
    return KeptTable(path.name, contents, reading)


class Project:
    """Tables, runs and notes, in the same file as the page saves. Runs go by their numbers."""

    def __init__(self) -> None:
        self._project = project.Project()

    def __repr__(self) -> str:
        return f"<Project: {len(self._project.tables)} tables, {len(self._project.runs)} runs>"

    @property
    def notes(self) -> str:
        return self._project.notes

    @notes.setter
    def notes(self, text: str) -> None:
        self._project.notes = str(text)

    @property
    def settings(self) -> dict[str, str]:
        """What the page's form opens with, by flag. Assign it any of `train`'s keywords."""
        return dict(self._project.settings)

    @settings.setter
    def settings(self, settings: dict[str, Any]) -> None:
        self._project.settings = AllSettings.parse(settings).to_flags()

    @property
    def answers(self) -> str:
        """What was written in reply to the notes."""
        return self._project.answers

    @answers.setter
    def answers(self, text: str) -> None:
        self._project.answers = str(text)

    @property
    def code(self) -> str:
        """The text of the page's editor. Nothing here runs it."""
        return self.scripts.get(project.MAIN_SCRIPT, "")

    @code.setter
    def code(self, text: str) -> None:
        self.scripts[project.MAIN_SCRIPT] = str(text)

    @property
    def scripts(self) -> dict[str, str]:
        """All typed Python, to read or change: `code` as "main", and others by name."""
        return self._project.scripts

    @scripts.setter
    def scripts(self, texts: dict[str, str]) -> None:
        self._project.scripts = dict(texts)

    def open_table(self, source: Source, **reading: Any) -> Table:
        """Make this the table that `train` uses. `reading` is as for `read_table`."""
        how = reading_of(reading)
        if isinstance(source, str | os.PathLike) and Path(source).is_file():
            kept = _table_file(Path(source), how)
        elif isinstance(source, str) and source in SAMPLES:
            kept = KeptTable.of_sample(source, how)
        elif not isinstance(source, Table):
            kept = KeptTable.of_table(finish(load_table(source, how)))
        elif how == Reading():
            kept = KeptTable.of_table(source)
        else:
            raise SettingsError("This table is already read. Give those settings to `read_table`.")
        return finish(self._project.open_table(kept))

    def table(self, run: int | None = None) -> Table:
        """A run's table as it was read, or else the one that is open."""
        return self._project.table if run is None else finish(self._project.own_table(run))

    def train(self, target: str, *, name: str = "", search: bool = False, **settings: Any) -> Model:
        """Add a run on the open table. With `search`, it is the winner of `find_model`."""
        asked = AllSettings.parse(settings | {"target": target})
        job = self._project.start(asked, ParallelPool(), searches=search)
        run = finish(job.checked(finish(job.work())))
        number = self._project.add(KeptRun(run, self._project.open, leaderboard=job.leaderboard))
        self._project.rename(number, name)
        self._project.settings = replace(asked, backend=None).to_flags()
        return self.model(number)

    @property
    def runs(self) -> "DataFrame":
        """A row for each run, by its number."""
        kept = self._project.runs
        rows = [{"name": name} | runs.listing(kept[n].run) for n, name in runs.labels(kept).items()]
        return data_frame(rows, list(kept), ["name", "subject", "detail", "score"]).rename_axis(
            "run"
        )

    def _number(self, run: int | None) -> int:
        if (number := self._project.shown if run is None else run) is None:
            raise PycoreError("No run is shown. Give a run's number, or train one.")
        return number

    def model(self, run: int | None = None) -> Model:
        """By default, that of the run that was last shown."""
        number = self._number(run)
        return Model(self._project.run(number), InProject(self._project, number))

    def leaderboard(self, run: int | None = None) -> "DataFrame | None":
        """Of the search that chose a run, if one did."""
        found = self._project.kept(self._number(run)).leaderboard
        return leaderboard_frame(found) if found else None

    def rename(self, run: int, name: str) -> None:
        self._project.rename(run, name)

    def delete(self, run: int) -> None:
        self._project.delete(run)

    def report(self, path: str | os.PathLike[str]) -> None:
        """One HTML file of every run, with the notes, answers and code as typed."""
        finish(write_project_report(self._project, path))

    def save(self, path: str | os.PathLike[str]) -> None:
        """The file holds every row of the project's tables."""
        finish(file.save(self._project, path))


def open_project(path: str | os.PathLike[str]) -> Project:
    """Open a project that the page or `Project.save` wrote. Nothing is trained."""
    opened = Project()
    try:
        file.check_size(Path(path).stat().st_size)
        opened._project = finish(file.read(_snapshot(path)))
    except OSError as error:
        raise ModelFileError(f"Cannot open the project '{path}': {error.strerror}.") from None
    return opened
