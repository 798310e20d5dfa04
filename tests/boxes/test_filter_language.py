import datetime as dt
import math
import operator
from decimal import Decimal
from fractions import Fraction

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kiteboxes as kb
from kiteboxes.boxes.shared.filter_language import MOST_CHARACTERS, MOST_NESTING, filter_expression
from kiteboxes.boxes.shared.literals import literal

BIG = 2**53
NOON = dt.datetime(2024, 1, 1, 12)
COLUMNS = {
    "int": pl.Series([1, 2, 3, None, BIG, BIG + 1]),
    "byte": pl.Series([0, 255, None], dtype=pl.UInt8),
    "float": pl.Series([0.1, 2.0, math.nan, None, math.inf]),
    "float32": pl.Series([0.1, 2.0], dtype=pl.Float32),
    "decimal": pl.Series([Decimal("0.10"), Decimal("2.55"), None]),
    "text": pl.Series(["Adam", "Isolated Joe", "", None, 'a,"b"\\', "*", "15"]),
    "enum": pl.Series(["low", "high", None], dtype=pl.Enum(["low", "high"])),
    "bool": pl.Series([True, False, None]),
    "date": pl.Series([dt.date(2024, 1, 1), dt.date(2024, 2, 1), None]),
    "moment": pl.Series([NOON, dt.datetime(2024, 1, 2)]).dt.cast_time_unit("ns"),
    "zoned": pl.Series([NOON]).dt.replace_time_zone("Europe/Budapest"),
    "time": pl.Series([dt.time(9), dt.time(17, 30)]),
    "span": pl.Series([dt.timedelta(seconds=1.5), dt.timedelta(hours=1)]),
    "vector": pl.Series([[1.0, 5.0], [4.0, 6.0], [], None, [4.0, None]]),
    "array": pl.Series([[1, 2], [3, 4], None], dtype=pl.Array(pl.Int64, 2)),
    "words": pl.Series([["a", "b"], ["c"]]),
    "nested": pl.Series([[[1], [2, 3]], [[1]]]),
    "struct": pl.Series([{"a": 1}, None]),
    "null": pl.Series([None]),
}


def passing(column, text):
    expression = filter_expression(text, column.dtype)
    assert expression.meta.is_row_separable(schema={"value": column.dtype})
    passed = column.to_frame("value").with_columns(passed=expression)["passed"]
    assert (passed.dtype, passed.null_count()) == (pl.Boolean, 0)
    return passed.arg_true().to_list()


@pytest.mark.parametrize(
    ("column", "text", "rows"),
    [
        ("int", " ", [0, 1, 2, 3, 4, 5]),
        ("int", "*", [0, 1, 2, 4, 5]),
        ("int", "!*", []),
        ("int", 2, [1]),
        ("int", "== 2.0 ", [1]),
        ("int", "!=2", [0, 2, 4, 5]),
        ("int", "1, 3, 2.5, 1e99", [0, 2]),
        ("int", "2.5", []),
        ("int", BIG + 1, [5]),
        ("int", f">{BIG}", [5]),
        ("int", "[1,3)", [0, 1]),
        ("int", "( 1 , 3 ]", [1, 2]),
        ("int", "!(-inf,2.5)", [2, 4, 5]),
        ("byte", ">-1", [0, 1]),
        ("byte", ">=1e999999999", []),
        ("byte", ">1e-999999999", [1]),
        ("float", ">1", [1, 4]),
        ("float", "!NaN", [0, 1, 4]),
        ("float", "0.1,NaN", [0, 2]),
        ("float32", 0.1, [0]),
        ("decimal", "(0.1,2.551)", [1]),
        ("text", '== "Adam"', [0]),
        ("text", "== Adam", [0]),
        ("text", "Adam ", []),
        ("text", "!Isolated Joe", [0, 2, 4, 5, 6]),
        ("text", '""', [2]),
        ("text", r'"a,\"b\"\\" , "*"', [4, 5]),
        ("text", "[A,J)", [0, 1]),
        ("text", "regex(^(Ad|Is)[a-z]+)", [0, 1]),
        ("text", r'regexp("\d")', [6]),
        ("text", 15, [6]),
        ("enum", "high,absent", [1]),
        ("bool", False, [1]),
        ("bool", "!TRUE", [1]),
        ("date", "[2024-01-01,2024-02-01)", [0]),
        ("moment", ">2024-01-01 12:00", [1]),
        ("moment", "<9999-01-01", [0, 1]),
        ("zoned", "2024-01-01 12:00", [0]),
        ("zoned", "2024-01-01T11:00Z", [0]),
        ("time", ">=17:30", [1]),
        ("span", "<=1.5", [0]),
        ("vector", "all(>3)", [1, 2]),
        ("vector", "∃([5,6))", [0]),
        ("vector", "!some(1,6)", [2, 4]),
        ("vector", "(0,5), [5,6)", [0]),
        ("vector", "!(0,5), [5,6)", [1, 2, 4]),
        ("array", "exists(4)", [1]),
        ("words", "forall(regex([ab]))", [0]),
        ("nested", "any(all(>1))", [0]),
        ("struct", "*", [0]),
    ],
)
def test_meaning(column, text, rows):
    assert passing(COLUMNS[column], text) == rows


