"""Tables made from a formula, where the truth is known."""

from collections.abc import Sequence

import numpy as np

from pycore.plain import Array
from pycore.randomness import Random
from pycore.table.columns import Column, Table

CUBIC = (-0.8, -0.2, 0.9, 0.5)


def cubic(
    coefficients: Sequence[float] = CUBIC, noise: float = 0.04, points: int = 100, seed: int = 42
) -> Table:
    """y = ax³ + bx² + cx + d with Gaussian noise, for x uniform on [-1, 1]."""
    random = Random(seed, "cubic")
    x = random.uniform(points, -1, 1).round(6)
    y = (np.polyval(coefficients, x) + noise * random.normal(points)).round(6)
    return Table("cubic", [Column("x", "number", x), Column("y", "number", y)], is_sample=True)


def _two_classes(name: str, x1: Array, x2: Array, labels: Array) -> Table:
    columns = [
        Column("x1", "number", x1.round(4)),
        Column("x2", "number", x2.round(4)),
        Column("class", "category", labels.astype(np.int32), ("A", "B")),
    ]
    return Table(name, columns, is_sample=True)


def moons(points: int = 500) -> Table:
    """Two half circles that hook into each other."""
    random, labels = Random(42, "moons"), np.arange(points) % 2
    angle, side = random.uniform(points, 0, np.pi), 1 - 2 * labels
    return _two_classes(
        "moons", side * (np.cos(angle) - 0.5), side * (np.sin(angle) - 0.25), labels
    )


def rings(points: int = 500) -> Table:
    random, labels = Random(42, "rings"), np.arange(points) % 2
    radius = 0.4 + 0.5 * labels + 0.09 * random.normal(points)
    angle = random.uniform(points, 0, 2 * np.pi)
    return _two_classes("rings", radius * np.cos(angle), radius * np.sin(angle), labels)


def xor(points: int = 500) -> Table:
    random = Random(42, "xor")
    corners = random.uniform(2 * points, -1, 1).reshape(2, points)
    x1, x2 = corners + 0.08 * np.sign(corners) + 0.05 * random.normal(2 * points).reshape(2, points)
    return _two_classes("xor", x1, x2, corners[0] * corners[1] < 0)


def spirals(points: int = 600) -> Table:
    random, labels = Random(42, "spirals"), np.arange(points) % 2
    radius = np.sqrt(random.uniform(points, 0.01, 1))
    angle = 3 * np.pi * radius + np.pi * labels
    jitter = 0.035 * random.normal(2 * points).reshape(2, points)
    x1, x2 = radius * np.array([np.cos(angle), np.sin(angle)]) + jitter
    return _two_classes("spirals", x1, x2, labels)
