"""Joins: matching the rows of several vertex sets by keys and other conditions."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from kiteboxes.kernels.columns import join as joining
from kiteboxes.kernels.columns import join_results
from kiteboxes.kernels.columns.aggregation import Grouping
from kiteboxes.kernels.columns.evaluation import Formula
from kiteboxes.kernels.columns.join import JoinPlan, Pipeline, Side, row_column
from kiteboxes.kernels.columns.sorting import Direction
from kiteboxes.metagraph import Attribute, EdgeBundle, Operation, Positions, Table, operation
from kiteboxes.operations.shuffle import exchange, key_table, to_owners, typed_frames
from kiteboxes.operations.tasks import Part, Results, Tasks


@dataclass(frozen=True)
class JoinInputs:
    plan: JoinPlan
    tables: Sequence[Table]
    """For each side, the columns that the plan names."""
    constants: Mapping[str, Attribute] = field(default_factory=dict)


def join(left: Positions, right: Positions) -> EdgeBundle:
    """An edge from each left row to each right row that points at the same position.

    They are ordered by left row, then right row.

    >>> two_steps = ops.join(edges.dst, edges.src)
    >>> values(two_steps.src), values(two_steps.dst)
    ([0, 1, 2, 3], [1, 0, 0, 1])
    """
    assert left.into == right.into
    return match_rows([left], [right])


def match_rows(left: Sequence[Attribute], right: Sequence[Attribute]) -> EdgeBundle:
    """Like `join`, for rows whose keys are all equal. A null matches nothing."""
    tables = [key_table(left[0].rows, left), key_table(right[0].rows, right)]
    return EdgeBundle(*join_rows(JoinInputs(JoinPlan([Side(list(tables[0].columns))] * 2), tables)))


@operation()
def join_rows(op: Operation, inputs: JoinInputs) -> list[Positions]:
    """New rows, as positions in each side. They are ordered by the first side, then the next."""
    op.repeats = inputs.plan.has_only_keys and not any(side.links for side in inputs.plan.sides)
    positions, result = _outputs(op, inputs)

    @op.lowers
    def _(tasks: Tasks) -> Results:
        divided = _division(tasks, inputs)
        joins = _pipelines(tasks, inputs, divided, ordered=True)
        # Out of core the shares go to scratch files, so each need only fit by itself.
        counted = len(joins) > 1 and not tasks.out_of_core and _require_room(tasks, inputs, joins)
        frames = [tasks.add(join_results.hold, part, counted) for part in joins]
        if len(joins) > 1 and divided != 0:
            layout = tasks.owners(inputs.tables[0].rows, len(frames))
            frames = [
                tasks.add(join_results.in_order, pieces, own.start)
                for pieces, own in zip(to_owners(tasks, frames, layout), layout.ranges, strict=True)
            ]
        return tasks.unpack(frames, result)

    return positions


@operation()
def first_joined_rows(
    op: Operation, inputs: JoinInputs, order: Sequence[tuple[Formula, Direction]], limit: int
) -> list[Positions]:
    """The rows of `join_rows` that are among the first `limit` by these keys."""
    positions, result = _outputs(op, inputs)
    keys = {f"order {i}": key for i, (key, _) in enumerate(order)}
    directions = {name: direction for name, (_, direction) in zip(keys, order, strict=True)}

    @op.lowers
    def _(tasks: Tasks) -> Results:
        divided = _division(tasks, inputs)
        found = [
            tasks.add(join_results.first_rows, part, keys, directions, limit)
            for part in _pipelines(tasks, inputs, divided, ordered=True)
        ]
        first = tasks.add(join_results.first_of_all, found, list(result.columns), directions, limit)
        return tasks.unpack([first], result)

    return positions


def partial_aggregates(
    tasks: Tasks, inputs: JoinInputs, columns: Mapping[str, Formula], grouping: Grouping
) -> list[Part]:
    """Frames with a row per group. If order matters, they follow the order of the join."""
    ordered = grouping.ordered
    divided = 0 if ordered else _division(tasks, inputs)
    return [
        tasks.add(join_results.aggregate, part, columns, grouping)
        for part in _pipelines(tasks, inputs, divided, ordered)
    ]


def _outputs(op: Operation, inputs: JoinInputs) -> tuple[list[Positions], Table]:
    rows = op.vertex_set()
    positions = [op.positions(f"side {i}", rows, t.rows) for i, t in enumerate(inputs.tables)]
    return positions, Table(rows, {row_column(i): side for i, side in enumerate(positions)})


def _division(tasks: Tasks, inputs: JoinInputs) -> list[str] | int:
    """How to divide the work: by the keys that the most rows share, or else by the largest side."""
    shared: dict[tuple[int, ...], list[str]] = {}
    for key in dict.fromkeys(key for side in inputs.plan.sides for key in side.keys):
        holders = tuple(i for i, side in enumerate(inputs.plan.sides) if key in side.keys)
        if any(tasks.layout(inputs.tables[i].rows).partitions > 1 for i in holders[1:]):
            shared.setdefault(holders, []).append(key)
    sizes = {sides: sum(tasks.count(inputs.tables[i].rows) for i in sides) for sides in shared}
    if shared:
        return shared[max(sizes, key=sizes.__getitem__)]
    required = [i for i, side in enumerate(inputs.plan.sides) if not side.optional]
    return max(required, key=lambda i: tasks.layout(inputs.tables[i].rows).partitions)


def _pipelines(
    tasks: Tasks, inputs: JoinInputs, divided: list[str] | int, ordered: bool
) -> list[Part]:
    """Independent shares of the join, by the hash of some keys or by the partitions of one side.

    Each share gets all rows of the sides that are not divided.
    """
    frames = [
        typed_frames(tasks, table, row_column(i) if ordered or not table.columns else None)
        for i, table in enumerate(inputs.tables)
    ]
    if isinstance(divided, int):
        count = len(frames[divided])
        pieces = {divided: [[frame] for frame in frames[divided]]}
    else:
        hashed = [i for i, side in enumerate(inputs.plan.sides) if divided[0] in side.keys]
        count, pieces = max(len(frames[i]) for i in hashed), {}
        for i in hashed:
            split = [tasks.add(joining.split_by_hash, f, divided, count) for f in frames[i]]
            pieces[i] = exchange(tasks, split, count)
    constants = {name: tasks.parts(scalar)[0] for name, scalar in inputs.constants.items()}
    shares = [
        [pieces[i][share] if i in pieces else whole for i, whole in enumerate(frames)]
        for share in range(count)
    ]
    return [tasks.add(Pipeline, inputs.plan, share, constants, ordered) for share in shares]


def _require_room(tasks: Tasks, inputs: JoinInputs, joins: Sequence[Part]) -> bool:
    """Refuses shares that could not fit together. Returns whether it has counted them."""
    most = math.prod(max(tasks.count(table.rows), 1) for table in inputs.tables)
    if most <= join_results.UNCHECKED_ROWS or not inputs.plan.has_only_keys:
        return False
    counts = [tasks.add(Pipeline.count, part) for part in joins]
    workers = 1 if tasks.domain.name == "local" else tasks.domain.workers
    check = tasks.add(join_results.require_room, counts, len(inputs.tables), workers)
    tasks.fetch([check], hold=joins)
    return True
