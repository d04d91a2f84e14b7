"""Inputs that are mostly zeros, as many one-hot levels are, kept as only what is not zero."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pycore.plain import Array


@dataclass(frozen=True, eq=False)
class SparseRows:
    """Row r's entries are those from `starts[r]` to `starts[r + 1]`. Each row ends in a 1, in a
    column after the last term, which is what the biases multiply."""

    starts: Array
    columns: Array
    values: Array
    terms: int

    @classmethod
    def of(cls, inputs: Array) -> Self:
        """From a matrix with a row for each term and a column for each case."""
        terms, size = inputs.shape
        columns, rows = np.divmod(np.flatnonzero(inputs != 0), size)
        values = np.append(inputs[columns, rows], np.ones(size))
        columns, rows = np.append(columns, np.full(size, terms)), np.append(rows, np.arange(size))
        order = np.argsort(rows, kind="stable")
        return cls(
            _starts(np.bincount(rows)), columns[order].astype(np.int32), values[order], terms
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        counts, columns, values = map(
            np.concatenate,
            zip(*((np.diff(p.starts), p.columns, p.values) for p in parts), strict=True),
        )
        return cls(_starts(counts), columns, values, parts[0].terms)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.starts) - 1, self.terms

    @property
    def row_of_entry(self) -> Array:
        return np.repeat(np.arange(self.shape[0]), np.diff(self.starts))

    def select(self, rows: Array) -> "SparseRows":
        counts = self.starts[rows + 1] - self.starts[rows]
        starts = _starts(counts)
        entries = np.arange(starts[-1]) + np.repeat(self.starts[rows] - starts[:-1], counts)
        return SparseRows(starts, self.columns[entries], self.values[entries], self.terms)

    def span(self, rows: slice) -> "SparseRows":
        starts = self.starts[rows.start : rows.stop + 1]
        entries = slice(starts[0], starts[-1])
        return SparseRows(
            starts - starts[0], self.columns[entries], self.values[entries], self.terms
        )

    def take(self, rows: Array, axis: int = 0) -> Array:
        """These rows in full, as `take` gives them from an array."""
        chosen = self.select(rows.ravel())
        full = np.zeros((rows.size, self.terms + 1))
        full[chosen.row_of_entry, chosen.columns] = chosen.values
        return full[:, :-1].reshape(*rows.shape, self.terms)

    def forward(self, transposed_weights: Array, out: Array) -> Array:
        """out = Wᵀ a: each row adds up only the weights of its own entries."""
        np.add.reduceat(
            transposed_weights[:, self.columns] * self.values, self.starts[:-1], axis=1, out=out
        )
        return out

    def backward(self, delta: Array, out: Array) -> None:
        """out = a δᵀ."""
        for unit, shares in enumerate(delta[:, self.row_of_entry] * self.values):
            out[:, unit] = np.bincount(self.columns, shares, len(out))


def _starts(counts: Array) -> Array:
    return np.append(0, np.cumsum(counts))
