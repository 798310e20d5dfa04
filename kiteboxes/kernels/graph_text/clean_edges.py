"""The quick way through an edge list of plain numbers: straight to Polars' CSV reader."""

import numpy as np
import polars as pl

from kiteboxes.kernels.graph_text.dialect import BLANKS, WEIGHT, Dialect
from kiteboxes.kernels.graph_text.records import ATTRIBUTE, DST, NO_VERTICES, SRC, Records

_PLUS, _MINUS, _POINT, _ZERO = b"+-.0"


def read_clean_edges(chunk: bytes, dialect: Dialect) -> Records | None:
    """None if there is anything in the chunk that needs a closer look."""
    separator = dialect.separator
    if separator == BLANKS and b"\t" in chunk:
        separator = "\t"
    if not separator.isascii() or _respells_an_integer(chunk, ord(separator)):
        return None
    integers = dict.fromkeys([SRC, DST, *(ATTRIBUTE + name for name in dialect.fields)], pl.Int64)
    weighted = [integers | {ATTRIBUTE + WEIGHT: pl.Float64}] if WEIGHT in dialect.fields else []
    for schema in weighted if b"." in chunk else [integers]:
        try:
            edges = pl.read_csv(
                chunk, has_header=False, separator=separator, quote_char=None, schema=schema
            )
        except pl.exceptions.PolarsError:
            return None
        if not any(column.has_nulls() or _has_nan(column) for column in edges):
            return Records(edges.height, edges, NO_VERTICES)
    return None


def _has_nan(column: pl.Series) -> bool:
    return column.dtype.is_float() and column.is_nan().any()


def _respells_an_integer(chunk: bytes, separator: int) -> bool:
    """Whether a field begins like `007`, `+7` or `-0`, which Polars would read as 7 or 0."""
    data = np.frombuffer(chunk, np.uint8)
    before = data[:-1]
    begins = before <= ord(" ")
    if separator > ord(" "):
        begins |= before == separator
    begins &= data[1:] - np.uint8(_PLUS) <= _ZERO - _PLUS
    starts = np.r_[0, np.flatnonzero(begins) + 1]
    first, second, third = (data.take(starts + i, mode="clip") for i in range(3))
    padded = (first == _ZERO) & (second - np.uint8(_ZERO) <= 9)
    signed = (first == _PLUS) | (first == _MINUS) & (second == _ZERO) & (third != _POINT)
    return bool((padded | signed).any())
