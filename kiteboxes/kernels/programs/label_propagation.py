"""Label propagation (Raghavan et al., 2007): each vertex takes its neighbors' commonest label.

A round takes O(edges). Shards send each master their count of every label, not the votes.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from kiteboxes.kernels.columns.parts import concat
from kiteboxes.kernels.graph.adjacency import Adjacency, adjacency
from kiteboxes.kernels.graph.interruptible import over_rows
from kiteboxes.kernels.programs.mirrors import renumber
from kiteboxes.kernels.programs.program import MIRROR, VALUE, Program, ShardEdges, State, Step
from kiteboxes.runtime.compiled import Array, compiled, read_only

FREE_ROUNDS = 200
"""After these rounds a vertex may only take a smaller label, so that the program must end."""
IGNORED_WEIGHT_BITS = 29
"""Weights lose these last bits. They then add up exactly, so a sum's order cannot break a tie."""
TIED_SHARE = 1 - 2.0 ** (IGNORED_WEIGHT_BITS - 52)
"""Shortening the weights can lower one of two equal sums to this share of the other."""


class Neighbors(NamedTuple):
    edges: Adjacency
    complete: bool
    """This shard has all the edges, so it can pick the winning labels itself."""


@dataclass(frozen=True)
class LabelPropagation(Program):
    """Starts from the input `label`, a position. Needs `both_ways`. The smallest label wins a tie.

    With `iterations`, all vertices move at once, and two neighbors may swap labels for ever.
    Without, a vertex keeps its label in a tie, and moves only in a random half of the rounds.
    A vertex is "restless" if it had a better label to take in the last round.
    """

    seed: int = 0

    scattered = (VALUE, "restless")
    joint_mirrors = True
    bulky_partials = True

    def index(self, edges: ShardEdges) -> Neighbors:
        weights = (edges.weights.view(np.int64) & -(1 << IGNORED_WEIGHT_BITS)).view(np.float64)
        return Neighbors(adjacency(edges.dst, edges.src, edges.targets, weights), edges.alone)

    def start(self, rows: range, constants: pl.DataFrame) -> State:
        return _state(constants["label"].to_numpy(), np.ones(len(rows), np.bool_))

    def gather(self, index: Neighbors, mirrors: pl.DataFrame) -> pl.DataFrame:
        labels = mirrors[VALUE].to_numpy()
        asked = np.ones(len(labels), np.bool_)
        if index.complete:  # Where nothing has changed nearby, the winner is as it was.
            restless, asked = read_only(mirrors["restless"].to_numpy()), np.zeros_like(asked)
            edges = index.edges
            over_rows(lambda a, b: _mark_around(a, b, edges, restless, asked), edges.offsets)
        return self._votes(index.edges, labels, labels, asked, winners_only=index.complete)

    def apply(self, step: Step) -> State:
        rows, now, (where, votes) = step.rows, step.now, step.joined()
        labels = step.values.to_numpy(writable=True)
        winners = votes[VALUE].to_numpy()
        if len(step.inbox) > 1:  # The shards' counts are added up before a winner is picked.
            ballots = np.arange(len(where), dtype=np.uint32)
            edges = adjacency(where, ballots, len(rows), votes["votes"].to_numpy())
            votes = self._votes(edges, winners, labels, np.ones(len(rows), np.bool_), True)
            where, winners = votes[MIRROR].to_numpy(), votes[VALUE].to_numpy()
        downwards = self.iterations is None and now.number >= FREE_ROUNDS
        better = winners < labels[where] if downwards else winners != labels[where]
        where, winners = where[better], winners[better]
        restless = np.zeros(len(rows), np.bool_)
        restless[where] = True
        if self.iterations is None and not downwards:
            moves = _coin(where.astype(np.uint64) + rows.start, self.seed, now.number)
            where, winners = where[moves], winners[moves]
        labels[where] = winners
        return _state(labels, restless)

    def _votes(
        self, edges: Adjacency, labels: Array, own: Array, asked: Array, winners_only: bool
    ) -> pl.DataFrame:
        """For each asked vertex, the votes for each of its neighbors' labels, or the winner's."""
        if self.iterations is not None:
            own = own[:0]
        bound = int(max(labels.max(initial=0), own.max(initial=0))) + 1
        # Votes are counted in an array by label, which must not be far longer than this shard.
        distinct, (labels_seen, labels_held) = (
            renumber([labels, own])
            if bound > len(labels)
            else (np.arange(bound), [labels.astype(np.uint32), own.astype(np.uint32)])
        )
        distinct = distinct.astype(labels.dtype)
        given = edges, read_only(labels_seen), read_only(labels_held), asked, winners_only

        def count(start: int, stop: int) -> pl.DataFrame:
            vertices, chosen, votes = _count_votes(start, stop, *given, np.zeros(len(distinct)))
            chosen = distinct.take(chosen)
            return pl.DataFrame({MIRROR: vertices.copy(), VALUE: chosen, "votes": votes.copy()})

        return concat(over_rows(count, edges.offsets))


def _state(labels: Array, restless: Array) -> State:
    columns = pl.DataFrame({VALUE: labels, "restless": restless})
    return State(columns, int(np.count_nonzero(restless)))


def _coin(vertices: Array, seed: int, number: int) -> Array:
    """Tosses a coin for each vertex with SplitMix64, so that the partitioning changes nothing."""
    mixed = vertices + np.random.SeedSequence([seed % 2**64, number]).generate_state(1, np.uint64)
    mixed = (mixed ^ mixed >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> 27) * np.uint64(0x94D049BB133111EB)
    heads: Array = mixed >= 2**63
    return heads


@compiled
def _mark_around(start: int, stop: int, edges: Adjacency, restless: Array, marked: Array) -> None:
    """Marks the restless vertices and their neighbors. Threads can race, as all write True."""
    offsets, neighbors, _ = edges
    for v in range(start, stop):
        if restless[v]:
            marked[v] = True
            for i in range(offsets[v], offsets[v + 1]):
                marked[neighbors[i]] = True


@compiled
def _count_votes(
    start: int,
    stop: int,
    edges: Adjacency,
    labels: Array,
    own: Array,
    asked: Array,
    winners_only: bool,
    totals: Array,
) -> tuple[Array, Array, Array]:
    """Columns of vertices, labels and votes. Unless `own` is empty, an own label wins a tie."""
    offsets, neighbors, weights = edges
    room = offsets[stop] - offsets[start]
    vertices, chosen, votes = np.empty(room, np.uint32), np.empty(room, np.uint32), np.empty(room)
    size = 0
    for v in range(start, stop):
        if not asked[v]:
            continue
        first = size
        for i in range(offsets[v], offsets[v + 1]):
            label, weight = labels[neighbors[i]], weights[i] if len(weights) else 1.0
            chosen[size] = label
            size += (totals[label] == 0) & (weight > 0)
            totals[label] += weight
        kept, enough = totals[own[v]] if len(own) else 0.0, 0.0
        for k in range(first, size):
            vertices[k], votes[k], totals[chosen[k]] = v, totals[chosen[k]], 0.0
            enough = max(enough, votes[k] * TIED_SHARE)
        if winners_only and size > first:
            best = len(totals)
            for k in range(first, size):
                if votes[k] >= enough and chosen[k] < best:
                    best = chosen[k]
            chosen[first] = own[v] if kept >= enough else best
            size = first + 1
    return vertices[:size], chosen[:size], votes[:size]
