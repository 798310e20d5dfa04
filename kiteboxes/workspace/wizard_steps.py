"""What the Wizard steps of a workspace ask for, what a visitor may answer, and where exports go."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kiteboxes.boxes.declare import Category, Code, File, Inputs, Kind, Text, templates
from kiteboxes.boxes.declare.box_type import BoxType
from kiteboxes.boxes.declare.custom_boxes import Definition, NameInside, ValueInside
from kiteboxes.boxes.declare.function_source import FunctionSource
from kiteboxes.boxes.declare.kinds import Many, Pairs
from kiteboxes.boxes.declare.notebook_object import NotebookObject
from kiteboxes.boxes.declare.secret import SecretText
from kiteboxes.errors import KiteboxesError, errors_about, no_such
from kiteboxes.workspace import parameters
from kiteboxes.workspace.boxes import Box, Boxes
from kiteboxes.workspace.custom import (
    CustomBoxType,
    box_type,
    find_type,
    gives_export,
    kind_run_by,
    runs_custom_box,
)

KIND = "wizard_step"
LONGEST_NAME = 60
_DATABASE_BOXES = ("import_database", "export_to_database")


class NumberTaken(KiteboxesError):
    """Two steps have the same number. Calls let this pass, so that code can swap two numbers."""


@dataclass(frozen=True)
class Question:
    name: str
    """The name as it is written in the step's Ask."""
    box_id: str
    parameter: str
    readers: frozenset[str]
    """The boxes that fail if the answer is wrong."""
    is_upload: bool
    names_export: bool
    """It only says where an export goes. Visitors download those, so they are not asked."""
    risk: str
    """What a visitor could choose on the server by answering. Empty if that is nothing."""


@dataclass(frozen=True)
class _Use:
    """A parameter of a declared box that an answer ends up in."""

    declared: BoxType
    kind: Kind
    is_filled_in: bool
    """The answer goes into the author's template."""


def in_order(boxes: Boxes) -> list[Box]:
    """Steps that were given no number keep the order in which they were added."""
    default = box_type(KIND).parameters["number"].default
    steps = (box for box in boxes.values() if box.kind == KIND)
    return sorted(steps, key=lambda step: default if (n := _given_number(step)) is None else n)


def check(step: Box, boxes: Boxes) -> list[str]:
    """Raises the step's mistake with regard to other boxes, or returns notes for its author."""
    for name in ("number", "ask"):
        if templates.has_template(step.parameters.get(name)):
            raise KiteboxesError(f"Parameter {name!r}: It cannot refer to a workspace parameter.")
    with errors_about("Parameter 'ask'"):
        questions = [question(name, boxes) for name in asked_names(step)]
    if (number := _given_number(step)) is not None:
        first = next(other for other in in_order(boxes) if _given_number(other) == number)
        if first.id != step.id:
            raise NumberTaken(f"{first.id} is step {number} too. Give each its own number.")
    return [withheld(each) for each in questions if each.risk]


def withheld(asked: Question) -> str:
    return (
        f"Visitors are not asked for {asked.name!r}, which would let them choose {asked.risk}. "
        "Ask for a Choice parameter instead, or serve with `wizard(trust_visitors=True)`."
    )


def asked_names(step: Box) -> list[str]:
    names = box_type(KIND).parameters["ask"].value(step.parameters.get("ask"), Inputs({}))
    return list(dict.fromkeys(names))


def question(name: str, boxes: Boxes) -> Question:
    askable = _askable(boxes)
    if name not in askable:
        raise no_such("parameter", name, askable)
    box, parameter = askable[name]
    kind = box_type(box.kind).parameters[parameter].kind
    uses = list(_uses(box, parameter, boxes, is_filled_in=False, seen=set()))
    is_path = isinstance(kind, File) and not templates.has_template(box.parameters.get(parameter))
    names_export = bool(uses) and all(_is_export_path(use) for use in uses)
    risks = (_risk(use, is_path) for use in uses if _is_free_text(kind))
    readers = [other.id for other, _ in _references(box, boxes)]
    return Question(
        name,
        box.id,
        parameter,
        readers=frozenset([box.id, *readers]),
        is_upload=is_path,
        names_export=names_export and isinstance(kind, File),
        risk=next(filter(None, risks), ""),
    )


def is_export(declared: BoxType) -> bool:
    """A custom box does not count as an export, though there may be one inside it."""
    return gives_export(declared) and not isinstance(declared, CustomBoxType)


