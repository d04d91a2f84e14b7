"""The model file: versioned JSON, checked in full as it is read. See docs/model-file.md."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pycore import limits
from pycore.errors import LimitError, ModelFileError
from pycore.model import serial
from pycore.model.format_1 import from_format_1
from pycore.model.run import PARTS, Extras, FailedRun, Run
from pycore.output import replacing
from pycore.parts import require
from pycore.plain import Json

FORMAT, FORMAT_VERSION = "pycore-model", 2
UPGRADE = "Reload the page, or upgrade the package."
PROJECT_START = b"pycore-project"


def to_text(run: Run) -> str:
    """The model's own parts stand at the top of the file, and then its run's."""
    earlier = run.evaluated and replace(run.evaluated, extras=Extras())
    record = serial.plain(replace(run, evaluated=earlier))
    del record["extras"]
    entries = {"format": FORMAT, "version": FORMAT_VERSION} | serial.plain(record.pop("model"))
    lines = (f' "{key}": {serial.dumps(value)}' for key, value in (entries | record).items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def from_text(text: str | bytes) -> Run:
    if text[: len(PROJECT_START)] == PROJECT_START:
        raise ModelFileError(
            "This is a project, and no model file. Open it as a project (pycore.open_project)."
        )
    try:
        document = serial.loads(text)
    except ValueError:
        raise ModelFileError(
            "This is not a model file, or it is damaged or cut short. Choose a .json file that "
            "Pycore Lab saved, or save the model again."
        ) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ModelFileError("This JSON is not a Pycore Lab model. Choose a file that it saved.")
    version = document.get("version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ModelFileError(
            f"This model is in format {version}, from a newer Pycore Lab; this one reads up to "
            f"format {FORMAT_VERSION}. {UPGRADE}"
        )
    with checking("model"):
        require(version in (1, FORMAT_VERSION), "version")
        record = from_format_1(document) if version == 1 else document | {"model": document}
        run: Run = serial.build(Run, record, "the model")
        check(run)
    return run


@contextmanager
def checking(what: str) -> Iterator[None]:
    """Makes a message of whatever is wrong with what a file holds."""
    try:
        yield
    except serial.NewerError as newer:
        raise ModelFileError(
            f"This {what} has {newer}, so it is damaged or from a newer Pycore Lab. {UPGRADE}"
        ) from None
    except (ModelFileError, LimitError):
        raise
    except (ValueError, TypeError, LookupError, ArithmeticError, RecursionError) as fault:
        raise ModelFileError(
            f"The {what} file is damaged ({str(fault).rstrip('.')}). Save the {what} again."
        ) from None


def check(run: Run | FailedRun) -> None:
    run.check()
    if isinstance(run, Run):
        if run.earlier and run.model.recalibration:
            check(run.earlier)
            check_numbers(run.model.recalibration.before)
        for part, scores in run.judged.scores.items():
            check_scores(scores, run, is_resampled=part not in (*PARTS, "baseline"))
        for by_threshold in run.judged.extras.by_threshold.values():
            for scores in by_threshold.values():
                check_numbers(scores)


def check_scores(scores: Json, run: Run, *, is_resampled: bool) -> None:
    outcome = run.outcome
    for name in (outcome.error, outcome.headlines[0], *outcome.headlines):
        is_always_defined = name in (outcome.error, outcome.headlines[0]) or name == "mae"
        is_always_defined &= outcome.is_always_scored
        require(name in scores, name)
        serial.build(float if is_always_defined else float | None, scores[name], name)
    lists: Json = {}
    if outcome.classes and not is_resampled:
        lists = {"classes": list[str], "confusion": list[list[int]]}
        lists |= dict.fromkeys(("precision", "recall"), list[float | None])
    for name, kind in lists.items():
        require(len(serial.build(kind, scores.get(name), name)) == outcome.outputs, name)
    check_numbers({name: value for name, value in scores.items() if name not in lists})
    require(all(len(row) == outcome.outputs for row in scores.get("confusion", ())), "confusion")


def check_numbers(scores: Json) -> None:
    for name, value in scores.items():
        if name.endswith("_ci"):
            require(value is None or len(serial.build(list[float], value, name)) == 2, name)
        else:
            serial.build(float | None, value, name)


def load(path: str | os.PathLike[str]) -> Run:
    try:
        limits.MODEL_BYTES.check(Path(path).stat().st_size, "The file has")
        return from_text(Path(path).read_bytes())
    except OSError as error:
        raise ModelFileError(
            f"Cannot open the model '{path}': {error.strerror}. Save one with `pycore train --out`."
        ) from None


def save(run: Run, path: str | os.PathLike[str]) -> None:
    with replacing(path, ".json") as draft:
        draft.write_text(to_text(run), encoding="utf-8")
