"""The one rule for unifying types."""

from datetime import UTC, date, datetime
from decimal import Decimal

import polars as pl
import pytest

import kiteboxes as kb
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.columns.dtypes import cast_exactly, common_dtype
from tests.graphs import values

BIG = 2**53 + 1


def unified(*columns):
    dtype = common_dtype(column.dtype for column in columns)
    return pl.concat(cast_exactly(column, dtype, "x") for column in columns).to_list()


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (pl.Series([-1], dtype=pl.Int8), pl.Series([2**64 - 1], dtype=pl.UInt64)),
        (pl.Series([2**53, None]), pl.Series([0.5])),
        (pl.Series([BIG]), pl.Series([Decimal("0.25")])),
        (pl.Series([Decimal("1.5")]), pl.Series([Decimal("0.125")])),
        (pl.Series([None]), pl.Series([[1]])),
        (pl.Series(["a"], dtype=pl.Categorical), pl.Series(["b"])),
        (pl.Series([[1, 2], [], None]), pl.Series([[0.5]])),
        (pl.Series([[]]), pl.Series([["a"]])),
        (
            pl.Series([datetime(2024, 1, 1, tzinfo=UTC)]).dt.convert_time_zone("Asia/Tokyo"),
            pl.Series([datetime(2024, 1, 2, tzinfo=UTC)]).dt.cast_time_unit("ms"),
        ),
    ],
)
def test_values_stay_what_they_were(a, b):
    assert unified(a, b) == a.to_list() + b.to_list()


def test_a_date_is_its_midnight_and_records_get_all_fields():
    noon = datetime(2024, 1, 2, 12)
    assert unified(pl.Series([date(2024, 1, 1)]), pl.Series([noon])) == [datetime(2024, 1, 1), noon]
    records = unified(pl.Series([{"a": 1}, None]), pl.Series([{"b": "x", "a": 0.5}]))
    assert records == [{"a": 1, "b": None}, None, {"a": 0.5, "b": "x"}]


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ([BIG], [0.5]),
        ([2**63 - 1], [0.5]),
        ([[BIG]], [[0.5]]),
        ([{"a": [BIG]}], [{"a": [0.5]}]),
        ([Decimal("0.12345678901234567891")], [0.5]),
        ([datetime(9999, 1, 1)], pl.Series([0]).cast(pl.Datetime("ns"))),
    ],
)
def test_a_value_that_would_change_is_refused(a, b):
    with pytest.raises(KiteboxesError, match="cannot be held exactly"):
        unified(pl.Series(a), pl.Series(b))


@pytest.mark.parametrize(
    "dtypes",
    [
        [pl.Int64(), pl.String()],
        [pl.Int64(), pl.Boolean()],
        [pl.Int64(), pl.Date()],
        [pl.Datetime("us"), pl.Datetime("us", "UTC")],
        [pl.List(pl.Int64), pl.Int64()],
        [pl.List(pl.Int64), pl.List(pl.String)],
    ],
)
def test_different_kinds_share_no_type(dtypes):
    assert common_dtype(dtypes) is None


def test_adding_graph_text_rounds_no_weight(local_ws, tmp_path):
    for name, weight in {"big": BIG, "small": 3, "half": 0.5}.items():
        (tmp_path / name).write_text(f"1 2 {weight}\n")
    big, small = (local_ws.import_graph_text(tmp_path / name) for name in ("big", "small"))
    assert values(small.add_graph_text(tmp_path / "half"), "weight", "edge_attributes") == [3, 0.5]
    with pytest.raises(kb.BoxError, match=f"{BIG} that cannot be held exactly"):
        big.add_graph_text(tmp_path / "half").to_polars("edges")
