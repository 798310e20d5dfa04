"""Routes, flows, matchings and similarity, against NetworkX and brute force."""

import itertools
import math

import networkx as nx
import numpy as np
import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import kiteboxes as kb
from tests.graphs import edge_list, graph, multigraphs, values

DIRECTIONS = st.sampled_from(["outgoing edges", "incoming edges", "all edges"])
MEASURES = ["Jaccard", "Adamic-Adar", "Common neighbors"]


@st.composite
def weighted(draw, lowest=0):
    """(size, edges, weights) with two vertices or more. Weights are None, or may hold None."""
    size = draw(st.integers(2, 7))
    vertex = st.integers(0, size - 1)
    edges = draw(st.lists(st.tuples(vertex, vertex), min_size=size, max_size=24))
    scale = draw(st.sampled_from([1, 0.1, None]))
    if scale is None:
        return size, edges, None
    weights = st.sampled_from([*(n * scale for n in range(lowest, 9)), None])
    drawn = [draw(weights) for _ in edges]
    assume(any(w is not None and w >= 0 for w in drawn))
    return size, edges, drawn


def made(ws, size, edges, weights):
    """The graph, whose edges have their `number`, and the name of its weight."""
    edge = {"number": range(len(edges))}
    if weights is not None:
        edge["w"] = pl.Series(weights, dtype=None if any(weights) else pl.Float64)
    return graph(ws, size, edges, edge=edge), None if weights is None else "w"


def merged(size, edges, weights, direction, merge):
    """A NetworkX digraph without loops, in which `merge` has made one `w` of parallel edges."""
    found = nx.empty_graph(size, nx.DiGraph)
    for (a, b), weight in zip(edges, weights or [1] * len(edges), strict=True):
        arcs = {"outgoing edges": [(a, b)], "incoming edges": [(b, a)]}
        for arc in arcs.get(direction, [(a, b), (b, a)]) if a != b and weight is not None else []:
            earlier = [found.edges[arc]["w"]] if arc in found.edges else []
            found.add_edge(*arc, w=merge([weight, *earlier]))
    return found


def test_routes_on_the_example_graph(ws):
    example = ws.create_example_graph()
    ends = {"source": "Bob", "target": "Eve", "attr": "name", "weight": "weight"}
    path = example.find_shortest_path(**ends)
    columns = ["step", "distance", "vertex_name", "edge_comment"]
    assert path.to_polars(columns=columns).rows() == [
        (0, 0, "Bob", None),
        (1, 4, "Eve", "Bob loves Eve"),
    ]
    assert values(path.output("graph"), "path_step") == [None, 1, 0, None]
    paths = example.find_k_shortest_paths(**ends)
    assert values(paths, "vertex_name") == ["Bob", "Eve", "Bob", "Adam", "Eve"]
    assert values(paths.output("graph"), "path", "edge_attributes") == [2, None, 2, 1]


@given(weighted(), DIRECTIONS, st.sampled_from([1, 3, 60]))
def test_shortest_paths_are_the_best_of_all_simple_paths(local_ws, shape, direction, k):
    handle, weight = made(local_ws, *shape)
    reference, (_, edges, weights) = merged(*shape, direction, min), shape
    lengths = sorted(
        nx.path_weight(reference, p, "w") for p in nx.all_simple_paths(reference, 0, 1)
    )
    steps = handle.find_k_shortest_paths(
        source=0, target=1, k=k, direction=direction, weight=weight
    )
    paths = steps.to_polars().partition_by("path")
    assert [path["distance"][-1] for path in paths] == pytest.approx(lengths[:k])
    assert len({tuple(path["vertex_id"]) for path in paths}) == len(paths)
    for path in paths:
        vertices, numbers = path["vertex_id"].to_list(), path["edge_number"][1:]
        assert (vertices[0], vertices[-1]) == (0, 1)
        assert nx.is_simple_path(reference, vertices)
        assert [set(edges[n]) for n in numbers] == list(map(set, itertools.pairwise(vertices)))
        walked = [weights[n] if weights else 1 for n in numbers]
        assert path["distance"].to_list() == pytest.approx(np.cumsum([0, *walked]))


