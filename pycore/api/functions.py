"""Read, look, train and load."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pycore.api.figures import figures_in
from pycore.api.model import Model, Source, as_table, leaderboard_frame
from pycore.api.reading import reading_of
from pycore.errors import SettingsError, suggestion
from pycore.learners import AllSettings
from pycore.model import storage
from pycore.parallel import ParallelPool
from pycore.project.workflows import Job
from pycore.recipe.selection import select
from pycore.table.columns import Table
from pycore.table.dataframe import data_frame
from pycore.table.files import load_table
from pycore.views.columns import inspection
from pycore.views.exploration import explorer_of
from pycore.views.steps import shaped_for
from pycore.work import finish

if TYPE_CHECKING:
    from pandas import DataFrame

    from pycore.api.plotly_figure import Figure


def read_table(
    source: Source,
    *,
    separator: str | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    header: int | None = None,
    header_lines: int | None = None,
    keep_rows: bool = False,
    skip_lines: Sequence[int] = (),
    quotes: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    kinds: Mapping[str, str] | Sequence[str] = (),
    missing: Sequence[str | float] = (),
    recode: Mapping[str, Mapping[Any, Any]] | Sequence[str] = (),
    units: Mapping[str, str] | Sequence[str] = (),
    accept: Sequence[str] = (),
) -> Table:
    """Read a path, a sample's name or a DataFrame. `table.notices` says what was decided."""
    layout = {
        "header": header,
        "header_lines": header_lines,
        "keep_rows": keep_rows,
        "skip_lines": skip_lines,
        "sheet": sheet,
    }
    dialect = {"separator": separator, "decimal": decimal, "quotes": quotes, "encoding": encoding}
    values = {
        "dates": dates,
        "kinds": kinds,
        "units": units,
        "missing": missing,
        "recode": recode,
        "accept": accept,
    }
    return finish(load_table(source, reading_of(layout | dialect | values)))


def frame(columns: Mapping[str, Any]) -> "DataFrame":
    """A table of your own, from a list or an array for each column."""
    return data_frame(columns)


def inspect(table: Source) -> "DataFrame":
    """One row for each column: its kind, its gaps and its values."""
    return data_frame(inspection(as_table(table))["columns"]).set_index("name")


def shape(table: Source, **steps: Any) -> "DataFrame":
    """The table as the steps of docs/shaping.md leave it. For a model, give them to `train`."""
    flags = AllSettings.parse(steps).to_flags()
    return shaped_for(as_table(table), flags).table.to_frame()


def explore(
    table: Source, target: str, *, by: str | None = None, **settings: Any
) -> "dict[str, Figure]":
    """The page's Explore charts, by title. `by` is the feature that divides Kaplan-Meier curves."""
    selection = select(as_table(table), AllSettings.parse(settings | {"target": target}))
    if by is not None and not selection.settings.event:
        raise SettingsError("Only a time to an event has curves by a feature. Name its event too.")
    if by is not None and by not in (features := selection.settings.features):
        raise SettingsError(f"'{by}' is not among the features. {suggestion(by, features)}")
    views = explorer_of(selection).views.values()
    return figures_in(block for view in views for block in finish(view({"by": by})))


def train(
    table: Source, target: str, *, jobs: int | None = None, dask: str | None = None, **settings: Any
) -> Model:
    """Train a model, and score it on held-out rows. `settings` are those of docs/settings.md."""
    asked = AllSettings.parse(settings | {"target": target})
    job = Job(as_table(table), asked, ParallelPool(jobs, dask))
    return Model(finish(job.checked(finish(job.work()))))


def find_model(
    table: Source, target: str, *, jobs: int | None = None, dask: str | None = None, **settings: Any
) -> "tuple[Model, DataFrame]":
    """The most accurate of many models, and the leaderboard that it was chosen from."""
    asked = AllSettings.parse(settings | {"target": target})
    job = Job(as_table(table), asked, ParallelPool(jobs, dask), searches=True)
    model = Model(finish(job.work()))
    assert job.leaderboard
    return model, leaderboard_frame(job.leaderboard)


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model that the page, the command line or `Model.save` wrote."""
    return Model(storage.load(path))
