"""Recording what one run of a cell says, and clearing away what it no longer says."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import replace

from kiteboxes.boxes.declare.templates import referred_names
from kiteboxes.workspace.boxes import Box, Claim, upstream
from kiteboxes.workspace.cells import claims, takeover
from kiteboxes.workspace.cells.applying import Applier
from kiteboxes.workspace.cells.claims import Setting, differing, same_call, settings
from kiteboxes.workspace.cells.notebook import RunningCell
from kiteboxes.workspace.cells.takeover import CellEdit
from kiteboxes.workspace.diagram import Diagram
from kiteboxes.workspace.parameters import KINDS

MOST_DROPPED = 1000

Action = Literal["call", "add", "declare", "set", "remove"]
"""A call reuses an identical box, `add` does not, and `declare` goes by a parameter's name."""
MAKING = ("call", "add", "declare")


@dataclass
class History:
    """What this process knows of the cells, beyond what the file says."""

    ran: set[str] = field(default_factory=set)
    """The cells that have run and, as far as is known, still exist."""
    deleted: set[str] = field(default_factory=set)
    dropped: deque[tuple[Claim, Box | None]] = field(
        default_factory=lambda: deque(maxlen=MOST_DROPPED)
    )
    """The calls that have gone from their cells, each with the box that was then removed."""
    last_edit: CellEdit | None = None
    """Code counts as moved between two cells only if they are edited one after the other."""


