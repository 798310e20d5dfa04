"""Matching the rows of two vertex sets that were picked, in any number of steps, from one set."""

from kiteboxes.metagraph import Entity, Positions, VertexSet
from kiteboxes.operations.rows import own_positions
from kiteboxes.operations.selection import invert, selection_of, take

_PICKING = {"slice_rows": "kept", "_sort": "order"}
"""Other operations whose rows are distinct rows of another set, and the output that says which."""


def _picked_by(rows: VertexSet) -> Entity | None:
    return selection_of(rows) or rows.operation.outputs.get(_PICKING.get(rows.operation.name, ""))


def _origins(rows: VertexSet) -> dict[VertexSet, Positions]:
    """`rows` and its ancestors, nearest first, with the position of each row in them."""
    found = {rows: own_positions(rows)}
    so_far = None
    while isinstance(step := _picked_by(rows), Positions):
        rows = step.into
        so_far = found[rows] = take(step, so_far) if so_far else step
    return found


def steps_to_common(rows: VertexSet, other: VertexSet) -> int | None:
    """How many steps back from `rows` their nearest common ancestor is, if they have one."""
    theirs = _origins(other)
    return next((i for i, ancestor in enumerate(_origins(rows)) if ancestor in theirs), None)


def same_rows(rows: VertexSet, other: VertexSet) -> Positions:
    """For each of `rows`, the same item in `other`, or null. They must have a common ancestor."""
    ours, theirs = _origins(rows), _origins(other)
    common = next(ancestor for ancestor in ours if ancestor in theirs)
    if common == other:
        return ours[common]
    back = invert(theirs[common])
    return back if common == rows else take(back, ours[common])
