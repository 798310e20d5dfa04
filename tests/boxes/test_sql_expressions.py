"""Expressions and the boxes that take them. Expected values follow Spark's documentation."""

import hashlib
import re
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest

import kiteboxes as kb
from kiteboxes.query.functions import FUNCTIONS
from kiteboxes.query.functions.aggregating import AGGREGATES
from tests.graphs import edge_list, graph, table, values

ROW = {
    "i": [-7, None],
    "u": pl.Series([1, None], dtype=pl.UInt32),
    "f": [2.5, None],
    "s": ["Hello wörld", None],
    "n": [" 12.7", None],
    "big": ["9007199254740993", None],
    "v": [[3, 1, 3], None],
    "w": [["a", "b", "a", "c"], None],
    "d": [date(2024, 2, 29), None],
    "p": [{"x": 1}, None],
}
NULL_IN_NULL_OUT = {
    "i / 2": -3.5,
    "i / 0": None,
    "i div 2": -3,
    "i % 4": -3,
    "i % 0": None,
    "pmod(i, 4)": 1,
    "u - 2": -1,
    "-u": -1,
    "i * 1.5": -10.5,
    "i * 2000000000": -14_000_000_000,
    "(i & 3) | 4 ^ 0": 5,
    "n + 1": 13.7,
    "n > 12": True,
    "i = '-7'": True,
    "i in ('-7', '8')": True,
    "f in (1, 2.5)": True,
    "big = 9007199254740992": False,
    "cast(big as long)": 9007199254740993,
    "cast(n as int)": 12,
    "cast(s as double)": None,
    "cast(-f as int)": -2,
    "cast(f as decimal(4, 2))": Decimal("2.50"),
    "cast(v as array<string>)": ["3", "1", "3"],
    "boolean(string(u))": True,
    "f::string": "2.5",
    "(f / 2)::decimal(4, 2) * (f / 2)::decimal(4, 2)": Decimal("1.5625"),
    "cast(cast(u * 90 as timestamp) as long)": 90,
    "round(f)": 3.0,
    "bround(f)": 2.0,
    "round(i, -1)": -10,
    "round(f / 3, 2)": 0.83,
    "floor(f)": 2,
    "ceil(i)": -7,
    "pow(u + 1, -1)": 0.5,
    "ln(i)": None,
    "log(2, u * 8)": 3.0,
    "log2(u) + log10(u) + log(u) + atan2(0, u) + acos(u) + hypot(u, 0)": 1.0,
    "sqrt(abs(i) + 2) * sign(i)": -3.0,
    "s || i": "Hello wörld-7",
    "concat(s, null)": None,
    "upper(substr(s, -5))": "WÖRLD",
    "substring(s from 2 for 3)": "ell",
    "left(s, 2) || right(s, 1)": "Hed",
    "length(s)": 11,
    "instr(s, 'r')": 9,
    "position('z' in s)": 0,
    "lpad(i, 4, '0') || rpad(s, 2)": "00-7He",
    "trim(n)": "12.7",
    "trim(leading 'H' from s)": "ello wörld",
    "replace(s, 'l', '$0')": "He$0$0o wör$0d",
    "initcap(reverse(s))": "Dlröw Olleh",
    "s like 'H_llo%'": True,
    "s not like 'H.llo%'": True,
    "s like 'Hello!%' escape '!'": False,
    "s ilike 'hello%'": True,
    "s like left(s, 2) || '%'": True,
    's rlike "^H.l"': True,
    r"regexp_extract(n, '(\\d+)\\.(\\d)', 2)": "7",
    "regexp_replace(s, '(l+)', '<$1>')": "He<ll>o wör<l>d",
    "split(s, '[ e]')": ["H", "llo", "wörld"],
    "split_part(s, ' ', -1)": "wörld",
    "contains(s, 'o w') and startswith(s, 'H') and not endswith(s, 'H')": True,
    "size(v)": 3,
    "v[1]": 1,
    "v[3]": None,
    "v[-1]": None,
    "element_at(w, 2) || element_at(w, -1)": "bc",
    "slice(v, 2, 5)": [1, 3],
    "array_contains(v, 1.0)": True,
    "sort_array(v, false)": [3, 3, 1],
    "array_distinct(v)": [3, 1],
    "array_max(v) - array_min(v) + array_sum(v)": 9,
    "array_join(v, '+')": "3+1+3",
    "array_except(v, array(1))": [3],
    "concat(v, array(0))": [3, 1, 3, 0],
    "string_intersect(w, array('c', 'a'))": ["a", "a", "c"],
    "string_intersect(w, array('z'))": [],
    "hash(s, 'SECRET(x)')": hashlib.sha256("Hello wörldSECRET(x)".encode()).hexdigest().upper(),
    # Half of a WGS84 meridian, between antipodes on the equator.
    "round(geodistance(0, 0, u - 1, 180), 2)": 20003931.46,
    "p.x + p['x']": 2,
    "year(d) + extract(month from d) + hour(d)": 2026,
    "dayofweek(d)": 5,
    "d + 1": date(2024, 3, 1),
    "d - interval 1 year": date(2023, 2, 28),
    "d + interval '2 hours'": datetime(2024, 2, 29, 2),
    "d > '2024-02-28' and d = date '2024-02-29'": True,
    "datediff(date_add(d, 2), '2024-02-01')": 30,
    "date_format(d, 'dd/MM/yyyy HH:mm')": "29/02/2024 00:00",
    "to_date(date_format(d, 'd MMM yy'), 'd MMM yy')": date(2024, 2, 29),
    "to_timestamp(d || 'T10:00:00+01:00')": datetime(2024, 2, 29, 9),
    "date_trunc('month', d)": date(2024, 2, 1),
    "timestamp_seconds(unix_timestamp(d))": datetime(2024, 2, 29),
}
SEEING_NULLS = {
    "coalesce(i, f, 0)": [-7.0, 0.0],
    "nvl2(i, 'a', 'b')": ["a", "b"],
    "nullif(u, 1)": [None, None],
    "i <=> null": [False, True],
    "i is distinct from -7": [False, True],
    "f > 1 is not true": [False, True],
    "s is not null": [True, False],
    "if(f > 1, 1, 0)": [1, 0],
    "greatest(i, -9)": [-7, -9],
    "array(i, f)": [[-7.0, 2.5], [None, None]],
    "concat_ws('-', i, w, 'z')": ["-7-a-b-a-c-z", "z"],
    '"text"': ["text", "text"],
    "1 + 2 * (3 - (4 + 5 * (6 - 7)))": [9, 9],
    "array(1, 2)[u]": [2, None],
    "f - avg(f) + count(*)": [2.0, None],
    "collect_list(i) over (partition by u)": [[-7], []],
}
EXPRESSIONS = {**{e: [value, None] for e, value in NULL_IN_NULL_OUT.items()}, **SEEING_NULLS}


