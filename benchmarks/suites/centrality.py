"""Every choice of Compute centrality, edge betweenness and HITS.

Libraries differ in what they do about unreachable vertices, so the measures of distance run on a
connected, undirected graph.
"""

from collections.abc import Callable

import igraph
import networkit as nk
import numpy as np
import rustworkx
from scipy.sparse import linalg

from benchmarks import peers, quality
from benchmarks.racing import Race, Races, by_index, shares

SAMPLES = 50
TOLERANCE = 1e-10
"""Where our own iterations stop."""

CASES = Races()
case = CASES.case


def _ours(race: Race, algorithm: str, direction: str = "all edges", **parameters) -> None:
    race.directed = direction != "all edges"
    race.ours(
        "compute_centrality", name="x", algorithm=algorithm, direction=direction, **parameters
    )


def _networkit(race: Race, method, *settings) -> None:
    race.networkit(lambda graph: method(graph, *settings).run().scores())


@case(road=400)
def betweenness(race: Race) -> None:
    "Exact betweenness"
    _ours(race, "Betweenness", "outgoing edges")
    race.igraph(igraph.Graph.betweenness)
    race.rustworkx(lambda g: rustworkx.betweenness_centrality(g, normalized=False), by_index)
    race.agree()


@case(road=400)
def edge_betweenness(race: Race) -> None:
    "Edge betweenness"
    race.directed = True
    race.ours("compute_edge_betweenness", "edge_attributes", name="x", answer=race.per_merged_edge)
    race.igraph(igraph.Graph.edge_betweenness)
    race.agree()


@case(road=10)
def sampled_betweenness(race: Race) -> None:
    "Betweenness from 50 samples"
    race.directed = True
    sample, more = (quality.sample(len(race.ids), count, count) for count in (SAMPLES, 250))
    closer = race.reference(
        "betweenness-250", lambda: race.untimed(peers.to_igraph).betweenness(sources=more)
    )
    _ours(race, "Betweenness (estimate)", "outgoing edges", samples=SAMPLES)
    _networkit(race, nk.centrality.EstimateBetweenness, SAMPLES, False, True)
    race.igraph(lambda g: g.betweenness(sources=sample))
    race.judge_by_correlation("250 samples", closer)


def _from_closeness(race: Race, algorithm: str, formula: Callable) -> None:
    """`formula` takes the inverse of each vertex's mean distance."""

    def with_networkit(graph):
        method = nk.centrality.Closeness(graph, True, nk.centrality.ClosenessVariant.GENERALIZED)
        return formula(np.array(method.run().scores()))

    _ours(race, algorithm)
    race.networkit(with_networkit)
    race.agree()


@case(connected=True, road=200)
def closeness(race: Race) -> None:
    "Exact closeness"
    _from_closeness(race, "Closeness", lambda closeness: closeness)


@case(connected=True, road=200)
def average_distance(race: Race) -> None:
    "Average distance"
    _from_closeness(race, "Average distance", np.reciprocal)


@case(connected=True, road=200)
def lin(race: Race) -> None:
    "Lin centrality"
    size = len(race.ids)
    _from_closeness(race, "Lin", lambda closeness: closeness * size**2 / (size - 1))


@case(connected=True, rmat=4)
def sampled_closeness(race: Race) -> None:
    "Closeness from 50 samples"
    checked = quality.sample(len(race.ids))
    exact = race.reference("closeness", lambda: race.untimed(peers.to_igraph).closeness(checked))
    _ours(race, "Closeness (estimate)", samples=SAMPLES)
    _networkit(race, nk.centrality.ApproxCloseness, SAMPLES, 0.1, True)
    race.bench.judge(
        "Mean relative error", lambda x: np.abs(np.asarray(x)[checked] / exact - 1).mean(), min
    )


def _harmonic(race: Race, algorithm: str, normalized: bool) -> None:
    _ours(race, algorithm)
    race.igraph(lambda g: g.harmonic_centrality(normalized=normalized))
    race.agree()


@case(connected=True, road=250)
def harmonic_closeness(race: Race) -> None:
    "Harmonic Closeness"
    _harmonic(race, "Harmonic Closeness", normalized=True)


@case(connected=True, road=250)
def harmonic(race: Race) -> None:
    "Harmonic centrality"
    _harmonic(race, "Harmonic", normalized=False)


def _leading_eigenvector(matrix) -> np.ndarray:
    start = np.ones(matrix.shape[0])
    return linalg.eigsh(matrix, 1, which="LA", v0=start, tol=TOLERANCE)[1][:, 0]


@case(connected=True, road=50)
def eigenvector(race: Race) -> None:
    "Eigenvector centrality"
    _ours(race, "Eigenvector")
    race.scipy(_leading_eigenvector)
    race.igraph(igraph.Graph.eigenvector_centrality)
    race.agree(shares, 1e-3)


@case(rmat=1)
def katz(race: Race) -> None:
    "Katz centrality"

    def with_scipy(matrix):
        alpha, scores = 1 / (1 + np.diff(matrix.indptr).max()), np.zeros(matrix.shape[0])
        while True:
            before, scores = scores, alpha * (matrix.T @ (1 + scores)) + 0.1
            if (scores - before <= TOLERANCE * scores).all():
                return scores / np.linalg.norm(scores)

    _ours(race, "Katz", "outgoing edges")
    race.scipy(with_scipy)
    race.agree()


@case(communities=2)
def hits(race: Race) -> None:
    "HITS"
    race.directed = True

    def with_scipy(size, edges):
        matrix = peers.to_scipy(size, peers.sort(edges, merged=True))  # Loops count.
        hubs = _leading_eigenvector(
            linalg.LinearOperator(matrix.shape, lambda x: matrix @ (matrix.T @ x), dtype=float)
        )
        return hubs, matrix.T @ hubs

    race.ours("compute_hits", hub="x")
    race.peer("SciPy", with_scipy, lambda both: both[0])
    race.agree(shares, 1e-3)


@case(rmat=50)
def k_path(race: Race) -> None:
    "K-Path centrality"
    race.directed, method = True, nk.centrality.KPathCentrality
    another = race.reference(
        "k-path", lambda: method(race.untimed(peers.to_networkit)).run().scores()
    )
    _ours(race, "K-Path", "outgoing edges")
    _networkit(race, method)
    race.judge_by_correlation("another run of NetworKit", another)


@case(rmat=1)
def laplacian(race: Race) -> None:
    "Laplacian centrality"
    _ours(race, "Laplacian")
    _networkit(race, nk.centrality.LaplacianCentrality)
    race.agree()
