"""Centralities that are fixed points of the adjacency matrix. A round takes linear time."""

from collections.abc import Callable

import numpy as np

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.graph.network import Network, on_network
from kiteboxes.kernels.graph.partitions import strong_components
from kiteboxes.kernels.graph.work_estimates import expect
from kiteboxes.runtime.compiled import Array

TOLERANCE = 1e-10
POWER_ROUNDS = 100
"""What has not settled by then goes on with a Krylov method, whose rounds cost more."""
MOST_RESTARTS = 1000
SECONDS_PER_RESTART_AND_EDGE = 5e-8
KATZ_BETA = 0.1


@on_network
def eigenvector(network: Network) -> Array:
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
    return _leading_vector(network, incoming.dot, shift=0.25, symmetric=not network.rules.directed)


@on_network
def hits(network: Network) -> dict[str, Array]:
    """After Kleinberg (1999)."""
    if not network.pairs:
        return dict.fromkeys(["hub", "authority"], np.zeros(network.size))
    matrix = network.matrix()
    matrix /= matrix.max()
    hub = _leading_vector(network, lambda x: matrix @ (matrix.T @ x), shift=0, symmetric=True)
    authority = matrix.T @ hub
    return {"hub": hub / hub.sum(), "authority": authority / authority.sum()}


@on_network
def katz(network: Network) -> Array:
    """NetworKit's variant: x = alpha A'(1 + x) + beta."""
    from scipy.sparse import eye_array, linalg

    arcs = network.arcs
    alpha = 1 / (1 + np.bincount(arcs.src).max(initial=0))
    # Weights above 1 could make the sum over walks infinite.
    incoming = network.matrix().T * (alpha / arcs.weights_or_ones.max(initial=1))
    scores = np.zeros(network.size)
    for _ in range(POWER_ROUNDS):
        scores, before = incoming @ (1 + scores) + KATZ_BETA, scores
        if (scores - before <= TOLERANCE * scores).all():
            return _unit(scores)
    # Where most degrees are near the largest, as in a clique, rounds gain too little.
    _expect_restarts(network)
    system, given = eye_array(network.size) - incoming, incoming.sum(axis=1) + KATZ_BETA
    scores, failed = linalg.gmres(system, given, scores, rtol=TOLERANCE, maxiter=MOST_RESTARTS)
    if failed:
        raise KiteboxesError("Katz centrality did not settle. Use PageRank.")
    return _unit(scores)


def _is_acyclic(network: Network) -> bool:
    pairs = network.pairs
    strong = strong_components(network.size, pairs.src, pairs.dst)
    return bool((strong[pairs.src] != strong[pairs.dst]).all())


def _expect_restarts(network: Network) -> None:
    expect(MOST_RESTARTS * (len(network.arcs) + network.size) * SECONDS_PER_RESTART_AND_EDGE)


def _leading_vector(
    network: Network, multiply: Callable[[Array], Array], shift: float, symmetric: bool
) -> Array:
    """Of unit length. Keeping a `shift` of the old vector stops it from going round a cycle."""
    vector = _unit(np.ones(network.size))
    for _ in range(POWER_ROUNDS):
        product = _unit(multiply(vector))
        if _length(product - vector) < TOLERANCE:
            return product
        vector = _unit(product + shift * vector)
    _expect_restarts(network)
    return _by_arnoldi(multiply, vector, symmetric)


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
    return _unit(np.abs(found[:size, 0]))


def _length(vector: Array) -> float:
    # Not `linalg.norm`: BLAS sums in an order that depends on its threads.
    return float(np.sqrt(np.einsum("i,i", vector, vector)))


def _unit(vector: Array) -> Array:
    return vector / _length(vector)
