"""Every box of the catalogue, on an undirected graph and on odd weights.

A new box is tried with the first choice for each required parameter, and with each value of its
switches. If that does not suit it, it needs an entry in one of the tables here.
"""

import math
from dataclasses import replace
from typing import Annotated, Literal, get_args, get_origin

import networkx as nx
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import kiteboxes as kb
from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Choice
from kiteboxes.boxes.declare.catalogue import catalogue
from kiteboxes.boxes.declare.kinds import Many, Range
from kiteboxes.boxes.declare.signature import REQUIRED, alternatives
from kiteboxes.metagraph import EdgeBundle
from kiteboxes.state import Plot, Segmentation, View
from tests.cluster_coverage import NEED_PYTORCH
from tests.graphs import graph, table

SIZE = 10
KITE = list(nx.krackhardt_kite_graph().edges)
EDGES = [*KITE, (0, 1), (0, 1), (3, 5), (4, 4), (6, 1)]
VERTEX = {
    "x": [float(i * 7 % SIZE) for i in range(SIZE)],
    "group": list("aabababbcc"),
    "left": ["Ann", "Bea", *[None] * 8],
    "right": [None, None, "Cy", None, "Dan", *[None] * 5],
    "place": [[float(i), float(i % 3)] for i in range(SIZE)],
}

ENDS = {"source": 0, "target": 9}
TWIN = {"apply_to_graph": ".twin"}
LEARNED = {"label": "x", "features": ["id"]}
ARGUMENTS = {
    "add_vertices": {"type": "Other"},
    "aggregate_edge_attribute_to_vertices": {"aggregate": {"w": ["vector"]}},
    "aggregate_on_neighbors": {"aggregate": {"x": ["vector"]}},
    "combine_segmentations": {"segmentations": ["twin", "groups"]},
    "compare_segmentation_edges": {"golden": "twin", "test": "twin"},
    "compute_with_networkit": {"code": "result = list(map(G.weightedDegree, G.iterNodes()))"},
    "copy_edges_to_base_graph": TWIN,
    "cypher_matches": {"query": "MATCH p = ({id: 3})-[r]->() RETURN p ORDER BY r"},
    "derive_edge_attribute": {"expr": "src_x + dst_x"},
    "derive_graph_attribute": {"expr": "1"},
    "derive_vertex_attribute": {"expr": "x"},
    "evaluate_predictions": {"label": "x", "prediction": "id"},
    "link_base_graph_and_segmentation_by_fingerprint": TWIN,
    "one_hot_encode_attribute": {"cat_attr": "group"},
    "predict_vertex_attribute": LEARNED,
    "pull_segmentation_one_level_up": {"apply_to_graph": ".twin.inner"},
    "take_segmentation_as_base_graph": TWIN,
    "train_a_decision_tree_classification_model": LEARNED,
    "train_a_decision_tree_regression_model": LEARNED,
    "train_a_gradient_boosting_classifier": LEARNED,
    "train_a_gradient_boosting_regressor": LEARNED,
    "train_a_link_predictor": {"src": "a", "dst": "b", "label": "a"},
    "train_a_logistic_regression_model": LEARNED,
    "train_a_random_forest_classifier": LEARNED,
    "train_a_random_forest_regressor": LEARNED,
    "train_linear_regression_model": LEARNED,
    "compute_distance_via_shortest_path": {"source": 7},
    "find_the_community_around_a_vertex": {"source": 0},
    "simulate_an_epidemic": {"source": 0},
    "score_pairs_by_a_link_index": {"src": "a", "dst": "b"},
    "compute_earliest_arrival": {"source": 0},
    "compute_hyperbolic_edge_probability": {"radial": "x", "angular": "id"},
    "compute_maximum_flow": {"source": 0, "target": 6},
    "create_snowball_sample": {"radius": 1},
    "embed_vertices": {"dimensions": 2, "walks_per_node": 1},
    "find_all_paths": ENDS,
    "find_earliest_arrival_path": ENDS,
    "find_k_shortest_paths": ENDS,
    "find_shortest_path": ENDS,
    "find_steiner_tree": {"root_costs": "x", "gain": "id"},
    "fingerprint_based_on_attributes": {
        "left_name": "left",
        "right_name": "right",
        "min_similarity": 0,
    },
    "link_similar_records": {"names": ["group"]},
    "merge_vertices_by_attribute": {"key": "group"},
    "place_vertices_with_forces": {"iterations": 5},
    "project_bipartite_graph": {"side": "group", "value": "a"},
    "run_vertex_program": {"initial": "x", "apply": "gathered", "iterations": 2},
    "sample_edges_from_co_occurrence": {"probability": 0.5},
    "sample_graph_by_random_walks": {"walks_from_one_point": 5},
    "weighted_aggregate_edge_attribute_to_vertices": {"aggregate": {"w": ["weighted_sum"]}},
    "weighted_aggregate_on_neighbors": {"weight": "x", "aggregate": {"x": ["weighted_sum"]}},
}

