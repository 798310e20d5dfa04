"""What becomes of a join's batches: they are held, cut down to the first rows, or aggregated."""

from collections.abc import Mapping, Sequence

import polars as pl

from kiteboxes.kernels.columns import join as joining
from kiteboxes.kernels.columns.aggregation import COPIES, Grouping
from kiteboxes.kernels.columns.evaluation import Formula, columns_read, evaluate_all
from kiteboxes.kernels.columns.join import Pipeline
from kiteboxes.kernels.columns.parts import ROW, TARGET, concat, positions, with_column
from kiteboxes.kernels.columns.sorting import Direction, sort
from kiteboxes.runtime.memory_limits import free_memory, require_memory

BYTES_PER_POSITION = 12
"""A position takes four bytes, and there are three copies of it while the rows are sorted."""
UNCHECKED_ROWS = 10_000_000
"""A join of fewer rows is not counted before it is held."""


def hold(join: Pipeline, counted: bool) -> pl.DataFrame:
    """The positions of the joined rows, in order. Unless `counted`, it checks that they fit."""
    batches, rows = [], 0
    row_bytes = len(join.tables) * BYTES_PER_POSITION
    counted = counted or join.most_rows * row_bytes < free_memory()
    for batch in join.batches([]):
        batches.append(batch.select(join.rows))
        rows += batch.height
        if rows > UNCHECKED_ROWS and not counted:
            # With conditions other than keys, counting the rows takes as long as making them.
            counted = join.plan.has_only_keys
            require_room([join.count() if counted else rows], len(join.tables), exact=counted)
    return concat(batches) if join.is_in_order else concat(batches).sort(join.rows)


def require_room(counts: Sequence[int], sides: int, workers: int = 1, exact: bool = True) -> None:
    rows = sum(counts)
    what = f"A join of {'' if exact else 'at least '}{rows:,} rows"
    require_memory(rows * sides * BYTES_PER_POSITION / workers, what)


def in_order(pieces: Sequence[pl.DataFrame], start: int) -> pl.DataFrame:
    """Sorts the joined rows that were sent to one partition. Their TARGET counts from `start`."""
    rows = concat(pieces)
    return rows.lazy().sort(rows.columns).with_columns(pl.col(TARGET) + start).collect()


def first_rows(
    join: Pipeline, keys: Mapping[str, Formula], order: Mapping[str, Direction], limit: int
) -> pl.DataFrame:
    """The keys and positions of the first `limit` rows in that order."""
    best: list[pl.DataFrame] = []
    for batch in join.ordered_batches(columns_read(list(keys.values()))):
        rows = pl.DataFrame([*evaluate_all(keys, batch, join.constants), *batch.select(join.rows)])
        best = [_first([*best, rows], order, limit)]
        if not order and best[0].height == limit:
            break
    return best[0]


def first_of_all(
    found: Sequence[pl.DataFrame], rows: Sequence[str], order: Mapping[str, Direction], limit: int
) -> pl.DataFrame:
    """Merges results of `first_rows`, and leaves them in the order of the join."""
    return _first([concat(found).sort(rows)], order, limit).sort(rows)


def _first(
    pieces: Sequence[pl.DataFrame], order: Mapping[str, Direction], limit: int
) -> pl.DataFrame:
    rows = concat(pieces)
    if not order:
        return rows[:limit]
    numbered = with_column(rows, ROW, positions(range(rows.height), pl.UInt32()))
    return rows[sort([numbered.select(*order, ROW)], list(order.values()), limit)[ROW]]


def aggregate(join: Pipeline, columns: Mapping[str, Formula], grouping: Grouping) -> pl.DataFrame:
    """The partial aggregates of the columns, with a row for each group."""
    wanted = columns_read(list(columns.values()))
    if grouping.takes_copies and not join.ordered:
        join = join.with_equal_rows_merged(wanted)
    reduced: list[pl.DataFrame] = []
    for batch in join.ordered_batches(wanted) if join.ordered else join.batches(wanted):
        rows = evaluate_all(columns, batch, join.constants)
        if COPIES in batch:
            rows = with_column(rows, COPIES, batch[COPIES])
        reduced.append(grouping.reduce(rows))
        first, *later = (piece.estimated_size() for piece in reduced)
        # Waiting until the size has doubled keeps the total work linear.
        if sum(later) > max(first, joining.BATCH_ROWS):
            groups = f"Aggregating a join into at least {reduced[0].height:,} groups"
            require_memory(4 * (first + sum(later)), groups)
            reduced = [grouping.combine(reduced)]
    return concat(reduced)
