"""Matching the calls in one run of a cell to what its last run said.

A call is the same as an earlier one, an edit of one, or new. It has to return its box before the
cell's later calls are known. So if a later call turns out to fit an edited box better,
the calls so far are matched again without that box.
"""

import contextlib
import weakref
from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from kiteboxes.workspace.boxes import Box, Claim, upstream
from kiteboxes.workspace.cells import claims
from kiteboxes.workspace.cells.applying import Applier
from kiteboxes.workspace.cells.claims import differing, renamed, same_call, settings
from kiteboxes.workspace.cells.notebook import RunningCell
from kiteboxes.workspace.cells.recording import MAKING, Action, History, Recording
from kiteboxes.workspace.diagram import Diagram

MOST_LOSSES = 3
"""A call that has lost so many boxes to later calls is taken to be new."""

Likeness = tuple[int, ...]


class Rerun(Recording):
    """One run of a cell. Each call that it makes is a step."""

    def __init__(
        self, diagram: Diagram, applier: Applier, history: History, cell: RunningCell, key: str
    ) -> None:
        super().__init__(diagram, applier, history, cell, key)
        self._old_handles = weakref.WeakSet(diagram.handles)
        self._holders = self._variables()
        self._reserved: dict[str, int] = {}
        """The first step that may take each contested box."""
        self._losses: Counter[int] = Counter()
        self._taken: dict[int, tuple[Claim, Likeness]] = {}
        """For each step that counts as an edit, the earlier call and how well it fits."""
        self._touched: dict[str, Box | None] = {}
        """The boxes that steps have changed, as they left them."""
        self._untrusted = set(diagram.untrusted)

    def prepare(self, action: Action, call: Claim) -> Claim:
        """Returns the call to pass to `step`, after matching earlier ones again if need be."""
        call = replace(call, cell=self.key)
        if action in MAKING:
            call = self._with_original_inputs(call)
            with self._diagram.edit():
                is_as_left = all(self._diagram.boxes.get(i) == b for i, b in self._touched.items())
                # Taking steps back would undo what the canvas has done to their boxes meanwhile.
                if is_as_left and self._reserve_better_match(call):
                    call = renamed(call, self._match_again())
        return call

    @contextlib.contextmanager
    def forgetting(self) -> Iterator[None]:
        """Forgets the steps that are taken inside, for the rehearsal of an edit."""
        kept = list(self.steps), dict(self._taken), dict(self._overridden), dict(self._touched)
        try:
            yield
        finally:
            self.steps, self._taken, self._overridden, self._touched = kept

    def step(self, action: Action, call: Claim) -> str:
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
            changed = (i for i in {*before, *after} if before.get(i) is not after.get(i))
            self._touched |= {i: after.get(i) for i in changed}
        return call.box

    def _make(self, action: Action, call: Claim) -> Claim:
        diagram, made, distinct = self._diagram, self._made, action == "add"
        find_twins = claims.named if action == "declare" else claims.twins
        if old := self._identical_claim(call, distinct) or self._restore_dropped(call):
            call = replace(call, box=old.box, role=old.role)
            self._record_call(call, old if old.cell == self.key else None)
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
            self._record_call(call, old, differing(settings(old), settings(call)))
        elif twins:
            self._record_call(call := replace(call, box=twins[0], role="found"))
        else:
            free = call.box and call.box not in {*diagram.boxes, *(c.box for c in diagram.claims)}
            for wire in call.inputs.values():
                self._applier.bring_back(wire.box)
            added = diagram.add(
                call.kind, call.inputs, call.parameters, box_id=(free and call.box) or None
            )
            self._record_call(call := replace(call, box=added, role="made"))
        return call

    def _identical_claim(self, call: Claim, distinct: bool) -> Claim | None:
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

    def _restore_dropped(self, call: Claim) -> Claim | None:
        """Puts back what an identical call had, as when the second half of a split cell runs."""
        diagram = self._diagram
        taken = {*diagram.boxes, *(claim.box for claim in diagram.claims)}
        for claim, box in reversed(self._history.dropped):
            if not same_call(claim, call) or claim.box in taken:
                continue
            if box and all(wire.box in diagram.boxes for wire in box.inputs.values()):
                diagram.put(box)
                diagram.untrusted.add(box.id)
            elif box or claim.cell == self.key:
                continue
            self._record([*diagram.claims, loose := replace(claim, cell="")])
            return loose
        return None

    def _editable(self, call: Claim) -> list[Claim]:
        """The cell's earlier calls that this one could be an edit of."""
        diagram = self._diagram
        if self._losses[len(self.steps)] >= MOST_LOSSES:
            return []
        sources = [wire.box for wire in call.inputs.values()]
        barred = {*self._made, *sources, *upstream(diagram.boxes, sources)}
        barred |= {c.box for c in diagram.claims if c.role != "set" and c.cell != self.key}
        barred |= {box_id for box_id, step in self._reserved.items() if step > len(self.steps)}
        # If only variables that the cell no longer mentions hold a box, it must not change.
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
        """How well an earlier call fits this one. The criteria are in order of importance."""
        changes = differing(settings(old), settings(call))
        sources = upstream(self._diagram.boxes, [wire.box for wire in call.inputs.values()])
        return (
            not changes,
            all(w.box in sources or w == call.inputs.get(p) for p, w in old.inputs.items()),
            all(change.is_wire for change in changes),
            call.inputs == old.inputs,
            -len(changes),
        )

    def _reserve_better_match(self, call: Claim) -> bool:
        """Reserves for this step a box that an earlier one took, if it fits this call better."""
        rivals = {step: taken for step, taken in self._taken.items() if taken[0].kind == call.kind}
        if not rivals or self._identical_claim(call, distinct=False):
            return False
        free = max((self._likeness(call, old) for old in self._editable(call)), default=())
        fits = {step: self._likeness(call, old) for step, (old, _) in rivals.items()}
        beaten = [step for step, (_, fit) in rivals.items() if fits[step] > max(fit, free)]
        if beaten:
            loser = max(beaten, key=fits.__getitem__)
            self._reserved[rivals[loser][0].box] = len(self.steps)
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
                if action in MAKING and self._reserve_better_match(renamed(call, ids)):
                    self._take_back()
                    ids.clear()
                else:
                    ids[call.box] = self.step(action, renamed(call, ids))
        for handle in set(diagram.handles) - set(self._old_handles):
            handle.box_id = ids.get(handle.box_id, handle.box_id)
        return ids

    def _take_back(self) -> None:
        diagram, start = self._diagram, self._start
        kept = {i: box for i, box in diagram.boxes.items() if i not in self._touched}
        restored = {i: box for i, box in start.boxes.items() if i in self._touched or i in kept}
        diagram.boxes, diagram.claims = restored | kept, start.claims
        diagram.untrusted |= self._touched.keys() & self._untrusted
        self.steps, self._taken, self._overridden, self._touched = [], {}, {}, {}

    def _with_original_inputs(self, call: Claim) -> Claim:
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