NOT_TRIED = {
    "add_graph_text": "It adds a file's edges as they are written.",
    "classify_with_model": "It needs a model, and reads only vertices.",
    "predict_with_model": "It needs a model, and reads only vertices.",
    "recommend_links": "Some measures need a vector. Its own tests have edges in both directions.",
    "score_pairs": "Some measures need a vector. Its own tests have edges in both directions.",
    "lookup_region": "It needs a shapefile, and reads only vertices.",
    "segment_by_geographical_proximity": "It needs a shapefile, and reads only vertices.",
    "compute_in_python": "The user's code sees the edges as they are stored.",
    "compute_in_r": "The user's code sees the edges as they are stored.",
    "compute_with_networkit": "Each kind of result needs other code.",
    "compute_inputs": "It has no result.",
    "untranslated_box": "It always fails.",
    "find_topological_order": "It refuses an undirected graph, which is tested below.",
    "run_for_each_time_window": "It hands the graph to the boxes of a custom box.",
    "run_for_each_value": "It hands the graph to the boxes of a custom box.",
    "export_to_gremlin_csv": "It writes the edges as they are stored. Its tests read them back.",
    "export_to_neo4j_csv": "It writes the edges as they are stored. Its tests read them back.",
    "export_graph_to_neo4j": "It writes the edges as they are stored. Its tests read them back.",
    "export_vertex_attributes_to_neo4j": "It reads no edges, and needs a server.",
    "export_edge_attributes_to_neo4j": "It needs a server. Its tests have undirected edges.",
    "export_graph": "What it writes is read back below.",
    "save_to_snapshot": "What it writes is read back below.",
}
MAKE_DIRECTED_EDGES = {
    "add_reversed_edges",
    "connect_nearest_neighbors",
    "connect_vertices_on_attribute",
    "create_edges_from_co_occurrence",
    "create_edges_from_set_overlaps",
    "create_random_edges",
    "create_scale_free_random_edges",
    "find_similar_vertices",
    "predict_links",
    "sample_edges_from_co_occurrence",
    "use_table_as_edges",
}

BOXES = [
    box
    for box in catalogue().values()
    if box.function.__module__.startswith("kiteboxes.")
    and box.id not in NEED_PYTORCH
    and box.inputs
    and {kb.Graph, Segmentation} & {*next(iter(box.inputs.values())).types}
]


@kb.box()
def store_some_flipped(graph: kb.Graph) -> kb.Graph:
    """Only the ends are new entities, so what does not read them stays the same entity."""
    edges = graph.edges
    end = pl.when(pl.col("draw") < 0.5).then("other").otherwise("own")
    draw = ops.random_uniform(edges.rows, 1, "flips")
    src, dst = (
        ops.derive_positions(end, edges.rows, graph.vertices, draw=draw, own=own, other=other)
        for own, other in [(edges.src, edges.dst), (edges.dst, edges.src)]
    )
    return replace(graph, edge_bundle=EdgeBundle(src, dst))


def kite(ws, more_edges=(), more_weights=(), directed=False, edges=EDGES):
    weights = [1 + math.sqrt(i * 5 % len(EDGES)) / 3 for i in range(len(EDGES))]
    edge = {"w": pl.Series([*weights, *more_weights], dtype=pl.Float64)}
    return graph(ws, SIZE, [*edges, *more_edges], VERTEX, edge, directed)


