"""One report of a whole project: what was typed, the runs side by side, and each run's report."""

from dataclasses import dataclass, field, replace

from pycore.errors import PycoreError, counted
from pycore.evaluation.evaluation import Evaluation
from pycore.model.run import FailedRun, Run
from pycore.plain import Json
from pycore.project.kept import KeptRun, KeptTable
from pycore.project.project import MAIN_SCRIPT, Project
from pycore.table.columns import Table
from pycore.table.disclosure import LEAST_ROWS
from pycore.views import blocks, results, runs, sources
from pycore.views.differencing import Clash, Described, Differencing
from pycore.views.disclosure import About, Disclosure, Released, withheld
from pycore.views.report import run_sections
from pycore.work import Progress, Work

CLAIM = (
    "Notes, answers, code and the names of runs are included as typed, so check them for anything "
    "private. The rest holds no individual's row, and pools or withholds what would show the "
    f"values of fewer than {LEAST_ROWS} rows."
)


@dataclass(frozen=True)
class _Entry:
    """`masked` is the run as a label may describe it, if its table was there to judge by."""

    blocks: list[Json]
    masked: Run | None = None
    for_choosing: str = ""
    scored_on: str = ""
    scores: str = ""


def _typed(project: Project) -> list[Json]:
    found = []
    for title, text in (("Notes", project.notes), ("Answers", project.answers)):
        if text.strip():
            found += [blocks.heading(title), blocks.text(text, "typed")]
    code = [
        blocks.code(text, "" if name == MAIN_SCRIPT else f"Script: {name}") | {"is_typed": True}
        for name, text in sorted(project.scripts.items(), key=lambda each: each[0] != MAIN_SCRIPT)
        if text.strip()
    ]
    if code:
        found += [
            blocks.heading("Code"),
            *code,
            blocks.text("It was not run for this report.", "quiet"),
        ]
    return found


def _because(clash: Clash) -> str:
    return (
        f"run {clash.run} has nearly the same rows, and the difference could show the values of "
        f"fewer than {LEAST_ROWS} rows, or of one or two subjects. This run's own report has them"
    )


def _scores(disclosure: Disclosure) -> tuple[str, str]:
    """The rows that it was scored on, and its scores there."""
    evaluation = disclosure.evaluation
    run, rows = evaluation.run, sources.rows_phrase(evaluation.part, len(evaluation.rows))
    if not evaluation.selection:
        rows += f" of {evaluation.table.name}{sources.standing(evaluation)}"
        metrics = evaluation.scored.metrics()
    else:
        metrics = run.judged.scores[run.leading_part]
        if evaluation.part == "train":
            rows += f", {sources.resampling_phrase(run)}" if run.resampled_part else " (apparent)"
        if run.evaluated:
            rows += ", before the refit"
    return rows, ",\n".join(
        f"{results.METRICS[name].label} {results.with_interval(name, metrics)}"
        for name in run.outcome.listed
    )


