"""An edge bundle as a kernel gets it: whole, in NumPy arrays."""

from dataclasses import dataclass

from kiteboxes.runtime import memory_limits
from kiteboxes.runtime.compiled import Array


@dataclass(frozen=True)
class Edges:
    src: Array
    """Read-only positions: uint32, or int64 for more than 2^32 vertices."""
    dst: Array
    vertex_count: int
    target_count: int
    """Differs from `vertex_count` only for links between two vertex sets."""


@memory_limits.extent.register
def _(edges: Edges) -> tuple[int, int]:
    return len(edges.src), edges.src.nbytes + edges.dst.nbytes
