"""Means, variances and covariances from exact sums, so that partitioning changes no bit.

The textbook n Σxy - Σx Σy cancels badly in floats. Here each product is split into two floats that
hold it exactly (Dekker, 1971), and only the whole difference is rounded.
"""

import math

import numpy as np
import polars as pl

from kiteboxes.kernels.columns import exact_sums
from kiteboxes.kernels.columns.parts import as_lists
from kiteboxes.kernels.sql.numbers import divide
from kiteboxes.runtime.compiled import Array, compiled, read_only

_SPLITTER = 2.0**27 + 1


def product_errors(a: pl.Series, b: pl.Series) -> pl.Series:
    """What rounding takes from each `a * b`. It is 0 where that is null or not finite."""
    return pl.Series(_product_errors(read_only(a.to_numpy()), read_only(b.to_numpy())))


def mean(n: pl.Series, sums: pl.Series) -> pl.Series:
    return divide(exact_sums.totals(sums), n.cast(pl.Float64))


def covariance(n: pl.Series, *sums: pl.Series, of_sample: bool) -> pl.Series:
    """The sums are as for `_comoment`."""
    count = n.cast(pl.Float64)
    return divide(_comoment(n, *sums), count * (count - of_sample))


def variance(
    n: pl.Series, sums: pl.Series, *squares: pl.Series, of_sample: bool, root: bool
) -> pl.Series:
    result = covariance(n, sums, sums, *squares, of_sample=of_sample).abs()
    return result.sqrt() if root else result


def correlation(n: pl.Series, a: pl.Series, b: pl.Series, *products: pl.Series) -> pl.Series:
    """`products` has two partial sums each for ab, aa and bb."""
    of_a, of_b = _comoment(n, a, a, *products[2:4]), _comoment(n, b, b, *products[4:])
    # One root is more exact than two, but the product under it may overflow or underflow.
    is_safe = (of_a * of_b).is_between(1e-300, 1e300)
    spread = (of_a * of_b).sqrt().zip_with(is_safe, of_a.sqrt() * of_b.sqrt())
    return divide(_comoment(n, a, b, *products[:2]), spread).clip(-1, 1)


def _comoment(n: pl.Series, *sums: pl.Series) -> pl.Series:
    """n Σab - Σa Σb for each group, from partial sums of a, b, ab and the errors of ab."""
    terms, offsets = _terms(read_only(n.cast(pl.Float64).to_numpy()), *map(_flat, sums))
    return exact_sums.totals(as_lists(pl.Series(terms), offsets))


def _flat(lists: pl.Series) -> tuple[Array, Array]:
    """The elements end to end, and the offset of each list."""
    elements = lists.explode(empty_as_null=False, keep_nulls=False).to_numpy()
    lengths = lists.list.len().fill_null(0).to_numpy()
    return read_only(elements), np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


@compiled
def _terms(
    n: Array,
    a: tuple[Array, Array],
    b: tuple[Array, Array],
    products: tuple[Array, Array],
    errors: tuple[Array, Array],
) -> tuple[Array, Array]:
    """For each group, floats that add up to its comoment exactly. Returned like `_flat`."""
    pairs = (np.diff(a[1]) * np.diff(b[1])).sum()
    terms = np.empty(2 * (pairs + len(products[0]) + len(errors[0])))
    offsets, used = np.zeros(len(n) + 1, np.int64), 0
    for group in range(len(n)):
        for values, starts in (products, errors):
            for i in range(starts[group], starts[group + 1]):
                used = _add_product(terms, used, n[group], values[i])
        for i in range(a[1][group], a[1][group + 1]):
            for j in range(b[1][group], b[1][group + 1]):
                used = _add_product(terms, used, -a[0][i], b[0][j])
        offsets[group + 1] = used
    return terms[:used], offsets


@compiled
def _add_product(terms: Array, used: int, a: float, b: float) -> int:
    terms[used], terms[used + 1] = a * b, _product_error(a, b)
    return used + (2 if terms[used + 1] else 1)


@compiled
def _product_errors(a: Array, b: Array) -> Array:
    errors = np.empty(len(a))
    for i in range(len(a)):
        errors[i] = _product_error(a[i], b[i])
    return errors


@compiled
def _product_error(a: float, b: float) -> float:
    a_high, b_high = _high_half(a), _high_half(b)
    a_low, b_low = a - a_high, b - b_high
    error = a_high * b_high - a * b + a_high * b_low + a_low * b_high + a_low * b_low
    return error if math.isfinite(error) else 0.0


@compiled
def _high_half(x: float) -> float:
    scaled = x * _SPLITTER
    return scaled - (scaled - x)
