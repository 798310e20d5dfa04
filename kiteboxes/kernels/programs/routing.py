"""Which shard an edge goes to, and fetching the values at its ends. Each step is one task."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from kiteboxes.kernels.columns.partitioning import Layout
from kiteboxes.kernels.columns.parts import concat
from kiteboxes.kernels.programs.mirrors import DST, SHARD, SRC, renumber
from kiteboxes.kernels.programs.program import VALUE
from kiteboxes.runtime.compiled import Array
from kiteboxes.runtime.placement import expect, frugal

AT_SRC, AT_DST, KEY, SPLIT = "\0at src", "\0at dst", "\0key", "\0split"
AT_ENDS = {AT_SRC: SRC, AT_DST: DST}
GOLDEN = 0x9E3779B1
"""Odd, so multiplying by it permutes the 32-bit numbers."""
HUB_SHARE = 1 / 8
"""A vertex with this share of a shard's arcs is a hub."""
SECONDS_PER_ROW = 1e-7


class Division(NamedTuple):
    shards: int
    starts: Array
    """The first KEY of each shard but the first."""
    hubs: Array


def scrambled(vertices: Array, factor: int = GOLDEN) -> Array:
    return vertices.astype(np.uint32, copy=False) * np.uint32(factor)


def hashed(vertices: Array, shards: int) -> Array:
    return (scrambled(vertices).astype(np.uint64) * shards >> 32).astype(np.uint32)


def is_first(ascending: Array) -> Array:
    first: Array = np.r_[True, ascending[1:] != ascending[:-1]][: len(ascending)]
    return first


def distinct(keys: Array) -> Array:
    """It sorts the keys in place."""
    keys.sort()
    found: Array = keys[is_first(keys)]
    return found


def expect_pass(frame: pl.DataFrame) -> None:
    """Announces sorting or hashing the rows, in calls that Stop cannot interrupt."""
    expect(frame.height * SECONDS_PER_ROW)


@frugal
def as_frame(values: pl.Series | None) -> pl.DataFrame:
    return pl.DataFrame() if values is None else values.to_frame(VALUE)


def ask(frame: pl.DataFrame, columns: Sequence[str], layout: Layout) -> list[Any]:
    """The columns as places among the answers, followed by what is wanted of each range."""
    expect_pass(frame)
    vertices, codes = renumber([frame[name].to_numpy() for name in columns])
    starts = [rows.start for rows in layout.ranges]
    wanted = np.split(vertices, np.searchsorted(vertices, starts[1:]))
    return [codes, *(pl.Series(each - start) for each, start in zip(wanted, starts, strict=True))]


def attach(
    frame: pl.DataFrame, names: Sequence[str], codes: Sequence[Array], answers: Sequence[pl.Series]
) -> pl.DataFrame:
    values = concat(answers).rechunk()
    return frame.with_columns(values.gather(c).alias(n) for n, c in zip(names, codes, strict=True))


def counted(edges: pl.DataFrame, weights: pl.Series) -> pl.DataFrame:
    """An edge whose weight is null or 0 is left out."""
    return edges.filter(weights.cast(pl.Float64) != 0)


def both_ways(edges: pl.DataFrame) -> pl.DataFrame:
    """An arc in each direction for each edge but loops."""
    edges = edges.filter(edges[SRC] != edges[DST])
    return concat([edges, pl.DataFrame({SRC: edges[DST], DST: edges[SRC]})])


def keys(vertices: pl.Series, places: pl.Series) -> pl.Series:
    """Orders the vertices by the place of their cluster, and at random within it."""
    return pl.Series(places.to_numpy().astype(np.uint64) << 32 | scrambled(vertices.to_numpy()))


def sample(arcs: pl.DataFrame, share: float) -> pl.DataFrame:
    chosen = arcs.sample(min(arcs.height, int(np.ceil(arcs.height * share))), seed=0)
    return pl.DataFrame({DST: chosen[DST], KEY: _keys_of(chosen)})


def divide(samples: Sequence[pl.DataFrame], shards: int) -> Division:
    """Cuts the keys into equal shares of the arcs. Only a hub, or a cluster as large, is split."""
    found = concat(samples)
    heavy = max(1, HUB_SHARE * found.height / shards)
    is_hub = pl.len().over(DST) > heavy
    hubs, others = found.filter(is_hub)[DST].unique().sort(), found.filter(~is_hub)
    key, cluster = pl.col(KEY), pl.col(KEY) // 2**32
    start = pl.when(pl.len().over(cluster) > heavy).then(key).otherwise(cluster * 2**32)
    starts = others.select(start.sort()).to_series().to_numpy()
    places = np.arange(1, shards if len(starts) else 0) * len(starts) // shards
    return Division(shards, starts[places], hubs.to_numpy())


def address(arcs: pl.DataFrame, division: Division, parallel: bool) -> pl.DataFrame:
    """The arcs with their SHARD, and whether they are among the SPLIT arcs of a hub."""
    expect_pass(arcs)
    shard = pl.Series(SHARD, np.searchsorted(division.starts, _keys_of(arcs), "right"), pl.UInt32)
    split = arcs[DST].is_in(division.hubs.tolist()).alias(SPLIT)
    arcs = arcs.select(SRC, DST, split, shard)
    into_hubs = arcs.filter(split)
    if not parallel:  # Otherwise a pair that is repeated very often would fill its shard.
        into_hubs = into_hubs.unique(maintain_order=True)
    spread = np.arange(into_hubs.height) if parallel else into_hubs[SRC].to_numpy()
    into_hubs = into_hubs.with_columns(pl.Series(SHARD, hashed(spread, division.shards)))
    return concat([arcs.filter(~split), into_hubs])


def _keys_of(arcs: pl.DataFrame) -> Array:
    if KEY in arcs:
        return arcs[KEY].to_numpy()
    return scrambled(arcs[DST].to_numpy()).astype(np.uint64) << 32
