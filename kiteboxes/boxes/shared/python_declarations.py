"""What Python code reads and writes, found without running it."""

import ast
from collections.abc import Sequence

import polars as pl

from kiteboxes.boxes.shared.code_declarations import (
    Columns,
    Members,
    Schemas,
    schemas_of,
    split_outputs,
)
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.user_code.python_box import member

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
    return schemas_of(split_outputs(declarations, "vs.x: float") or typed, TYPES)


def used(tree: ast.Module, columns: Columns) -> Members:
    """Any use of a frame as a whole, such as `vs.groupby(...)`, needs all its columns."""
    found = set()
    for parent in ast.walk(tree):
        for node in ast.iter_child_nodes(parent):
            if not isinstance(node, ast.Name) or node.id not in columns:
                continue
            named = member(parent)
            if named and named[1] in columns[node.id]:
                found.add(named)
            elif not _needs_no_columns(parent):
                found |= {(node.id, name) for name in columns[node.id]}
    return found


def _needs_no_columns(use: ast.AST) -> bool:
    match use:
        case ast.Call(ast.Name("len")) | ast.Attribute(attr="index"):
            return True
        case ast.Attribute(ctx=ast.Store()) | ast.Subscript(slice=ast.Constant()):
            return True
    return False