@pytest.mark.parametrize(("expression", "expected"), EXPRESSIONS.items(), ids=list(EXPRESSIONS))
def test_expression(partitioned_ws, expression, expected):
    found = values(table(partitioned_ws, ROW).derive_column(name="r", value=expression), "r")
    assert found == expected
    assert list(map(type, found)) == list(map(type, expected))


def test_row_wise_expressions_stay_partitioned():
    rows = table(kb.Workspace(engine=kb.Engine(disk_limit=0)), ROW)
    for expression in EXPRESSIONS.keys() - {"collect_list(i) over (partition by u)"}:
        steps = rows.derive_column(name="r", value=expression).explain()
        assert set(steps["placement"]) == {"partitioned"}, expression


def test_the_manual_lists_every_function():
    manual = (Path(__file__).parents[2] / "docs" / "sql.md").read_text()
    names = {name for name in [*FUNCTIONS, *AGGREGATES] if name.isidentifier()}
    assert names - set(re.findall(r"\w+", manual.lower())) == set()


def test_random_numbers_repeat(local_ws, partitioned_ws):
    one, five = (
        table(ws, {"x": range(200)}).sql("select rand() a, rand() b from input").to_polars()
        for ws in (local_ws, partitioned_ws)
    )
    assert one.equals(five)
    assert pl.concat([one["a"], one["b"]]).n_unique() == 400


