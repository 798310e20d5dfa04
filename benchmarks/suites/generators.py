"""Random graphs, from the parameters to two columns of edges, beside NetworKit on all threads."""

import itertools

import numpy as np
import polars as pl

from benchmarks.comparison import Bench
from kiteboxes.kernels.graph import networkit_bridge

models = networkit_bridge.load().generators


def race(bench: Bench, box: str, model, **parameters) -> None:
    def theirs():
        graph = model().generate()
        flat = itertools.chain.from_iterable(graph.iterEdges())
        return np.fromiter(flat, np.uint32, 2 * graph.numberOfEdges()).reshape(-1, 2).T.copy()

    ours = bench.ours(lambda: getattr(bench.ws, box)(**parameters).compute())
    src, _ = bench.peer("NetworKit", theirs)
    assert 0.7 < ours.counts()["edges"] / len(src) < 1.4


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


def with_degrees(bench: Bench, algorithm: str, model, fraction: int = 1) -> None:
    size = bench.edges // fraction // 20 * 2
    race(
        bench,
        "create_a_graph_with_certain_degrees",
        lambda: model([10, 30] * (size // 2)),
        size=size,
        degrees=[10, 30],
        algorithm=algorithm,
    )


def chung_lu(bench: Bench) -> None:
    "Certain degrees, Chung–Lu"
    with_degrees(bench, "Chung–Lu", models.ChungLuGenerator)


def havel_hakimi(bench: Bench) -> None:
    "Certain degrees, Havel–Hakimi"
    with_degrees(bench, "Havel–Hakimi", models.HavelHakimiGenerator)


def edge_switching(bench: Bench) -> None:
    "Certain degrees, edge switching, 1/10 size"
    with_degrees(bench, "Edge switching Markov chain", models.EdgeSwitchingMarkovChainGenerator, 10)


def clustered(bench: Bench) -> None:
    "Clustered"
    size = bench.edges // 10
    shape = {"clusters": size // 100, "probability_in": 0.16, "probability_out": 4 / size}
    race(
        bench,
        "create_clustered_random_graph",
        lambda: models.ClusteredRandomGraphGenerator(size, *shape.values()),
        size=size,
        **shape,
    )


def dorogovtsev_mendes(bench: Bench) -> None:
    "Dorogovtsev–Mendes"
    size = bench.edges // 2
    box = "create_dorogovtsev_mendes_random_graph"
    race(bench, box, lambda: models.DorogovtsevMendesGenerator(size), size=size)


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


def hyperbolic(bench: Bench) -> None:
    "Hyperbolic"
    size, box = bench.edges // 10, "create_hyperbolic_random_graph"
    race(bench, box, lambda: models.HyperbolicGenerator(size, 20), size=size, avg_degree=20)


def lfr(bench: Bench) -> None:
    "LFR"
    size = bench.edges // 10

    def model():
        generator = models.LFRGenerator(size)
        generator.generatePowerlawDegreeSequence(20, 50, -2.5)
        generator.generatePowerlawCommunitySizeSequence(60, 200, -1.5)
        generator.setMuWithBinomialDistribution(0.2)
        return generator

    shape = {"avg_degree": 20, "max_degree": 50, "min_community": 60, "max_community": 200}
    race(bench, "create_lfr_random_graph", model, size=size, **shape)


def mocnik(bench: Bench) -> None:
    "Mocnik"
    size, box = bench.edges // 16, "create_mocnik_random_graph"
    race(bench, box, lambda: models.MocnikGenerator(2, size, 4, False), size=size, density=4)


def p2p(bench: Bench) -> None:
    "P2P, 1/400 size"
    size, box = bench.edges // 1600, "create_p2p_random_graph"
    race(bench, box, lambda: models.PubWebGenerator(size, 10, 0.2, 10), size=size)


def random_edges(bench: Bench) -> None:
    "Random edges"
    size, random = bench.edges // 10, np.random.default_rng(0)

    def theirs():
        degrees = np.rint(random.random((2, size)) * 20).astype(int)
        src, dst = (np.repeat(np.arange(size, dtype=np.uint32), each) for each in degrees)
        count = min(len(src), len(dst))
        return [pl.Series(end).shuffle(0).head(count) for end in (src, dst)]

    vertices = bench.ws.create_vertices(size=size).compute()
    bench.ours(lambda: vertices.create_random_edges().compute())
    bench.peer("Polars", theirs)


def scale_free_edges(bench: Bench) -> None:
    "Scale-free random edges"
    size = round(bench.edges / 1.3**10)

    def theirs():
        ends = [pl.int_range(size, dtype=pl.UInt32, eager=True)] * 2
        for _ in range(10):
            ends = [end.sample(fraction=1.3, with_replacement=True) for end in ends]
        return ends

    vertices = bench.ws.create_vertices(size=size).compute()
    bench.ours(lambda: vertices.create_scale_free_random_edges().compute())
    bench.peer("Polars", theirs)


CASES = [
    *(barabasi_albert, chung_lu, havel_hakimi, edge_switching, clustered, dorogovtsev_mendes),
    *(erdos_renyi, hyperbolic, lfr, mocnik, p2p, random_edges, scale_free_edges),
]
