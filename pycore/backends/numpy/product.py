"""The matrix product, by whichever NumPy routine is fastest where this runs."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from pycore.plain import Array
from pycore.release import IN_BROWSER

Product: TypeAlias = Callable[[Array, Array, Array], Array]


def _by_einsum(a: Array, b: Array, out: Array) -> Array:
    np.einsum("ik,kj->ij", a, b, out=out)
    return out


def product_for(columns: int) -> Product:
    """`product(a, b, c)` sets c = a @ b, for a batch of so many columns.

    The browser's NumPy has no BLAS. Its matmul strides across memory and falls to a quarter of
    einsum's speed once a batch is long, while einsum costs more for each call.
    """
    return _by_einsum if IN_BROWSER and columns > 96 else np.matmul


def multiply(a: Array, b: Array) -> Array:
    """a @ b in a new array."""
    return product_for(max(b.shape))(a, b, np.empty((a.shape[0], b.shape[1])))
