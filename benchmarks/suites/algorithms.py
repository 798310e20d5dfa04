"""Triangles, communities, structure and layouts."""

import igraph
import networkit as nk
import numpy as np
import polars as pl
import rustworkx
from scipy.sparse import csgraph, csr_array

from benchmarks import peers, quality
from benchmarks.racing import Race, Races, by_index, vectors

CASES = Races()
case = CASES.case


def _segment_sizes(race: Race, box: str, **parameters) -> None:
    race.ours(box, "x.vertices", "size", np.sort, name="x", **parameters)


def _sizes(groups: list) -> list[int]:
    return sorted(map(len, groups))


def _labels(method) -> list[int]:
    return method.run().getPartition().getVector()


def _coordinates(layout) -> list:
    layout.run()
    return layout.getCoordinates()


def _clustering(graph: nk.Graph) -> list[float]:
    return nk.centrality.LocalClusteringCoefficient(graph, turbo=True).run().scores()


@case(road=1)
def triangle_counts(race: Race) -> None:
    "Triangles per vertex"

    def counts(shares, degrees):
        return np.array(shares) * degrees * (np.array(degrees) - 1) / 2

    race.ours("count_triangles", name="x")
    degrees = nk.centrality.DegreeCentrality
    race.networkit(lambda g: counts(_clustering(g), degrees(g).run().scores()))
    race.igraph(lambda g: counts(g.transitivity_local_undirected(mode="zero"), g.degree()))
    race.agree()


@case(road=1)
def embeddedness(race: Race) -> None:
    "Embeddedness"
    race.ours("compute_embeddedness", "edge_attributes", name="x", answer=race.per_merged_edge)
    race.networkit(lambda g: nk.sparsification.TriangleEdgeScore(g).run().scores(), indexed=True)
    race.agree()


@case(communities=2)
def triangle_list(race: Race) -> None:
    "Find triangles"
    _segment_sizes(race, "find_triangles")
    race.igraph(igraph.Graph.list_triangles)
    race.agree(len)


@case(road=2)
def cliques(race: Race) -> None:
    "Maximal cliques"
    _segment_sizes(race, "find_maximal_cliques", min=1)
    race.networkit(lambda g: nk.clique.MaximalCliques(g).run().getCliques(), _sizes)
    race.agree()


@case(road=5)
def infocom(race: Race) -> None:
    "Infocom communities"
    settings = {"min_cliques": 2, "adjacency_threshold": 0.5}
    race.ours("find_infocom_communities", "communities.vertices", "size", **settings)

    def theirs(size, edges):
        graph = peers.to_networkit(size, race.sorted(edges), directed=False)
        found = [c for c in nk.clique.MaximalCliques(graph).run().getCliques() if len(c) > 1]
        sizes = np.array([len(clique) for clique in found])
        flat = [vertex for clique in found for vertex in clique]
        members = csr_array((np.ones(len(flat)), flat, np.r_[0, np.cumsum(sizes)]))
        shared = (members @ members.T).tocoo()
        a, b = sizes[shared.row], sizes[shared.col]
        shared.data *= shared.data >= 0.5 * (a + b) * (a * a + b * b) / (4 * a * b)
        shared.eliminate_zeros()
        community = csgraph.connected_components(shared)[1]
        return csr_array((np.ones(len(found)), (community, np.arange(len(found))))) @ members

    race.peer("NetworKit + SciPy", theirs, lambda members: np.diff(members.indptr))
    race.agree(np.sort)


@case(communities=2)
def modular(race: Race) -> None:
    "Modular clustering, one start"
    race.our_partition("find_modular_clustering", max_iterations=1)
    race.networkit(lambda g: _labels(nk.community.PLM(g, refine=True)))
    race.judge("Modularity", quality.modularity)


@case(road=2)
def exact_diameter(race: Race) -> None:
    "Exact diameter"
    # igraph and rustworkx search from every vertex, which would take an hour.
    race.ours("compute_diameter", "graph_attributes", name="x", max_error=0)
    exact = nk.distance.DiameterAlgo.EXACT
    race.networkit(lambda g: nk.distance.Diameter(g, exact).run().getDiameter()[:1])
    race.agree()


@case(connected=True, rmat=2)
def effective_diameter(race: Race) -> None:
    "Effective diameter from 64 samples"

    def mean_radius(graph: nk.Graph, sources: list[int]) -> np.ndarray:
        hops = nk.distance.SPSP(graph, sources).run().getDistances(True)
        return np.quantile(hops, [0.9], axis=1, method="inverted_cdf").mean(axis=1)

    sample, more = (quality.sample(len(race.ids), count, count) for count in (64, 256))
    closer = race.reference(
        "radius-256", lambda: mean_radius(race.untimed(peers.to_networkit), more)
    )
    race.ours("compute_effective_diameter", "graph_attributes", name="x", approximations=64)
    race.networkit(lambda g: mean_radius(g, sample))
    race.bench.judge("Error beside 256 samples", lambda x: abs(x[0] / closer[0] - 1), min)


@case(rmat=1)
def assortativity(race: Race) -> None:
    "Degree assortativity"

    def with_numpy(_, edges):
        return np.corrcoef([np.bincount(end)[end] for end in peers.ends(edges.collect())])[0, 1]

    race.directed, race.merged = True, False
    race.ours("compute_assortativity", "graph_attributes", name="x", answer=pl.Series.item)
    race.peer("NumPy", with_numpy)
    race.agree()


