"""The boxes that aggregate and merge, against LynxKite's results and brute force."""

from collections import Counter

import polars as pl
import pytest
from hypothesis import given, settings

from kiteboxes.errors import KiteboxesError
from tests.graphs import edge_list, graph, multigraphs, values
from tests.segmented import example_components, links_of, segmented


def about(*numbers):
    """LynxKite's tests round to whole numbers."""
    return [None if number is None else pytest.approx(number, abs=0.5001) for number in numbers]


def scalars(handle):
    row = handle.to_polars("graph_attributes").row(0, named=True)
    return {name: value for name, value in row.items() if name[0] != "!" and name != "greeting"}


def test_degree(ws):
    degrees = ws.create_example_graph().compute_degree(direction="outgoing edges")
    assert values(degrees, "degree") == [1, 1, 2, 0]


@settings(max_examples=8)
@given(multigraphs(most_vertices=5))
def test_what_each_direction_sees(local_ws, case):
    size, edges = case
    out = [[b for a, b in edges if a == v] for v in range(size)]
    into = [[a for a, b in edges if b == v] for v in range(size)]
    pairs = list(zip(out, into, strict=True))
    both = [a + b for a, b in pairs]
    mutual = [sorted((Counter(a) & Counter(b)).elements()) for a, b in pairs]
    repeated = {"outgoing": out, "incoming": into, "all": both, "symmetric": mutual}
    once = {"out-": out, "in-": into, "all ": both, "symmetric ": mutual}
    expected = {f"{word} edges": seen for word, seen in repeated.items()}
    expected |= {f"{word}neighbors": [sorted({*s}) for s in seen] for word, seen in once.items()}
    base = graph(local_ws, size, edges)
    for direction, seen in expected.items():
        result = base.aggregate_on_neighbors(aggregate={"id": "vector"}, direction=direction)
        assert values(result, "neighborhood_id_vector") == [s or None for s in seen], direction
        assert values(base.compute_degree(direction=direction), "degree") == list(map(len, seen))


def test_aggregate_on_neighbors(ws):
    expected = {
        "gender_count": [3, 3, 2, None],
        "gender_count_distinct": [2, 1, 2, None],
        "gender_count_most_common": [2, 3, 1, None],
        "age_average": about(29, 30, 19, None),
        "age_median": about(18, 20, 19, None),
        "age_std_deviation": about(19, 17, 1, None),
        "age_sum": about(87, 91, 39, None),
    }
    aggregate = {
        "gender": ["count", "count_distinct", "count_most_common", "vector"],
        "age": ["average", "median", "std_deviation", "sum"],
    }
    result = ws.create_example_graph().aggregate_on_neighbors(aggregate=aggregate).to_polars()
    assert {name: result[f"neighborhood_{name}"].to_list() for name in expected} == expected
    assert result["neighborhood_gender_vector"][0].to_list() == ["Female", "Female", "Male"]


def test_weighted_aggregate_on_neighbors(ws):
    expected = {
        "weighted_sum": about(205, 262, 134, None),
        "weighted_average": about(34, 37, 19, None),
        "by_max_weight": about(50, 50, 18, None),
    }
    result = (
        ws.create_example_graph()
        .weighted_aggregate_on_neighbors(weight="weight", aggregate={"age": list(expected)})
        .to_polars()
    )
    assert {n: result[f"neighborhood_age_{n}_by_weight"].to_list() for n in expected} == expected


def test_neighbors_are_weighted_by_vertex_before_edge(local_ws):
    base = graph(local_ws, 2, [(0, 1), (0, 1)], {"w": [2, 3]}, {"w": [7, 7], "e": [1, 1]})
    options = {"aggregate": {"id": "weighted_sum"}, "direction": "out-neighbors", "prefix": ""}
    result = base.weighted_aggregate_on_neighbors(weight="w", **options)
    assert values(result, "id_weighted_sum_by_w") == [3, None]
    with pytest.raises(KiteboxesError, match="'e' cannot weigh 'out-neighbors'"):
        base.weighted_aggregate_on_neighbors(weight="e", **options)


def test_aggregate_edge_attribute_to_vertices(ws):
    example = ws.create_example_graph()
    sums = {"incoming": [5, 5, None, None], "outgoing": [1, 2, 7, None], "all": [6, 7, 7, None]}
    for word, expected in sums.items():
        result = example.aggregate_edge_attribute_to_vertices(
            aggregate={"weight": "sum"}, direction=f"{word} edges"
        )
        assert values(result, "edge_weight_sum") == expected
    squares = example.weighted_aggregate_edge_attribute_to_vertices(
        weight="weight", aggregate={"weight": "weighted_sum"}
    )
    assert values(squares, "edge_weight_weighted_sum_by_weight") == [14, 21, 25, None]


def test_aggregate_to_and_from_segmentation(ws):
    cc = example_components(ws)
    sizes = cc.aggregate_from_segmentation(aggregate={"size": "first"})
    assert values(sizes, "cc_size_first") == [2, 2, 1, 1]
    result = cc.aggregate_to_segmentation(
        aggregate={"age": "average", "name": "count", "gender": "majority_100"}
    )
    columns = ["age_average", "name_count", "gender_majority_100"]
    assert result.to_polars("cc.vertices", columns=columns).rows() == [
        (19.25, 2, ""),
        (50.3, 1, "Male"),
        (2, 1, "Male"),
    ]


