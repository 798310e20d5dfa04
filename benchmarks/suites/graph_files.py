"""Graph files and graph objects, beside the quickest library that knows each.

Both sides go from the file or object to columns of vertices and edges, or back.
"""

import functools
import itertools
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import igraph
import networkx
import numpy as np
import polars as pl
import scipy.io
import scipy.sparse

import kiteboxes as kb
from benchmarks import data
from benchmarks.comparison import Bench, named
from kiteboxes.io.graphs.files import FORMATS
from kiteboxes.kernels.graph import networkit_bridge

nk = networkit_bridge.load()


class Columns(NamedTuple):
    ids: Any
    src: Any
    """Positions in `ids`."""
    dst: Any
    weights: Any = None


def _ends(pairs: Iterable[tuple[int, int]], count: int) -> np.ndarray:
    flat = np.fromiter(itertools.chain.from_iterable(pairs), np.int64, 2 * count)
    return flat.reshape(-1, 2).T


def from_igraph(graph: igraph.Graph) -> Columns:
    ids = graph.vs["id" if "id" in graph.vs.attributes() else "name"]
    ends = _ends(graph.get_edgelist(), graph.ecount())
    return Columns(pl.Series(ids), *ends, pl.Series(graph.es["weight"]))


def to_igraph(columns: Columns) -> igraph.Graph:
    graph = igraph.Graph(len(columns.ids), directed=True)
    graph.add_edges(zip(columns.src.tolist(), columns.dst.tolist(), strict=True))
    graph.vs["id"], graph.es["weight"] = columns.ids.tolist(), columns.weights.tolist()
    return graph


def from_networkx(graph: networkx.DiGraph) -> Columns:
    position = {node: index for index, node in enumerate(graph)}
    edges = list(iter(graph.edges(data="weight")))
    src, dst = (pl.Series([position[edge[end]] for edge in edges]) for end in (0, 1))
    return Columns(pl.Series(list(position)), src, dst, pl.Series([edge[2] for edge in edges]))


def to_networkx(columns: Columns) -> networkx.DiGraph:
    ids, src, dst, weights = columns
    graph = networkx.DiGraph()
    graph.add_nodes_from(ids.tolist())
    graph.add_weighted_edges_from(
        zip(ids[src].tolist(), ids[dst].tolist(), weights.tolist(), strict=True)
    )
    return graph


def from_networkit(graph: Any) -> Columns:
    ends = _ends(graph.iterEdges(), graph.numberOfEdges())
    return Columns(np.arange(graph.numberOfNodes()), *ends)


def to_networkit(columns: Columns) -> Any:
    return nk.GraphFromCoo((columns.src, columns.dst), len(columns.ids), directed=True)


def _read_matrix(path: str) -> Columns:
    matrix = scipy.io.mmread(path, spmatrix=False)
    return Columns(np.arange(matrix.shape[0]), matrix.row, matrix.col, matrix.data)


def _write_matrix(columns: Columns, path: str) -> None:
    ids, src, dst, weights = columns
    matrix = scipy.sparse.coo_array((weights, (src, dst)), (len(ids), len(ids)))
    scipy.io.mmwrite(path, matrix, symmetry="general")


def _write_metis(columns: Columns, path: str) -> None:
    """Each street is stored both ways, so those in one direction are all."""
    once = columns.src < columns.dst
    graph = nk.GraphFromCoo((columns.src[once], columns.dst[once]), len(columns.ids))
    nk.graphio.METISGraphWriter().write(graph, path)


class Peer(NamedTuple):
    fraction: int
    """By what the size is divided, so that the file can be read in the memory of a laptop."""
    name: str
    read: Callable[[str], Columns]
    write: Callable[[Columns, str], object]


def _igraph(format: str) -> Peer:
    return Peer(
        1,
        "igraph",
        lambda path: from_igraph(igraph.Graph.Read(path, format)),
        lambda columns, path: to_igraph(columns).write(path, format),
    )


PEERS = {
    "graphml": _igraph("graphml"),
    "gexf": Peer(
        10,
        "NetworkX",
        lambda path: from_networkx(networkx.read_gexf(path)),
        lambda columns, path: networkx.write_gexf(to_networkx(columns), path),
    ),
    "gml": _igraph("gml"),
    "pajek": _igraph("pajek"),
    "matrix_market": Peer(1, "SciPy", _read_matrix, _write_matrix),
    "metis": Peer(
        1,
        "NetworKit",
        lambda path: from_networkit(nk.graphio.METISGraphReader().read(path)),
        _write_metis,
    ),
}


