"""The API reference, made from the signatures and docstrings in the source."""

import ast
import functools
import importlib
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "api.md"

CLASSES = ["Workspace", "Handle", "Graph", "Table", "Engine", "Job", "Parametric"]
MODULES = ["kiteboxes.boxes.declare", "kiteboxes.operations", "kiteboxes.metagraph"]
MADE_BY_US = ["Context", "Graph", "Handle"]
"""Users get objects of these classes and do not construct them."""

STABLE = {
    "kiteboxes": CLASSES,
    "Workspace": [
        "add", "boxes", "custom_box", "follow_code", "from_lynxkite", "load", "make_custom_box",
        "open", "overrides", "parameter", "path", "python_for", "redo", "reload", "remove",
        "restore", "save", "tidy", "to_python", "trust", "undo", "versions", "widget", "wire",
        "wizard",
    ],
    "Handle": [
        "box_id", "columns", "compute", "counts", "custom_box", "dropped", "explain", "head",
        "notes", "output", "parameters", "schema", "set", "state", "to_arrow", "to_dask",
        "to_igraph", "to_networkit", "to_networkx", "to_pandas", "to_polars", "widget",
    ],
    "Graph": [
        "directed", "edge_attributes", "edge_table", "edges", "filter_edges", "filter_vertices",
        "graph_attributes", "key", "segmentations", "vertex_attributes", "vertex_table",
        "vertices", "with_edge_attributes", "with_edges", "with_graph_attributes",
        "with_vertex_attributes",
    ],
    "Table": ["columns", "of", "rows", "schema", "select", "with_columns"],
    "Engine": ["count", "frame", "value"],
    "Job": ["cancel", "progress"],
    "kiteboxes.boxes.declare": [
        "Column", "Context", "EdgeAttribute", "FilePath", "GraphAttribute", "Name",
        "NumericEdgeAttribute", "NumericVertexAttribute", "Python", "Range", "SegmentationName",
        "Sql", "TextVertexAttribute", "VectorVertexAttribute", "VertexAttribute", "box",
    ],
    "Context": ["drop", "drop_edges", "files", "notes", "require_trust"],
    "kiteboxes.operations": [
        "Aggregator", "Groups", "aggregate", "concat", "derive", "explode", "gathered", "group",
        "invert", "isolated", "join", "look_up", "select", "slice_rows", "sort", "take",
        "take_table", "tally", "where",
    ],
    "kiteboxes.metagraph": [
        "Attribute", "EdgeBundle", "Operation", "Positions", "Scalar", "VertexSet", "operation",
    ],
    "Attribute": ["dtype", "rows"],
    "Positions": ["into"],
    "EdgeBundle": ["reversed", "rows", "source", "target"],
    "Operation": ["attribute", "lowers", "positions", "scalar", "table", "vertex_set"],
}  # fmt: skip
"""The names that we promise to keep, by their module or class."""

SETUP = """\
import polars as pl

import kiteboxes as kb
from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Context

ws = kb.Workspace()
graph = ws.create_example_graph()
people, edges = graph.state.vertex_table, graph.state.edges


def values(attribute):
    return ws.engine.frame(kb.Table.of(x=attribute))["x"].to_list()
"""

INTRODUCTION = f"""\
<!-- Made by docs/generate.py from the docstrings. Edit those, and run it again. -->
# API reference

The methods that add boxes are in the [box reference](boxes/README.md), and
[Extending](extending.md) shows how the parts for writing a box fit together.

A name marked **stable** keeps its meaning and its arguments. If one ever has to change, the
[changelog](../CHANGELOG.md) gives the upgrade step. The methods of boxes are stable too, and so are
the exceptions `kb.KiteboxesError`, `kb.BoxError` and `kb.Cancelled`, and `kb.DroppedRowsWarning`.
A name marked *provisional* may change in any release. What is not in the manual is internal.

The page has the classes of [kiteboxes](#kiteboxes), which is imported as `kb`, the annotations for
[declaring a box](#kiteboxesboxesdeclare), the [primitives](#kiteboxesoperations) that boxes are
composed of, and the [entities](#kiteboxesmetagraph) that those work on. Each example starts
from this:

```python
{SETUP}```
"""


def api_reference() -> str:
    parts = [INTRODUCTION.strip(), "## kiteboxes"]
    for name in CLASSES:
        parts += _entries("kiteboxes", name)
    for module in MODULES:
        parts += [f"## {module}", ast.get_docstring(_parsed(module)) or ""]
        exported = set(importlib.import_module(module).__all__) - set(CLASSES)
        for name in sorted(exported, key=lambda name: (name.lower(), name)):
            parts += _entries(module, name)
    return "\n\n".join(filter(None, parts)) + "\n"


