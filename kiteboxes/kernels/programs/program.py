"""What a vertex program consists of, after PowerGraph (Gonzalez et al., OSDI 2012).

Edges are divided into shards, and vertices into ranges of masters. A shard has a mirror of each
vertex that its edges touch. In a round, masters scatter their values to the mirrors, each shard
gathers them along its edges into partial results, and the masters apply those.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import polars as pl

from kiteboxes.runtime.compiled import Array, read_only

VALUE = "value"
"""The column of a state that is the program's result."""
MIRROR = "\0mirror"
"""Partial results that are not one per mirror say in this ascending column whom each is for."""

Where = Array | slice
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
        return read_only(self.attributes.get_column("weight", default=_NO_WEIGHTS).to_numpy())


_NO_WEIGHTS = pl.Series(dtype=pl.Float64)


class State(NamedTuple):
    """All that changes from round to round in one range of masters."""

    columns: pl.DataFrame
    changed: int
    """How many vertices have not settled. The program ends when no range has any."""
    carried: float = 0.0
    """Summed over all ranges, and handed to the next round."""


class Round(NamedTuple):
    number: int
    """From 0."""
    vertices: int
    changed: int
    carried: float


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
    bulky_partials: ClassVar[bool] = False
    """There can be a partial result per edge, so the masters are spread as widely as the shards."""

    @property
    def converges_in_shard(self) -> bool:
        """One `gather` goes as far as the shard's edges allow, so few shards mean few rounds."""
        return False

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

    def apply(
        self, rows: range, constants: pl.DataFrame, state: State, inbox: Inbox, now: Round
    ) -> State:
        raise NotImplementedError

    def finish(self, state: State) -> pl.Series:
        return state.columns[VALUE]
