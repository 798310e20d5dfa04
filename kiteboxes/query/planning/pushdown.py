"""Applying conditions as early as they can go: below joins, groups, sorts and unions.

It works on attributes, after names are resolved, so it sees through subqueries and WITH alike.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from kiteboxes.kernels.columns.join import JoinPlan, Side
from kiteboxes.metagraph import Attribute, Positions, Table, VertexSet
from kiteboxes.operations.expressions import derivation
from kiteboxes.operations.joining import JoinInputs, join_rows
from kiteboxes.operations.selection import take, where
from kiteboxes.query.planning.join_keys import join_inputs
from kiteboxes.query.planning.plans import (
    Condition,
    Join,
    Joined,
    Moved,
    Sides,
    Stage,
    Union,
    attributes_of,
    is_quick_to_replan,
    moved_table,
    plan_of,
    remember,
    stage,
    table_of,
    union_all,
)

MOST_SIDES = 32
"""A join of more tables is made in steps, whose results are held."""


def cross_product(sides: Sequence[VertexSet]) -> Sides:
    """All combinations of rows, to plan conditions on. It runs only if there are none."""
    plan = JoinPlan([Side()] * len(sides))
    product = Sides(join_rows(JoinInputs(plan, [Table(rows, {}) for rows in sides])))
    remember(product.rows, Joined(Join(product), product), sides)
    return product


def restricted(table: Table, conditions: Sequence[Condition]) -> Table:
    """The rows that meet the conditions, in order."""
    used = attributes_of(table, conditions)
    match plan_of(table.rows):
        case Joined(join, result) if result.explains(used):
            moved = result.onto(join.product.positions, used)
            added = [condition.moved(moved) for condition in conditions]
            join = replace(join, conditions=[*join.conditions, *added])
            return joined(join, moved_table(table, join.product.rows, moved))
        case Union() as union if conditions and (branches := union.in_branches(used)):
            return union_all(
                [
                    restricted(
                        moved_table(table, b.rows, moved), [c.moved(moved) for c in conditions]
                    )
                    for b, moved in zip(union.branches, branches, strict=True)
                ]
            )
        case Stage() as step if {*derivation(used).leaves} <= {*step.result.columns.values()}:
            return _through_stage(step, table, conditions)
    return _filtered(table, conditions)


def filtered_by(table: Table, mask: Attribute) -> Table:
    """The rows where `mask` is true. Later conditions can still go before it."""
    name = f"\0mask {mask.id}"
    kept = stage(
        lambda rows: where(rows, rows[name]), table.with_columns({name: mask}), table.columns
    )
    return kept.select(table.columns)


def _filtered(table: Table, conditions: Sequence[Condition]) -> Table:
    """Applies the conditions in turn, so none can fail on a row that an earlier one drops."""
    masks = [condition.truth for condition in conditions]
    while masks:
        later = derivation(masks[1:], {*table.columns.values()})
        both = table.with_columns({f"\0{leaf.id}": leaf for leaf in later.leaves})
        kept = filtered_by(both, masks[0])
        moved = later.on(kept.rows, {leaf: kept[f"\0{leaf.id}"] for leaf in later.leaves})
        table, masks = kept.select(table.columns), [moved[mask] for mask in masks[1:]]
    return table


def _through_stage(step: Stage, table: Table, conditions: Sequence[Condition]) -> Table:
    carried = {step.result[name]: step.source[name] for name in step.carried}
    early = [c for c in conditions if carried.keys() >= {*derivation(c.attributes).leaves}]
    late = [c for c in conditions if c not in early]
    if not early:
        return _filtered(table, late)
    below = derivation(a for c in early for a in c.attributes).on(step.source.rows, carried)
    source = restricted(step.source, [condition.moved(below) for condition in early])
    result = stage(step.plan, source, step.carried)
    leaves = {column: result[name] for name, column in step.result.columns.items()}
    moved = derivation(attributes_of(table, late)).on(result.rows, leaves)
    return _filtered(moved_table(table, result.rows, moved), [c.moved(moved) for c in late])


def joined(join: Join, table: Table) -> Table:
    """Optimizes and plans the join, and moves a table from the cross product onto its rows."""
    join = _without_needless_outer_joins(join)
    while merged := _with_inner_join_merged(join, table):
        join, table = _without_needless_outer_joins(merged[0]), merged[1]
    join, table = _with_sides_filtered(_with_implied_conditions(join), table)
    result = Sides(join_rows(join_inputs(join)[0]))
    remember(result.rows, Joined(join, result), result.inputs)
    moved = join.product.onto(result.positions, list(table.columns.values()))
    return moved_table(table, result.rows, moved)


def _without_needless_outer_joins(join: Join) -> Join:
    """A left join is an inner one if a later condition drops its rows without a match."""
    for side in sorted(join.optional - join.once, reverse=True):
        filters = [condition for condition in join.conditions if condition.on is None]
        if any(_needs_side(join.product, side, condition) for condition in filters):
            conditions = [replace(c, on=None) if c.on == side else c for c in join.conditions]
            join = replace(join, conditions=conditions, optional=join.optional - {side})
    return join


def _needs_side(product: Sides, side: int, condition: Condition) -> bool:
    """Whether the condition drops the rows on which that side is null."""
    for attribute in condition.attributes:
        found = derivation([attribute])
        if product.read_by(attribute) == {side} and not found.constants:
            nulls = table_of(product.rows, found.leaves).schema.to_frame().clear(1)
            value = found.formula({leaf: leaf.id for leaf in found.leaves}).evaluate(nulls, {})
            if value.has_nulls() or (attribute == condition.truth and not value[0]):
                return True
    return False


def _with_inner_join_merged(join: Join, table: Table) -> tuple[Join, Table] | None:
    """If one of the sides is itself a join, the join with that side replaced by its own sides."""
    sides = join.product.inputs
    origins = join.product.origins(attributes_of(table, join.conditions))
    for i, rows in enumerate(sides):
        inner, used = plan_of(rows), [own for side, own in origins.values() if side == i]
        if not isinstance(inner, Joined) or i in join.optional or not inner.result.explains(used):
            continue
        added = inner.result.inputs
        if len(sides) + len(added) - 1 <= MOST_SIDES:
            product = cross_product([*sides[:i], *added, *sides[i + 1 :]])
            return _merged(join, table, i, inner, used, product)
    return None


def _merged(
    join: Join, table: Table, at: int, inner: Joined, used: Sequence[Attribute], product: Sides
) -> tuple[Join, Table]:
    count = len(inner.result.positions)
    positions = product.positions[at : at + count]
    own = inner.result.onto(positions, used)

    def shifted(side: int) -> int:
        return side + count - 1 if side > at else side

    def leaf(side: int, attribute: Attribute) -> Attribute:
        return own[attribute] if side == at else take(attribute, product.positions[shifted(side)])

    moved = _moved(join, table, product.rows, leaf)
    tests = [attribute for c in inner.join.conditions for attribute in c.attributes]
    within = inner.join.product.onto(positions, tests)
    conditions = [
        *(replace(c.moved(within), on=c.on and c.on + at) for c in inner.join.conditions),
        *(replace(c.moved(moved), on=c.on and shifted(c.on)) for c in join.conditions),
    ]
    optional, once = (
        frozenset([*map(shifted, outside), *(side + at for side in inside)])
        for outside, inside in [(join.optional, inner.join.optional), (join.once, inner.join.once)]
    )
    return Join(product, conditions, optional, once), moved_table(table, product.rows, moved)


def _moved(
    join: Join, table: Table, rows: VertexSet, leaf: Callable[[int, Attribute], Attribute]
) -> Moved:
    """The table and conditions on `rows`, given what each attribute of a side becomes there."""
    used = attributes_of(table, join.conditions)
    leaves = {old: leaf(*origin) for old, origin in join.product.origins(used).items()}
    return derivation(used).on(rows, leaves)


def _with_implied_conditions(join: Join) -> Join:
    """From `a.k = b.k and a.k < 5` follows `b.k < 5`."""
    product, conditions = join.product, list(join.conditions)
    equalities = [
        (key, other, condition.on)
        for condition in conditions
        if condition.equal and not condition.equal[0].dtype.is_float()  # 0.0 equals -0.0.
        for key, other in (condition.equal, condition.equal[::-1])
        if _filtered_side(join, Condition(other, on=condition.on)) is not None
    ]
    for condition in conditions:  # The list grows as it is read.
        found = derivation([condition.truth])
        for key, other, on in equalities if condition.on is None else []:
            if found.leaves == [key] and derivation([other]).leaves == [other]:
                implied = Condition(found.on(product.rows, {key: other})[condition.truth], on=on)
                if all((c.truth, c.on) != (implied.truth, on) for c in conditions):
                    conditions.append(implied)
    return replace(join, conditions=conditions)


def _filtered_side(join: Join, condition: Condition) -> int | None:
    """The side that can be filtered by the condition before the join."""
    side, *others = join.product.read_by(condition.truth) or [condition.on or 0]
    return side if not others and join.filters(side, condition) else None


def _with_sides_filtered(join: Join, table: Table) -> tuple[Join, Table]:
    places = [(_filtered_side(join, condition), condition) for condition in join.conditions]
    if all(side is None for side, _ in places):
        return join, table
    origins = join.product.origins(attributes_of(table, join.conditions)).values()
    join = replace(join, conditions=[condition for side, condition in places if side is None])
    sides = []
    for i, positions in enumerate(join.product.positions):
        filters = [condition for side, condition in places if side == i]
        moved = join.product.on_side(i, [a for c in filters for a in c.attributes])
        used = table_of(positions.into, [own for side, own in origins if side == i])
        filters = [replace(condition.moved(moved), on=None) for condition in filters]
        apply = restricted if filters and is_quick_to_replan(used.rows) else _filtered
        sides.append(apply(used, filters))
    product = cross_product([side.rows for side in sides])
    moved = _moved(
        join, table, product.rows, lambda i, own: take(sides[i][own.id], product.positions[i])
    )
    conditions = [condition.moved(moved) for condition in join.conditions]
    join = replace(join, product=product, conditions=conditions)
    return join, moved_table(table, product.rows, moved)


def before_joins(attributes: Sequence[Attribute]) -> tuple[list[Attribute], list[Positions]]:
    """Moves attributes of joined rows to the one side that they all read, as far as that goes.

    Taking the returned positions in turn brings a value from there back to the joined rows.
    """
    way: list[Positions] = []
    while isinstance(plan := plan_of(attributes[0].rows), Joined):
        sides = plan.result.read_by(*attributes) or {0}
        if len(sides) > 1 or sides & plan.join.optional or not plan.result.explains(attributes):
            break
        [side] = sides
        moved = plan.result.on_side(side, attributes)
        attributes = [moved[attribute] for attribute in attributes]
        way.insert(0, plan.result.positions[side])
    return list(attributes), way
