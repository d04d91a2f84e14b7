"""Which models a person has seen scored on a table's test rows."""

import hashlib
from dataclasses import dataclass

import numpy as np

from pycore.model.run import Run
from pycore.table.columns import Table


@dataclass(frozen=True)
class Tested:
    """Two short hashes. Neither names a run, so deleting one does not make its scores unseen."""

    outcome: str
    model: str

    @classmethod
    def of(cls, run: Run, own: Table | None) -> "Tested":
        """Other features, another seed or another file name still draw on the same outcomes.

        A refit, a new threshold and a repeat with resampling added are still the same model.
        """
        outcome = run.origin.hash if own is None else _digest_of_outcome(run, own)
        # The two backends agree only to about nine digits.
        with np.errstate(over="ignore"):
            parameters = run.judged.model.predictor.parameters.round(6).astype("<f4") + 0
        return cls(outcome[:16], hashlib.sha256(parameters.tobytes()).hexdigest()[:16])


def _digest_of_outcome(run: Run, own: Table) -> str:
    """A derived outcome is not in the file, so it is known by its sources."""
    first, *others = (
        own[name].digest for name in sorted(run.model.steps.raw_behind([run.outcome.name]))
    )
    return (hashlib.sha256(b"".join([first, *others])).digest() if others else first).hex()
