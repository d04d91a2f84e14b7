"""Blocks as plain text."""

import re
import textwrap
from collections.abc import Iterable, Sequence

from pycore.plain import Json
from pycore.views.blocks import full_caption, stats_grid

_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """A cell must not be able to move the cursor or retitle the terminal."""
    return _CONTROLS.sub("\ufffd", text)


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 96, break_on_hyphens=False, break_long_words=False)


def _grid(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _render(block: Json) -> str:
    match block["kind"]:
        case "heading":
            return f"{block['text']}\n{'-' * min(96, len(block['text']))}"
        case "text" | "notice":
            answers = (f"  {each['label']}: {each['flags']}" for each in block.get("choices", ()))
            return "\n".join([_wrapped(block["text"]), *answers])
        case "code":
            return textwrap.indent(block["text"], "  ")
        case "stats":
            head, *rows = stats_grid(block)
            return _grid([["", *head[1:]], *rows])
        case "table":
            parts = [
                block["title"],
                _grid([block["columns"], *block["rows"]]),
                _wrapped(full_caption(block)),
            ]
            return "\n".join(filter(None, parts))
        case "figure":
            return _wrapped(f"[{block['title']}] {full_caption(block)}")
    return ""


def as_text(blocks: Iterable[Json]) -> str:
    return printable("\n\n".join(filter(None, map(_render, blocks))))
