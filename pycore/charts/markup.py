"""People's text as Plotly must get it: it renders tags, and expands %{...} and $...$."""

import html
from collections.abc import Iterable

from pycore.charts.names import wrapped

_HOVER_LETTERS = 26  # Plotly does not wrap a hover's text, and a phone has room for this much


def escaped(text: str) -> str:
    return html.escape(text, quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def as_lines(lines: Iterable[str]) -> str:
    return "<br>".join(map(escaped, lines))


def for_hover(text: str) -> str:
    return as_lines(wrapped(text, _HOVER_LETTERS))
