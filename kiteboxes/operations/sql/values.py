"""A SQL expression once translated: a Polars expression with the attributes that it reads."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.metagraph import ONE, Attribute, DType, VertexSet
from kiteboxes.operations.expressions import derive
from kiteboxes.operations.sql.parsing import Node, written

DEEPEST = 4
"""Deeper expressions are computed in steps. A function may repeat an argument, so without this
their size could grow exponentially."""
EXACT_NUMBER = pl.Decimal(38, 18)
"""Holds any 64-bit integer, and fractions too."""
_TRUTH = {
    **dict.fromkeys(["true", "t", "yes", "y", "1"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0"], False),
}


@dataclass(frozen=True, eq=False)
class Value:
    expr: pl.Expr
    inputs: Mapping[str, Attribute] = field(default_factory=dict)
    depth: int = 0

    @classmethod
    def of(cls, attribute: Attribute) -> Value:
        return cls(pl.col(attribute.id), {attribute.id: attribute})

    @classmethod
    def literal(cls, value: Any) -> Value:
        return cls(pl.lit(value, pl.Series([value]).dtype))

    @functools.cached_property
    def dtype(self) -> pl.DataType:
        return self._on_no_rows().collect_schema().dtypes()[0]

    def checked(self) -> Value:
        """Raises the errors that Polars finds only when it runs."""
        self._on_no_rows().collect(engine="in-memory")
        return self

    def _on_no_rows(self) -> pl.LazyFrame:
        schema = {name: attribute.dtype for name, attribute in self.inputs.items()}
        return pl.LazyFrame(schema=schema).select(self.expr)

    @property
    def constant(self) -> Any:
        if self.inputs:
            raise KiteboxesError("An argument that must be a constant depends on the data.")
        return pl.select(self.expr).to_series().to_list()[0]

    @property
    def rows(self) -> VertexSet:
        """The rows that it varies over."""
        return next((a.rows for a in self.inputs.values() if a.rows != ONE), ONE)

    def on(self, rows: VertexSet) -> Attribute:
        if self.inputs and self.depth == 0 and self.rows == rows:
            return next(iter(self.inputs.values()))
        return derive(self.expr, rows, **self.inputs)

    def shallow(self) -> Value:
        if self.depth < DEEPEST:
            return self
        if self.inputs:
            return Value.of(self.on(self.rows))
        return Value(pl.lit(self.constant, self.dtype))

    def map(self, function: Callable[[pl.Expr], pl.Expr]) -> Value:
        return combine(function, [self])


def combine(function: Callable[..., pl.Expr], arguments: Sequence[Value]) -> Value:
    shallow = [argument.shallow() for argument in arguments]
    return Value(
        function(*(argument.expr for argument in shallow)),
        {name: attribute for argument in shallow for name, attribute in argument.inputs.items()},
        1 + max((argument.depth for argument in shallow), default=0),
    )


class UnknownColumn(KiteboxesError):
    """In a subquery, it may still be a column of the query around it."""


class _Explained(KiteboxesError):
    """It already quotes the SQL that it is about."""


@contextlib.contextmanager
def explaining(node: Node) -> Iterator[None]:
    """Makes an error quote the innermost expression that caused it."""
    try:
        yield
    except (_Explained, UnknownColumn):
        raise
    except (
        KiteboxesError,
        pl.exceptions.PolarsError,
        TypeError,
        ValueError,
        OverflowError,
    ) as error:
        cause = re.sub(r"[0-9a-f]{32}/", "", str(error).partition("\n\n")[0])
        sql = written(node)[:200]
        raise _Explained(cause if cause.endswith(sql) else f"In {sql}: {cause}") from None


def cast(value: Value, dtype: DType) -> Value:
    """What cannot be converted becomes null."""
    source = value.dtype
    if source == dtype:
        return value
    if source.is_nested() and dtype == pl.String:
        raise KiteboxesError(f"A {source} cannot be made text. For an array, use array_join.")
    if source.is_numeric() and dtype == pl.Datetime:
        return value.map(lambda seconds: (seconds * 1e6).round().cast(dtype, strict=False))
    if source == pl.Datetime and dtype.is_numeric():
        return value.map(lambda x: (x.dt.epoch("us") / 1e6).cast(dtype, strict=False))
    if source != pl.String and not isinstance(source, pl.Categorical | pl.Enum):
        return value.map(lambda x: x.cast(dtype, strict=False))
    if dtype == pl.String:
        return value.map(lambda x: x.cast(pl.String))
    return value.map(lambda x: _parsed(x.cast(pl.String).str.strip_chars(), dtype))


def _parsed(text: pl.Expr, dtype: DType) -> pl.Expr:
    if dtype.is_integer():
        return text.str.replace(r"\.\d*$", "").cast(dtype, strict=False)
    if dtype == pl.Boolean:
        return text.str.to_lowercase().replace_strict(_TRUTH, default=None, return_dtype=pl.Boolean)
    if dtype == pl.Date:
        return text.str.head(10).str.to_date("%Y-%m-%d", strict=False)
    if dtype == pl.Datetime:
        # Formats are spelled out, since Polars would guess one from each partition's first row.
        spaced = text.str.replace("T", " ", literal=True)
        formats = ["%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d %H:%M", "%Y-%m-%d"]
        zoned = spaced.str.to_datetime("%Y-%m-%d %H:%M:%S%.f%#z", strict=False)
        moments = [spaced.str.to_datetime(f, time_unit="us", strict=False) for f in formats]
        return pl.coalesce(*moments, zoned.dt.replace_time_zone(None)).cast(dtype)
    return text.cast(dtype, strict=False)


def _read_as(value: Value, dtype: DType) -> Value:
    """Like `cast`, except that text written in the query itself has to convert."""
    converted = cast(value, dtype)
    if value.dtype == pl.String and not value.inputs:
        failed = value.expr.filter(converted.expr.is_null()).drop_nulls()
        for text in pl.select(failed).to_series():
            noun = "number" if dtype.is_numeric() else str(dtype.base_type()).lower()
            raise KiteboxesError(f"The text {text!r} is neither a {noun} nor a column's name.")
    return converted


def as_number(value: Value) -> Value:
    """Integers are widened to 64 bits, and text is read as a double. Dates stay as they are."""
    dtype = value.dtype
    if dtype == pl.String:
        return _read_as(value, pl.Float64)
    if dtype in (pl.UInt64, pl.Int128):
        return cast(value, pl.Int128)
    if dtype.is_integer() or dtype in (pl.Boolean, pl.Null):
        return cast(value, pl.Int64)
    if dtype.is_nested():
        raise KiteboxesError(f"It takes a number, not a {dtype}.")
    return value


def as_double(value: Value) -> Value:
    if value.dtype.is_temporal():
        raise KiteboxesError("It takes a number. For times, use datediff or unix_timestamp.")
    return cast(as_number(value), pl.Float64)


def as_condition(value: Value) -> Value:
    if value.dtype not in (pl.Boolean, pl.Null):
        raise KiteboxesError(f"A condition must be true or false, and this one is {value.dtype}.")
    return cast(value, pl.Boolean)


def as_moment(value: Value) -> Value:
    return value if value.dtype.is_temporal() else _read_as(value, pl.Datetime("us"))


def as_array(value: Value) -> Value:
    if not isinstance(value.dtype, pl.List | pl.Array):
        raise KiteboxesError(f"It takes an array, not a {value.dtype}.")
    return cast(value, pl.List(value.dtype.inner))


def common_type(dtypes: Sequence[pl.DataType]) -> pl.DataType:
    frames = [pl.LazyFrame(schema={"x": dtype}) for dtype in dict.fromkeys(dtypes)]
    try:
        return pl.concat(frames, how="vertical_relaxed").collect_schema()["x"]
    except pl.exceptions.PolarsError:
        types = " and ".join(map(str, dict.fromkeys(dtypes)))
        raise KiteboxesError(f"The types {types} cannot be used together.") from None


def unified(values: Sequence[Value]) -> list[Value]:
    """The values in one type that holds them all."""
    dtype = common_type([value.dtype for value in values])
    return [cast(value, dtype) for value in values]


def comparable(values: Sequence[Value]) -> list[Value]:
    """Like `unified`, but text is read as the number, date or truth that it is compared with."""
    others = [v.dtype for v in values if v.dtype not in (pl.String, pl.Null)]
    if not others or all(value.dtype != pl.String for value in values):
        return unified(values)
    dtype = common_type(others)
    if dtype.is_nested():
        raise KiteboxesError(f"Text cannot be compared with a {dtype}.")
    if isinstance(dtype, pl.Categorical | pl.Enum):
        dtype = pl.String()
    elif dtype == pl.Date:
        dtype = pl.Datetime("us")
    elif dtype.is_integer():
        dtype = EXACT_NUMBER
    return [_read_as(value, dtype) for value in values]