def _entries(module: str, name: str) -> Iterator[str]:
    """A name, and if it is a class, those of its members that have a docstring."""
    home, node, docstring = _definition(module, name)
    yield from _entry("###", name, name in STABLE[module], node, docstring)
    if isinstance(node, ast.ClassDef):
        for member, (inner, text) in sorted(_members(home, node).items()):
            if text and not member.startswith("_"):
                is_stable = member in STABLE.get(name, [])
                yield from _entry("####", f"{name}.{member}", is_stable, inner, text)


def _entry(level: str, title: str, is_stable: bool, node: ast.stmt, text: str) -> list[str]:
    mark, signature = "**stable**" if is_stable else "*provisional*", _signature(node)
    return [f"{level} {title}", f"`{signature}` · {mark}" if signature else mark, _markdown(text)]


@functools.cache
def _parsed(module: str) -> ast.Module:
    path = ROOT.joinpath(*module.split("."))
    file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    return ast.parse(file.read_text("utf-8"))


def _definition(module: str, name: str) -> tuple[str, ast.stmt, str]:
    """Follows imports to the module that defines the name, with its statement and docstring."""
    tree = _parsed(module)
    if found := _defined(tree.body).get(name):
        return module, *found
    imports = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
    source = next(node for node in imports if name in [alias.name for alias in node.names])
    return _definition(source.module, name)


def _defined(body: list[ast.stmt]) -> dict[str, tuple[ast.stmt, str]]:
    """What the statements define. The docstring of a variable is the string that follows it."""
    found = {}
    for node, following in itertools.pairwise([*body, None]):
        match node:
            case ast.FunctionDef() | ast.ClassDef():
                found[node.name] = node, ast.get_docstring(node) or ""
            case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
                text = getattr(following.value, "value", "") if type(following) is ast.Expr else ""
                name = ast.unparse(target).removeprefix("self.")
                found[name] = node, re.sub(r"\n +", "\n", str(text)).strip()
    return found


def _members(module: str, node: ast.ClassDef) -> dict[str, tuple[ast.stmt, str]]:
    """The members of a class, with the attributes that its `__init__` sets."""
    members = _defined(node.body)
    if "__init__" in members:
        members = _defined(members["__init__"][0].body) | members
    for base in map(ast.unparse, node.bases):
        if base == "BaseWorkspace":
            members = _members(*_definition(module, base)[:2]) | members
    return members


def _signature(node: ast.stmt) -> str:
    match node:
        case ast.ClassDef():
            members = [inner for inner, _ in _defined(node.body).values()]
            init = next((m for m in members if getattr(m, "name", "") == "__init__"), None)
            fields = [ast.unparse(m) for m in members if isinstance(m, ast.AnnAssign)]
            arguments = _arguments(init) if init else ", ".join(fields)
            return f"{node.name}({arguments})" if arguments and node.name not in MADE_BY_US else ""
        case ast.FunctionDef() if "property" in map(ast.unparse, node.decorator_list):
            return f"{node.name}: {ast.unparse(node.returns)}"
        case ast.FunctionDef():
            return f"{node.name}({_arguments(node)}) -> {ast.unparse(node.returns)}"
        case ast.AnnAssign():
            name = ast.unparse(node.target).removeprefix("self.")
            return f"{name}: {ast.unparse(node.annotation)}"
    return ast.unparse(node) if "Annotated[str" in ast.unparse(node) else ""


def _arguments(function: ast.FunctionDef) -> str:
    """Without the first argument where callers do not pass that."""
    written = ast.unparse(function.args).replace("=", " = ")
    return re.sub(r"^(self|cls|op: Operation)\b(, /)?(, )?", "", written)


def _markdown(docstring: str) -> str:
    paragraphs = []
    for paragraph in docstring.split("\n\n"):
        if paragraph.startswith(">>>"):
            paragraph = f"```pycon\n{paragraph}\n```"
        elif paragraph.startswith("Args:"):
            items = re.sub(r"\n {8}", " ", paragraph.removeprefix("Args:"))
            paragraph = re.sub(r"\n {4}(\w+):", r"\n- `\1`:", items).strip()
        paragraphs.append(paragraph)
    return "\n\n".join(paragraphs)
