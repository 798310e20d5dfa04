"""Declarations of what a user's code reads and writes, such as `vs.x: float`, in any language."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import polars as pl

from kiteboxes.errors import KiteboxesError, errors_about, no_such
from kiteboxes.kernels.user_code.python_box import FRAMES, SCALARS

Schemas = dict[str, dict[str, pl.DataType]]
"""For each variable, such as `vs`, the types of its columns."""
Columns = Mapping[str, list[str]]
Members = set[tuple[str, str]]
"""Pairs of a variable and a name, such as ("vs", "x")."""


def split_outputs(declarations: Sequence[str], example: str) -> list[tuple[str, str, str]]:
    """The variable, the name and the type's name in each."""
    split = [declaration.rpartition(":") for declaration in declarations]
    return [(*_name(name, example), kind.strip()) for name, _, kind in split]


def schemas_of(typed: Iterable[tuple[str, str, str]], types: Mapping[str, pl.DataType]) -> Schemas:
    schemas: Schemas = {}
    for variable, name, kind in typed:
        with errors_about(f"For {variable}.{name}"):
            if kind not in types:
                raise no_such("type", kind, types)
        schemas.setdefault(variable, {})[name] = types[kind]
    return schemas


def inputs_of(
    declarations: Sequence[str], columns: Columns, used: Callable[[Columns], Members]
) -> Columns:
    """The inputs: those declared like `vs.x`, or else those that the code may use."""
    wanted = {_name(declaration, "vs.x") for declaration in declarations}
    for variable, name in wanted:
        if name not in columns.get(variable, []):
            choices = [f"{v}.{n}" for v, names in columns.items() for n in names]
            raise no_such("input", f"{variable}.{name}", choices)
    if not declarations:
        wanted = used(columns)
    return {v: [n for n in names if (v, n) in wanted] for v, names in columns.items()}


def _name(declaration: str, example: str) -> tuple[str, str]:
    variable, _, name = declaration.strip().partition(".")
    if variable not in (*FRAMES, SCALARS) or not name:
        raise KiteboxesError(
            f"A declaration looks like `{example}`, with vs, es, df or {SCALARS} before the dot."
        )
    return variable, name