@pytest.mark.parametrize(
    ("column", "text", "message"),
    [
        ("int", "abc", "'abc' is not a number"),
        ("int", ">1,2", "cannot be read"),
        ("int", "[1,2", "cannot be read"),
        ("int", "regex(1)", "Only text"),
        ("int", "any(1)", "Only a vector"),
        ("float", ">NaN", "above or below NaN"),
        ("text", "regex((?=a))", "not a regular expression: look-around"),
        ("text", "\ud800", "not valid Unicode"),
        ("date", "31/12/2024", "not a date such as"),
        ("moment", "2024-01-01T00:00Z", "has a time zone"),
        ("vector", ">1", "For a vector"),
        ("struct", "1", "of type Struct"),
        ("int", "!" * (MOST_NESTING + 1) + "1", "nested at most 16"),
        pytest.param("text", "a" * (MOST_CHARACTERS + 1), "100,000 characters", id="long"),
    ],
)
def test_errors(column, text, message):
    with pytest.raises(kb.KiteboxesError, match=message):
        passing(COLUMNS[column], text)


def test_a_list_at_the_length_limit():
    assert passing(COLUMNS["int"], "2," * (MOST_CHARACTERS // 2 - 1) + "3") == [1, 2]


SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}


@settings(max_examples=150)
@given(st.integers(-(2**64), 2**64), st.sampled_from(["", ".5"]), st.sampled_from(list(SIGNS)))
def test_integers_are_compared_exactly(whole, fraction, sign):
    near = [min(max(whole + step, -(2**63)), 2**63 - 1) for step in (-1, 0, 1)]
    expected = [i for i, n in enumerate(near) if SIGNS[sign](n, Fraction(f"{whole}{fraction}"))]
    assert passing(pl.Series(near), f"{sign}{whole}{fraction}") == expected


PIECES = [*'!*=<>,()[]"\\ .-1a\0\n', "any(", "all(", "regex(", "1e400", "nan", "2024-01-01", "true"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=7).map("".join) | st.text(max_size=9))
def test_any_text_gives_an_answer_or_a_clear_error(text):
    for column in COLUMNS.values():
        try:
            rows = passing(column, text)
        except kb.KiteboxesError:
            continue
        assert not text.strip() or column.gather(rows).null_count() == 0


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*PIECES, "9" * 20, "inf", "12:00"]), max_size=3).map("".join))
def test_any_text_gives_one_value_or_a_clear_error(text):
    for column in COLUMNS.values():
        try:
            value = literal(text, column.dtype)
        except kb.KiteboxesError:
            continue
        assert (len(value), value.null_count()) == (1, 0)


@pytest.mark.parametrize("text", ["9" * 37, "-" + "9" * 39, "1e36", "inf"])
def test_numbers_beyond_a_type_widen_it(text):
    for name in ("byte", "int", "decimal"):
        assert float(literal(text, COLUMNS[name].dtype).item()) == float(text)


@pytest.mark.parametrize("zone", [None, "America/New_York"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2024-02-29", [1, 2, 3]),
        ("!2024-02-29", [0, 4]),
        ("2024-02-28,2024-02-29 12:00", [0, 2]),
        ("[2024-02-01,2024-02-29]", [0, 1, 2, 3]),
        ("(2024-02-28,2024-03-01)", [1, 2, 3]),
        ("<2024-02-29", [0]),
        ("<=2024-02-29", [0, 1, 2, 3]),
        (">2024-02-29", [4]),
        (">=2024-02-29", [1, 2, 3, 4]),
        ("<=2024-02-29 00:00", [0, 1]),
        ("<=9999-12-31", [0, 1, 2, 3, 4]),
    ],
)
def test_a_day_stands_for_all_of_it(text, expected, zone):
    times = ["02-28 23:59", "02-29 00:00", "02-29 12:00", "02-29 23:59", "03-01 00:00"]
    value = pl.Series("value", [f"2024-{time}" for time in times]).str.to_datetime(time_zone=zone)
    passed = value.to_frame().select(filter_expression(text, value.dtype)).to_series()
    assert passed.arg_true().to_list() == expected
