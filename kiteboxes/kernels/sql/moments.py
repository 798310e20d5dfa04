"""Variance and covariance from exact sums, so that they merge and still repeat to the bit.

The textbook n Σxy - Σx Σy cancels badly in floats. Here each product is split into two floats that
hold it exactly (Dekker, 1971), and only the whole difference is rounded.
"""

import numpy as np
import polars as pl

from kiteboxes.kernels import exact_sums
from kiteboxes.kernels.compiled import Array

_SPLITTER = 2.0**27 + 1


def product_error(a: pl.Series, b: pl.Series) -> pl.Series:
    """What rounding takes from each `a * b`. It is 0 where that is null or not finite."""
    return pl.Series(_product_error(a.to_numpy(), b.to_numpy()))


def _product_error(a: Array, b: Array) -> Array:
    with np.errstate(all="ignore"):
        (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
        error = a_high * b_high - a * b + a_high * b_low + a_low * b_high + a_low * b_low
    return np.where(np.isfinite(error), error, 0.0)


def _halves(x: Array) -> tuple[Array, Array]:
    scaled = x * _SPLITTER
    high = scaled - (scaled - x)
    return high, x - high


def comoment(
    count: pl.Series, a: pl.Series, b: pl.Series, products: pl.Series, errors: pl.Series
) -> pl.Series:
    """n Σab - Σa Σb for each group, from partial sums of a, b, ab and the errors of ab."""
    n, of_b = count.cast(pl.Float64).to_numpy(), _leading_terms(b, 2)
    factors = [(n, term) for term in _leading_terms(products.list.concat(errors), 3)]
    factors += [(-x, y) for x in _leading_terms(a, 2) for y in of_b]
    with np.errstate(all="ignore"):
        terms = np.column_stack([t for x, y in factors for t in (x * y, _product_error(x, y))])
    return exact_sums.totals(pl.Series(terms).cast(pl.List(pl.Float64)))


def _leading_terms(partials: pl.Series, count: int) -> list[Array]:
    """The rounded sum, then the rounded rest, and so on. They depend on the exact sum alone."""
    terms = [exact_sums.totals(partials)]
    while len(terms) < count:
        partials = partials.list.concat(-terms[-1])
        terms.append(exact_sums.totals(partials))
    return [term.fill_null(0.0).to_numpy() for term in terms]
