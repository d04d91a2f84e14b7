"""Runs side by side: their labels, their list, and their comparison."""

from collections.abc import Iterable, Mapping

from pycore.charts import learning
from pycore.errors import listed
from pycore.evaluation.optimism import SLOPE
from pycore.learners import AllSettings, learner_of
from pycore.model.run import CORRECTED, FOLDED, FailedRun, Run
from pycore.numerals import metric, number
from pycore.options import Options, as_text
from pycore.plain import Json
from pycore.project.kept import KeptRun
from pycore.settings import Reading
from pycore.views import blocks, methods, results

_MOST_DIFFERENCES = 4
_NOT_VALIDATION = {
    "train": " (training rows)",
    CORRECTED: " (corrected)",
    FOLDED: " (cross-validated)",
}
# A title or a subject already gives these.
_SAID_ELSEWHERE = frozenset(
    {"target", "model", "hidden", "degree", "l2", "features", "depth", "oblique", "members", "bags"}
)


def _table_name(run: Run | FailedRun) -> str:
    return run.origin.name if isinstance(run, Run) else run.table_name


def _reading(kept: KeptRun) -> Reading:
    if isinstance(kept.run, Run):
        return kept.run.origin.reading
    return kept.table.reading if kept.table else Reading()


def _used(run: Run | FailedRun) -> Options:
    return run.judged.settings if isinstance(run, Run) else run.settings


def _described(label: str, value: object) -> str:
    if value is True:
        return label.lower()
    text = {"": "none", "false": "off"}.get(as_text(value), as_text(value))
    return f"{label.lower()} {text if len(text) <= 40 else text[:39] + '…'}"


def _differences(kept: KeptRun, first: KeptRun) -> list[str]:
    """What the person changed, and not what followed from it."""
    ours, theirs, found = kept.run, first.run, []
    features, before = ours.settings.features, theirs.settings.features
    shared = set(features) & set(before)
    added = [name for name in features if name not in shared]
    if dropped := [name for name in before if name not in shared]:
        is_shorter = len(features) <= len(dropped) and not added
        found.append(
            f"only {listed(features, 3)}" if is_shorter else f"without {listed(dropped, 3)}"
        )
    if added:
        found.append(f"with {listed(added, 3)}")
    reading, first_reading = _reading(kept), _reading(first)
    for name, spec in Reading.specs().items():
        if (value := getattr(reading, name)) != getattr(first_reading, name):
            found.append(_described(spec.label, value))
    for name, spec in AllSettings.specs().items():
        if getattr(ours.asked, name) == getattr(theirs.asked, name) or name in _SAID_ELSEWHERE:
            continue
        value = getattr(_used(ours), name)
        if value != getattr(_used(theirs), name) and _used(ours).applies(name):
            found.append(_described(spec.label, value))
    return found


def labels(runs: Mapping[int, KeptRun]) -> dict[int, str]:
    """A run's name, or else its title and how it differs from its outcome's first run."""
    firsts: dict[tuple[str, str | None], KeptRun] = {}
    found = {}
    for place, kept in runs.items():
        first = firsts.setdefault((_table_name(kept.run), kept.run.settings.target), kept)
        differences = [] if kept.name else _differences(kept, first)
        if len(differences) > _MOST_DIFFERENCES:
            differences[_MOST_DIFFERENCES:] = ["…"]
        found[place] = kept.name or ", ".join([kept.run.title, *differences])
    return found


def subject(run: Run | FailedRun) -> str:
    return f"{run.settings.target} (table: {_table_name(run)})"


def listing(run: Run | FailedRun) -> Json:
    """A line in the list of runs. It shows validation scores, so that test rows steer no choice."""
    score = "diverged"
    if isinstance(run, Run):
        part = run.interim_part
        if part == "train":
            part = run.resampled_part or part
        scores = run.judged.scores[part]
        slope = [name for name in results.headlines_of(run, scores) if name == SLOPE]
        score = ", ".join(
            f"{results.METRICS[name].label} {metric(name, scores.get(name))}"
            for name in (*run.outcome.listed, *slope)
        )
        score += " (recalibration rows)" if run.earlier else _NOT_VALIDATION.get(part, "")
        if run.evaluated:
            score += ", before the refit"
        if run.judged.training.ending == "stopped":
            score += ", when stopped"
    return {
        "subject": subject(run),
        "detail": methods.brief(run),
        "score": score,
    }


def _validation_rows(run: Run) -> tuple[object, ...]:
    """The same for runs that validate on the same rows."""
    settings = run.settings
    shares = settings.test_size, settings.validation_size
    return (
        run.origin.name,
        run.origin.rows,
        run.rows,
        settings.target,
        settings.seed,
        shares,
        settings.group,
        settings.time_column,
    )


def share_their_split(runs: Iterable[Run]) -> bool:
    splits = [_validation_rows(run.judged) for run in runs]
    return all(split == splits[0] for split in splits)


def _source(runs: Mapping[int, Run | FailedRun]) -> str:
    tables = ", ".join(dict.fromkeys(map(_table_name, runs.values())))
    has_refit = any(isinstance(run, Run) and run.evaluated for run in runs.values())
    refits = ", each before any refit" if has_refit else ""
    return f"Runs {', '.join(map(str, runs))}{refits}, on {tables}."


def loss_curves(runs: Mapping[int, Run | FailedRun]) -> list[Json]:
    curves = {}
    for place, run in runs.items():
        if run.history.validation_loss:
            curves[f"Run {place}"] = run.history.validation_loss
        elif run.history.loss:
            curves[f"Run {place} (training)"] = run.history.loss
    if not curves:
        return []
    lowest = min(curves, key=lambda name: min(curves[name]))
    caption = (
        f"{lowest} gets lowest, at {number(min(curves[lowest]))}. Only a model that learns "
        "step by step has a curve."
    )
    units = sorted({learner_of(run.settings).unit for run in runs.values() if run.history.loss})
    chart = learning.overlay("Validation loss of each run", caption, curves, " or ".join(units))
    return blocks.sourced([chart], _source(runs))


def comparison(runs: Mapping[int, Run | FailedRun], names: Mapping[int, str]) -> list[Json]:
    found = []
    judged = {place: run.judged for place, run in runs.items() if isinstance(run, Run)}
    if not share_their_split(judged.values()):
        text = "These runs differ in table, outcome or split, so their validation rows differ."
        found.append(blocks.notice(text))
    found += loss_curves(runs)
    scored = [
        (f"{place}: {names[place]}", run.scores["validation"])
        for place, run in judged.items()
        if "validation" in run.scores
    ]
    headlines = {run.outcome.headlines for run in judged.values()}
    if scored and len(headlines) == 1:
        caption = "95% intervals are in brackets."
        found.append(
            results.metrics_table("On validation rows", "Run", min(headlines), scored, caption)
        )
    return blocks.sourced(found, _source(runs))
