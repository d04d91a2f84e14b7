"""One family of errors. Each message names the cause and the remedy."""

import difflib
import importlib
from collections.abc import Iterable
from dataclasses import dataclass
from types import ModuleType


@dataclass(frozen=True)
class Choice:
    """An answer to a question. It is a setting: a button in the page, and a flag in a command."""

    label: str
    setting: str
    values: tuple[str, ...] = ()  # none for a switch
    also: "tuple[Choice, ...]" = ()  # settings for training that must change with it


class PycoreError(ValueError):
    """Something that the person can put right, perhaps by taking one of `choices`."""

    def __init__(self, message: str, choices: Iterable[Choice] = ()) -> None:
        super().__init__(message)
        self.choices = tuple(choices)


class TableError(PycoreError):
    """A table cannot be read, or cannot serve for what was asked."""


class SettingsError(PycoreError):
    """A setting is out of range, or does not suit the table."""


class ModelFileError(PycoreError):
    """A model file is damaged, is not a model, or is from a newer release."""


class LimitError(PycoreError):
    """The work is past a stated limit."""


class DivergedError(PycoreError):
    """Training moved away from a solution instead of towards one."""


class MissingExtraError(PycoreError):
    """An optional dependency is not installed."""


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"This needs the [{extra}] extra, which is not installed ({error}). "
            f'In a clone of Pycore Lab, run: pip install ".[{extra}]"'
        ) from error


def listed(names: Iterable[str], most: int = 8) -> str:
    """Quote names for a message, and count those that do not fit."""
    quoted = [f"'{name if len(name) <= 60 else name[:59] + '…'}'" for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggestion(name: str, known: Iterable[str]) -> str:
    by_folded = {candidate.casefold(): candidate for candidate in known}
    close = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    if close:
        return f"Did you mean '{by_folded[close[0]]}'?"
    return f"Choose from {listed(by_folded.values(), 20)}."
