"""The vertex programs on one machine. Everyone starts from edges as positions in memory."""

import igraph
import numpy as np
import polars as pl
import rustworkx
import scipy.sparse

import kiteboxes as kb
from benchmarks.comparison import Bench
from kiteboxes import operations as ops
from kiteboxes.kernels import networkit_graph
from kiteboxes.metagraph import Table

ROUNDS = 20
SLOW_PEERS_UP_TO = 2_000_000
"""igraph and rustworkx take edges as Python objects, and are never the fastest beyond this."""

networkit = networkit_graph.load()


@kb.box()
def start_at_first_vertex(graph: kb.Graph) -> kb.Graph:
    start = pl.when(pl.col("position") == 0).then(0)
    position = ops.row_numbers(graph.vertices)
    return graph.with_vertex_attributes(
        {"start": ops.derive(start, graph.vertices, position=position)}
    )


class Arrays:
    def __init__(self, graph: kb.Handle) -> None:
        edges, weight = graph.state.edges, graph.state.edge_attributes["weight"]
        frame = graph.workspace.engine.frame(Table.of(src=edges.src, dst=edges.dst, weight=weight))
        self.src, self.dst, self.weight = (column.to_numpy() for column in frame)
        self.size = graph.counts()["vertices"]

    def networkit(self, weighted: bool = False, directed: bool = True):
        weights = self.weight if weighted else None
        # Kept here, because some algorithms do not keep their graph alive.
        self.built = networkit_graph.build(
            self.size, self.src, self.dst, weights, directed=directed
        )
        return self.built

    def scipy(self):
        """Parallel edges add up."""
        ends = self.src, self.dst
        return scipy.sparse.csr_array((np.ones(len(self.src)), ends), (self.size, self.size))

    def igraph(self):
        return igraph.Graph(self.size, np.c_[self.src, self.dst], directed=True)

    def rustworkx(self):
        graph = rustworkx.PyDiGraph()
        graph.add_nodes_from(range(self.size))
        columns = self.src.tolist(), self.dst.tolist(), self.weight.tolist()
        graph.extend_from_weighted_edge_list(list(zip(*columns, strict=True)))
        return graph


def pagerank(bench: Bench) -> None:
    "PageRank, 20 rounds"
    arrays = Arrays(graph := bench.graph())

    def with_scipy():
        links = arrays.scipy()
        ranks, passed = np.ones(arrays.size), 0.85 / np.maximum(links.sum(axis=1), 1)
        for _ in range(ROUNDS):
            ranks = links.T @ (ranks * passed)
            ranks += 1 - ranks.mean()
        return ranks

    def with_networkit():
        algorithm = networkit.centrality.PageRank(arrays.networkit(), tol=0)
        algorithm.maxIterations = ROUNDS
        return algorithm.run().scores()

    ours = bench.ours(lambda: graph.compute_pagerank(iterations=ROUNDS).to_polars())
    np.testing.assert_allclose(ours["page_rank"], bench.peer("SciPy", with_scipy), rtol=1e-9)
    bench.peer("NetworKit", with_networkit)


def components(bench: Bench) -> None:
    "Connected components"
    arrays = Arrays(graph := bench.graph())
    ours = bench.ours(lambda: graph.find_connected_components(name="found").compute())
    count, _ = bench.peer(
        "SciPy", lambda: scipy.sparse.csgraph.connected_components(arrays.scipy(), directed=False)
    )
    bench.peer(
        "NetworKit",
        lambda: networkit.components.WeaklyConnectedComponents(arrays.networkit()).run(),
    )
    assert ours.to_polars("found.vertices").height == count


def _distances(bench: Bench, shape: str, weighted: bool) -> None:
    arrays = Arrays(graph := bench.graph(shape).start_at_first_vertex().compute())
    found = graph.compute_distance_via_shortest_path(
        starting_distance="start", edge_distance="weight" if weighted else None
    )

    def with_networkit():
        search = networkit.distance.Dijkstra if weighted else networkit.distance.BFS
        built = arrays.networkit(weighted)
        return np.array(search(built, 0, storePaths=False).run().getDistances())

    ours = bench.ours(found.to_polars)["shortest_distance"].cast(pl.Float64)
    theirs = bench.peer("NetworKit", with_networkit)
    np.testing.assert_allclose(ours.fill_null(np.finfo(float).max), theirs)
    if bench.edges <= SLOW_PEERS_UP_TO:
        lengths, cost = (arrays.weight, float) if weighted else (None, bool)
        bench.peer("igraph", lambda: arrays.igraph().distances(0, weights=lengths))
        search = rustworkx.digraph_dijkstra_shortest_path_lengths
        bench.peer("rustworkx", lambda: search(arrays.rustworkx(), 0, cost))


def distances_power_law(bench: Bench) -> None:
    "Shortest distances, power-law graph"
    _distances(bench, "rmat", weighted=True)


def distances_road(bench: Bench) -> None:
    "Shortest distances, road-like graph"
    _distances(bench, "road", weighted=True)


def hops_power_law(bench: Bench) -> None:
    "Hop counts, power-law graph"
    _distances(bench, "rmat", weighted=False)


def hops_road(bench: Bench) -> None:
    "Hop counts, road-like graph"
    _distances(bench, "road", weighted=False)


def label_propagation(bench: Bench) -> None:
    "Label propagation"
    arrays = Arrays(graph := bench.graph())

    def with_networkit():
        built = arrays.networkit(directed=False)
        return networkit.community.PLP(built).run().getPartition()

    bench.ours(lambda: graph.find_communities_with_label_propagation().compute())
    bench.peer("NetworKit", with_networkit)


CASES = [
    *(pagerank, components, distances_power_law, distances_road),
    *(hops_power_law, hops_road, label_propagation),
]
