"""Shards and masters, and the steps that carry values between them. Each step is one task."""

import itertools
import math
import time
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import numpy as np
import polars as pl

from kiteboxes.kernels.columns.chunked import Chunked
from kiteboxes.kernels.columns.numbering import number_keys
from kiteboxes.kernels.columns.parts import concat
from kiteboxes.kernels.graph.interruptible import in_pieces
from kiteboxes.kernels.programs.program import (
    MIRROR,
    VALUE,
    Program,
    Round,
    ShardEdges,
    State,
    Step,
)
from kiteboxes.kernels.programs.ranks import rank
from kiteboxes.runtime import scratch
from kiteboxes.runtime.compiled import Array, read_only
from kiteboxes.runtime.memory_limits import require_memory
from kiteboxes.runtime.placement import frugal
from kiteboxes.runtime.scratch import Scratch
from kiteboxes.runtime.sizes import is_large

SRC, DST, SHARD = "\0src", "\0dst", "\0shard"
INDEXING_BYTES = 24
"""The ends of an edge take this much while its shard is built, and so does each attribute."""
VERTEX_BYTES = 88
"""What the rounds take for each vertex, if the edges are out of core."""
SECONDS_PER_CALL = 0.4
"""How long rounds follow each other before the client is told of their progress."""


class Route(NamedTuple):
    """Which vertices of one range have mirrors in one shard. Messages then need no addresses."""

    sources: Array | slice
    targets: Array | slice
    survey: pl.DataFrame


class Shard(NamedTuple):
    edges: Any
    cuts: list[int]
    """Where each range's mirrors begin among the targets, and where the last one's end."""


class Masters(NamedTuple):
    rows: range
    routes: list[Route]
    constants: pl.DataFrame


def renumber(values: Sequence[Array | pl.Series]) -> tuple[Array, list[Array]]:
    """The distinct values in ascending order, and each array as positions in them."""
    columns = [pl.Series("value", each) for each in values]
    if is_large(count := sum(map(len, columns))) and all(c.dtype == pl.UInt32 for c in columns):
        largest = max(cast(int, column.max() or 0) for column in columns)
        if largest // 64 < count:
            return rank(columns, largest)
    distinct, codes = number_keys([column.to_frame() for column in columns], False)
    return distinct.to_series().to_numpy(), [c.cast(pl.UInt32).to_numpy() for c in codes]


def split_by_shard(edges: pl.DataFrame, shards: int) -> list[pl.DataFrame]:
    groups = [
        edges[piece].partition_by(SHARD, as_dict=True, include_key=False)
        for piece in in_pieces(edges.height)
    ]
    keys, empty = [(i,) for i in range(shards)], edges.clear().drop(SHARD)
    assert set().union(*groups) <= set(keys), "Each edge must be in a shard."
    return [concat([group.get(key, empty) for group in groups]) for key in keys]


def split_by_pair(edges: pl.DataFrame, shards: int) -> list[pl.DataFrame]:
    key = pl.min_horizontal(SRC, DST).cast(pl.UInt64) * 2**32 + pl.max_horizontal(SRC, DST)
    return split_by_shard(edges.with_columns((key.hash() % shards).alias(SHARD)), shards)


@frugal
def build_shard(
    program: Program, pieces: Sequence[pl.DataFrame], ranges: Sequence[range], alone: bool
) -> tuple[Shard, list[Route]]:
    """Indexes the edges, and says which of its vertices each range of masters must serve."""
    space = scratch.active()
    if space and program.reads_in_batches and alone and len(ranges) == 1:
        return _from_batches(program, pieces, ranges[0].stop, space)
    frame, vertices = concat(pieces), ranges[-1].stop
    size = frame.height * (1 + program.both_ways) * (frame.width - 1)
    require_memory(size * INDEXING_BYTES, f"Indexing {frame.height:,} edges")
    if program.both_ways:
        frame = concat([frame, frame.with_columns(frame[DST].alias(SRC), frame[SRC].alias(DST))])
    reads: list[Array | slice] = [slice(None)]
    writes, read_cuts, cuts = reads, [0, vertices], [0, vertices]
    if alone and len(ranges) == 1:
        src, dst = frame[SRC].to_numpy(), frame[DST].to_numpy()
    else:
        if program.joint_mirrors:
            sources, (src, dst) = renumber([frame[SRC], frame[DST]])
            targets = sources
        else:
            sources, [src] = renumber([frame[SRC]])
            targets, [dst] = renumber([frame[DST]])
        (reads, read_cuts), (writes, cuts) = _by_range(sources, ranges), _by_range(targets, ranges)
    attributes = frame.drop(SRC, DST)
    index = program.index(
        ShardEdges(read_only(src), read_only(dst), read_cuts[-1], cuts[-1], attributes, alone)
    )
    surveys = _cut(program.survey(index), read_cuts)
    built = Shard(index, cuts), list(map(Route, reads, writes, surveys))
    return space.mapped(built) if space and not alone else built


