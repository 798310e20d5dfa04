"""Finding and counting the matches of a pattern in a graph, by Cypher's rules.

A match gives each variable a vertex, an edge or a path. Vertices may repeat, but no edge is used
twice. Parallel edges give a match each. An edge that is not `directed` matches both ways round,
except for a loop, which matches once.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, is_dataclass, replace
from typing import Any

import polars as pl

from kiteboxes.kernels.patterns import matching
from kiteboxes.kernels.patterns.pattern import (
    SEED,
    Comparison,
    Edge,
    Form,
    Path,
    Problem,
    Share,
    Value,
    Vertex,
)
from kiteboxes.kernels.patterns.running import edges_column, position_column, vertices_column
from kiteboxes.metagraph import (
    ONE,
    Attribute,
    EdgeBundle,
    Operation,
    Positions,
    Table,
    VertexSet,
    operation,
)
from kiteboxes.operations.adjacency import Csr, numbered_adjacency
from kiteboxes.operations.single_machine import as_data
from kiteboxes.operations.tasks import Cluster, InputsMissing, Part, Results, Tasks
from kiteboxes.operations.whole_inputs import COPIES_GATHERED, require_room
from kiteboxes.runtime.sizes import is_large

__all__ = [
    "SEED",
    "Comparison",
    "Edge",
    "Matches",
    "Path",
    "Pattern",
    "Value",
    "Vertex",
    "count_matches",
    "find_matches",
    "has_match",
]

FORMS = [Form(way, by_neighbor) for way in ("out", "in", "both") for by_neighbor in (False, True)]


@dataclass(frozen=True)
class Pattern:
    """What to look for. Its parts need not be connected, and all its names must differ."""

    graph: EdgeBundle
    vertices: Sequence[Vertex[Attribute]]
    edges: Sequence[Edge[Attribute] | Path[Attribute]] = ()
    comparisons: Sequence[Comparison[Attribute]] = ()
    seeds: VertexSet | None = None
    """Rows that are each matched on their own. Every `bound` is a column of these."""

    def rows_of(self, name: str | None) -> VertexSet:
        """What a variable stands for one of: the vertices, the edges or the seeds."""
        if name is None or name == SEED:
            return self.seeds if name and self.seeds else ONE
        is_vertex = any(vertex.name == name for vertex in self.vertices)
        return self.graph.source if is_vertex else self.graph.rows


@dataclass(frozen=True)
class Matches:
    rows: VertexSet
    positions: Mapping[str, Positions]
    """For each wanted vertex or edge, and for SEED if there are seeds."""
    path_edges: Mapping[str, Attribute]
    """For each wanted path, the list of its edges' positions, from `src` to `dst`."""
    path_vertices: Mapping[str, Attribute]
    """Likewise its vertices, with both ends. So there is one more of them than of edges."""


@operation()
def find_matches(
    op: Operation, pattern: Pattern, wanted: Sequence[str], limit: int | None = None
) -> Matches:
    """A row for each match, or for the first `limit`, with the `wanted` variables.

    They are in the order of their seeds, and otherwise in an order that depends only on the data
    and on whether there is a limit.
    """
    rows = op.vertex_set()
    paths = [edge.name for edge in pattern.edges if isinstance(edge, Path) and edge.name in wanted]
    single = [name for name in dict.fromkeys(wanted) if name not in (*paths, SEED)]
    single += [SEED] * bool(pattern.seeds)
    matches = Matches(
        rows,
        {v: op.positions(position_column(v), rows, pattern.rows_of(v)) for v in single},
        {path: op.attribute(edges_column(path), rows, pl.List(pl.Int64)) for path in paths},
        {path: op.attribute(vertices_column(path), rows, pl.List(pl.Int64)) for path in paths},
    )
    table = Table(rows, {n: c for n, c in op.outputs.items() if isinstance(c, Attribute)})

    @op.lowers
    def _(tasks: Tasks) -> Results:
        shares = _shares(tasks, pattern, limit is None)
        found = _search(tasks, op, pattern, shares, matching.find, single, paths, limit)
        turns = range(len(shares[0].pieces))
        frames = [tasks.item(pieces, turn) for turn in turns for pieces in found]
        if table.columns:
            return tasks.unpack(frames, table)
        return {rows: sum(tasks.fetch([tasks.add(len, frame) for frame in frames]))}

    return matches


@operation()
def count_matches(op: Operation, pattern: Pattern, by: str | None = None) -> Attribute:
    """The number of matches, without listing them. It refuses one that overflows 64 bits.

    It is a scalar, or else has a count for each seed, vertex or edge that `by` can stand for.
    """
    return _count(op, pattern, by, once=False)


@operation()
def has_match(op: Operation, pattern: Pattern, by: str | None = None) -> Attribute:
    """Whether `count_matches` would be above zero. It looks no further than the first match."""
    return _count(op, pattern, by, once=True)


def _count(op: Operation, pattern: Pattern, by: str | None, once: bool) -> Attribute:
    result = op.attribute("count", pattern.rows_of(by), pl.Boolean if once else pl.Int64)

    @op.lowers
    def _(tasks: Tasks) -> Results:
        shares = _shares(tasks, pattern, by is not None or not once)
        part, whole = (
            (matching.exists, matching.above_zero) if once else (matching.count, matching.total)
        )
        return {result: [tasks.add(whole, _search(tasks, op, pattern, shares, part, by))]}

    return result


def _shares(tasks: Tasks, pattern: Pattern, divided: bool) -> list[Share]:
    """A search that ends early is not divided, since no share would know when it is done."""
    sizes = [tasks.layout(rows) for rows in (pattern.graph.rows, pattern.seeds or ONE)]
    count = min(max(size.partitions for size in sizes), tasks.domain.workers) if divided else 1
    return [Share(number, count) for number in range(count)]


def _search(
    tasks: Tasks,
    op: Operation,
    pattern: Pattern,
    shares: list[Share],
    search: Callable[..., Any],
    *args: Any,
) -> list[Part]:
    """The result of each share. Only a search knows which shared CSRs it needs, so it asks.

    A worker sorts the edges sooner than a network would bring it the sorted ones.
    """
    require_room(tasks, op, COPIES_GATHERED)
    is_shared = is_large(tasks.count(pattern.graph.rows)) and not isinstance(tasks.domain, Cluster)
    csrs = {form: numbered_adjacency(pattern.graph, form) for form in FORMS if is_shared}
    ready = {form: csr for form, csr in csrs.items() if tasks.has(csr.offsets)}
    problem = _problem(tasks, pattern, ready if is_shared else None)
    results = [tasks.add(matching.attempt, search, problem, *args, share) for share in shares]
    if is_shared:
        asked = tasks.fetch([tasks.add(matching.missing_forms, r) for r in results], hold=results)
        if missing := [csr for form, csr in csrs.items() if any(form in each for each in asked)]:
            raise InputsMissing(column for csr in missing for column in csr.columns)
    return results


def _problem(tasks: Tasks, pattern: Pattern, shared: dict[Form, Csr] | None) -> Part:
    columns: dict[str, Attribute] = {}

    def named(value: Any) -> Any:
        if isinstance(value, Attribute):
            columns[value.id] = value
            return value.id
        if not is_dataclass(value) or isinstance(value, type):
            return value
        return replace(value, **{name: named(field) for name, field in vars(value).items()})

    groups = pattern.vertices, pattern.edges, pattern.comparisons
    described = [tuple(map(named, group)) for group in groups]
    data = as_data(tasks, [pattern.graph, columns, pattern.seeds])
    return tasks.add(Problem, *data, *described, as_data(tasks, shared))