def segmented(handle):
    grouped = handle.segment_by_string_attribute(attr="group", name="groups")
    twinned = grouped.use_base_graph_as_segmentation(name="twin")
    return twinned.segment_by_string_attribute(attr="group", name="inner", apply_to_graph=".twin")


def arguments(box, handle):
    """Those of `ARGUMENTS`, and the first value that comes to mind for other required ones."""
    given = dict(ARGUMENTS.get(box.id, {}))
    plug = next(iter(box.inputs.values()))
    if plug.types == (Segmentation,):
        given.setdefault("apply_to_graph", ".groups")
    others = {
        name: handle if other.accepts(kb.Graph) and kb.Table not in other.types else rows(handle)
        for name, other in list(box.inputs.items())[1:]
        if not other.optional
    }
    inputs = box.focus({n: h.state for n, h in {plug.name: handle, **others}.items()}, given)

    def some(kind):
        if isinstance(kind, Many):
            return [some(kind.item)]
        if isinstance(kind, Choice):
            return next(iter(kind.options(inputs)))
        return 1 if isinstance(kind, Range) else "text"

    required = [p for p in box.own_parameters if p.default is REQUIRED and p.name not in given]
    return {p.name: some(p.kind) for p in required} | others | given


def rows(handle):
    return table(handle.workspace, {"a": [0, 1], "b": [1, 2]})


def switches(box):
    """Each value other than the default, of each parameter that has only a few."""
    for parameter in box.own_parameters:
        [annotation] = alternatives(parameter.annotation)
        if get_origin(annotation) is Annotated:
            annotation = get_args(annotation)[0]
        choices = get_args(annotation) if get_origin(annotation) is Literal else ()
        for value in (True, False) if annotation is bool else choices:
            if value != parameter.default and parameter.name != "run_anyway":
                yield {parameter.name: value}


def outputs(box, handle, given):
    first = getattr(handle, box.id)(**given)
    return [first.output(plug).state for plug in box.outputs]


def graphs_in(states):
    for state in states:
        if isinstance(state, kb.Graph):
            yield state
            yield from graphs_in(state.segmentations.values())


def contents(engine, state):
    """All its data as frames. The ends of an undirected edge are put in order."""

    def with_ends(rows, src, dst, directed):
        frame = engine.frame(rows.with_columns({"src": src, "dst": dst}))
        low, high = pl.min_horizontal("src", "dst"), pl.max_horizontal("src", "dst")
        return frame if directed else frame.with_columns(src=low, dst=high)

    match state:
        case kb.Table():
            yield engine.frame(state)
        case Plot():
            yield engine.frame(state.data)
        case View():
            yield engine.frame(state.vertices)
            yield with_ends(state.edges, state.edges["src"], state.edges["dst"], state.directed)
        case kb.Graph():
            yield engine.frame(state.vertex_table)
            yield engine.frame(
                kb.Table.of(n=ops.count(state.vertices)).with_columns(state.graph_attributes)
            )
            if edges := state.edge_bundle:
                yield with_ends(state.edge_table, edges.src, edges.dst, state.directed)
            if links := state.links:
                yield engine.frame(kb.Table.of(src=links.src, dst=links.dst))
            for segments in state.segmentations.values():
                yield from contents(engine, segments)
        case _:
            pytest.fail(f"There is no way to compare a {type(state).__name__} yet.")


def assert_same(engine, states, expected, adjust=lambda frame: frame):
    for state, other in zip(states, expected, strict=True):
        for found, wanted in zip(contents(engine, state), contents(engine, other), strict=True):
            assert_frame_equal(adjust(found), adjust(wanted), rel_tol=1e-9, abs_tol=1e-12)


def entities(states):
    return {entity.id for state in states for entity in state.entities()}


def undirected_cases():
    """Trying every switch takes as long as all the rest, so it is in the heavy group."""
    for box in BOXES:
        if box.id not in NOT_TRIED:
            yield pytest.param(box, [{}], id=box.id)
            if others := list(switches(box)):
                yield pytest.param(box, others, id=f"{box.id} switched", marks=pytest.mark.heavy)