def _from_batches(
    program: Program, pieces: Sequence[pl.DataFrame], vertices: int, space: Scratch
) -> tuple[Shard, list[Route]]:
    """The only shard, from edges that stay in their scratch files."""
    require_memory(vertices * VERTEX_BYTES, f"Keeping values for {vertices:,} vertices")
    src, dst = ([piece[end] for piece in pieces] for end in (SRC, DST))
    attributes = [piece.drop(SRC, DST) for piece in pieces if piece.width > 2]
    if program.both_ways:
        src, dst, attributes = src + dst, dst + src, attributes * 2
    ends = cast(Array, Chunked(src)), cast(Array, Chunked(dst))
    frame = concat(attributes or [pl.DataFrame()])
    with space.leaving(vertices * VERTEX_BYTES).in_use():
        index = program.index(ShardEdges(*ends, vertices, vertices, frame, alone=True))
    return Shard(index, [0, vertices]), [Route(slice(None), slice(None), program.survey(index))]


def _by_range(vertices: Array, ranges: Sequence[range]) -> tuple[list[Array | slice], list[int]]:
    cuts = [*np.searchsorted(vertices, [rows.start for rows in ranges]).tolist(), len(vertices)]
    pieces = zip(np.split(vertices, cuts[1:-1]), ranges, strict=True)
    return [(piece - rows.start).astype(np.uint32) for piece, rows in pieces], cuts


def _cut(frame: pl.DataFrame, cuts: Sequence[int]) -> list[pl.DataFrame]:
    return [frame.slice(start, stop - start) for start, stop in itertools.pairwise(cuts)]


def build_masters(
    program: Program, rows: range, inputs: pl.DataFrame, routes: Sequence[Route]
) -> Masters:
    constants = program.constants(rows, inputs, [(r.sources, r.survey) for r in routes])
    return Masters(rows, [route._replace(survey=pl.DataFrame()) for route in routes], constants)


def start(program: Program, masters: Masters) -> State:
    return program.start(masters.rows, masters.constants)


def scatter(program: Program, masters: Masters, state: State, shard: int) -> pl.DataFrame:
    """The values of the mirrors that one range has in one shard."""
    values = pl.DataFrame([state.columns[name] for name in program.scattered])
    return values[masters.routes[shard].sources]


def gather(program: Program, shard: Shard, values: Sequence[pl.DataFrame]) -> list[pl.DataFrame]:
    """The shard's partial results for each range."""
    partials = program.gather(shard.edges, concat(values))
    if MIRROR not in partials:
        return _cut(partials, shard.cuts)
    pieces = _cut(partials, np.searchsorted(partials[MIRROR].to_numpy(), shard.cuts).tolist())
    return [p.with_columns(p[MIRROR] - cut) for p, cut in zip(pieces, shard.cuts, strict=False)]


def apply(
    program: Program, masters: Masters, state: State, partials: Sequence[pl.DataFrame], now: Round
) -> State:
    if not now.changed:
        return state
    inbox = []
    for route, partial in zip(masters.routes, partials, strict=True):
        where = route.targets
        if MIRROR in partial:
            mirrors = partial[MIRROR].to_numpy()
            where = mirrors if isinstance(where, slice) else where[mirrors]
        inbox.append((where, partial))
    values = state.columns[VALUE]
    return program.apply(Step(masters.rows, masters.constants, values, inbox, now, state.kept))


def report(state: State) -> tuple[int, float, Any]:
    return state.changed, state.carried, state.sums


def next_round(now: Round, reports: Sequence[tuple[int, float, Any]]) -> Round:
    changed, carried, sums = zip(*reports, strict=True)
    return Round(now.number + 1, now.vertices, sum(changed), math.fsum(carried), sum(sums))


def run_alone(
    program: Program, shard: Shard, masters: Masters, state: State, now: Round, stop: int
) -> tuple[State, Round]:
    """Runs several rounds in one task. The graph must have one shard and one range of masters."""
    deadline = time.monotonic() + SECONDS_PER_CALL
    while True:
        partials = gather(program, shard, [scatter(program, masters, state, 0)])
        state = apply(program, masters, state, partials, now)
        now = next_round(now, [report(state)])
        if not now.changed or now.number >= stop or time.monotonic() > deadline:
            return state, now