def test_each_box_draws_its_own_random_numbers_unless_it_has_a_seed(local_ws):
    drawn = table(local_ws, {"x": range(200)})
    for name, value in {"a": "rand()", "b": "rand()", "c": "rand(7)", "d": "rand(7)"}.items():
        drawn = drawn.derive_column(name=name, value=value)
    frame = drawn.to_polars()
    assert not (frame["a"] == frame["b"]).any()
    assert (frame["c"] == frame["d"]).all()


def test_derive_attributes(ws):
    derived = (
        ws.create_example_graph()
        .derive_graph_attribute(output="top", expr="(select max(income) from vertices) / 2")
        .derive_vertex_attribute(output="share", expr="income / top")
        .derive_edge_attribute(output="gap", expr="(src$share - DST_share) * weight")
    )
    assert values(derived, "top", "graph_attributes") == [1000]
    assert values(derived, "share") == [1, None, 2, None]
    assert values(derived, "gap", "edge_attributes") == [None, None, 3, None]


def test_defined_attrs(local_ws):
    people = local_ws.create_example_graph()
    for strict, expected in {False: [1000, 0, 2000, 0], True: [1000, None, 2000, None]}.items():
        filled = people.derive_vertex_attribute(
            output="x", expr="coalesce(income, 0)", defined_attrs=strict
        )
        assert values(filled, "x") == expected


def test_a_name_of_both_a_vertex_and_a_graph_attribute(local_ws):
    both = graph(local_ws, 2, []).derive_graph_attribute(output="id", expr="`!vertex_count`")
    with pytest.raises(kb.BoxError, match=r"Write this\.id or graph_attributes\.id"):
        both.derive_vertex_attribute(output="x", expr="id")
    summed = both.derive_vertex_attribute(output="x", expr="this.id + graph_attributes.id")
    assert values(summed, "x") == [2, 3]


def test_deriving_on_an_empty_graph(partitioned_ws):
    empty = graph(partitioned_ws, 0, []).derive_edge_attribute(output="x", expr="src$id + count(*)")
    assert values(empty, "x", "edge_attributes") == []


def test_filter_a_graph(ws):
    edges = [(0, 0), (0, 1), (0, 1), (1, 2), (1, 0)]
    whole = graph(ws, 3, edges, vertex={"x": [1, 2, None]}, edge={"w": [1, 2, None, 4, 5]})
    kept = whole.filter_with_sql(vertex_filter="x > 0", edge_filter="w > 0 and src$x <= dst$x")
    assert edge_list(kept) == [(0, 0), (0, 1)]


def test_filter_transform_and_derive_column(ws):
    result = (
        table(ws, {"a b": [1, 2, None], "c": [4, 5, 6], "d": [7, 8, 9]})
        .filter_with_sql("`a b` > 1")
        .transform(new={"a b": "c", "c": "`a b`"})
        .derive_column(name="c", value="c * d")
    )
    assert list(result.to_polars().row(0, named=True).items()) == [("a b", 5), ("d", 8), ("c", 16)]


def test_errors_name_the_parameter(local_ws):
    people = local_ws.create_example_graph()
    with pytest.raises(kb.BoxError, match=r"'edge_filter'.*Did you mean 'weight'"):
        people.filter_with_sql(edge_filter="wieght > 1")
    with pytest.raises(kb.BoxError, match=r"For 'age'.*takes an array"):
        people.transform(new={"age": "size(age)"})
    with pytest.raises(kb.BoxError, match="A table has no vertices"):
        people.sql().filter_with_sql(vertex_filter="age > 1")