@pytest.mark.parametrize(("box", "settings"), list(undirected_cases()))
def test_no_box_sees_which_way_round_an_undirected_edge_is_stored(local_ws, box, settings):
    stored = kite(local_ws)
    stored, flipped = segmented(stored), segmented(stored.store_some_flipped())
    ends = entities([stored.state]) ^ entities([flipped.state])
    given = arguments(box, stored)
    given_flipped = {name: flipped if v is stored else v for name, v in given.items()}
    for switch in settings:
        expected = outputs(box, stored, given | switch)
        found = outputs(box, flipped, given_flipped | switch)
        directed = [made.directed for made in graphs_in(found) if made.edge_bundle]
        if not switch:
            assert any(directed) == (box.id in MAKE_DIRECTED_EDGES)
        if entities(found) - ends != entities(expected) - ends:
            print("Comparing with", switch)
            assert_same(local_ws.engine, found, expected, comparable)


def comparable(frame):
    """The sign of a flow is relative to the stored ends, and measured times vary."""
    untimed = frame.select(pl.exclude("seconds_to_shard", "net_seconds_saved", "rounds_to_pay_off"))
    return untimed.with_columns(pl.col("^flow$").abs())


def test_an_undirected_graph_has_no_topological_order(local_ws):
    with pytest.raises(kb.BoxError, match="undirected graph has no topological order"):
        kite(local_ws).find_topological_order(allow_cycles=True)


@pytest.mark.parametrize("name", ["a.graphml", "a.gexf", "a.gml", "a.net", "a.mtx", "a.graph", "a"])
def test_an_undirected_graph_is_written_as_one(local_ws, tmp_path, name):
    flipped = graph(local_ws, SIZE, KITE, directed=False).store_some_flipped()
    write, read = (
        (flipped.export_graph, local_ws.import_graph)
        if "." in name
        else (flipped.save_to_snapshot, local_ws.import_snapshot)
    )
    write(tmp_path / name).compute()
    back = read(tmp_path / name).state
    ends = local_ws.engine.frame(kb.Table.of(src=back.edges.src, dst=back.edges.dst))
    assert not back.directed
    assert sorted(map(sorted, ends.rows())) == sorted(map(sorted, KITE))


def follows_edges(box):
    return "direction" in box.parameters and "all edges" in get_args(
        box.parameters["direction"].annotation
    )


@pytest.mark.parametrize("box", list(filter(follows_edges, BOXES)), ids=lambda box: box.id)
def test_every_direction_on_an_undirected_graph_is_all_edges(local_ws, box):
    undirected = kite(local_ws)
    directed = kite(local_ws, directed=True, edges=[sorted(edge) for edge in EDGES])
    if next(iter(box.inputs.values())).types == (Segmentation,):
        undirected, directed = segmented(undirected), segmented(directed)
    given = arguments(box, directed)
    both_ways = outputs(box, directed, given | {"direction": "all edges"})
    for direction in ["incoming edges", "outgoing edges"]:
        found = outputs(box, undirected, given | {"direction": direction})
        assert_same(local_ws.engine, found, both_ways, per_ordered_pair)


def per_ordered_pair(frame):
    """A directed graph has each pair of vertices in two orders, which doubles betweenness."""
    betweenness = pl.col("^edge_betweenness$")
    return (
        comparable(frame)
        .select(pl.exclude("directed"))
        .with_columns(betweenness / betweenness.sum())
    )


