"""Float sums equal `math.fsum`, whatever the order and the partitions."""

import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kiteboxes.kernels.columns import exact_sums
from tests import graphs

X = pl.col("x")
FLOATS = st.one_of(
    st.floats(-1e300, 1e300),
    st.sampled_from([0.1, 0.2, 0.3, -0.1, 1.0, 2.0**-53, 2.0**-106, -(2.0**-106), 1e16, -1e16]),
)


def in_every_way(frame):
    whole = frame.group_by("k").agg(exact_sums.total(X))
    pieces = [piece.group_by("k").agg(exact_sums.partial(X)) for piece in frame.iter_slices(3)]
    merged = pl.concat(pieces).group_by("k").agg(exact_sums.merged(X))
    over = frame.select("k", exact_sums.total(X).over("k")).unique("k")
    return [dict(result.rows()) for result in (whole, merged, over)]


@settings(max_examples=150)
@given(st.lists(st.tuples(st.integers(0, 2), st.none() | FLOATS), min_size=1, max_size=12))
def test_sums_are_rounded_once(rows):
    expected = {}
    for key, _ in rows:
        values = [x for k, x in rows if k == key and x is not None]
        expected[key] = math.fsum(values) if values else None
    frame = pl.DataFrame(rows, {"k": pl.Int64, "x": pl.Float64}, orient="row")
    assert in_every_way(frame) == [expected] * 3


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1.0, 2.0**-53, 2.0**-200], 1 + 2.0**-52),
        ([1.0, 2.0**-53, -(2.0**-200)], 1.0),
        ([1e100, 1.0, -1e100, 1e-100], 1.0),
        ([1.0, math.inf, 2.0, 3.0], math.inf),
        ([1e308, 1e308, 1.0], math.inf),
        ([math.inf, 1.0, 2.0, -math.inf], math.nan),
        ([1.0, 2.0, 3.0, math.nan], math.nan),
        ([5e-324, 5e-324], 1e-323),
    ],
)
def test_hard_sums(values, expected):
    frame = pl.DataFrame({"k": 0, "x": values})
    assert repr(in_every_way(frame)) == repr([{0: expected}] * 3)
    assert repr(frame.select(exact_sums.total(X)).item()) == repr(expected)


@pytest.mark.parametrize("spread", [0, 30])
def test_aggregating_boxes_give_the_same_bits_in_every_domain(ws, spread):
    random = np.random.default_rng(0)
    keys, weights = random.integers(0, 5, 400), random.random(400)
    x = random.choice([0.1, 0.7, 1.9], 400) * 10.0 ** random.integers(-spread, spread + 1, 400)
    graph = graphs.graph(ws, 400, [], vertex={"k": keys, "x": x, "w": weights})
    merged = graph.merge_vertices_by_attribute(key="k", aggregate={"x": ["sum", "average"]})
    sums = [math.fsum(x[keys == k]) for k in range(5)]
    assert graphs.values(merged, "x_sum") == sums
    assert graphs.values(merged, "x_average") == list(sums / np.bincount(keys))
    whole = graph.weighted_aggregate_vertex_attribute_globally(
        weight="w", aggregate={"x": ["weighted_average"]}
    )
    [average] = whole.to_polars("graph_attributes").select(pl.col("^x_.*$")).row(0)
    assert average == math.fsum(x * weights) / math.fsum(weights)
