"""Writes the box reference, the API reference and the type stub of the boxes' methods."""

import json
import re
from pathlib import Path

from docs import api_reference
from docs.box_libraries import is_sharded, libraries
from docs.box_sources import ROOT, Definition, sources
from kiteboxes.boxes.declare import Category, Choice, Inputs, Range, computed_by
from kiteboxes.boxes.declare.box_type import APPLY_TO, BoxType
from kiteboxes.boxes.declare.catalogue import catalogue
from kiteboxes.boxes.declare.computed_by import about_computing
from kiteboxes.boxes.declare.kinds import Checkbox, Code, File, Kind, Many, Pairs
from kiteboxes.boxes.declare.signature import REQUIRED
from kiteboxes.state import Segmentation
from kiteboxes.workspace import methods

MADE_BY = "Made by docs/generate.py from the box declarations. Edit those, and run it again."
INTRODUCTION = """\
Each box's entry links the file that declares it and the files that compute it. A box that "runs
partitioned" or "sharded" spreads its work over the workers of a cluster. Rows that a box "reports"
as left out are counted on the box, and `dropped()` on its handle lists them.
"""


def generated() -> dict[Path, str]:
    ours = [box for box in catalogue().values() if box.function.__module__.startswith("kiteboxes.")]
    ours.sort(key=lambda box: box.title.lower())
    files = {ROOT / "kiteboxes" / "workspace" / "box_methods.pyi": _stub(ours)}
    files[computed_by.PATH] = _computed_by(ours)
    index = [f"<!-- {MADE_BY} -->\n# Boxes\n", INTRODUCTION, "| Category | Boxes |\n|---|---|"]
    for category in Category:
        if boxes := [box for box in ours if box.category == category]:
            name = "-".join(category.lower().replace(",", "").split()) + ".md"
            titles = ", ".join(f"[{box.title}]({name}#{_anchor(box.title)})" for box in boxes)
            index.append(f"| [{category}]({name}) | {titles} |")
            page = "\n\n".join([f"<!-- {MADE_BY} -->\n# {category}", *map(_section, boxes)])
            files[ROOT / "docs" / "boxes" / name] = page + "\n"
    files[ROOT / "docs" / "boxes" / "README.md"] = "\n".join(index) + "\n"
    files[api_reference.PAGE] = api_reference.api_reference()
    return files


def _computed_by(boxes: list[BoxType]) -> str:
    facts = {box.id: {"libraries": libraries(box), "sharded": is_sharded(box)} for box in boxes}
    return "{\n" + ",\n".join(f'"{id_}": {json.dumps(f)}' for id_, f in facts.items()) + "\n}\n"


def _anchor(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def _section(box: BoxType) -> str:
    prose, helps = box.described
    inputs = [
        f"`{plug.name}`" + " (a segmentation)" * (plug.types == (Segmentation,))
        for plug in box.inputs.values()
    ]
    outputs = ", ".join(f"`{name}`" for name in box.outputs) or "none"
    parts = [
        f"## {box.title}",
        f"`{box.id}` · in: {', '.join(inputs) or 'none'} · out: {outputs}",
        prose,
        _source_links(box),
    ]
    rows = [
        [
            f"`{p.name}`",
            _values(p.kind),
            "required" if p.default is REQUIRED else _default(p.default),
            helps.get(p.name, ""),
        ]
        for p in box.parameters.values()
        if not p.name.startswith(APPLY_TO)
    ]
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows]
    table = "\n".join(["| Parameter | Values | Default | Meaning |", "|---|---|---|---|", *lines])
    return "\n\n".join([*parts, table] if rows else parts)


def _source_links(box: BoxType) -> str:
    declared, kernels, operations = sources(box)
    computed = about_computing(libraries(box), is_sharded(box))
    where = f"{computed} Declared in {_link(declared.path)}.".strip()
    if kernels:
        through = f", through {_links(operations)}" if operations else ""
        return f"{where} Its code is in {_links(kernels)}{through}."
    if operations:
        return f"{where} It has no kernel of its own, and is composed of {_links(operations)}."
    return f"{where} It needs no computation."


def _links(definitions: list[Definition]) -> str:
    """Links each file once, with the names that the box uses in it."""
    names: dict[Path, list[str]] = {}
    for definition in definitions:
        names.setdefault(definition.path, []).append(f"`{definition.name}`")
    return ", ".join(f"{_link(path)} ({', '.join(used)})" for path, used in names.items())


def _link(path: Path) -> str:
    inside = path.relative_to(ROOT / "kiteboxes").as_posix()
    return f"[{inside}](../../kiteboxes/{inside})"


def _default(value: object) -> str:
    return "" if value in (None, "", [], {}) or "\n" in str(value) else f"`{value}`"


def _values(kind: Kind) -> str:
    match kind:
        case Choice(noun="choice"):
            return ", ".join(f"`{option}`" for option in kind.options(Inputs({})))
        case Choice():
            return kind.noun
        case Many():
            return f"list of {_values(kind.item)}"
        case Pairs():
            return f"{_values(kind.key)} → {_values(kind.value)}"
        case Range():
            return str(kind)
        case Code():
            return kind.language
    return {Checkbox: "true or false", File: "path"}.get(type(kind), getattr(kind, "noun", "text"))


def _stub(boxes: list[BoxType]) -> str:
    def method(box: BoxType) -> str:
        summary = " ".join(box.help[0].partition("\n\n")[0].split()).replace("\\", "\\\\")
        return f'    def {box.id}{methods.signature(box)}:\n        """{summary} """\n'

    starting = [box for box in boxes if all(plug.optional for plug in box.inputs.values())]
    return "".join(
        [
            f"# {MADE_BY}\n",
            "from os import PathLike\nfrom typing import Any, Literal\n\n",
            "from kiteboxes.workspace.handle import Handle\n\n",
            "class WorkspaceBoxes:\n",
            *map(method, starting),
            "\nclass HandleBoxes:\n",
            *(method(box) for box in boxes if box.inputs),
        ]
    )


if __name__ == "__main__":
    for path, content in generated().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(content, "utf-8")
