"""The quick way through an edge list of plain numbers: straight to Polars' CSV reader."""

import re

import polars as pl

from kiteboxes.io.byte_scans import count_codes
from kiteboxes.io.graph_text.dialect import BLANKS, WEIGHT, Dialect
from kiteboxes.io.graph_text.records import ATTRIBUTE, DST, NO_VERTICES, SRC, Records
from kiteboxes.io.tables.type_inference import EXACT_BELOW


def read_clean_edges(chunk: bytes, dialect: Dialect) -> Records | None:
    """None if there is anything in the chunk that needs a closer look."""
    separator = dialect.separator
    if separator == BLANKS and b"\t" in chunk:
        separator = "\t"
    if not separator.isascii() or _respells_an_integer(chunk, separator):
        return None
    names = [SRC, DST, *(ATTRIBUTE + name for name in dialect.fields)]
    schema: dict[str, pl.DataType] = dict.fromkeys(names, pl.Int64())
    if WEIGHT in dialect.fields and b"." in chunk:
        schema[ATTRIBUTE + WEIGHT] = pl.Float64()
    try:
        edges = pl.read_csv(
            chunk, has_header=False, separator=separator, quote_char=None, schema=schema
        )
    except pl.exceptions.PolarsError:
        return None
    if any(column.has_nulls() or _is_inexact(column) for column in edges):
        return None
    return Records(edges.height, edges, NO_VERTICES)


def _is_inexact(column: pl.Series) -> bool:
    """Whether it has NaN, or a number that may have been rounded from an integer."""
    return column.dtype.is_float() and not (column.abs() < EXACT_BELOW).all()


def _respells_an_integer(chunk: bytes, separator: str) -> bool:
    """Whether a field is like `007`, `+7` or `-0`, which Polars would read as 7 or 0."""
    negative = b"-" in chunk
    if negative and re.search(rb"-0(?![.0-9])", chunk):
        return True
    return count_codes(chunk, separator, negative) > 0
