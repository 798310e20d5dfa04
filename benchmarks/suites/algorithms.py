"""Triangles, communities, structure and layouts."""

import igraph
import numpy as np
import rustworkx
from scipy.sparse import csgraph, csr_array

from benchmarks.racing import ONE_THREAD, Race, Races, agree, nk
from kiteboxes.kernels.graph import networkit_bridge

CASES = Races()
case = CASES.case


def segment_sizes(race: Race, box: str, **parameters):
    return race.ours(box, "x.vertices", "size", name="x", **parameters)


def labels(method) -> list[int]:
    return method.run().getPartition().getVector()


def coordinates(layout) -> list:
    layout.run()
    return layout.getCoordinates()


@case(5)
def clustering(race: Race) -> None:
    "Clustering coefficient"
    ours = race.ours(
        "compute_clustering_coefficient", name="x", directed=False, below_two_neighbors=0
    )
    method = nk.centrality.LocalClusteringCoefficient
    agree(ours, race.networkit(lambda g: method(g, turbo=True).run().scores()))
    race.igraph(lambda g: g.transitivity_local_undirected(mode="zero"))


@case(5)
def triangle_counts(race: Race) -> None:
    "Triangles per vertex"

    def with_networkit(graph):
        shares = nk.centrality.LocalClusteringCoefficient(graph, turbo=True).run().scores()
        degrees = np.array(nk.centrality.DegreeCentrality(graph).run().scores())
        return np.array(shares) * degrees * (degrees - 1) / 2

    agree(race.ours("count_triangles", name="x"), race.networkit(with_networkit))
    race.igraph(lambda g: (g.transitivity_local_undirected(mode="zero"), g.degree()))


@case(5)
def embeddedness(race: Race) -> None:
    "Embeddedness"

    def with_networkit(graph):
        graph.indexEdges()
        return nk.sparsification.TriangleEdgeScore(graph).run().scores()

    race.ours("compute_embeddedness", "edge_attributes", name="x")
    race.networkit(with_networkit)


@case(50, 10)
def triangle_list(race: Race) -> None:
    "Find triangles"
    ours = segment_sizes(race, "find_triangles")
    assert len(ours) == len(race.igraph(igraph.Graph.list_triangles))


@case(100, 40)
def cliques(race: Race) -> None:
    "Maximal cliques"
    ours = segment_sizes(race, "find_maximal_cliques", min=1)
    theirs = race.networkit(lambda g: nk.clique.MaximalCliques(g).run().getCliques())
    assert len(ours) == len(theirs)
    race.igraph(igraph.Graph.maximal_cliques)


@case(2000, 25)
def infocom(race: Race) -> None:
    "Infocom communities"
    ours = race.ours(
        "find_infocom_communities",
        "communities.vertices",
        "size",
        min_cliques=2,
        adjacency_threshold=0.5,
    )

    def theirs(size, edges):
        graph = networkit_bridge.build(size, edges["src"], edges["dst"], directed=False)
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

    agree(ours[::-1], np.sort(np.diff(race.peer("NetworKit + SciPy", theirs).indptr)))


@case(10)
def cores(race: Race) -> None:
    "k-core"
    ours = race.ours("find_k_core_decomposition", name="x")
    agree(ours, race.networkit(lambda g: nk.centrality.CoreDecomposition(g).run().scores()))
    race.igraph(igraph.Graph.coreness)
    race.rustworkx(rustworkx.core_number)


@case(20)
def louvain(race: Race) -> None:
    "Louvain"
    segment_sizes(race, "find_communities_with_the_louvain_method")
    race.networkit(lambda g: labels(nk.community.PLM(g)))
    race.igraph(lambda g: g.community_multilevel().membership)


@case(5)
def modular(race: Race) -> None:
    "Modular clustering"
    segment_sizes(race, "find_modular_clustering", max_iterations=1)
    race.networkit(lambda g: labels(nk.community.PLM(g, refine=True)))


@case(20)
def leiden(race: Race) -> None:
    "Leiden"
    segment_sizes(race, "find_communities_with_the_leiden_method")
    race.networkit(lambda g: labels(nk.community.ParallelLeiden(g)))
    race.igraph(lambda g: g.community_leiden("modularity", n_iterations=3).membership)


@case(10)
def strong_components(race: Race) -> None:
    "Strongly connected components"
    race.directed, race.merged = True, False
    ours = segment_sizes(race, "find_strongly_connected_components")
    theirs = race.networkit(lambda g: labels(nk.components.StronglyConnectedComponents(g)))
    assert len(ours) == len(set(theirs))
    race.igraph(lambda g: g.connected_components().membership)
    race.rustworkx(rustworkx.strongly_connected_components)


@case(5)
def diameter_bounds(race: Race) -> None:
    "Diameter within 10%"
    race.merged = False
    race.ours("compute_diameter", "graph_attributes", "x_lower", name="x", max_error=0.1)
    estimate = nk.distance.DiameterAlgo.ESTIMATED_RANGE
    race.networkit(lambda g: nk.distance.Diameter(g, estimate, 0.1).run().getDiameter())


