"""What a vertex program consists of, after PowerGraph (Gonzalez et al., OSDI 2012).

Edges are divided into shards, and vertices into ranges of masters. A shard has a mirror of each
vertex that its edges touch. In a round, masters scatter their values to the mirrors, each shard
gathers them along its edges into partial results, and the masters apply those.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import polars as pl

from kiteboxes.kernels.columns.parts import concat
from kiteboxes.kernels.graph.adjacency import NO_WEIGHTS
from kiteboxes.runtime.compiled import Array

VALUE = "value"
"""The column of a state that is the program's result."""
MIRROR = "\0mirror"
"""If there is not one partial result per mirror, this column names their mirrors, ascending."""

Inbox = Sequence[tuple[Any, pl.DataFrame]]
"""For each shard, the masters that it has partial results for, and those results.

The masters are an array. If the graph is in one piece and the results have no MIRROR column, they
are a slice of all masters.
"""


class ShardEdges(NamedTuple):
    """One shard's edges, with their ends as read-only uint32 numbers of its mirrors."""

    src: Array
    dst: Array
    sources: int
    targets: int
    attributes: pl.DataFrame
    alone: bool
    """There is no other shard, so its partial results are complete."""

    @property
    def weights(self) -> Array:
        """The attribute `weight`. Empty if there is none, so that one kernel serves both cases."""
        return self.attributes["weight"].to_numpy() if "weight" in self.attributes else NO_WEIGHTS


class State(NamedTuple):
    """All that changes from round to round in one range of masters."""

    columns: pl.DataFrame
    changed: int
    """How many vertices have not settled. The program ends when no range has any."""
    carried: float = 0.0
    """A sum that the next round needs over all vertices, such as PageRank's flow along edges."""
    sums: Array | float = 0.0
    """Any further such sums."""
    kept: Any = None
    """What only this range's next `apply` reads."""


class Round(NamedTuple):
    number: int
    """The first round is 0."""
    vertices: int
    changed: int
    """This and the rest are summed over the states of all ranges after the round before."""
    carried: float
    sums: Array | float = 0.0


class Step(NamedTuple):
    """What one range of masters knows when it applies the partial results of a round."""

    rows: range
    constants: pl.DataFrame
    values: pl.Series
    """The column VALUE as it was before this round."""
    inbox: Inbox
    now: Round
    kept: Any = None

    def joined(self) -> tuple[Array, pl.DataFrame]:
        """The masters and the partial results of all shards together. They must have a MIRROR."""
        masters, partials = zip(*self.inbox, strict=True)
        return np.concatenate(masters), concat(partials)


@dataclass(frozen=True)
class Program:
    """The steps of a vertex program.

    They never change their arguments, because the rounds that a lost worker ran are run again. They
    cannot move to the isolated process, so they go over the edges `in_pieces` to notice Stop.
    """

    iterations: int | None = None
    both_ways: bool = False
    """Each edge also counts in reverse."""

    scattered: ClassVar[Sequence[str]] = (VALUE,)
    """The columns of the state that mirrors get."""
    joint_mirrors: ClassVar[bool] = False
    """Sources and targets are numbered together, for a `gather` that follows whole paths."""
    ignores_positions: ClassVar[bool] = False
    """The result does not depend on how the vertices are numbered, so masters can move freely."""
    bulky_partials: ClassVar[bool] = False
    """There can be a partial result per edge, so the masters are spread as widely as the shards."""
    reads_in_batches: ClassVar[bool] = False
    """`index` only slices the edges' ends, so a shard can have more than fit in memory."""

    @property
    def converges_in_shard(self) -> bool:
        """One `gather` goes as far as the shard's edges allow, so few shards mean few rounds."""
        return False

    @property
    def value_bytes(self) -> int:
        """About what travels for each mirror in a round."""
        return 8

    def needs_one_shard(self) -> pl.Expr | None:
        """A condition on edge attributes. If any edge meets it, all go into a single shard."""
        return None

    def most_rounds(self, vertices: int) -> int | None:
        return self.iterations

    def index(self, edges: ShardEdges) -> Any:
        """The edges in the form that `gather` wants. It stays on its worker."""
        raise NotImplementedError

    def survey(self, index: Any) -> pl.DataFrame:
        """What each source's master must know before it starts, such as its degree here."""
        return pl.DataFrame()

    def constants(self, rows: range, inputs: pl.DataFrame, surveys: Inbox) -> pl.DataFrame:
        """What a range of masters knows throughout."""
        return inputs

    def start(self, rows: range, constants: pl.DataFrame) -> State:
        raise NotImplementedError

    def gather(self, index: Any, mirrors: pl.DataFrame) -> pl.DataFrame:
        """Partial results from the sources' values: one per target, or rows with a MIRROR."""
        raise NotImplementedError

    def apply(self, step: Step) -> State:
        """The state of a range of masters after this round."""
        raise NotImplementedError

    def finish(self, state: State) -> pl.Series:
        return state.columns[VALUE]
