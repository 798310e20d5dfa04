"""Pairing vertices whose neighbors are alike, by a weighted Jaccard similarity, as in LynxKite.

It takes a step for each left vertex, right vertex and neighbor that they share.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from kiteboxes.kernels.algorithms.maximum_matching import maximum_matching
from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.kernels.graph.network import Edges, Network
from kiteboxes.kernels.graph.work_estimates import require_patience
from kiteboxes.runtime.compiled import Array, compiled
from kiteboxes.runtime.memory_limits import require_memory

SECONDS_PER_SHARED_NEIGHBOR = 1e-8
BYTES_PER_CANDIDATE = 120
DIGITS = 12
"""Similarities are rounded, so that equal fractions tie however they were added up."""


@dataclass(frozen=True)
class Scoring:
    min_overlap: int
    min_similarity: float
    weighting_mode: str
    multi_neighbors_preference: float
    run_anyway: bool

    def importances(self, left: Array, right: Array) -> tuple[Array, Array, Array]:
        """Each neighbor's worth if only the left vertex has it, only the right one, or both."""
        degrees = left, right, (left + right) / 2
        if self.weighting_mode == "InDegree":
            return degrees
        a, b, both = (1 / np.where(degree > 0, degree, 1) for degree in degrees)
        if self.weighting_mode == "InverseInDegree":
            return a, b, both
        return a.clip(max=1), 1 - b.clip(max=1), both.clip(max=1)


def match_by_names(
    network: Network, left: pl.Series, right: pl.Series, scoring: Scoring
) -> dict[str, Any]:
    """`left` and `right` say which vertices are on each side."""
    matrix = network.matrix()
    degrees = matrix.sum(axis=0)
    lefts, rights = (matrix.multiply(side.to_numpy()[:, None]) for side in (left, right))
    return _match(lefts, rights, degrees, degrees, scoring)


def match_across_links(
    base: Edges, segments: Edges, links: Edges, scoring: Scoring
) -> dict[str, Any]:
    from scipy import sparse

    def matrix(edges: Edges) -> Any:
        shape = edges.vertex_count, edges.target_count
        return sparse.csr_array((np.ones(len(edges.src), bool), (edges.src, edges.dst)), shape)

    linked = matrix(links)
    own, theirs = (
        matrix(e) + sparse.eye_array(e.vertex_count, dtype=bool) for e in (base, segments)
    )
    size = own.sum(axis=0) @ linked.sum(axis=1) + theirs.sum(axis=0) @ linked.sum(axis=0)
    require_memory(size * BYTES_PER_CANDIDATE, f"Following {size:,} paths over the links")
    left, right = sparse.hstack([own, own @ linked]), sparse.hstack([theirs @ linked.T, theirs])
    return _match(left, right, left.sum(axis=0), right.sum(axis=0), scoring)


def _match(
    left: Any, right: Any, left_degrees: Array, right_degrees: Array, scoring: Scoring
) -> dict[str, Any]:
    """Takes sparse matrices of weights, with a row per vertex and a column per neighbor.

    Both sides rank a pair alike, so taking the best pairs first gives the stable matching.
    """
    left, right = left.tocsr().astype(float), right.tocsc().astype(float)
    left.eliminate_zeros()
    right.eliminate_zeros()
    steps = float(np.diff(right.indptr)[left.indices].sum())
    instead = "Filter out the edges to the most popular vertices"
    require_patience(
        steps * SECONDS_PER_SHARED_NEIGHBOR, "Fingerprinting", instead, scoring.run_anyway
    )
    worths = np.column_stack(scoring.importances(left_degrees, right_degrees)).astype(float)
    totals = left @ worths[:, 0] + scoring.multi_neighbors_preference, right @ worths[:, 1]
    lefts, rights = (
        Adjacency(m.indptr.astype(np.int64), m.indices.astype(np.int64), m.data)
        for m in (left, right)
    )
    limits = scoring.min_overlap, scoring.min_similarity - 10.0**-DIGITS

    def scored(room: int) -> tuple[int, tuple[Array, ...]]:
        found = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room)
        return _score(lefts, rights, worths, *totals, *limits, found), found

    count, found = scored(room := left.nnz + right.nnz)
    if count > room:
        what = f"Ranking {count:,} candidate pairs, which a higher `min_similarity` would thin out,"
        require_memory(count * BYTES_PER_CANDIDATE, what)
        count, found = scored(count)
    pairs = (
        pl.DataFrame(dict(zip(("left", "right", "score"), found, strict=True)))
        .head(count)
        .with_columns(pl.col("score").round_sig_figs(DIGITS))
        .sort("left", "right")
    )
    size = left.shape[0] + right.shape[0]
    ends = Edges(pairs["left"].to_numpy(), pairs["right"].to_numpy() + left.shape[0], size, size)
    chosen = maximum_matching(ends, pairs["score"], exact=False, run_anyway=False)["chosen"]
    return pairs.filter(chosen).to_dict()


@compiled
def _score(
    by_left: Adjacency,
    by_neighbor: Adjacency,
    worths: Array,
    left_totals: Array,
    right_totals: Array,
    min_overlap: int,
    min_similarity: float,
    found: tuple[Array, ...],
) -> int:
    """Counts the pairs that pass, and lists as many as there is room for."""
    left_offsets, neighbors, left_weights = by_left
    right_offsets, rights, right_weights = by_neighbor
    found_left, found_right, found_score = found
    size, count = len(right_totals), 0
    overlap, met = np.zeros(size, np.int64), np.empty(size, np.int64)
    shared, correction = np.zeros(size), np.zeros(size)
    for left in range(len(left_totals)):
        candidates = 0
        for slot in range(left_offsets[left], left_offsets[left + 1]):
            k, a = neighbors[slot], left_weights[slot]
            for other in range(right_offsets[k], right_offsets[k + 1]):
                right, b = rights[other], right_weights[other]
                if overlap[right] == 0:
                    met[candidates], candidates = right, candidates + 1
                overlap[right] += 1
                shared[right] += min(a, b) * worths[k, 2]
                # The totals count this neighbor once on each side.
                correction[right] += max(a, b) * worths[k, 2] - a * worths[k, 0] - b * worths[k, 1]
        for right in met[:candidates]:
            score = shared[right] / (left_totals[left] + right_totals[right] + correction[right])
            if overlap[right] >= min_overlap and score >= min_similarity:
                if count < len(found_score):
                    found_left[count], found_right[count], found_score[count] = left, right, score
                count += 1
            overlap[right], shared[right], correction[right] = 0, 0.0, 0.0
    return count
