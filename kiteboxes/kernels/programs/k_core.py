"""Core numbers on shards (Montresor, De Pellegrini and Miorandi, 2013). A round takes O(edges).

Each vertex has an upper bound, at first its degree. A shard has all arcs into its own vertices, and
peels them as one machine would, while each other vertex leaves at its bound. The arcs into a hub
are spread over the shards, so its master takes the h-index of its neighbors' bounds.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from kiteboxes.kernels.algorithms.k_core import peel
from kiteboxes.kernels.graph.adjacency import NO_WEIGHTS, Adjacency
from kiteboxes.kernels.graph.interruptible import in_pieces
from kiteboxes.kernels.graph.network import Rules
from kiteboxes.kernels.graph.sorted_adjacency import sorted_adjacency
from kiteboxes.kernels.programs.program import (
    MIRROR,
    VALUE,
    Inbox,
    Program,
    ShardEdges,
    State,
    Step,
)
from kiteboxes.kernels.programs.routing import SPLIT
from kiteboxes.runtime.compiled import Array

COUNT = "count"
"""How many neighbors of a hub have the VALUE as their bound. It is 0 for any other vertex."""


class Index(NamedTuple):
    arcs: Adjacency
    """By source, into the shard's own vertices."""
    degrees: Array
    """Above 0 only for its own vertices."""
    into_hubs: pl.DataFrame


@dataclass(frozen=True, kw_only=True)
class Cores(Program):
    """It needs each edge as two arcs, sharded by destination. It goes on from an input VALUE."""

    parallel: bool
    joint_mirrors = True

    def index(self, edges: ShardEdges) -> Index:
        split, size = edges.attributes[SPLIT].to_numpy(), edges.sources
        rules = Rules(directed=True, parallel=self.parallel)
        arcs = sorted_adjacency(edges.src[~split], edges.dst[~split], size, NO_WEIGHTS, rules)
        degrees = np.zeros(size, np.uint32)
        for piece in in_pieces(len(arcs.neighbors)):
            np.add.at(degrees, arcs.neighbors[piece], np.uint32(1))
        hubs = pl.DataFrame({MIRROR: edges.dst[split], VALUE: edges.src[split]})
        return Index(arcs, degrees, hubs if self.parallel else hubs.unique())

    def survey(self, index: Index) -> pl.DataFrame:
        of_hubs = np.bincount(index.into_hubs[MIRROR].to_numpy(), minlength=len(index.degrees))
        return pl.DataFrame({VALUE: (index.degrees + of_hubs).astype(np.uint32)})

    def constants(self, rows: range, inputs: pl.DataFrame, surveys: Inbox) -> pl.DataFrame:
        if VALUE in inputs:
            return inputs
        degrees = np.zeros(len(rows), np.uint32)
        for where, survey in surveys:
            degrees[where] += survey[VALUE].to_numpy()
        return pl.DataFrame({VALUE: degrees})

    def start(self, rows: range, constants: pl.DataFrame) -> State:
        return State(constants, len(rows))

    def gather(self, index: Index, mirrors: pl.DataFrame) -> pl.DataFrame:
        before = mirrors[VALUE].to_numpy()
        bounds = np.where(index.degrees, index.degrees, before)
        peel(index.arcs, bounds)
        np.minimum(bounds, before, out=bounds)
        fallen = np.flatnonzero(bounds < before).astype(np.uint32)
        own = pl.DataFrame({MIRROR: fallen, VALUE: bounds[fallen], COUNT: np.zeros_like(fallen)})
        hubs, known = index.into_hubs, pl.Series(bounds)
        capped = pl.min_horizontal(known.gather(hubs[MIRROR]), known.gather(hubs[VALUE]))
        tallies = hubs.group_by(MIRROR, capped.alias(VALUE)).len(COUNT)
        return own if tallies.is_empty() else own.vstack(tallies).sort(MIRROR, VALUE)

    def apply(self, step: Step) -> State:
        bounds, (where, partials) = step.values.to_numpy(writable=True), step.joined()
        partials = partials.with_columns(pl.Series(MIRROR, where))
        at_least = pl.col(COUNT).cum_sum().over(MIRROR)
        tallies = partials.filter(pl.col(COUNT) > 0).sort(VALUE, descending=True)
        supported = tallies.select(MIRROR, pl.min_horizontal(VALUE, at_least))
        for fallen in partials.filter(pl.col(COUNT) == 0), supported.group_by(MIRROR).max():
            bounds[fallen[MIRROR].to_numpy()] = fallen[VALUE].to_numpy()
        changed = int(np.count_nonzero(bounds != step.values.to_numpy()))
        return State(pl.DataFrame({VALUE: bounds}), changed)
