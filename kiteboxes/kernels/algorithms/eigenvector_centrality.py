"""Eigenvector centrality (Bonacich, 1972), by power iteration. A round takes O(edges).

Where that converges slowly, ARPACK's Arnoldi method takes over.
"""

from collections.abc import Callable

import numpy as np

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.algorithms.strongly_connected_components import strong_components
from kiteboxes.kernels.graph.network import Network
from kiteboxes.runtime.compiled import Array
from kiteboxes.runtime.placement import expect

TOLERANCE = 1e-10
POWER_ROUNDS = 100
"""If the vector has not settled after these, a Krylov method goes on, whose rounds cost more."""
MOST_RESTARTS = 1000
SECONDS_PER_RESTART_AND_EDGE = 5e-8


def eigenvector_centrality(network: Network) -> Array:
    pairs, size = network.pairs, network.size
    if not pairs:
        return np.zeros(size)
    if network.rules.directed and _is_acyclic(network):
        raise KiteboxesError(
            "Eigenvector centrality is undefined here, because the edges form no cycle. "
            "Choose the direction 'all edges', or use Katz or PageRank."
        )
    incoming = network.matrix().T
    incoming /= incoming.max()
    return leading_vector(network, incoming.dot, shift=0.25, symmetric=not network.rules.directed)


def _is_acyclic(network: Network) -> bool:
    pairs = network.pairs
    strong = strong_components(network.size, pairs.src, pairs.dst)
    return bool((strong[pairs.src] != strong[pairs.dst]).all())


def leading_vector(
    network: Network, multiply: Callable[[Array], Array], shift: float, symmetric: bool
) -> Array:
    """The vector has unit length. Keeping a `shift` of the old one stops it from oscillating."""
    vector = unit(np.ones(network.size))
    for _ in range(POWER_ROUNDS):
        product = unit(multiply(vector))
        if _length(product - vector) < TOLERANCE:
            return product
        vector = unit(product + shift * vector)
    expect_restarts(network)
    return _by_arnoldi(multiply, vector, symmetric)


def expect_restarts(network: Network) -> None:
    expect(MOST_RESTARTS * (len(network.arcs) + network.size) * SECONDS_PER_RESTART_AND_EDGE)


def unit(vector: Array) -> Array:
    return vector / _length(vector)


def _length(vector: Array) -> float:
    # `linalg.norm` would use BLAS, which sums in an order that depends on its threads.
    return float(np.sqrt(np.einsum("i,i", vector, vector)))


def _by_arnoldi(multiply: Callable[[Array], Array], start: Array, symmetric: bool) -> Array:
    from scipy.sparse import linalg

    size = len(start)
    # ARPACK needs three rows at least, so two empty ones are added.
    operator = linalg.LinearOperator(
        (size + 2,) * 2, lambda x: np.r_[multiply(x[:size]), 0, 0], dtype=float
    )
    solve, which = (linalg.eigsh, "LA") if symmetric else (linalg.eigs, "LR")
    try:
        _, found = solve(
            operator,
            1,
            which=which,
            v0=np.r_[start, 0, 0],
            tol=TOLERANCE,
            maxiter=MOST_RESTARTS,
            rng=0,
        )
    except linalg.ArpackError:
        raise KiteboxesError(
            "The scores did not settle, because the graph's largest eigenvalues are almost equal, "
            "as on long paths and cycles. Use Katz centrality or PageRank."
        ) from None
    return unit(np.abs(found[:size, 0]))
