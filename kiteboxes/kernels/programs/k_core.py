"""Core numbers on shards (Montresor, De Pellegrini and Miorandi, 2013). A round takes O(edges).

Each vertex has an upper bound, at first its degree. A shard has all arcs into its own vertices, and
peels them as one machine would, while each other vertex leaves at its bound. The arcs into a hub
are spread over the shards, so its master takes the h-index of its neighbors' bounds.

The k-core lies among the vertices whose bounds are at least k. So one worker can find the highest
core numbers from their edges alone, as in EMcore (Cheng, Ke, Chu and Özsu, 2011). Those from the
`ceiling` up are final, and all other bounds are below it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from kiteboxes.kernels.algorithms.k_core import peel
from kiteboxes.kernels.columns.parts import TARGET, concat
from kiteboxes.kernels.graph.adjacency import NO_WEIGHTS, Adjacency
from kiteboxes.kernels.graph.interruptible import in_pieces
from kiteboxes.kernels.graph.network import Rules
from kiteboxes.kernels.graph.sorted_adjacency import sorted_adjacency
from kiteboxes.kernels.programs.mirrors import DST, SRC, renumber
from kiteboxes.kernels.programs.program import (
    MIRROR,
    VALUE,
    Inbox,
    Program,
    ShardEdges,
    State,
    Step,
)
from kiteboxes.kernels.programs.routing import AT_DST, AT_SRC, SPLIT, distinct, expect_pass
from kiteboxes.runtime.compiled import Array

COUNT = "count"
"""How many neighbors of a hub have the VALUE as their bound. It is 0 for any other vertex."""
LEVEL, FROM_FINAL = "level", "from final"
NO_CEILING = 2**32 - 1


class Index(NamedTuple):
    arcs: Adjacency
    """By source, into the shard's own vertices."""
    degrees: Array
    """Above 0 only for its own vertices."""
    into_hubs: pl.DataFrame


@dataclass(frozen=True)
class Cores(Program):
    """It needs each edge as two arcs, sharded by destination. It goes on from an input VALUE."""

    joint_mirrors = True

    def index(self, edges: ShardEdges) -> Index:
        split, size = edges.attributes[SPLIT].to_numpy(), edges.sources
        rules = Rules(directed=True, parallel=True)
        arcs = sorted_adjacency(edges.src[~split], edges.dst[~split], size, NO_WEIGHTS, rules)
        degrees = np.zeros(size, np.uint32)
        for piece in in_pieces(len(arcs.neighbors)):
            np.add.at(degrees, arcs.neighbors[piece], np.uint32(1))
        hubs = pl.DataFrame({MIRROR: edges.dst[split], VALUE: edges.src[split]})
        return Index(arcs, degrees, hubs)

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


def without_repeats(arcs: pl.DataFrame) -> pl.DataFrame:
    """Each arc once. Roads list most edges both ways, so this halves their arcs."""
    expect_pass(arcs)
    src, dst, split = (arcs[name].to_numpy() for name in (SRC, DST, SPLIT))
    keys = src.astype(np.uint64)
    keys <<= 32
    keys |= dst.astype(np.uint32) << 1 | split
    keys = distinct(keys)
    low = keys.astype(np.uint32)
    return pl.DataFrame({SRC: (keys >> 32).astype(np.uint32), DST: low >> 1, SPLIT: low & 1 > 0})


def open_arcs(arcs: pl.DataFrame, ceiling: int) -> pl.DataFrame:
    """The arcs into vertices that are not final. A LEVEL is the lesser of their ends' bounds."""
    level = pl.min_horizontal(AT_SRC, AT_DST).alias(LEVEL)
    from_final = (pl.col(AT_SRC) >= ceiling).alias(FROM_FINAL)
    return arcs.select(SRC, DST, SPLIT, level, from_final).filter(arcs[AT_DST] < ceiling)


def level_sizes(arcs: pl.DataFrame) -> pl.DataFrame:
    sizes = arcs.select(pl.col(LEVEL).filter(_stands_for_edge())).group_by(LEVEL).len(COUNT)
    return sizes.cast({COUNT: pl.Int64})


def edges_from(arcs: pl.DataFrame, floor: int) -> pl.DataFrame:
    return arcs.filter(_stands_for_edge(), pl.col(LEVEL) >= floor).select(SRC, DST, FROM_FINAL)


def peel_levels(pieces: Sequence[pl.DataFrame], floor: int, ceiling: int) -> pl.DataFrame:
    """The vertices whose core numbers are from `floor` up to below `ceiling`, with those."""
    edges = concat(pieces)
    vertices, (src, dst) = renumber([edges[SRC].to_numpy(), edges[DST].to_numpy()])
    graph = sorted_adjacency(src, dst, len(vertices), NO_WEIGHTS, Rules(parallel=True))
    cores = np.diff(graph.offsets).astype(np.uint32)
    cores[src[edges[FROM_FINAL].to_numpy()]] = NO_CEILING  # They outlast all the others.
    peel(graph, cores)
    found = (floor <= cores) & (cores < ceiling)
    return pl.DataFrame({TARGET: vertices[found], VALUE: cores[found]})


def lower_bounds(
    floor: int, ceiling: int, bounds: pl.Series, peeled: Sequence[pl.DataFrame]
) -> pl.Series:
    """A vertex that is not final, and that `peel_levels` did not find, is below the `floor`."""
    found, lowered = concat(peeled), bounds.to_numpy(writable=True)
    np.minimum(lowered, floor - 1, out=lowered, where=lowered < ceiling)
    lowered[found[TARGET].to_numpy()] = found[VALUE].to_numpy()
    return pl.Series(lowered)


def _stands_for_edge() -> pl.Expr:
    """An edge has two open arcs, unless one of its ends is final."""
    return pl.col(FROM_FINAL) | (pl.col(SRC) < pl.col(DST))
