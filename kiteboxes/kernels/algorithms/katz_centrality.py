"""Katz centrality (1953). A round takes O(edges).

It is NetworKit's variant, which solves x = alpha A'(1 + x) + beta.
"""

import numpy as np

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.vectors import krylov
from kiteboxes.kernels.vectors.space import Space, Vector
from kiteboxes.runtime.compiled import Array

BETA = 0.1
PLAIN_ROUNDS = 100


def katz_centrality(space: Space) -> dict[str, Vector]:
    # Weights above 1 could make the sum over walks infinite, so only those stay scaled.
    alpha = min(1, space.heaviest) / (1 + space.largest_degree)

    def multiply(vector: Vector) -> Vector:
        return space.each(np.multiply, space.along_edges(vector), alpha)

    scores = added = given = space.each(np.add, multiply(space.filled(1)), BETA)
    for _ in range(PLAIN_ROUNDS):
        added = multiply(added)
        scores = space.each(np.add, scores, added)
        if all(space.fetch(_is_settled, scores, added)):
            return {"scores": space.unit(scores)}
    # Where most degrees are near the largest, as in a clique, rounds gain too little.
    if (scores := krylov.fixed_point(space, multiply, given, scores)) is None:
        raise KiteboxesError("Katz centrality did not settle. Use PageRank.")
    return {"scores": space.unit(scores)}


def _is_settled(scores: Array, added: Array) -> bool:
    return bool((added <= krylov.TOLERANCE * scores).all())
