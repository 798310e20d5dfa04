"""Matrix Market. The entry in row i and column j is an edge from i to j.

Polars reads it, because SciPy reads what it can of a number and skips the rest: 1,5 would be 1.
"""

import re
from collections.abc import Mapping
from typing import cast

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.graphs import lines
from kiteboxes.io.graphs.data import WEIGHT, GraphData, counting
from kiteboxes.io.graphs.lines import Lines, joined
from kiteboxes.io.graphs.sources import Source
from kiteboxes.io.text_files import Block
from kiteboxes.runtime.compiled import in_threads
from kiteboxes.runtime.memory_limits import require_memory

BYTES_PER_ITEM = 48
LONGEST_HEADER = 1 << 20
IMAGINARY = "imaginary"
_HEADER = re.compile(
    r"(?i)\s*%%?MatrixMarket\s+matrix\s+(coordinate|array)"
    r"\s+(pattern|integer|unsigned-integer|real|double|complex)"
    r"\s+(general|symmetric|skew-symmetric|hermitian)\s*(?:%.*\n\s*)*+"
    r"(\d+)[ \t]+(\d+)(?:[ \t]+(\d+))?[ \t\r]*\n"
)
_VALUES: dict[str, dict[str, pl.DataType]] = {
    "pattern": {},
    "integer": {WEIGHT: pl.Int64()},
    "unsigned-integer": {WEIGHT: pl.UInt64()},
    "complex": {WEIGHT: pl.Float64(), IMAGINARY: pl.Float64()},
}
_ENDS = {"src": pl.UInt32(), "dst": pl.UInt32()}
_SRC, _DST = pl.col("src"), pl.col("dst")


def read(source: Source) -> GraphData:
    header = _HEADER.match(source.text_file().sample(LONGEST_HEADER) + "\n")
    if not header or (header[1].lower() == "coordinate") != bool(header[6]):
        raise KiteboxesError(
            "It must begin with a line like `%%MatrixMarket matrix coordinate real general`, and "
            "one with the numbers of rows, columns and entries."
        )
    layout, field, symmetry = (word.lower() for word in header.group(1, 2, 3))
    rows, columns = int(header[4]), int(header[5])
    count = int(header[6] or rows * columns)
    require_memory(
        (rows + columns + count) * BYTES_PER_ITEM, f"A matrix of {rows:,} by {columns:,}"
    )
    if symmetry != "general" and rows != columns:
        raise KiteboxesError(f"A {symmetry} matrix must be square.")
    if layout == "array" and field == "pattern":
        raise KiteboxesError("An array must have values, and a pattern has none.")
    if field == "unsigned-integer" and symmetry == "skew-symmetric":
        raise KiteboxesError("A skew-symmetric matrix has negative values, so it is not unsigned.")
    values, above = _VALUES.get(field, {WEIGHT: pl.Float64()}), header[0].count("\n")
    if layout == "coordinate":
        entries = _entries(source, {**_ENDS, **values}, above, count)
        entries = entries.with_columns(
            _index(entries["src"], rows), _index(entries["dst"], columns)
        )
    else:
        cells = _cells(rows, columns, symmetry)
        entries = cells.hstack(_entries(source, values, above, len(cells)))
        entries = entries.filter(pl.any_horizontal(pl.col(*values) != 0))
    edge = _with_symmetry(entries, symmetry).to_dict()
    src, dst = edge.pop("src"), edge.pop("dst")
    if field == "unsigned-integer":  # A difference of unsigned weights would wrap around.
        edge[WEIGHT] = edge[WEIGHT].cast(pl.Int64 if (edge[WEIGHT] < 2**63).all() else pl.Int128)
    data = GraphData(counting(rows, 1), src, dst, symmetry != "symmetric", edge=edge)
    if symmetry in ("skew-symmetric", "hermitian"):
        data.notes.append(f"The matrix is {symmetry}, so its implied entries are edges too.")
    if rows != columns:
        data.keys, data.dst = counting(rows + columns, 1), data.dst.cast(pl.Int64) + rows
        data.vertex = {"is_column": pl.Series(np.arange(rows + columns) >= rows)}
        data.notes.append(
            f"The matrix is not square, so the graph is bipartite. Its {columns:,} columns are "
            f"numbered after its {rows:,} rows, and have `is_column` true."
        )
    return data


