"""Over 1,800 real tables, written as CSV: no row lost, no number changed, none refused."""

import numpy as np

import pycore
from tests.real_tables import real_tables


def numbers(column):
    return column.values if column.levels is None else [float(t or "nan") for t in column.texts()]


def test_every_table_reads_back():
    tables = asked = 0
    for name, frame in real_tables():
        table = pycore.read_table(frame.to_csv(index=False).encode())
        assert (table.rows, len(table.columns)) == frame.shape, name
        for column, (_, series) in zip(table.columns, frame.items(), strict=True):
            if series.dtype.kind in "fiu":
                expected = series.replace([np.inf, -np.inf], np.nan).to_numpy(float)
                assert np.array_equal(numbers(column), expected, equal_nan=True), (
                    name,
                    column.name,
                )
        tables += 1
        asked += any(notice.is_open for notice in table.notices)
    assert tables > 1_800
    assert asked < 0.07 * tables  # a false alarm is a fault too
