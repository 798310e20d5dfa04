"""Eigenvector centrality (Bonacich, 1972), by power iteration. A round takes O(edges).

Where that converges slowly, a Krylov method takes over.
"""

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.vectors import krylov
from kiteboxes.kernels.vectors.krylov import TOLERANCE, Multiply
from kiteboxes.kernels.vectors.space import Space, Vector
from kiteboxes.runtime.compiled import Array

POWER_ROUNDS = 100
"""They also empty the paths that lead to no cycle, which could mislead a Krylov method."""
SYMMETRIC_POWER_ROUNDS = 25


def eigenvector_centrality(space: Space) -> dict[str, Vector]:
    if not space.largest_degree:
        return {"scores": space.filled(0)}
    if space.directed and space.is_acyclic():
        raise KiteboxesError(
            "Eigenvector centrality is undefined here, because the edges form no cycle. "
            "Choose the direction 'all edges', or use Katz or PageRank."
        )
    rounds = POWER_ROUNDS if space.directed else SYMMETRIC_POWER_ROUNDS
    return {"scores": leading_vector(space, space.along_edges, 0.25, rounds)}


def leading_vector(space: Space, multiply: Multiply, shift: float, rounds: int) -> Vector:
    """The vector has unit length. Keeping a `shift` of the old one stops it from oscillating."""
    vector = space.unit(space.filled(1))
    for _ in range(rounds):
        product = space.unit(multiply(vector))
        if space.distance(product, vector) < TOLERANCE:
            return product
        vector = space.unit(space.each(_shifted, product, vector, shift)) if shift else product
    if (vector := krylov.leading_vector(space, multiply, vector)) is None:
        raise KiteboxesError(
            "The scores did not settle, because the graph's largest eigenvalues are almost equal, "
            "as on long paths and cycles. Use Katz centrality or PageRank."
        )
    return vector


def _shifted(product: Array, vector: Array, shift: float) -> Array:
    return product + shift * vector