def _entries(
    source: Source, schema: Mapping[str, pl.DataType], above: int, count: int
) -> pl.DataFrame:
    """The `count` lines of numbers below the first `above` lines."""

    def plain(block: Block) -> list[pl.DataFrame | None]:
        return [
            lines.plain_numbers(chunk, schema, above if block.start == index == 0 else 0)
            for index, chunk in enumerate(block.chunks())
        ]

    chunks = [frame for each in in_threads(plain, source.text_file().blocks()) for frame in each]
    frames = [frame for frame in chunks if frame is not None]
    entries = pl.concat(frames) if len(frames) == len(chunks) else _untidy(source, schema, above)
    if len(entries) != count:
        raise KiteboxesError(f"It should have {count:,} entries, but has {len(entries):,}.")
    return entries


def _untidy(source: Source, schema: Mapping[str, pl.DataType], above: int) -> pl.DataFrame:
    """Among comments, blank lines or runs of spaces. Raises for a line that is no entry."""
    found = lines.numbered_lines(source.utf8()).filter(
        pl.col("number") > above, pl.col("text") != ""
    )
    words = found["text"].str.extract_all(r"\S+")
    entries = pl.DataFrame(
        {
            name: words.list.get(index, null_on_oob=True).cast(dtype, strict=False)
            for index, (name, dtype) in enumerate(schema.items())
        }
    )
    complete = entries.select(pl.all_horizontal(pl.all().is_not_null())).to_series()
    expected = f"{len(schema)} numbers of the declared type, with no commas"
    lines.require_lines(found, complete & (words.list.len() == len(schema)), expected)
    return entries


def _index(numbers: pl.Series, size: int) -> pl.Series:
    index = numbers - 1  # 0 wraps around.
    if len(index) and cast(int, index.max()) >= size:
        wrong = numbers.filter(index >= size)[0]
        raise KiteboxesError(f"An entry has the index {wrong}, but they run from 1 to {size:,}.")
    return index


def _cells(rows: int, columns: int, symmetry: str) -> pl.DataFrame:
    """An array lists them column by column. With a symmetry, it has only the lower triangle."""
    if symmetry == "general":
        column, row = np.indices((columns, rows)).reshape(2, -1)
    else:
        column, row = np.triu_indices(rows, int(symmetry == "skew-symmetric"))
    return pl.DataFrame({"src": row, "dst": column}, _ENDS)


def _with_symmetry(entries: pl.DataFrame, symmetry: str) -> pl.DataFrame:
    if symmetry == "general":
        return entries
    if symmetry == "symmetric":
        return entries.with_columns(
            src=pl.max_horizontal(_SRC, _DST), dst=pl.min_horizontal(_SRC, _DST)
        )
    negated = [IMAGINARY] if symmetry == "hermitian" else [WEIGHT, IMAGINARY]
    mirrored = entries.filter(_SRC != _DST).with_columns(
        *(-pl.col(name) for name in negated if name in entries), src=_DST, dst=_SRC
    )
    return pl.concat([entries, mirrored])


def write(data: GraphData) -> Lines:
    weights = data.full_weights("Matrix Market")
    field, value = "pattern", []
    if weights is not None:
        field = "integer" if weights.dtype.is_integer() else "real"
        value = [joined(" ", weights)]
    row, column = data.src + 1, data.dst + 1
    if not data.directed:
        row, column = row.zip_with(row > column, column), column.zip_with(row > column, row)
    yield f"%%MatrixMarket matrix coordinate {field} {'general' if data.directed else 'symmetric'}"
    yield f"{len(data.keys)} {len(data.keys)} {len(row)}"
    yield joined(row, " ", column, *value)
