"""The matrix product. Natively NumPy has BLAS for it; in a browser it has neither that nor SIMD."""

from collections.abc import Callable
from ctypes import addressof, c_double
from functools import cache
from importlib import import_module
from typing import Any, TypeAlias

import numpy as np

from pycore.plain import Array
from pycore.release import IN_BROWSER

# Below this many multiplications, NumPy is done before the kernel has been called.
_LEAST_FOR_KERNEL = 10_000
_FLOAT = np.dtype(np.float64)
_start: Callable[[Any], c_double] = c_double.from_buffer

Product: TypeAlias = Callable[[Array, Array, Array], Array]
Kernel: TypeAlias = Callable[[int, int, int, int, int, int], None]


@cache
def _kernel() -> Kernel | None:
    """numpy-ts's, working in our memory. It is None in a browser that has no SIMD."""
    found: Kernel | None = import_module("simd").load_product()
    return found


def _row_by_row(matrix: Array) -> Array:
    if matrix.flags.carray and matrix.dtype == _FLOAT:
        return matrix
    return np.array(matrix, _FLOAT, order="C")


def _by_kernel(kernel: Kernel, a: Array, b: Array, out: Array) -> None:
    """The kernel checks nothing. It takes the addresses of whole matrices, and their sizes."""
    (rows, shared), columns = a.shape, b.shape[1]
    if len(b) != shared or out.shape != (rows, columns):
        raise ValueError(f"Cannot multiply {a.shape} by {b.shape} into {out.shape}.")
    a, b, c = _row_by_row(a), _row_by_row(b), _row_by_row(out)
    kernel(addressof(_start(a)), addressof(_start(b)), addressof(_start(c)), rows, columns, shared)
    if c is not out:
        out[:] = c


def _in_browser(a: Array, b: Array, out: Array) -> Array:
    if a.size * b.shape[1] < _LEAST_FOR_KERNEL or not (kernel := _kernel()):
        return np.matmul(a, b, out)
    smaller, larger = (a, b) if a.size < b.size else (b, a)
    if larger.flags.fnc and larger.size > smaller.size + out.size:
        _by_kernel(kernel, b.T, a.T, out.T)  # (a b)ᵀ = bᵀ aᵀ, so that the larger needs no copy
    else:
        _by_kernel(kernel, a, b, out)
    return out


def product_for(multiplications: int) -> Product:
    """For products of up to this size. `product(a, b, c)` sets c = a @ b, where c shares no memory
    with the others."""
    return _in_browser if IN_BROWSER and multiplications >= _LEAST_FOR_KERNEL else np.matmul


def multiply(a: Array, b: Array) -> Array:
    """a @ b in a new array."""
    return product_for(a.size * b.shape[1])(a, b, np.empty((len(a), b.shape[1])))
