"""A person's work: its tables as they were read, its runs, and its notes."""

from dataclasses import dataclass, field, replace
from pathlib import PurePath

from pycore import limits
from pycore.errors import PycoreError, TableError
from pycore.evaluation.comparison import Comparison, Side
from pycore.evaluation.evaluation import Evaluation
from pycore.evaluation.resampling import Pool
from pycore.evaluation.trainer import selection_of
from pycore.evaluation.underfitting import about_underfitting, is_worth_checking
from pycore.learners import learner_of, resolve
from pycore.model.run import FailedRun, Run
from pycore.project import workflows
from pycore.project.kept import Bookmark, KeptRun, KeptTable
from pycore.project.reading import own_table, table_for
from pycore.project.tested import Tested
from pycore.project.workflows import Job
from pycore.recipe.selection import select
from pycore.settings import Reading, Settings
from pycore.table.columns import Table
from pycore.work import Work

MOST_NAME_LETTERS = 100
MAIN_SCRIPT = "main"  # the editor's


@dataclass
class Project:
    """`settings` are the form's, as typed. `earlier` is the table that the open one replaced.

    `scripts` is typed Python by name, which only a person runs. `link` is the path by which the
    page opened the project, if a link did, and `starters` the scripts as they then were.
    `exercise` is the table that came with the instructions, as it was last left.
    """

    open: KeptTable | None = None
    runs: dict[int, KeptRun] = field(default_factory=dict)
    shown: int | None = None
    last_number: int = 0
    settings: dict[str, str] = field(default_factory=dict)
    notes: str = ""
    tested: tuple[Tested, ...] = ()
    answers: str = ""
    scripts: dict[str, str] = field(default_factory=dict)
    starters: dict[str, str] = field(default_factory=dict)
    link: str = ""
    earlier: KeptTable | None = None
    exercise: Bookmark | None = None
    before_lesson: Bookmark | None = None
    deleted: tuple[int, KeptRun] | None = None  # the last, so that it can be put back
    _read: dict[tuple[KeptTable, object], Table] = field(default_factory=dict)
    _tested_as: dict[tuple[int, bool], Tested] = field(default_factory=dict)

    @property
    def saved_exercise(self) -> Bookmark | None:
        """Only a link's, or else a teacher who replaces a table would hand out the old one too."""
        return self.exercise if self.link else None

    @property
    def _lasting_tables(self) -> list[KeptTable]:
        used = [table for kept in self.runs.values() for table in (kept.table, kept.second)]
        if self.saved_exercise:
            used.append(self.saved_exercise.table)
        return list(dict.fromkeys(filter(None, used)))

    @property
    def tables(self) -> list[KeptTable]:
        """Those that are saved: the open one, every run's, and a linked exercise's."""
        return list(dict.fromkeys(filter(None, (self.open, *self._lasting_tables))))

    @property
    def spare_tables(self) -> list[KeptTable]:
        """Those that are not saved, but that Undo or Back may need."""
        spare = [self.earlier]
        spare += [mark.table for mark in (self.exercise, self.before_lesson) if mark]
        if self.deleted:
            spare += [self.deleted[1].table, self.deleted[1].second]
        return list(filter(None, spare))

    @property
    def table(self) -> Table:
        if self.open is None:
            raise PycoreError("Open a table first.")
        return self._read[self.open, None]

    def copy(self) -> "Project":
        """One that can be changed, down to its cells, without changing this."""
        read: dict[tuple[KeptTable, object], Table] = {}
        if self.open:
            columns = [replace(c, values=c.values.copy()) for c in self.table.columns]
            read[self.open, None] = replace(self.table, columns=columns)
        return replace(self, runs=dict(self.runs), _read=read, _tested_as={})

    def runs_tested_since(self, original: "Project") -> list[int]:
        """Of a copy: the original's runs whose test scores it has since shown."""
        new = (key[0] for key, seen in self._tested_as.items() if seen not in original.tested)
        return sorted(original.runs.keys() & new)

    def read(self, kept: KeptTable) -> Work[Table]:
        if (kept, None) not in self._read:
            self._remember(kept, None, (yield from kept.load()))
        return self._read[kept, None]

    def _remember(self, kept: KeptTable, way: object, table: Table) -> None:
        """Only the open table and the last other one stay in memory."""
        self._read = {key: found for key, found in self._read.items() if key == (self.open, None)}
        self._read[kept, way] = table

    def _named_apart(self, kept: KeptTable) -> Work[KeptTable]:
        """A corrected export often keeps its name, and scores must say which file is meant."""
        tables = self._lasting_tables
        if not kept.is_own or kept in tables:
            return kept
        path, count, name = PurePath(kept.name), 1, kept.name
        while other := next((table for table in tables if table.name == name), None):
            if (yield from other.contents.equals(kept.contents)):
                break
            count += 1
            name = f"{path.stem} ({count}){path.suffix}"
        return kept if name == kept.name else replace(kept, name=name)

    def open_table(self, kept: KeptTable) -> Work[Table]:
        """If it cannot be read, nothing changes."""
        files = {table.contents for table in (*self.tables, kept)}
        limits.PROJECT_BYTES.check(sum(file.size for file in files), "The project's tables have")
        kept = yield from self._named_apart(kept)
        table = yield from self.read(kept)
        if self.open and self.open.contents is not kept.contents and self.open.is_own:
            self.earlier = self.open
        self.open = kept
        self._remember(kept, None, table)
        for number, held in self.runs.items():
            if not held.table and isinstance(held.run, Run) and held.run.model.came_from(table):
                self.runs[number] = replace(held, table=kept, second=None)
        return table

    def open_file(self, kept: KeptTable) -> Work[Table]:
        """A file that is new here. It may be the table that an opened model lacks."""
        number = self.shown
        if number is None or self.runs[number].table or kept.reading != Reading():
            return (yield from self.open_table(kept))
        table = yield from self.open_table((yield from self._as_read_for(self.run(number), kept)))
        if not self.runs[number].table:
            yield from self._score_if_it_serves(number, kept)
        return table

    def close_table(self) -> None:
        if self.open and self.open.is_own:
            self.earlier = self.open
        self.open, self._read = None, {}

    @property
    def is_at_exercise(self) -> bool:
        """Whether its table is open, however it is read."""
        mark = self.exercise
        return bool(mark and self.open and self.open.contents is mark.table.contents)

    def bookmark(self, settings: dict[str, str]) -> Bookmark | None:
        return Bookmark(self.open, self.shown, settings) if self.open else None

    def note_place(self, settings: dict[str, str] | None) -> None:
        """Before another table opens. Without `settings`, what is on show is a lesson's doing."""
        if settings is not None and self.is_at_exercise:
            self.exercise = self.bookmark(settings)

    def return_to(self, mark: Bookmark) -> Work[None]:
        yield from self.open_table(mark.table)
        self.shown = mark.shown if mark.shown in self.runs else None

    def _as_read_for(self, run: Run, kept: KeptTable) -> Work[KeptTable]:
        """The same file as the model read it, if that makes it the model's own table."""
        if kept.copy or run.origin.reading == kept.reading:
            return kept
        if table := (yield from own_table(run.model, kept.source, Reading())):
            kept = replace(kept, reading=table.reading)
            self._remember(kept, None, replace(table, is_sample=kept.is_sample))
        return kept

    def _score_if_it_serves(self, number: int, kept: KeptTable) -> Work[None]:
        run = self.run(number)
        if all(name in self.table for name in run.model.steps.raw_behind(run.outcome.names)):
            try:
                yield from self.score_on(number, kept)
            except PycoreError:
                return

    def kept(self, number: int) -> KeptRun:
        if number not in self.runs:
            raise PycoreError(f"There is no run {number}. Choose another, or train again.")
        return self.runs[number]

    def run(self, number: int) -> Run:
        run = self.kept(number).run
        if isinstance(run, FailedRun):
            raise PycoreError(run.failure)
        return run

    def _require_room_for_a_run(self) -> None:
        limits.RUNS.check(len(self.runs) + 1, "The project would have")

    def add(self, kept: KeptRun) -> int:
        self._require_room_for_a_run()
        # A number is never used twice, so that a note about run 3 stays true.
        self.last_number += 1
        self.runs[self.last_number], self.shown = kept, self.last_number
        return self.last_number

    def add_model(self, run: Run) -> Work[int]:
        """A saved model. The open table may be its own, or one to score it on."""
        number = self.add(KeptRun(run, None))
        if self.open and all(field.name in self.table for field in run.model.fields):
            kept = self.open
            if not run.model.came_from(self.table):
                kept = yield from self._as_read_for(run, kept)
            if run.model.came_from((yield from self.read(kept))):
                self.runs[number] = replace(self.runs[number], table=kept)
            else:
                yield from self._score_if_it_serves(number, kept)
        return number

    def start(self, settings: Settings, pool: Pool, *, searches: bool = False) -> Job:
        self._require_room_for_a_run()
        chosen_from = 0 if searches else self._once_chosen_from(settings)
        return Job(self.table, settings, pool, searches=searches, chosen_from=chosen_from)

    def _once_chosen_from(self, settings: Settings) -> int:
        """What a search chose or offered still owes itself to it when it is trained again, and its
        report must say so."""
        boards = [
            k.leaderboard for k in self.runs.values() if k.leaderboard and k.table is self.open
        ]
        if not boards:
            return 0
        used = resolve(select(self.table, settings))
        shape = used.target, learner_of(used).label(used)
        same = (
            board
            for board in boards
            if shape
            in ((each.settings.target, each.title) for each in (board.winner, board.simplest))
        )
        return max((len(board.entries) for board in same), default=0)

    def rename(self, number: int, name: str) -> None:
        name = " ".join(name.split())[:MOST_NAME_LETTERS]
        self.runs[number] = replace(self.kept(number), name=name)

    def delete(self, number: int) -> None:
        self.deleted = number, self.kept(number)
        del self.runs[number]
        if self.shown == number:
            self.shown = None

    def undelete(self) -> None:
        if self.deleted is None:
            raise PycoreError("That run is no longer here.")
        self._require_room_for_a_run()
        self.runs, self.deleted = dict(sorted([*self.runs.items(), self.deleted])), None

    def restore(self, number: int) -> Work[Settings | None]:
        """Show a run, with its table open as it was read. Gives the settings as they were typed."""
        kept = self.kept(number)
        if kept.table:
            yield from self.open_table(kept.table)
        self.shown = number
        return workflows.settings_to_go_on_from(kept.run, self.table) if kept.table else None

    def own_table(self, number: int) -> Work[Table]:
        kept = self.kept(number)
        if kept.table is None:
            raise TableError(f"Open the model's own table ({self.run(number).origin.name}).")
        if isinstance(kept.run, Run) and kept.run.earlier:
            return (yield from self._read_for(kept.run, kept.table))
        return (yield from self.read(kept.table))

    def kept_learned_from(self, number: int) -> KeptTable | None:
        """A recalibrated run's is here for as long as another run of that table is."""
        kept, earlier = self.kept(number).table, self.run(number).earlier
        if earlier:
            held = self.runs.values()
            same = (k for k in held if isinstance(k.run, Run) and k.run.origin == earlier.origin)
            kept = next((each.table for each in same if each.table), None)
        return kept

    def table_learned_from(self, number: int) -> Work[Table | None]:
        kept = self.kept_learned_from(number)
        return (yield from self.read(kept)) if kept else None

    def table_to_score(self, number: int) -> Work[Table]:
        """A run's second table if it has one, and else its own."""
        kept, run = self.kept(number), self.run(number)
        if kept.second is None and kept.table is None:
            raise TableError(
                f"Open the model's table ({run.origin.name}), or another with the same columns."
            )
        if kept.second is None:
            return (yield from self.own_table(number))
        return (yield from self._read_for(run, kept.second))

    def table_to_compare(self, number: int) -> Work[Table | None]:
        """A run's own table, where it is scored on a second that may share rows with it."""
        if self.kept(number).second or self.run(number).earlier:
            return (yield from self.table_learned_from(number))
        return None

    def see_test_rows(self, number: int) -> Work[Run]:
        """Count a run among those whose test scores were seen, and tell it how many they are."""
        kept, run = self.kept(number), self.run(number)
        if not run.judged.rows["test"]:
            return run
        key = number, kept.table is not None
        if key not in self._tested_as:
            own = (yield from self.read(kept.table)) if kept.table else None
            self._tested_as[key] = Tested.of(run, own)
        seen, run = self._tested_as[key], self.run(number)
        if seen not in self.tested:
            self.tested += (seen,)
        count = sum(each.outcome == seen.outcome for each in self.tested)
        if count > max(1, run.runs_tested):
            self.runs[number] = replace(self.kept(number), run=replace(run, runs_tested=count))
        return self.run(number)

    def compare(self, first: int, second: int, *, spares_test_rows: bool) -> Work[Comparison]:
        """On the table that the second is scored on, or on its own table's validation rows."""
        shown, sides = self.kept(second), []
        for number in (first, second):
            kept, run = self.kept(number), self.run(number)
            own = (yield from self.read(kept.table)) if kept.table else None
            if spares_test_rows or not shown.second:
                table = yield from self.own_table(second)
                if (
                    own
                    and kept.table
                    and shown.table
                    and kept.table.contents is shown.table.contents
                ):
                    table = own  # the same file, as this run read it
            else:
                table = yield from self._read_for(run, shown.second)
            sides.append(Side(run, table, own))
        found = yield from Comparison.of(*sides, spares_test_rows=spares_test_rows)
        for number, evaluation in ((first, found.first), (second, found.second)):
            if not spares_test_rows and evaluation.shows_test_rows:
                yield from self.see_test_rows(number)
        return found

    def _read_for(self, run: Run, kept: KeptTable) -> Work[Table]:
        if kept.copy:
            return (yield from self.read(kept))
        key = kept, run.model.predictor
        if key not in self._read:
            self._remember(*key, (yield from table_for(run.model, kept.source, kept.reading)))
        return self._read[key]

    def score_on(self, number: int, second: KeptTable | None) -> Work[None]:
        """A table that cannot serve replaces nothing."""
        if second:
            run, second = self.run(number), (yield from self._named_apart(second))
            own = yield from self.table_learned_from(number)
            yield from Evaluation.of(run, (yield from self._read_for(run, second)), own)
        self.runs[number] = replace(self.kept(number), second=second)

    def decide(
        self, number: int, threshold: float | None, confidence: float | None, pool: Pool
    ) -> Work[None]:
        if self.kept(number).table is None:
            raise PycoreError(
                f"Open the model's own table ({self.run(number).origin.name}) first, so that its "
                "scores can be updated too."
            )
        table = yield from self.own_table(number)
        own = yield from self.table_learned_from(number)
        run = yield from workflows.decide(self.run(number), table, threshold, confidence, pool, own)
        self.runs[number] = replace(self.kept(number), run=run)

    def check_fit(self, number: int) -> Work[bool]:
        """Whether a flexible model does clearly better than a run, which then says so."""
        if not is_worth_checking(self.run(number)):
            return False
        selection = selection_of(self.run(number).model, (yield from self.own_table(number)))
        found = yield from about_underfitting(self.run(number), selection)
        # The run may have been changed, checked or deleted meanwhile.
        if not (found and number in self.runs and is_worth_checking(run := self.run(number))):
            return False
        self.runs[number] = replace(self.kept(number), run=run.noting(found))
        return True

    def recalibrate(self, number: int) -> Work[int]:
        """On the second table that a run is scored on, which becomes the new run's own."""
        second = self.kept(number).second
        if second is None:
            raise PycoreError("Score the run on another file first, to recalibrate it on that.")
        self._require_room_for_a_run()
        table = yield from self.table_to_score(number)
        own = yield from self.table_learned_from(number)
        run = yield from workflows.recalibrate(self.run(number), table, own)
        return self.add(KeptRun(run, second))

    def refit(self, number: int) -> Work[int]:
        run = yield from workflows.refit(self.run(number), (yield from self.own_table(number)))
        return self.add(KeptRun(run, self.kept(number).table))
