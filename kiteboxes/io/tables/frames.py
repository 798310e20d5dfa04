"""Other libraries' data frames as Polars frames."""

from typing import Any

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.tables.headers import column_names
from kiteboxes.runtime.threads import over_columns


def from_pandas(frame: Any) -> pl.DataFrame:
    """Copies the frame. The index becomes columns, unless it is of integers and has no name."""
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(allow_duplicates=True)
    labels = (
        "_".join(filter(None, map(str, c))) if isinstance(c, tuple) else str(c) for c in frame
    )
    names, _ = column_names(list(labels))
    named = [frame.iloc[:, index].rename(name) for index, name in enumerate(names)]
    return pl.DataFrame(over_columns(_column, named, len(frame)))


def _column(values: Any) -> pl.Series:
    import pyarrow

    values = values.copy()  # Without a copy, later edits in pandas would change our column.
    if values.dtype == np.float64:
        return pl.Series(values.name, values.to_numpy(), nan_to_null=True)
    try:
        return pl.Series(values.name, pyarrow.array(values, from_pandas=True))
    except (pyarrow.ArrowException, OverflowError) as error:
        raise KiteboxesError(
            f"Column {values.name!r} has values of several or unknown types ({error}). Convert "
            "it first, for example with `astype(str)`."
        ) from None


def to_pandas(frame: pl.DataFrame) -> Any:
    """It uses Arrow types, in which integers with missing values stay integers."""
    return frame.to_pandas(use_pyarrow_extension_array=True)
