"""Boxes and wires as plain data."""

from collections.abc import Iterable, Mapping
from pathlib import PurePath
from typing import Any

import msgspec

CUSTOM = "custom:"
"""The kind of a custom box is this and the path of its definition."""


class Wire(msgspec.Struct, frozen=True):
    """The output plug that an input is connected to."""

    box: str
    plug: str


class Box(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    kind: str
    x: int
    y: int
    inputs: dict[str, Wire] = {}
    parameters: dict[str, Any] = {}
    """Only those that were set, as JSON."""


Boxes = Mapping[str, Box]


def id_stem(kind: str) -> str:
    """What the ids of such boxes begin with."""
    return PurePath(kind).stem if kind.startswith(CUSTOM) else kind


def upstream(boxes: Boxes, box_ids: Iterable[str]) -> list[str]:
    """These boxes and all that they depend on, each after its inputs."""
    order: dict[str, None] = {}
    entered: set[str] = set()
    stack = [(box_id, False) for box_id in reversed(list(box_ids))]
    while stack:
        box_id, inputs_done = stack.pop()
        if inputs_done:
            order[box_id] = None
        elif box_id not in entered and box_id in boxes:
            entered.add(box_id)
            stack += [(box_id, True), *((w.box, False) for w in boxes[box_id].inputs.values())]
    return list(order)
