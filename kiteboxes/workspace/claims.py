"""What the code says about a box, and where the canvas overrides it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec

from kiteboxes.workspace import script
from kiteboxes.workspace.boxes import Box, Claim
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
    return [key for key in these | those if not same(these.get(key), those.get(key))]


def same(this: Any, that: Any) -> bool:
    """Unlike `==`, this tells 1 from 1.0 and True, and sees the order of mappings."""
    return this is that or (
        json.dumps(this, default=msgspec.to_builtins)
        == json.dumps(that, default=msgspec.to_builtins)
    )


def maker(claims: Iterable[Claim], box_id: str) -> Claim | None:
    """The first call that returns the box."""
    return next((claim for claim in claims if claim.box == box_id and claim.role != "set"), None)


def said(claims: Iterable[Claim], box_id: str) -> Settings:
    """The box as its call made it, and as later calls of `set` and `wire` changed it."""
    own = [claim for claim in claims if claim.box == box_id]
    calls = filter(None, [maker(own, box_id), *(claim for claim in own if claim.role == "set")])
    return {key: value for call in calls for key, value in settings(call).items()}


def overrides(diagram: Diagram, box_id: str) -> list[Override]:
    if not (box := diagram.boxes.get(box_id)):
        return []
    code, canvas = said(diagram.claims, box_id), settings(box)
    made = maker(diagram.claims, box_id)
    return [
        Override(key.name, key.is_wire, code.get(key), canvas.get(key))
        for key in differing(code, canvas)
        if made or key in code
    ]


def deleted(diagram: Diagram) -> list[str]:
    """The boxes that a cell makes, but that were deleted on the canvas."""
    made = (claim.box for claim in diagram.claims if claim.cell and claim.role != "set")
    return [box_id for box_id in dict.fromkeys(made) if box_id not in diagram.boxes]
