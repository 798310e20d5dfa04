"""The boxes and wires of a workspace. Code and canvas both edit them here, and only here."""

import contextlib
import itertools
import os
import threading
import weakref
from collections import deque
from collections.abc import Iterator, Mapping, MutableSet
from typing import Any, NamedTuple

import traitlets
from msgspec.structs import replace

from kiteboxes.boxes.declare.notebook_object import not_a_call
from kiteboxes.errors import KiteboxesError, errors_about, errors_in_box, no_such
from kiteboxes.workspace.boxes import Box, Boxes, Cell, Claim, Contents, Wire, id_stem, upstream
from kiteboxes.workspace.custom import box_type
from kiteboxes.workspace.layout import free_place

UNDO_STEPS = 500


class Snapshot(NamedTuple):
    """A diagram at one moment."""

    contents: Contents
    untrusted: set[str]


class Diagram(traitlets.HasTraits):
    """The contents of a workspace, with transactions and undo.

    `boxes` is replaced on each edit and never changed in place, so any thread can read it.
    """

    revision = traitlets.Int()
    """Goes up after each whole edit. Observe it to follow the workspace."""

    def __init__(self) -> None:
        super().__init__()
        self.boxes: Boxes = {}
        self.claims: tuple[Claim, ...] = ()
        self.cells: Mapping[str, Cell] = {}
        self.inherited: frozenset[str] = frozenset()
        self.objects: dict[str, Any] = {}
        self.untrusted: MutableSet[str] = set()
        """The boxes that came from a file, and that the user has not trusted yet."""
        self.handles: weakref.WeakSet[Any] = weakref.WeakSet()
        self._undo: deque[Snapshot] = deque(maxlen=UNDO_STEPS)
        self._redo: deque[Snapshot] = deque()
        self._lock = threading.RLock()
        self._editing = False
        self._before = Contents()
        self._burst: object = None

    def __getitem__(self, box_id: str) -> Box:
        if box_id in self.boxes:
            return self.boxes[box_id]
        if any(claim.box == box_id and claim.role != "set" for claim in self.claims):
            raise KiteboxesError(
                f"The box {box_id} was deleted on the canvas. "
                f"`ws.follow_code({box_id!r})` brings it back."
            )
        raise no_such("box", box_id, self.boxes)

    def kind_of(self, box_id: str) -> str:
        """The kind of a box, which may be one that a cell makes and the canvas has deleted."""
        claimed = (claim for claim in self.claims if claim.box == box_id)
        return (self.boxes.get(box_id) or next(claimed, None) or self[box_id]).kind

    @property
    def contents(self) -> Contents:
        """The boxes and claims, without any edit that is still under way."""
        now = self._now()
        return self._before if self._editing else now

    def _now(self) -> Contents:
        return Contents(self.boxes, self.claims, self.cells, self.inherited)

    def snapshot(self) -> Snapshot:
        return Snapshot(self._now(), set(self.untrusted))

    def take(self, contents: Contents) -> None:
        """Replaces the contents. Outside of `edit`, this is not saved and cannot be undone."""
        self.boxes, self.claims, self.cells = contents.boxes, contents.claims, contents.cells
        self.inherited = contents.inherited

    def replace_all(self, contents: Contents) -> None:
        """Switches to contents from a file, as an edit. The boxes that change become untrusted."""
        with self.edit():
            self.untrusted |= _changed(contents.boxes, self.boxes)
            self.take(contents)

    @contextlib.contextmanager
    def edit(self, burst: object = None) -> Iterator[None]:
        """Makes the edits inside one step to undo. If any fails, none has happened.

        Edits in a row with the same `burst`, such as typing in one field, are one step too.
        """
        with self._lock:
            before = self.snapshot()
            outermost = not self._editing
            if outermost:
                self._before, self._editing = before.contents, True
            try:
                yield
            except BaseException:
                if self._now() != before.contents:
                    self._return_to(before)
                    self.revision += 1  # Another thread may have seen the half-made edit.
                raise
            finally:
                if outermost:
                    self._editing = False
            if not outermost or self._now() == before.contents:
                return
            if self.boxes != before.contents.boxes:
                if burst is None or burst is not self._burst:
                    self._undo.append(before)
                self._burst = burst
                self._redo.clear()
        self.revision += 1

    @contextlib.contextmanager
    def rehearsal(self) -> Iterator[None]:
        """Tries out the edits inside and takes them back. They reach neither file nor undo."""
        try:
            with self.edit():
                before = self.snapshot()
                try:
                    yield
                finally:
                    self.take(before.contents)
                    self.untrusted = before.untrusted
        finally:
            self.revision += 1  # Another thread may have seen them.

    def add(
        self,
        kind: str,
        inputs: Mapping[str, Wire] | None = None,
        parameters: Mapping[str, Any] | None = None,
        place: tuple[float, float] | None = None,
        box_id: str | None = None,
    ) -> str:
        """Adds a box and returns its id. Without a `place`, it lands beside its inputs."""
        box_type(kind)
        with self.edit():
            box_id = box_id or self.new_id(kind)
            sources = [self[wire.box] for wire in (inputs or {}).values()]
            taken = [(box.x, box.y) for box in self.boxes.values()]
            x, y = place or free_place([(box.x, box.y) for box in sources], taken)
            self.put(Box(box_id, kind, round(x), round(y)))
            with not_a_call():  # Its rehearsal may have read the source already.
                self.set(box_id, parameters or {})
            for plug, wire in (inputs or {}).items():
                self.wire(wire, box_id, plug)
        return box_id

    def set(self, box_id: str, parameters: Mapping[str, Any]) -> None:
        """Sets parameters; None restores the default. Planning checks the values later."""
        with self.edit(), errors_in_box(box_id):
            box = self[box_id]
            for name in parameters.keys() - box.parameters.keys():
                box_type(box.kind).parameter(name)
            kept = {name: v for name, v in box.parameters.items() if name not in parameters}
            self.put(replace(box, parameters=kept | self.as_json(box.kind, parameters)))

    def as_json(self, kind: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
        """Python arguments as a box keeps them. None means the default, so it is left out."""
        converted = {}
        for name in (name for name, value in parameters.items() if value is not None):
            parameter = box_type(kind).parameter(name)
            with errors_about(f"Parameter {name!r}"):
                saved = parameter.kind.to_json(parameters[name], self.objects)
            converted[name] = parameter.kind.map_paths(saved, _absolute)
        return converted

    def wire(self, source: Wire, box_id: str, plug: str) -> None:
        """Connects an output to an input, in place of whatever was connected to that input."""
        with self.edit(), errors_in_box(box_id):
            box = self[box_id]
            inputs, outputs = box_type(box.kind).inputs, box_type(self[source.box].kind).outputs
            if plug not in inputs:
                raise no_such("input", plug, inputs)
            if source.plug not in outputs:
                raise no_such(f"output of {source.box} named", source.plug, outputs)
            given, taken = outputs[source.plug], inputs[plug]
            if not any(map(taken.accepts, given.types)):
                raise KiteboxesError(
                    f"Its input {plug!r} takes a {taken.label}, "
                    f"and {source.box} gives a {given.label}."
                )
            if box_id in upstream(self.boxes, [source.box]):
                raise KiteboxesError(f"A wire from {source.box} would make a cycle.")
            self.put(replace(box, inputs={**box.inputs, plug: source}))

    def unwire(self, box_id: str, plug: str) -> None:
        with self.edit():
            box = self[box_id]
            self.put(replace(box, inputs={p: w for p, w in box.inputs.items() if p != plug}))

    def move(self, box_id: str, x: float, y: float) -> None:
        with self.edit():
            self.put(replace(self[box_id], x=round(x), y=round(y)))

    def remove(self, box_id: str) -> None:
        """Removes a box with its wires."""
        with self.edit():
            gone = self[box_id]
            self.inherited -= {box_id}
            self.boxes = {i: box for i, box in self.boxes.items() if box is not gone}
            for box in self.boxes.values():
                for plug, wire in box.inputs.items():
                    if wire.box == box_id:
                        self.unwire(box.id, plug)

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    @property
    def can_redo(self) -> bool:
        return bool(self._redo)

    def undo(self) -> None:
        self._move_in_history(self._undo, self._redo)

    def redo(self) -> None:
        self._move_in_history(self._redo, self._undo)

    def _move_in_history(self, source: deque[Snapshot], back: deque[Snapshot]) -> None:
        with self._lock:
            self._burst = None
            if source:
                back.append(self.snapshot())
                self._return_to(source.pop())
        self.revision += 1

    def _return_to(self, step: Snapshot) -> None:
        # Trust was given to a box as it is now, so it does not extend to that step's version.
        self.untrusted |= step.untrusted & _changed(step.contents.boxes, self.boxes)
        self.take(step.contents)

    def put(self, box: Box) -> None:
        """Adds or replaces a box as it is, unchecked. Planning reports what is wrong with it."""
        with self.edit():
            self.boxes = {**self.boxes, box.id: box}

    def new_id(self, kind: str) -> str:
        # A removed box keeps its id while a handle or a cell has it, or while it is untrusted.
        taken = {*self.boxes, *self.untrusted, *(handle.box_id for handle in self.handles)}
        taken |= {claim.box for claim in self.claims}
        return next(i for n in itertools.count(1) if (i := f"{id_stem(kind)}_{n}") not in taken)


def _changed(boxes: Boxes, others: Boxes) -> set[str]:
    """Those of `boxes` that `others` lack, or have with another kind or other parameters."""
    return {
        box.id
        for box in boxes.values()
        if not (other := others.get(box.id))
        or (other.kind, other.parameters) != (box.kind, box.parameters)
    }


def _absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))
