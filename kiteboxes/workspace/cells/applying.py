"""Changing boxes to what the code says, around the work that was done on the canvas."""

import contextlib
from collections import defaultdict
from typing import Any

from msgspec.structs import replace

from kiteboxes.errors import KiteboxesError
from kiteboxes.workspace.boxes import Claim, Wire, canonical, same_value, upstream
from kiteboxes.workspace.cells import claims
from kiteboxes.workspace.cells.claims import Setting, Settings
from kiteboxes.workspace.diagram import Diagram


class Applier:
    """Changes boxes, and decides which of them are trusted.

    Claims may come from a file, so a box is trusted only if this process has run its call.
    """

    def __init__(self, diagram: Diagram) -> None:
        self._diagram = diagram
        self._written: dict[tuple[str, str], set[tuple[str, str]]] = defaultdict(set)
        self._calls: dict[tuple[str, str], Claim] = {}

    def note_written(self, call: Claim) -> None:
        key = call.box, call.kind
        self._written[key] |= {(n, canonical(v)) for n, v in call.parameters.items()}
        if call.role != "set":
            self._calls[key] = call

    def trust_if_written(self, box_id: str) -> None:
        box = self._diagram.boxes.get(box_id)
        call = box and self._calls.get((box.id, box.kind))
        if not (box and call and call.parameters.keys() <= box.parameters.keys()):
            return
        if all(self._is_written(box_id, *item) for item in box.parameters.items()):
            self._diagram.untrusted.discard(box_id)

    def _is_written(self, box_id: str, name: str, value: object) -> bool:
        written = self._written[box_id, self._diagram[box_id].kind]
        return value is None or (name, canonical(value)) in written

    def apply(self, box_id: str, values: Settings) -> None:
        diagram = self._diagram
        for (name, is_wire), value in values.items():
            box = diagram[box_id]
            if is_wire and value:
                self.bring_back(value.box)
                diagram.wire(value, box_id, name)
            elif is_wire:
                diagram.unwire(box_id, name)
            elif not same_value(box.parameters.get(name), value):
                changed = {**box.parameters, name: value}.items()
                diagram.put(replace(box, parameters={n: v for n, v in changed if v is not None}))
                if not self._is_written(box_id, name, value):
                    diagram.untrusted.add(box_id)

    def change(self, box_id: str, key: Setting, old: Any, new: Any) -> bool:
        """Applies an edit of the code. Returns whether the box now has the new value itself."""
        if key.is_wire and old and new and self._feed_inserted(box_id, key.name, old, new):
            return False
        self.apply(box_id, {key: new})
        return True

    def _feed_inserted(self, box_id: str, plug: str, old: Wire, new: Wire) -> bool:
        """If boxes were inserted on the canvas between `old` and the plug, they now take `new`."""
        diagram = self._diagram
        wire = diagram[box_id].inputs.get(plug)
        if not wire or wire == old:
            return False
        self.bring_back(new.box)
        between = set(upstream(diagram.boxes, [wire.box])) - set(upstream(diagram.boxes, [new.box]))
        heads = [
            (i, name)
            for i in sorted(between)
            for name, source in diagram[i].inputs.items()
            if source == old and not claims.maker(diagram.claims, i)
        ]
        with contextlib.suppress(KiteboxesError), diagram.edit():
            for head in heads:
                diagram.wire(new, *head)
            return bool(heads)
        return False

    def bring_back(self, box_id: str) -> None:
        """Makes a box again that was deleted on the canvas, with the wires that went with it."""
        diagram = self._diagram
        if box_id in diagram.boxes:
            return
        said = claims.said(diagram.claims, box_id)
        beside = {k.name: v for k, v in said.items() if k.is_wire and v.box in diagram.boxes}
        diagram.add(diagram.kind_of(box_id), beside, box_id=box_id)
        diagram.untrusted.add(box_id)
        self.apply(box_id, said)
        self.trust_if_written(box_id)
        for claim in diagram.claims:
            for plug, wire in claim.inputs.items():
                fed = diagram.boxes.get(claim.box)
                if wire.box == box_id and fed and plug not in fed.inputs:
                    with contextlib.suppress(KiteboxesError):  # It may make a cycle by now.
                        diagram.wire(wire, claim.box, plug)

    def follow_code(self, box_id: str | None, name: str | None) -> None:
        diagram = self._diagram
        with diagram.edit():
            for each in [box_id] if box_id else [*claims.deleted(diagram), *diagram.boxes]:
                self.bring_back(each)
                found = (o for o in claims.overrides(diagram, each) if name in (None, o.name))
                self.apply(each, {Setting(o.name, o.is_wire): o.code for o in found})
                self.trust_if_written(each)
