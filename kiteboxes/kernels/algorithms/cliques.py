"""Maximal cliques, by Bron and Kerbosch's search in degeneracy order (Eppstein and others, 2010).

Each vertex is the root of the cliques that it comes first in, and its later neighbors are the bits
of a set. Their number can be exponential, so random descents (Knuth, 1975) forecast it first.
"""

from typing import Any, cast

import numpy as np

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.algorithms.k_core import peeled
from kiteboxes.kernels.graph.adjacency import Adjacency, adjacency
from kiteboxes.kernels.graph.bitsets import NONE, ONE, bits_in, take_lowest
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.segments import as_segments
from kiteboxes.kernels.graph.work_estimates import require_patience
from kiteboxes.runtime.compiled import Array, compiled
from kiteboxes.runtime.memory_limits import require_memory, total_memory
from kiteboxes.runtime.threads import in_threads, thread_count

BYTES_PER_LINK, MEMORY_SHARE = 40, 0.5
SECONDS_PER_STEP = 5e-9
STEPS_PER_LINK = 6
"""Sorting the cliques and handing them over costs this many steps for each member."""
PROBED_FROM = 12
"""A root with fewer later neighbors has at most 54 cliques, so the forecast leaves it out."""
PROBES, MOST_PROBES_PER_ROOT = 4000, 16
_ZERO = cast(int, np.int64(0))
"""For a literal 0, Numba would compile the helpers a second time."""
_MULTIPLIER = np.uint64(6364136223846793005)


