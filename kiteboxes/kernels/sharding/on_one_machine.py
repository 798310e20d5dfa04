"""Running and timing a sharding method that needs all edges on one machine."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.columns.partitioning import NARROW_POSITIONS
from kiteboxes.kernels.graph.network import Edges
from kiteboxes.kernels.graph.work_estimates import generator
from kiteboxes.kernels.sharding.balance import capacity
from kiteboxes.runtime.compiled import Array, read_only
from kiteboxes.runtime.memory_limits import require_memory

Method = Callable[[Edges, int, int, np.random.Generator], Array]
"""Takes the edges, the number of shards and their capacity. Returns each item's shard."""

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
    loop = read_only(np.zeros(1, np.uint32))
    method(Edges(loop, loop, 1, 1), 2, 1, generator(0))  # Compiles, before the clock starts.
    began = time.perf_counter()
    shard = method(edges, shards, capacity(items, shards, imbalance), generator(seed))
    return {"shard": shard, "seconds": time.perf_counter() - began}