def test_weighted_aggregate_to_and_from_segmentation(ws):
    links = [(0, 0), (1, 0), (1, 1)]
    base = segmented(ws, 3, [], 3, links, vertex={"w": [2, 3, 4]}, segment={"v": [5, 7, 9]})
    up = base.weighted_aggregate_to_segmentation(weight="w", aggregate={"w": "weighted_sum"})
    assert values(up, "w_weighted_sum_by_w", "s.vertices") == [13, 9, None]
    down = base.weighted_aggregate_from_segmentation(weight="v", aggregate={"v": "weighted_sum"})
    assert values(down, "s_v_weighted_sum_by_v") == [25, 74, None]


def test_copy_attributes_along_links(ws):
    base = segmented(ws, 3, [], 3, [(0, 2), (0, 2), (2, 1)])
    assert values(base.copy_vertex_attributes_from_segmentation(), "s_id") == [2, None, 1]
    copied = base.copy_vertex_attributes_to_segmentation(prefix="member")
    assert values(copied, "member_id", "s.vertices") == [None, 2, 0]


def test_copying_checks_that_there_is_one_source(local_ws):
    base = segmented(local_ws, 2, [], 2, [(1, 0), (1, 1), (0, 0)])
    with pytest.raises(KiteboxesError, match=r"in several: 1\. Use Aggregate from segmentation"):
        base.copy_vertex_attributes_from_segmentation().compute()
    with pytest.raises(KiteboxesError, match=r"have several: 0\. Use Aggregate to segmentation"):
        base.copy_vertex_attributes_to_segmentation().compute()


def test_global_aggregates(ws):
    result = (
        ws.create_example_graph()
        .aggregate_vertex_attribute_globally(aggregate={"income": "std_deviation", "gender": "set"})
        .aggregate_edge_attribute_globally(aggregate={"weight": ["sum", "median"]}, prefix="all")
        .weighted_aggregate_vertex_attribute_globally(
            weight="income", aggregate={"age": "weighted_average"}
        )
        .weighted_aggregate_edge_attribute_globally(
            weight="weight", aggregate={"comment": "by_max_weight"}
        )
    )
    assert scalars(result) == {
        "income_std_deviation": pytest.approx(500 * 2**0.5),
        "gender_set": ["Female", "Male"],
        "all_weight_sum": 10,
        "all_weight_median": 2.5,
        "age_weighted_average_by_income": pytest.approx(40.3),
        "comment_by_max_weight_by_weight": "Bob loves Eve",
    }


@pytest.mark.parametrize("size", [0, 2])
def test_global_aggregates_of_nothing(partitioned_ws, size):
    base = graph(partitioned_ws, size, [], {"x": pl.Series([None] * size, dtype=pl.Int64)})
    zero, undefined = ["count", "count_distinct", "sum"], ["min", "average", "first", "vector"]
    result = base.aggregate_vertex_attribute_globally(aggregate={"x": zero + undefined})
    assert scalars(result) == {
        f"x_{name}": 0 if name in zero else None for name in zero + undefined
    }


PARALLEL = [(1, 0), (0, 1), (1, 0), (1, 1), (1, 0), (1, 0)]
ON_PARALLEL = {"w": [1, 2, 3, 4, 5, 6], "k": ["a", "a", None, "b", "a", None]}


def test_merge_parallel_edges(ws):
    merged = graph(ws, 2, PARALLEL, edge=ON_PARALLEL).merge_parallel_edges(aggregate={"w": "sum"})
    assert edge_list(merged) == [(0, 1), (1, 0), (1, 1)]
    assert merged.to_polars("edge_attributes").to_dict(as_series=False) == {
        "k_vector": [["a"], ["a", "a"], ["b"]],
        "w_sum": [2, 15, 4],
    }


def test_other_attributes_of_merged_edges(local_ws):
    base = graph(local_ws, 2, PARALLEL, edge=ON_PARALLEL)
    assert values(base.merge_parallel_edges(others="first"), "w", "edge_attributes") == [2, 1, 4]
    assert base.merge_parallel_edges(others="drop").state.edge_attributes == {}
    assert edge_list(graph(local_ws, 0, []).merge_parallel_edges()) == []


def test_merge_parallel_edges_by_attribute(ws):
    def merge(**options):
        base = graph(ws, 2, PARALLEL, edge=ON_PARALLEL)
        return base.merge_parallel_edges_by_attribute(key="k", aggregate={"w": "sum"}, **options)

    kept = [("a", 2), ("a", 6), (None, 3), (None, 6), ("b", 4)]
    assert merge().to_polars("edge_attributes").rows() == kept
    assert edge_list(merge(undefined="drop")) == [(0, 1), (1, 0), (1, 1)]
    assert merge(undefined="drop").dropped()["the key is undefined"]["w"].to_list() == [3, 6]


def test_merge_vertices_by_attribute(ws):
    edges, keys = [(0, 2), (1, 0), (3, 2)], {"k": ["b", "a", "b", None, None]}
    base = segmented(ws, 5, edges, 1, [(0, 0), (2, 0), (3, 0)], keys, {"w": [1, 2, 3]})
    options = {"key": "k", "aggregate": {"id": "max"}, "add_suffix": False}
    merged = base.merge_vertices_by_attribute(**options)
    assert merged.to_polars().rows() == [(1, "a"), (2, "b"), (3, None), (4, None)]
    assert edge_list(merged) == [(2, 2), (1, 2), (3, 2)]
    assert links_of(merged, "s") == [(2, 0), (2, 0), (3, 0)]
    without = base.merge_vertices_by_attribute(undefined="drop", **options)
    assert values(without, "w", "edge_attributes") == [1, 2]
    with pytest.raises(KiteboxesError, match="Two results would be named 'k'"):
        base.merge_vertices_by_attribute(key="k", aggregate={"k": "count"}, add_suffix=False)
