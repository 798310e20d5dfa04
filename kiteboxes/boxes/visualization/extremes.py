"""The least and greatest of a whole column, which views need for their scales."""

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.shared.aggregators import overall
from kiteboxes.metagraph import Attribute
from kiteboxes.operations import aggregators


def finite(values: Attribute) -> Attribute:
    """The values as floats, and null in place of NaN and infinity."""
    number = pl.col("x").cast(pl.Float64)
    return ops.derive(pl.when(number.is_finite()).then(number), values.rows, x=values)


def finite_range(values: Attribute) -> dict[str, Attribute]:
    """The least and the greatest finite value, as `low` and `high`."""
    ends = {"low": aggregators.minimum, "high": aggregators.maximum}
    return {name: overall(end, finite(values)) for name, end in ends.items()}