def test_paths_to_itself_to_nowhere_and_through_ties(partitioned_ws):
    diamond = graph(partitioned_ws, 5, [(0, 2), (2, 3), (0, 1), (1, 3)])
    path = diamond.find_shortest_path(source=0, target=3)
    assert path.to_polars().rows() == [(0, 0, 0), (1, 1, 1), (2, 2, 3)]
    assert path.to_polars().dtypes == [pl.Int64] * 3
    assert values(diamond.find_k_shortest_paths(source=4, target=4), "vertex_id") == [4]
    assert values(diamond.find_shortest_path(source=3, target=0), "vertex_id") == []
    alone = graph(partitioned_ws, 1, []).find_shortest_path(source=0, target=0)
    assert values(alone, "distance") == [0]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"source": 9}, "No vertex has the 'id' '9', which is given as the source"),
        ({"target": "Eve"}, "The target is chosen by its 'id': 'Eve' is not a number"),
        ({"attr": "same"}, "2 vertices have the 'same' '0'"),
        ({"weight": "huge"}, "2\\^53"),
        ({"weight": "vast"}, "too large to add up"),
    ],
)
@pytest.mark.parametrize("box", ["find_shortest_path", "compute_maximum_flow"])
def test_bad_ends_and_weights_are_refused(local_ws, box, parameters, message):
    edge = {"huge": [2**60 + 1], "vast": [1.7e308]}
    handle = graph(local_ws, 2, [(0, 1)], {"same": [0, 0]}, edge)
    if box == "compute_maximum_flow":
        parameters = {key.replace("weight", "capacity"): v for key, v in parameters.items()}
    with pytest.raises(kb.BoxError, match=message):
        getattr(handle, box)(**{"source": 0, "target": 1} | parameters).compute()


def test_flow_worked_by_hand(ws):
    edges = [(0, 1), (0, 1), (1, 2), (0, 2), (1, 1), (0, 2)]
    handle = graph(ws, 4, edges, edge={"c": [1, 2, 5, 4, 9, None]})
    found = handle.compute_maximum_flow(source=0, target=2, capacity="c")
    assert repr(values(found, "flow", "graph_attributes")) == "[7]"
    assert values(found, "flow", "edge_attributes") == [1, 2, 3, 4, 0, None]
    assert values(found, "flow_cut", "edge_attributes") == [True, True, False, True, False, None]
    assert values(found, "flow_source_side") == [True, False, False, False]
    assert [len(rows) for rows in found.dropped().values()] == [1]


@given(weighted(), DIRECTIONS)
def test_flows_are_feasible_and_fill_their_cut(local_ws, shape, direction):
    (handle, name), (size, edges, weights) = made(local_ws, *shape), shape
    found = handle.compute_maximum_flow(source=0, target=1, direction=direction, capacity=name)
    reference = merged(*shape, direction, sum)
    best = nx.maximum_flow_value(reference, 0, 1, "w")
    assert values(found, "flow", "graph_attributes") == [pytest.approx(best)]
    flow, cut = (values(found, column, "edge_attributes") for column in ("flow", "flow_cut"))
    flow, capacity = (np.array([x or 0 for x in xs]) for xs in (flow, weights or [1] * len(edges)))
    assert all(abs(flow) <= capacity + 1e-9)
    assert direction == "all edges" or all(flow >= -1e-9)
    src, dst = np.array(edges).T[:: -1 if direction == "incoming edges" else 1]
    net = np.bincount(src, flow, size) - np.bincount(dst, flow, size)
    assert net == pytest.approx([best, -best] + [0] * (size - 2))
    assert capacity[np.array(cut, bool)].sum() == pytest.approx(best)
    side = np.flatnonzero(values(found, "flow_source_side"))
    assert sum(w for *_, w in nx.edge_boundary(reference, side, data="w")) == pytest.approx(best)


def test_flow_without_edges_or_to_itself(partitioned_ws):
    handle = graph(partitioned_ws, 2, [])
    assert values(handle.compute_maximum_flow(source=0, target=1), "flow", "graph_attributes") == [
        0
    ]
    with pytest.raises(kb.BoxError, match="same vertex"):
        handle.compute_maximum_flow(source=1, target=1).compute()


def matched(handle):
    """The numbers of the chosen edges, after checking them against the pairs on the vertices."""
    chosen, edges = np.flatnonzero(values(handle, "matching", "edge_attributes")), edge_list(handle)
    pairs = values(handle, "matching")
    assert [(pairs[edges[e][0]], pairs[edges[e][1]]) for e in chosen] == [
        (i, i) for i in range(len(chosen))
    ]
    assert len(pairs) - pairs.count(None) == 2 * len(chosen)
    return chosen.tolist()


def test_exact_and_greedy_matching(ws):
    line = graph(ws, 4, [(0, 1), (2, 1), (2, 3), (3, 2)], edge={"w": [2, 3, 1, 2]})
    assert matched(line.find_maximum_matching(weight="w")) == [0, 3]
    assert matched(line.find_maximum_matching(weight="w", exact=False)) == [1]


