"""The vertex programs on one machine."""

import networkit as nk
import numpy as np
import rustworkx
from scipy.sparse import csgraph

from benchmarks import peers, quality
from benchmarks.racing import Race, Races, by_index, group_sizes, labels_of_groups, shares

ROUNDS = 20

CASES = Races()
case = CASES.case


@case(rmat=5, road=5)
def pagerank(race: Race) -> None:
    "PageRank, 20 rounds"
    race.directed, race.merged = True, False
    race.ours("compute_pagerank", name="x", iterations=ROUNDS)
    race.peer("SciPy", lambda size, edges: peers.scipy_pagerank(size, edges, ROUNDS))
    race.networkit(lambda graph: peers.networkit_pagerank(graph, ROUNDS))
    race.agree()


def _until_converged(race: Race, restart: int | None = None) -> None:
    """Each library runs until its ranks agree with ours."""
    race.directed, race.merged = True, False
    settings = {"tol": 1e-10 / len(race.ids), "max_iter": 1000}
    if restart is not None:
        settings["personalization"] = {restart: 1}
    race.peer("SciPy", lambda size, edges: peers.scipy_pagerank(size, edges, restart=restart))
    race.igraph(lambda graph: graph.personalized_pagerank(reset_vertices=restart))
    race.rustworkx(lambda graph: rustworkx.pagerank(graph, **settings), by_index)
    race.agree(shares)


@case(rmat=10, road=20, communities=10)
def converged_pagerank(race: Race) -> None:
    "PageRank until it converges"
    race.directed, race.merged = True, False
    race.ours("compute_pagerank", name="x")
    race.networkit(peers.networkit_pagerank)
    _until_converged(race)


@case(rmat=10, road=20)
def personalized_pagerank(race: Race) -> None:
    "Personalized PageRank"
    race.ours_by(
        lambda graph: graph.derive_vertex_attribute(
            output="start", expr=f"id = {race.frame['src'][0]}"
        ).compute_personalized_pagerank(name="x", preference="start")
    )
    _until_converged(race, race.dense["src"][0])


@case(rmat=5, road=10)
def components(race: Race) -> None:
    "Connected components"
    race.merged = False
    race.our_partition("find_connected_components")
    for method in (nk.components.ConnectedComponents, nk.components.ParallelConnectedComponents):
        race.networkit(lambda g, method=method: method(g).run().getPartition().getVector())
    race.igraph(lambda graph: graph.connected_components().membership)
    race.rustworkx(rustworkx.connected_components, labels_of_groups)
    race.directed = True  # SciPy needs no symmetric matrix for this.
    race.scipy(lambda matrix: csgraph.connected_components(matrix, directed=False)[1])
    race.agree(group_sizes)


def _distances(race: Race, weighted: bool) -> None:
    race.directed, race.weighted, race.merged = True, weighted, False
    key, start, weight = race.frame["src"][0], race.dense["src"][0], "weight" if weighted else None
    race.ours("compute_distance_via_shortest_path", name="x", source=key, edge_distance=weight)
    search = nk.distance.Dijkstra if weighted else nk.distance.BFS
    race.networkit(lambda g: search(g, start, storePaths=False).run().getDistances())
    race.igraph(lambda graph: graph.distances(start, weights=weight)[0])
    if weighted:
        race.scipy(lambda matrix: csgraph.dijkstra(matrix, indices=start))
        race.rustworkx(
            lambda graph: rustworkx.dijkstra_shortest_path_lengths(graph, start, float),
            lambda lengths: list(lengths.values()),
        )
    else:
        race.scipy(lambda matrix: peers.scipy_hops(matrix, start))
        race.rustworkx(lambda graph: rustworkx.bfs_layers(graph, [start]), labels_of_groups)

    def reached(distances) -> np.ndarray:
        distances = np.asarray(distances, float)
        return np.sort(distances[(distances > 0) & (distances < 1e300)])

    race.agree(reached)


@case(rmat=5, road=10)
def distances(race: Race) -> None:
    "Shortest distances"
    _distances(race, weighted=True)


@case(rmat=5, road=10)
def hops(race: Race) -> None:
    "Hop counts"
    _distances(race, weighted=False)


@case(communities=10, road=10)
def label_propagation(race: Race) -> None:
    "Label propagation"
    race.merged = False
    race.our_partition("find_communities_with_label_propagation")
    race.networkit(lambda graph: nk.community.PLP(graph).run().getPartition().getVector())
    race.judge("Modularity", quality.modularity)