@dataclass
class _Reporter:
    project: Project
    _differencing: Differencing = field(default_factory=Differencing)
    _tables: dict[tuple[KeptTable, int], Table] = field(default_factory=dict)

    def _described(self, evaluation: Evaluation, table: Table, kept: KeptTable) -> list[Described]:
        if kept.is_sample:
            return []  # its rows are public, so no difference gives anything away
        # The project may read a table anew for each run, and one copy is enough to hold.
        table = self._tables.setdefault((kept, table.rows), table)
        return [Described.of(evaluation, table, kept.contents)]

    def _rows_learned_from(self, number: int, own: Table) -> Work[list[Described]]:
        """A run that is scored on another table still reports its weights, and its own scores."""
        run, kept = self.project.run(number).developed, self.project.kept_learned_from(number)
        assert kept
        return self._described((yield from Evaluation.of(run, own)), own, kept)

    def _of_model(self, number: int) -> Work[_Entry]:
        project, kept = self.project, self.project.kept(number)
        own = yield from project.table_to_compare(number)
        run = project.run(number)
        if kept.table is None or project.kept_learned_from(number) is None:
            reason = "the project lacks the table that it learned from, by which to judge them"
            return _Entry([withheld("Its details", reason)], scores="withheld")
        table = yield from project.table_to_score(number)
        evaluation = yield from Evaluation.of(run, table, own)
        described = self._described(evaluation, table, kept.second or kept.table)
        if own:
            described += yield from self._rows_learned_from(number, own)
        clash = yield from self._differencing.admit(number, described)
        disclosure = Disclosure(evaluation)
        masked = disclosure.evaluation.run
        if clash and clash.is_whole:
            return _Entry([withheld("Its results", _because(clash))], masked, scores="withheld")
        data = [withheld("The summaries of the table", _because(clash))] if clash else None
        sections = yield from run_sections(disclosure, evaluation, table, in_place_of_data=data)
        entry = _Entry(disclosure.release(sections), masked, scores="withheld")
        if masked.judged.rows[masked.interim_part] >= LEAST_ROWS:
            entry = replace(entry, for_choosing=runs.listing(masked)["score"].replace(", ", ",\n"))
        if disclosure.allows(About.SCORED_ROWS):
            rows, scores = _scores(disclosure)
            entry = replace(entry, scored_on=rows, scores=scores)
        return entry

    def entry(self, number: int) -> Work[_Entry]:
        if isinstance(self.project.kept(number).run, FailedRun):
            return _Entry([blocks.text("It diverged, and so has no model.")], scores="diverged")
        try:
            return (yield from self._of_model(number))
        except PycoreError:
            # The reason may quote a cell.
            text = "It could not be scored. Its own report says why."
            return _Entry([blocks.text(text)], scores="not scored")


def _labels(project: Project, entries: dict[int, _Entry]) -> dict[int, str]:
    """The page's own labels quote filters and recodes in full."""
    masked = {n: KeptRun(entry.masked, None) for n, entry in entries.items() if entry.masked}
    labels = runs.labels(masked)
    return {n: labels.get(n, kept.run.title) for n, kept in project.runs.items()}


def _side_by_side(project: Project, entries: dict[int, _Entry], labels: dict[int, str]) -> Json:
    rows = [
        [
            f"{number}. {kept.name}".removesuffix(". "),
            labels[number],
            runs.subject(kept.run),
            entries[number].for_choosing,
            entries[number].scored_on,
            entries[number].scores,
        ]
        for number, kept in project.runs.items()
    ]
    caption = (
        "Scores for choosing are on validation rows, unless they say otherwise. 95% intervals are "
        "in brackets."
    )
    if not runs.share_their_split([entry.masked for entry in entries.values() if entry.masked]):
        caption += " These runs differ in table, outcome or split, so their rows differ."
    columns = ["Run", "Model", "Outcome", "Scores for choosing", "Scored on", "Scores"]
    table = blocks.table("Side by side", columns, [], caption=caption)
    # A table would show only its first rows, and each row here leads to a section.
    return table | {"rows": rows, "leads_to": [f"run-{number}" for number in project.runs]}


def project_blocks(project: Project) -> Work[Released]:
    """It shows every run's test scores, so the project counts them all as seen."""
    models = [n for n, kept in project.runs.items() if isinstance(kept.run, Run)]
    for number in (*models, *models):  # the second time, each is told the whole count
        yield from project.see_test_rows(number)
    project = project.copy()  # the page may change it while this is written
    reporter, entries = _Reporter(project), {}
    for done, number in enumerate(project.runs):
        yield Progress(f"Reporting on run {number}", done / len(project.runs))
        entries[number] = yield from reporter.entry(number)
    labels = _labels(project, entries)
    found = [blocks.text(f"{counted(len(entries), 'run')}. {CLAIM}", "quiet"), *_typed(project)]
    if entries:
        found += [blocks.heading("Runs"), _side_by_side(project, entries, labels)]
    for number, entry in entries.items():
        name = project.kept(number).name or labels[number]
        found += [blocks.heading(f"Run {number}: {name}") | {"anchor": f"run-{number}"}]
        found += (block | {"is_within": True} for block in entry.blocks)
    return Released(found)
