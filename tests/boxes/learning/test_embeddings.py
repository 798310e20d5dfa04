"""Node2vec and dimension reduction."""

import itertools

import numpy as np
import pytest

import kiteboxes as kb
from tests.graphs import graph, values

ALL_PAIRS = list(itertools.combinations(range(16), 2))
INSIDE = [a // 8 == b // 8 for a, b in ALL_PAIRS]


def keeps_halves_apart(vectors):
    points = np.array(vectors)
    gaps = np.array([np.linalg.norm(points[a] - points[b]) for a, b in ALL_PAIRS])
    return 1.3 * gaps[INSIDE].mean() < gaps[np.logical_not(INSIDE)].mean()


def test_node2vec_separates_cliques_and_repeats(ws, local_ws):
    def embed(workspace, seed):
        given = graph(workspace, 17, [*itertools.compress(ALL_PAIRS, INSIDE), (16, 16)])
        return values(given.embed_vertices(dimensions=8, seed=seed), "embedding")

    vectors = embed(ws, -3)
    assert vectors[16] is None
    assert keeps_halves_apart(vectors[:16])
    assert vectors == embed(local_ws, -3) != embed(local_ws, 4)


def test_node2vec_follows_weights(local_ws):
    given = graph(local_ws, 16, ALL_PAIRS, edge={"w": [1.0 if i else 1e-4 for i in INSIDE]})
    result = given.embed_vertices(dimensions=8, weight="w", walk_length=60)
    assert keeps_halves_apart(values(result, "embedding"))


@pytest.mark.parametrize(
    ("size", "edges", "lengths"),
    [(0, [], []), (1, [(0, 0)], [0]), (4, [(3, 1), (1, 2)], [0, 2, 2, 2])],
)
def test_node2vec_on_tiny_directed_graphs(local_ws, size, edges, lengths):
    result = graph(local_ws, size, edges).embed_vertices(dimensions=2, direction="outgoing edges")
    assert [len(vector or []) for vector in values(result, "embedding")] == lengths


def test_pca_by_hand(ws):
    given = graph(ws, 4, [], {"v": [[0, 0], None, [3, 4], [6, 8]]})
    result = given.reduce_attribute_dimensions(vector="v", method="PCA", dimensions=1)
    assert values(result, "embedding") == [
        pytest.approx([-5]),
        None,
        pytest.approx([0]),
        pytest.approx([5]),
    ]


def test_tsne_keeps_clusters(local_ws):
    points = np.random.default_rng(0).normal(size=(16, 5)) + np.repeat([0, 50], 8)[:, None]
    given = graph(local_ws, 16, [], {"v": points.tolist()})
    assert keeps_halves_apart(
        values(given.reduce_attribute_dimensions(vector="v", perplexity=7), "embedding")
    )
    with pytest.raises(kb.KiteboxesError, match="below the number of vectors, which is 16"):
        given.reduce_attribute_dimensions(vector="v").compute()


@pytest.mark.parametrize(
    ("vectors", "expected"), [([[1, 2], [1, 2]], [[0, 0]] * 2), ([[1, None]], [None])]
)
def test_reducing_nothing_that_differs(local_ws, vectors, expected):
    given = graph(local_ws, len(vectors), [], {"v": vectors})
    assert values(given.reduce_attribute_dimensions(vector="v"), "embedding") == expected
