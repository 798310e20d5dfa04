"""Planning a chain of row-by-row `derive`s again, on other rows or as a formula for a kernel."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from kiteboxes.kernels.columns.formulas import Formula, Step
from kiteboxes.metagraph import Attribute, Positions, VertexSet
from kiteboxes.operations.expressions import derive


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
