"""Random graphs, from the parameters to two columns of edges, beside NetworKit on all threads."""

import numpy as np
import polars as pl
from networkit import generators as models

from benchmarks import peers
from benchmarks.comparison import Bench, Cases

CASES = Cases()
case = CASES.case


def _as_many_edges(ours, their_ends) -> None:
    assert 0.7 < ours.counts()["edges"] / len(their_ends[0]) < 1.4


def race(bench: Bench, box: str, model, **parameters) -> None:
    ours = bench.ours(lambda: getattr(bench.ws, box)(**parameters).compute())
    ends = bench.peer("NetworKit", lambda: peers.networkit_edges(model().generate()))
    _as_many_edges(ours, ends)


@case(10)
def barabasi_albert(bench: Bench) -> None:
    "Barabási–Albert"
    size = bench.edges // 10
    race(
        bench,
        "create_barabasi_albert_graph",
        lambda: models.BarabasiAlbertGenerator(10, size),
        size=size,
        attachments_per_vertex=10,
    )


def with_degrees(bench: Bench, algorithm: str, model) -> None:
    size = bench.edges // 20 * 2
    race(
        bench,
        "create_a_graph_with_certain_degrees",
        lambda: model([10, 30] * (size // 2)),
        size=size,
        degrees=[10, 30],
        algorithm=algorithm,
    )


@case(10)
def chung_lu(bench: Bench) -> None:
    "Certain degrees, Chung–Lu"
    with_degrees(bench, "Chung–Lu", models.ChungLuGenerator)


@case(10)
def havel_hakimi(bench: Bench) -> None:
    "Certain degrees, Havel–Hakimi"
    with_degrees(bench, "Havel–Hakimi", models.HavelHakimiGenerator)


@case(200)
def edge_switching(bench: Bench) -> None:
    "Certain degrees, edge switching"
    with_degrees(bench, "Edge switching Markov chain", models.EdgeSwitchingMarkovChainGenerator)


@case(10)
def clustered(bench: Bench) -> None:
    "Clustered"
    size = max(200, bench.edges // 10)
    shape = {"clusters": size // 100, "probability_in": 0.16, "probability_out": 4 / size}
    race(
        bench,
        "create_clustered_random_graph",
        lambda: models.ClusteredRandomGraphGenerator(size, *shape.values()),
        size=size,
        **shape,
    )


@case(20)
def dorogovtsev_mendes(bench: Bench) -> None:
    "Dorogovtsev–Mendes"
    size = bench.edges // 2
    box = "create_dorogovtsev_mendes_random_graph"
    race(bench, box, lambda: models.DorogovtsevMendesGenerator(size), size=size)


@case(10)
def erdos_renyi(bench: Bench) -> None:
    "Erdős–Rényi"
    size = bench.edges // 10
    race(
        bench,
        "create_erdos_renyi_graph",
        lambda: models.ErdosRenyiGenerator(size, 10 / size, True, True),
        size=size,
        probability=10 / size,
    )


@case(10)
def hyperbolic(bench: Bench) -> None:
    "Hyperbolic"
    size, box = bench.edges // 10, "create_hyperbolic_random_graph"
    race(bench, box, lambda: models.HyperbolicGenerator(size, 20), size=size, avg_degree=20)


@case(50)
def lfr(bench: Bench) -> None:
    "LFR"
    size = max(1000, bench.edges // 10)

    def model():
        generator = models.LFRGenerator(size)
        generator.generatePowerlawDegreeSequence(20, 50, -2.5)
        generator.generatePowerlawCommunitySizeSequence(60, 200, -1.5)
        generator.setMuWithBinomialDistribution(0.2)
        return generator

    shape = {"avg_degree": 20, "max_degree": 50, "min_community": 60, "max_community": 200}
    race(bench, "create_lfr_random_graph", model, size=size, **shape)


@case(10)
def mocnik(bench: Bench) -> None:
    "Mocnik"
    size, box = bench.edges // 16, "create_mocnik_random_graph"
    race(bench, box, lambda: models.MocnikGenerator(2, size, 4, False), size=size, density=4)


@case(400)
def p2p(bench: Bench) -> None:
    "P2P"
    size, box = bench.edges // 4, "create_p2p_random_graph"
    race(bench, box, lambda: models.PubWebGenerator(size, 10, 0.2, 10), size=size)


@case(2)
def random_edges(bench: Bench) -> None:
    "Random edges"
    size, random = bench.edges // 10, np.random.default_rng(0)

    def theirs():
        degrees = np.rint(random.random((2, size)) * 20).astype(int)
        src, dst = (np.repeat(np.arange(size, dtype=np.uint32), each) for each in degrees)
        count = min(len(src), len(dst))
        return [pl.Series(end).shuffle(0).head(count) for end in (src, dst)]

    vertices = bench.ws.create_vertices(size=size).compute()
    _as_many_edges(
        bench.ours(lambda: vertices.create_random_edges().compute()), bench.peer("Polars", theirs)
    )


@case(2)
def scale_free_edges(bench: Bench) -> None:
    "Scale-free random edges"
    size = round(bench.edges / 1.3**10)

    def theirs():
        ends = [pl.int_range(size, dtype=pl.UInt32, eager=True)] * 2
        for _ in range(10):
            ends = [end.sample(fraction=1.3, with_replacement=True) for end in ends]
        return ends

    vertices = bench.ws.create_vertices(size=size).compute()
    ours = bench.ours(lambda: vertices.create_scale_free_random_edges().compute())
    _as_many_edges(ours, bench.peer("Polars", theirs))


@case(10)
def popularity_similarity(bench: Bench) -> None:
    "Popularity x similarity edges, beside NetworKit's related hyperbolic model"
    vertices = bench.ws.create_vertices(size=bench.edges // 10).compute()
    grown = vertices.add_popularity_x_similarity_optimized_edges(externaldegree=4)
    counts = bench.ours(grown.compute).counts()
    size, degree = counts["vertices"], counts["edges"] / counts["vertices"]
    generator = models.HyperbolicGenerator(size, degree, 1 + 1 / 0.6)
    bench.peer("NetworKit", lambda: peers.networkit_edges(generator.generate()))
