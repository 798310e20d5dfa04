"""A balanced edge-cut: linear deterministic greedy (Stanton and Kliot, 2012), restreamed.

Each vertex joins the shard with most of its neighbors, discounted by how full that shard is.
Later passes see where the earlier ones put the vertices still to come (Nishimura and Ugander,
2013). A pass takes time edges + vertices × shards.
"""

import numpy as np

from kiteboxes.kernels.sharding.incidence import incidence
from kiteboxes.runtime.compiled import Array, compiled

PASSES = 10


def ldg(src: Array, dst: Array, vertices: int, shards: int, most: int, seed: int) -> Array:
    start, neighbor, _ = incidence(src, dst, vertices)
    roots = np.random.default_rng(seed).permutation(vertices)
    order = np.empty_like(roots)
    _breadth_first(start, neighbor, roots, np.zeros(vertices, bool), order)
    shard = np.full(vertices, -1, np.int32)
    for _ in range(PASSES):
        _stream(start, neighbor, order, np.full(shards, most), np.zeros(shards, np.int64), shard)
    return shard


@compiled
def _breadth_first(start: Array, neighbor: Array, roots: Array, seen: Array, order: Array) -> None:
    done = found = 0
    for root in roots:
        if not seen[root]:
            seen[root], order[found] = True, root
            found += 1
        while done < found:
            for slot in range(start[order[done]], start[order[done] + 1]):
                if not seen[neighbor[slot]]:
                    seen[neighbor[slot]], order[found] = True, neighbor[slot]
                    found += 1
            done += 1


@compiled
def _stream(
    start: Array, neighbor: Array, order: Array, room: Array, near: Array, shard: Array
) -> None:
    for v in order:
        for slot in range(start[v], start[v + 1]):
            if shard[neighbor[slot]] >= 0 and neighbor[slot] != v:
                near[shard[neighbor[slot]]] += 1
        best, best_score = 0, 0.0
        for s in range(len(room)):
            score = (near[s] + 1e-9) * room[s]  # With no neighbor placed, the emptiest wins.
            if score > best_score:
                best, best_score = s, score
            near[s] = 0
        shard[v] = best
        room[best] -= 1
