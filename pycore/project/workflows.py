"""What can be done with a table and a run, whether or not a project holds them."""

from pycore.errors import DivergedError, PycoreError
from pycore.evaluation import recalibration, trainer
from pycore.evaluation.evaluation import Evaluation
from pycore.evaluation.resampling import Pool
from pycore.evaluation.search import Leaderboard, Search
from pycore.evaluation.trainer import Trainer
from pycore.evaluation.underfitting import about_underfitting
from pycore.evaluation.verification import Verification
from pycore.learners import AllSettings, resolve
from pycore.model.run import FailedRun, Run
from pycore.notices import Notice
from pycore.recipe.selection import select
from pycore.settings import Settings
from pycore.table.columns import Table
from pycore.table.findings import as_notices
from pycore.work import Work

refit = trainer.refit
recalibrate = recalibration.recalibrate


class Job:
    """One training, or a search and then the training of its winner."""

    def __init__(
        self,
        table: Table,
        settings: Settings,
        pool: Pool,
        *,
        searches: bool = False,
        chosen_from: int = 0,
    ) -> None:
        self._table, self._settings, self._pool = table, settings, pool
        self._search: Search | None = None
        self.trainer: Trainer | None = None
        self.wants_optimum = False
        if searches:
            self._search = Search(table, settings, pool)
            self.selection = self._search.selection
        else:
            self.trainer = Trainer(table, settings, pool, chosen_from=chosen_from)
            self.selection = self.trainer.selection

    @property
    def leaderboard(self) -> Leaderboard | None:
        return self._search.leaderboard if self._search else None

    @property
    def notices(self) -> list[Notice]:
        """What the reader said that bears on this job. These may quote cells."""
        names = set(self.selection.raw)
        if not self._settings.features:
            # A column that was left out on a doubt bears on it as much as one that is in.
            names |= {
                column.name for column in self._table.columns if column.kind in ("id", "date")
            }
        return as_notices(self._table.findings_about(names))

    def stop(self) -> bool:
        """End the search, or else the training, soon. False if there would be nothing to keep."""
        if self.trainer:
            return self.trainer.stop()
        self._pool.stopped = True
        return True

    def attempt(self) -> Work[Run | FailedRun]:
        if self._search:
            found = yield from self._search.run()
            self._pool.stopped, count = False, len(found.entries)
            self.trainer = Trainer(
                self._table, found.winner.settings, self._pool, chosen_from=count
            )
            self.trainer.fit.fold_models = self._search.fold_models
        assert self.trainer
        self.trainer.fit.wants_optimum = self.wants_optimum
        return (yield from self.trainer.attempt())

    def work(self) -> Work[Run]:
        run = yield from self.attempt()
        if isinstance(run, FailedRun):
            raise DivergedError(run.failure)
        return run

    def checked(self, run: Run) -> Work[Run]:
        """Its run, saying so if a flexible model does clearly better."""
        return run.noting((yield from about_underfitting(run, self.selection)))


def evaluate(
    run: Run, table: Table, rows: str | None = None, own: Table | None = None
) -> Work[Evaluation]:
    """`rows` is test or all. By default its own table's test rows, and all of any other table.

    Given its `own` table too, the rows that the model learned from are left out.
    """
    if rows == "all":
        return Evaluation.of_all_rows(run, table, own)
    if rows == "test":
        trainer.selection_of(run.developed.model, table)  # refuses any other table
        own = table if run.earlier else own  # which leaves just its test rows to score
    return Evaluation.of(run, table, own)


def decide(
    run: Run,
    table: Table,
    threshold: float | None,
    confidence: float | None,
    pool: Pool,
    own: Table | None = None,
) -> Work[Run]:
    """For a recalibrated run, `table` is the second, and `own` the one that it learned from."""
    if run.earlier:
        return recalibration.with_decision(run, table, own, threshold, confidence)
    return trainer.with_decision(run, table, threshold, confidence, pool)


def verify(run: Run, table: Table, backend: str | None) -> Verification:
    return Verification(run, table, AllSettings(backend=backend).backend)


def settings_to_go_on_from(run: Run | FailedRun, table: Table) -> Settings:
    """As they were asked for, so that what was automatic stays automatic."""
    if isinstance(run, FailedRun) or run.knows_what_was_asked:
        return run.asked
    # An older model holds only what was used. Whatever would be chosen anyway is left open.
    settings, used = run.asked, _resolved(table, run.asked)
    for name, usual in AllSettings().to_json().items():
        if name != "target" and usual in (None, ()):
            fewer = settings.parse(settings.to_json() | {name: usual})
            if _resolved(table, fewer) == used:
                settings = fewer
    return settings


def _resolved(table: Table, settings: Settings) -> Settings | None:
    try:
        return resolve(select(table, settings))
    except PycoreError:
        return None