class Recording:
    """Updates the cell's claims, and changes the boxes to match unless the canvas overrides."""

    def __init__(
        self, diagram: Diagram, applier: Applier, history: History, cell: RunningCell, key: str
    ) -> None:
        self.cell, self.key = cell, key
        self.steps: list[tuple[Action, Claim]] = []
        self.edited = diagram.cells.get(key) != cell.record
        self.said_anew = False
        """Whether the last step was a new or an edited call."""
        self.extracted: set[str] = set()
        """The boxes that the cell itself has replaced by a custom box."""
        self._diagram, self._applier, self._history = diagram, applier, history
        self._edit = CellEdit.of(key, cell, diagram.cells.get(key))
        if (last := history.last_edit) and last.key != key and last.moved_to(self._edit):
            with diagram.edit():
                takeover.pass_on(diagram, last, self._edit)
                self._record(diagram.claims)
        self._start = diagram.contents
        self._earlier = [claim for claim in diagram.claims if claim.cell == key]
        self._overridden: dict[str, set[Setting]] = {}
        """What the canvas overrides. It is remembered, since a call may briefly agree with it."""
        self._taken_over: set[str] = set()

    @property
    def repeated(self) -> list[str]:
        """The boxes of this run that already had a claim before it."""
        known = {claim.box for claim in self._start.claims} & {c.box for c in self._diagram.claims}
        known = (known | self._taken_over) - self.extracted
        return list(dict.fromkeys(call.box for _, call in self.steps if call.box in known))

    @property
    def _made(self) -> set[str]:
        return {call.box for action, call in self.steps if action in MAKING}

    def _set(self, call: Claim) -> None:
        moved = (claim for claim, _ in self._history.dropped if claim.cell != self.key)
        known = [claim for claim in [*self._start.claims, *moved] if claim.box == call.box]
        for one in claims.one_by_one(call):
            is_new = not any(same_call(claim, one) for claim in known)
            self.said_anew |= is_new
            self._record_call(one, changed=settings(one) if is_new else ())

    def _record_call(
        self, call: Claim, old: Claim | None = None, changed: Iterable[Setting] = ()
    ) -> None:
        """Records the call in place of `old`, and applies what follows from that.

        What has `changed` in the code wins over the canvas, and over the calls of other cells.
        """
        changed, ran = set(changed), self._history.ran
        is_first = all(step.box != call.box for _, step in self.steps)

        def is_superseded(claim: Claim) -> bool:
            if claim.box != call.box:
                return False
            if same_call(claim, call):
                return claim.cell == self.key or claim.cell not in ran
            if claim.role != "set":
                return False
            if claim.cell in (self.key, ""):
                # The cell starts over with this box, so its old calls of `set` are yet to come.
                return is_first and call.role != "set"
            return call.role != "set" and not changed.isdisjoint(settings(claim))

        updated = [
            call if c == old else c
            for c in self._diagram.claims
            if c == old or not is_superseded(c)
        ]
        self._applier.note_written(call)
        self._change(call.box, updated if old else [*updated, call], changed)

    def _change(self, box_id: str, new: list[Claim], changed: set[Setting]) -> None:
        diagram = self._diagram
        found = {Setting(o.name, o.is_wire) for o in claims.overrides(diagram, box_id)}
        self._overridden[box_id] = self._overridden.get(box_id, set()) | found
        before, after = claims.said(diagram.claims, box_id), claims.said(new, box_id)
        self._record(new)
        if changed:
            self._applier.bring_back(box_id)
        if box_id not in diagram.boxes:
            return
        overridden = self._overridden[box_id]
        has_maker = claims.maker(new, box_id)
        for key in dict.fromkeys([*differing(before, after), *changed]):
            old, value = before.get(key), after.get(key)
            if key not in changed and (key in overridden or not (has_maker or key in after)):
                continue
            if self._applier.change(box_id, key, old, value):
                self._overridden[box_id] = self._overridden[box_id] - {key}

    def _record(self, new: Iterable[Claim]) -> None:
        diagram = self._diagram
        diagram.claims = claims.in_order(new)
        cells = {**diagram.cells, self.key: self.cell.record}
        diagram.cells = {c.cell: cells[c.cell] for c in diagram.claims if c.cell in cells}

    def finish(self, succeeded: bool) -> list[str]:
        """Clears away what the cell no longer says. Returns the boxes kept for canvas work."""
        diagram = self._diagram
        kept = []
        with diagram.edit():
            self._take_over(succeeded)
            sets = (call for action, call in self.steps if action == "set")
            said = [one for call in sets for one in claims.one_by_one(call)]
            for claim in self._unrepeated_claims() if succeeded else ():
                kept += self._release_claim(claim)
            for claim in (c for c in self._earlier if c.role == "set" and c not in said):
                others = [c for c in diagram.claims if c != claim]
                if succeeded:
                    self._history.dropped.append((claim, None))
                    self._change(claim.box, others, set())
                elif claim not in diagram.claims:  # The cell did not get that far.
                    self._change(claim.box, [*others, claim], set())
            if succeeded:
                self._remove_unclaimed()
        return kept

    def _unrepeated_claims(self) -> list[Claim]:
        """The cell's claims to make a box that this run has not made."""
        made = self._made
        own = (claim for claim in self._diagram.claims if claim.cell == self.key)
        return [claim for claim in own if claim.role != "set" and claim.box not in made]

    def _take_over(self, succeeded: bool) -> None:
        """Notes the edit, and replaces new boxes by old ones that they turn out to stand for."""
        diagram, start, edit, last = self._diagram, self._start, self._edit, self._history.last_edit
        lost = {claim.box for claim in self._unrepeated_claims() if succeeded}
        edit.lost_calls = [claim for claim in self._earlier if claim.box in lost]
        edit.lost_boxes = {i: box for i, box in diagram.boxes.items() if i in lost}
        added = self._made - {*start.boxes, *(claim.box for claim in start.claims)}
        edit.new_calls = [c for action, c in self.steps if c.box in added and action != "remove"]
        ids: dict[str, str] = {}
        if self.key not in start.cells and diagram.inherited:
            found = len(self._made & diagram.inherited)
            ids = takeover.recognize_inherited(diagram, self._applier, edit.new_calls, found)
        diagram.inherited -= {claim.box for claim in diagram.claims if claim.role != "set"}
        if last and last.key == self.key:
            edit.include(last)
        elif last and edit.moved_to(last):
            ids |= takeover.take_back(diagram, self._applier, edit, last)
        if self.edited or lost:
            self._history.last_edit = edit
        self._taken_over = set(ids.values())
        self.steps = [(action, claims.renamed(call, ids)) for action, call in self.steps]

    def _release_claim(self, claim: Claim) -> list[str]:
        """Detaches a claim from the cell. Returns its box, if canvas work keeps that alive."""
        diagram, box_id = self._diagram, claim.box
        others = [c for c in diagram.claims if c != claim]
        if claims.maker(others, box_id):
            self._record(others)
            return []
        if box_id not in diagram.boxes:
            self._history.dropped.append((claim, None))
            self._record(c for c in others if c.box != box_id)
            return []
        is_held = bool(claims.overrides(diagram, box_id)) or any(
            not claims.maker(others, box.id) for box in _users(diagram, box_id)
        )
        loose = [
            replace(c, cell="") if (c.box, c.cell) == (box_id, self.key) else c for c in others
        ]
        self._record([*loose, replace(claim, cell="", role="found" if is_held else claim.role)])
        return [box_id] if is_held else []

    def _remove_unclaimed(self) -> None:
        """Removes the boxes that no cell makes any more, if nothing else uses them."""
        diagram = self._diagram
        loose = {c.box: c for c in diagram.claims if not c.cell and c.role == "made"}
        wanted = (
            {*self._variables(), *(c.box for c in diagram.claims if c.cell)} if loose else set()
        )
        order = upstream(diagram.boxes, sorted(loose, key=lambda i: loose[i].kind not in KINDS))
        for box in [diagram[i] for i in reversed(order) if i in loose and i not in wanted]:
            is_edited = differing(claims.said(diagram.claims, box.id), settings(box))
            if not is_edited and not _users(diagram, box.id):
                self._history.dropped.append((loose[box.id], box))
                diagram.remove(box.id)
        self._record(c for c in diagram.claims if c.cell or c.box in diagram.boxes)

    def _variables(self) -> dict[str, set[str]]:
        """The names of the variables that have a handle on each box."""
        handles = {id(handle): handle.box_id for handle in self._diagram.handles}
        holders: dict[str, set[str]] = {}
        for name, value in self.cell.variables():
            if id(value) in handles:
                holders.setdefault(handles[id(value)], set()).add(name)
        return holders


def _users(diagram: Diagram, box_id: str) -> list[Box]:
    """The boxes that are wired to this one, or refer to the parameter that it declares."""
    used = diagram[box_id]
    name = used.parameters.get("name") if used.kind in KINDS else None
    return [
        box
        for box in diagram.boxes.values()
        if any(wire.box == box_id for wire in box.inputs.values())
        or (name and name in referred_names(box.parameters))
    ]
