"""Running a method that needs all edges on one machine."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.columns.partitioning import NARROW_POSITIONS
from kiteboxes.kernels.graph.network import Edges
from kiteboxes.kernels.sharding.balance import capacity
from kiteboxes.runtime.compiled import Array
from kiteboxes.runtime.memory_limits import require_memory

Method = Callable[[Array, Array, int, int, int, int], Array]
"""From (src, dst, vertices, shards, capacity, seed) to the shard of each edge or vertex."""

BYTES_PER_EDGE = 48
BYTES_PER_VERTEX_AND_SHARD = 4


def place_in_turn(
    method: Method, edges: Edges, items: int, shards: int, imbalance: float, seed: int
) -> dict[str, Any]:
    """The `shard` of each of the `items` edges or vertices, and the `seconds` that took."""
    count, vertices = len(edges.src), edges.vertex_count
    if max(count, vertices) > NARROW_POSITIONS:
        raise KiteboxesError(
            f"The method {method.__name__!r} takes at most {NARROW_POSITIONS:,} edges and "
            "vertices. Use 'dbh', which runs partitioned."
        )
    require_memory(
        count * BYTES_PER_EDGE + vertices * shards * BYTES_PER_VERTEX_AND_SHARD,
        f"Making {shards:,} shards of {count:,} edges with {method.__name__!r}",
    )
    loop = np.zeros(1, np.uint32)
    method(loop, loop, 1, 2, 1, 0)  # Compiles, so that the clock sees only the work.
    began = time.perf_counter()
    src, dst = np.array(edges.src, np.uint32), np.array(edges.dst, np.uint32)
    shard = method(src, dst, vertices, shards, capacity(items, shards, imbalance), seed % 2**64)
    return {"shard": shard, "seconds": time.perf_counter() - began}
