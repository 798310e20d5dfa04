"""A graph's CSR as entities, which the engine builds once and every algorithm on it shares."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, cast

import polars as pl

from kiteboxes.kernels.columns import parts
from kiteboxes.kernels.graph.adjacency import NO_WEIGHTS, Adjacency
from kiteboxes.kernels.graph.network import Edges, Network, Rules
from kiteboxes.kernels.graph.sorted_adjacency import without_loops
from kiteboxes.kernels.patterns.indexes import shared_index
from kiteboxes.kernels.patterns.pattern import Form
from kiteboxes.metagraph import Attribute, EdgeBundle, Entity, Operation, operation
from kiteboxes.operations.tasks import Part, Results, Tasks
from kiteboxes.operations.whole_inputs import (
    COPIES_GATHERED,
    require_room,
    whole_array,
    whole_edges,
)
from kiteboxes.runtime.compiled import Array, read_only
from kiteboxes.runtime.placement import frugal


@dataclass(frozen=True)
class Csr:
    """The arrays of an `Adjacency`. A kernel that is passed this gets that."""

    offsets: Attribute
    neighbors: Attribute
    weights: Attribute | None

    @property
    def columns(self) -> list[Attribute]:
        return [self.offsets, self.neighbors, *([self.weights] if self.weights else [])]


@dataclass(frozen=True)
class NetworkInput:
    """A graph for an algorithm: the edges, their weights, and the rules for reading them."""

    edges: EdgeBundle
    weights: Attribute | None
    rules: Rules
    needs_csr: bool = True
    """False for a kernel that reads only the edges and their weights."""
    csr: Csr | None = field(init=False)

    def __post_init__(self) -> None:
        shared = csr(self.edges, self.weights, self.rules) if self.needs_csr else None
        object.__setattr__(self, "csr", shared)

    @property
    def incoming(self) -> Csr:
        """The CSR of the arcs that enter each vertex. Without direction, it is the same one."""
        return csr(self.edges.reversed(), self.weights, self.rules)


def csr(edges: EdgeBundle, weights: Attribute | None, rules: Rules) -> Csr:
    """The sorted CSR. Requests that mean the same get the same entities."""
    if not rules.directed and edges.dst.id < edges.src.id:
        edges = edges.reversed()
    adds_up = rules.adds_up or rules.parallel or weights is None
    with_loops = adjacency(edges, weights, replace(rules, loops=True, adds_up=adds_up))
    return with_loops if rules.loops else drop_loops(with_loops)


@operation()
def adjacency(op: Operation, edges: EdgeBundle, weights: Attribute | None, rules: Rules) -> Csr:
    result = _declare(op, pl.Float64 if weights else None)

    @op.lowers
    def _(tasks: Tasks) -> Results:
        require_room(tasks, op, COPIES_GATHERED)
        return _results(tasks, result, _sort(tasks, edges, weights, rules))

    return result


@operation()
def drop_loops(op: Operation, graph: Csr) -> Csr:
    result = _declare(op, pl.Float64 if graph.weights else None)
    op.lowers(lambda tasks: _results(tasks, result, _drop_loops(tasks, graph)))
    return result


@operation()
def numbered_adjacency(op: Operation, edges: EdgeBundle, form: Form) -> Csr:
    """For patterns, which tell parallel edges apart. It has their numbers in place of weights."""
    result = _declare(op, pl.UInt32)

    @op.lowers
    def _(tasks: Tasks) -> Results:
        return _results(tasks, result, tasks.add(shared_index, whole_edges(tasks, edges), form))

    return result


def whole_csr(tasks: Tasks, graph: Csr) -> Part:
    """The `Adjacency`. On one machine it is a view of the cached columns.

    An operation that has done `without_csr` builds its own.
    """
    if not tasks.has(graph.offsets):
        op = graph.offsets.operation
        _, arguments, _ = cast(Any, op.arguments)
        return (
            _sort(tasks, *arguments) if op.name == "adjacency" else _drop_loops(tasks, *arguments)
        )
    return tasks.add(_wrapped, *(tasks.add(whole_array, tasks.parts(c)) for c in graph.columns))


def is_part_of_csr(entity: Entity) -> bool:
    return entity.operation.name in (adjacency.__name__, drop_loops.__name__)


def without_csr(inputs: Iterable[Entity]) -> list[Entity]:
    """The inputs, with what a CSR is made from in place of that CSR."""
    each = (without_csr(e.operation.inputs) if is_part_of_csr(e) else [e] for e in inputs)
    return list(dict.fromkeys(itertools.chain(*each)))


def _sort(tasks: Tasks, edges: EdgeBundle, weights: Attribute | None, rules: Rules) -> Part:
    whole = weights and tasks.add(parts.concat, tasks.parts(weights))
    return tasks.add(_sorted, whole_edges(tasks, edges), whole, rules)


def _drop_loops(tasks: Tasks, graph: Csr) -> Part:
    return tasks.add(_loopless, whole_csr(tasks, graph))


def _declare(op: Operation, weights: type[pl.DataType] | None) -> Csr:
    op.placement, op.repeats = "one worker", True
    arcs = op.vertex_set("arcs")
    return Csr(
        op.attribute("offsets", op.vertex_set("bounds"), pl.Int64),
        op.attribute("neighbors", arcs, pl.UInt32),
        None if weights is None else op.attribute("weights", arcs, weights),
    )


def _results(tasks: Tasks, declared: Csr, built: Part) -> Results:
    return {column: [tasks.add(_column, built, column.name)] for column in declared.columns}


@frugal
def _sorted(edges: Edges, weights: pl.Series | None, rules: Rules) -> Adjacency:
    return Network(edges, weights, rules).adjacency()


@frugal
def _loopless(graph: Adjacency) -> Adjacency:
    return without_loops(graph)


@frugal
def _wrapped(offsets: Array, neighbors: Array, weights: Array = NO_WEIGHTS) -> Adjacency:
    return Adjacency(*map(read_only, [offsets, neighbors, weights]))


@frugal
def _column(graph: Adjacency, name: str) -> pl.Series:
    return pl.Series(getattr(graph, name))
