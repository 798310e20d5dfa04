"""The CSRs that a search follows, laid end to end. Steps share one wherever they can."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kiteboxes.kernels.graph.adjacency import Adjacency, adjacency, edge_numbers
from kiteboxes.kernels.graph.interruptible import over_rows
from kiteboxes.kernels.graph.network import Edges
from kiteboxes.kernels.patterns.candidates import NO_EDGES, Arcs
from kiteboxes.kernels.patterns.constraints import Constraints
from kiteboxes.kernels.patterns.pattern import Form
from kiteboxes.runtime.compiled import Array, compiled
from kiteboxes.runtime.memory_limits import require_memory
from kiteboxes.runtime.placement import frugal
from kiteboxes.runtime.threads import BATCH, in_threads

BYTES_TO_BUILD = 24


@dataclass(frozen=True, eq=False)
class Picks:
    """The candidates of a variable, each in one row of the index."""

    rows: Array
    candidates: Array
    row_count: int

    def __len__(self) -> int:
        return len(self.rows)


class Key(NamedTuple):
    """What each vertex's edges are sorted by: a column of the edges, or of the neighbors."""

    of_edge: bool
    column: Hashable


BY_NEIGHBOR = Key(False, "\0neighbor")
"""It needs no keys beside the neighbors themselves."""


@dataclass(frozen=True)
class Index:
    source: Arcs | Picks
    forward: bool = True
    key: Key | None = None
    """Without one, any order will do."""

    @classmethod
    def of(cls, arcs: Arcs, forward: bool, key: Key | None) -> "Index":
        return cls(arcs, forward or arcs.is_symmetric, key)

    @property
    def rows(self) -> int:
        source = self.source
        return source.row_count if isinstance(source, Picks) else source.graph.vertex_count

    @property
    def has_keys(self) -> bool:
        return self.key not in (None, BY_NEIGHBOR)

    @property
    def form(self) -> Form | None:
        """The shared CSR that has its arcs, unless conditions have left some out."""
        arcs, by_neighbor = self.source, self.key == BY_NEIGHBOR
        if isinstance(arcs, Picks) or arcs.forward is not None:
            return None
        if arcs.backward is None:
            return Form("both", by_neighbor)
        return None if len(arcs.backward) else Form("out" if self.forward else "in", by_neighbor)


class FormsMissing(Exception):
    def __init__(self, forms: list[Form]) -> None:
        self.forms = forms


@frugal
def shared_index(graph: Edges, form: Form) -> Adjacency:
    """It has the edges' numbers in place of weights."""
    arcs = Arcs(graph, None, None if form.direction == "both" else NO_EDGES)
    count = len(graph.src) + len(arcs.flipped)
    require_memory((8 + BYTES_TO_BUILD) * count, f"An index of {count:,} edges")
    neighbors, edges = np.empty(count, np.uint32), np.empty(count, np.uint32)
    offsets = _sort_arcs(arcs, form.direction != "in", form.by_neighbor, neighbors, edges)
    return Adjacency(offsets, neighbors, edges)


def build_indexes(
    wanted: Sequence[Index],
    constraints: Constraints,
    shared: Mapping[Form, Adjacency] | None = None,
) -> tuple[dict[Index, tuple[int, int]], tuple[Array, Array, Array, Array]]:
    """Returns the `index` and `keys` of a step for each, and the program's arrays for them all."""
    ordered = {(index.source, index.forward): index for index in wanted if index.key}
    serving = {i: i if i.key else ordered.get((i.source, i.forward), i) for i in wanted}
    built = list(dict.fromkeys(serving.values()))
    if shared is not None and (
        missing := [i.form for i in built if i.form and i.form not in shared]
    ):
        raise FormsMissing(missing)
    sizes = [len(index.source) for index in built]
    keyed = sum(len(index.source) for index in built if index.has_keys)
    rows = sum(index.rows + 1 for index in built)
    needed = 8 * (rows + sum(sizes) + keyed) + BYTES_TO_BUILD * max(sizes)
    require_memory(needed, f"An index of {sum(sizes):,} edges")
    offsets, keys = np.empty(rows, np.int64), np.empty(keyed, np.int64)
    neighbors, edges = np.empty((2, sum(sizes)), np.uint32)
    places, row, slot, key = {}, 0, 0, 0
    for index, size in zip(built, sizes, strict=True):
        own = neighbors[slot : slot + size], edges[slot : slot + size]
        own_keys = keys[key : key + size * index.has_keys]
        ready = shared[index.form] if shared and index.form else None
        own_offsets = _fill(index, ready, constraints, *own, own_keys)
        offsets[row : row + index.rows + 1] = slot + own_offsets
        places[index] = row, key - slot
        row, slot, key = row + index.rows + 1, slot + size, key + len(own_keys)
    return {index: places[serving[index]] for index in wanted}, (offsets, neighbors, edges, keys)


