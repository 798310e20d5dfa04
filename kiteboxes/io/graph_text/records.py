"""The vertices and edges of each block of a file, and the types that all blocks share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, cast

import polars as pl

from kiteboxes.io.delimited import LINE, BadLine
from kiteboxes.io.tables import type_inference
from kiteboxes.io.text_files import Block
from kiteboxes.kernels.columns.dtypes import cast_exactly, common_dtype
from kiteboxes.runtime.placement import frugal

IdType = Literal["auto", "integer", "text"]

SRC, DST, ID, FILE = "src", "dst", "id", "file"
ATTRIBUTE = "attribute "
"""The prefix of the user's columns, so that their names cannot clash with ours."""


_CANDIDATES = (
    type_inference.NOTHING,
    type_inference.INTEGER,
    type_inference.NUMBER,
    type_inference.TEXT,
)

NO_EDGES = pl.DataFrame(schema={SRC: pl.Int64, DST: pl.Int64})
NO_VERTICES = pl.DataFrame(schema={ID: pl.Int64, LINE: pl.Int64})


@dataclass
class Records:
    """What one chunk holds."""

    lines: int
    edges: pl.DataFrame
    vertices: pl.DataFrame
    comments: int = 0
    text_id: tuple[int, str] | None = None
    """The line and the text of the first id that is not an integer."""
    untyped: bool = False
    """Whether its attributes of text become numbers, if those of all blocks can."""


class Survey(NamedTuple):
    """What the client learns about a block. Lines count from the block's start."""

    lines: int
    comments: int
    bad_line: tuple[int, str] | None
    text_id: tuple[int, str] | None
    negative_id: bool
    has_vertices: bool
    edges: Sequence[pl.Schema]
    vertices: Sequence[pl.Schema]


@dataclass
class ParsedBlock:
    chunks: list[Records] = field(default_factory=list)
    bad_line: tuple[int, str] | None = None

    def __sizeof__(self) -> int:
        """Dask asks this to decide what to spill."""
        return int(sum(c.edges.estimated_size() + c.vertices.estimated_size() for c in self.chunks))


def parse_block(block: Block, parse: Callable[[bytes, bool], Records]) -> ParsedBlock:
    """Stops at the first bad line. `parse` is told whether its chunk begins the file."""
    parsed, lines = ParsedBlock(), 0
    for chunk in block.chunks():
        try:
            records = parse(chunk, not block.start and not lines)
        except BadLine as bad:
            parsed.bad_line = lines + bad.line, bad.cause
            break
        if records.vertices.height:
            records.vertices = records.vertices.with_columns(pl.col(LINE) + lines)
        if records.text_id:
            records.text_id = lines + records.text_id[0], records.text_id[1]
        parsed.chunks.append(records)
        lines += records.lines
    return parsed


def as_integers(text: pl.Series) -> pl.Series:
    """Null where the text is not how an integer prints, so that `007` never becomes `7`."""
    numbers = text.cast(pl.Int64, strict=False)
    if numbers.null_count() > text.null_count():
        wide = text.cast(pl.Int128, strict=False)
        wide = pl.select(pl.when(wide.is_between(-(2**63), 2**64 - 1)).then(wide)).to_series()
        numbers = wide if wide.null_count() < numbers.null_count() else numbers
    return pl.select(pl.when(numbers.cast(pl.String) == text).then(numbers)).to_series()


def _narrowest_type(text: pl.Series) -> pl.DataType:
    rank, values = type_inference.first_fit(text, _CANDIDATES, 0)
    return values.dtype if rank else pl.Null()


@frugal
def survey(parsed: ParsedBlock) -> Survey:
    def schema(frame: pl.DataFrame, untyped: bool) -> pl.Schema:
        texts = [c for c in frame if untyped and c.dtype == pl.String and ATTRIBUTE in c.name]
        return pl.Schema({**frame.schema, **{c.name: _narrowest_type(c) for c in texts}})

    chunks = parsed.chunks
    ids = [ids for c in chunks for ids in (c.edges[SRC], c.edges[DST], c.vertices[ID])]
    return Survey(
        sum(c.lines for c in chunks),
        sum(c.comments for c in chunks),
        parsed.bad_line,
        next((c.text_id for c in chunks if c.text_id), None),
        any(each.dtype.is_integer() and cast(int, each.min() or 0) < 0 for each in ids),
        any(c.vertices.height for c in chunks),
        [schema(c.edges, c.untyped) for c in chunks],
        [schema(c.vertices, c.untyped) for c in chunks],
    )


def common_schemas(surveys: Sequence[Survey], id_type: IdType) -> tuple[pl.Schema, pl.Schema]:
    """The schemas of the edges and of the vertices, which fit all blocks."""
    edges = _widest([NO_EDGES.schema, *(each for s in surveys for each in s.edges)])
    vertices = _widest([NO_VERTICES.schema, *(each for s in surveys for each in s.vertices)])
    used = {edges[SRC], edges[DST], vertices[ID]}
    ids: pl.DataType = pl.Int64()
    if id_type == "text" or pl.String() in used:
        ids = pl.String()
    elif pl.Int128() in used:
        ids = pl.Int128() if any(s.negative_id for s in surveys) else pl.UInt64()
    vertices |= {ID: ids, FILE: pl.Int32()}
    return pl.Schema(edges | {SRC: ids, DST: ids}), pl.Schema(vertices)


def _widest(schemas: Sequence[pl.Schema]) -> dict[str, pl.DataType]:
    """Each column's common type. Where there is none, it is text."""
    names = dict.fromkeys(name for schema in schemas for name in schema)
    widest = {name: common_dtype(s[name] for s in schemas if name in s) for name in names}
    return {
        n: pl.String() if not dtype or dtype == pl.Null else dtype for n, dtype in widest.items()
    }


def edges_of(parsed: ParsedBlock, schema: pl.Schema) -> pl.DataFrame:
    return _conform([chunk.edges for chunk in parsed.chunks], schema)


def vertices_of(parsed: ParsedBlock, schema: pl.Schema, file: int, lines: int) -> pl.DataFrame:
    """`file` is the number of the block's file, and `lines` counts the lines before the block."""
    frame = _conform([chunk.vertices for chunk in parsed.chunks], schema)
    return frame.with_columns(pl.col(LINE) + lines, pl.lit(file, pl.Int32).alias(FILE))


def _conform(frames: Sequence[pl.DataFrame], schema: Mapping[str, pl.DataType]) -> pl.DataFrame:
    def column(frame: pl.DataFrame, name: str, dtype: pl.DataType) -> pl.Series:
        if name not in frame:
            return pl.Series(name, dtype=dtype).extend_constant(None, frame.height)
        values, title = frame[name], name.removeprefix(ATTRIBUTE)
        if values.dtype == pl.String and dtype.is_numeric():  # What is no number is a word like NA.
            integers = cast_exactly(type_inference.INTEGER.read(values), dtype, title)
            return type_inference.NUMBER.read(values) if dtype.is_float() else integers
        if dtype == pl.String and not values.dtype.is_nested():
            return values.cast(dtype)
        return cast_exactly(values, dtype, title)

    filled = [
        pl.DataFrame({name: column(frame, name, dtype) for name, dtype in schema.items()})
        for frame in frames
        if frame.height
    ]
    return pl.concat([pl.DataFrame(schema=schema), *filled])
