"""Matrix Market. The entry in row i and column j is an edge from i to j.

SciPy reads the entries, after a check of our own. It would read what it can of a line and skip the
rest, so that 1,5 is 1. It also crashes if the last line has no line end.
"""

import io
import re

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.delimited import TEXT, decode_lines, numbered_lines, refuse_lines
from kiteboxes.io.graphs.data import WEIGHT, GraphData, counting
from kiteboxes.io.graphs.lines import Lines, joined
from kiteboxes.io.graphs.sources import Source
from kiteboxes.runtime.memory_limits import require_memory

BYTES_PER_ITEM = 48
MEMORY_PER_BYTE = 4
_HEADER = re.compile(
    rb"(?i)\s*%%?MatrixMarket\s+matrix\s+(coordinate|array)"
    rb"\s+(pattern|integer|unsigned-integer|real|double|complex)"
    rb"\s+(general|symmetric|skew-symmetric|hermitian)\s*(?:%.*\n\s*)*+"
    rb"(\d+)[ \t]+(\d+)(?:[ \t]+(\d+))?[ \t]*(?:\n|\Z)"
)
_INDEX = r"\+?[0-9]+"
_REAL = r"[-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|(?i:nan|inf|infinity))"
_VALUES = {
    "pattern": [],
    "integer": ["[-+]?[0-9]+"],
    "unsigned-integer": [_INDEX],
    "complex": [_REAL, _REAL],
}


def read(source: Source) -> GraphData:
    import scipy.io

    content = source.utf8(MEMORY_PER_BYTE)
    header = _HEADER.match(content)
    if not header or (header[1].lower() == b"coordinate") != bool(header[6]):
        raise KiteboxesError(
            "It must begin with a line like `%%MatrixMarket matrix coordinate real general`, and "
            "one with the numbers of rows, columns and entries."
        )
    layout, field, symmetry = (word.decode().lower() for word in header.group(1, 2, 3))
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
    above = header[0].count(b"\n")
    numbers = [_INDEX] * 2 * (layout == "coordinate") + _VALUES.get(field, [_REAL])
    entries = _checked_entries(content[header.end() :], numbers, above)
    if layout == "array":  # SciPy does not count the entries of one that lists only a triangle.
        if symmetry != "general":
            count = rows * (rows + (-1 if symmetry == "skew-symmetric" else 1)) // 2
        if (found := pl.Series([entries.decode()]).str.count_matches(r"\S.*").item()) != count:
            raise KiteboxesError(f"It should have {count:,} entries, but has {found:,}.")
    # The comments keep the line numbers of SciPy's messages right.
    top = f"%%MatrixMarket matrix {layout} {field} {symmetry}\n" + "%\n" * (above - 2)
    top += f"{rows} {columns} {count if header[6] else ''}\n"
    matrix = scipy.io.mmread(io.BytesIO(b"".join([top.encode(), entries, b"\n"])), spmatrix=False)
    if layout == "array":
        # It lists its entries column by column. Those that a symmetry implies come after them.
        dst, src = np.nonzero((matrix if symmetry == "general" else np.tril(matrix)).T)
        if symmetry in ("skew-symmetric", "hermitian"):
            src, dst = np.r_[src, dst[src != dst]], np.r_[dst, src[src != dst]]
        values = matrix[src, dst]
    else:
        src, dst, values = matrix.row, matrix.col, matrix.data
    if symmetry == "symmetric":  # SciPy puts the implied entries after the stored ones.
        src, dst, values = src[:count], dst[:count], values[:count]
        src, dst = np.maximum(src, dst), np.minimum(src, dst)
    data = GraphData(counting(rows, 1), pl.Series(src), pl.Series(dst), symmetry != "symmetric")
    if field == "complex":
        data.edge = {WEIGHT: pl.Series(values.real), "imaginary": pl.Series(values.imag)}
    elif field == "unsigned-integer":  # A difference of unsigned weights would wrap around.
        signed = pl.Int64 if (values < 2**63).all() else pl.Int128
        data.edge = {WEIGHT: pl.Series(values).cast(signed)}
    elif field != "pattern":
        data.edge = {WEIGHT: pl.Series(values)}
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


def _checked_entries(body: bytes, numbers: list[str], above: int) -> bytes:
    """The lines below the header, without the comments and plus signs that SciPy refuses."""
    if b"%" in body:
        body = re.sub(rb"(?m)^[ \t]*%.*", b"", body)
    entry = "[ \t]+".join(numbers)
    text = pl.Series([body]).cast(pl.String)
    if not text.str.contains(rf"^(?:[ \t]*(?:{entry}[ \t]*)?(?:\n|$))*$").item():
        cause = f"It should be {len(numbers)} numbers of the declared type, with no commas."
        lines = numbered_lines("\n" * above + decode_lines(body))
        refuse_lines(lines, (~pl.col(TEXT).str.contains(f"^(?:{entry})?$"), cause))
    return body.replace(b"+", b"")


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
