"""The steps of SQL's WHERE, ORDER BY, GROUP BY and JOIN on partitions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from kiteboxes.kernels.columns import ROW, TARGET, concat
from kiteboxes.kernels.grouped import BYTES_PER_PAIR
from kiteboxes.kernels.limits import require_memory

UNCHECKED_PAIRS = 10_000_000
"""A join that cannot make more pairs than this is not sized first."""


@dataclass(frozen=True)
class Direction:
    descending: bool = False
    nulls_last: bool = True


def typed(frame: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """Positions are stored narrower than their declared type."""
    return frame if frame.schema == schema else frame.cast(schema)


def with_positions(frame: pl.DataFrame, name: str, positions: pl.Series) -> pl.DataFrame:
    return frame.with_columns(positions.alias(name))


def keep(values: pl.Series, mask: pl.Series) -> pl.Series:
    both = pl.LazyFrame({"values": values, "mask": mask})
    return both.filter("mask").select("values").collect().to_series()


def sort_rows(
    pieces: Sequence[pl.DataFrame], order: Mapping[str, Direction], limit: int | None
) -> pl.DataFrame:
    """The first `limit` rows in that order. Ties keep their order."""
    frame = concat(pieces)
    if limit is not None and 0 < limit < frame.height // 4:
        frame = _contenders(frame, *next(iter(order.items())), limit)
    ordered = frame.sort(
        list(order),
        descending=[direction.descending for direction in order.values()],
        nulls_last=[direction.nulls_last for direction in order.values()],
        maintain_order=True,
    )
    return ordered[:limit]


def _contenders(frame: pl.DataFrame, name: str, direction: Direction, limit: int) -> pl.DataFrame:
    """The rows whose first key does not rule them out of the first `limit`."""
    key = frame[name]
    if key.dtype.is_nested() or key.count() < limit:
        return frame
    best = key.top_k(limit) if direction.descending else key.bottom_k(limit)
    worst = best.sort(descending=direction.descending).tail(1)
    within = key >= worst if direction.descending else key <= worst
    return frame.filter(within if direction.nulls_last else within.fill_null(True))


def with_null_flags(frame: pl.DataFrame, order: Mapping[str, Direction]) -> pl.DataFrame:
    """Before each key, a column that puts its nulls in their place when sorted ascending."""
    keys = [
        column
        for name, direction in order.items()
        for column in ((pl.col(name).is_null() == direction.nulls_last).alias(f"{name}?"), name)
    ]
    return frame.select(*keys, ROW)


def reduce_groups(
    pieces: Sequence[pl.DataFrame], keys: Sequence[str], values: Mapping[str, pl.Expr], sort: bool
) -> pl.DataFrame:
    """A row per distinct key, or a single row if there are no keys."""
    rows = concat(pieces).lazy()
    if not keys:
        return rows.select(**values).collect()
    groups = rows.group_by(keys).agg(**values).collect()
    return groups.sort(keys, nulls_last=True) if sort else groups


def split_by_hash(frame: pl.DataFrame, keys: Sequence[str], count: int) -> list[pl.DataFrame]:
    """Rows with equal keys go to the same piece, in order."""
    piece = (frame.select(keys).hash_rows() % count).alias("\0piece")
    pieces = frame.with_columns(piece).partition_by(piece.name, as_dict=True, include_key=False)
    return [pieces.get((i,), frame.clear()) for i in range(count)]


def match_keys(
    left: Sequence[pl.DataFrame], right: Sequence[pl.DataFrame], keys: Sequence[str], outer: bool
) -> pl.DataFrame:
    """Each left TARGET with each right ROW of the same keys, or if `outer` at least with null."""
    ours, theirs = concat(left), concat(right)
    if ours.height * theirs.height > UNCHECKED_PAIRS:
        pairs = _most_pairs(ours, theirs, keys)
        require_memory(pairs * BYTES_PER_PAIR, f"A join with {pairs:,.0f} rows")
    joined = ours.lazy().join(
        theirs.lazy(), on=keys, how="left" if outer else "inner", maintain_order="left_right"
    )
    return joined.select(TARGET, ROW).collect()


def _most_pairs(left: pl.DataFrame, right: pl.DataFrame, keys: Sequence[str]) -> float:
    small, large = sorted([left, right], key=len)
    counts = small.group_by(keys).agg(small=pl.len().cast(pl.Float64))
    if counts.height == small.height:
        return large.height
    both = large.lazy().group_by(keys).len().join(counts.lazy(), on=keys)
    return float(both.select((pl.col("len") * pl.col("small")).sum()).collect().item())


def in_left_order(pieces: Sequence[pl.DataFrame], start: int) -> pl.DataFrame:
    """Pairs that were sent to the partition of their TARGET, which begins at `start`."""
    pairs = concat(pieces).sort(TARGET, maintain_order=True)
    return pairs.with_columns(pl.col(TARGET) + start)


def all_pairs(left: pl.Series, right_rows: int) -> pl.DataFrame:
    pairs = len(left) * right_rows
    require_memory(pairs * BYTES_PER_PAIR, f"A join without an equality, of {pairs:,} pairs,")
    right = pl.select(pl.int_range(right_rows).alias(ROW))
    return left.to_frame(TARGET).join(right, how="cross", maintain_order="left_right")
