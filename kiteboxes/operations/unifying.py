"""Bringing attributes to one type so that they can be merged, without changing any value."""

from collections.abc import Sequence

import polars as pl

from kiteboxes.kernels.columns.dtypes import cast_exactly, require_common_dtype
from kiteboxes.metagraph import Attribute, Table
from kiteboxes.operations.expressions import derive
from kiteboxes.operations.per_partition import map_columns
from kiteboxes.operations.rows import concat, concat_rows


def in_one_type(attributes: Sequence[Attribute], name: str) -> list[Attribute]:
    """The attributes in their common type. Errors call them `name`.

    Types of different kinds are refused at once, and a value that would change when it is computed.
    """
    common = require_common_dtype((attribute.dtype for attribute in attributes), name)
    return [exactly_as(attribute, common, name) for attribute in attributes]


def exactly_as(attribute: Attribute, dtype: pl.DataType, name: str) -> Attribute:
    """The attribute as `dtype`. Computing it fails if that would change a value."""
    if attribute.dtype == dtype:
        return attribute
    return map_columns(cast_exactly, dtype, attribute, dtype, name)


def first_defined(first: Attribute, second: Attribute, name: str) -> Attribute:
    """`first`, with its gaps filled from `second`, which may be a scalar."""
    first, second = in_one_type([first, second], name)
    return derive(pl.coalesce("first", "second"), first.rows, first=first, second=second)


def concat_tables(tables: Sequence[Table]) -> Table:
    """The rows of each table in turn, with null in the columns that only other tables have."""
    columns = {}
    for name in dict.fromkeys(name for table in tables for name in table.columns):
        parts = [t.columns.get(name) or derive(pl.lit(None), t.rows) for t in tables]
        columns[name] = concat(in_one_type(parts, name))
    return Table(concat_rows([table.rows for table in tables]), columns)
