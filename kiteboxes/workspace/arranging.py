"""Edits of several boxes at once. Each is one step to undo."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from kiteboxes.errors import KiteboxesError
from kiteboxes.workspace.boxes import Box, Wire, upstream
from kiteboxes.workspace.custom import box_type
from kiteboxes.workspace.diagram import Diagram
from kiteboxes.workspace.layout import COLUMN, ROW, Point, covers, first_free, tidy_places


def tidy(diagram: Diagram, aspect: float = 1.5) -> None:
    boxes = diagram.boxes
    sources = {i: [w.box for w in boxes[i].inputs.values()] for i in upstream(boxes, boxes)}
    with diagram.edit():
        for box_id, place in tidy_places(sources, aspect).items():
            diagram.move(box_id, *place)


def insert(diagram: Diagram, box_id: str, before: str, plug: str) -> None:
    """Puts a box on the wire that ends at this input of the box `before`, and makes room for it."""
    declared = box_type(diagram[box_id].kind)
    if not declared.inputs or not declared.outputs:
        raise KiteboxesError(f"{declared.title} needs an input and an output to go on a wire.")
    for box in diagram.boxes.values():
        if any(wire.box == box_id for wire in box.inputs.values()):
            raise KiteboxesError(
                f"{box_id} was not put on this wire, because it feeds {box.id}. "
                "Delete that wire first."
            )
    with diagram.edit():
        source = diagram[before].inputs[plug]
        diagram.wire(source, box_id, next(iter(declared.inputs)))
        diagram.wire(Wire(box_id, next(iter(declared.outputs))), before, plug)
        left, right = diagram[source.box], diagram[before]
        if left.x < right.x and covers(*_place_and_others(diagram, box_id)):
            shift = max(0, left.x + 2 * COLUMN - right.x)
            for box in diagram.boxes.values():
                if box.x >= right.x:
                    diagram.move(box.id, box.x + shift, box.y)
            diagram.move(box_id, right.x + shift - COLUMN, right.y)
        uncover(diagram, box_id)


def uncover(diagram: Diagram, box_id: str) -> None:
    """Moves the box down, if it hides part of another."""
    place, others = _place_and_others(diagram, box_id)
    if covers(place, others):
        diagram.move(box_id, *first_free(place, others))


def duplicate(diagram: Diagram, boxes: Sequence[Box]) -> list[str]:
    """Adds copies below these boxes, and returns their ids."""
    below = min(box.x for box in boxes), max(box.y for box in boxes) + ROW
    taken = [(box.x, box.y) for box in diagram.boxes.values()]
    return add_copies(diagram, boxes, first_free(below, taken), foreign=False)


def _place_and_others(diagram: Diagram, box_id: str) -> tuple[Point, list[Point]]:
    places = {box.id: (box.x, box.y) for box in diagram.boxes.values()}
    return places.pop(box_id), list(places.values())


def add_copies(
    diagram: Diagram, boxes: Sequence[Box], place: tuple[float, float], *, foreign: bool
) -> list[str]:
    """Adds copies with their top left corner at `place`, and returns their ids.

    Foreign boxes are not trusted, and lose their wires from boxes that did not come along.
    """
    left, top = min((b.x for b in boxes), default=0), min((b.y for b in boxes), default=0)
    ids: dict[str, str] = {}
    with diagram.edit():
        for box in boxes:
            ids[box.id] = diagram.new_id(box.kind)
            if foreign or box.id in diagram.untrusted:
                diagram.untrusted.add(ids[box.id])
            x, y = round(box.x - left + place[0]), round(box.y - top + place[1])
            diagram.put(replace(box, id=ids[box.id], x=x, y=y, inputs={}))
        for box in boxes:
            inputs = {
                plug: Wire(ids.get(wire.box, wire.box), wire.plug)
                for plug, wire in box.inputs.items()
                if wire.box in ids or not foreign
            }
            diagram.put(replace(diagram[ids[box.id]], inputs=inputs))
    return list(ids.values())


def remove_all(diagram: Diagram, box_ids: Iterable[str], inputs: Iterable[Sequence[str]]) -> None:
    """Removes boxes, and the wires at (box, plug) inputs."""
    with diagram.edit():
        for box_id, plug in inputs:
            diagram.unwire(box_id, plug)
        for box_id in box_ids:
            diagram.remove(box_id)