def _road(bench: Bench, weighted: bool = True) -> kb.Handle:
    unused = ["src", "dst", "kind"] + ["weight"] * (not weighted)
    return bench.graph("road").discard_edge_attributes(name=unused).compute()


def _columns(graph: kb.Handle) -> Columns:
    state = graph.state
    ends = {"src": state.edges.src, "dst": state.edges.dst}
    edges = graph.workspace.engine.frame(state.edge_table.with_columns(ends))
    weights = edges["weight"].to_numpy() if "weight" in edges else None
    ids = graph.to_polars()["id"]
    return Columns(*(c.to_numpy().copy() for c in (ids, edges["src"], edges["dst"])), weights)


def importing(name: str, bench: Bench) -> None:
    peer = PEERS[name]
    bench.edges //= peer.fraction

    def write(path: Path) -> None:
        _road(bench, name != "metis").export_graph(path, format=name).compute()

    path = str(data.cached(f"road-{bench.edges}{FORMATS[name].extensions[0]}", write))
    ours = bench.ours(lambda: bench.ws.import_graph(path).compute())
    theirs = bench.peer(peer.name, lambda: peer.read(path))
    assert ours.counts() == {"vertices": len(theirs.ids), "edges": len(theirs.src)}


def exporting(name: str, bench: Bench) -> None:
    peer = PEERS[name]
    bench.edges //= peer.fraction
    columns = _columns(graph := _road(bench, name != "metis"))
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = (str(Path(folder, n + FORMATS[name].extensions[0])) for n in "ab")
        bench.ours(graph.export_graph(ours).compute)
        bench.peer(peer.name, lambda: peer.write(columns, theirs))


def _taking(bench: Bench, make: Callable[[Columns], Any], read: Callable[[Any], Columns]) -> None:
    held = make(_columns(_road(bench)))
    ours = bench.ours(lambda: bench.ws.import_graph_object(held).compute())
    theirs = bench.peer("by hand", lambda: read(held))
    assert ours.counts() == {"vertices": len(theirs.ids), "edges": len(theirs.src)}


def networkx_in(bench: Bench) -> None:
    "Import a NetworkX graph"
    _taking(bench, to_networkx, from_networkx)


def networkx_out(bench: Bench) -> None:
    "Give a graph to NetworkX"
    columns = _columns(graph := _road(bench))
    ours = bench.ours(graph.to_networkx).size()
    assert ours == bench.peer("by hand", lambda: to_networkx(columns)).size()


def igraph_in(bench: Bench) -> None:
    "Import an igraph graph"
    _taking(bench, to_igraph, from_igraph)


def igraph_out(bench: Bench) -> None:
    "Give a graph to igraph"
    columns = _columns(graph := _road(bench))
    ours = bench.ours(graph.to_igraph).ecount()
    assert ours == bench.peer("by hand", lambda: to_igraph(columns)).ecount()


def networkit_in(bench: Bench) -> None:
    "Import a NetworKit graph"
    _taking(bench, to_networkit, from_networkit)


def networkit_out(bench: Bench) -> None:
    "Give a graph to NetworKit"
    columns = _columns(graph := _road(bench, weighted=False))
    ours = bench.ours(graph.to_networkit).numberOfEdges()
    assert ours == bench.peer("by hand", lambda: to_networkit(columns)).numberOfEdges()


def karate_club(bench: Bench) -> None:
    "Import the karate club, whose size is fixed"
    ours = bench.ours(lambda: bench.ws.import_well_known_graph_dataset().compute())
    theirs = bench.peer(
        "NetworkX", lambda: from_networkx(networkx.karate_club_graph().to_directed())
    )
    assert ours.counts()["edges"] == len(theirs.src)


def _case(verb: str, race: Any, name: str) -> Any:
    fraction = PEERS[name][0]
    job = f"{verb} {FORMATS[name].title}" + f", 1/{fraction} size" * (fraction > 1)
    return named(job, functools.partial(race, name))


CASES = [
    *(
        _case(*way, name)
        for name in PEERS
        for way in [("Import", importing), ("Export", exporting)]
    ),
    *(networkx_in, networkx_out, igraph_in, igraph_out, networkit_in, networkit_out, karate_club),
]