@case(road=2)
def bridges(race: Race) -> None:
    "Bridges"
    race.ours(
        "find_bridges", "edge_attributes", name="x", answer=lambda x: race.per_merged_edge(x).sum()
    )
    race.igraph(igraph.Graph.bridges, len)
    race.rustworkx(rustworkx.bridges, len)
    race.agree()


@case(road=2)
def articulation_points(race: Race) -> None:
    "Articulation points"
    race.ours("find_articulation_points", name="x", answer=pl.Series.arg_true)
    race.igraph(igraph.Graph.articulation_points)
    race.rustworkx(rustworkx.articulation_points)
    race.agree(sorted)


@case(road=1)
def coloring(race: Race) -> None:
    "Vertex coloring"
    race.ours("find_vertex_coloring", name="x")
    race.igraph(igraph.Graph.vertex_coloring_greedy)
    race.rustworkx(rustworkx.graph_greedy_color, by_index)
    race.judge("Colors", quality.colors, min)


@case(rmat=2)
def topological_order(race: Race) -> None:
    "Topological order of the strong components"
    race.directed = True

    def with_igraph(graph):
        components = graph.connected_components()
        order = components.cluster_graph().topological_sorting()
        return np.argsort(order)[components.membership]

    race.ours("find_topological_order", name="order", level_name="x", allow_cycles=True)
    race.igraph(with_igraph)
    # Many orders are right, but in all of them the same edges lead forward and none leads back.
    src, dst = peers.ends(race.dense)
    race.agree(lambda places: np.sign(np.asarray(places, int)[dst] - np.asarray(places, int)[src]))


@case(rmat=5)
def forest_fire(race: Race) -> None:
    "Forest fire score"

    def with_networkit(graph):
        return nk.sparsification.ForestFireScore(graph, 0.99, 10).run().scores()

    another = race.reference(
        "fires", lambda: with_networkit(race.untimed(peers.to_networkit, indexed=True))
    )
    box = "score_edges_with_the_forest_fire_model"
    race.ours(box, "edge_attributes", name="x", answer=race.per_merged_edge)
    race.networkit(with_networkit, indexed=True)
    race.judge_by_correlation("another run of NetworKit", another)


@case(connected=True, rmat=100)
def pivot_mds(race: Race) -> None:
    "Pivot MDS"
    race.ours("place_vertices_with_edge_lengths", name="x", answer=vectors)
    race.networkit(lambda g: _coordinates(nk.viz.PivotMDS(g, 2, min(100, g.numberOfNodes()))))
    race.judge("Stress", quality.stress, min)


@case(connected=True, road=250)
def maxent_stress(race: Race) -> None:
    "Maxent-Stress"
    box = "place_vertices_with_edge_lengths"
    race.ours(box, name="x", algorithm="Maxent-Stress", answer=vectors)
    race.networkit(lambda g: _coordinates(nk.viz.MaxentStress(g, 2, 1, tolerance=0.1)))
    race.judge("Stress", quality.stress, min)


@case(connected=True, road=50)
def force_layout(race: Race) -> None:
    "Force layout, 200 rounds"
    # The spring layout of rustworkx is quadratic, and would take a minute.
    race.ours("place_vertices_with_forces", name="x", iterations=200, answer=vectors)
    race.igraph(lambda g: g.layout_fruchterman_reingold(niter=200, grid=True).coords)
    race.judge("Neighbors kept", quality.neighbors_kept)


@case(connected=True, road=100)
def rings(race: Race) -> None:
    "Rings around a vertex"
    center = race.frame["src"][0]
    race.ours("place_vertices_in_rings", name="x", center=center, answer=vectors)
    root = race.dense["src"][0]

    def of_search_tree(graph: igraph.Graph) -> list:
        """Given the graph itself, this layout runs out of memory."""
        tree = igraph.Graph([pair for pair in enumerate(graph.bfs(root)[2]) if pair[1] >= 0])
        return tree.layout_reingold_tilford_circular("all", [root]).coords

    race.igraph(of_search_tree)
    race.judge("Neighbors kept", quality.neighbors_kept)


@case(connected=True, road=20)
def layers(race: Race) -> None:
    "Layers from a vertex"

    def sugiyama(graph: igraph.Graph) -> list:
        [hops] = graph.distances(race.dense["src"][0])
        return graph.layout_sugiyama(hops).coords[: graph.vcount()]

    race.ours("place_vertices_in_layers", name="x", root=race.frame["src"][0], answer=vectors)
    race.igraph(sugiyama)
    race.judge("Neighbors kept", quality.neighbors_kept)


@case(rmat=1)
def power_law(race: Race) -> None:
    "Power law of the degrees"

    def with_igraph(_, edges):
        degrees = np.bincount(edges.select("src").collect()["src"])
        # The coarsest precision spares it most of a p-value, which we do not compute.
        return [igraph.power_law_fit(degrees[degrees > 0].tolist(), p_precision=0.5).alpha]

    race.ours_by(
        lambda graph: graph.compute_degree(name="d", direction="outgoing edges").fit_a_power_law(
            attr="d"
        ),
        "graph_attributes",
        "power_law_exponent",
    )
    race.peer("igraph", with_igraph)
    race.agree(tolerance=0.01)
