"""What Python code reads and writes, found without running it."""

import ast
from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from kiteboxes.errors import KiteboxesError, no_such
from kiteboxes.kernels.user_code.python_box import FRAMES, SCALARS, member

Schemas = dict[str, dict[str, pl.DataType]]
"""For each variable, such as `vs`, the types of its columns."""

_ITEMS: dict[str, pl.DataType] = {
    "float": pl.Float64(),
    "int": pl.Int64(),
    "str": pl.String(),
    "bool": pl.Boolean(),
}
TYPES: dict[str, pl.DataType] = {
    **_ITEMS,
    "np.ndarray": pl.List(pl.Float64),
    **{f"list[{name}]": pl.List(dtype) for name, dtype in _ITEMS.items()},
    "date": pl.Date(),
    "datetime": pl.Datetime("us"),
}


def parse(code: str) -> ast.Module:
    try:
        return ast.parse(code)
    except SyntaxError as error:
        line = (error.text or "").strip()
        raise KiteboxesError(f"SyntaxError: {error.msg}\nLine {error.lineno}: {line}") from None


def outputs_of(tree: ast.Module, declarations: Sequence[str]) -> Schemas:
    """The outputs: those declared like `vs.x: float`, or else those annotated in the code."""
    typed = [
        (*named, ast.unparse(node.annotation))
        for node in sorted(ast.walk(tree), key=lambda node: getattr(node, "lineno", 0))
        if isinstance(node, ast.AnnAssign) and (named := member(node.target))
    ]
    if declarations:
        split = [declaration.rpartition(":") for declaration in declarations]
        typed = [(*_name(name, "vs.x: float"), kind.strip()) for name, _, kind in split]
    schemas: Schemas = {}
    for variable, name, kind in typed:
        if kind not in TYPES:
            raise KiteboxesError(f"For {variable}.{name}: {no_such('type', kind, TYPES)}")
        schemas.setdefault(variable, {})[name] = TYPES[kind]
    return schemas


def inputs_of(
    tree: ast.Module, declarations: Sequence[str], available: Mapping[str, Iterable[str]]
) -> dict[str, list[str]]:
    """The inputs: those declared like `vs.x`, or else those that the code may use."""
    columns = {variable: list(names) for variable, names in available.items()}
    wanted = {_name(declaration, "vs.x") for declaration in declarations}
    for variable, name in wanted:
        if name not in columns.get(variable, []):
            choices = [f"{v}.{n}" for v, names in columns.items() for n in names]
            raise no_such("input", f"{variable}.{name}", choices)
    if not declarations:
        wanted = _used(tree, columns)
    return {v: [n for n in names if (v, n) in wanted] for v, names in columns.items()}


def _used(tree: ast.Module, columns: Mapping[str, list[str]]) -> set[tuple[str, str]]:
    """Any use of a frame as a whole, such as `vs.groupby(...)`, needs all its columns."""
    used = set()
    for parent in ast.walk(tree):
        for node in ast.iter_child_nodes(parent):
            if not isinstance(node, ast.Name) or node.id not in columns:
                continue
            named = member(parent)
            if named and named[1] in columns[node.id]:
                used.add(named)
            elif not _needs_no_columns(parent):
                used |= {(node.id, name) for name in columns[node.id]}
    return used


def _needs_no_columns(use: ast.AST) -> bool:
    match use:
        case ast.Call(ast.Name("len")) | ast.Attribute(attr="index"):
            return True
        case ast.Attribute(ctx=ast.Store()) | ast.Subscript(slice=ast.Constant()):
            return True
    return False


def _name(declaration: str, example: str) -> tuple[str, str]:
    variable, _, name = declaration.strip().partition(".")
    if variable not in (*FRAMES, SCALARS) or not name:
        raise KiteboxesError(
            f"A declaration looks like `{example}`, with vs, es, df or {SCALARS} before the dot."
        )
    return variable, name
