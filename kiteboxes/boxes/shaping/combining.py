"""Bringing attributes to one type so that they can be merged, without changing any value."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.literals import is_text
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.shaping.conversion import to_number
from kiteboxes.metagraph import Attribute
from kiteboxes.operations.broadcast import map_columns


def common_number(dtypes: Sequence[Any]) -> pl.DataType:
    if not all(dtype.is_integer() for dtype in dtypes):
        return pl.Float64()
    return pl.Int128() if {pl.UInt64(), pl.Int128()} & set(dtypes) else pl.Int64()


def in_one_type(attributes: Sequence[Attribute], name: str) -> list[Attribute]:
    """Numbers are widened, and one that would be rounded is an error that mentions `name`."""
    dtypes = list(dict.fromkeys(a.dtype for a in attributes if a.dtype != pl.Null)) or [pl.Null()]
    if len(dtypes) == 1:
        common = dtypes[0]
    elif all(dtype.is_numeric() for dtype in dtypes):
        common = common_number(dtypes)
    elif all(map(is_text, dtypes)):
        common = pl.String()
    else:
        raise KiteboxesError(
            f"{name!r} cannot combine the types {' and '.join(map(str, dtypes))}. "
            "Convert or rename one of them first."
        )
    return [_cast(attribute, common, name) for attribute in attributes]


def _cast(attribute: Attribute, dtype: pl.DataType, name: str) -> Attribute:
    if attribute.dtype == dtype:
        return attribute
    if attribute.dtype.is_numeric():
        return map_columns(to_number, dtype, attribute, dtype, name)
    return ops.derive(pl.col("value").cast(dtype), attribute.rows, value=attribute)


def first_defined(first: Attribute, second: Attribute, name: str) -> Attribute:
    """`first`, with its gaps filled from `second`, which may be a scalar."""
    first, second = in_one_type([first, second], name)
    return ops.derive(pl.coalesce("first", "second"), first.rows, first=first, second=second)
