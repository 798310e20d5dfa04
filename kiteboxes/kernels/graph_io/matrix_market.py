"""Matrix Market, read by SciPy. The entry in row i and column j is an edge from i to j."""

import io

import numpy as np
import polars as pl

from kiteboxes.kernels.graph_io import lines
from kiteboxes.kernels.graph_io.data import WEIGHT, GraphData, counting
from kiteboxes.kernels.graph_io.lines import Lines, joined
from kiteboxes.kernels.limits import require_memory

BYTES_PER_ITEM = 48
_REAL = r"[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|inf|infinity|nan)"
_VALUES = {"pattern": [], "integer": [r"[+-]?[0-9]+"], "complex": [_REAL, _REAL]}


def read(text: str) -> GraphData:
    import scipy.io
    import scipy.sparse

    content = (text.lstrip() + "\n").encode()
    rows, columns, entries, layout, field, symmetry = scipy.io.mminfo(io.BytesIO(content))
    require_memory(
        (rows + columns + entries) * BYTES_PER_ITEM, f"A matrix of {rows:,} by {columns:,}"
    )
    _require_entries(text, layout, field)
    matrix = scipy.sparse.coo_array(scipy.io.mmread(io.BytesIO(content), spmatrix=False))
    # SciPy mirrors the stored entries of a symmetric matrix.
    stored = matrix.row >= matrix.col if symmetry == "symmetric" else slice(None)
    src, dst, values = matrix.row[stored], matrix.col[stored], matrix.data[stored]
    data = GraphData(counting(rows, 1), pl.Series(src), pl.Series(dst), symmetry != "symmetric")
    if field == "complex":
        data.edge = {WEIGHT: pl.Series(values.real), "imaginary": pl.Series(values.imag)}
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


def _require_entries(text: str, layout: str, field: str) -> None:
    """SciPy reads what it can of a number and skips the rest, so that 1,5 would be 1."""
    positions = ["[0-9]+"] * 2 if layout == "coordinate" else []
    numbers = positions + _VALUES.get(field, [_REAL])
    pattern = "(?i)^" + r"[ \t]+".join(numbers) + "$"
    entries = lines.numbered_lines(text).filter(pl.col("text") != "").slice(1)
    expected = f"an entry of a {field} matrix, with {len(numbers)} numbers and no commas"
    lines.require_lines(entries, pl.col("text").str.contains(pattern), expected)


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
