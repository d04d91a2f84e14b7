"""What a model can predict. A new kind is one file here, and one line below."""

from pycore.outcomes.classes import Classes
from pycore.outcomes.counts import Counts
from pycore.outcomes.numbers import Numbers
from pycore.outcomes.outcome import Outcome
from pycore.outcomes.survival import Survival

__all__ = ["OUTCOMES", "Outcome"]

# By their names for --task. The first that suits a column is the default.
OUTCOMES: dict[str, type[Outcome]] = {
    "survival": Survival,
    "counts": Counts,
    "classes": Classes,
    "numbers": Numbers,
}
