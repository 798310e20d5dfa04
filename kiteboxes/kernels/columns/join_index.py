"""The build side of a hash join: a table's rows grouped by key, as in a CSR matrix.

Unlike a plain Polars join, it tells how many partners each row has before any pair is made. So the
pairs can be made in batches of a bounded size, and in order.
"""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from kiteboxes.kernels.columns.parts import ROW, extremes, gather
from kiteboxes.kernels.columns.sorting import expect_grouping
from kiteboxes.kernels.graph.adjacency import edge_numbers
from kiteboxes.runtime.compiled import Array
from kiteboxes.runtime.sizes import is_large
from kiteboxes.runtime.threads import batches, collected

SLOTS_PER_ROW = 4
"""Integer keys from 0 to this many times the number of rows index an array, and are not hashed."""
_GROUP = "\0group"
_SLOT_TYPES = (pl.Int64, pl.Int32, pl.UInt32)


@dataclass(frozen=True)
class Partners:
    """For each of some rows, the range of an index's rows that have its key."""

    starts: Array
    counts: Array

    def __getitem__(self, rows: slice) -> "Partners":
        return Partners(self.starts[rows], self.counts[rows])

    def batches(self, size: int) -> Iterator[slice]:
        """Consecutive ranges of the rows, at least one, with about `size` partners each."""
        totals = self.counts.cumsum(dtype=np.int64)
        bounds = [0]
        while bounds[-1] < len(totals) or len(bounds) == 1:
            before = totals[bounds[-1] - 1] if bounds[-1] else 0
            bounds.append(max(int(totals.searchsorted(before + size, "right")), bounds[-1] + 1))
            yield slice(bounds[-2], bounds[-1])

    def pairs(self) -> tuple[Array, Array]:
        """Each row with each of its partners, in order."""
        if self.counts.max(initial=0) <= 1:
            own = np.flatnonzero(self.counts).astype(np.uint32)
            return own, self.starts if len(own) == len(self.counts) else self.starts[own]
        own = np.arange(len(self.counts), dtype=np.uint32).repeat(self.counts)
        # Unsigned integers wrap around here, and back again in the sum.
        shifts = self.starts + self.counts - self.counts.cumsum(dtype=np.uint32)
        partners = shifts.take(own)
        partners += np.arange(len(own), dtype=np.uint32)
        return own, partners


class KeyIndex:
    """Finds a table's rows by key. Without keys all of them match, and a null matches nothing."""

    def __init__(self, table: pl.DataFrame, keys: Sequence[str]) -> None:
        self.keys = list(keys)
        self._table = table
        self._distinct: pl.DataFrame | None = None
        self._order: pl.Series | None = None
        if not keys:
            counts = np.array([table.height])
        elif slots := _slot_count(table, keys):
            grouped = edge_numbers(_slots(table[keys[0]], slots), slots + 1)
            counts, self._order = np.diff(grouped.offsets[:-1]), pl.Series(grouped.neighbors)
        else:
            expect_grouping(table.select(keys))
            numbered = table.lazy().select(keys).with_row_index(ROW).drop_nulls()
            groups = collected(numbered.group_by(keys).agg(ROW), table.height)
            self._distinct = groups.select(keys).with_row_index(_GROUP)
            counts = groups[ROW].list.len().to_numpy()
            self._order = groups[ROW].explode(empty_as_null=False)
        # One more group, which is empty, takes the keys that the table lacks.
        self._counts = counts = np.append(counts, 0).astype(np.uint32)
        # A group's start and count lie side by side, so that one cache miss fetches both.
        self._ranges = np.column_stack([counts.cumsum(dtype=np.uint32) - counts, counts])

    @functools.cached_property
    def rows(self) -> pl.DataFrame:
        """The other columns, group after group. Within a group, the rows keep their order."""
        rest = self._table.drop(self.keys)
        if self._order is not None:
            rest = pl.DataFrame([gather([column], 0, self._order) for column in rest])
        return rest.rechunk()

    @property
    def hashed_keys(self) -> int:
        """How many keys each call of `partners` hashes again."""
        return 0 if self._distinct is None else self._distinct.height

    @property
    def most_partners(self) -> int:
        return int(self._counts.max())

    @property
    def fan_out(self) -> float:
        """The expected number of partners, if common keys are common on both sides."""
        counts = self._counts.astype(float)
        return float(np.square(counts).sum() / max(counts.sum(), 1))

    def partners(self, left: pl.DataFrame) -> Partners:
        missing = len(self._counts) - 1
        if not self.keys:
            groups = np.zeros(left.height, np.uint32)
        elif self._distinct is None:
            groups = _slots(left[self.keys[0]], missing)
        else:
            # Polars takes three times as long if it has to keep the order.
            numbered = left.lazy().select(self.keys).with_row_index(ROW)
            query = numbered.join(self._distinct.lazy(), self.keys).select(ROW, _GROUP)
            groups = np.full(left.height, missing, np.uint32)
            for found in batches(collected(query, left.height)):
                groups[found[ROW].to_numpy()] = found[_GROUP].to_numpy()
        return Partners(*self._ranges.take(groups, axis=0).T.copy())


def _slot_count(table: pl.DataFrame, keys: Sequence[str]) -> int:
    """The length of an array that the keys can index, or 0 if they have to be hashed.

    For small integers, such as positions, that makes the join over twice as fast.
    """
    key = table[keys[0]]
    if keys[1:] or key.dtype not in _SLOT_TYPES or not is_large(key.count()):
        return 0
    low, high = extremes(key)
    return int(high) + 1 if 0 <= low <= high < min(SLOTS_PER_ROW * len(key), 2**31) else 0


def _slots(key: pl.Series, count: int) -> Array:
    """Each key as an index. Nulls and keys that are out of range get `count`."""
    return key.cast(pl.UInt32, strict=False).fill_null(count).clip(upper_bound=count).to_numpy()
