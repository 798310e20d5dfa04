"""How much of a column's text is lost when it is read as numbers, moments or booleans."""

import enum

import polars as pl

from kiteboxes.kernels.columns.conversion import EXACT_IN_FLOAT

_WHOLE = r"^-?[0-9]+(\.0*)?$"
_DECIMAL = r"^-?[0-9]+\.([0-9]+)$"


class Loss(enum.IntEnum):
    NOTHING = 0
    """Values print as they are written. Whole numbers written like `7.0` count as integers."""
    FORMAT = 1
    """One format for the whole column, as amounts and times have: `1.50`, `2.00`, or `2`."""
    SPELLING = 2
    """Numbers that no one format gives back, which suggests ids: `1.2`, `1.10`, `+7`, `12E3`."""
    IDENTITY = 3
    """Different texts are one value: `1.1` and `1.10`, or `TRUE` and `true`."""


def loss(values: pl.Series, texts: pl.Series) -> int:
    """For a column's distinct texts and the value of each."""
    dtype, printed = values.dtype, values.cast(pl.String)
    if dtype.is_float():
        if texts.str.contains(_WHOLE).all() and (values.abs() < EXACT_IN_FLOAT).all():
            return Loss.NOTHING
    elif (printed == texts).all():
        return Loss.NOTHING
    if getattr(dtype, "time_zone", None):  # One instant is rightly written in several zones.
        return Loss.FORMAT
    if dtype.is_float():  # Rounding leaves amounts with both 0.0 and -0.0.
        values = values.filter((values != 0) | ~texts.str.starts_with("-"))
    if values.n_unique() < len(values):
        return Loss.IDENTITY
    if not dtype.is_numeric():
        return Loss.FORMAT
    shortest = (printed == texts) | (printed.str.strip_suffix(".0") == texts)
    fractions = texts.filter(~texts.str.contains("^-?[0-9]+$"))
    decimals = fractions.str.extract(_DECIMAL).str.len_bytes()
    is_fixed = decimals.n_unique() == 1 and not decimals.has_nulls()
    return Loss.FORMAT if shortest.all() or is_fixed else Loss.SPELLING
