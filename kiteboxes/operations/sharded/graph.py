"""A graph that stays spread over the workers, and the steps that sharded algorithms share."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.columns import parts
from kiteboxes.kernels.graph.network import MOST_VERTICES
from kiteboxes.kernels.programs import routing
from kiteboxes.kernels.programs.mirrors import DST, SRC, split_by_shard
from kiteboxes.kernels.programs.program import VALUE, Program
from kiteboxes.metagraph import Attribute, EdgeBundle, Table
from kiteboxes.operations.programs import INDEXING_SHARE
from kiteboxes.operations.rounds import Run
from kiteboxes.operations.shuffle import exchange, to_owners
from kiteboxes.operations.tasks import Part, Tasks


class ShardedGraph:
    """Vertex values are lists of parts that follow `layout`. Edges are lists of frames."""

    def __init__(
        self, tasks: Tasks, edges: EdgeBundle, bytes_per_edge: int, weights: Attribute | None = None
    ) -> None:
        """There are so many shards that one takes a small share of a thread's memory to build.

        The `weights` only say which edges count.
        """
        self.tasks, self.layout = tasks, tasks.layout(edges.source)
        if self.layout.rows > MOST_VERTICES:
            raise KiteboxesError(f"It works on at most {MOST_VERTICES:,} vertices.")
        stored, workers = tasks.layout(edges.rows), tasks.domain.workers
        each = math.ceil(stored.rows * bytes_per_edge / INDEXING_SHARE / tasks.domain.memory)
        self.shards = max(stored.partitions, each * workers)
        self.degree = stored.rows / max(self.layout.rows, 1)
        self.positions = tasks.positions(edges.source)
        frames = tasks.frames(Table(edges.rows, {SRC: edges.src, DST: edges.dst}))
        if weights:
            weighted = zip(frames, tasks.parts(weights), strict=True)
            frames = [tasks.add(routing.counted, *each) for each in weighted]
        cuts = math.ceil(self.shards / len(frames))
        step = math.ceil(stored.step / cuts)
        self.edges = [
            tasks.add(pl.DataFrame.slice, frame, i * step, step)
            for frame, i in itertools.product(frames, range(cuts))
        ]
        """The edges as they are stored, in frames of at most a shard's size."""

    def each(self, function: Callable[..., Any], pieces: Sequence[Any], *args: Any) -> list[Part]:
        return [self.tasks.add(function, piece, *args) for piece in pieces]

    def hold(self, frames: Sequence[Part]) -> int:
        """Computes the frames, leaves them on the workers, and counts their rows."""
        return sum(self.tasks.fetch(self.each(len, frames), hold=frames))

    def shuffled(self, frames: Sequence[Part], count: int) -> list[Part]:
        """One frame for each value of the column SHARD. They are held."""
        split = self.each(split_by_shard, frames, count)
        received = enumerate(exchange(self.tasks, split, count))
        shards = [self.tasks.add_at(i, parts.concat, pieces) for i, pieces in received]
        self.hold(shards)
        return shards

    def at_masters(
        self, frames: Sequence[Part], combine: Callable[..., Any], values: Sequence[Any]
    ) -> list[Part]:
        """Sends rows to the vertices at their TARGET. Each range calls `combine(values, rows)`."""
        received = zip(values, to_owners(self.tasks, frames, self.layout), strict=True)
        combined = [self.tasks.add(combine, own, rows) for own, rows in received]
        self.hold(combined)
        return combined

    def look_up(
        self, frames: Sequence[Part], columns: Mapping[str, str], values: Sequence[Part]
    ) -> list[Part]:
        """Gives each frame new columns, with the values at the vertices that old ones name.

        A frame asks only once for each vertex, so a hub costs no more than another.
        """
        tasks, found = self.tasks, []
        for frame in frames:
            asked = tasks.add(routing.ask, frame, list(columns.values()), self.layout)
            answers = [
                tasks.add(parts.gather, [own], 0, tasks.item(asked, j + 1))
                for j, own in enumerate(values)
            ]
            codes = tasks.item(asked, 0)
            found.append(tasks.add(routing.attach, frame, list(columns), codes, answers))
        return found

    def values_at(self, vertices: Sequence[Part], values: Sequence[Part]) -> list[Part]:
        """Like `look_up`, for single columns."""
        frames = self.look_up(self.each(routing.as_frame, vertices), {VALUE: VALUE}, values)
        return self.each(parts.column_of, frames, VALUE)

    def run(
        self, program: Program, shards: Sequence[Part], values: Sequence[Part] | None = None
    ) -> tuple[list[Part], bool]:
        """The program's held values, and whether they have settled. It may start from `values`."""
        tasks, ranges = self.tasks, self.layout.ranges
        inputs = self.each(routing.as_frame, values or [None] * len(ranges))
        owned = list(zip(ranges, inputs, strict=True))
        rounds = Run(tasks, program, [[shard] for shard in shards], owned)
        ended = rounds.to_end()
        self.hold(ended)
        return ended, not rounds.now.changed
