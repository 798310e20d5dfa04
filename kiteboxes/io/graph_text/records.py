"""The vertices and edges of each block of a file, and the types that all blocks share."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple, cast

import polars as pl

from kiteboxes.io.delimited import LINE, BadLine
from kiteboxes.io.tables.type_inference import INTEGER, NOTHING, NUMBER, TEXT, first_fit
from kiteboxes.io.text_files import Block
from kiteboxes.kernels.columns.dtypes import cast_exactly, common_dtype
from kiteboxes.runtime.placement import frugal
from kiteboxes.runtime.scratch import set_aside

IdType = Literal["auto", "integer", "text"]

SRC, DST, ID, FILE = "src", "dst", "id", "file"
ATTRIBUTE = "attribute "
"""The prefix of the user's columns, so that their names cannot clash with ours."""


NO_EDGES = pl.DataFrame(schema={SRC: pl.Int64, DST: pl.Int64})
NO_VERTICES = pl.DataFrame(schema={ID: pl.Int64, LINE: pl.Int64})


class Records(NamedTuple):
    """What one chunk holds. Line numbers count from the chunk's start.

    It is a tuple, so that Dask and the scratch files find its frames.
    """

    lines: int
    edges: pl.DataFrame
    vertices: pl.DataFrame
    comments: int = 0
    text_id: tuple[int, str] | None = None
    """The line and the text of the first id that is not an integer."""
    untyped: bool = False
    """Whether its attributes of text become numbers, if those of all blocks can."""
    bad_line: tuple[int, str] | None = None
    has_negative_id: bool = False


def parse_block(block: Block, parse: Callable[[bytes, bool], Records]) -> list[Records]:
    """Stops at the first bad line. `parse` is told whether its chunk begins the file."""
    parsed: list[Records] = []
    try:
        for chunk in block.chunks():
            parsed.append(set_aside(parse(chunk, not block.start and not parsed)))
    except BadLine as bad:
        parsed.append(Records(0, NO_EDGES, NO_VERTICES, bad_line=(bad.line, bad.cause)))
    return parsed


def as_integers(text: pl.Series) -> pl.Series:
    """Null where the text is not how an integer prints, so that `007` never becomes `7`."""
    numbers = text.cast(pl.Int64, strict=False)
    if numbers.null_count() > text.null_count():
        wide = text.cast(pl.Int128, strict=False)
        wide = pl.select(pl.when(wide.is_between(-(2**63), 2**64 - 1)).then(wide)).to_series()
        numbers = wide if wide.null_count() < numbers.null_count() else numbers
    return pl.select(pl.when(numbers.cast(pl.String) == text).then(numbers)).to_series()


@frugal
def without_rows(parsed: Sequence[Records]) -> list[Records]:
    """What the client learns about a block. Its columns get the narrowest types that fit."""

    def empty(frame: pl.DataFrame, untyped: bool) -> pl.DataFrame:
        schema = dict(frame.schema)
        for text in (c for c in frame if untyped and c.dtype == pl.String and ATTRIBUTE in c.name):
            rank, values = first_fit(text, [NOTHING, INTEGER, NUMBER, TEXT], 0)
            schema[text.name] = values.dtype if rank else pl.Null()
        return pl.DataFrame(schema=schema)

    def summary(chunk: Records) -> Records:
        ids = chunk.edges[SRC], chunk.edges[DST], chunk.vertices[ID]
        negative = any(each.dtype.is_integer() and cast(int, each.min() or 0) < 0 for each in ids)
        edges, vertices = (empty(frame, chunk.untyped) for frame in (chunk.edges, chunk.vertices))
        return chunk._replace(edges=edges, vertices=vertices, has_negative_id=negative)

    return list(map(summary, parsed))


def common_schemas(chunks: Sequence[Records], id_type: IdType) -> tuple[pl.Schema, pl.Schema]:
    """The schemas of the edges and of the vertices, which fit all chunks."""
    edges = _widest([NO_EDGES.schema, *(chunk.edges.schema for chunk in chunks)])
    vertices = _widest([NO_VERTICES.schema, *(chunk.vertices.schema for chunk in chunks)])
    used = {edges[SRC], edges[DST], vertices[ID]}
    ids: pl.DataType = pl.Int64()
    if id_type == "text" or pl.String() in used:
        ids = pl.String()
    elif pl.Int128() in used:
        ids = pl.Int128() if any(chunk.has_negative_id for chunk in chunks) else pl.UInt64()
    vertices |= {ID: ids, FILE: pl.Int32()}
    return pl.Schema(edges | {SRC: ids, DST: ids}), pl.Schema(vertices)


def _widest(schemas: Sequence[pl.Schema]) -> dict[str, pl.DataType]:
    """Each column's common type. Where there is none, it is text."""
    names = dict.fromkeys(name for schema in schemas for name in schema)
    widest = {name: common_dtype(s[name] for s in schemas if name in s) for name in names}
    return {
        n: pl.String() if not dtype or dtype == pl.Null else dtype for n, dtype in widest.items()
    }


def edges_of(parsed: Sequence[Records], schema: pl.Schema) -> pl.DataFrame:
    return _conform([chunk.edges for chunk in parsed], schema)


def vertices_of(
    parsed: Sequence[Records], schema: pl.Schema, file: int, lines: int
) -> pl.DataFrame:
    """`file` is the number of the block's file, and `lines` counts the lines before the block."""
    above = itertools.accumulate((chunk.lines for chunk in parsed), initial=lines)
    frames = [
        c.vertices.with_columns(pl.col(LINE) + n) for c, n in zip(parsed, above, strict=False)
    ]
    return _conform(frames, schema).with_columns(pl.lit(file, pl.Int32).alias(FILE))


def _conform(frames: Sequence[pl.DataFrame], schema: Mapping[str, pl.DataType]) -> pl.DataFrame:
    def column(frame: pl.DataFrame, name: str, dtype: pl.DataType) -> pl.Series:
        if name not in frame:
            return pl.Series(name, dtype=dtype).extend_constant(None, frame.height)
        values, title = frame[name], name.removeprefix(ATTRIBUTE)
        if values.dtype == pl.String and dtype.is_numeric():  # What is no number is a word like NA.
            integers = cast_exactly(INTEGER.read(values), dtype, title)
            return NUMBER.read(values) if dtype.is_float() else integers
        if dtype == pl.String and not values.dtype.is_nested():
            return values.cast(dtype)
        return cast_exactly(values, dtype, title)

    filled = [
        pl.DataFrame({name: column(frame, name, dtype) for name, dtype in schema.items()})
        for frame in frames
        if frame.height
    ]
    return pl.concat([pl.DataFrame(schema=schema), *filled])
