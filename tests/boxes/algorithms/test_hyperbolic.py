"""The hyperbolic boxes, against the model's formulas applied to every pair."""

import math

import networkx as nx
import numpy as np
import pytest

from tests.graphs import edge_list, graph, values

PROBABILITY = "hyperbolic_edge_probability"
COORDINATES = {"radial": "radial", "angular": "angular"}


def gap(a, b):
    return np.pi - np.abs(np.pi - np.abs(a - b))


def distance(radial, angular, u, v):
    return radial[u] + radial[v] + 2 * math.log(gap(angular[u], angular[v]) / 2)


def chance(radial, angular, u, v, heat, b, m):
    rank = sorted(radial).index(radial[u]) + 1
    if rank == 1:
        return 1
    integral = (1 - rank ** (b - 1)) / (1 - b)
    limit = radial[u] - 2 * math.log(2 * heat / math.sin(math.pi * heat) * integral / m)
    return 1 / (1 + math.exp((distance(radial, angular, u, v) - limit) / (2 * heat)))


def proposals(radial, angular, ranks, known=()):
    n, b = len(radial), 0.6
    for u, i in enumerate(ranks):
        more = 3 * (1 - b) / ((1 - n ** (b - 1)) ** 2 * (2 * b - 1))
        more *= ((n / i) ** (2 * b - 1) - 1) * (1 - i ** (b - 1))
        others = [v for v in range(n) if v != u and (u, v) not in known and (v, u) not in known]
        others.sort(key=lambda v: distance(radial, angular, u, v))
        yield from ((u, v) for v in others[: int(1.5 + max(more, 0))])


def disk(size):
    random = np.random.default_rng(1)
    return {
        "radial": (random.random(size) * 8).tolist(),
        "angular": (random.random(size) * math.tau).tolist(),
    }


def test_each_vertex_links_to_its_nearest(ws):
    result = graph(ws, 70, [(5, 5)], edge={"w": [2]}).add_popularity_x_similarity_optimized_edges(
        seed=-1
    )
    radial, angular = values(result, "radial"), values(result, "angular")
    assert radial == pytest.approx(2 * np.log(np.arange(4, 74)))
    made = set(proposals(radial, angular, range(4, 74)))
    expected = sorted(made | {(v, u) for u, v in made})
    assert edge_list(result) == [(5, 5), *expected]
    assert values(result, "w", "edge_attributes") == [2] + [None] * len(expected)


def test_prediction_adds_the_likeliest_missing_pairs(ws):
    places, known = disk(40), list(nx.gnm_random_graph(40, 150, seed=0).edges)
    radial, angular = places.values()
    chances = {}
    for u, v in proposals(radial, angular, np.argsort(np.argsort(radial)) + 1, known):
        pair = min(u, v), max(u, v)
        chances[pair] = max(chances.get(pair, 0), chance(radial, angular, u, v, 0.45, 0.6, 1.5))
    best = sorted(chances, key=lambda pair: (-chances[pair], pair))[:12]
    given = graph(ws, 41, known, {"radial": [*radial, 0.0], "angular": [*angular, None]})
    result = given.predict_edges_with_hyperbolic_positions(**COORDINATES, size=12)
    assert edge_list(result) == [*known, *best, *((v, u) for u, v in best)]
    assert values(result, PROBABILITY, "edge_attributes")[150:] == pytest.approx(
        [chances[p] for p in best] * 2
    )


def test_edge_probability(ws):
    places, edges = disk(5), [(0, 1), (1, 0), (1, 2), (2, 3), (3, 4), (4, 1)]
    result = graph(ws, 5, edges, places).compute_hyperbolic_edge_probability(**COORDINATES)
    # So few triangles and degrees give the fallback temperature and exponent.
    expected = [chance(*places.values(), u, v, 0.85, 0.6, 6 / 5) for u, v in edges]
    assert values(result, PROBABILITY, "edge_attributes") == pytest.approx(expected)


def test_the_model_is_guessed_from_the_graph(local_ws):
    places, edges = disk(8), [(0, 1), (0, 2), (3, 1), (4, 1), (5, 2), (6, 2), (7, 7)]
    result = graph(local_ws, 8, edges, places).compute_hyperbolic_edge_probability(**COORDINATES)
    # Five vertices have out-degree 1 and one has 2. Five have no two neighbors, which scores 1.
    heat, b = min(4 * (0.9 - 5 / 8) + 0.1, 0.85), 1 / (math.log2(5) - 1)
    expected = [chance(*places.values(), u, v, heat, b, 7 / 8) for u, v in edges[:-1]]
    assert values(result, PROBABILITY, "edge_attributes") == pytest.approx([*expected, 1])


def test_mapping_recovers_the_angles_that_made_a_graph(ws):
    grown = graph(ws, 2000, []).add_popularity_x_similarity_optimized_edges(externaldegree=4)
    mapped = grown.map_hyperbolic_coordinates()
    true, found = (np.exp(1j * np.array(values(g, "angular"))) for g in (grown, mapped))
    # 1 if they are the same up to turning and mirroring.
    assert max(abs(np.mean(true * found)), abs(np.mean(true / found))) > 0.9
    degrees = np.bincount(np.array(edge_list(grown))[:, 0])
    assert (np.diff(degrees[np.argsort(values(mapped, "radial"))]) <= 0).all()


@pytest.mark.parametrize(
    ("size", "edges", "predicted", "grown"),
    [(0, [], 0, 0), (1, [(0, 0)], 0, 0), (2, [], 2, 2), (2, [(1, 0), (1, 0)], 0, 2)],
)
def test_tiny_graphs(partitioned_ws, size, edges, predicted, grown):
    mapped = graph(partitioned_ws, size, edges).map_hyperbolic_coordinates()
    assert values(mapped, "radial") == pytest.approx([0, 2 * math.log(2)][:size])
    result = mapped.compute_hyperbolic_edge_probability(
        **COORDINATES
    ).predict_edges_with_hyperbolic_positions(**COORDINATES, size=10**30)
    chances = values(result, PROBABILITY, "edge_attributes")
    assert len(chances) == len(edges) + predicted
    assert all(0 <= p <= 1 for p in chances)
    replaced = mapped.add_popularity_x_similarity_optimized_edges(exponent=0.5, replace=True)
    assert replaced.counts()["edges"] == grown
