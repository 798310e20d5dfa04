"""Random draws that do not depend on partitioning."""

import numpy as np
import polars as pl

from kiteboxes.runtime.compiled import in_threads

BLOCK = 1 << 16
"""Rows per generator. A normal draw uses a varying number of bits, so none can skip ahead."""


def standard_normal(rows: range, seed: int) -> pl.Series:
    first, skipped = divmod(rows.start, BLOCK)
    blocks = np.empty((-(-rows.stop // BLOCK) - first, BLOCK))

    def fill(i: int) -> None:
        np.random.default_rng([seed, first + i]).standard_normal(out=blocks[i])

    in_threads(fill, range(len(blocks)))
    return pl.Series(blocks.ravel()[skipped : skipped + len(rows)])
