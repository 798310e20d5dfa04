"""Declaring an operation as a function, and finding the operations behind an entity."""

import functools
from collections.abc import Callable, Container, Iterable
from typing import Concatenate, ParamSpec, TypeVar

from kiteboxes.metagraph.entities import Entity, Operation

P = ParamSpec("P")
R = TypeVar("R")


def operation(
    version: int = 1,
) -> Callable[[Callable[Concatenate[Operation, P], R]], Callable[P, R]]:
    """Makes a function an operation, whose arguments are its recipe.

    The function gets the new `Operation` as its first argument, and callers leave that out. It
    declares the outputs, and says how they are computed. Raise `version` when its results change.
    """

    def decorate(plan: Callable[Concatenate[Operation, P], R]) -> Callable[P, R]:
        @functools.wraps(plan)
        def apply(*args: P.args, **kwargs: P.kwargs) -> R:
            recipe = [plan.__module__, args, sorted(kwargs.items())]
            return plan(Operation(plan.__name__, recipe, version), *args, **kwargs)

        return apply

    return decorate


def ancestry(entities: Iterable[Entity], since: Container[str] = ()) -> dict[str, Operation]:
    """All operations that lead to these entities, by id. It stops at the ids in `since`."""
    seen: dict[str, Operation] = {}
    stack = [entity.operation for entity in entities]
    while stack:
        op = stack.pop()
        if op.id not in seen and op.id not in since:
            seen[op.id] = op
            stack.extend(entity.operation for entity in op.inputs)
    return seen
