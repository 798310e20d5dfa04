"""Fingerprinting, against its definition in exact fractions."""

from collections import Counter
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.graphs import graph, multigraphs, values
from tests.segmented import links_of, segment

MODES = st.sampled_from(["InverseInDegree", "InDegree", "InverseInDegreeBasedHybrid"])


def best_pairs(lefts, rights, degrees, mode, preference=0, overlap=1, least=0):
    """`lefts` and `rights` map vertices to Counters of neighbors; `degrees` has one per side."""

    def worth(k, a, b):
        known = [d[k] for d, side in zip(degrees, (a, b), strict=True) if k in side]
        inverse = Fraction(len(known), sum(known))
        if mode == "InverseInDegreeBasedHybrid":
            return min(inverse, 1) if k in a else 1 - min(inverse, 1)
        return 1 / inverse if mode == "InDegree" else inverse

    scored = []
    for left, a in lefts.items():
        for right, b in rights.items():
            if len(a & b) >= overlap:
                both, either = (
                    sum(w * worth(k, a, b) for k, w in c.items()) for c in (a & b, a | b)
                )
                scored.append((-both / (either + preference), left, right))
    pairs = {}
    for score, left, right in sorted(scored):
        if -score >= least and all(left != a and right != b for a, b in pairs):
            pairs[left, right] = float(-score)
    return pairs


def two_graphs(ws, size, edges, other_edges, links):
    return segment(graph(ws, size, edges), "s", graph(ws, size, other_edges), links)


def test_names_are_exchanged(ws):
    names = {"l": ["a", "b", None, None, "x", "y"], "r": [None, None, "B", "A", "X", "Y"]}
    given = graph(ws, 6, [(0, 4), (3, 4), (1, 5), (2, 5), (2, 4)], names)
    result = given.fingerprint_based_on_attributes(left_name="l", right_name="r")
    assert values(result, "l") == ["a", "b", "b", "a", "x", "y"]
    assert values(result, "r") == ["A", "B", "B", "A", "X", "Y"]
    assert values(result, "l similarity score") == [1, 0.6, None, None, None, None]
    assert values(result, "r similarity score") == [None, None, 0.6, 1, None, None]
    assert values(result, "fingerprinting matches found", "graph_attributes") == [2]


@given(multigraphs(most_edges=40), MODES, st.integers(0, 1000))
@example((13, [(v, 12) for v in range(12)]), "InDegree", 0)
def test_by_attributes_follows_the_definition(local_ws, shape, mode, seed):
    (size, edges), random = shape, np.random.default_rng(seed)
    weights = random.integers(0, 4, len(edges))
    out = [Counter() for _ in range(size)]
    for (src, dst), weight in zip(edges, weights.tolist(), strict=True):
        out[src] += Counter({dst: weight * (src != dst)})
    sides = [{v: out[v] for v in range(side, size, 2)} for side in (0, 1)]
    names = {
        n: pl.Series([str(v) if v in side else None for v in range(size)], dtype=pl.String)
        for n, side in zip("lr", sides, strict=True)
    }
    preference, overlap = seed % 2, 1 + seed % 3 // 2
    expected = best_pairs(
        *sides, [sum(out, Counter())] * 2, mode, preference, overlap, Fraction(1, 5)
    )
    result = graph(local_ws, size, edges, names, {"w": weights}).fingerprint_based_on_attributes(
        left_name="l",
        right_name="r",
        weights="w",
        weighting_mode=mode,
        min_similarity=0.2,
        multi_neighbors_preference=preference,
        min_overlap=overlap,
    )
    matched = result.to_polars().select("l", "r", "l similarity score").drop_nulls()
    assert {(int(a), int(b)): score for a, b, score in matched.rows()} == pytest.approx(expected)


def test_known_links_spread_to_their_neighbors(ws):
    given = two_graphs(ws, 4, [(2, 0), (3, 1)], [(3, 0), (2, 1)], [(0, 0), (1, 1)])
    result = given.link_base_graph_and_segmentation_by_fingerprint(apply_to_graph=".s")
    assert links_of(result, "s") == [(0, 0), (1, 1), (2, 3), (3, 2)]
    for side in "vertices", "s.vertices":
        assert values(result, "fingerprinting_similarity_score", side) == pytest.approx(
            [1, 1, 1 / 3, 1 / 3]
        )


@given(multigraphs(), MODES)
def test_linking_follows_the_definition(local_ws, shape, mode):
    size, drawn = shape
    edges, links = (drawn[::3], drawn[1::3]), drawn[2::3]

    def neighbors(v, side):
        own = {v} | {dst for src, dst in edges[side] if src == v}
        linked = {(1 - side, link[1 - side]) for link in links if link[side] in own}
        return Counter({(side, k) for k in own} | linked)

    sides = [{v: neighbors(v, side) for v in range(size)} for side in (0, 1)]
    expected = best_pairs(*sides, [sum(side.values(), Counter()) for side in sides], mode)
    result = two_graphs(
        local_ws, size, *edges, links
    ).link_base_graph_and_segmentation_by_fingerprint(apply_to_graph=".s", weighting_mode=mode)
    scores = values(result, "fingerprinting_similarity_score")
    assert {pair: scores[pair[0]] for pair in links_of(result, "s")} == pytest.approx(expected)
