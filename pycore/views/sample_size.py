"""How many rows a regression needs, beside how many it had."""

from pycore.errors import counted
from pycore.model.run import Run
from pycore.model.sample_size import AIMS, SampleSize
from pycore.plain import Json
from pycore.views import blocks


def size_words(size: SampleSize) -> str:
    standing = "enough against overfitting, but too few for precision"
    if size.is_met or size.may_overfit:
        standing = "enough" if size.is_met else "too few"
    words = (
        f"By Riley's criteria, it takes {size.need} to estimate "
        f"{counted(size.parameters, 'parameter')} and have {AIMS[size.strictest.name]}, assuming "
        f"{size.assumption}. The model learned from {counted(size.rows, 'row')}, which "
        f"is {standing}."
    )
    if size.are_related:
        words += " The criteria are for unrelated rows, and related ones tell less."
    return words


def size_line(run: Run) -> list[Json]:
    """Where no warning has said it."""
    size = run.sample_size
    return [blocks.text(size_words(size), "quiet")] if size and not size.may_overfit else []


def size_table(run: Run) -> list[Json]:
    size = run.developed.sample_size
    if size is None:
        return []
    events = "Events" if len(run.outcome.classes) <= 2 else "In the rarest class"
    columns = ["To have", "Rows", events, "Met"]
    rows = []
    for criterion in size.criteria:
        aim, needed = AIMS[criterion.name], criterion.rows
        is_met = "Yes" if size.rows >= needed else "No"
        rows.append(
            [aim[0].upper() + aim[1:], f"{needed:,}", f"{size.events_in(needed) or 0:,}", is_met]
        )
    if size.event_share is None:
        for row in (columns, *rows):
            del row[2]
    return [
        blocks.table("Sample size", columns, rows, size.to_json()["criteria"], size_words(size))
    ]
