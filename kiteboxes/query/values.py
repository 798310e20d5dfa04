"""The value of an expression in a query: a Polars expression with the attributes that it reads."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.metagraph import ONE, Attribute, VertexSet
from kiteboxes.operations.expressions import derive
from kiteboxes.query.dtypes import decimal_type, has_decimals, with_leaves

DEEPEST = 4
"""Deeper expressions are computed in steps. A function may repeat an argument, so without this
their size could grow exponentially."""


@dataclass(frozen=True, eq=False)
class Value:
    expr: pl.Expr
    inputs: Mapping[str, Attribute] = field(default_factory=dict)
    """The attributes that it reads, by their ids."""
    depth: int = 0
    """How deeply calls are nested in it. A plain column or a literal has 0."""
    loose: bool = False
    """Its decimals come from literals such as 0.5, not from a decimal column or a cast. They are
    exact within the expression, and doubles once they are stored."""
    unit: str | None = None
    """For an interval, what it counts, where that is known: `day` for one date minus another."""
    spelling: str | None = None
    """For a timestamp in the query, its text. Beside a zoned column it is read in that zone."""

    @classmethod
    def of(cls, attribute: Attribute) -> Value:
        return cls(pl.col(attribute.id), {attribute.id: attribute})

    @classmethod
    def literal(cls, value: Any) -> Value:
        if isinstance(value, Decimal):
            return cls(pl.lit(value, decimal_type([value])), loose=True)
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
        return _evaluated(self.stored().expr)

    @property
    def rows(self) -> VertexSet:
        """The rows that it varies over."""
        return next((a.rows for a in self.inputs.values() if a.rows != ONE), ONE)

    def stored(self) -> Value:
        """The value as a column stores it, with loose decimals as doubles."""
        if not self.loose:
            return self
        # Through text a constant becomes the nearest double, however many digits it has.
        steps = [pl.Float64()] if self.inputs else [pl.String(), pl.Float64()]
        dtypes = [with_leaves(self.dtype, step) for step in steps]
        return replace(self.map(lambda x: functools.reduce(pl.Expr.cast, dtypes, x)), loose=False)

    def on(self, rows: VertexSet) -> Attribute:
        """The attribute that has this value on each of the rows."""
        return self.stored()._attribute(rows)

    def _attribute(self, rows: VertexSet) -> Attribute:
        if self.inputs and self.depth == 0 and self.rows == rows:
            return next(iter(self.inputs.values()))
        return derive(self.expr, rows, **self.inputs)

    def shallow(self) -> Value:
        """The same value. If it is too deep to nest further, it becomes a step of its own."""
        if self.depth < DEEPEST:
            return self
        if not self.inputs:
            return replace(self, expr=pl.lit(_evaluated(self.expr), self.dtype), depth=0)
        step = Value.of(self._attribute(self.rows))
        return replace(self, expr=step.expr, inputs=step.inputs, depth=0)

    def map(self, function: Callable[[pl.Expr], pl.Expr]) -> Value:
        return combine(function, [self])


def _evaluated(constant: pl.Expr) -> Any:
    return pl.select(constant).to_series().to_list()[0]


def combine(function: Callable[..., pl.Expr], arguments: Sequence[Value]) -> Value:
    shallow = [argument.shallow() for argument in arguments]
    value = Value(
        function(*(argument.expr for argument in shallow)),
        {name: attribute for argument in shallow for name, attribute in argument.inputs.items()},
        1 + max((argument.depth for argument in shallow), default=0),
    )
    loose = are_loose(arguments) and has_decimals(value.dtype)
    return replace(value, loose=True) if loose else value


def are_loose(values: Sequence[Value]) -> bool:
    """Whether there are decimals among the values, and all of those are loose."""
    if not any(value.loose for value in values):
        return False
    return all(value.loose or not has_decimals(value.dtype) for value in values)
