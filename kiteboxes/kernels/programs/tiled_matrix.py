"""Summing values along edges, with the adjacency matrix cut into tiles that fit a core's cache.

The layout is GridGraph's (Zhu et al., USENIX ATC 2015). Sorting the edges into a few hundred tiles
costs a fraction of building a CSR, and an edge takes four bytes. Twenty rounds of PageRank on 10
million edges are 2.7 times as fast as on a CSR. Each target's sum has one fixed order, however many
threads there are.

With millions of vertices a tile has too few edges to repay reading its sources. Such a matrix is
"wide", and a round takes two steps over each band of rows, as in propagation blocking (Beamer et
al., IPDPS 2017): it notes each edge's value column by column, and adds them up row by row.
"""

import functools
from collections.abc import Iterator
from itertools import repeat
from typing import NamedTuple

import numpy as np

from kiteboxes.kernels.columns.chunked import Chunked
from kiteboxes.kernels.graph.adjacency import NO_WEIGHTS, counting_sort
from kiteboxes.kernels.graph.interruptible import in_pieces, over_rows
from kiteboxes.kernels.programs.program import ShardEdges
from kiteboxes.runtime import scratch
from kiteboxes.runtime.compiled import Array, compiled, read_only
from kiteboxes.runtime.memory_limits import require_memory
from kiteboxes.runtime.scratch import Scratch
from kiteboxes.runtime.stopping import raise_if_stopped
from kiteboxes.runtime.threads import in_threads, thread_count

SOURCE_BITS = 16
TARGET_BITS = 15
_SOURCE_MASK, _TARGET_MASK = (1 << SOURCE_BITS) - 1, (1 << TARGET_BITS) - 1
MOST_NARROW_SOURCES = 800_000
SPARSE = 5
"""With fewer edges for each source, a matrix stays narrow up to this many times the sources."""
EDGES_PER_BAND = 1 << 24
"""A band reads all sources once. More edges would repay that better, but delay Stop."""
READS_PER_COPY = 10_000
"""Reading a column's sources in order first repays itself if this many edges need them."""

Keying = tuple[int, int, int]
"""The keys in a row, the bits of a source that its key leaves out, and the first key wanted."""


class Tiles(NamedTuple):
    offsets: Array
    """Where each tile's edges begin. A row of tiles shares its targets."""
    width: int
    cells: Array
    """Each edge's target and source within its tile, in the high and low bits."""
    weights: Array
    sources: int
    targets: int


