"""Triangles on shards, as a product of blocks of the degree-ordered graph. No wedge is stored.

Each pair of neighbors belongs to the block of its end of lower degree. So a row has at most about
2 sqrt(edges) pairs, and a hub fills no block. A triangle u, v, w has two sides in the block of u
and one in that of v, and is found when those two blocks meet.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from kiteboxes.kernels.algorithms import triangles
from kiteboxes.kernels.algorithms.triangles import Rows, Sides
from kiteboxes.kernels.columns.parts import TARGET, concat
from kiteboxes.kernels.graph.adjacency import Adjacency, adjacency
from kiteboxes.kernels.graph.interruptible import in_pieces, in_row_pieces
from kiteboxes.kernels.programs.mirrors import DST, SHARD, SRC, renumber
from kiteboxes.kernels.programs.routing import (
    AT_DST,
    AT_SRC,
    KEY,
    distinct,
    expect_pass,
    hashed,
    is_first,
)
from kiteboxes.runtime.compiled import Array, compiled, read_only

LINKS, NEIGHBORS = "links", "neighbors"


class Block(NamedTuple):
    """Its pairs by either end, as entries of `Rows`. A vertex is its place among `vertices`."""

    vertices: Array
    higher: Adjacency
    lower: Adjacency


def count_ends(edges: pl.DataFrame) -> pl.DataFrame:
    expect_pass(edges)
    vertices, ends = renumber([edges[SRC].to_numpy(), edges[DST].to_numpy()])
    src, dst = (np.bincount(end, minlength=len(vertices)) for end in ends)
    return pl.DataFrame({TARGET: vertices, NEIGHBORS: src + dst})


def classify(rows: range, counts: Sequence[pl.DataFrame]) -> pl.Series:
    return pl.Series(triangles.degree_classes(_total(rows, counts, NEIGHBORS)))


def point_up(edges: pl.DataFrame, directed: bool, blocks: int) -> pl.DataFrame:
    """Each distinct edge as a KEY: its lower end, its higher end, and a bit for its direction."""
    expect_pass(edges)
    edges = edges.filter(edges[SRC] != edges[DST])
    src, dst, a, b = (edges[name].to_numpy() for name in (SRC, DST, AT_SRC, AT_DST))
    down = (a > b) | (a == b) & (src > dst)
    keys = np.where(down, dst, src).astype(np.uint64)
    keys <<= 32
    keys |= np.where(down, src, dst).astype(np.uint32) << 1 | down & directed
    keys = distinct(keys)
    return pl.DataFrame({KEY: keys, SHARD: hashed(keys >> 32, blocks)})


def build_block(pairs: pl.DataFrame, directed: bool) -> Block:
    expect_pass(pairs)
    keys = distinct(pairs[KEY].to_numpy(writable=True))
    keys >>= 1
    firsts = np.flatnonzero(is_first(keys))
    both_ways = (np.diff(firsts, append=len(keys)) > 1) | (not directed)
    keys = keys.take(firsts)
    vertices, (u, v) = renumber([end.astype(np.uint32) for end in (keys >> 31, keys % 2**31)])
    higher, lower = (adjacency(a, b << 1 | both_ways, len(vertices)) for a, b in [(u, v), (v, u)])
    return Block(vertices, higher, lower)


def lend(block: Block) -> tuple[Array, Adjacency]:
    """A task of its own, so that Dask frees the borrower's copy after one use."""
    return block.vertices, block.higher


def multiply(own: Block, lent: tuple[Array, Adjacency], sums: Array | None) -> Array:
    """Adds the triangles whose lowest vertex has its row here, and whose middle one there."""
    theirs = _renumbered(*lent, own.vertices)
    middles = np.flatnonzero(theirs.spans[:, 1] > theirs.spans[:, 0]).astype(np.uint32)
    sides = Sides(_rows(own.lower), _rows(own.higher), theirs, ascending=False)
    found = triangles.visit_triangles(sides, middles, triangles.AT_VERTICES, len(own.vertices))
    return found if sums is None else found + sums


def report(block: Block, sums: Array) -> pl.DataFrame:
    neighbors = np.diff(block.higher.offsets + block.lower.offsets)
    return pl.DataFrame({TARGET: block.vertices, LINKS: sums, NEIGHBORS: neighbors})


def counts(rows: range, reports: Sequence[pl.DataFrame]) -> pl.Series:
    return pl.Series(_total(rows, reports, LINKS) // 2)


def coefficients(
    otherwise: float | None, rows: range, reports: Sequence[pl.DataFrame]
) -> pl.Series:
    links, neighbors = (_total(rows, reports, column) for column in (LINKS, NEIGHBORS))
    return triangles.share_linked(links, neighbors, otherwise)


def _total(rows: range, frames: Sequence[pl.DataFrame], column: str) -> Array:
    found, total = concat(frames), np.zeros(len(rows), np.int64)
    for piece in in_pieces(found.height):
        np.add.at(total, found[TARGET][piece].to_numpy(), found[column][piece].to_numpy())
    return total


def _rows(graph: Adjacency) -> Rows:
    return Rows(np.column_stack([graph.offsets[:-1], graph.offsets[1:]]), graph.neighbors.copy())


def _renumbered(vertices: Array, pairs: Adjacency, wanted: Array) -> Rows:
    """The pairs between the `wanted` vertices, by their places among those."""
    places = np.empty(len(vertices), np.int32)
    for piece in in_pieces(len(places)):
        found = np.searchsorted(wanted, vertices[piece])
        known = found < len(wanted)
        known[known] = wanted[found[known]] == vertices[piece][known]
        places[piece] = np.where(known, found, -1)
    rows = Rows(np.zeros((len(wanted), 2), np.int64), np.empty(len(pairs.neighbors), np.uint32))
    offsets, entries, used = read_only(pairs.offsets), read_only(pairs.neighbors), 0
    for start, stop in in_row_pieces(offsets):
        used = _renumber(start, stop, offsets, entries, places, rows, used)
    return rows


@compiled
def _renumber(
    start: int, stop: int, offsets: Array, entries: Array, places: Array, rows: Rows, slot: int
) -> int:
    for v in range(start, stop):
        if places[v] >= 0 and offsets[v] < offsets[v + 1]:
            rows.spans[places[v], 0] = slot
            for entry in entries[offsets[v] : offsets[v + 1]]:
                rows.entries[slot] = 2 * places[entry >> 1] + (entry & 1)
                slot += places[entry >> 1] >= 0
            rows.spans[places[v], 1] = slot
    return slot
