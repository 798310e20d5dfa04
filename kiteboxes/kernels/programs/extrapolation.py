"""Reduced rank extrapolation (Eddy, 1979), which speeds up rounds of the form x = Ax + b.

After a few rounds, it finds the mean of their vectors that has the least residual, as restarted
GMRES would. The weights need sums over all vertices, which arrive a round later. They are applied
to the vectors of two rounds later, which by linearity equals two rounds from that mean.
"""

import math

import numpy as np

from kiteboxes.runtime.compiled import Array

SPAN = 6
"""How many rounds a mean is taken over."""


def best_weights(products: Array) -> tuple[Array, float]:
    """From the inner products of the rounds' changes: the mean's weights, and its residual."""
    lengths = np.sqrt(np.diag(products))
    if not lengths.all():
        return np.zeros(SPAN), math.inf
    angles = products / lengths / lengths[:, None]
    # The changes are soon nearly parallel. The ridge is about their rounding error.
    weights = np.linalg.solve(angles + 1e-14 * np.eye(SPAN), 1 / lengths) / lengths
    weights /= weights.sum()
    return weights, math.sqrt(abs(weights @ products @ weights))


def steps_back(weights: Array) -> Array:
    """The factors of the latest SPAN - 1 changes that lead from the latest vector to the mean."""
    return -np.cumsum(weights)[:-1]
