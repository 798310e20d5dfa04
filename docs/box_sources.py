"""Finds the code that computes a box, by following the names that the box's function uses.

A box only plans. It calls operations, and hands some of them a kernel to run later. So the kernels
are the functions that it names without calling them, and the vertex programs and file writers that
it makes.
"""

import ast
import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from kiteboxes.boxes.declare.box_type import BoxType

ROOT = Path(__file__).parents[1]
GENERIC = "kernels.columns", "kernels.sql", "operations.key_spellings", "query"
"""These work on any columns, for many boxes, so their insides tell nothing about one box."""
SUPPORTING = "kernels.programs", "kernels.graph", "kernels.columns.parts"
"""Their functions check inputs, move columns or run any vertex program. None computes a box."""


class Definition(NamedTuple):
    """A function, class or constant at the top level of a module."""

    module: str
    name: str

    @property
    def path(self) -> Path:
        return _path(self.module)

    @property
    def node(self) -> ast.stmt:
        return top_level(self.module)[self.name]

    def lies_in(self, *packages: str) -> bool:
        return f"{self.module}.".startswith(tuple(f"kiteboxes.{name}." for name in packages))


class Sources(NamedTuple):
    declared: Definition
    kernels: list[Definition]
    operations: list[Definition]


def sources(box: BoxType) -> Sources:
    declared = Definition(box.function.__module__, box.id)
    own = reached(declared, _beside(declared))
    planning = reached(declared, _plans)
    named = _kernels(planning)
    operations = [op for op in _operations(own if named else planning) if op not in named]
    # Some operations choose their kernel themselves. If the box names its own kernel, they mostly
    # just run that one, and only a vertex program among theirs is worth a link.
    specific = [op for op in operations if not op.lies_in(*GENERIC)]
    inside = _kernels([helper for op in specific for helper in reached(op, _beside(op))])
    chosen = [
        k for k in inside if k.lies_in("kernels.programs") or not (named or k.lies_in(*GENERIC))
    ]
    readers = [kernel for kernel in named if kernel.lies_in("operations.imports")]
    reading = _kernels([helper for each in readers for helper in reached(each, _beside(each))])
    reading = [kernel for kernel in reading if kernel.lies_in("io")]
    return Sources(declared, list(dict.fromkeys([*named, *reading, *chosen])), operations)


def _beside(definition: Definition) -> Callable[[Definition], bool]:
    return lambda other: other.module == definition.module


def _plans(used: Definition) -> bool:
    """Whether it is a helper of boxes. The classes of states are not, as any box may make one."""
    return used.lies_in("boxes") or (
        used.lies_in("state") and not isinstance(used.node, ast.ClassDef)
    )


def _kernels(users: list[Definition]) -> list[Definition]:
    def is_kernel(used: Definition, called: bool) -> bool:
        if isinstance(used.node, ast.ClassDef):
            extends_ours = any(_resolve(used.module, ast.unparse(b)) for b in used.node.bases)
            return called and extends_ours and used.lies_in("kernels.programs", "io.tables.writers")
        # An algorithm that is called while planning gives an expression, which runs later.
        is_deferred = not called or used.lies_in("kernels.algorithms")
        runs_later = isinstance(used.node, ast.FunctionDef) and is_deferred
        is_specific = not used.lies_in(*SUPPORTING)
        return runs_later and is_specific and used.lies_in("kernels", "io", "operations.imports")

    found = (
        used for user in users for used, called in uses(user).items() if is_kernel(used, called)
    )
    return list(dict.fromkeys(found))


def _operations(users: list[Definition]) -> list[Definition]:
    found = (used for user in users for used in uses(user) if used.lies_in("operations", "query"))
    return list(dict.fromkeys(found))


def reached(start: Definition, follows: Callable[[Definition], bool]) -> list[Definition]:
    """The start, and all that it leads to through definitions to follow. The nearest come first."""
    found = [start]
    for user in found:
        found += [used for used in uses(user) if used not in found and follows(used)]
    return found


@functools.cache
def uses(user: Definition) -> dict[Definition, bool]:
    """The definitions that it names, and whether it calls each. Annotations do not count."""
    node = user.node
    body = node.body if isinstance(node, ast.FunctionDef) else [node]
    nodes = [inner for statement in body for inner in _walk(statement)]
    callees = {id(call.func) for call in nodes if isinstance(call, ast.Call)}
    names = [name for name in nodes if isinstance(name, ast.Name | ast.Attribute)]
    return {
        used: id(name) in callees
        for name in names
        if (used := _resolve(user.module, ast.unparse(name)))
    }


def _walk(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for field, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and field not in ("annotation", "returns"):
                yield from _walk(child)


def _resolve(module: str, dotted: str) -> Definition | None:
    """Where a name such as `ops.take` is defined, or None if it is no definition of ours."""
    name, _, rest = dotted.partition(".")
    node = top_level(module).get(name)
    if isinstance(node, ast.Import):
        return None
    if not isinstance(node, ast.ImportFrom):
        return Definition(module, name) if node and not rest else None
    [original] = (alias.name for alias in node.names if (alias.asname or alias.name) == name)
    if _path(f"{node.module}.{original}").exists():
        return _resolve(f"{node.module}.{original}", rest)
    return _resolve(str(node.module), f"{original}.{rest}".rstrip("."))


@functools.cache
def top_level(module: str) -> dict[str, ast.stmt]:
    """The statement that defines or imports each name. It is empty for other people's modules."""
    path, found = _path(module), {}
    tree = ast.parse(path.read_text("utf-8") if path.exists() else "")
    late = [
        n for n in ast.walk(tree) if isinstance(n, ast.ImportFrom) and _path(str(n.module)).exists()
    ]
    for node in [*late, *tree.body]:
        match node:
            case ast.ImportFrom(names=aliases) | ast.Import(names=aliases):
                found |= {alias.asname or alias.name: node for alias in aliases}
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                found[name] = node
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                found[name] = node
    return found


def _path(module: str) -> Path:
    path = ROOT.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
