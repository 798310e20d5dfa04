"""Reading and writing a graph file of any format, plain or gzipped."""

import contextlib
import gzip
import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import polars as pl

from kiteboxes.errors import KiteboxesError, list_choices
from kiteboxes.kernels.files import SourceFile
from kiteboxes.kernels.graph_io import gexf, gml, graphml, matrix_market, metis, pajek
from kiteboxes.kernels.graph_io.data import Columns, GraphData, from_parts
from kiteboxes.kernels.graph_io.lines import Lines
from kiteboxes.kernels.limits import require_memory
from kiteboxes.kernels.shaping.conversion import to_text
from kiteboxes.kernels.tables.schemas import hexadecimal

MEMORY_PER_BYTE = 25
"""Of a file, at the peak of reading it."""
CHUNK = 1 << 24


@dataclass(frozen=True)
class Format:
    title: str
    extensions: tuple[str, ...]
    read: Callable[[Any], GraphData]
    write: Callable[[GraphData], Lines]
    is_xml: bool = False
    """XML states its own encoding, so its reader takes bytes. The others take text."""


FORMATS = {
    "graphml": Format("GraphML", (".graphml",), graphml.read, graphml.write, is_xml=True),
    "gexf": Format("GEXF", (".gexf",), gexf.read, gexf.write, is_xml=True),
    "gml": Format("GML", (".gml",), gml.read, gml.write),
    "pajek": Format("Pajek", (".net", ".pajek", ".paj"), pajek.read, pajek.write),
    "matrix_market": Format(
        "Matrix Market", (".mtx", ".mm"), matrix_market.read, matrix_market.write
    ),
    "metis": Format("METIS", (".graph", ".metis"), metis.read, metis.write),
}


def format_of(path: str, stated: str) -> str:
    if stated != "auto":
        return stated
    for name, known in FORMATS.items():
        if path.lower().removesuffix(".gz").endswith(known.extensions):
            return name
    raise KiteboxesError(
        f"The name {Path(path).name!r} does not tell the format, so set `format`. "
        + list_choices(FORMATS)
    )


def is_gzip(path: str) -> bool:
    return path.lower().endswith(".gz")


def read_file(file: SourceFile, name: str, encoding: str) -> tuple[pl.DataFrame, list[str]]:
    """The packed graph, and the notes on it."""
    known = FORMATS[name]
    try:
        content = _content(file)
        if not content.strip():
            raise KiteboxesError("It is empty.")
        data = known.read(content if known.is_xml else _text(content, encoding))
    except UnicodeDecodeError:
        raise KiteboxesError(
            f"{file.path} is not {encoding} text. Set `encoding`, for example to 'cp1252' or "
            "'utf-16'."
        ) from None
    except Exception as error:  # Each library has its own ways of saying that a file is bad.
        cause = str(error).rstrip(".")
        raise KiteboxesError(f"Cannot read {file.path} as {known.title}: {cause:.500}.") from None
    return data.packed(), data.notes


def _content(file: SourceFile) -> bytes:
    """In chunks, since a small gzip file can hold more than memory does."""
    chunks: list[bytes] = []
    with file.open() as raw:
        stream = gzip.open(raw) if is_gzip(file.path) else raw  # noqa: SIM115
        while chunk := stream.read(CHUNK):
            chunks.append(chunk)
            require_memory(sum(map(len, chunks)) * MEMORY_PER_BYTE, "The file")
    return b"".join(chunks)


def _text(content: bytes, encoding: str) -> str:
    return io.TextIOWrapper(io.BytesIO(content), encoding).read().removeprefix("\ufeff")


def write_file(draft: Path, name: str, compress: bool, parts: Mapping[str, Any]) -> None:
    data = from_parts(**parts)
    data.keys = _writable(data.keys)
    data.vertex, data.edge, data.graph = map(_all_writable, (data.vertex, data.edge, data.graph))
    with contextlib.ExitStack() as stack:
        file: IO[bytes] | gzip.GzipFile = stack.enter_context(open(draft, "wb"))
        if compress:  # Without a name or a time in it, the same graph gives the same bytes.
            file = stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0))
        for lines in FORMATS[name].write(data):
            column = pl.Series([lines]) if isinstance(lines, str) else lines
            for part in column.to_frame().iter_slices(1 << 18):
                file.write(part.write_csv(include_header=False, quote_style="never").encode())


def is_held_as_is(dtype: pl.DataType) -> bool:
    """Whether files have such a type. Other values are written as text."""
    return dtype.is_integer() or dtype.is_float() or dtype in (pl.Boolean, pl.String)


def _all_writable(columns: Columns) -> Columns:
    return {name: _writable(column) for name, column in columns.items()}


def _writable(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        return column.cast(pl.Float64)
    return column if is_held_as_is(column.dtype) else to_text(hexadecimal(column))
