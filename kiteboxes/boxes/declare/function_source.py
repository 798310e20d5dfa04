"""The kind of parameter that takes Python code, or a function that it keeps as code.

A function is written out with the imports, constants and helper functions that it uses. So a saved
workspace holds all of it in readable form, and a change to any of it is a new recipe.
"""

import ast
import dis
import inspect
import re
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from kiteboxes.boxes.declare.kinds import Inputs, Json, Text
from kiteboxes.errors import KiteboxesError


@dataclass(frozen=True)
class FunctionSource(Text):
    """Unlike `Code`, this may be left empty, so the box itself must call `require_trust`."""

    def to_json(self, value: Any, objects: dict[str, Any]) -> Json:
        if isinstance(value, str):
            return textwrap.dedent(value)
        if not isinstance(value, FunctionType):
            raise KiteboxesError(f"It must be a function or code, not a {type(value).__name__}.")
        name = value.__name__ if value.__name__.isidentifier() else "function"
        statements: dict[str, str] = {}
        _write_function(name, value, statements)
        return "\n".join(statements.values()).strip() + "\n"

    def form(self, inputs: Inputs) -> dict[str, Json]:
        return {"kind": "code", "language": "python"}


def _write_function(name: str, function: FunctionType, statements: dict[str, str]) -> None:
    """Adds the statement that defines `name`, after those for the names that it uses."""
    statements[name] = ""  # Reserves the name, in case the function is recursive.
    node, source = _definition(function)
    code, cells = function.__code__, function.__closure__ or ()
    enclosed = {n: cell.cell_contents for n, cell in zip(code.co_freevars, cells, strict=True)}
    visible = function.__globals__ | enclosed
    defaults = [*node.args.defaults, *filter(None, node.args.kw_defaults)]
    values = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    for default, value in zip(defaults, values, strict=True):
        if isinstance(default, ast.Name):  # The name may have been reassigned since.
            visible[default.id] = value
    in_defaults = [n.id for d in defaults for n in ast.walk(d) if isinstance(n, ast.Name)]
    for used in [*_global_names(code), *enclosed, *in_defaults]:
        if used in visible and used not in statements:
            _write_value(used, visible[used], function, statements)
    del statements[name]
    if isinstance(node, ast.Lambda):
        source = f"def {name}({ast.unparse(node.args)}):\n    return {ast.unparse(node.body)}"
    elif node.name != name:
        source += f"\n{name} = {node.name}"
    statements[name] = f"\n{source}\n"


def _write_value(name: str, value: Any, user: FunctionType, statements: dict[str, str]) -> None:
    home, own_name = getattr(value, "__module__", None), getattr(value, "__name__", "")
    if isinstance(value, FunctionType) and value.__globals__ is user.__globals__:
        _write_function(name, value, statements)
    elif isinstance(value, ModuleType):
        statements[name] = f"import {own_name}{f' as {name}' * (own_name != name)}"
        for attribute in user.__code__.co_names:  # After `import a.b`, the name is only `a`.
            if (inner := f"{own_name}.{attribute}") in sys.modules:
                statements[inner] = f"__import__({inner!r})"
    elif home != user.__module__ and getattr(sys.modules.get(home or ""), own_name, ()) is value:
        statements[name] = f"from {home} import {own_name}{f' as {name}' * (own_name != name)}"
    elif isinstance(value, re.Pattern):
        statements[name] = f"{name} = __import__('re').compile({value.pattern!r}, {value.flags})"
    elif isinstance(value, Path):
        statements[name] = f"{name} = __import__('pathlib').Path({str(value)!r})"
    else:
        statements[name] = f"{name} = {_literal(name, value)}"


def _literal(name: str, value: Any) -> str:
    if isinstance(value, set | frozenset) and value:  # Its order differs between processes.
        return "{" + ", ".join(sorted(_literal(name, item) for item in value)) + "}"
    try:
        if ast.literal_eval(text := repr(value)) == value:
            return text
    except (ValueError, SyntaxError, TypeError):
        pass
    raise KiteboxesError(
        f"The function uses {name!r}, a {type(value).__name__}, which cannot be saved with it. "
        "Make it inside the function, or use plain values, lists, sets and dicts."
    )


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (i.argval for i in dis.get_instructions(code) if i.opname == "LOAD_GLOBAL")
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _global_names(inner)


def _definition(function: FunctionType) -> tuple[ast.FunctionDef | ast.Lambda, str]:
    code = function.__code__
    try:
        text = "".join(inspect.findsource(code)[0])
        nodes = list(ast.walk(ast.parse(text)))
    except (OSError, SyntaxError):
        nodes = []
    kind = ast.Lambda if code.co_name == "<lambda>" else ast.FunctionDef
    found = [n for n in nodes if isinstance(n, kind) and n.lineno == code.co_firstlineno]
    if len(found) != 1 or not isinstance(node := found[0], ast.FunctionDef | ast.Lambda):
        raise KiteboxesError(
            f"The source of {function.__name__} cannot be found. Define it with a plain `def`, "
            "without decorators, in a notebook or a file, or pass its code as text."
        )
    # An indented definition is printed anew, since dedenting would alter its multi-line strings.
    return node, ast.unparse(node) if node.col_offset else ast.get_source_segment(text, node) or ""
