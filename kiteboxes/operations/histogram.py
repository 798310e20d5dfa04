"""Exact histograms of attributes, and grids for charts. Only counts leave the partitions."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl
import polars.selectors as cs

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.columns import aggregate_functions, parts
from kiteboxes.kernels.columns import histogram as kernel
from kiteboxes.kernels.columns.sorting import Direction
from kiteboxes.metagraph import Attribute, Operation, Scalar, Table, operation
from kiteboxes.operations.aggregation import measure, summary
from kiteboxes.operations.expressions import derive, derive_scalar
from kiteboxes.operations.grouping import number_frames, sort_table
from kiteboxes.operations.rows import count
from kiteboxes.operations.selection import where
from kiteboxes.operations.shuffle import key_table
from kiteboxes.operations.single_machine import gathered
from kiteboxes.operations.tasks import Results, Tasks


class Histogram(NamedTuple):
    buckets: Table
    """`label` and `count`, in the order to draw them. The counts cover every defined value."""
    undefined: Scalar


def has_histogram(dtype: pl.DataType) -> bool:
    return not dtype.is_nested() and dtype not in (pl.Binary, pl.Object)


def histogram(values: Attribute, buckets: int = 20, logarithmic: bool = False) -> Histogram:
    """Counts numbers and dates in at most `buckets` ranges, and anything else by value.

    Ranges of numbers have round bounds, and a range includes its start. NaN, infinities and, if
    the ranges grow logarithmically, values up to 0 get further rows. Values are listed most
    common first, and those that do not fit share the last row.
    """
    if not has_histogram(values.dtype):
        raise KiteboxesError(f"A histogram needs numbers, text, booleans or dates: {values.dtype}.")
    if buckets < 1:
        raise KiteboxesError("A histogram needs at least one bucket.")
    defined = summary(values.rows, {}, n=measure(aggregate_functions.count, values))["n"]
    assert isinstance(defined, Scalar)
    undefined = derive_scalar(pl.col("all") - pl.col("n"), all=count(values.rows), n=defined)
    if values.dtype.is_numeric() or values.dtype.is_temporal():
        ranges = count_in_ranges(values, buckets, logarithmic and values.dtype.is_numeric())
        return Histogram(ranges, undefined)
    counts = summary(values.rows, {"label": values}, count=measure(aggregate_functions.count))
    labelled = derive(pl.col("label").is_not_null(), counts.rows, **counts.columns)
    counts = where(counts, labelled)
    top = sort_table(counts, [(counts["count"], Direction(descending=True))], buckets)
    rows = gathered(kernel.with_rest, top, counts.rows, defined).table(kernel.SCHEMA)
    return Histogram(rows, undefined)


@operation()
def count_in_ranges(op: Operation, values: Attribute, buckets: int, logarithmic: bool) -> Table:
    table = op.table(kernel.SCHEMA)

    @op.lowers
    def _(tasks: Tasks) -> Results:
        split = [tasks.add(kernel.split, part, logarithmic) for part in tasks.parts(values)]
        numbers = [tasks.item(part, 0) for part in split]
        facts = [tasks.item(part, slice(1, None)) for part in split]
        extremes: list[float] = []
        apart: Counter[str] = Counter()
        for ends, counts in tasks.fetch(facts, hold=numbers):
            extremes += [end for end in ends if end is not None]
            apart += counts
        rows = [(label, apart.pop(label)) for label in ("-inf", "below 0", "0") if apart[label]]
        if extremes:
            rounded = values.dtype.is_numeric()
            bounds = kernel.starts(min(extremes), max(extremes), buckets, logarithmic, rounded)
            counted = tasks.fetch([tasks.add(kernel.count, part, bounds) for part in numbers])
            totals = map(sum, zip(*counted, strict=True))
            rows += zip(kernel.labels(bounds, values.dtype), totals, strict=True)
        frame = pl.DataFrame([*rows, *sorted(apart.items())], kernel.SCHEMA, orient="row")
        return tasks.unpack([tasks.add(pl.DataFrame, frame)], table)

    return table


@operation()
def grid_cells(op: Operation, axes: Sequence[Attribute], cells: int, exact_up_to: int) -> Attribute:
    """Each row's cell, in ascending order, of a grid with so many equal `cells` along each axis.

    With up to `exact_up_to` rows, each distinct point is a cell. The values must be finite.
    """
    points = key_table(axes[0].rows, axes)
    cell = op.attribute("cell", points.rows, pl.UInt32)

    @op.lowers
    def _(tasks: Tasks) -> Results:
        frames = [tasks.add(_physical, frame) for frame in tasks.frames(points)]
        if tasks.count(points.rows) <= exact_up_to:
            return {cell: number_frames(tasks, frames, False)[1]}
        found = tasks.fetch([tasks.add(_extremes, frame) for frame in frames])
        ends = list(map(parts.extremes, pl.concat(found)))
        return {cell: [tasks.add(kernel.grid_cells, frame, ends, cells) for frame in frames]}

    return cell


def _physical(points: pl.DataFrame) -> pl.DataFrame:
    return points.with_columns(cs.temporal().to_physical())


def _extremes(points: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame({c.name: pl.Series(parts.extremes(c), dtype=c.dtype) for c in points}).cast(
        pl.Float64
    )
