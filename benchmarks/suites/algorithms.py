"""Single-machine graph algorithms, each timed from an edge table in memory to its result.

Every case runs on a power-law graph and on a road-like one. Those that grow faster than the graph
get a fraction of the edges, which their names state.
"""

import argparse
import functools
from collections.abc import Callable

import igraph
import numpy as np
import polars as pl
import rustworkx

from benchmarks.comparison import Bench, compare
from kiteboxes.kernels import networkit_graph

SHAPES = {"rmat": "power-law", "road": "road-like"}
SLOW_PEERS_UP_TO = 2_000_000
"""igraph and rustworkx take edges as Python objects. Beyond this, NetworKit stands for all."""
SAMPLES = 50

nk = networkit_graph.load()


class Race:
    """One graph, and what each library's user does to get it from the edge table."""

    def __init__(self, bench: Bench, shape: str) -> None:
        self.bench, self.table, self.frame = bench, bench.table(shape), bench.frame(shape)
        # Other graphs push this one out of the NetworKit process, so that converting is timed.
        for parallel in (False, True):
            example = bench.ws.create_example_graph()
            example.find_k_core_decomposition(count_parallel_edges=parallel).compute()

    def ours(self, box: str, table: str = "vertices", column: str = "x", **parameters):
        def run():
            graph = self.table.use_table_as_graph(src="src", dst="dst")
            return getattr(graph, box)(**parameters).to_polars(table, columns=[column])[column]

        return self.bench.ours(run).to_numpy()

    def networkit(self, run: Callable, directed: bool = False, weighted: bool = False):
        def convert_and_run():
            size, edges = self._simple(directed, weighted)
            weights = edges["weight"].to_numpy() if weighted else None
            ends = edges["src"].to_numpy(), edges["dst"].to_numpy()
            return run(networkit_graph.build(size, *ends, weights, directed=directed))

        return self.bench.peer("NetworKit", convert_and_run)

    def igraph(self, run: Callable, directed: bool = False):
        def convert_and_run():
            size, edges = self._simple(directed)
            return run(igraph.Graph(size, edges.rows(), directed=directed))

        if self.bench.edges <= SLOW_PEERS_UP_TO or "NetworKit" not in self.bench.seconds:
            return self.bench.peer("igraph", convert_and_run)

    def rustworkx(self, run: Callable, directed: bool = False):
        def convert_and_run():
            size, edges = self._simple(directed)
            graph = rustworkx.PyDiGraph() if directed else rustworkx.PyGraph()
            graph.add_nodes_from(range(size))
            graph.add_edges_from_no_data(edges.rows())
            return run(graph)

        if self.bench.edges <= SLOW_PEERS_UP_TO or "NetworKit" not in self.bench.seconds:
            return self.bench.peer("rustworkx", convert_and_run)

    def _simple(self, directed: bool, weighted: bool = False) -> tuple[int, pl.DataFrame]:
        ids = pl.concat([self.frame["src"], self.frame["dst"]]).unique().sort()
        numbers = ids.to_frame("id").with_row_index("number").lazy()
        edges = self.frame.lazy().filter(pl.col("src") != pl.col("dst"))
        for end in ("src", "dst"):
            edges = edges.join(numbers, left_on=end, right_on="id")
            edges = edges.drop(end).rename({"number": end})
        if not directed:
            edges = edges.with_columns(
                src=pl.min_horizontal("src", "dst"), dst=pl.max_horizontal("src", "dst")
            )
        merged = edges.group_by("src", "dst").agg([pl.col("weight").max()] * weighted)
        return len(ids), merged.collect()


CASES: list[Callable[[Bench], None]] = []


def case(fraction: int = 1) -> Callable:
    def add(race: Callable[[Race], None]) -> None:
        def run(shape: str, bench: Bench) -> None:
            bench.edges = max(1000, bench.edges // fraction)
            race(Race(bench, shape))

        for shape, words in SHAPES.items():
            CASES.append(one := functools.partial(run, shape))
            one.__name__ = f"{race.__name__}_{shape}"
            one.__doc__ = f"{race.__doc__}, {words}" + f", 1/{fraction} size" * (fraction > 1)

    return add


def agree(ours, theirs) -> None:
    np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-9)


def centrality(race: Race, algorithm: str, **parameters):
    return race.ours("compute_centrality", name="x", algorithm=algorithm, **parameters)


def segment_sizes(race: Race, box: str, **parameters):
    return race.ours(box, "x.vertices", "size", name="x", **parameters)


