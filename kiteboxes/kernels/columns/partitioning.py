"""How the rows of a vertex set are divided into partitions."""

from dataclasses import dataclass

import polars as pl

NARROW_POSITIONS = 2**32 - 1
"""The most rows whose positions are kept in 32 bits."""


def position_dtype(rows: int) -> pl.DataType:
    return pl.UInt32() if rows <= NARROW_POSITIONS else pl.Int64()


@dataclass(frozen=True)
class Layout:
    """Equal row ranges; the last ones may be short or empty.

    It depends on the row count alone, so all attributes of a vertex set line up, wherever and
    whenever they were computed, and a position's partition is one division away.
    """

    rows: int
    partitions: int

    @property
    def step(self) -> int:
        return max(1, -(-self.rows // self.partitions))

    @property
    def ranges(self) -> list[range]:
        bounds = [min(i * self.step, self.rows) for i in range(self.partitions + 1)]
        return list(map(range, bounds, bounds[1:]))

    @property
    def dtype(self) -> pl.DataType:
        """The type of positions in these rows."""
        return position_dtype(self.rows)
