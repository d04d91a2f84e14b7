"""What was decided, and what is still to be decided, each with its answers."""

import re
import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from pycore.errors import Choice
from pycore.options import TEXT_LISTS, as_text, flag_name
from pycore.plain import Json
from pycore.settings import Reading, Settings

# An open question lets work go on. A blocking one stops training on its column.
DECIDED, OPEN, BLOCKING = "decided", "open", "blocking"
WARNING = "warning"  # about a run
# A message keeps its flags in brackets. What it quotes is a person's own, and may look the same.
_QUOTED_OR_FLAGS = re.compile(r"(?<!\w)'[^']*'(?!\w)| \((--[a-z][^()]*)\)")
_FLAG = re.compile(r"""--([a-z0-9-]+)(?: (?!or |and |--)('[^']*'|"[^"]*"|[^\s]*[^\s,;]))?""")


def changes_of(choice: Choice) -> dict[str, str]:
    """What a choice sets for training. Empty if it is about reading."""
    if choice.setting in Reading.specs():
        return {}
    is_list = Settings.specs()[choice.setting].kind in TEXT_LISTS
    changes = {flag_name(choice.setting): as_text(choice.values if is_list else choice.values[0])}
    for other in choice.also:
        changes |= changes_of(other)
    return changes


def flags_of(choice: Choice) -> str:
    if changes := changes_of(choice):
        return shlex.join(Settings.parse(changes).to_arguments())
    return shlex.join(Reading().choosing(choice).to_arguments())


def with_choices(text: str, choices: Iterable[Choice], *, on_lines: bool = False) -> str:
    """For where a choice is a flag to type."""
    answers = (f"{choice.label}: {flags_of(choice)}" for choice in choices)
    if on_lines:
        return "\n  ".join([text, *answers])
    return " ".join([text, *(f"[{answer}]" for answer in answers)])


def with_flags_replaced(text: str, instead: Callable[[str, str], str] = lambda *_: "") -> str:
    """For where there is no command line. `instead` is given the flags and the text before them."""

    def replaced(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        words = instead(found[1], text[: found.start()])
        return f" ({words})" if words else ""

    return _QUOTED_OR_FLAGS.sub(replaced, text) if "(--" in text else text


def _as_keyword(flag: re.Match[str]) -> str:
    name, value = flag[1].replace("-", "_"), (flag[2] or "").strip("'\"")
    if not value:
        return name
    return f"{name}={value}" if re.fullmatch(r"[0-9.]+", value) else f'{name}="{value}"'


def with_keywords(text: str) -> str:
    """For Python, where each flag is a keyword."""

    def keywords(flags: str, before: str) -> str:
        named = _FLAG.sub(_as_keyword, flags)
        return "" if before.casefold().endswith(named) else named

    return with_flags_replaced(text, keywords)


@dataclass(frozen=True)
class Notice:
    """Code goes by `code` and `status`, and never reads `text`."""

    code: str
    text: str
    columns: tuple[str, ...] = ()
    choices: tuple[Choice, ...] = ()
    status: str = OPEN

    def __str__(self) -> str:
        return with_choices(self.text, self.choices)

    @property
    def column(self) -> str | None:
        """None where it is about the whole table, or about several columns."""
        return self.columns[0] if len(self.columns) == 1 else None

    @property
    def is_open(self) -> bool:
        return self.status != DECIDED

    def to_json(self) -> Json:
        return {
            "code": self.code,
            "text": self.text,
            "column": self.column,
            "columns": list(self.columns),
            "status": self.status,
            "choices": [choice_json(choice) for choice in self.choices],
        }


def warning(
    code: str, text: str, columns: Iterable[str] = (), choices: Iterable[Choice] = ()
) -> Notice:
    return Notice(code, text, tuple(columns), tuple(choices), WARNING)


def choice_json(choice: Choice) -> Json:
    return {
        "label": choice.label,
        "setting": choice.setting,
        "values": list(choice.values),
        "flags": flags_of(choice),
        "changes": changes_of(choice) or None,
    }