def exporting_to(declared: BoxType, values: Mapping[str, Any], outbox: Path) -> Mapping[str, Any]:
    """The box's parameters, with an export sent to the folder that a visitor downloads from."""
    if not is_export(declared):
        return values
    paths = [p for p in declared.own_parameters if isinstance(p.kind, File)]
    if not paths:
        raise KiteboxesError(
            "All visitors would write to the same place. Export to a file, which each downloads, "
            "or serve with `wizard(trust_visitors=True)`."
        )
    unnamed = f"result.{declared.id.rpartition('_')[2]}"
    names = {p.name: plain_name(str(values.get(p.name) or unnamed)) for p in paths}
    return {**values, **{parameter: str(outbox / name) for parameter, name in names.items()}}


def plain_name(path: str) -> str:
    """The last part of a path, with nothing in it that makes a glob, a URL or a hidden file."""
    name = re.sub(r"[^\w.() -]", "_", os.path.basename(path.rstrip("/")))
    return name[-LONGEST_NAME:].strip("._ ") or "file"


def _given_number(step: Box) -> int | None:
    kind = box_type(KIND).parameters["number"].kind
    try:
        return int(kind.check(step.parameters.get("number"), Inputs({})))
    except KiteboxesError:  # It is not set, or else planning reports it.
        return None


def _askable(boxes: Boxes) -> dict[str, tuple[Box, str]]:
    holders = parameters.declared_in(boxes)
    askable = {name: (box, "value") for name, box in holders.items()}
    askable |= {f"{box.id}.value": (box, "value") for box in holders.values()}
    for box in boxes.values():
        if (declared := find_type(box.kind)) and declared.category != Category.INTERFACE:
            askable |= {f"{box.id}.{name}": (box, name) for name in declared.parameters}
    return askable


def _references(holder: Box, boxes: Boxes) -> Iterator[tuple[Box, str]]:
    """The parameters of boxes that refer to this one, if it is a workspace parameter."""
    if holder.kind in parameters.KINDS:
        for box in boxes.values():
            for name, value in box.parameters.items():
                if str(holder.parameters.get("name")) in templates.referred_names(value):
                    yield box, name


def _uses(
    box: Box, name: str, boxes: Boxes, is_filled_in: bool, seen: set[tuple[str, str]]
) -> Iterator[_Use]:
    """Follows a value through workspace parameters and into custom boxes."""
    declared = find_type(box.kind)
    if not declared or name not in declared.parameters:
        return
    if box.kind in parameters.KINDS:
        for other, parameter in _references(box, boxes):
            if other.kind not in parameters.KINDS:
                yield from _uses(other, parameter, boxes, True, seen)
    elif runs_custom_box(box.kind):
        yield from _uses_in_runs(box, declared, name, seen)
    elif not isinstance(declared, CustomBoxType):
        yield _Use(declared, _innermost(declared.parameters[name].kind), is_filled_in)
    elif (box.kind, name) not in seen:
        seen.add((box.kind, name))
        holder = parameters.declared_in(declared.boxes).get(name)
        if holder and _is_free_text(declared.parameters[name].kind):
            yield from _uses(holder, "value", declared.boxes, True, seen)


def _uses_in_runs(
    box: Box, declared: BoxType, name: str, seen: set[tuple[str, str]]
) -> Iterator[_Use]:
    """For a box that runs a custom box. Unless it is clear where a value goes, all places count."""
    kind, varied = _innermost(declared.parameters[name].kind), box.parameters.get("parameter")
    inner = find_type(kind_run_by(box) or "")
    yield _Use(declared, kind, is_filled_in=True)
    if inner and isinstance(kind, NameInside | ValueInside):
        used = Box(box.id, inner.id, 0, 0)
        for each in [varied] if name == "values" and isinstance(varied, str) else inner.parameters:
            yield from _uses(used, each, {}, True, seen)


def _innermost(kind: Kind) -> Kind:
    if isinstance(kind, Many | Pairs):
        return _innermost(kind.item if isinstance(kind, Many) else kind.value)
    return kind


def _is_free_text(kind: Kind) -> bool:
    return isinstance(_innermost(kind), Text | NotebookObject)


def _is_export_path(use: _Use) -> bool:
    return isinstance(use.kind, File) and is_export(use.declared)


def _risk(use: _Use, is_upload: bool) -> str:
    match use.kind:
        case Definition():
            return "any custom box or file"
        case File():
            return "" if is_upload or _is_export_path(use) else "any file or URL"
        case Code(program=program):  # What is filled into code stays a value.
            return f"{program} to run" if program and not use.is_filled_in else ""
        case FunctionSource():
            return "Python code to run"
        case NotebookObject() | SecretText():
            return "a variable of the server"
        case Text() if use.declared.id in _DATABASE_BOXES:
            return "a database, or what is sent to it"
    return ""