NOT_WEIGHTS = {
    "bucketed_visualization": "a width to draw",
    "graph_visualization": "a width to draw",
    "export_graph": "a value to write as it is",
    "split_edges": "a number of copies",
    "weighted_aggregate_edge_attribute_globally": "a factor, which may have any value",
    "weighted_aggregate_edge_attribute_to_vertices": "a factor, which may have any value",
    "weighted_aggregate_on_neighbors": "a factor, which may have any value",
}
NAN, INF = math.nan, math.inf
POLICIES = {
    # Left out and reported, no edge without a report, refused, and used.
    "strength": ([None, NAN, -1, -INF], [0], [INF], []),
    "length": ([None, NAN, INF], [], [-1, -INF], [0]),
    "positive length": ([None, NAN, INF], [], [0, -1, -INF], []),
    "signed length": ([None, NAN, INF], [], [-INF], [0, -0.5]),
    "rank": ([None, NAN], [], [], [0, -1, INF, -INF]),
}
NOT_STRENGTHS = {
    "compute_centrality": "positive length",
    "compute_distance_via_shortest_path": "signed length",
    "compute_distance_table": "length",
    "compute_edge_betweenness": "positive length",
    "compute_segment_closeness": "positive length",
    "estimate_betweenness_within_an_error": "positive length",
    "find_a_central_group": "positive length",
    "find_top_vertices_by_closeness": "positive length",
    "find_k_shortest_paths": "length",
    "find_optimal_spanning_tree": "rank",
    "find_shortest_path": "length",
    "find_steiner_tree": "length",
    "place_vertices_with_edge_lengths": "positive length",
}
SHORTCUTS = [(0, 9), (9, 2), (1, 8), (7, 0), (0, 6)]


def weighted_cases():
    for box in BOXES:
        for parameter in box.own_parameters:
            noun = getattr(parameter.kind, "noun", "")
            if noun.startswith("numeric") and "edge" in noun and box.id not in NOT_WEIGHTS:
                policy = NOT_STRENGTHS.get(box.id, "strength")
                # A `side` would have edges within it, which are reported too.
                by_direction = {"side": None} if "side" in box.parameters else {}
                yield pytest.param(box, {parameter.name: "w"} | by_direction, policy, id=box.id)
    for kind, switch, policy in [
        *(
            ("compute_centrality", {"algorithm": a}, "strength")
            for a in ["Eigenvector", "Katz", "Laplacian"]
        ),
        ("compute_centrality", {"algorithm": "Betweenness"}, "positive length"),
        ("find_communities_with_label_propagation", {"variant": "degree-ordered"}, "strength"),
    ]:
        yield pytest.param(
            catalogue()[kind], {"weight": "w"} | switch, policy, id=str(*switch.values())
        )


@pytest.mark.parametrize(("box", "weighted", "policy"), list(weighted_cases()))
def test_every_box_reads_odd_weights_alike(local_ws, box, weighted, policy):
    left_out, no_edge, refused, used = POLICIES[policy]

    def run(weights):
        handle = segmented(kite(local_ws, SHORTCUTS[: len(weights)], weights, directed=True))
        return getattr(handle, box.id)(**arguments(box, handle) | weighted), handle

    def states(handle):
        return [handle.output(plug).state for plug in box.outputs]

    (clean, _), (odd, odd_input) = run([]), run(left_out + no_edge)
    assert clean.dropped() == {}
    [(reason, listed)] = odd.dropped().items()
    assert reason == "'w' is undefined or out of range"
    assert_frame_equal(listed, odd_input.to_polars("edges").slice(len(EDGES), len(left_out)))
    assert_same(local_ws.engine, states(odd), states(clean), lambda f: f.head(len(EDGES)))
    for weight in refused:
        with pytest.raises(kb.BoxError, match=f"'w' is read as a .* such as {float(weight)}"):
            run([weight])[0].compute()
    if used:
        assert run(used)[0].compute().dropped() == {}


@pytest.mark.parametrize(("box", "weighted", "policy"), list(weighted_cases()))
def test_decimal_weights_count_as_the_same_floats(local_ws, box, weighted, policy):
    def states(dtype):
        weights = pl.Series([1 + i * 5 % len(EDGES) / 4 for i in range(len(EDGES))]).cast(dtype)
        handle = segmented(graph(local_ws, SIZE, EDGES, VERTEX, {"w": weights}, True))
        result = getattr(handle, box.id)(**arguments(box, handle) | weighted)
        return [result.output(plug).state for plug in box.outputs]

    def as_floats(frame):
        return frame.cast({pl.selectors.decimal(): pl.Float64})

    assert_same(local_ws.engine, states(pl.Decimal(9, 2)), states(pl.Float64), as_floats)


def test_the_tables_name_only_boxes_that_exist():
    tables = ARGUMENTS, NOT_TRIED, MAKE_DIRECTED_EDGES, NOT_WEIGHTS, NOT_STRENGTHS
    assert {kind for listed in tables for kind in listed} <= {box.id for box in BOXES}
