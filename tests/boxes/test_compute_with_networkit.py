import networkx as nx
import pytest

import kiteboxes as kb
from tests.graphs import graph, values

EDGES = [(0, 1), (1, 2), (2, 0), (1, 0), (2, 3), (3, 3)]
DEGREES = "result = nk.centrality.DegreeCentrality(G).run()"


def kite(ws):
    named = graph(ws, 5, EDGES, vertex={"who": list("abcde")}, edge={"w": [1, 2, 3, 4, 5, 6]})
    return named.set_vertex_key(key="who")


def test_scores(ws):
    assert values(kite(ws).compute_with_networkit(DEGREES), "result") == [1, 2, 2, 0, 0]


def test_edge_scores_reach_parallel_edges_and_no_loop(local_ws):
    code = "result = nk.sparsification.TriangleEdgeScore(G).run().scores()"
    found = kite(local_ws).compute_with_networkit(
        code, returns="edge scores", direction="all edges"
    )
    assert values(found, "result", "edge_attributes") == [1, 1, 1, 1, 0, None]


def test_a_partition_and_a_number(local_ws):
    code = "result = nk.components.StronglyConnectedComponents(G).run()"
    found = kite(local_ws).compute_with_networkit(code, returns="partition", name="parts")
    assert sorted(values(found, "size", "parts.vertices")) == [1, 1, 3]
    total = kite(local_ws).compute_with_networkit(
        "result = G.totalEdgeWeight()", returns="number", weight="w", direction="all edges"
    )
    assert values(total, "result", "graph_attributes") == [15]


def test_unreachable_vertices_are_undefined(local_ws):
    code = "result = nk.distance.Dijkstra(G, vs['who'].index_of('b')).run().getDistances()"
    found = kite(local_ws).compute_with_networkit(
        code, inputs=["who"], weight="w", weight_is="length"
    )
    reference = nx.DiGraph((*edge, {"weight": i + 1}) for i, edge in enumerate(EDGES))
    lengths = nx.single_source_dijkstra_path_length(reference, 1)
    assert values(found, "result") == [lengths.get(v) for v in range(5)]


@pytest.mark.parametrize(
    "rows",
    [
        "[(2, 0.5), (0, 2)]",
        "{'score': np.array([0.5, 2]), 'top.vertex': [2, 0]}",
        "pl.DataFrame({'top.vertex': [2, 0], 'score': [0.5, 2.0]})",
    ],
)
def test_a_table_names_vertices_by_key(partitioned_ws, rows):
    found = kite(partitioned_ws).compute_with_networkit(
        f"result = {rows}", returns="table", columns={"top.vertex": "vertex", "score": "float"}
    )
    assert found.to_polars().rows() == [("c", 0.5), ("a", 2.0)]


def test_an_edit_or_a_crash_costs_later_boxes_nothing(local_ws):
    handle = kite(local_ws)
    edited = handle.compute_with_networkit(f"G.removeAllEdges()\n{DEGREES}")
    assert values(edited, "result") == [0] * 5
    assert values(handle.compute_with_networkit(DEGREES, seed=1), "result") == [1, 2, 2, 0, 0]
    with pytest.raises(kb.KiteboxesError, match=r"isolated process ended.*A library crashed"):
        handle.compute_with_networkit(
            "import signal; signal.raise_signal(signal.SIGSEGV)"
        ).compute()
    assert values(handle.compute_with_networkit(DEGREES, seed=2), "result") == [1, 2, 2, 0, 0]


@pytest.mark.parametrize(
    ("code", "given", "message"),
    [
        ("x = 1", {}, "must set the variable `result`"),
        ("result = [1, 2]", {}, "2 values, and `G` came with 5 vertices"),
        ("result = dict.fromkeys(range(5), 1)", {}, "in order"),
        ("result = [0.5] * 5", {"returns": "partition"}, "fractions"),
        ("result = [7]", {"returns": "table", "columns": {"v": "vertex"}}, "7, which is no node"),
        ("result = []", {"returns": "table"}, "needs both"),
        ("result = nk.centrality.DegreeCentrality(G)", {}, r"Add `.run\(\)`"),
        ("result = G.numberOfEdges()", {}, "type int.*Make it a number for each node"),
        (f"{DEGREES}.ranking()", {}, "not of type float"),
        ("nk.community.PLM(G).run()", {}, '"all edges" makes `G` undirected'),
        ("vs['who']", {}, "`inputs` lists"),
        ("nk.sparsification.TriangleEdgeScore(G).run()", {"direction": "all edges"}, "have ids if"),
        ("\nnk.nothing", {}, "Line 2: nk.nothing"),
    ],
)
def test_mistakes_are_named(local_ws, code, given, message):
    with pytest.raises(kb.KiteboxesError, match=message):
        kite(local_ws).compute_with_networkit(code, **given).compute()
