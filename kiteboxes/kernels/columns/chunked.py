"""Numeric columns laid end to end, for kernels that read a batch at a time."""

import itertools
from collections.abc import Sequence

import numpy as np
import polars as pl

from kiteboxes.runtime.compiled import Array, read_only


class Chunked:
    """It can be sliced like one array, and is never copied whole. It may exceed 2^32 rows."""

    def __init__(self, columns: Sequence[pl.Series]) -> None:
        self._columns = columns
        self._starts = list(itertools.accumulate(map(len, columns), initial=0))

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, rows: slice) -> Array:
        start, stop, _ = rows.indices(len(self))
        pieces = [
            column[max(start - first, 0) : stop - first].to_numpy()
            for column, first in zip(self._columns, self._starts, strict=False)
            if start < first + len(column) and first < stop
        ] or [self._columns[0].clear().to_numpy()]
        return read_only(pieces[0] if len(pieces) == 1 else np.concatenate(pieces))
