"""The tables that generated queries read: ordinary values beside awkward ones."""

import functools
import random
from datetime import UTC, date, datetime
from decimal import Decimal
from math import inf, nan

import polars as pl

ZONE = "America/New_York"
ROWS = 24

_SMALL = [0, 1, -1, 2, 3, -3, 5, 7, -7, 10, 12, 2, 1]
_WHOLE = [0, 1, -1, 15, 25, -25, 49, 98, 365, -1250, 86400, 20240131, 3, 7]
_EXTREME = [2**63 - 1, -(2**63), 2**53 + 1, -(2**53) - 1, 2**31, -(2**31) - 1, 0, 1, -1]
_PLAIN = [0.0, 1.0, -1.0, 0.5, 2.5, -2.5, 0.1, 0.07, 1.005, 2.675, -7.125, 49.0, 1234.5678, 0.3]
_ODD = [nan, nan, inf, -inf, -0.0, 0.0, 1e300, -1e-300, 1e7, 1e-4, 1e18, 0.001, 1.5, -1.0]
_MONEY = ["0.00", "0.05", "0.07", "-0.07", "1.50", "2.50", "-2.50", "7.13", "99999999.99", "49.00"]
_FINE = ["0.000000000000000001", "1.5", "-7.125", "123456.789", "100", "0", "0.333333333333333333"]
_TEXT = [
    "", " ", "a", "abc", "Ann Lee", "  padded ", "a,b,,c", "ÁRVÍZ tűrő", "straße", "日本語", "😀 x",
    "e\u0301a", "50%_off", "a.b\\c", "$1", "o'neil mc-x", "aaa", "tab\there", "b", "A", "l",
]  # fmt: skip
_NUMERALS = [
    "1", " 12 ", "-7", "+3", "007", "1.5", "-2.5", ".5", "5.", "1e3", "7.125", "NaN", "-Infinity",
    "inf", "", "x", "1,000", "9007199254740993", "true", "N", "0", "1d", "\t4\n",
]  # fmt: skip
_TIMES_AS_TEXT = [
    "2024-02-29", "2023-02-29", "2024-1-5", "2024-03", "2024", "2024-12-31 20:00:00", "20240131",
    "2024-03-10T02:30:00", "2024-11-03 01:30:00.25", " 2020-06-15 ", "2024-01-31 7:05", "24-01-02",
    "2024-01-31T23:00:00Z", "2024-01-31 23:00:00+09:00", "31/01/2024", "2024-01-31x", "",
    "2024-01-31 24:00:00", "1969-12-31 23:59:59.9999999", "2024-01-31 10", "2016-12-31 23:59:60",
]  # fmt: skip
_JSON = [
    '{"a": 1, "b": {"c": "x"}}', '{"a": [1, 2, {"c": null}]}', '{"a": "é", "b": true}', "{", "",
    '{"a": null}', '{"a": 1.5, "b": {}}', "[1, 2]",
]  # fmt: skip
_DATES = [
    date(2024, 2, 29), date(2024, 1, 31), date(2023, 12, 31), date(2024, 12, 30), date(1970, 1, 1),
    date(1969, 12, 31), date(2021, 1, 3), date(2024, 3, 10), date(2024, 11, 3), date(1900, 3, 1),
    date(2090, 6, 15),
]  # fmt: skip
_TIMESTAMPS = [
    datetime(2024, 2, 29), datetime(2024, 1, 31, 23, 59, 59, 999999), datetime(2025, 1, 1, 1),
    datetime(1969, 12, 31, 23, 59, 58, 500000), datetime(2024, 3, 10, 7, 30),
    datetime(2024, 3, 9, 7, 30), datetime(2024, 11, 3, 5, 30), datetime(2024, 11, 3, 6, 30),
    datetime(2024, 11, 2, 5, 30), datetime(2021, 1, 3, 12, 0, 7, 120000), datetime(1970, 1, 1),
]  # fmt: skip
_INSTANTS = [moment.replace(tzinfo=UTC) for moment in _TIMESTAMPS]
_INTEGER_LISTS = [[], [1], [3, 1, 3], [None], [2, None, 1, None], [-7, 0, 7, 12], [1, 2]]
_TEXT_LISTS = [[], [""], ["a", "b", "a"], [None, "b"], ["é", "Z", "abc"], [None]]
_FLOAT_LISTS = [[], [nan, 1.5], [0.5, None, -inf], [nan, nan], [2.5, 1.0, 2.5]]

COLUMNS = {
    "k": (pl.Int64, _SMALL),
    "m": (pl.Int32, _SMALL),
    "i": (pl.Int64, _WHOLE),
    "j": (pl.Int64, _WHOLE),
    "big": (pl.Int64, _EXTREME),
    "x": (pl.Float64, _PLAIN),
    "y": (pl.Float64, _PLAIN),
    "odd": (pl.Float64, _ODD),
    "price": (pl.Decimal(10, 2), list(map(Decimal, _MONEY))),
    "fine": (pl.Decimal(38, 18), list(map(Decimal, _FINE))),
    "s": (pl.String, _TEXT),
    "r": (pl.String, _TEXT),
    "numeral": (pl.String, _NUMERALS),
    "stamp": (pl.String, _TIMES_AS_TEXT),
    "doc": (pl.String, _JSON),
    "pattern": (pl.String, ["a", "^A", "[a-c]+", "l+", "b|c", ",", "\\s"]),
    "p": (pl.Boolean, [True, False]),
    "q": (pl.Boolean, [True, False]),
    "d": (pl.Date, _DATES),
    "e": (pl.Date, _DATES),
    "t": (pl.Datetime("us"), _TIMESTAMPS),
    "u": (pl.Datetime("us"), _TIMESTAMPS),
    "z": (pl.Datetime("us", ZONE), _INSTANTS),
    "zz": (pl.Datetime("us", ZONE), _INSTANTS),
    "v": (pl.List(pl.Int64), _INTEGER_LISTS),
    "vv": (pl.List(pl.Int64), _INTEGER_LISTS),
    "w": (pl.List(pl.String), _TEXT_LISTS),
    "f": (pl.List(pl.Float64), _FLOAT_LISTS),
}


@functools.cache
def tables(seed):
    """Each column has each of its values and a null. The seed decides which meet in a row."""
    draw = random.Random(seed)
    columns = [pl.Series("id", range(ROWS))]
    for name, (dtype, values) in COLUMNS.items():
        cells = [*values, None]
        cells += draw.choices(cells, k=ROWS - len(cells))
        columns.append(pl.Series(name, draw.sample(cells, ROWS), dtype))
    return {"one": pl.DataFrame(columns)}
