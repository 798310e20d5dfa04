"""How alike two vertices are by the neighbors that they share (Liben-Nowell and Kleinberg, 2003).

Scoring an edge costs the smaller degree of its ends. Ranking all pairs costs the sum of the squared
degrees.
"""

from typing import Any

import numpy as np
import polars as pl

from kiteboxes.kernels.graph.adjacency import Adjacency, adjacency
from kiteboxes.kernels.graph.interruptible import over_rows
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.work_estimates import require_patience
from kiteboxes.runtime.compiled import Array, compiled
from kiteboxes.runtime.memory_limits import require_memory
from kiteboxes.runtime.placement import expect

STEPS_PER_SECOND = 2e8
BYTES_PER_PAIR = 64
STEPS_PER_VERTEX = 200
"""A call clears a counter for each vertex, so it is given at least this much work for each."""


def edge_similarity(network: Network, measure: str) -> pl.Series:
    """For each edge, the score of its two ends. Null for a loop."""
    graph, pairs = network.adjacency(), network.pairs
    degree = np.diff(graph.offsets)
    # Each pair goes to its end with more neighbors, so that only the shorter list is scanned.
    flip = degree[pairs.src] < degree[pairs.dst]
    larger = np.where(flip, pairs.dst, pairs.src).astype(np.uint32)
    smaller = np.where(flip, pairs.src, pairs.dst).astype(np.uint32)
    asked = adjacency(larger, smaller, network.size, np.arange(len(pairs)))
    worth, shared = _worth(graph.neighbors, network.size, measure), np.empty(len(pairs))
    work = _running_total(np.bincount(larger, degree[smaller], network.size))
    expect(work[-1] / STEPS_PER_SECOND)
    per_call = STEPS_PER_VERTEX * network.size
    over_rows(lambda a, b: _sum_shared(a, b, graph, worth, asked, shared), work, per_call)
    if measure == "Jaccard":
        shared /= degree[larger] + degree[smaller] - shared
    return pl.Series(shared).gather(network.pair_of_edge())


def most_similar(
    network: Network, measure: str, top: int, only_new: bool, run_anyway: bool
) -> dict[str, Any]:
    """For each vertex, the `top` others that share a neighbor with it, the best first."""
    out = back = network.adjacency()
    if network.rules.directed:
        back = adjacency(network.pairs.dst, network.pairs.src, network.size)
    work = _running_total(np.diff(back.offsets)[out.neighbors])[out.offsets]
    kept = np.minimum(np.diff(work), min(top, network.size))
    steps = work[-1] + np.square(kept, dtype=float).sum() / 4  # The best are kept by insertion.
    instead = "Filter out the vertices of highest degree, lower `top`"
    require_patience(steps / STEPS_PER_SECOND, "Comparing the vertices", instead, run_anyway)
    room = _running_total(kept)
    require_memory(room[-1] * BYTES_PER_PAIR, f"Keeping up to {room[-1]:,} pairs")
    others, scores = np.zeros(room[-1], np.int64), np.zeros(room[-1])
    worth, best = _worth(out.neighbors, network.size, measure), Adjacency(room, others, scores)
    jaccard, per_call = measure == "Jaccard", STEPS_PER_VERTEX * network.size
    over_rows(lambda a, b: _rank(a, b, out, back, worth, jaccard, only_new, best), work, per_call)
    found = scores > 0
    own = np.repeat(np.arange(network.size), np.diff(room))
    return {"pairs.src": own[found], "pairs.dst": others[found], "pairs.score": scores[found]}


def _worth(neighbors: Array, size: int, measure: str) -> Array:
    """What each vertex adds to the score of a pair that shares it."""
    if measure != "Adamic-Adar":
        return np.ones(size)
    worth = 1 / np.log(np.maximum(np.bincount(neighbors, minlength=size), 2))
    # Multiples of 2^-40 add up exactly, so the order of a sum cannot break a tie.
    rounded: Array = np.round(worth * 2**40) / 2**40
    return rounded


def _running_total(counts: Array) -> Array:
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


@compiled
def _sum_shared(
    start: int, stop: int, graph: Adjacency, worth: Array, pairs: Adjacency, shared: Array
) -> None:
    offsets, neighbors, _ = graph
    asked, partners, numbers = pairs
    marked = np.zeros(len(worth))
    for vertex in range(start, stop):
        own = neighbors[offsets[vertex] : offsets[vertex + 1]]
        for neighbor in own:
            marked[neighbor] = worth[neighbor]
        for slot in range(asked[vertex], asked[vertex + 1]):
            total = 0.0
            for neighbor in neighbors[offsets[partners[slot]] : offsets[partners[slot] + 1]]:
                total += marked[neighbor]
            shared[numbers[slot]] = total
        for neighbor in own:
            marked[neighbor] = 0


@compiled
def _rank(
    start: int,
    stop: int,
    graph: Adjacency,
    back: Adjacency,
    worth: Array,
    jaccard: bool,
    only_new: bool,
    best: Adjacency,
) -> None:
    """Fills each vertex's stretch of `others` and `scores`. A score of 0 marks an unused place."""
    offsets, neighbors, _ = graph
    back_offsets, back_neighbors, _ = back
    room, others, scores = best
    shared, touched = np.zeros(len(worth)), np.empty(len(worth) + 1, np.uint32)
    for vertex in range(start, stop):
        own, count = neighbors[offsets[vertex] : offsets[vertex + 1]], 0
        for neighbor in own:
            added = worth[neighbor]
            for other in back_neighbors[back_offsets[neighbor] : back_offsets[neighbor + 1]]:
                touched[count] = other
                count += shared[other] == 0
                shared[other] += added
        shared[vertex] = 0
        if only_new:
            for neighbor in own:
                shared[neighbor] = 0
        first, last = room[vertex], room[vertex + 1] - 1
        filled = first
        for other in touched[:count]:
            score, shared[other] = shared[other], 0
            if jaccard:
                score /= len(own) + offsets[other + 1] - offsets[other] - score
            if (
                score == 0
                or score < scores[last]
                or (score == scores[last] and other > others[last])
            ):
                continue
            place, filled = min(filled, last), filled + 1
            while place > first and (scores[place - 1], other) < (score, others[place - 1]):
                scores[place], others[place] = scores[place - 1], others[place - 1]
                place -= 1
            scores[place], others[place] = score, other