def maximal_cliques(network: Network, least: int, run_anyway: bool) -> dict[str, Any]:
    """A segment for each maximal clique that has at least `least` members."""
    size, pairs, graph = network.size, network.pairs, network.adjacency()
    rank = np.empty(size, np.uint32)
    rank[peeled(graph)[1]] = np.arange(size)
    first = np.where(rank[pairs.src] < rank[pairs.dst], pairs.src, pairs.dst)
    second = pairs.src + pairs.dst - first
    later = adjacency(first, second, size)
    choices, threads = np.diff(later.offsets), thread_count()
    room = MEMORY_SHARE * total_memory() / BYTES_PER_LINK / threads

    def search(roots: Array, probes: int) -> list[tuple[Array, Array, Array]]:
        shares = [roots[i::threads].copy() for i in range(threads)]
        return in_threads(lambda r: _search(graph, later, r, least, probes, room), shares)

    if len(heavy := np.flatnonzero(choices >= max(PROBED_FROM, least - 1))):
        probes = min(MOST_PROBES_PER_ROOT, PROBES // len(heavy) + 1)
        steps, cliques, links = np.sum([share[2] for share in search(heavy, probes)], 0) / probes
        if not run_anyway:
            require_memory(links * BYTES_PER_LINK, f"Listing an estimated {cliques:,.0f} cliques")
        seconds = (steps + STEPS_PER_LINK * links) * SECONDS_PER_STEP
        instead = "Ask for larger cliques only, filter out the densest core"
        require_patience(seconds, "Finding the cliques", instead, run_anyway)
    found = search(np.flatnonzero(choices >= least - 1), 0)
    members, sizes = (np.concatenate([share[i] for share in found]) for i in range(2))
    if any(len(share[0]) > room for share in found):
        raise KiteboxesError(
            f"There are more than {len(sizes):,} cliques, which would not fit in memory. Ask for "
            "larger ones only, or filter the input first."
        )
    del found
    require_memory(len(members) * BYTES_PER_LINK, f"Listing {len(sizes):,} cliques")
    starts = np.cumsum(sizes, dtype=np.int64) - sizes
    lengths = np.flatnonzero(np.bincount(sizes))[::-1]
    windows = np.lib.stride_tricks.sliding_window_view
    return as_segments([np.sort(windows(members, k)[starts[sizes == k]]) for k in lengths], size)


@compiled
def _link(
    own: Array, around: Array, later_offsets: Array, later: Array, place: Array, linked: Array
) -> int:
    """Gives the root's neighbors a row of `linked` each, and returns the number of rows.

    `around` has all the neighbors, and `own` those that come after the root. A row is the set of
    `own` that its vertex is linked to. The rows of `own` come first. An earlier neighbor gets a row
    only if it could keep a clique from being maximal.
    """
    words, rows = len(own) // 64 + 1, len(own)
    for i in range(len(own)):
        place[own[i]] = i + 1
        for k in range(words):
            linked[i, k] = 0
    for u in around:
        row, bars = place[u] - 1 if place[u] else rows, not len(own)
        for k in range(words * (row == rows)):
            linked[row, k] = 0
        for w in later[later_offsets[u] : later_offsets[u + 1]]:
            if place[w]:
                i, bars = place[w] - 1, True
                linked[row, i >> 6] |= ONE << np.uint64(i & 63)
                if row < len(own):
                    linked[i, row >> 6] |= ONE << np.uint64(row & 63)
        rows += bars and row == rows
    for u in own:
        place[u] = 0
    return rows


@compiled
def _search(
    graph: Adjacency, forward: Adjacency, roots: Array, least: int, probes: int, room: float
) -> tuple[Array, Array, Array]:
    """The members and sizes of the roots' cliques, or as many as just exceed `room`.

    With `probes` it lists none, but makes that many random descents from each root. The third
    result, divided by `probes`, then estimates the numbers of steps, cliques and members.
    """
    offsets, neighbors, _ = graph
    later_offsets, later, _ = forward
    levels = most_rows = listed = cliques = 0
    for root in roots:
        levels = max(levels, later_offsets[root + 1] - later_offsets[root] + 2)
        most_rows = max(most_rows, offsets[root + 1] - offsets[root] + 1)
    place, totals = np.zeros(len(offsets), np.uint32), np.zeros(3)
    members, sizes = np.empty(64 + levels, np.uint32), np.empty(64, np.uint32)
    linked, clique = np.empty((most_rows, levels // 64 + 1), np.uint64), np.empty(levels, np.uint32)
    # For each depth, Bron and Kerbosch's candidates P and excluded X, and the branches left.
    open_ = np.empty((levels, levels // 64 + 1), np.uint64)
    tried, untried = np.empty(open_.shape, np.uint64), np.empty(open_.shape, np.uint64)
    # The earlier neighbors that could join are the first `barring[depth]` of `earlier`.
    earlier, barring = np.empty(most_rows, np.uint32), np.empty(levels, np.uint32)
    for root in roots:
        own = later[later_offsets[root] : later_offsets[root + 1]]
        around = neighbors[offsets[root] : offsets[root + 1]]
        barring[0] = _link(own, around, later_offsets, later, place, linked) - len(own)
        for i in range(barring[0]):
            earlier[i] = len(own) + i
        words, clique[0], random = len(own) // 64 + 1, root, np.uint64(root)
        for _ in range(max(1, probes)):
            for k in range(words):
                open_[0, k], tried[0, k] = ~NONE, 0
            open_[0, words - 1] = (ONE << np.uint64(len(own) & 63)) - ONE
            depth, arrived, weight = _ZERO, True, 1.0
            while depth >= 0 and (arrived or not probes):
                skipped: Any = 0
                if arrived:
                    count, rivals = 0, np.int64(barring[depth])
                    for k in range(words):
                        count += bits_in(open_[depth, k])
                        rivals += bits_in(tried[depth, k])
                        untried[depth, k] = open_[depth, k] | tried[depth, k]
                    totals[0] += weight * (8 + (count + rivals) * words)
                    maximal = count + rivals == 0 and depth + 1 >= least
                    totals[1] += maximal * weight
                    totals[2] += maximal * weight * (depth + 1)
                    if maximal and not probes:
                        if listed + levels > len(members):
                            members = np.concatenate((members, members))
                        if cliques == len(sizes):
                            sizes = np.concatenate((sizes, sizes))
                        for i in range(depth + 1):
                            members[listed + i] = clique[i]
                        sizes[cliques], cliques, listed = depth + 1, cliques + 1, listed + depth + 1
                        if listed > room:
                            return members[:listed], sizes[:cliques], totals
                    if count == 0 or depth + 1 + count < least:
                        depth, arrived = depth - 1, False
                        continue
                    # A clique that has only neighbors of the pivot could take the pivot too.
                    pivot, most = 0, -1
                    for i in range(count + rivals):
                        row = (
                            earlier[i] if i < barring[depth] else take_lowest(untried, depth, words)
                        )
                        shared = 0
                        for k in range(words):
                            shared += bits_in(linked[row, k] & open_[depth, k])
                        if shared > most:
                            pivot, most = row, shared
                    for k in range(words):
                        untried[depth, k] = open_[depth, k] & ~linked[pivot, k]
                    if probes:
                        random = random * _MULTIPLIER + ONE
                        skipped = np.int64(random >> np.uint64(33)) % max(1, count - most)
                        weight *= count - most
                for _ in range(skipped + 1):
                    chosen = take_lowest(untried, depth, words)
                    word = max(0, chosen >> 6)
                    bit = np.uint64(chosen >= 0) << np.uint64(chosen & 63)
                    open_[depth, word] ^= bit
                    tried[depth, word] ^= bit
                if chosen < 0:
                    depth, arrived = depth - 1, False
                    continue
                for k in range(words):
                    open_[depth + 1, k] = open_[depth, k] & linked[chosen, k]
                    tried[depth + 1, k] = tried[depth, k] & linked[chosen, k]
                kept = 0
                for i in range(barring[depth]):
                    if linked[earlier[i], word] & bit:
                        earlier[i], earlier[kept] = earlier[kept], earlier[i]
                        kept += 1
                depth, arrived = depth + 1, True
                clique[depth], barring[depth] = own[chosen], kept
    return members[:listed], sizes[:cliques], totals
