"""The vertex programs on one machine."""

import numpy as np
import polars as pl
import rustworkx
from scipy.sparse import csgraph

from benchmarks.racing import Race, Races, agree, nk

ROUNDS = 20
DAMPING = 0.85

CASES = Races()
case = CASES.case


@case(5)
def pagerank(race: Race) -> None:
    "PageRank, 20 rounds"
    race.directed, race.merged = True, False

    def with_scipy(links):
        ranks, passed = np.ones(links.shape[0]), DAMPING / np.maximum(links.sum(axis=1), 1)
        for _ in range(ROUNDS):
            ranks = links.T @ (ranks * passed)
            ranks += 1 - ranks.mean()
        return ranks

    def with_networkit(graph):
        algorithm = nk.centrality.PageRank(graph, tol=0)
        algorithm.maxIterations = ROUNDS
        return algorithm.run().scores()

    agree(race.ours("compute_pagerank", name="x", iterations=ROUNDS), race.scipy(with_scipy))
    race.networkit(with_networkit)
    race.igraph(lambda graph: graph.pagerank())
    race.rustworkx(lambda graph: rustworkx.pagerank(graph, tol=1e-3 / len(graph)))


@case(5)
def components(race: Race) -> None:
    "Connected components"
    race.directed, race.merged = True, False
    ours = race.ours("find_connected_components", "x.vertices", "size", name="x")
    assert len(ours) == race.scipy(lambda m: csgraph.connected_components(m, directed=False))[0]
    race.networkit(lambda graph: nk.components.WeaklyConnectedComponents(graph).run())
    race.igraph(lambda graph: graph.connected_components("weak"))
    race.rustworkx(rustworkx.weakly_connected_components)


def _distances(race: Race, weighted: bool) -> None:
    race.directed, race.weighted, race.merged = True, weighted, False
    key = race.frame["src"][0]
    start = race.ids().index_of(key)
    lengths = "weight" if weighted else None
    ours = race.ours(
        "compute_distance_via_shortest_path", name="x", source=key, edge_distance=lengths
    )
    search = nk.distance.Dijkstra if weighted else nk.distance.BFS
    theirs = race.networkit(lambda g: search(g, start, storePaths=False).run().getDistances())
    agree(pl.Series(ours, dtype=pl.Float64).fill_nan(np.finfo(float).max), theirs)
    race.igraph(lambda graph, weights=None: graph.distances(start, weights=weights))
    if weighted:
        race.rustworkx(lambda g: rustworkx.dijkstra_shortest_path_lengths(g, start, float))
    else:
        race.rustworkx(lambda graph: rustworkx.bfs_layers(graph, [start]))


@case(5)
def distances(race: Race) -> None:
    "Shortest distances"
    _distances(race, weighted=True)


@case(5)
def hops(race: Race) -> None:
    "Hop counts"
    _distances(race, weighted=False)


@case(5)
def label_propagation(race: Race) -> None:
    "Label propagation"
    race.merged = False
    race.ours("find_communities_with_label_propagation", "x.vertices", "size", name="x")
    race.networkit(lambda graph: nk.community.PLP(graph).run().getPartition().getVector())
