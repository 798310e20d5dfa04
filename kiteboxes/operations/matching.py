"""Matching rows of different vertex sets: by position, and by the values of keys."""

from collections.abc import Sequence

from kiteboxes.kernels import joining
from kiteboxes.kernels.columns import ROW, TARGET
from kiteboxes.metagraph import (
    Attribute,
    EdgeBundle,
    Operation,
    Positions,
    Table,
    VertexSet,
    operation,
)
from kiteboxes.operations.shuffle import exchange, key_table, to_owners, typed_frames
from kiteboxes.operations.tasks import Part, Results, Tasks


def join(left: Positions, right: Positions) -> EdgeBundle:
    """An edge from each left row to each right row that points at the same position.

    They are ordered by left row, then right row.
    """
    assert left.into == right.into
    return EdgeBundle(*match_rows([left], [right], False))


@operation()
def match_rows(
    op: Operation, left: Sequence[Attribute], right: Sequence[Attribute], outer: bool
) -> tuple[Positions, Positions]:
    """Each left row with each right row of equal keys, ordered by left and then right row.

    A null matches nothing. With `outer`, a left row without a match is paired with null.
    """
    sides = key_table(left[0].rows, left), key_table(right[0].rows, right)
    keys, pairs = list(sides[0].columns), _pairs(op, sides[0].rows, sides[1].rows)

    @op.lowers
    def _(tasks: Tasks) -> Results:
        ours, theirs = typed_frames(tasks, sides[0], TARGET), typed_frames(tasks, sides[1], ROW)
        if len(theirs) == 1:
            frames = [tasks.add(joining.match_keys, [f], theirs, keys, outer) for f in ours]
            return _unpack_pairs(tasks, frames, pairs)
        count, layout = max(len(ours), len(theirs)), tasks.layout(sides[0].rows)
        by_hash = [
            exchange(tasks, [tasks.add(joining.split_by_hash, f, keys, count) for f in s], count)
            for s in (ours, theirs)
        ]
        found = [
            tasks.add(joining.match_keys, *both, keys, outer) for both in zip(*by_hash, strict=True)
        ]
        frames = [
            tasks.add(joining.in_left_order, pieces, rows.start)
            for pieces, rows in zip(to_owners(tasks, found, layout), layout.ranges, strict=True)
        ]
        return _unpack_pairs(tasks, frames, pairs)

    return pairs


@operation()
def cross_rows(op: Operation, left: VertexSet, right: VertexSet) -> tuple[Positions, Positions]:
    """Each left row with each right row."""
    pairs = _pairs(op, left, right)

    @op.lowers
    def _(tasks: Tasks) -> Results:
        size = tasks.count(right)
        frames = [tasks.add(joining.all_pairs, part, size) for part in tasks.positions(left)]
        return _unpack_pairs(tasks, frames, pairs)

    return pairs


def _pairs(op: Operation, left: VertexSet, right: VertexSet) -> tuple[Positions, Positions]:
    rows = op.vertex_set()
    return op.positions("left", rows, left), op.positions("right", rows, right)


def _unpack_pairs(tasks: Tasks, frames: list[Part], pairs: tuple[Positions, Positions]) -> Results:
    return tasks.unpack(frames, Table(pairs[0].rows, {TARGET: pairs[0], ROW: pairs[1]}))