@case()
def clustering(race: Race) -> None:
    "Clustering coefficient"
    ours = race.ours(
        "compute_clustering_coefficient", name="x", directed=False, below_two_neighbors=0
    )
    method = nk.centrality.LocalClusteringCoefficient
    agree(ours, race.networkit(lambda g: method(g, turbo=True).run().scores()))
    race.igraph(lambda g: g.transitivity_local_undirected(mode="zero"))


@case()
def triangle_counts(race: Race) -> None:
    "Triangles per vertex"

    def with_networkit(graph):
        shares = nk.centrality.LocalClusteringCoefficient(graph, turbo=True).run().scores()
        degrees = np.array(nk.centrality.DegreeCentrality(graph).run().scores())
        return np.array(shares) * degrees * (degrees - 1) / 2

    agree(race.ours("count_triangles", name="x"), race.networkit(with_networkit))
    race.igraph(lambda g: (g.transitivity_local_undirected(mode="zero"), g.degree()))


@case()
def embeddedness(race: Race) -> None:
    "Embeddedness"

    def with_networkit(graph):
        graph.indexEdges()
        return nk.sparsification.TriangleEdgeScore(graph).run().scores()

    race.ours("compute_embeddedness", "edge_attributes", name="x")
    race.networkit(with_networkit)


@case(20)
def triangle_list(race: Race) -> None:
    "Find triangles"
    assert len(segment_sizes(race, "find_triangles")) == len(
        race.igraph(igraph.Graph.list_triangles)
    )


@case(200)
def cliques(race: Race) -> None:
    "Maximal cliques"
    ours = segment_sizes(race, "find_maximal_cliques", min=1)
    assert len(ours) == len(
        race.networkit(lambda g: nk.clique.MaximalCliques(g).run().getCliques())
    )
    race.igraph(igraph.Graph.maximal_cliques)


@case()
def cores(race: Race) -> None:
    "k-core"
    ours = race.ours("find_k_core_decomposition", name="x")
    agree(ours, race.networkit(lambda g: nk.centrality.CoreDecomposition(g).run().scores()))
    race.igraph(igraph.Graph.coreness)
    race.rustworkx(rustworkx.core_number)


@case()
def louvain(race: Race) -> None:
    "Louvain"
    segment_sizes(race, "find_communities_with_the_louvain_method")
    race.networkit(lambda g: nk.community.PLM(g).run().getPartition().getVector())


@case()
def modular(race: Race) -> None:
    "Modular clustering"
    segment_sizes(race, "find_modular_clustering", max_iterations=1)
    race.networkit(lambda g: nk.community.PLM(g, refine=True).run().getPartition().getVector())


@case(5)
def leiden(race: Race) -> None:
    "Leiden"
    segment_sizes(race, "find_communities_with_the_leiden_method")
    race.networkit(lambda g: nk.community.ParallelLeiden(g).run().getPartition().getVector())
    race.igraph(lambda g: g.community_leiden("modularity", n_iterations=3).membership)


@case()
def strong_components(race: Race) -> None:
    "Strongly connected components"
    ours = segment_sizes(race, "find_strongly_connected_components")
    method = nk.components.StronglyConnectedComponents
    theirs = race.networkit(lambda g: method(g).run().getPartition().getVector(), directed=True)
    assert len(ours) == len(set(theirs))
    race.igraph(lambda g: g.connected_components().membership, directed=True)
    race.rustworkx(rustworkx.strongly_connected_components, directed=True)


@case(500)
def betweenness(race: Race) -> None:
    "Exact betweenness"
    ours = centrality(race, "Betweenness")
    race.networkit(lambda g: nk.centrality.Betweenness(g).run().scores(), directed=True)
    agree(ours, race.igraph(igraph.Graph.betweenness, directed=True))
    race.rustworkx(rustworkx.betweenness_centrality, directed=True)


@case(500)
def edge_betweenness(race: Race) -> None:
    "Edge betweenness"
    race.ours("compute_edge_betweenness", "edge_attributes", name="x")
    race.igraph(igraph.Graph.edge_betweenness, directed=True)
    race.rustworkx(rustworkx.edge_betweenness_centrality, directed=True)


@case(5)
def sampled_betweenness(race: Race) -> None:
    "Betweenness from 50 samples"
    centrality(race, "Betweenness (estimate)", samples=SAMPLES)
    method = nk.centrality.EstimateBetweenness
    race.networkit(lambda g: method(g, SAMPLES, False, True).run().scores(), directed=True)


