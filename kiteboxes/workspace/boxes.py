"""Boxes and wires as plain data."""

import json
from collections.abc import Iterable, Mapping
from pathlib import PurePath
from typing import Any, Literal, TypeVar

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
    """The parameters that were set, as JSON."""

    def __eq__(self, other: object) -> bool:
        """An edit is saved only if a box differs, so this is as strict as `same_value`."""
        return (
            isinstance(other, Box)
            and msgspec.structs.astuple(self) == msgspec.structs.astuple(other)
            and same_parameters(self.parameters, other.parameters)
        )

    __ne__ = object.__ne__


Boxes = Mapping[str, Box]


class Claim(msgspec.Struct, frozen=True, omit_defaults=True):
    """The record of one call in a notebook cell: its box, and the arguments that it last had."""

    cell: str
    """Empty if the call is gone from its cell."""
    box: str
    kind: str
    inputs: dict[str, Wire] = {}
    parameters: dict[str, Any] = {}
    role: Literal["made", "found", "set"] = "made"
    """The call made the box, found one just like it, or set one of its parameters or inputs."""


class Cell(msgspec.Struct, frozen=True):
    """A hash of a cell's code, and the names in it. They identify it without storing its values."""

    digest: str
    names: str


class Contents(msgspec.Struct, frozen=True):
    """All that a workspace file holds."""

    boxes: Boxes = {}
    claims: tuple[Claim, ...] = ()
    cells: Mapping[str, Cell] = {}
    inherited: frozenset[str] = frozenset()
    """The boxes from a file of format 1 that no cell has claimed. A cell may have made them."""


Call = TypeVar("Call", Box, Claim)


def canonical(value: Any) -> str:
    return json.dumps(value, default=msgspec.to_builtins)


def same_value(this: Any, that: Any) -> bool:
    """Unlike `==`, this tells 1 from 1.0 and True, and sees the order of a mapping's keys."""
    return this is that or canonical(this) == canonical(that)


def same_parameters(these: Mapping[str, Any], those: Mapping[str, Any]) -> bool:
    return these == those and all(same_value(these[name], those[name]) for name in these)


def rewired(call: Call, ids: Mapping[str, str]) -> Call:
    """The box or claim with its wires coming from the boxes' new ids."""
    inputs = {plug: Wire(ids.get(w.box, w.box), w.plug) for plug, w in call.inputs.items()}
    return call if inputs == call.inputs else msgspec.structs.replace(call, inputs=inputs)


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