@given(weighted(lowest=-2))
def test_matchings_against_brute_force(local_ws, shape):
    (handle, weight), (_, edges, weights) = made(local_ws, *shape), shape
    gain = [w or 0 for w in weights or [1] * len(edges)]
    best = max(
        sum(gain[e] for e in chosen)
        for count in range(4)
        for chosen in itertools.combinations(range(len(edges)), count)
        if len({end for e in chosen for end in edges[e]}) == 2 * count
    )
    exact, greedy = (
        sum(gain[e] for e in matched(handle.find_maximum_matching(weight=weight, exact=exact)))
        for exact in (True, False)
    )
    assert exact == pytest.approx(best)
    assert 2 * greedy >= best - 1e-9


def test_matching_through_many_blossoms(local_ws):
    parts = [nx.gnm_random_graph(31, 35 + seed % 25, seed) for seed in range(60)]
    parts += [nx.random_regular_graph(3, 40, seed) for seed in range(20)]
    whole = nx.disjoint_union_all(parts)
    found = graph(local_ws, len(whole), list(whole.edges)).find_maximum_matching()
    assert len(matched(found)) == sum(len(nx.max_weight_matching(part)) for part in parts)


def test_matching_refuses_what_it_cannot_finish(local_ws):
    line = local_ws.create_vertices(size=300_000).create_random_edges(degree=3)
    line = line.add_constant_edge_attribute(name="w", value=1)
    with pytest.raises(kb.BoxError, match=r"hours.*Unset `exact`"):
        line.find_maximum_matching(weight="w").compute()
    with pytest.raises(kb.BoxError, match="must be finite"):
        graph(local_ws, 2, [(0, 1)], edge={"w": [math.inf]}).find_maximum_matching(
            weight="w"
        ).compute()


@pytest.mark.parametrize("size", [0, 1])
def test_matching_and_similarity_of_next_to_nothing(partitioned_ws, size):
    handle = graph(partitioned_ws, size, [(0, 0)] * size, edge={"w": np.ones(size)})
    assert matched(handle.find_maximum_matching()) == []
    assert matched(handle.find_maximum_matching(weight="w")) == []
    assert values(handle.compute_neighbor_similarity(), "edge_similarity", "edges") == [None] * size
    assert edge_list(handle.predict_links()) == []


def score(reference, measure, a, b):
    own, other = set(reference[a]), set(reference[b])
    if measure == "Adamic-Adar":
        return round(sum(1 / math.log(reference.in_degree(v)) for v in own & other), 9)
    return len(own & other) / (len(own | other) or 1 if measure == "Jaccard" else 1)


@given(multigraphs(), DIRECTIONS, st.sampled_from(MEASURES), st.sampled_from([1, 2, 99]))
def test_similarity_against_brute_force(local_ws, shape, direction, measure, top):
    handle, reference = graph(local_ws, *shape), merged(*shape, None, direction, min)
    options = {"measure": measure, "direction": direction}
    expected = [None if a == b else score(reference, measure, a, b) for a, b in shape[1]]
    scored = handle.compute_neighbor_similarity(**options)
    assert values(scored, "similarity", "edge_attributes") == pytest.approx(expected)
    best = [
        (a, b, -negated)
        for a in reference
        for negated, b in sorted(
            (-score(reference, measure, a, b), b) for b in reference if b != a
        )[:top]
        if negated
    ]
    similar = handle.find_similar_vertices(top=top, **options)
    assert edge_list(similar) == [(a, b) for a, b, _ in best]
    assert values(similar, "similarity", "edge_attributes") == pytest.approx([s for *_, s in best])


def test_similarity_agrees_with_networkx(ws):
    club = nx.karate_club_graph()
    handle = graph(ws, 34, list(club.edges))
    jaccard = [value for *_, value in nx.jaccard_coefficient(club, club.edges)]
    assert values(handle.compute_neighbor_similarity(), "similarity", "edge_attributes") == jaccard
    assert edge_list(handle.find_similar_vertices(top=1))[14] == (14, 15)
    predicted = (
        handle.predict_links(top=34).to_polars("edges").filter(pl.col("src_id") < pl.col("dst_id"))
    )
    found = {(a, b): value for b, value, a in predicted.rows()}
    expected = {
        (min(a, b), max(a, b)): value for a, b, value in nx.adamic_adar_index(club) if value
    }
    assert found == pytest.approx(expected)
