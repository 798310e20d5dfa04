"""The vertex programs on one machine."""

import networkit as nk
import numpy as np
import rustworkx
from scipy.sparse import csgraph

from benchmarks import peers, quality
from benchmarks.racing import Race, Races, by_index, shares

CASES = Races()
case = CASES.case


@case(road=2)
def personalized_pagerank(race: Race) -> None:
    "Personalized PageRank"
    race.ours_by(
        lambda graph: graph.derive_vertex_attribute(
            output="start", expr=f"id = {race.frame['src'][0]}"
        ).compute_personalized_pagerank(name="x", preference="start")
    )
    # Each library runs until its ranks agree with ours.
    race.directed, race.merged, restart = True, False, race.dense["src"][0]
    settings = {"tol": 1e-10 / len(race.ids), "max_iter": 1000, "personalization": {restart: 1}}
    race.peer("SciPy", lambda size, edges: peers.scipy_pagerank(size, edges, restart=restart))
    race.igraph(lambda graph: graph.personalized_pagerank(reset_vertices=restart))
    race.rustworkx(lambda graph: rustworkx.pagerank(graph, **settings), by_index)
    race.agree(shares)


def _distances(race: Race, weighted: bool) -> None:
    race.directed, race.weighted, race.merged = True, weighted, False
    key, start, weight = race.frame["src"][0], race.dense["src"][0], "weight" if weighted else None
    race.ours("compute_distance_via_shortest_path", name="x", source=key, edge_distance=weight)
    if weighted:
        race.scipy(lambda matrix: csgraph.dijkstra(matrix, indices=start))
    else:
        race.scipy(lambda matrix: peers.scipy_hops(matrix, start))
        race.networkit(lambda g: nk.distance.BFS(g, start, storePaths=False).run().getDistances())

    def reached(distances) -> np.ndarray:
        distances = np.asarray(distances, float)
        return np.sort(distances[(distances > 0) & (distances < 1e300)])

    race.agree(reached)


@case(road=1)
def distances(race: Race) -> None:
    "Shortest distances"
    _distances(race, weighted=True)


@case(road=1)
def hops(race: Race) -> None:
    "Hop counts"
    _distances(race, weighted=False)


@case(road=2)
def label_propagation(race: Race) -> None:
    "Label propagation"
    race.merged = False
    race.our_partition("find_communities_with_label_propagation")
    race.networkit(lambda graph: nk.community.PLP(graph).run().getPartition().getVector())
    race.judge("Modularity", quality.modularity)


@case(communities=1)
def custom_program(race: Race) -> None:
    "Your own vertex program, 20 rounds"

    def with_scipy(matrix):
        values = np.ones(matrix.shape[0])
        for _ in range(20):
            values = np.log1p(values @ matrix)
        return values

    race.directed, race.weighted, race.merged = True, True, False
    steps = {
        "initial": "1.0",
        "gather": "sent * weight",
        "apply": "(1 + gathered.fill_null(0)).log()",
    }
    race.ours("run_vertex_program", name="x", iterations=20, **steps)
    race.scipy(with_scipy)
    race.agree()
