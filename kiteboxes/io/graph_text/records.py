"""What parsing some lines gives, and how the pieces come to agree on their types."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, cast

import polars as pl

from kiteboxes.io.tables import type_inference
from kiteboxes.io.text_files import Block
from kiteboxes.kernels.columns.dtypes import cast_exactly, common_dtype
from kiteboxes.runtime.placement import frugal

IdType = Literal["auto", "integer", "text"]

SRC, DST, ID, FILE, LINE = "src", "dst", "id", "file", "line"
ATTRIBUTE = "attribute "
"""Begins the name of each column that is the user's, which so can be anything."""

SHOWN_CHARACTERS = 80

_LADDER = type_inference.NOTHING, type_inference.INTEGER, type_inference.NUMBER, type_inference.TEXT

NO_EDGES = pl.DataFrame(schema={SRC: pl.Int64, DST: pl.Int64})
NO_VERTICES = pl.DataFrame(schema={ID: pl.Int64, LINE: pl.Int64})


class BadLine(Exception):
    """`line` counts from 1, within the bytes that were being parsed."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(line, cause)
        self.line = line
        self.cause = cause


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
    """Attributes that are text may be numbers, if all blocks agree."""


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


def decode_lines(chunk: bytes) -> str:
    """The text, with line feeds as its only line ends."""
    try:
        text = chunk.decode().replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        line = chunk.count(b"\n", 0, error.start) + 1
        raise BadLine(
            line, "It is not UTF-8. Set `encoding`, for example to 'windows-1252'."
        ) from None
    if (at := text.find("\0")) >= 0:
        line = text.count("\n", 0, at) + 1
        raise BadLine(line, "It holds a zero byte, so the file may be damaged.")
    return text.removesuffix("\n")


def shown(line: str) -> str:
    return repr(line if len(line) <= SHOWN_CHARACTERS else line[:SHOWN_CHARACTERS] + "...")


def as_integers(text: pl.Series) -> pl.Series:
    """Null where the text is not how an integer prints, so that `007` never becomes `7`."""
    numbers = text.cast(pl.Int64, strict=False)
    if numbers.null_count() > text.null_count():
        wide = text.cast(pl.Int128, strict=False)
        wide = pl.select(pl.when(wide.is_between(-(2**63), 2**64 - 1)).then(wide)).to_series()
        numbers = wide if wide.null_count() < numbers.null_count() else numbers
    return pl.select(pl.when(numbers.cast(pl.String) == text).then(numbers)).to_series()


def _narrowest_type(text: pl.Series) -> pl.DataType:
    rung, values = type_inference.first_fit(text, _LADDER, 0)
    return values.dtype if rung else pl.Null()


def _survey(parsed: ParsedBlock) -> Survey:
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
    """For the edges and the vertices of all blocks."""
    edges = _widest([NO_EDGES.schema, *(each for s in surveys for each in s.edges)])
    vertices = _widest([NO_VERTICES.schema, *(each for s in surveys for each in s.vertices)])
    used = {edges[SRC], edges[DST], vertices[ID]}
    ids: pl.DataType = pl.Int64()
    if id_type == "text" or pl.String() in used:
        ids = pl.String()
    elif pl.Int128() in used:
        ids = pl.Int128() if any(s.negative_id for s in surveys) else pl.UInt64()
    return pl.Schema(edges | {SRC: ids, DST: ids}), pl.Schema(
        vertices | {ID: ids, FILE: pl.Int32()}
    )


def _widest(schemas: Sequence[pl.Schema]) -> dict[str, pl.DataType]:
    """Values of different kinds become text."""
    names = dict.fromkeys(name for schema in schemas for name in schema)
    widest = {name: common_dtype(s[name] for s in schemas if name in s) for name in names}
    return {
        n: pl.String() if not dtype or dtype == pl.Null else dtype for n, dtype in widest.items()
    }


@frugal
def take_apart(parsed: ParsedBlock) -> tuple[Survey, pl.Series, pl.Series, ParsedBlock]:
    """The survey, the sources, the destinations, and the rest.

    The ends are the bulk of a graph. Held apart, they need no copy once the schema is known.
    """
    frames = [NO_EDGES, *(chunk.edges.select(SRC, DST) for chunk in parsed.chunks)]
    ends = pl.concat(frames, how="vertical_relaxed")
    rest = [replace(chunk, edges=chunk.edges.drop(SRC, DST)) for chunk in parsed.chunks]
    return _survey(parsed), ends[SRC], ends[DST], ParsedBlock(rest)


def edge_attributes_of(parsed: ParsedBlock, schema: pl.Schema) -> pl.DataFrame:
    own = {name: dtype for name, dtype in schema.items() if name not in (SRC, DST)}
    return _conform([chunk.edges for chunk in parsed.chunks], own)


def vertices_of(parsed: ParsedBlock, schema: pl.Schema, file: int, lines: int) -> pl.DataFrame:
    """`lines` come before the block in the file with that number."""
    frame = _conform([chunk.vertices for chunk in parsed.chunks], schema)
    return frame.with_columns(pl.col(LINE) + lines, pl.lit(file, pl.Int32).alias(FILE))


def _conform(frames: Sequence[pl.DataFrame], schema: Mapping[str, pl.DataType]) -> pl.DataFrame:
    def column(frame: pl.DataFrame, name: str, dtype: pl.DataType) -> pl.Series:
        if name not in frame:
            return pl.Series(name, dtype=dtype).extend_constant(None, frame.height)
        if frame[name].dtype == pl.String and dtype.is_numeric():  # All else is a word like NA.
            cast_exactly(
                type_inference.INTEGER.read(frame[name]), dtype, name.removeprefix(ATTRIBUTE)
            )
            return (type_inference.NUMBER if dtype.is_float() else type_inference.INTEGER).read(
                frame[name]
            )
        if dtype == pl.String and not frame[name].dtype.is_nested():
            return frame[name].cast(dtype)
        return cast_exactly(frame[name], dtype, name.removeprefix(ATTRIBUTE))

    filled = [
        pl.DataFrame({name: column(frame, name, dtype) for name, dtype in schema.items()})
        for frame in frames
        if frame.height
    ]
    return pl.concat([pl.DataFrame(schema=schema), *filled])
