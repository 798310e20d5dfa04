"""Every choice of Compute centrality, edge betweenness, HITS and personalized PageRank."""

import igraph
import numpy as np
import rustworkx

from benchmarks.racing import Race, Races, agree, nk

SAMPLES = 50
TOLERANCE, ROUNDS = 1e-10, 10**6

CASES = Races()
case = CASES.case


def centrality(race: Race, algorithm: str, direction: str = "outgoing edges", **parameters):
    race.directed = direction != "all edges"
    return race.ours(
        "compute_centrality", name="x", algorithm=algorithm, direction=direction, **parameters
    )


def scores(race: Race, method, *settings) -> list[float]:
    return race.networkit(lambda graph: method(graph, *settings).run().scores())


@case(500, 1000)
def betweenness(race: Race) -> None:
    "Exact betweenness"
    ours = centrality(race, "Betweenness")
    scores(race, nk.centrality.Betweenness)
    agree(ours, race.igraph(igraph.Graph.betweenness))
    race.rustworkx(rustworkx.betweenness_centrality)


@case(500, 1000)
def edge_betweenness(race: Race) -> None:
    "Edge betweenness"

    def with_networkit(graph):
        graph.indexEdges()
        return nk.centrality.Betweenness(graph, computeEdgeCentrality=True).run().edgeScores()

    race.directed = True
    ours = race.ours("compute_edge_betweenness", "edge_attributes", name="x")
    race.networkit(with_networkit)
    agree(ours.max(), max(race.igraph(igraph.Graph.edge_betweenness)))
    race.rustworkx(rustworkx.edge_betweenness_centrality)


@case(25, 50)
def sampled_betweenness(race: Race) -> None:
    "Betweenness from 50 samples"
    centrality(race, "Betweenness (estimate)", samples=SAMPLES)
    scores(race, nk.centrality.EstimateBetweenness, SAMPLES, False, True)
    sample = np.random.default_rng(0).choice(len(race.ids()), SAMPLES, replace=False).tolist()
    race.igraph(lambda g: g.betweenness(sources=sample))


@case(250, 500)
def closeness(race: Race) -> None:
    "Exact closeness"
    ours = centrality(race, "Closeness")
    variant = nk.centrality.ClosenessVariant.GENERALIZED
    agree(ours, scores(race, nk.centrality.Closeness, True, variant))
    race.igraph(lambda g: g.closeness(mode="out"))
    race.rustworkx(rustworkx.closeness_centrality)


@case(25, 50)
def sampled_closeness(race: Race) -> None:
    "Closeness from 50 samples"
    centrality(race, "Closeness (estimate)", samples=SAMPLES)
    scores(race, nk.centrality.ApproxCloseness, SAMPLES)


@case(250, 500)
def harmonic_closeness(race: Race) -> None:
    "Harmonic Closeness"
    ours = centrality(race, "Harmonic Closeness")
    agree(ours, scores(race, nk.centrality.HarmonicCloseness))
    race.igraph(lambda g: g.harmonic_centrality(mode="out"))


@case(250, 500)
def harmonic(race: Race) -> None:
    "Harmonic centrality"
    ours, method = centrality(race, "Harmonic"), nk.centrality.HarmonicCloseness
    race.networkit(lambda g: method(nk.graphtools.transpose(g), False).run().scores())
    agree(ours, race.igraph(lambda g: g.harmonic_centrality(mode="in", normalized=False)))


def from_all_distances(race: Race, formula):
    """`formula` takes the number of vertices that reach each one, and their distances' sum."""

    def with_rustworkx(graph):
        hops = rustworkx.distance_matrix(graph)
        return formula(np.count_nonzero(hops, axis=0), hops.sum(axis=0))

    with np.errstate(divide="ignore", invalid="ignore"):
        return race.rustworkx(with_rustworkx)


@case(250, 500)
def average_distance(race: Race) -> None:
    "Average distance"
    ours = centrality(race, "Average distance")
    agree(ours, from_all_distances(race, lambda count, total: np.nan_to_num(total / count)))
    race.igraph(lambda g: 1 / np.array(g.closeness(mode="in")))


@case(250, 500)
def lin(race: Race) -> None:
    "Lin centrality"
    ours = centrality(race, "Lin")
    agree(ours, from_all_distances(race, lambda n, total: np.where(n, (n + 1) ** 2 / total, 1)))


@case(20, 500)
def eigenvector(race: Race) -> None:
    "Eigenvector centrality"
    ours = centrality(race, "Eigenvector", "all edges")
    scores(race, nk.centrality.EigenvectorCentrality)
    agree(ours / ours.max(), race.igraph(igraph.Graph.eigenvector_centrality), 0.01)
    race.rustworkx(lambda g: rustworkx.eigenvector_centrality(g, max_iter=ROUNDS, tol=TOLERANCE))


@case(10)
def katz(race: Race) -> None:
    "Katz centrality"

    def with_rustworkx(graph):
        alpha = 1 / (1 + max(map(graph.out_degree, graph.node_indices())))
        return rustworkx.katz_centrality(graph, alpha, 1.1, max_iter=ROUNDS, tol=TOLERANCE)

    agree(centrality(race, "Katz"), scores(race, nk.centrality.KatzCentrality))
    race.rustworkx(with_rustworkx)


@case(20, 500)
def hits(race: Race) -> None:
    "HITS"
    race.directed = True
    race.ours("compute_hits", hub="x")
    race.igraph(lambda g: (g.hub_score(), g.authority_score()))
    race.rustworkx(lambda g: rustworkx.hits(g, max_iter=ROUNDS))


@case(200, 20)
def k_path(race: Race) -> None:
    "K-Path centrality"
    centrality(race, "K-Path")
    scores(race, nk.centrality.KPathCentrality)


@case(5)
def laplacian(race: Race) -> None:
    "Laplacian centrality"
    ours = centrality(race, "Laplacian", "all edges")
    agree(ours, scores(race, nk.centrality.LaplacianCentrality))


@case(5)
def sfigality(race: Race) -> None:
    "Sfigality"
    ours = centrality(race, "Sfigality", "all edges")
    agree(ours, scores(race, nk.centrality.Sfigality))


@case(10, 20)
def personalized_pagerank(race: Race) -> None:
    "Personalized PageRank"
    race.directed, race.merged = True, False
    ids, start = race.ids(), race.frame["src"][0]
    position = ids.search_sorted(start)
    ours = race.ours_by(
        lambda graph: graph.derive_vertex_attribute(
            output="start", expr=f"id = {start}"
        ).compute_personalized_pagerank(name="x", preference="start")
    )
    theirs = race.igraph(lambda g: g.personalized_pagerank(reset_vertices=position))
    agree(ours / len(ids), theirs, 1e-4)
    settings = {"personalization": {position: 1}, "tol": TOLERANCE / len(ids), "max_iter": ROUNDS}
    race.rustworkx(lambda g: rustworkx.pagerank(g, **settings))
