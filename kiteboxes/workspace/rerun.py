"""Matching the calls in one run of a cell to what its last run said.

A call is the same as an earlier one, an edit of one, or new. It has to return its box before the
cell's later calls are known. So if a later call turns out to be the better heir of an edited box,
the calls so far are matched again without that box.
"""

import weakref
from collections import Counter, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import replace

from kiteboxes.boxes.declare.templates import referred_names
from kiteboxes.workspace import claims
from kiteboxes.workspace.applying import Applier
from kiteboxes.workspace.boxes import Box, Claim, Wire, upstream
from kiteboxes.workspace.claims import Setting, differing, same_call, settings
from kiteboxes.workspace.diagram import Diagram
from kiteboxes.workspace.notebook import RunningCell
from kiteboxes.workspace.parameters import KINDS

MOST_DROPPED = 1000
MOST_LOSSES = 3
"""A call that has lost so many boxes to later calls is taken to be new."""

Action = Literal["call", "add", "declare", "set", "remove"]
"""A call reuses an identical box, `add` does not, and `declare` goes by a parameter's name."""
MAKING = ("call", "add", "declare")
Likeness = tuple[int, ...]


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


class Rerun:
    def __init__(
        self, diagram: Diagram, applier: Applier, history: History, cell: RunningCell, key: str
    ) -> None:
        self.cell, self.key = cell, key
        self.steps: list[tuple[Action, Claim]] = []
        self.extracted: set[str] = set()
        """The boxes that the cell itself has replaced by a custom box."""
        self.said_anew = False
        """Whether the last step was a new or an edited call."""
        self.edited = diagram.cells.get(key) != cell.record
        self._diagram, self._applier, self._history = diagram, applier, history
        self._start = diagram.contents
        self._earlier = [claim for claim in diagram.claims if claim.cell == key]
        self._old_handles = weakref.WeakSet(diagram.handles)
        self._holders = self._variables()
        self._heirs: dict[str, int] = {}
        """The first step that may take each contested box."""
        self._losses: Counter[int] = Counter()
        self._taken: dict[int, tuple[Claim, Likeness]] = {}
        """The earlier call that each step was taken for an edit of."""
        self._touched: set[str] = set()
        self._untrusted = set(diagram.untrusted)
        self._overridden: dict[str, set[Setting]] = {}

    def do(self, action: Action, call: Claim, check: Callable[[str], None]) -> str:
        """Applies a call and returns its box. If `check` fails, nothing has happened."""
        call = replace(call, cell=self.key)
        if action in MAKING:
            call = self._from_the_start(call)
            if self._wins_a_box(call):
                call = _renamed(call, self._match_again())
        done, overridden = len(self.steps), dict(self._overridden)
        try:
            with self._diagram.edit():
                check(box_id := self._step(action, call))
        except BaseException:
            del self.steps[done:]
            self._taken.pop(done, None)
            self._overridden = overridden
            raise
        return box_id

    def _step(self, action: Action, call: Claim) -> str:
        diagram, before, self.said_anew = self._diagram, self._diagram.boxes, False
        if action == "remove":
            if call.box in diagram.boxes:
                diagram.remove(call.box)
            self._record(c for c in diagram.claims if c.box != call.box)
        elif action == "set":
            self._set(call)
        else:
            call = self._make(action, call)
        self._applier.trust_if_written(call.box)
        self.steps.append((action, call))
        if before is not diagram.boxes:
            after = diagram.boxes
            self._touched |= {i for i in {*before, *after} if before.get(i) is not after.get(i)}
        return call.box

    @property
    def repeated(self) -> list[str]:
        """The boxes of this run that code had spoken of before."""
        known = {claim.box for claim in self._start.claims} & {c.box for c in self._diagram.claims}
        known -= self.extracted
        return list(dict.fromkeys(call.box for _, call in self.steps if call.box in known))

    @property
    def _made(self) -> set[str]:
        return {call.box for action, call in self.steps if action in MAKING}

    def _make(self, action: Action, call: Claim) -> Claim:
        diagram, made, distinct = self._diagram, self._made, action == "add"
        find_twins = claims.named if action == "declare" else claims.twins
        if old := self._same(call, distinct) or self._dropped(call):
            call = replace(call, box=old.box, role=old.role)
            self._say(call, old if old.cell == self.key else None)
            if old.cell != self.key and not self._start.boxes:
                self._applier.bring_back(call.box)  # The user has started over.
            return call
        self.said_anew = True
        editable = self._editable(call)
        twins = [] if distinct else [i for i in find_twins(diagram.boxes, call) if i not in made]
        old = next((c for c in editable if c.box in twins), None)
        if editable and (old or not twins):
            old = old or max(editable, key=lambda c: self._likeness(call, c))
            self._taken[len(self.steps)] = old, self._likeness(call, old)
            call = replace(call, box=old.box, role=old.role)
            self._say(call, old, differing(settings(old), settings(call)))
        elif twins:
            self._say(call := replace(call, box=twins[0], role="found"))
        else:
            free = call.box and call.box not in {*diagram.boxes, *(c.box for c in diagram.claims)}
            for wire in call.inputs.values():
                self._applier.bring_back(wire.box)
            added = diagram.add(
                call.kind, call.inputs, call.parameters, box_id=(free and call.box) or None
            )
            self._say(call := replace(call, box=added, role="made"))
        return call

    def _same(self, call: Claim, distinct: bool) -> Claim | None:
        """The claim of an identical call, by this cell if there is one."""
        made, others = self._made, self._history.ran - {self.key}
        found = (
            claim
            for claim in self._diagram.claims
            if same_call(claim, call)
            and self._diagram.kind_of(claim.box) == call.kind
            and not (distinct and (claim.box in made or claim.cell in others))
        )
        return min(found, key=lambda claim: claim.cell != self.key, default=None)

    def _dropped(self, call: Claim) -> Claim | None:
        """Puts back what an identical call had, as when the second half of a split cell runs."""
        diagram = self._diagram
        taken = {*diagram.boxes, *(claim.box for claim in diagram.claims)}
        for claim, box in reversed(self._history.dropped):
            if (
                same_call(claim, call)
                and claim.box not in taken
                and (box or claim.cell != self.key)
            ):
                if box and any(wire.box not in diagram.boxes for wire in box.inputs.values()):
                    continue
                if box:
                    diagram.put(box)
                    diagram.untrusted.add(box.id)
                self._record([*diagram.claims, replace(claim, cell="")])
                return replace(claim, cell="")
        return None

    def _editable(self, call: Claim) -> list[Claim]:
        """The cell's earlier calls that this one could be an edit of."""
        diagram = self._diagram
        if self._losses[len(self.steps)] >= MOST_LOSSES:
            return []
        sources = [wire.box for wire in call.inputs.values()]
        barred = {*self._made, *sources, *upstream(diagram.boxes, sources)}
        barred |= {c.box for c in diagram.claims if c.role != "set" and c.cell != self.key}
        barred |= {box_id for box_id, step in self._heirs.items() if step > len(self.steps)}
        # A variable that the cell no longer mentions keeps its meaning.
        barred |= {i for i, names in self._holders.items() if not names & self.cell.names}
        return [
            claim
            for claim in diagram.claims
            if (claim.cell, claim.kind) == (self.key, call.kind)
            and claim.role != "set"
            and claim.box not in barred
            and diagram.kind_of(claim.box) == call.kind
        ]

    def _likeness(self, call: Claim, old: Claim) -> Likeness:
        changes = differing(settings(old), settings(call))
        sources = upstream(self._diagram.boxes, [wire.box for wire in call.inputs.values()])
        return (
            not changes,
            all(w.box in sources or w == call.inputs.get(p) for p, w in old.inputs.items()),
            all(change.is_wire for change in changes),
            call.inputs == old.inputs,
            -len(changes),
        )

    def _wins_a_box(self, call: Claim) -> bool:
        """Reserves for this step a box that an earlier one took, if it fits this call better."""
        rivals = {step: taken for step, taken in self._taken.items() if taken[0].kind == call.kind}
        if not rivals or self._same(call, distinct=False):
            return False
        free = max((self._likeness(call, old) for old in self._editable(call)), default=())
        fits = {step: self._likeness(call, old) for step, (old, _) in rivals.items()}
        beaten = [step for step, (_, fit) in rivals.items() if fits[step] > max(fit, free)]
        if beaten:
            loser = max(beaten, key=fits.__getitem__)
            self._heirs[rivals[loser][0].box] = len(self.steps)
            self._losses[loser] += 1
        return bool(beaten)

    def _match_again(self) -> dict[str, str]:
        """Takes back the steps so far and repeats them. Returns the boxes' new ids."""
        diagram, steps = self._diagram, self.steps
        ids: dict[str, str] = {}
        with diagram.edit():
            self._take_back()
            while len(self.steps) < len(steps):
                action, call = steps[len(self.steps)]
                if action in MAKING and self._wins_a_box(_renamed(call, ids)):
                    self._take_back()
                    ids.clear()
                else:
                    ids[call.box] = self._step(action, _renamed(call, ids))
        for handle in set(diagram.handles) - set(self._old_handles):
            handle.box_id = ids.get(handle.box_id, handle.box_id)
        return ids

    def _take_back(self) -> None:
        diagram, start = self._diagram, self._start
        kept = {i: box for i, box in diagram.boxes.items() if i not in self._touched}
        restored = {i: box for i, box in start.boxes.items() if i in self._touched or i in kept}
        diagram.boxes, diagram.claims = restored | kept, start.claims
        diagram.untrusted |= self._touched & self._untrusted
        self.steps, self._taken, self._overridden = [], {}, {}

    def _from_the_start(self, call: Claim) -> Claim:
        """When `g = g.compute_degree()` runs again, `g` stands for what it was the first time."""
        made = self._made
        unmatched = {c.box: c for c in self._earlier if c.role != "set" and c.box not in made}
        for plug, wire in call.inputs.items():
            if self._holders.get(wire.box, set()) & self.cell.assigned:
                first = wire
                while (old := unmatched.pop(wire.box, None)) and old.inputs:
                    wire = old.inputs.get(plug) or next(iter(old.inputs.values()))
                    first = wire if old.kind == call.kind else first
                call = replace(call, inputs={**call.inputs, plug: first})
        return call

    def _set(self, call: Claim) -> None:
        moved = (claim for claim, _ in self._history.dropped if claim.cell != self.key)
        known = [claim for claim in [*self._start.claims, *moved] if claim.box == call.box]
        for one in claims.one_by_one(call):
            is_new = not any(same_call(claim, one) for claim in known)
            self.said_anew |= is_new
            self._say(one, changed=settings(one) if is_new else ())

    def _say(self, call: Claim, old: Claim | None = None, changed: Iterable[Setting] = ()) -> None:
        """Records the call in place of `old`, and applies what follows from that.

        What has `changed` in the code wins over the canvas, and over the calls of other cells.
        """
        changed, ran = set(changed), self._history.ran
        is_first = all(step.box != call.box for _, step in self.steps)

        def gives_way(claim: Claim) -> bool:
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
            call if c == old else c for c in self._diagram.claims if c == old or not gives_way(c)
        ]
        self._applier.note_written(call)
        self._change(call.box, updated if old else [*updated, call], changed)

    def _change(self, box_id: str, new: list[Claim], changed: set[Setting]) -> None:
        diagram = self._diagram
        if box_id not in self._overridden:
            found = claims.overrides(diagram, box_id)
            self._overridden[box_id] = {Setting(o.name, o.is_wire) for o in found}
        before, after = claims.said(diagram.claims, box_id), claims.said(new, box_id)
        self._record(new)
        if changed:
            self._applier.bring_back(box_id)
        if box_id not in diagram.boxes:
            return
        overridden = self._overridden[box_id]
        speaks = claims.maker(new, box_id)
        for key in dict.fromkeys([*differing(before, after), *changed]):
            old, value = before.get(key), after.get(key)
            if key not in changed and (key in overridden or not (speaks or key in after)):
                continue
            inserted = key.is_wire and key in overridden and old and value
            if not (inserted and self._applier.feed_inserted(box_id, key.name, old, value)):
                self._applier.apply(box_id, {key: value})
                self._overridden[box_id] = self._overridden[box_id] - {key}

    def _record(self, new: Iterable[Claim]) -> None:
        diagram = self._diagram
        diagram.claims = tuple(sorted(new, key=lambda claim: (claim.box, claim.role == "set")))
        cells = {**diagram.cells, self.key: self.cell.record}
        diagram.cells = {c.cell: cells[c.cell] for c in diagram.claims if c.cell in cells}

    def finish(self, succeeded: bool) -> list[str]:
        """Clears away what the cell no longer says. Returns the boxes kept for canvas work."""
        diagram, made = self._diagram, self._made
        sets = (call for action, call in self.steps if action == "set")
        said = [one for call in sets for one in claims.one_by_one(call)]
        kept = []
        with diagram.edit():
            for claim in diagram.claims if succeeded else ():
                if claim.cell == self.key and claim.role != "set" and claim.box not in made:
                    kept += self._let_go(claim)
            for claim in (c for c in self._earlier if c.role == "set" and c not in said):
                others = [c for c in diagram.claims if c != claim]
                if succeeded:
                    self._history.dropped.append((claim, None))
                    self._change(claim.box, others, set())
                elif claim not in diagram.claims:  # The cell did not get that far.
                    self._change(claim.box, [*others, claim], set())
            if succeeded:
                self._sweep()
        return kept

    def _let_go(self, claim: Claim) -> list[str]:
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

    def _sweep(self) -> None:
        """Removes the boxes that no cell makes any more, once nothing can miss them."""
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


def _renamed(call: Claim, ids: dict[str, str]) -> Claim:
    inputs = {plug: Wire(ids.get(w.box, w.box), w.plug) for plug, w in call.inputs.items()}
    return replace(call, box=ids.get(call.box, call.box), inputs=inputs)