def tile(edges: ShardEdges) -> Tiles:
    width, height = (edges.sources >> SOURCE_BITS) + 1, (edges.targets >> TARGET_BITS) + 1
    count, weighted = len(edges.src), "weight" in edges.attributes
    sizes = [4 * count, 8 * count * weighted]
    building = sum(sizes) + 2 * count
    if (space := scratch.active()) and building > (room := space.room_for(building)):
        return _tile_on_disk(edges, width, height, space, sizes, count * room // building)
    offsets, cells, weights = _tile_rows(edges, width, range(height), count)
    return Tiles(offsets, width, cells, weights, edges.sources, edges.targets)


def _is_wide(sources: int, edges: int) -> bool:
    return sources > MOST_NARROW_SOURCES * (SPARSE if edges < SPARSE * sources else 1)


def _tile_rows(edges: ShardEdges, width: int, rows: range, count: int) -> list[Array]:
    """The offsets, cells and weights of these rows of tiles, which have `count` edges.

    Writing to many thousands of tiles at once would miss the cache each time. So a wide matrix is
    sorted into rows first, and then each row into its tiles.
    """
    src, dst, weighted = edges.src, edges.dst, "weight" in edges.attributes
    weights = Chunked([edges.attributes["weight"]]) if weighted else read_only(NO_WEIGHTS)
    wide = _is_wide(edges.sources, len(src))
    columns = np.empty(count * wide, np.uint16)
    tiled = np.empty(count, np.uint32), np.empty(count * weighted), columns
    keying = (1, 32, rows.start) if wide else (width, SOURCE_BITS, rows.start * width)
    offsets = counting_sort(
        len(src),
        keying[0] * len(rows),
        lambda s, counts: _count(src[s], dst[s], keying, counts),
        lambda s, cursors: _place(src[s], dst[s], weights[s], keying, cursors, tiled),
    )
    if wide:
        starts, offsets = offsets, np.zeros(width * len(rows) + 1, np.int64)
        ends = offsets[1:].reshape(-1, width)
        over_rows(lambda start, stop: _sort_rows(start, stop, starts, tiled, ends), starts)
    return [offsets, *tiled[:2]]


def _tile_on_disk(
    edges: ShardEdges, width: int, height: int, space: Scratch, sizes: list[int], most: int
) -> Tiles:
    """Reads the edges once for each band of rows with `most` edges, to write in order."""
    counts = np.zeros(height, np.int64)
    for piece in in_pieces(len(edges.dst)):
        counts += np.bincount(edges.dst[piece] >> TARGET_BITS, minlength=height)
    starts = np.r_[0, counts.cumsum()]
    offsets = np.zeros(width * height + 1, np.int64)

    def bands() -> Iterator[list[Array]]:
        low = 0
        while low < height:
            high = max(low + 1, int(starts.searchsorted(starts[low] + most, "right")) - 1)
            count = int(starts[high] - starts[low])
            require_memory(count * (2 + sum(sizes) / len(edges.dst)), f"Indexing {count:,} edges")
            band = _tile_rows(edges, width, range(low, high), count)
            offsets[low * width : high * width + 1] = band.pop(0) + starts[low]
            yield band
            del band
            low = high

    cells, weights = space.joined(bands(), sizes)
    tiled = cells.view(np.uint32), weights.view(np.float64)
    return Tiles(offsets, width, *tiled, edges.sources, edges.targets)


def sum_at_targets(tiles: Tiles, values: Array) -> Array:
    """For each target, the sum over its edges of the source's value times the weight."""
    sums, row_offsets = np.zeros(tiles.targets), tiles.offsets[:: tiles.width]
    if _is_wide(tiles.sources, len(tiles.cells)):
        _add_in_bands(tiles, read_only(values), sums)
        return sums
    over_rows(
        lambda start, stop: _add(tiles, row_offsets[start], row_offsets[stop], values, sums, False),
        row_offsets,
    )
    return sums


def weight_at_sources(tiles: Tiles) -> Array:
    """For each source, the sum of its edges' weights."""
    sums = np.zeros(tiles.sources)
    if not _is_wide(tiles.sources, len(tiles.cells)):
        _add(tiles, 0, len(tiles.cells), np.ones(tiles.targets), sums, True)
        return sums
    columns = np.array_split(np.arange(tiles.width), thread_count())
    for start in range(0, len(tiles.cells), step := EDGES_PER_BAND * thread_count()):
        stop = min(start + step, len(tiles.cells))
        in_threads(functools.partial(_add_weights, tiles, start, stop), columns, repeat(sums))
    return sums


def _add_in_bands(tiles: Tiles, values: Array, sums: Array) -> None:
    row_offsets, spare = tiles.offsets[:: tiles.width], list[Array]()
    # The threads' buffers together take at most two bytes an edge.
    band = min(EDGES_PER_BAND, tiles.sources, len(tiles.cells) // 5 // thread_count() + 1)
    size = band + band // 4  # Rows do not end just where a band should.

    def add(low: int, high: int) -> None:
        try:
            fetched = spare.pop()
        except IndexError:
            fetched = np.empty(size)
        for start in range(row_offsets[low], row_offsets[high], size):
            raise_if_stopped()
            stop = min(start + size, int(row_offsets[high]))
            _fetch_sources(tiles, start, stop, values, fetched)
            _add_fetched(tiles, start, stop, fetched, sums)
        spare.append(fetched)

    over_rows(add, row_offsets, band)


def _add(tiles: Tiles, start: int, stop: int, values: Array, sums: Array, backwards: bool) -> None:
    """Adds along the edges from `start` up to `stop`."""
    for piece in in_pieces(stop, start):
        first = tiles.offsets.searchsorted(piece.start, "right") - 1
        _add_along(tiles, first, piece.start, piece.stop, read_only(values), sums, backwards)


@compiled
def _key(source: int, target: int, keying: Keying) -> np.uint64:
    width, shift, first = keying
    return np.uint64((target >> TARGET_BITS) * width + (np.int64(source) >> shift) - first)


@compiled
def _count(src: Array, dst: Array, keying: Keying, counts: Array) -> None:
    for i in range(len(src)):
        key = _key(src[i], dst[i], keying)
        if key < np.uint64(len(counts)):
            counts[key] += 1


@compiled
def _place(
    src: Array, dst: Array, weights: Array, keying: Keying, cursors: Array, tiled: tuple[Array, ...]
) -> None:
    cells, placed, columns = tiled
    for i in range(len(src)):
        key = _key(src[i], dst[i], keying)
        if key < np.uint64(len(cursors)):
            slot = np.uint64(cursors[key])
            cursors[key] += 1
            cells[slot] = (dst[i] & _TARGET_MASK) << SOURCE_BITS | src[i] & _SOURCE_MASK
            if len(weights):
                placed[slot] = weights[i]
            if len(columns):
                columns[slot] = src[i] >> SOURCE_BITS


@compiled
def _sort_rows(start: int, stop: int, starts: Array, tiled: tuple[Array, ...], ends: Array) -> None:
    """Sorts each row by column, in place and stably. `ends` gets where each tile's edges end."""
    cells, weights, columns = tiled
    for row in range(start, stop):
        first, last, cursors = starts[row], starts[row + 1], ends[row]
        own, old_cells, old_weights = columns[first:last], cells[first:last], weights[first:last]
        old_cells, old_weights = old_cells.copy(), old_weights.copy()
        for i in range(len(own)):
            cursors[own[i]] += 1
        for column in range(len(cursors)):
            cursors[column], first = first, first + cursors[column]
        for i in range(len(own)):
            slot = np.uint64(cursors[own[i]])
            cursors[own[i]] += 1
            cells[slot] = old_cells[i]
            if len(weights):
                weights[slot] = old_weights[i]


@compiled
def _add_along(
    tiles: Tiles, t: int, start: int, stop: int, values: Array, sums: Array, backwards: bool
) -> None:
    """`t` is the tile that has the edge `start`."""
    offsets, width, cells, weights, _, _ = tiles
    while start < stop:
        end = min(offsets[t + 1], stop)
        first_source, first_target = t % width << SOURCE_BITS, t // width << TARGET_BITS
        # Unsigned indices spare Numba its check for negative ones.
        for i in range(np.uint64(start), np.uint64(end)):
            source = np.uint64(first_source + (cells[i] & _SOURCE_MASK))
            target = np.uint64(first_target + (cells[i] >> SOURCE_BITS))
            if backwards:
                source, target = target, source
            sums[target] += values[source] * weights[i] if len(weights) else values[source]
        t, start = t + 1, end


@compiled
def _fetch_sources(tiles: Tiles, start: int, stop: int, values: Array, fetched: Array) -> None:
    """Notes the source's value for each edge from `start` up to `stop`, a column at a time."""
    offsets, width, cells, _, _, _ = tiles
    low, high = _rows_of(offsets, width, start, stop)
    cached = np.empty(1 << SOURCE_BITS)
    for column in range(width):
        block, count = values[column << SOURCE_BITS : column + 1 << SOURCE_BITS], 0
        for t in range(low * width + column, high * width, width):
            count += offsets[t + 1] - offsets[t]
        if count > READS_PER_COPY:
            for i in range(len(block)):
                cached[i] = block[i]
            block = cached
        for t in range(low * width + column, high * width, width):
            first = max(offsets[t], start)
            own, out = cells[first : min(offsets[t + 1], stop)], fetched[first - start :]
            for i in range(len(own)):
                out[i] = block[np.uint64(own[i] & _SOURCE_MASK)]


@compiled
def _add_fetched(tiles: Tiles, start: int, stop: int, fetched: Array, sums: Array) -> None:
    offsets, width, cells, weights, _, _ = tiles
    low, high = _rows_of(offsets, width, start, stop)
    for row in range(low, high):
        first, last = max(offsets[row * width], start), min(offsets[(row + 1) * width], stop)
        own, scales, values = cells[first:last], weights[first:last], fetched[first - start :]
        block = sums[row << TARGET_BITS :]
        for i in range(len(own)):
            value = values[i] * scales[i] if len(weights) else values[i]
            block[np.uint64(own[i] >> SOURCE_BITS)] += value


@compiled
def _add_weights(tiles: Tiles, start: int, stop: int, columns: Array, sums: Array) -> None:
    """Adds the weight of each of these edges to its source, if that is in one of the columns."""
    offsets, width, cells, weights, _, _ = tiles
    low, high = _rows_of(offsets, width, start, stop)
    for column in columns:
        block = sums[column << SOURCE_BITS :]
        for t in range(low * width + column, high * width, width):
            first, last = max(offsets[t], start), min(offsets[t + 1], stop)
            own, scales = cells[first:last], weights[first:last]
            for i in range(len(own)):
                block[np.uint64(own[i] & _SOURCE_MASK)] += scales[i] if len(weights) else 1.0


@compiled
def _rows_of(offsets: Array, width: int, start: int, stop: int) -> tuple[int, int]:
    """The range of rows that have the edges from `start` up to `stop`."""
    low = (np.searchsorted(offsets, start, "right") - 1) // width
    return int(low), int(np.searchsorted(offsets, stop) + width - 1) // width
