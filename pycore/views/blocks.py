"""The kinds of block. Their text is always plain; whoever draws them escapes it."""

from collections.abc import Iterable, Mapping, Sequence

from pycore.notices import Notice, choice_json
from pycore.plain import Json
from pycore.table.columns import number_text
from pycore.table.findings import Finding, merged, similar
from pycore.table.writer import csv_text

MOST_ROWS_SHOWN = 200


def heading(content: str) -> Json:
    return {"kind": "heading", "text": content}


def text(content: str, tone: str = "plain") -> Json:
    """`tone` is answer, lead, plain or quiet."""
    return {"kind": "text", "text": content, "tone": tone}


def notice(content: str, tone: str = "warning") -> Json:
    return {"kind": "notice", "text": content, "tone": tone}


def notices(found: Iterable[Notice]) -> list[Json]:
    return [notice(each.text) for each in found]


def asking(found: Notice, parts: Sequence[Notice] = ()) -> Json:
    """A notice with its buttons. `parts` are the notices that it merges, to answer one by one."""
    block = notice(found.text, "warning" if found.is_open else "info")
    choices = [choice_json(choice) for choice in found.choices]
    return block | {"choices": choices, "parts": [asking(part) for part in parts]}


def questions(findings: Iterable[Finding], *, with_leads: bool = False) -> list[Json]:
    """With leads, each says how the page's grid can show what it is about."""
    blocks = []
    for group in similar(findings):
        has_parts = len(group) > 1 and any(finding.choices for finding in group)
        parts = group[:MOST_ROWS_SHOWN] if has_parts else []
        block = asking(merged(group), [merged([finding]) for finding in parts])
        if with_leads:
            block["lead"] = _lead(group, None)
            for part, finding in zip(block["parts"], parts, strict=True):
                part["lead"] = _lead([finding], finding.column)
        blocks.append(block)
    return blocks


def _lead(group: Sequence[Finding], column: str | None) -> Json | None:
    columns = {finding.column for finding in group} - {None}
    if any(finding.cells for finding in group):
        label = "Show these rows"
    elif columns:
        label = "Show this column" if len(columns) == 1 else "Show these columns"
    else:
        return None
    return {"notice": group[0].notice_key, "column": column, "label": label}


def code(content: str, title: str = "") -> Json:
    return {"kind": "code", "text": content, "title": title}


def stats(items: Iterable[Json]) -> Json:
    return {"kind": "stats", "items": list(items)}


def stats_grid(block: Json) -> list[list[str]]:
    """Those numbers as the lines of a table, with its head first and no empty column."""
    names = {
        "label": "Score",
        "value": block.get("title", "Model"),
        "interval": "95% interval",
        "apparent": "Apparent",
        "baseline": "Baseline",
    }
    keys = [key for key in names if any(item.get(key) for item in block["items"])]
    return [[line.get(key, "") for key in keys] for line in (names, *block["items"])]


def table(
    title: str,
    columns: Sequence[str],
    rows: Sequence[Sequence[str]],
    records: Sequence[Mapping[str, object]] | None = None,
    caption: str = "",
) -> Json:
    """`records` holds the same results unrounded, for the CSV."""
    lines: list[Sequence[str]] = [columns, *rows]
    if records:
        names = list(dict.fromkeys(name for record in records for name in record))
        lines = [names, *([_cell(record.get(name)) for name in names] for record in records)]
    if len(rows) > MOST_ROWS_SHOWN:
        caption += f" The first {MOST_ROWS_SHOWN} of {len(rows):,} rows are shown; the CSV has all."
    shown = {"columns": columns, "rows": rows[:MOST_ROWS_SHOWN], "caption": caption.strip()}
    return {"kind": "table", "title": title, **shown, "csv": csv_text(zip(*lines, strict=True))}


def sourced(blocks: Iterable[Json], source: str) -> list[Json]:
    """Each score, chart and table with the model and rows that it is from, unless it has them."""
    return [
        {"source": source} | block if block["kind"] in ("stats", "figure", "table") else block
        for block in blocks
    ]


def folded(blocks: Iterable[Json], title: str) -> list[Json]:
    """In the page these wait under `title` until it is pressed."""
    return [block | {"fold": title} for block in blocks]


def full_caption(block: Json) -> str:
    return f"{block.get('caption', '')} {block.get('source', '')}".strip()


def _cell(value: object) -> str:
    return number_text(value) if isinstance(value, float) else "" if value is None else str(value)


def flattened(record: Json) -> Json:
    """A record for a table, with each interval as two columns and no other lists."""
    flat = {}
    for name, value in record.items():
        if name.endswith("ci"):
            flat[f"{name}_low"], flat[f"{name}_high"] = value or (None, None)
        elif not isinstance(value, list):
            flat[name] = value
    return flat


def choice(name: str, title: str, options: Sequence[str], value: str) -> Json:
    """A control whose value comes back to the same view as the parameter `name`."""
    return {"kind": "choice", "name": name, "label": title, "options": options, "value": value}


def picked(parameters: Json, name: str, options: Sequence[str], usual: str | None = None) -> str:
    return str(parameters[name]) if parameters.get(name) in options else usual or options[0]
