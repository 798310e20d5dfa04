"""Each aggregator against plain Python."""

import datetime
import math
import statistics
from collections import Counter
from decimal import Decimal

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from kiteboxes.errors import KiteboxesError
from kiteboxes.operations.aggregators import UNWEIGHTED, WEIGHTED
from kiteboxes.runtime.sizes import LARGE_ROWS
from tests.graphs import graph, table, values

GROUPS = 4


def mode(xs):
    return min(statistics.multimode(xs))


def majority(share):
    return lambda xs: mode(xs) if xs.count(mode(xs)) >= share * len(xs) else ""


def elementwise(function):
    return lambda xs: [function(column) for column in zip(*xs, strict=True)]


ARITHMETIC = {
    "sum": sum,
    "average": statistics.fmean,
    "min": min,
    "max": max,
    "std_deviation": lambda xs: statistics.stdev(xs) if len(xs) > 1 else 0,
}
PLAIN = {
    **ARITHMETIC,
    **{f"elementwise_{name}": elementwise(function) for name, function in ARITHMETIC.items()},
    "median": statistics.median,
    "count": len,
    "count_distinct": lambda xs: len(set(xs)),
    "most_common": mode,
    "count_most_common": lambda xs: max(Counter(xs).values()),
    "majority_50": majority(0.5),
    "majority_100": majority(1),
    "first": lambda xs: xs[0],
    "vector": list,
    "set": lambda xs: sorted(set(xs)),
    "concatenate": lambda xs: [element for x in xs for element in x],
}
PLAIN_WEIGHTED = {
    "weighted_sum": lambda pairs: sum(x * w for x, w in pairs),
    "weighted_average": lambda pairs: (
        sum(x * w for x, w in pairs) / total if (total := sum(w for _, w in pairs)) else None
    ),
    "by_max_weight": lambda pairs: max(pairs, key=lambda pair: pair[1])[0],
    "by_min_weight": lambda pairs: min(pairs, key=lambda pair: pair[1])[0],
}
SMALL = st.integers(-2, 2)
KINDS = {
    "integer": (pl.Int8, SMALL.map(lambda i: i * 60)),
    "float": (pl.Float64, SMALL.map(lambda i: i / 2)),
    "boolean": (pl.Boolean, st.booleans()),
    "text": (pl.String, st.sampled_from(["", "a", "b"])),
    "date": (pl.Date, SMALL.map(lambda i: datetime.date(2020 + i, 1, 1))),
    "vector": (pl.List(pl.Int64), st.tuples(SMALL, SMALL)),
}


def rounded(value):
    if isinstance(value, list | tuple):
        return [rounded(item) for item in value]
    return round(value, 9) if isinstance(value, float) else value


def aggregate(ws, groups, column, names, weights=None):
    """The results of each aggregator, where row i is in `groups[i]`."""
    edge = {"x": column} | ({} if weights is None else {"w": weights})
    edges = graph(ws, GROUPS, [(group, 0) for group in groups], edge=edge)
    options = {"aggregate": {"x": names}, "direction": "outgoing edges", "prefix": ""}
    if weights is None:
        result = edges.aggregate_edge_attribute_to_vertices(**options).to_polars()
        return {name: result[f"x_{name}"].to_list() for name in names}
    result = edges.weighted_aggregate_edge_attribute_to_vertices(weight="w", **options).to_polars()
    return {name: result[f"x_{name}_by_w"].to_list() for name in names}


@pytest.fixture(params=["local_ws", "partitioned_ws"])
def either_ws(request):
    return request.getfixturevalue(request.param)


def rows_of(*columns):
    row = st.tuples(st.integers(0, GROUPS - 2), *(st.none() | column for column in columns))
    return st.just([]) | st.lists(row, min_size=9, max_size=24)


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=3)
@given(data=st.data())
def test_unweighted(either_ws, kind, data):
    dtype, value = KINDS[kind]
    rows = data.draw(rows_of(value))
    column = pl.Series([list(x) if type(x) is tuple else x for _, x in rows], dtype=dtype)
    names = [name for name, named in UNWEIGHTED.items() if named.fits(column.dtype)]
    groups = [[x for to, x in rows if to == i and x is not None] for i in range(GROUPS)]
    for name, found in aggregate(either_ws, [to for to, _ in rows], column, names).items():
        assert rounded(found) == rounded([PLAIN[name](xs) if xs else None for xs in groups]), name


def test_integers_that_differ_only_in_their_high_bits_are_distinct(local_ws):
    found = aggregate(local_ws, [0, 0, 0], pl.Series([1, 1 + 2**32, 1]), ["count_distinct"])
    assert found["count_distinct"][0] == 2


@pytest.mark.parametrize(
    ("kind", "weight_dtype"), [("integer", pl.Int64), ("float", pl.Int64), ("text", pl.Float64)]
)
@settings(max_examples=3)
@given(data=st.data())
def test_weighted(either_ws, kind, weight_dtype, data):
    dtype, value = KINDS[kind]
    rows = data.draw(rows_of(value, SMALL))
    frame = pl.DataFrame(rows, {"to": pl.Int64, "x": dtype, "w": weight_dtype}, orient="row")
    names = [name for name, named in WEIGHTED.items() if named.fits(frame["x"].dtype)]
    groups = [[r[1:] for r in rows if r[0] == i and None not in r] for i in range(GROUPS)]
    for name, found in aggregate(either_ws, frame["to"], frame["x"], names, frame["w"]).items():
        expected = [PLAIN_WEIGHTED[name](pairs) if pairs else None for pairs in groups]
        assert rounded(found) == rounded(expected), name


