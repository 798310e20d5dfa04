"""HITS hub and authority scores (Kleinberg, 1999), by power iteration. A round takes O(edges)."""

import numpy as np

from kiteboxes.kernels.algorithms.eigenvector_centrality import (
    SYMMETRIC_POWER_ROUNDS,
    leading_vector,
)
from kiteboxes.kernels.vectors.space import Space, Vector


def hits(space: Space) -> dict[str, Vector]:
    if not space.largest_degree:
        return dict.fromkeys(["hub", "authority"], space.filled(0))

    def there_and_back(hub: Vector) -> Vector:
        return space.along_edges(space.along_edges(hub), backwards=True)

    hub = leading_vector(space, there_and_back, 0, SYMMETRIC_POWER_ROUNDS)
    scores = {"hub": hub, "authority": space.along_edges(hub)}
    return {n: space.each(np.divide, s, sum(space.fetch(np.sum, s))) for n, s in scores.items()}
