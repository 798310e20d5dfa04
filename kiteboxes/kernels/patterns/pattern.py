"""The parts of a pattern. Their columns are attributes while planning, and names in a kernel.

A mask is a Boolean column of the vertices or the edges, in which null counts as false.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, NamedTuple, TypeVar

import polars as pl

from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.kernels.graph.network import Edges
from kiteboxes.runtime.placement import frugal

C = TypeVar("C", covariant=True)
Operator = Literal["<", "<=", ">", ">=", "==", "!="]

SEED = "\0seed"
"""The variable that stands for the seed row of a match."""


@dataclass(frozen=True)
class Vertex(Generic[C]):
    name: str
    mask: C | None = None
    bound: C | None = None
    """The position of the vertex that each seed row gives it. A null matches nothing."""


@dataclass(frozen=True)
class Edge(Generic[C]):
    name: str
    src: str
    dst: str
    directed: bool = True
    mask: C | None = None
    bound: C | None = None
    """The position of the edge that each seed row gives it. A null matches nothing."""


@dataclass(frozen=True)
class Path(Generic[C]):
    """Any number of edges in a row. With none, `src` and `dst` are the same vertex."""

    name: str
    src: str
    dst: str
    directed: bool = True
    mask: C | None = None
    """Holds for each of its edges."""
    min_hops: int = 1
    max_hops: int | None = None
    through: C | None = None
    """A mask that holds for each vertex between its ends."""
    shortest: Literal["one", "all"] | None = None
    """Keeps only the fewest hops for each pair of ends, so from a vertex to itself none.

    Such a path may share edges with the rest of the match. Its `min_hops` is 0 or 1, and it has
    no `time` and no comparisons.
    """
    simple: bool = False
    """It meets no vertex twice, except that it may end where it began."""
    time: C | None = None
    """An edge attribute that rises from `src` to `dst`."""
    window: int | float | None = None
    """The most by which `time` may rise from the first edge to the last."""
    equal_times: bool = False
    """Whether an edge may have the same `time` as the one before it."""
    avoids: str | None = None
    """An edge that a shortest path must be able to do without."""


@dataclass(frozen=True)
class Value(Generic[C]):
    """A column's value for a variable, or without a column the variable's own position.

    For a path it is that of each edge, or with `inner` of each vertex between its ends.
    """

    variable: str
    column: C | None = None
    inner: bool = False


@dataclass(frozen=True)
class Comparison(Generic[C]):
    """`left operator right + offset`. It fails on null, and on NaN unless the operator is `!=`.

    The two columns are both numbers, or else of one type. An offset to a date, time or duration is
    in the unit that the type stores. At most one side is a path.
    """

    left: Value[C]
    operator: Operator
    right: Value[C]
    offset: int | float = 0


@dataclass(frozen=True)
class Form:
    """A form of the CSR of all edges, with each edge's number, which searches can share."""

    direction: Literal["out", "in", "both"]
    by_neighbor: bool
    """Whether each vertex's edges are sorted by their other ends."""


@frugal
@dataclass(frozen=True)
class Problem:
    """A pattern as a kernel gets it, with the graph and the columns that it names."""

    graph: Edges
    columns: Mapping[str, pl.Series]
    seeds: int | None
    vertices: Sequence[Vertex[str]]
    edges: Sequence[Edge[str] | Path[str]]
    comparisons: Sequence[Comparison[str]]
    shared: Mapping[Form, Adjacency] | None = None
    """A search that needs a further form asks for it. With None, it builds its own."""

    def size_of(self, variable: str | None) -> int:
        """How many things the variable can stand for. No variable stands for one."""
        if variable is None:
            return 1
        if variable == SEED:
            return self.seeds or 0
        is_edge = any(edge.name == variable for edge in self.edges)
        return len(self.graph.src) if is_edge else self.graph.vertex_count


class Share(NamedTuple):
    """One worker's part of the work. The workers take turns at its pieces."""

    number: int = 0
    of: int = 1

    @property
    def piece_count(self) -> int:
        return 1 if self.of == 1 else 4 * self.of

    @property
    def pieces(self) -> range:
        return range(self.number, self.piece_count, self.of)


def inner(path: str) -> str:
    """The variable that stands for each vertex between the ends of a path in turn."""
    return f"{path}\0inner"
