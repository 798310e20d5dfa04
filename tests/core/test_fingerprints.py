"""A fingerprint follows the values and their order, and nothing else."""

import datetime
import decimal

import polars as pl
import pytest

from kiteboxes.kernels.columns import fingerprints

COLUMNS = [
    pl.Series([1, 0, None, 3]),
    pl.Series([1, 0, None, 3], dtype=pl.Int128),
    pl.Series([1.0, 0.0, None, -1.0]),
    pl.Series([True, False, None, True, False]),
    pl.Series(["a", "", None, "a long text that is kept apart"]),
    pl.Series(["a", "", None, "b"], dtype=pl.Categorical),
    pl.Series(["a", "", None, "b"], dtype=pl.Enum(["", "a", "b"])),
    pl.Series([b"a", b"", None, b"b"]),
    pl.Series([[1], [], None, [1, None]]),
    pl.Series([[1.0], [0.0], None, [None]], dtype=pl.Array(pl.Float64, 1)),
    pl.Series([{"a": ["x"]}, {"a": []}, None, {"a": ["y"]}]),
    pl.Series([datetime.date(2020, 1, day) if day else None for day in (1, 2, 0, 3)]),
    pl.Series([decimal.Decimal(text) if text else None for text in ("1.5", "0", "", "2")]),
]


def of(*parts):
    return fingerprints.combined(fingerprints.fingerprint(part, part.dtype) for part in parts)


@pytest.mark.parametrize("column", COLUMNS, ids=lambda column: str(column.dtype))
def test_partitions_play_no_part_and_order_does(column, monkeypatch):
    whole = of(column)
    for cut in range(len(column) + 1):
        assert of(column[:cut], column[cut:]) == whole
    for first in range(len(column) - 1):
        order = list(range(len(column)))
        order[first : first + 2] = first + 1, first
        assert of(column.gather(order)) != whole
    monkeypatch.setattr(fingerprints, "BATCH", 3)
    assert of(column) == whole
