"""How a function is declared: what builds its value, and how each argument is converted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.sql import functions
from kiteboxes.kernels.sql.calling import call, first_of
from kiteboxes.metagraph import ONE
from kiteboxes.operations.per_partition import map_columns
from kiteboxes.query.casts import as_condition, as_integer, as_text
from kiteboxes.query.dtypes import is_array
from kiteboxes.query.values import Value, combine

Conversion = Callable[[Value], Any]
"""Gives a Value of the wanted type, or a Python constant."""

TypeTest = Callable[[Sequence[pl.DataType]], bool]

SMALL_CONSTANT_BYTES = 1_000_000
SHORT_TEXT = 16
"""Inserted text of up to this many characters needs no memory check of its own."""


@dataclass(frozen=True)
class Parameters:
    conversions: Sequence[Conversion]
    optional: int = 0
    """How many of the last ones may be left out."""
    repeats: bool = False
    """The last one may be given any number of times."""

    def convert(self, arguments: Sequence[Value]) -> list[Any]:
        most = len(self.conversions)
        fewest = most - self.optional
        if len(arguments) < fewest or (len(arguments) > most and not self.repeats):
            more = " or more" if self.repeats else f" to {most}" * (most > fewest)
            raise KiteboxesError(f"It takes {fewest}{more} arguments, not {len(arguments)}.")
        return [self.conversions[min(i, most - 1)](a) for i, a in enumerate(arguments)]


@dataclass(frozen=True)
class Function:
    build: Callable[..., Value]
    parameters: Parameters
    may_fail: bool | TypeTest
    """Whether some values make it raise an error. That can depend on the arguments' types."""

    def may_fail_on(self, arguments: Sequence[Value]) -> bool:
        """If so, it must not see the rows that a condition such as CASE keeps from it."""
        if isinstance(self.may_fail, bool):
            return self.may_fail
        return self.may_fail([argument.dtype for argument in arguments])

    def __call__(self, *arguments: Value) -> Value:
        return self.build(*self.parameters.convert(arguments))


def on_values(
    build: Callable[..., Value],
    *conversions: Conversion,
    optional: int = 0,
    repeats: bool = False,
    may_fail: bool | TypeTest = False,
) -> Function:
    """`build` takes and returns Values, whose types it can see."""
    return Function(build, Parameters(conversions, optional, repeats), may_fail)


def on_expressions(build: Callable[..., pl.Expr], *conversions: Conversion, **how: Any) -> Function:
    """`build` takes and returns Polars expressions. Constants reach it as they are."""
    return on_values(lambda *arguments: applied(build, *arguments), *conversions, **how)


def applied(build: Callable[..., pl.Expr], *arguments: Any) -> Value:
    """`build(*arguments)`, in which each Value stands for its expression."""
    values = [argument for argument in arguments if isinstance(argument, Value)]
    varying = next((value for value in values if value.inputs), None)
    if varying and not values[0].inputs:
        dtype = values[0].dtype
        if dtype == pl.String or is_array(dtype):  # Polars cannot always broadcast these.
            spread = combine(lambda *x: call(first_of, dtype, *x), [values[0], varying])
            values[0] = replace(spread, loose=values[0].loose)

    def built(*expressions: pl.Expr) -> pl.Expr:
        remaining = iter(expressions)
        return build(*(next(remaining) if isinstance(a, Value) else a for a in arguments))

    return combine(built, values)


def constant(value: Value) -> Any:
    if (found := value.constant) is None:
        raise KiteboxesError("An argument that must be a constant is null.")
    return found


def constant_text(value: Value) -> str:
    return str(constant(as_text(value)))


def constant_integer(value: Value) -> int:
    return int(constant(as_integer(value)))


def constant_truth(value: Value) -> bool:
    return bool(constant(as_condition(value)))


def with_room(value: Value, size: Value, what: str) -> Value:
    """`value`, or an error if results of `size` bytes on each row could not fit in memory."""
    if not value.inputs and not size.inputs and (size.constant or 0) <= SMALL_CONSTANT_BYTES:
        return value
    rows = size.rows if value.rows == ONE else value.rows
    column = value.on(rows)
    return Value.of(map_columns(functions.with_room, column.dtype, column, size.on(rows), what))


def with_room_to_insert(value: Value, inserted: Value, places: Value) -> Value:
    """Like `with_room`, for text that is put into `value` at up to so many places."""
    if not inserted.inputs and len(inserted.constant or "") <= SHORT_TEXT:
        return value
    size = combine(lambda x, n: x.str.len_bytes().cast(pl.Float64) * n, [inserted, places])
    return with_room(value, size, "Building the text")
