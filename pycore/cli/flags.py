"""Command-line flags, made from the options that pycore declares."""

from collections.abc import Callable, Collection
from typing import Any, TypeVar

import click

from pycore.options import REPEATED, TEXT_LISTS, Options, as_text, flag_name
from pycore.plain import Json

Command = TypeVar("Command", bound=Callable[..., Any])
_PLACEHOLDERS = {
    "name": "NAME",
    "names": "A,B,...",
    "values": "A,B,...",
    "entries": "COLUMN:FROM=TO",
    "formulas": "FORMULA",
    "whole": "N",
    "wholes": "N,N,...",
    "number": "X",
}


def flags_of(
    kind: type[Options], only: Collection[str] | None = None
) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for name, spec in reversed(kind.specs().items()):
            if only is None or name in only:
                details: Json = {"help": spec.help}
                if only is None and (default := as_text(getattr(kind(), name))):
                    details["help"] += f"  [default: {default}]"
                if spec.kind == "flag":
                    details = {"help": spec.help, "is_flag": True, "default": None}
                else:
                    shape = spec.shape or "|".join(spec.choices)
                    details["metavar"] = shape or _PLACEHOLDERS[spec.kind]
                command = click.option(
                    f"--{flag_name(name)}", multiple=spec.kind in TEXT_LISTS, **details
                )(command)
        return command

    return decorate


def given(kind: type[Options], flags: Json) -> Json:
    """The flags of one kind that were typed. A repeated list flag adds to the list."""
    typed = {}
    for name, spec in kind.specs().items():
        value = flags.get(name)
        if isinstance(value, tuple) and spec.kind not in REPEATED:
            value = ", ".join(value) or None
        if value not in (None, ()):
            typed[name] = value
    return typed


json_flag = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
