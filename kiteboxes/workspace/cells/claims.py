"""What the code says about a box, and where the canvas overrides it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from msgspec.structs import replace

from kiteboxes.workspace import script
from kiteboxes.workspace.boxes import (
    Box,
    Boxes,
    Claim,
    Contents,
    rewired,
    same_parameters,
    same_value,
)
from kiteboxes.workspace.diagram import Diagram

SHOWN_LENGTH = 40


class Setting(NamedTuple):
    """A parameter or an input of a box."""

    name: str
    is_wire: bool


Settings = dict[Setting, Any]


@dataclass(frozen=True)
class Override:
    """A parameter or wire that is not as the code says. None is the default, or no wire."""

    name: str
    is_wire: bool
    code: Any
    canvas: Any

    @property
    def text(self) -> str:
        if self.is_wire:
            now, said = (wire.box if wire else "nothing" for wire in (self.canvas, self.code))
            return f"{self.name} comes from {now}, not {said}"
        return f"{self.name} is {shown(self.canvas)}, not {shown(self.code)}"


def shown(value: Any) -> str:
    text = "the default" if value is None else " ".join(script.literal(value).split())
    return text if len(text) <= SHOWN_LENGTH else text[: SHOWN_LENGTH - 1] + "…"


def settings(call: Box | Claim) -> Settings:
    wires = {Setting(plug, True): wire for plug, wire in call.inputs.items()}
    return wires | {Setting(name, False): value for name, value in call.parameters.items()}


def differing(these: Settings, those: Settings) -> list[Setting]:
    return [key for key in these | those if not same_value(these.get(key), those.get(key))]


def same_call(this: Claim, that: Claim) -> bool:
    return (this.role == "set") == (that.role == "set") and _says(this, that)


def twins(boxes: Boxes, call: Claim) -> list[str]:
    """The boxes that are just what the call would make."""
    return [box.id for box in boxes.values() if _says(box, call)]


def named(boxes: Boxes, call: Claim) -> list[str]:
    """The box of the workspace parameter that the call declares, whatever its value."""
    return twins(
        {b.id: replace(b, parameters={"name": b.parameters.get("name")}) for b in boxes.values()},
        call,
    )


def _says(this: Box | Claim, that: Claim) -> bool:
    is_alike = this.kind == that.kind and this.inputs == that.inputs
    return is_alike and same_parameters(this.parameters, that.parameters)


def one_by_one(call: Claim) -> list[Claim]:
    """A call of `set` as one claim for each parameter or input."""
    wires = [replace(call, inputs={p: w}, parameters={}) for p, w in call.inputs.items()]
    return wires + [replace(call, inputs={}, parameters={n: v}) for n, v in call.parameters.items()]


def renamed(call: Claim, ids: Mapping[str, str]) -> Claim:
    return replace(rewired(call, ids), box=ids.get(call.box, call.box))


def in_order(claims: Iterable[Claim]) -> tuple[Claim, ...]:
    """Sorts by box, so that running the same cells in another order gives the same file."""
    return tuple(sorted(claims, key=lambda claim: (claim.box, claim.role == "set")))


def maker(claims: Iterable[Claim], box_id: str) -> Claim | None:
    """The first call that returns the box."""
    return next((claim for claim in claims if claim.box == box_id and claim.role != "set"), None)


def said(claims: Iterable[Claim], box_id: str) -> Settings:
    """The box as its call made it, and as later calls of `set` and `wire` changed it."""
    own = [claim for claim in claims if claim.box == box_id]
    calls = filter(None, [maker(own, box_id), *(claim for claim in own if claim.role == "set")])
    return {key: value for call in calls for key, value in settings(call).items()}


def set_by_others(claims: Iterable[Claim], box_id: str, cell: str) -> list[Setting]:
    """What a cell says about a box, but another has set to something else since."""
    own = [claim for claim in claims if claim.box == box_id]
    mine, code = said([claim for claim in own if claim.cell == cell], box_id), said(own, box_id)
    return [key for key in differing(mine, code) if key in mine]


def overrides(diagram: Diagram | Contents, box_id: str) -> list[Override]:
    if not (box := diagram.boxes.get(box_id)):
        return []
    code, canvas = said(diagram.claims, box_id), settings(box)
    made = maker(diagram.claims, box_id)
    if made and not made.cell:
        return []
    return [
        Override(key.name, key.is_wire, code.get(key), canvas.get(key))
        for key in differing(code, canvas)
        if made or key in code
    ]


def has_canvas_work(contents: Contents) -> bool:
    """Whether cells made these boxes, and some were added, changed or deleted since."""
    changed = (i for i in contents.boxes if overrides(contents, i) or not maker(contents.claims, i))
    return bool(contents.claims) and any([*changed, *deleted(contents)])


def deleted(diagram: Diagram | Contents) -> list[str]:
    """The boxes that a cell makes, but that were deleted on the canvas."""
    made = (claim.box for claim in diagram.claims if claim.cell and claim.role != "set")
    return [box_id for box_id in dict.fromkeys(made) if box_id not in diagram.boxes]