def _fill(
    index: Index,
    ready: Adjacency | None,
    constraints: Constraints,
    neighbors: Array,
    edges: Array,
    keys: Array,
) -> Array:
    """Returns its offsets."""
    source = index.source
    if isinstance(source, Picks):
        offsets, order, _ = edge_numbers(source.rows, index.rows)
        neighbors[:] = source.candidates[order]
        return offsets
    if ready is None:
        offsets = _sort_arcs(source, index.forward, index.key == BY_NEIGHBOR, neighbors, edges)
    else:
        offsets = ready.offsets
        neighbors[: offsets[-1]], edges[: offsets[-1]] = ready.neighbors, ready.weights
    neighbors, edges = neighbors[: offsets[-1]], edges[: offsets[-1]]
    if index.key and index.has_keys:
        keyed, column = edges if index.key.of_edge else neighbors, index.key.column
        if column is None:
            keys[: len(keyed)] = keyed
        else:
            take(constraints.columns[column], keyed, keys)
        over_rows(lambda *rows: _sort_rows(offsets, keys, neighbors, edges, *rows), offsets)
    return offsets


def _sort_arcs(
    arcs: Arcs, forward: bool, by_neighbor: bool, neighbors: Array, edges: Array
) -> Array:
    """Fills the last two from their starts, and returns the offsets."""
    (tails, heads), size = arcs.ends()[:: 1 if forward else -1], arcs.graph.vertex_count
    if by_neighbor:
        order = edge_numbers(heads, size).neighbors
        offsets, order, _ = adjacency(take(tails, order, neighbors), order, size)
    else:
        offsets, order, _ = edge_numbers(tails, size)
    take(heads, order, neighbors)
    take(arcs.edges(), order, edges)
    return offsets


@compiled
def _sort_rows(
    offsets: Array, keys: Array, neighbors: Array, edges: Array, start: int, stop: int
) -> None:
    """A stable merge sort without branches. Numba's own is slower, both to run and to compile."""
    longest = 0
    for row in range(start, stop):
        longest = max(longest, offsets[row + 1] - offsets[row])
    scratch = np.zeros((2, longest + 1, 2), np.int64)  # A merge looks one beyond its end.
    for row in range(start, stop):
        first, count = offsets[row], offsets[row + 1] - offsets[row]
        for i in range(count):
            scratch[0, i, 0] = keys[first + i]
            scratch[0, i, 1] = np.int64(neighbors[first + i]) << 32 | edges[first + i]
        width, old = 1, 0
        while width < count:
            for low in range(0, count, 2 * width):
                left, middle = np.uint64(low), np.uint64(min(low + width, count))
                right, high = middle, np.uint64(min(low + 2 * width, count))
                for to in range(left, high):
                    is_less = scratch[old, right, 0] < scratch[old, left, 0]
                    takes_right = (left == middle) | ((right < high) & is_less)
                    taken = right if takes_right else left
                    scratch[1 - old, to, 0] = scratch[old, taken, 0]
                    scratch[1 - old, to, 1] = scratch[old, taken, 1]
                    left, right = left + np.uint64(not takes_right), right + np.uint64(takes_right)
            width, old = 2 * width, 1 - old
        for i in range(count):
            keys[first + i], both = scratch[old, i, 0], scratch[old, i, 1]
            neighbors[first + i], edges[first + i] = both >> 32, both & 0xFFFFFFFF


@compiled
def first_at_least(values: Array, first: int, stop: int, wanted: int) -> int:
    """A binary search without branches."""
    low, count = first, stop - first
    while count > 0:
        half = count >> 1
        low += (count - half) * (values[low + half] < wanted)
        count = half
    return low


def take(values: Array, order: Array, out: Array) -> Array:
    """On threads, and in pieces, since NumPy first copies the positions into 64 bits."""
    out = out[: len(order)]
    pieces = [slice(start, start + BATCH) for start in range(0, len(order), BATCH)]
    in_threads(lambda piece: values.take(order[piece], out=out[piece], mode="clip"), pieces)
    return out
