"""What the planner remembers of the joins in a query, and of the steps that follow them.

Operations only describe work. So when a filter or an aggregate turns up further out, the join is
planned again with it, and the first plan never runs. The plans are forgotten when the query ends,
because a later box should read its result, which may be computed already.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace

from kiteboxes.metagraph import Attribute, Positions, Table, VertexSet
from kiteboxes.operations.expressions import derivation
from kiteboxes.operations.rows import concat, concat_rows
from kiteboxes.operations.selection import take

Moved = Mapping[Attribute, Attribute]
"""What attributes have become on other rows."""
Origin = tuple[int, Attribute]
"""A side of a join, and an attribute of that side's rows."""


@dataclass(frozen=True)
class Condition:
    truth: Attribute
    equal: tuple[Attribute, Attribute] | None = None
    """If it is an equality, its two keys, in one type."""
    on: int | None = None
    """The optional side whose ON it is part of. Otherwise it filters the joined rows."""

    @property
    def attributes(self) -> list[Attribute]:
        return [self.truth, *(self.equal or ())]

    def moved(self, moved: Moved) -> Condition:
        equal = self.equal and (moved[self.equal[0]], moved[self.equal[1]])
        return replace(self, truth=moved[self.truth], equal=equal)


def attributes_of(table: Table, conditions: Iterable[Condition]) -> list[Attribute]:
    return [*table.columns.values(), *(a for c in conditions for a in c.attributes)]


def moved_table(table: Table, rows: VertexSet, moved: Moved) -> Table:
    return Table(rows, {name: moved[column] for name, column in table.columns.items()})


def table_of(rows: VertexSet, attributes: Iterable[Attribute]) -> Table:
    """The attributes by their ids."""
    return Table(rows, {attribute.id: attribute for attribute in attributes})


@dataclass(frozen=True)
class Sides:
    """Joined rows, as positions in each side."""

    positions: Sequence[Positions]

    @property
    def rows(self) -> VertexSet:
        return self.positions[0].rows

    @property
    def inputs(self) -> list[VertexSet]:
        return [positions.into for positions in self.positions]

    def origins(self, attributes: Iterable[Attribute]) -> dict[Attribute, Origin]:
        """For each column of a side that the attributes are computed from, where it comes from."""
        found = {leaf: self._origin(leaf) for leaf in derivation(attributes).leaves}
        return {leaf: origin for leaf, origin in found.items() if origin}

    def explains(self, attributes: Iterable[Attribute]) -> bool:
        """Whether the attributes can be computed pair by pair. A window, for one, cannot."""
        return all(map(self._origin, derivation(attributes).leaves))

    def read_by(self, *attributes: Attribute) -> set[int]:
        """The sides that the attributes read."""
        return {side for side, _ in self.origins(attributes).values()}

    def on_side(self, side: int, attributes: Sequence[Attribute]) -> Moved:
        """Attributes that read no other side, on that side's own rows."""
        leaves = {leaf: own for leaf, (_, own) in self.origins(attributes).items()}
        return derivation(attributes).on(self.positions[side].into, leaves)

    def onto(self, positions: Sequence[Positions], attributes: Sequence[Attribute]) -> Moved:
        """The attributes on other rows that are joined from the same sides."""
        origins = self.origins(attributes).items()
        leaves = {leaf: take(own, positions[side]) for leaf, (side, own) in origins}
        return derivation(attributes).on(positions[0].rows, leaves)

    def _origin(self, leaf: Attribute) -> Origin | None:
        op = leaf.operation
        side = next((i for i, p in enumerate(self.positions) if p in op.inputs[1:]), None)
        return None if side is None or op.carries is None else (side, op.carries)


@dataclass(frozen=True)
class Join:
    """The rows of a cross product that meet the conditions."""

    product: Sides
    conditions: Sequence[Condition] = ()
    optional: frozenset[int] = frozenset()
    """The sides on the right of a left join."""
    once: frozenset[int] = frozenset()
    """Those of them that only show whether a row has a match, and so give it at most one."""

    def filters(self, side: int, condition: Condition) -> bool:
        """Whether the condition picks that side's rows. For an optional side, only its ON does."""
        return condition.on == (side if side in self.optional else None)


@dataclass(frozen=True)
class Joined:
    """A join, and the rows that it gives."""

    join: Join
    result: Sides


@dataclass(frozen=True)
class Stage:
    """A step such as GROUP BY. A condition on its `carried` columns can be applied before it."""

    source: Table
    result: Table
    carried: Sequence[str]
    plan: Callable[[Table], Table]


@dataclass(frozen=True)
class Union:
    branches: Sequence[Table]
    result: Table

    def in_branches(self, attributes: Sequence[Attribute]) -> list[Moved] | None:
        """The attributes on each branch, unless they look across rows."""
        found, names = derivation(attributes), {a: n for n, a in self.result.columns.items()}
        if not names.keys() >= set(found.leaves):
            return None
        return [
            found.on(branch.rows, {leaf: branch[names[leaf]] for leaf in found.leaves})
            for branch in self.branches
        ]


MOST_STEPS = 100
Plan = Joined | Stage | Union
_plans: ContextVar[dict[VertexSet, tuple[Plan, int]] | None] = ContextVar("plans", default=None)


@contextlib.contextmanager
def planning() -> Iterator[None]:
    token = _plans.set({})
    try:
        yield
    finally:
        _plans.reset(token)


def plan_of(rows: VertexSet) -> Plan | None:
    """How the rows come from a join of this query, if they do."""
    plans = _plans.get() or {}
    return plans[rows][0] if rows in plans else None


def is_quick_to_replan(rows: VertexSet) -> bool:
    """The limit is needed because each table in WITH can double the steps of the one before."""
    return _steps_behind([rows]) <= MOST_STEPS


def remember(rows: VertexSet, plan: Plan, inputs: Iterable[VertexSet]) -> None:
    plans = _plans.get()
    assert plans is not None
    plans[rows] = plan, 1 + _steps_behind(inputs)


def _steps_behind(inputs: Iterable[VertexSet]) -> int:
    plans = _plans.get() or {}
    return sum(plans[rows][1] for rows in inputs if rows in plans)


def stage(plan: Callable[[Table], Table], source: Table, carried: Iterable[str]) -> Table:
    """Plans a step, and remembers it. The `carried` columns pass through it unchanged."""
    result = plan(source)
    if plan_of(source.rows) and is_quick_to_replan(source.rows):
        remember(result.rows, Stage(source, result, list(carried), plan), [source.rows])
    return result


def union_all(branches: Sequence[Table]) -> Table:
    """The rows of each table in turn. They have the same names and types."""
    columns = {name: concat([branch[name] for branch in branches]) for name in branches[0].columns}
    result = Table(concat_rows([branch.rows for branch in branches]), columns)
    inputs = [branch.rows for branch in branches]
    if 0 < _steps_behind(inputs) <= MOST_STEPS:
        remember(result.rows, Union(branches, result), inputs)
    return result
