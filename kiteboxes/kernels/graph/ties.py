"""The tolerance within which sums of weights are equal, so that their unit changes no result."""

import polars as pl

FLOAT64_TOLERANCE = 1e-10
"""As in igraph. It leaves room for long paths, and for weights that were rounded more than once."""
FLOAT32_TOLERANCE = 2.0**-23
"""Each of two sums can be off by half of this, from storing the weights alone."""


def tie_tolerance(dtype: pl.DataType | None) -> float:
    """The share by which equal sums of such weights can differ. None stands for counting hops."""
    if dtype is None or dtype.is_integer():
        return 0.0
    return FLOAT32_TOLERANCE if dtype == pl.Float32 else FLOAT64_TOLERANCE
