"""Operation instances: a recipe, the entities it makes, and how it lowers to tasks."""

from __future__ import annotations

import functools
from collections.abc import Callable, Container, Iterable, Mapping
from typing import Any, Concatenate, ParamSpec, TypeVar

from kiteboxes.metagraph.entities import (
    Attribute,
    DType,
    Entity,
    Positions,
    Scalar,
    Shards,
    Table,
    VertexSet,
)
from kiteboxes.metagraph.identity import Found, canonical, digest, is_ours

P = ParamSpec("P")
R = TypeVar("R")
E = TypeVar("E", bound=Entity)

Lowering = Callable[[Any], Mapping[Any, Any]]


class Operation:
    """One application of an operation to its arguments.

    It should give the same outputs on every run, in the same row order. The engine checks that,
    and if they differ, computes again whatever rested on the earlier ones.
    """

    lowering: Lowering
    costly = False
    """Keep the outputs on disk, however quick this run was."""
    has_effect = False
    """It changes the outside world, so it runs each time it is asked for."""
    carries: Attribute | None = None
    """The attribute that it merely selects from or rearranges."""
    repeats = False
    """It only copies or counts, or reads a file in order, so its outputs need no fingerprint."""
    volatile = False
    """It runs a user's code, which may read anything. So no other process trusts its results."""
    leaves_cores_idle = False
    """Such steps run side by side, as do those that only carry an attribute."""
    placement = "partitioned"
    """Where it runs, in the words of `explain()`."""

    def __init__(self, name: str, arguments: object, version: int = 1) -> None:
        found = Found()
        self.name = name
        self.arguments = arguments
        """The recipe, for planners that apply it again to other rows."""
        self.id = digest([name, version, canonical(arguments, found)])
        sizes = [rows for entity in found.entities for rows in entity.vertex_sets]
        self.inputs = list(dict.fromkeys([*found.entities, *sizes]))
        self.volatile = found.users_code
        self.outputs: dict[str, Entity] = {}

    def lowers(self, lowering: Lowering) -> None:
        """Decorates the function that gets `Tasks` and returns the partitions of each output."""
        self.lowering = lowering
        self.volatile |= not is_ours(lowering)

    def vertex_set(self, name: str = "rows") -> VertexSet:
        return self._declare(VertexSet(self, name))

    def attribute(self, name: str, rows: VertexSet, dtype: DType) -> Attribute:
        if rows == ONE:
            return self.scalar(name, dtype)
        return self._declare(Attribute(self, name, rows, dtype))

    def scalar(self, name: str, dtype: DType) -> Scalar:
        return self._declare(Scalar(self, name, ONE, dtype))

    def positions(self, name: str, rows: VertexSet, into: VertexSet) -> Positions:
        return self._declare(Positions(self, name, rows, into))

    def like(self, name: str, rows: VertexSet, model: Attribute) -> Attribute:
        """An output that holds the same kind of values as `model`."""
        if isinstance(model, Positions):
            return self.positions(name, rows, model.into)
        return self.attribute(name, rows, model.dtype)

    def shards(self, name: str = "shards") -> Shards:
        return self._declare(Shards(self, name))

    def table(self, schema: Mapping[str, DType], name: str = "table") -> Table:
        """New rows with these columns. Each output is named `<name>.<column>`."""
        rows = self.vertex_set(name)
        return Table(rows, {c: self.attribute(f"{name}.{c}", rows, t) for c, t in schema.items()})

    def _declare(self, entity: E) -> E:
        self.outputs[entity.name] = entity
        return entity


def operation(
    version: int = 1,
) -> Callable[[Callable[Concatenate[Operation, P], R]], Callable[P, R]]:
    """Makes a function an operation. Its arguments are the recipe; `op` is the new instance."""

    def decorate(plan: Callable[Concatenate[Operation, P], R]) -> Callable[P, R]:
        @functools.wraps(plan)
        def apply(*args: P.args, **kwargs: P.kwargs) -> R:
            recipe = [plan.__module__, args, sorted(kwargs.items())]
            return plan(Operation(plan.__name__, recipe, version), *args, **kwargs)

        return apply

    return decorate


def ancestry(entities: Iterable[Entity], since: Container[str] = ()) -> dict[str, Operation]:
    """All operations that lead to these entities, after those in `since`, by their ids."""
    seen: dict[str, Operation] = {}
    stack = [entity.operation for entity in entities]
    while stack:
        op = stack.pop()
        if op.id not in seen and op.id not in since:
            seen[op.id] = op
            stack.extend(entity.operation for entity in op.inputs)
    return seen


ONE = Operation("one", None).vertex_set()
"""The single row that scalars live on."""
