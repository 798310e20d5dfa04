"""Building a workspace from LynxKite's boxes, each after its inputs."""

import functools
import itertools
import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from kiteboxes.boxes.declare import Category
from kiteboxes.boxes.declare.box_type import APPLY_TO
from kiteboxes.engine import Job
from kiteboxes.errors import BoxError, KiteboxesError, no_such
from kiteboxes.lynxkite import anchor, differences, reading
from kiteboxes.lynxkite.draft import Draft, FileContext, Step, snake_case
from kiteboxes.lynxkite.parametric import Declared, Parameters
from kiteboxes.lynxkite.reading import Original
from kiteboxes.lynxkite.translation import kind_for, translate
from kiteboxes.names import unused_name
from kiteboxes.state import State
from kiteboxes.workspace.base import BaseWorkspace
from kiteboxes.workspace.boxes import Box, Boxes, Wire, upstream
from kiteboxes.workspace.custom import box_type
from kiteboxes.workspace.diagram import Diagram
from kiteboxes.workspace.layout import first_free
from kiteboxes.workspace.planning import Planner

UNTRANSLATED = "untranslated_box"
SPREAD = 1.8, 1.3
"""Our boxes are this much wider and higher than LynxKite's."""
FARTHEST = 1e7

PathLike = str | os.PathLike[str]


def translate_file(
    workspace: BaseWorkspace, path: PathLike, files: Mapping[str, PathLike], trust: bool
) -> Boxes:
    """Our boxes for LynxKite's file. With `trust`, its Python code may run to find schemas."""
    file = Path(os.path.abspath(os.path.expanduser(path)))
    originals = {box.id: box for box in reading.read(str(file))}
    for box_id in files.keys() - originals.keys():
        raise no_such("box", box_id, originals)
    paths = {box_id: os.fspath(target) for box_id, target in files.items()}
    return _Opening(workspace, originals, file, paths, trust).run()


def give_file(workspace: BaseWorkspace, box_id: str, path: str) -> None:
    """Translates a box that was left untranslated because its file was missing."""
    diagram = workspace.diagram
    stand_in = diagram[box_id]
    original = reading.from_yaml(str(stand_in.parameters.get("original", "")))
    original = replace(original, id=box_id)
    file, given = workspace.folder / box_id, {box_id: os.path.abspath(os.path.expanduser(path))}
    others = {i: box for i, box in diagram.boxes.items() if box is not stand_in}
    opening = _Opening(workspace, {box_id: original}, file, given, trust=False)
    made = opening.translate_among(others, original)
    if made[box_id].kind == UNTRANSLATED:
        raise BoxError(box_id, made[box_id].parameters["reason"])
    output = next(iter(box_type(made[box_id].kind).outputs))
    with diagram.edit():
        for box in made.values():
            diagram.put(replace(box, x=stand_in.x, y=stand_in.y) if box.id == box_id else box)
        for box in others.values():
            wires = {p: Wire(box_id, output) for p, w in box.inputs.items() if w.box == box_id}
            diagram.put(replace(box, inputs=box.inputs | wires))


