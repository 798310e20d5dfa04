"""The shapes of the TPC-H queries give DuckDB's rows, and hold no join that is only aggregated."""

import duckdb
import pytest

from tests.boxes import tpch
from tests.graphs import table

TABLES = tpch.tables()
PLUGS = ("two", "three", "four", "five", "six", "seven", "eight")


@pytest.fixture(scope="module")
def database():
    with duckdb.connect(config={"threads": 1}) as connection:
        for name, frame in TABLES.items():
            connection.from_arrow(frame.to_arrow()).create(name)
        yield connection


def planned(ws, number):
    first, *others = (table(ws, frame) for frame in TABLES.values())
    inputs = dict(zip(PLUGS, others, strict=True))
    return first.sql(tpch.QUERIES[number], **inputs, input_names=list(TABLES))


def check(result, number, database):
    expected = database.execute(tpch.QUERIES[number]).fetchall()
    assert expected
    assert None not in expected[0]
    rows = result.to_polars().rows()
    assert len(rows) == len(expected)
    for row, wanted in zip(rows, expected, strict=True):
        assert list(row) == [pytest.approx(v, rel=1e-12) if type(v) is float else v for v in wanted]


@pytest.mark.parametrize("number", tpch.QUERIES)
def test_queries_agree_with_duckdb(local_ws, database, number):
    result = planned(local_ws, number)
    if number not in (2, 15, 16, 18, 20):  # These list joined rows, or look values up for IN.
        assert "join_rows" not in result.explain()["operation"]
    check(result, number, database)


@pytest.mark.parametrize("number", [5, 21])
def test_queries_agree_in_every_domain(ws, database, number):
    check(planned(ws, number), number, database)
