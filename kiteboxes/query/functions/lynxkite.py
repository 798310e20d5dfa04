"""The functions that LynxKite adds to Spark's."""

import functools
import operator
from collections.abc import Callable

import polars as pl

from kiteboxes.kernels.sql import functions
from kiteboxes.metagraph import DType
from kiteboxes.operations.broadcast import map_columns
from kiteboxes.query.casts import as_array, as_double, as_text
from kiteboxes.query.functions.arrays import elements_in
from kiteboxes.query.functions.declaring import on_values
from kiteboxes.query.values import Value, combine


def _by_kernel(kernel: Callable[..., pl.Series], dtype: DType, *arguments: Value) -> Value:
    rows = combine(lambda *x: x[0], arguments).rows
    return Value.of(map_columns(kernel, dtype, *(argument.on(rows) for argument in arguments)))


def _hash(text: Value, salt: Value) -> Value:
    return _by_kernel(functions.unsalted_sha256, pl.String, combine(operator.add, [text, salt]))


def _string_intersect(a: Value, b: Value) -> Value:
    return elements_in(True, a, b).map(lambda items: items.list.drop_nulls())


FUNCTIONS = {
    "geodistance": on_values(
        functools.partial(_by_kernel, functions.geodistance, pl.Float64), *[as_double] * 4
    ),
    "hash": on_values(_hash, as_text, as_text),
    "string_intersect": on_values(_string_intersect, as_array, as_array),
}
