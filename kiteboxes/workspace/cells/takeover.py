"""Finding the old box for a call that its own cell has no record of.

That happens when a call is edited and also moved to another cell, and when a file of format 1,
which does not say what its cells wrote, has a box that was changed on the canvas. The old box takes
over the call, so that the work on the canvas stays with it.
"""

from dataclasses import dataclass, field
from typing import Self

from msgspec.structs import replace

from kiteboxes.workspace.boxes import Box, Boxes, Cell, Claim, rewired, upstream
from kiteboxes.workspace.cells import claims
from kiteboxes.workspace.cells.applying import Applier
from kiteboxes.workspace.cells.claims import differing, renamed, settings
from kiteboxes.workspace.cells.notebook import RunningCell
from kiteboxes.workspace.diagram import Diagram


@dataclass
class CellEdit:
    """What an edit took out of a cell, and what it put in."""

    key: str
    cell: RunningCell
    lost_names: set[str]
    gained_names: set[str]
    lost_calls: list[Claim] = field(default_factory=list)
    """What the cell used to say about the boxes that it no longer makes."""
    lost_boxes: dict[str, Box] = field(default_factory=dict)
    """Those boxes, unless they were deleted on the canvas."""
    new_calls: list[Claim] = field(default_factory=list)
    """The calls that added a box, or set something in such a box."""

    @classmethod
    def of(cls, key: str, cell: RunningCell, before: Cell | None) -> Self:
        names = set(before.names.split() if before else ())
        return cls(key, cell, names - cell.names, cell.names - names)

    def moved_to(self, other: Self) -> bool:
        """Whether the other cell now assigns a variable that this one lost, or has all it lost."""
        moved = self.lost_names & other.gained_names
        return bool(moved and (moved & other.cell.assigned or self.lost_names <= other.cell.names))

    def include(self, earlier: Self) -> None:
        """Makes one edit of this and the one before it in the same cell."""
        self.lost_names |= earlier.lost_names - self.cell.names
        self.gained_names |= earlier.gained_names & self.cell.names
        again = {call.box for call in self.lost_calls}
        self.lost_calls += [call for call in earlier.lost_calls if call.box not in again]
        self.lost_boxes = earlier.lost_boxes | self.lost_boxes
        self.new_calls[:0] = earlier.new_calls


def pass_on(diagram: Diagram, source: CellEdit, target: CellEdit) -> None:
    """Before the target cell runs, gives it the calls that the source has lost, as its own."""
    ids = {call.box for call in source.lost_calls}
    ids -= {claim.box for claim in diagram.claims if claim.cell and claim.role != "set"}
    ids -= diagram.boxes.keys() - {claim.box for claim in diagram.claims}  # The id is in new use.
    for box_id, box in source.lost_boxes.items():
        if box_id in ids and box_id not in diagram.boxes:
            diagram.put(box)
            diagram.untrusted.add(box_id)
    kept = [claim for claim in diagram.claims if claim.cell or claim.box not in ids]
    passed = [replace(call, cell=target.key) for call in source.lost_calls if call.box in ids]
    diagram.claims = claims.in_order(kept + passed)
    target.lost_names |= source.lost_names - target.cell.names  # A third cell may have the rest.


def take_back(
    diagram: Diagram, applier: Applier, source: CellEdit, target: CellEdit
) -> dict[str, str]:
    """After the target cell has run, replaces its new boxes by those that the source is losing.

    Returns the old id for each new one.
    """
    shared = {c.box for c in diagram.claims if c.cell != source.key and c.role != "set"}
    olds = {
        call.box: Box(call.box, call.kind, 0, 0, call.inputs, call.parameters)
        for call in source.lost_calls
        if call.role != "set" and call.box not in shared and call in diagram.claims
    }
    ids = _counterparts(diagram, target.new_calls, olds)
    before = {old: claims.said(diagram.claims, old) for old in ids.values()}
    diagram.claims = tuple(c for c in diagram.claims if c.cell != source.key or c.box not in before)
    _replace_boxes(diagram, applier, target.new_calls, ids)
    for old, said in before.items():
        says = claims.said(diagram.claims, old)
        changes = differing(said, says)
        if changes or any(w.box == old for b in diagram.boxes.values() for w in b.inputs.values()):
            applier.bring_back(old)
        for key in changes:
            applier.change(old, key, said.get(key), says.get(key))
        applier.trust_if_written(old)
    return ids


def recognize_inherited(
    diagram: Diagram, applier: Applier, new_calls: list[Claim], found: int
) -> dict[str, str]:
    """Matches a cell's first run to a file of format 1, where `found` calls had identical boxes.

    A call that differs from its box could also be a new one. So it counts as changed on the canvas
    only if more of the cell agrees with the file than differs. Agreement after a changed box counts
    twice, because a new chain of calls often starts like an old one but seldom ends like it.
    """
    unclaimed = {
        box.id: box
        for box in diagram.boxes.values()
        if box.id in diagram.inherited and not claims.maker(diagram.claims, box.id)
    }
    ids = _counterparts(diagram, new_calls, unclaimed)
    calls = [renamed(call, ids) for call in new_calls]
    changed = sum(
        bool(differing(claims.said(calls, old), settings(diagram[old]))) for old in ids.values()
    )
    if found + 2 * (len(ids) - changed) <= changed:
        return {}
    _replace_boxes(diagram, applier, new_calls, ids)
    for old in ids.values():
        applier.trust_if_written(old)
    return ids


def _counterparts(diagram: Diagram, calls: list[Claim], olds: Boxes) -> dict[str, str]:
    """For each new box, the most similar old one of its kind that rests on the same boxes."""
    boxes, new_ids = {**diagram.boxes, **olds}, {call.box for call in calls}
    ids: dict[str, str] = {}
    for box_id in dict.fromkeys(call.box for call in calls):
        new = boxes.get(box_id)
        if not new or differing(claims.said(diagram.claims, box_id), settings(new)):
            continue  # The new box has work from the canvas too, so both stay.
        new = rewired(new, ids)
        sources = {ids.get(i, i) for i in upstream(boxes, [box_id])} - new_ids
        differences = {
            old: len(differing(settings(new), settings(boxes[old])))
            for old in olds
            if boxes[old].kind == new.kind and old not in ids.values()
            if sources <= (above := set(upstream(boxes, [old])) - {old}) and not above & new_ids
        }
        if differences:
            ids[box_id] = min(differences, key=differences.__getitem__)
    return ids


def _replace_boxes(
    diagram: Diagram, applier: Applier, calls: list[Claim], ids: dict[str, str]
) -> None:
    """Removes the new boxes. Their claims, outgoing wires and handles go to the old ones."""
    diagram.boxes = {i: rewired(box, ids) for i, box in diagram.boxes.items() if i not in ids}
    diagram.claims = claims.in_order(renamed(claim, ids) for claim in diagram.claims)
    for handle in diagram.handles:
        handle.box_id = ids.get(handle.box_id, handle.box_id)
    for call in calls:
        applier.note_written(renamed(call, ids))
    calls[:] = [rewired(call, ids) for call in calls if call.box not in ids]
