"""The tables and facts in which an import hands a typed graph to its box."""

from collections.abc import Sequence
from typing import Protocol

import msgspec
import polars as pl

from kiteboxes.io.graph_csv.rows import TypeName
from kiteboxes.io.graphs.values import require_cells

ATTRIBUTE = ":"
"""It is put before the names of attributes, so that none is `src`, `dst` or `type`."""


class Rows(Protocol):
    """Some of the vertices, or some of the edges."""

    attributes: dict[str, pl.Series]

    def __len__(self) -> int: ...
    def type_names(self) -> pl.Series: ...


class Member(msgspec.Struct):
    """A type, as one `Rows` has it."""

    name: TypeName
    attributes: list[str]
    key: str | None
    ends: list[tuple[TypeName, TypeName]] | None


class Facts(msgspec.Struct):
    """The types in each table. A new table begins where an attribute changes its dtype."""

    vertices: dict[str, list[Member]]
    edges: dict[str, list[Member]]
    separate_keys: bool


def runs(tables: Sequence[Rows]) -> list[list[int]]:
    """The indexes, cut wherever an attribute changes its dtype."""
    runs: list[list[int]] = []
    schema: dict[str, pl.DataType] = {}
    for index, rows in enumerate(tables):
        own = {name: column.dtype for name, column in rows.attributes.items()}
        if not runs or any(schema.get(name, dtype) != dtype for name, dtype in own.items()):
            runs.append([])
            schema = {}
        runs[-1].append(index)
        schema |= own
    return runs


def table_of(run: Sequence[Rows]) -> pl.DataFrame:
    names = {name for rows in run for name in rows.attributes}
    require_cells(len(names), sum(map(len, run)))
    frames = [
        pl.DataFrame(
            {ATTRIBUTE + name: column for name, column in rows.attributes.items()}
            | {"type": rows.type_names()}
        )
        for rows in run
    ]
    return pl.concat(frames, how="diagonal")
