"""Calling a kernel from within a Polars expression, on one batch of rows at a time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from kiteboxes.errors import KiteboxesError


class RowError(KiteboxesError):
    """A kernel's error. The expression that Polars appends to its message is cut off."""

    def __init__(self, message: str) -> None:
        super().__init__(message.partition("\n\n")[0])


@dataclass(frozen=True)
class _Call:
    """A kernel with its settings. Unlike a closure, it gives the expression a stable id."""

    kernel: Callable[..., pl.Series]
    dtype: Any
    settings: Mapping[str, Any]

    def __call__(self, inputs: Sequence[pl.Series], **_: Any) -> pl.Series:
        [rows] = inputs
        if rows.is_empty():
            return pl.Series(dtype=self.dtype)
        try:
            columns = [column.alias("") for column in rows.struct.unnest()]
            return self.kernel(*columns, **self.settings)
        except KiteboxesError as error:
            raise RowError(str(error)) from None


def call(kernel: Callable[..., pl.Series], dtype: Any, /, *of: pl.Expr, **settings: Any) -> pl.Expr:
    """`kernel(*of, **settings)`. It gets equally long columns, and treats each row on its own."""
    # Given several inputs in an aggregation, Polars may call the kernel once for each group.
    rows = pl.struct(column.alias(str(i)) for i, column in enumerate(of))
    return pl.map_batches([rows], _Call(kernel, dtype, settings), dtype, is_elementwise=True)


def first_of(column: pl.Series, *others: pl.Series) -> pl.Series:
    """Through `call`, this makes a constant as long as the other columns."""
    return column


def where(condition: pl.Series, then: Any, otherwise: Any = None) -> pl.Series:
    return pl.select(pl.when(condition).then(pl.lit(then)).otherwise(pl.lit(otherwise))).to_series()
