"""Contracting the neighborhoods of random centers, and ordering the graph that is left.

Each vertex joins the one of lowest random priority within a few hops, which shrinks a chain about
sevenfold and a grid far more. The order is reverse Cuthill-McKee (1969), a breadth-first search.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from kiteboxes.kernels.columns.parts import TARGET, concat
from kiteboxes.kernels.graph.interruptible import in_pieces
from kiteboxes.kernels.programs.mirrors import DST, SRC, renumber
from kiteboxes.kernels.programs.program import VALUE, Program, ShardEdges, State, Step
from kiteboxes.kernels.programs.routing import AT_DST, AT_SRC, GOLDEN, expect_pass, scrambled
from kiteboxes.runtime.compiled import Array
from kiteboxes.runtime.placement import expect

HOPS = 6
SECONDS_PER_ORDERED_EDGE = 5e-7
UNORDERED = 1 << 31
"""The places from here on are for clusters without neighbors, which may go anywhere."""


@dataclass(frozen=True)
class Centers(Program):
    """Gives each vertex its center. A round is one hop, so no cluster grows long."""

    iterations: int | None = HOPS
    joint_mirrors = True

    def index(self, edges: ShardEdges) -> list[Array]:
        return [edges.src, edges.dst]

    def start(self, rows: range, constants: pl.DataFrame) -> State:
        return State(pl.DataFrame({VALUE: scrambled(np.arange(rows.start, rows.stop))}), len(rows))

    def gather(self, index: list[Array], mirrors: pl.DataFrame) -> pl.DataFrame:
        (src, dst), before = index, mirrors[VALUE].to_numpy()
        lowest = before.copy()
        for piece in in_pieces(len(src)):
            np.minimum.at(lowest, dst[piece], before.take(src[piece]))
            np.minimum.at(lowest, src[piece], before.take(dst[piece]))
        return pl.DataFrame({VALUE: lowest})

    def apply(self, step: Step) -> State:
        lowest = step.values.to_numpy(writable=True)
        for where, partials in step.inbox:
            lowest[where] = np.minimum(lowest[where], partials[VALUE].to_numpy())
        return State(pl.DataFrame({VALUE: lowest}), len(step.rows))

    def finish(self, state: State) -> pl.Series:
        return pl.Series(scrambled(state.columns[VALUE].to_numpy(), pow(GOLDEN, -1, 2**32)))


def contract(edges: pl.DataFrame, directed: bool) -> pl.DataFrame:
    """One edge for each two centers that the ends of an edge have."""
    expect_pass(edges)
    src, dst = pl.col(AT_SRC), pl.col(AT_DST)
    if not directed:
        src, dst = pl.min_horizontal(src, dst), pl.max_horizontal(src, dst)
    between = edges.select(AT_SRC, AT_DST).filter(edges[AT_SRC] != edges[AT_DST])
    return between.select(src.alias(SRC), dst.alias(DST)).unique(maintain_order=True)


def order(pieces: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Each vertex that has an edge as a TARGET, with its place as the VALUE."""
    from scipy.sparse import csgraph, csr_array

    edges = concat(pieces)
    expect(edges.height * SECONDS_PER_ORDERED_EDGE)
    vertices, ends = renumber([edges[SRC].to_numpy(), edges[DST].to_numpy()])
    if len(vertices):
        matrix = csr_array((np.ones(edges.height, np.bool_), ends), (len(vertices),) * 2)
        vertices = vertices[csgraph.reverse_cuthill_mckee(matrix)]
    return pl.DataFrame({TARGET: vertices}).with_row_index(VALUE)


def places(rows: range, ordered: Sequence[pl.DataFrame]) -> pl.Series:
    known = concat(ordered)
    found = scrambled(np.arange(rows.start, rows.stop)) >> 1 | UNORDERED
    found[known[TARGET].to_numpy()] = known[VALUE].to_numpy()
    return pl.Series(found)
