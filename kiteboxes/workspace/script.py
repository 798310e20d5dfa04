"""A workspace as a Python script that builds it again."""

import json
import keyword
import os
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from kiteboxes.boxes.declare.templates import template_in
from kiteboxes.workspace import custom, parameters
from kiteboxes.workspace.boxes import CUSTOM, Box, Boxes, Wire, id_stem, upstream
from kiteboxes.workspace.planning import Plan

LINE_LENGTH = 100


def to_python(boxes: Boxes, plans: Mapping[str, Plan]) -> str:
    """The script. Boxes that feed only the next one form a chain, named after its last box."""
    # Boxes refer to parameters, and wizard steps to any box, without a wire.
    ranks = dict.fromkeys(parameters.KINDS, -1) | {"wizard_step": 1}
    order = upstream(boxes, sorted(boxes, key=lambda i: ranks.get(boxes[i].kind, 0)))
    boxes = _with_renumbered_steps(boxes, order)
    names = _variables(order)
    uses = Counter(wire.box for box in boxes.values() for wire in box.inputs.values())
    chains: dict[str, list[str]] = {}
    lines = ["import kiteboxes as kb", "", "ws = kb.Workspace()"]

    def variable(wire: Wire) -> str:
        if wire.box in chains:
            lines.append(_assignment(names[wire.box], chains.pop(wire.box)))
        declared = custom.find_type(boxes[wire.box].kind)
        first = declared and next(iter(declared.outputs), None) == wire.plug
        return names[wire.box] + ("" if first else f".output({literal(wire.plug)})")

    for box in (boxes[box_id] for box_id in order):
        declared = custom.find_type(box.kind)
        if not declared or not box.parameters.keys() <= declared.parameters.keys():
            lines.append(f"# Left out, since it or a parameter is unknown: {literal(box.id)}")
            del names[box.id]
            continue
        wires = {
            p: box.inputs[p]
            for p in declared.inputs
            if p in box.inputs and box.inputs[p].box in names
        }
        settings = _settings(box)
        first = next(iter(declared.inputs), None)
        if plans[box.id].error:  # A method would raise the error, but `add` keeps it on the box.
            sources = {
                p: variable(w) for p, w in wires.items() if order.index(w.box) < order.index(box.id)
            }
            lines.append(f"{names[box.id]} = ws{_call('add', [literal(box.kind), *settings])}")
            lines += [f"ws.wire({s}, {names[box.id]}, {literal(p)})" for p, s in sources.items()]
            continue
        others = [_keyword(plug, variable(wire)) for plug, wire in wires.items() if plug != first]
        call = _box_call(box, [*others, *settings])
        source = wires.get(first or "")
        is_only_use = source and uses[source.box] == len(plans[source.box].outputs) == 1
        if source and is_only_use and source.box in chains:
            chains[box.id] = [*chains.pop(source.box), call]
        else:
            chains[box.id] = [variable(source) if source else "ws", call]
        if not uses[box.id]:
            lines.append(_assignment(names[box.id], chains.pop(box.id)))
    lines += [_assignment(names[box_id], chain) for box_id, chain in chains.items()]
    return "\n".join([*lines, "ws.tidy()", ""])


def call_of(box: Box) -> str:
    """The method call that makes the box as it is, to follow its first input."""
    further = list(custom.box_type(box.kind).inputs)[1:]
    wires = [_keyword(p, _handle(box.inputs[p])) for p in further if p in box.inputs]
    return _box_call(box, [*wires, *_settings(box)])


def _handle(wire: Wire) -> str:
    return f"ws[{literal(wire.box)}].output({literal(wire.plug)})"


def _box_call(box: Box, arguments: list[str]) -> str:
    if box.kind.startswith(CUSTOM):
        return _call("custom_box", [literal(_short(box.kind.removeprefix(CUSTOM))), *arguments])
    return _call(box.kind, arguments)


def _settings(box: Box) -> list[str]:
    return [_keyword(name, literal(value)) for name, value in _relative(box).items()]


def _with_renumbered_steps(boxes: Boxes, order: list[str]) -> Boxes:
    """Wizard steps name boxes by their ids, and the script's boxes are numbered afresh by kind."""
    made: Counter[str] = Counter()
    new_ids = {}
    for box_id in order:
        made[stem := id_stem(boxes[box_id].kind)] += 1
        new_ids[box_id] = f"{stem}_{made[stem]}"
    changed = dict(boxes)
    for box in boxes.values():
        if box.kind == "wizard_step" and isinstance(asked := box.parameters.get("ask"), list):
            parts = (str(name).rpartition(".") for name in asked)
            renamed = [new_ids.get(box_id, box_id) + dot + name for box_id, dot, name in parts]
            changed[box.id] = replace(box, parameters=box.parameters | {"ask": renamed})
    return changed


def _variables(box_ids: list[str]) -> dict[str, str]:
    names: dict[str, str] = {}
    taken = {"kb", "ws", *keyword.kwlist}
    for box_id in box_ids:
        name = re.sub(r"\W|^(?=\d)|^$", "_", box_id.lower(), flags=re.ASCII)
        while name in taken:
            name += "_"
        taken.add(names.setdefault(box_id, name))
    return names


def _short(path: str) -> str:
    return Path(os.path.relpath(path)).as_posix() if Path(path).is_relative_to(Path.cwd()) else path


def _relative(box: Box) -> dict[str, Any]:
    known = custom.box_type(box.kind).parameters
    return {
        name: known[name].kind.map_paths(value, _short) if name in known else value
        for name, value in box.parameters.items()
    }


def _keyword(name: str, value: str) -> str:
    plain = name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
    return f"{name}={value}" if plain else f"**{{{literal(name)}: {value}}}"


def literal(value: Any) -> str:
    if (template := template_in(value)) is not None:
        return f"kb.Parametric({literal(template)})"
    match value:
        case str() if "\n" in value and value.replace("\n", "").isprintable():
            return '"""' + value.replace("\\", "\\\\").replace('"', '\\"') + '"""'
        case str():
            return json.dumps(value, ensure_ascii=False) if value.isprintable() else repr(value)
        case list():
            return f"[{', '.join(map(literal, value))}]"
        case dict():
            return f"{{{', '.join(f'{literal(k)}: {literal(v)}' for k, v in value.items())}}}"
    return repr(value)


def _call(method: str, arguments: list[str]) -> str:
    line = f".{method}({', '.join(arguments)})"
    if len(line) + 4 <= LINE_LENGTH and "\n" not in line:
        return line
    return f".{method}(\n" + "".join(f"        {argument},\n" for argument in arguments) + "    )"


def _assignment(name: str, chain: list[str]) -> str:
    line = f"{name} = {''.join(chain)}"
    if len(line) <= LINE_LENGTH and "\n" not in line:
        return line
    return f"{name} = (\n    {chain[0]}" + "\n    ".join(chain[1:]) + "\n)"
