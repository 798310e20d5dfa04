"""Other libraries' data frames as Polars frames."""

from typing import Any

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.tables.headers import column_names


def from_pandas(frame: Any) -> pl.DataFrame:
    """A copy. The index becomes columns, unless it is of integers and has no name."""
    import pyarrow

    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(allow_duplicates=True)
    labels = (
        "_".join(filter(None, map(str, c))) if isinstance(c, tuple) else str(c) for c in frame
    )
    names, _ = column_names(list(labels))
    columns = []
    for index, name in enumerate(names):
        try:
            # Arrow would share the memory of numbers, and pandas could then change them.
            values = pyarrow.array(frame.iloc[:, index].copy(), from_pandas=True)
        except (pyarrow.ArrowException, OverflowError) as error:
            raise KiteboxesError(
                f"Column {name!r} has values of several or unknown types ({error}). Convert it "
                "first, for example with `astype(str)`."
            ) from None
        columns.append(pl.Series(name, values))
    return pl.DataFrame(columns)


def to_pandas(frame: pl.DataFrame) -> Any:
    """With Arrow types, in which integers with gaps stay integers."""
    return frame.to_pandas(use_pyarrow_extension_array=True)
