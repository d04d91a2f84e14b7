"""Runs in the page's editor: the product with SIMD, against NumPy's own."""

from itertools import product as combinations

import numpy as np

import pycore
from pycore.backends.numpy import product as module

random, kernel, calls = np.random.default_rng(0), module._kernel(), []
module._kernel = lambda: lambda *arguments: calls.append(kernel(*arguments))


def read_only(matrix):
    copy = matrix.copy()
    copy.flags.writeable = False
    return copy


LAYOUTS = (
    np.copy,
    np.asfortranarray,
    read_only,
    lambda m: np.repeat(m, 3, axis=1)[:, ::3],
    lambda m: m[::-1].copy()[::-1],
    lambda m: np.append(0.0, m)[1:].reshape(m.shape),  # not on a vector's boundary
)
SHAPES = [(1, 10_007, 1), (1, 101, 103), (103, 101, 1), (101, 1, 103), (2, 1_699, 3), (5, 3, 701)]
SHAPES += [(rows, 67, columns) for rows in (13, 14, 15, 16) for columns in (17, 18, 19, 20)]


def check(a, b, out):
    wanted, size = np.einsum("ik,kj->ij", a, b), np.abs(a) @ np.abs(b)
    assert module.product_for(10**9)(a, b, out) is out
    assert np.all(np.abs(out - wanted) <= 1e-14 * size), (a.shape, b.shape, a.strides, b.strides)


for rows, shared, columns in SHAPES:
    a, b = random.normal(size=(rows, shared)), random.normal(size=(shared, columns))
    for first, second in combinations(LAYOUTS, LAYOUTS):
        fenced = np.full(rows * columns + 8, 7.0)
        check(first(a), second(b), fenced[4:-4].reshape(rows, columns))
        assert np.all(fenced[:4] == 7)
        assert np.all(fenced[-4:] == 7)
    check(a, b, np.empty((columns, rows)).T)
    check((a > 0).astype(np.int32), b.astype(np.float32), np.empty((rows, 2 * columns))[:, ::2])
assert len(calls) == 38 * len(SHAPES)

# Divergence is noticed by what is not finite, so a zero must not hide an infinity.
b[3, 5], a[0, 3] = np.inf, 0
assert np.isnan(module.multiply(a, b)[0, 5])

# JavaScript takes an address past 2 GB for a negative number.
memory = [np.empty(2**26) for _ in range(5)]
highest = max(memory, key=lambda block: block.ctypes.data)[-3 * 900 :].reshape(3, 30, 30)
assert highest.ctypes.data > 2**31
highest[:2] = random.normal(size=(2, 30, 30))
check(*highest)
del memory, highest

calls.clear()
network = pycore.train("diabetes", "Diabetes", hidden=[67, 33], batch_size=101, epochs=4)
assert len(calls) > 500
network.save("network.json")
print("All", "agree")
