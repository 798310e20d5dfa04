"""The primitive that maps a Polars expression over rows, and planning chains of it again."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, cast

import polars as pl

from kiteboxes.kernels.columns import parts
from kiteboxes.kernels.columns.evaluation import Formula, Step, evaluate
from kiteboxes.metagraph import (
    ONE,
    Attribute,
    Operation,
    Positions,
    Scalar,
    Table,
    VertexSet,
    operation,
)
from kiteboxes.operations.tasks import Results, Tasks


def derive(expression: pl.Expr, rows: VertexSet, /, **inputs: Attribute) -> Attribute:
    """The expression's value on each of `rows`. Scalars among `inputs` act as constants.

    Only the inputs that it names are computed. One that looks across rows, such as a window or
    an aggregate, runs on a single worker.

    >>> values(ops.derive(pl.col("age") > 20, people.rows, age=people["age"]))
    [True, False, True, False]
    """
    return _derive(expression, rows, _named_in(expression, inputs), None)


def derive_scalar(expression: pl.Expr, /, **inputs: Scalar) -> Scalar:
    """The value of an expression over single values."""
    return cast(Scalar, derive(expression, ONE, **inputs))


def derive_positions(
    expression: pl.Expr, rows: VertexSet, into: VertexSet, /, **inputs: Attribute
) -> Positions:
    """Like `derive`, for an expression whose values are known to be positions in `into`."""
    return cast(Positions, _derive(expression, rows, _named_in(expression, inputs), into))


def _named_in(expression: pl.Expr, inputs: Mapping[str, Attribute]) -> dict[str, Attribute]:
    named = set(expression.meta.root_names())
    selects = expression.meta.has_multiple_outputs()
    return {name: value for name, value in inputs.items() if selects or name in named}


@operation()
def _derive(
    op: Operation,
    expression: pl.Expr,
    rows: VertexSet,
    inputs: Mapping[str, Attribute],
    into: VertexSet | None,
) -> Attribute:
    schema = {name: attribute.dtype for name, attribute in inputs.items()}
    scalars = {name: a for name, a in inputs.items() if a.rows == ONE != rows}
    table = Table(rows, {name: a for name, a in inputs.items() if name not in scalars})
    [dtype] = pl.LazyFrame(schema=schema).select(expression).collect_schema().dtypes()
    values = op.positions("values", rows, into) if into else op.attribute("values", rows, dtype)
    row_by_row = expression.meta.is_row_separable(schema=schema)
    # Floats can differ between processors, and so can conditions on them, which decide rows.
    op.repeats = row_by_row and not (dtype.is_float() or dtype == pl.Boolean)
    if not row_by_row:
        op.placement = "one worker"

    @op.lowers
    def _(tasks: Tasks) -> Results:
        constants = {name: tasks.parts(scalar)[0] for name, scalar in scalars.items()}
        frames = tasks.frames(table)
        if not row_by_row:
            frames = [tasks.add(parts.concat, frames)]
        return {values: [tasks.add(evaluate, f, expression, schema, constants) for f in frames]}

    return values


@operation()
def row_numbers(op: Operation, rows: VertexSet) -> Attribute:
    """0, 1, 2, ... as plain integers."""
    numbers = op.attribute("numbers", rows, pl.Int64)
    op.repeats = True

    @op.lowers
    def _(tasks: Tasks) -> Results:
        ranges = tasks.layout(rows).ranges
        return {numbers: [tasks.add(parts.positions, own, pl.Int64()) for own in ranges]}

    return numbers


@dataclass(frozen=True)
class Derivation:
    """How some attributes of the same rows are computed, each row on its own."""

    leaves: list[Attribute]
    """The attributes of those rows that the chain starts from."""
    constants: list[Attribute]
    steps: dict[Attribute, tuple[pl.Expr, Mapping[str, Attribute]]]
    """The expression and inputs of each attribute in between, after those of its inputs."""

    def on(
        self, rows: VertexSet, leaves: Mapping[Attribute, Attribute]
    ) -> dict[Attribute, Attribute]:
        """What each attribute becomes, given what its leaves become on `rows`."""
        moved = {**{constant: constant for constant in self.constants}, **leaves}
        for attribute, (expression, inputs) in self.steps.items():
            moved[attribute] = derive(expression, rows, **{n: moved[a] for n, a in inputs.items()})
        return moved

    def formula(self, columns: Mapping[Attribute, str]) -> Formula:
        """The formula for the last attribute. `columns` names the leaves, and ids the constants."""
        steps = [
            Step(
                attribute.id,
                expression,
                {name: columns.get(given, given.id) for name, given in inputs.items()},
                {name: given.dtype for name, given in inputs.items()},
            )
            for attribute, (expression, inputs) in self.steps.items()
        ]
        return Formula([columns[leaf] for leaf in self.leaves], steps)


def derivation(attributes: Iterable[Attribute], given: Container[Attribute] = ()) -> Derivation:
    """How the attributes are derived. The `given` ones count as leaves."""
    found, seen = Derivation([], [], {}), set()
    stack = [(attribute, attribute.rows, False) for attribute in attributes]
    while stack:
        attribute, rows, inputs_done = stack.pop()
        if inputs_done:
            found.steps[attribute] = _arguments(attribute)
        elif attribute not in seen:
            seen.add(attribute)
            if attribute.rows != rows:
                found.constants.append(attribute)
            elif attribute not in given and _is_row_by_row(attribute):
                stack.append((attribute, rows, True))
                stack += [(read, rows, False) for read in _arguments(attribute)[1].values()]
            else:
                found.leaves.append(attribute)
    return found


def _is_row_by_row(attribute: Attribute) -> bool:
    op = attribute.operation
    is_derived = op.name == "_derive" and not isinstance(attribute, Positions)
    return is_derived and op.placement == "partitioned" and not op.volatile


def _arguments(attribute: Attribute) -> tuple[pl.Expr, Mapping[str, Attribute]]:
    recipe: Any = attribute.operation.arguments
    _, (expression, _, inputs, *_), _ = recipe
    return expression, inputs