def test_integer_sums_are_exact_even_where_a_partial_sum_is_beyond_64_bits(either_ws):
    column = [2**62, 2**62, 2**62, -(2**62), -(2**62), 1]
    assert aggregate(either_ws, [0] * 6, column, ["sum"])["sum"][0] == 2**62 + 1
    weighted = aggregate(either_ws, [0] * 6, column, ["weighted_sum"], [1] * 6)
    assert weighted["weighted_sum"][0] == 2**62 + 1


@pytest.mark.parametrize(
    ("column", "weights"),
    [
        ([2**62] * 4, None),
        (pl.Series([2**63, 0, 0, 0], dtype=pl.UInt64), None),
        (pl.Series([2**126] * 4, dtype=pl.Int128), None),
        ([2**40] * 4, [2**40] * 4),
        ([-(2**63)] * 4, [-(2**63)] * 4),
    ],
)
def test_integer_sums_never_wrap(either_ws, column, weights):
    with pytest.raises(KiteboxesError, match="too large for a 64-bit integer"):
        aggregate(either_ws, [0] * 4, column, ["weighted_sum" if weights else "sum"], weights)


def test_decimal_sums_are_exact(either_ws):
    found = aggregate(either_ws, [0] * 3, [Decimal("0.1")] * 3, ["sum", "average"])
    assert (found["sum"][0], found["average"][0]) == (Decimal("0.3"), pytest.approx(0.1))


def test_nan_spreads(either_ws):
    found = aggregate(either_ws, [0, 0, 0], [1.0, math.nan, 2.0], list(ARITHMETIC))
    assert all(math.isnan(column[0]) for column in found.values())


def test_deviation_is_accurate_far_from_zero(either_ws):
    found = aggregate(either_ws, [0] * 3, [1e12 + 1, 1e12 + 2, 1e12 + 3], ["std_deviation"])
    assert found["std_deviation"][0] == 1


def test_elementwise_keeps_empty_vectors_and_undefined_elements_in_place(either_ws):
    found = aggregate(
        either_ws,
        [0, 0, 1],
        [[None, 1, 5], [None, 2, None], []],
        ["elementwise_sum", "concatenate"],
    )
    assert found["elementwise_sum"] == [[None, 3, 5], [], None, None]
    assert found["concatenate"] == [[None, 1, 5, None, 2, None], [], None, None]


def test_elementwise_refuses_unequal_lengths(either_ws):
    with pytest.raises(KiteboxesError, match=r"the lengths \[1, 2\]"):
        aggregate(either_ws, [0, 0], [[1], [1, 2]], ["elementwise_max"])


def test_choices_follow_the_type(local_ws):
    with pytest.raises(KiteboxesError, match=r"For 'name'.*aggregator 'sum'.*'majority_50'"):
        local_ws.create_example_graph().aggregate_on_neighbors(aggregate={"name": ["sum"]})


def test_names_without_a_suffix(local_ws):
    example = local_ws.create_example_graph()
    oldest = example.aggregate_on_neighbors(aggregate={"age": "max"}, add_suffix=False)
    assert values(oldest, "neighborhood_age") == [50.3, 50.3, 20.3, None]
    with pytest.raises(KiteboxesError, match="Two results would be named 'neighborhood_age'"):
        example.aggregate_on_neighbors(aggregate={"age": ["min", "max"]}, add_suffix=False)


def test_large_inputs_take_the_dense_paths_to_the_same_results(local_ws):
    size = LARGE_ROWS + 1
    row = pl.int_range(size)
    rows = pl.select(src=row * 7 % 1000, dst=row % 1001, x=row * 31 % 1009 - 500)
    rows = rows.with_columns(text=pl.col("x").cast(pl.String), pair=pl.concat_list("x", "dst"))
    chosen = {"x": ["sum", "min", "max", "count"], "text": ["vector", "first"], "pair": ["vector"]}
    expected = rows.group_by("src").agg(
        x_sum=pl.sum("x"),
        x_min=pl.min("x"),
        x_max=pl.max("x"),
        x_count=pl.len(),
        text_vector="text",
        text_first=pl.first("text"),
        pair_vector="pair",
    )
    expected = expected.sort("src").drop("src")
    found = (
        table(local_ws, rows)
        .use_table_as_graph(src="src", dst="dst")
        .aggregate_edge_attribute_to_vertices(
            aggregate=chosen, direction="outgoing edges", prefix=""
        )
        .to_polars(columns=expected.columns)
    )
    assert_frame_equal(found.head(1000), expected, check_dtypes=False)
    assert set(found.row(1000)) == {None}


def test_a_long_vector_keeps_integers_of_128_bits(local_ws, monkeypatch):
    monkeypatch.setenv("KITEBOXES_LARGE_ROWS", "0")
    huge = pl.Series([2**70, 1], dtype=pl.Int128)
    pair = graph(local_ws, 2, [(0, 1), (0, 1)], edge={"x": huge})
    merged = pair.merge_parallel_edges(aggregate={"x": ["vector"]})
    assert values(merged, "x_vector", "edge_attributes") == [[2**70, 1]]
