"""The methods that place edges or vertices on shards, none of which exceeds its capacity."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from kiteboxes.kernels.columns.evaluation import evaluate
from kiteboxes.kernels.sharding import balance, greedy_and_hdrf, ldg, neighbor_expansion
from kiteboxes.kernels.sharding.on_one_machine import place_in_turn
from kiteboxes.metagraph import (
    Attribute,
    EdgeBundle,
    Operation,
    Scalar,
    Table,
    VertexSet,
    operation,
)
from kiteboxes.metagraph.identity import digest
from kiteboxes.operations.aggregation import tally
from kiteboxes.operations.expressions import derive
from kiteboxes.operations.rows import own_positions
from kiteboxes.operations.selection import take
from kiteboxes.operations.single_machine import isolated
from kiteboxes.operations.tasks import Results, Tasks

Method = Literal["hash", "ldg", "random", "grid", "dbh", "greedy", "hdrf", "best"]
EDGE_CUTS = ("hash", "ldg")

ON_ONE_MACHINE = {
    "ldg": ldg.ldg,
    "greedy": greedy_and_hdrf.greedy,
    "hdrf": greedy_and_hdrf.hdrf,
    "best": neighbor_expansion.best,
}


@dataclass(frozen=True)
class Placement:
    shard: Attribute
    """Of each vertex in an edge-cut, and of each edge in a vertex-cut."""
    seconds: Scalar
    """How long placing took. It is a measurement, so no other result may depend on it."""


def place(edges: EdgeBundle, method: Method, shards: int, imbalance: float, seed: int) -> Placement:
    rows = edges.source if method in EDGE_CUTS else edges.rows
    if kernel := ON_ONE_MACHINE.get(method):
        op = isolated(place_in_turn, kernel, edges, rows, shards, imbalance, seed)
        return Placement(op.attribute("shard", rows, pl.Int64), op.scalar("seconds", pl.Float64))
    inputs: dict[str, Attribute] = {"src": edges.src, "dst": edges.dst}
    src, dst = pl.col("src"), pl.col("dst")
    if method == "grid":
        wanted = _grid_crossing(_hash(src, shards, seed), _hash(dst, shards, seed), shards)
    elif method == "dbh":
        ends = {"a": tally(edges.src), "b": tally(edges.dst)}
        degree = derive(pl.col("a") + pl.col("b"), edges.source, **ends)
        inputs |= {"src_degree": take(degree, edges.src), "dst_degree": take(degree, edges.dst)}
        src_is_lower = pl.col("src_degree") + (src > dst) <= pl.col("dst_degree")
        wanted = _hash(pl.when(src_is_lower).then(src).otherwise(dst), shards, seed)
    else:
        inputs = {"position": own_positions(rows)}
        wanted = _hash(pl.col("position"), shards, seed)
    return _place_by_hash(wanted, rows, inputs, shards, imbalance)


def _hash(position: pl.Expr, shards: int, seed: int) -> pl.Expr:
    """SplitMix64's mixing, since Polars' own hash may change between releases."""

    def word(value: int) -> pl.Expr:
        return pl.lit(value, pl.UInt64)

    mixed = position.cast(pl.UInt64) * word(0x9E3779B97F4A7C15) + word(int(digest(seed)[:16], 16))
    for shift, factor in [(30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)]:
        mixed = (mixed ^ (mixed // word(1 << shift))) * word(factor)
    return (mixed // word(1 << 32) * word(shards) // word(1 << 32)).cast(pl.Int64)


def _grid_crossing(src: pl.Expr, dst: pl.Expr, shards: int) -> pl.Expr:
    """The cell in the source's row and the destination's column, or else the opposite corner."""
    width = -(-shards // math.isqrt(shards))
    corner = src // width * width + dst % width
    return pl.when(corner < shards).then(corner).otherwise(src + dst - corner)


@operation()
def _place_by_hash(
    op: Operation,
    wanted: pl.Expr,
    rows: VertexSet,
    inputs: Mapping[str, Attribute],
    shards: int,
    imbalance: float,
) -> Placement:
    placement = Placement(op.attribute("shard", rows, pl.Int64), op.scalar("seconds", pl.Float64))
    table = Table(rows, inputs)

    @op.lowers
    def _(tasks: Tasks) -> Results:
        began = time.perf_counter()
        parts = [tasks.add(evaluate, f, wanted, table.schema, {}) for f in tasks.frames(table)]
        loads = np.array(tasks.fetch([tasks.add(balance.loads, p, shards) for p in parts], parts))
        total, most = loads.sum(axis=0), balance.capacity(tasks.count(rows), shards, imbalance)
        if total.max() > most:
            earlier = zip(parts, loads.cumsum(axis=0) - loads, strict=True)
            parts = [tasks.add(balance.spill_over, *each, total, most) for each in earlier]
            tasks.fetch([], hold=parts)
        seconds = tasks.add(pl.Series, [time.perf_counter() - began])
        return {placement.shard: parts, placement.seconds: [seconds]}

    return placement