@case(200)
def closeness(race: Race) -> None:
    "Exact closeness"
    ours = centrality(race, "Closeness")
    variant = nk.centrality.ClosenessVariant.GENERALIZED
    method = nk.centrality.Closeness
    agree(ours, race.networkit(lambda g: method(g, True, variant).run().scores(), directed=True))
    race.igraph(lambda g: g.closeness(mode="out"), directed=True)
    race.rustworkx(rustworkx.closeness_centrality, directed=True)


@case(5)
def sampled_closeness(race: Race) -> None:
    "Closeness from 50 samples"
    centrality(race, "Closeness (estimate)", samples=SAMPLES)
    race.networkit(lambda g: nk.centrality.ApproxCloseness(g, SAMPLES).run().scores(), True)


@case(100)
def eigenvector(race: Race) -> None:
    "Eigenvector centrality"
    centrality(race, "Eigenvector", direction="all edges")
    race.networkit(lambda g: nk.centrality.EigenvectorCentrality(g).run().scores())
    race.igraph(igraph.Graph.eigenvector_centrality)


@case()
def katz(race: Race) -> None:
    "Katz centrality"
    ours = centrality(race, "Katz")
    agree(ours, race.networkit(lambda g: nk.centrality.KatzCentrality(g).run().scores(), True))


@case(100)
def hits(race: Race) -> None:
    "HITS"
    race.ours("compute_hits", hub="x")
    race.igraph(lambda g: (g.hub_score(), g.authority_score()), directed=True)


@case()
def diameter(race: Race) -> None:
    "Diameter within 10%"
    race.ours("compute_diameter", "graph_attributes", "x_lower", name="x")
    estimate = nk.distance.DiameterAlgo.ESTIMATED_RANGE
    race.networkit(lambda g: nk.distance.Diameter(g, estimate, 0.1).run().getDiameter())


@case()
def assortativity(race: Race) -> None:
    "Degree assortativity"

    def with_networkit(graph):
        degrees = nk.centrality.DegreeCentrality(graph).run().scores()
        return nk.correlation.Assortativity(graph, degrees).run().getCoefficient()

    race.ours("compute_assortativity", "graph_attributes", name="x")
    race.networkit(with_networkit, directed=True)
    race.igraph(igraph.Graph.assortativity_degree, directed=True)


@case()
def spanning_tree(race: Race) -> None:
    "Maximum spanning tree"
    ours = race.ours("find_optimal_spanning_tree", "edge_attributes", name="x", weight="weight")
    method = nk.graph.RandomMaximumSpanningForest
    forest = race.networkit(lambda g: method(g).run().getMSF(True), weighted=True)
    agree(race.frame["weight"].filter(ours == 1).sum(), forest.totalEdgeWeight())


@case(5)
def bridges(race: Race) -> None:
    "Bridges"
    race.ours("find_bridges", "edge_attributes", name="x")
    race.igraph(igraph.Graph.bridges)
    race.rustworkx(rustworkx.bridges)


@case(5)
def coloring(race: Race) -> None:
    "Vertex coloring"
    race.ours("find_vertex_coloring", name="x")
    race.igraph(igraph.Graph.vertex_coloring_greedy)
    race.rustworkx(rustworkx.graph_greedy_color)


@case(5)
def topological_order(race: Race) -> None:
    "Topological order of the components"
    race.ours("find_topological_order", name="x", allow_cycles=True)
    race.igraph(lambda g: g.connected_components().cluster_graph().topological_sorting(), True)


@case(5)
def forest_fire(race: Race) -> None:
    "Forest fire score"

    def with_networkit(graph):
        graph.indexEdges()
        return nk.sparsification.ForestFireScore(graph, 0.99, 10).run().scores()

    race.ours("score_edges_with_the_forest_fire_model", "edge_attributes", name="x")
    race.networkit(with_networkit)


@case(50)
def pivot_mds(race: Race) -> None:
    "Pivot MDS"

    def with_networkit(graph):
        (layout := nk.viz.PivotMDS(graph, 2, 100)).run()
        return layout.getCoordinates()

    race.ours("place_vertices_with_edge_lengths", name="x")
    race.networkit(with_networkit)


@case(50)
def force_layout(race: Race) -> None:
    "Force layout, 200 rounds"
    race.ours("place_vertices_with_forces", name="x")
    race.igraph(lambda g: g.layout_fruchterman_reingold(niter=200, grid=True).coords)


def run(options: argparse.Namespace) -> pl.DataFrame:
    return compare(CASES, options)
