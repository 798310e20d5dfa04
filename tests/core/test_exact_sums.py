"""Float sums equal `math.fsum`, whatever the order and the partitions."""

import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kiteboxes.kernels.columns import aggregate_functions, exact_sums
from kiteboxes.kernels.columns.aggregation import Grouping
from kiteboxes.kernels.sql.totals import Operand
from kiteboxes.runtime import sizes
from tests import graphs

X = pl.col("x")
FLOATS = st.one_of(
    st.floats(-1e300, 1e300),
    st.sampled_from([0.1, 0.2, 0.3, -0.1, 1.0, 2.0**-53, 2.0**-106, -(2.0**-106), 1e16, -1e16]),
)


def in_every_way(frame):
    grouping = Grouping(["k"], {"x": aggregate_functions.total(Operand(X, pl.Float64()))})
    results = [frame.select("k", exact_sums.total(X).over("k")).unique("k")]
    for large_rows in ("0", "100"):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv(sizes.VARIABLE, large_rows)
            pieces = list(map(grouping.reduce, frame.iter_slices(3)))
            results += [grouping.at_once([frame]), grouping.merge(pieces)]
            results.append(grouping.merge([grouping.combine(pieces[:2]), *pieces[2:]]))
    return [dict(result.rows()) for result in results]


@settings(max_examples=100)
@given(st.lists(st.tuples(st.integers(0, 2), st.none() | FLOATS), min_size=1, max_size=12))
def test_sums_are_rounded_once(rows):
    expected = {}
    for key, _ in rows:
        values = [x for k, x in rows if k == key and x is not None]
        expected[key] = math.fsum(values) if values else None
    frame = pl.DataFrame(rows, {"k": pl.Int64, "x": pl.Float64}, orient="row")
    assert in_every_way(frame) == [expected] * 7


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
    assert repr(in_every_way(frame)) == repr([{0: expected}] * 7)
    assert repr(frame.select(exact_sums.total(X)).item()) == repr(expected)


@pytest.mark.parametrize("signs", [[1], [-1], [-1, 0, 1]])
@pytest.mark.parametrize("orders_of_magnitude", [0, 1, 8, 20, 40, 80])
def test_slices_leave_room_for_the_carries_of_many_values(monkeypatch, signs, orders_of_magnitude):
    random, size = np.random.default_rng(0), 2**14 - 1
    x = (2 - random.random(size) / 100) * random.choice(signs, size)
    x[::50] *= 10.0 ** -random.uniform(0, orders_of_magnitude, len(x[::50]))
    frame = pl.DataFrame({"k": np.arange(size) % 1000 == 0, "x": x})
    monkeypatch.setenv(sizes.VARIABLE, "0")
    grouping = Grouping(["k"], {"x": aggregate_functions.total(Operand(X, pl.Float64()))})
    expected = [math.fsum(frame.filter(k=key)["x"]) for key in (False, True)]
    assert grouping.at_once([frame])["x"].to_list() == expected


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
