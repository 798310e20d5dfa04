"""What the colors of a view stand for.

A palette comes from the whole graph, so that a value keeps its color whichever part is shown.
"""

from typing import TypeVar, cast

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.visualization.extremes import finite_range
from kiteboxes.boxes.visualization.sampling import first_rows
from kiteboxes.metagraph import ONE, Attribute, Table
from kiteboxes.state.view import MOST_COLORS

A = TypeVar("A", bound=Attribute)

_X = pl.col("x")


def palette(values: Attribute, unfiltered_values: Attribute) -> Table:
    """One of `View.palettes`: the most common values, and for numbers also their range.

    The values are ranked by how common they were before any filter, so filtering changes no color.
    """
    table = Table(ONE, {})
    if not values.dtype.is_float():
        groups = ops.group([values], [unfiltered_values])
        now, before = map(ops.tally, groups.members)
        ranks = ops.invert(ops.sort([before], [True]))
        top = first_rows(ops.sort([now], [True]), MOST_COLORS + 1)
        table = ops.take_table(Table.of(value=groups.keys[0], rank=ranks, n=now), top)
        table = ops.where(table, ops.derive(_X > 0, table.rows, x=table["n"]))
    if values.dtype.is_numeric():
        ends = finite_range(values).items()
        table = table.with_columns({name: ops.derive(_X, table.rows, x=end) for name, end in ends})
    return table


def unfiltered(values: A) -> A:
    """The column as it was before any filters took rows from it."""
    while values.operation.name == "_keep":
        values = cast(A, values.operation.carries)
    return values