@case(10)
def exact_diameter(race: Race) -> None:
    "Exact diameter"
    # igraph and rustworkx search from every vertex, which would take an hour.
    race.merged = False
    ours = race.ours("compute_diameter", "graph_attributes", name="x", max_error=0)
    exact = nk.distance.DiameterAlgo.EXACT
    agree(ours, race.networkit(lambda g: nk.distance.Diameter(g, exact).run().getDiameter()[0]))


@case(25)
def effective_diameter(race: Race) -> None:
    "Effective diameter from 64 samples"
    ours = race.ours("compute_effective_diameter", "graph_attributes", name="x")
    sample = np.random.default_rng(0).choice(len(race.ids()), 64, replace=False).tolist()

    def mean_radius(hops):
        return np.mean([np.quantile(row[row < 1e300], 0.9) for row in np.asarray(hops, float)])

    def with_networkit(graph):
        return mean_radius(nk.distance.SPSP(graph, sample).run().getDistances(asarray=True))

    agree(ours, race.networkit(with_networkit), 0.15)
    race.igraph(lambda g: mean_radius(g.distances(sample)))


@case(10)
def assortativity(race: Race) -> None:
    "Degree assortativity"

    def with_networkit(graph):
        degrees = nk.centrality.DegreeCentrality(graph).run().scores()
        return nk.correlation.Assortativity(graph, degrees).run().getCoefficient()

    race.directed, race.merged = True, False
    ours = race.ours("compute_assortativity", "graph_attributes", name="x")
    race.networkit(with_networkit)
    agree(ours, race.igraph(igraph.Graph.assortativity_degree))


@case(10)
def spanning_tree(race: Race) -> None:
    "Maximum spanning tree"
    race.weighted, race.merged = True, False
    ours = race.ours("find_optimal_spanning_tree", "edge_attributes", name="x", weight="weight")
    forest = race.networkit(lambda g: nk.graph.RandomMaximumSpanningForest(g).run().getMSF(True))
    agree(race.frame["weight"].filter(ours == 1).sum(), forest.totalEdgeWeight())
    race.igraph(lambda g, weights: g.spanning_tree([-w for w in weights], return_tree=False))
    race.rustworkx(lambda g: rustworkx.minimum_spanning_edges(g, float.__neg__))


@case(10)
def bridges(race: Race) -> None:
    "Bridges"
    race.ours("find_bridges", "edge_attributes", name="x")
    race.igraph(igraph.Graph.bridges)
    race.rustworkx(rustworkx.bridges)


@case(10)
def articulation_points(race: Race) -> None:
    "Articulation points"
    ours = race.ours("find_articulation_points", name="x")
    assert ours.sum() == len(race.igraph(igraph.Graph.articulation_points))
    race.rustworkx(rustworkx.articulation_points)


@case(20)
def coloring(race: Race) -> None:
    "Vertex coloring"
    race.ours("find_vertex_coloring", name="x")
    race.igraph(igraph.Graph.vertex_coloring_greedy)
    race.rustworkx(rustworkx.graph_greedy_color)


@case(20)
def topological_order(race: Race) -> None:
    "Topological order of the components"
    race.directed, race.merged = True, False
    race.ours("find_topological_order", name="x", allow_cycles=True)
    race.igraph(lambda g: g.connected_components().cluster_graph().topological_sorting())
    race.rustworkx(lambda g: rustworkx.topological_sort(rustworkx.condensation(g)))


@case(25)
def forest_fire(race: Race) -> None:
    "Forest fire score"

    def with_networkit(graph):
        graph.indexEdges()
        return nk.sparsification.ForestFireScore(graph, 0.99, 10).run().scores()

    race.ours("score_edges_with_the_forest_fire_model", "edge_attributes", name="x")
    race.networkit(with_networkit)


@case(250, 500)
def pivot_mds(race: Race) -> None:
    "Pivot MDS"
    race.ours("place_vertices_with_edge_lengths", name="x")
    race.networkit(lambda g: coordinates(nk.viz.PivotMDS(g, 2, 100)))


@case(1000)
def maxent_stress(race: Race) -> None:
    "Maxent-Stress"

    def with_networkit(graph):
        # It takes only a connected graph.
        largest = nk.components.ConnectedComponents.extractLargestConnectedComponent(graph, True)
        return coordinates(nk.viz.MaxentStress(largest, 2, 1, tolerance=0.1))

    race.ours("place_vertices_with_edge_lengths", name="x", algorithm="Maxent-Stress")
    race.networkit(with_networkit)
    with networkit_bridge.repeatable(0):
        race.networkit(with_networkit, ONE_THREAD)


@case(125, 250)
def force_layout(race: Race) -> None:
    "Force layout, 200 rounds"
    # The spring layout of rustworkx is quadratic, and would take a minute.
    race.ours("place_vertices_with_forces", name="x")
    race.igraph(lambda g: g.layout_fruchterman_reingold(niter=200, grid=True).coords)
