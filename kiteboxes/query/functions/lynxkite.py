"""The functions that LynxKite adds to Spark's."""

import operator

import polars as pl

from kiteboxes.kernels.columns.conversion import sha256
from kiteboxes.kernels.sql import functions
from kiteboxes.query.casts import as_array, as_double, as_text
from kiteboxes.query.functions.arrays import elements_in
from kiteboxes.query.functions.declaring import by_kernel, on_values
from kiteboxes.query.values import Value, combine
from kiteboxes.runtime.extras import require_extra


def _geodistance(*coordinates: Value) -> Value:
    require_extra("geo", "pyproj")
    return by_kernel(functions.geodistance, pl.Float64, coordinates)


def _hash(text: Value, salt: Value) -> Value:
    """The salt may be a column, so it is appended here and the kernel gets none."""
    require_extra("hash", "polars_hash")
    return by_kernel(sha256, pl.String, [combine(operator.add, [text, salt])], "")


def _string_intersect(a: Value, b: Value) -> Value:
    return elements_in(True, a, b).map(lambda items: items.list.drop_nulls())


FUNCTIONS = {
    "geodistance": on_values(_geodistance, *[as_double] * 4),
    "hash": on_values(_hash, as_text, as_text),
    "string_intersect": on_values(_string_intersect, as_array, as_array, may_fail=True),
}