class _Opening:
    def __init__(
        self,
        workspace: BaseWorkspace,
        originals: Mapping[str, Original],
        path: Path,
        files: Mapping[str, str],
        trust: bool,
    ) -> None:
        self._diagram = Diagram()
        self._diagram.objects = workspace.diagram.objects  # Secrets, such as a salt, are there.
        self._planner = Planner(self._diagram, workspace.engine)
        self._originals, self._trust = originals, trust
        self._boxes: dict[str, Box] = {}
        self._main: dict[str, str] = {}
        """For each of LynxKite's boxes, the one of ours that has its parameters."""
        self._anchor = next(
            (b for b in originals.values() if b.operation_id == anchor.ANCHOR), None
        )
        declared, self._steps = self._open_anchor(self._anchor) if self._anchor else ([], [])
        self._holders = [(self._new_id(f"parameter-{p.name}"), p) for p in declared]
        is_custom_box = any(box.operation_id == "Output" for box in originals.values())
        self._context = FileContext(
            workspace.engine, path, files, Parameters(declared), is_custom_box
        )

    def run(self) -> Boxes:
        wired = {
            box.id: Box(box.id, "", 0, 0, {p: Wire(s.box_id, s.id) for p, s in box.inputs.items()})
            for box in self._originals.values()
        }
        self._put_parameters()
        for box_id in upstream(wired, wired):
            if self._originals[box_id] is not self._anchor:
                self._open_box(self._originals[box_id])
        self._put_wizard()
        return _without_overlaps(self._boxes)

    def translate_among(self, boxes: Mapping[str, Box], original: Original) -> dict[str, Box]:
        """The boxes that stand for one of LynxKite's, in a workspace that has these already."""
        self._boxes = dict(boxes)
        self._open_box(original)
        return {box_id: box for box_id, box in self._boxes.items() if box_id not in boxes}

    def _open_anchor(self, box: Original) -> tuple[list[Declared], list[anchor.WizardStep]]:
        try:
            found = anchor.read_anchor(box)
        except KiteboxesError as error:
            self._put_untranslated(box, error)
            return [], []
        text = box.texts.get("description") or "This workspace came from LynxKite."
        self._put(box.id, ("comment", {"comment": text}), {}, box)
        return found

    def _open_box(self, box: Original) -> None:
        try:
            kind = kind_for(box.operation_id, self._context.path.parent)
            wires = self._wires(box, kind)
            draft = Draft(box, self._context, kind, functools.partial(self._states, wires))
            translate(draft)
            self._put_draft(draft, wires)
        except KiteboxesError as error:
            self._put_untranslated(box, error)
        if box.parametric_parameters:
            self._put_parameters()  # The box may have shown that a text parameter holds a number.

    def _wires(self, box: Original, kind: str) -> dict[str, Wire]:
        plugs, wires = list(box_type(kind).inputs), {}
        for written, source in box.inputs.items():
            plug = written if written in plugs else differences.RENAMED_INPUTS.get(written, written)
            if plug not in plugs and not len(plugs) == len(box.inputs) == 1:
                raise no_such("input", written, plugs)
            wires[plug if plug in plugs else plugs[0]] = self._wire(source.box_id, source.id)
        return wires

    def _wire(self, box_id: str, plug: str) -> Wire:
        outputs = list(box_type(self._boxes[box_id].kind).outputs) if box_id in self._boxes else []
        if len(outputs) == 1:
            return Wire(box_id, outputs[0])
        return Wire(box_id, snake_case(plug) if snake_case(plug) in outputs else plug)

    def _states(self, wires: Mapping[str, Wire]) -> dict[str, State] | None:
        # Even with trust, opening makes no connection, so imports stay untrusted meanwhile.
        self._diagram.boxes = boxes = dict(self._boxes)
        self._diagram.untrusted = {
            box.id
            for box in boxes.values()
            if not self._trust or box_type(box.kind).category in (Category.IMPORT, Category.CUSTOM)
        }
        plans = self._planner.plans(boxes, [wire.box for wire in wires.values()], Job())
        if all(w.box in plans and w.plug in plans[w.box].outputs for w in wires.values()):
            return {plug: plans[wire.box].outputs[wire.plug] for plug, wire in wires.items()}
        return None

    def _put_draft(self, draft: Draft, wires: Mapping[str, Wire]) -> None:
        """The last box of a chain gets the id, so that it still names LynxKite's result."""
        box = draft.original
        values = {k: v for k, v in draft.values.items() if v or not k.startswith(APPLY_TO)}
        focus = {name: values[name] for name in values.keys() & {"apply_to_graph"}}
        steps = [*draft.before, (draft.kind, values), *draft.after]
        for number, (kind, own) in enumerate(steps):
            box_id = box.id if number == len(steps) - 1 else self._new_id(f"{box.id}-{kind}")
            self._put(box_id, (kind, self._context.parameters.restored(focus | own)), wires, box)
            wires = {"graph": Wire(box_id, "graph")}
            if number == len(draft.before):
                self._main[box.id] = box_id
        if draft.remarks:
            text = "\n\n".join([f"About {box.id}:", *draft.remarks])
            self._put(self._new_id(f"{box.id}-remark"), ("comment", {"comment": text}), {}, box)

    def _put_untranslated(self, box: Original, error: KiteboxesError) -> None:
        plugs = itertools.chain(box_type(UNTRANSLATED).inputs, map(str, itertools.count(11)))
        wires = {next(plugs): self._wire(s.box_id, s.id) for s in box.inputs.values()}
        values = {"reason": reading.without_secrets(str(error)), "original": box.as_yaml()}
        self._put(box.id, (UNTRANSLATED, values), wires, box)

    def _put_parameters(self) -> None:
        for box_id, declared in self._holders:
            self._put(box_id, anchor.parameter_box(declared), {}, self._anchor)

    def _put_wizard(self) -> None:
        for number, step in enumerate(self._steps, 1):
            shown = step.box in self._boxes and step.popup != "parameters"
            wires = {"show": self._wire(step.box, step.popup)} if shown else {}
            values = {
                "number": number,
                "title": step.title or f"Step {number}",
                "description": step.description,
                "ask": [] if shown else self._fields(step.box),
            }
            box_id = self._new_id(f"wizard-step-{number}")
            self._put(box_id, ("wizard_step", values), wires, self._anchor)

    def _fields(self, box_id: str) -> Sequence[str]:
        if self._anchor and box_id == self._anchor.id:
            return [declared.name for _, declared in self._holders]
        if not (main := self._main.get(box_id)):
            return []
        return [f"{main}.{p.name}" for p in box_type(self._boxes[main].kind).own_parameters]

    def _put(self, box_id: str, step: Step, wires: Mapping[str, Wire], at: Original | None) -> None:
        kind, values = step
        x, y = (
            round(spread * max(-FARTHEST, min(FARTHEST, 0 if math.isnan(place) else place)))
            for spread, place in zip(SPREAD, (at.x, at.y) if at else (0, 0), strict=True)
        )
        self._boxes[box_id] = Box(
            box_id, kind, x, y, dict(wires), self._diagram.as_json(kind, values)
        )

    def _new_id(self, stem: str) -> str:
        return unused_name(stem, self._originals.keys() | self._boxes.keys())


def _without_overlaps(boxes: Mapping[str, Box]) -> dict[str, Box]:
    """Moves a box down where it would overlap one above it."""
    places: dict[str, tuple[int, int]] = {}
    for box in sorted(boxes.values(), key=lambda box: box.y):
        places[box.id] = first_free((box.x, box.y), list(places.values()))
    return {box_id: replace(box, y=places[box_id][1]) for box_id, box in boxes.items()}
