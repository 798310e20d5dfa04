"""The least and greatest of a whole column, which views need for their scales."""

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.metagraph import Attribute
from kiteboxes.operations import aggregators
from kiteboxes.operations.aggregation import one_group


def least(values: Attribute) -> Attribute:
    return aggregators.minimum(one_group(values.rows), values)


def greatest(values: Attribute) -> Attribute:
    return aggregators.maximum(one_group(values.rows), values)


def finite(values: Attribute) -> Attribute:
    """The values as floats, and null in place of NaN and infinity."""
    number = pl.col("x").cast(pl.Float64)
    return ops.derive(pl.when(number.is_finite()).then(number), values.rows, x=values)


def finite_range(values: Attribute) -> dict[str, Attribute]:
    """The least and the greatest finite value, as `low` and `high`."""
    return {"low": least(finite(values)), "high": greatest(finite(values))}
