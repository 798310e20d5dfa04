"""The user's own vertex program, whose steps are Polars expressions. A round takes O(edges)."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from kiteboxes.kernels.columns.parts import TARGET as MASTER
from kiteboxes.kernels.columns.parts import as_lists, concat, place
from kiteboxes.kernels.graph.adjacency import edge_numbers
from kiteboxes.kernels.graph.interruptible import over_rows
from kiteboxes.kernels.programs.program import MIRROR, VALUE, Program, ShardEdges, State, Step
from kiteboxes.runtime.compiled import Array
from kiteboxes.runtime.threads import in_threads

SENT, GATHERED, ROUND = "sent", "gathered", "round"
_SOURCE = "\0source"


class Piece(NamedTuple):
    """All edges to a range of targets, in the order of those."""

    edges: pl.DataFrame
    first_target: int
    offsets: Array


@dataclass(frozen=True, kw_only=True)
class Custom(Program):
    """Starts from the input VALUE. `to_keep` must give that type again."""

    to_send: pl.Expr
    """It reads a vertex's inputs and VALUE."""
    to_deliver: pl.Expr
    """It reads an edge's inputs, and what its source has SENT."""
    combine: Literal["sum", "min", "max"]
    """Aggregates GATHERED: first in each shard, and then those results."""
    gathered_type: pl.DataType
    to_keep: pl.Expr
    """It reads a vertex's inputs, VALUE, GATHERED and ROUND."""
    tolerance: float

    scattered = (SENT,)
    ignores_positions = True

    def index(self, edges: ShardEdges) -> list[Piece]:
        frame = pl.DataFrame({_SOURCE: edges.src}).hstack(edges.attributes.get_columns()).rechunk()
        offsets, order, _ = edge_numbers(edges.dst, edges.targets)

        def piece(start: int, stop: int) -> Piece:
            own = offsets[start : stop + 1]
            return Piece(frame[order[own[0] : own[-1]]], start, own - own[0])

        return over_rows(piece, offsets)

    def start(self, rows: range, constants: pl.DataFrame) -> State:
        return self._state(constants, len(rows))

    def gather(self, index: list[Piece], mirrors: pl.DataFrame) -> pl.DataFrame:
        sent = mirrors[SENT].rechunk()
        return concat(in_threads(self._delivered, index, [sent] * len(index)))

    def _delivered(self, piece: Piece, sent: pl.Series) -> pl.DataFrame:
        edges, offsets = piece.edges.with_columns(sent.gather(piece.edges[_SOURCE])), piece.offsets
        messages = edges.with_columns(self.to_deliver.alias(GATHERED))[GATHERED]
        if messages.has_nulls():
            offsets = np.r_[0, messages.is_not_null().to_numpy().cumsum()][offsets]
        reached = np.flatnonzero(np.diff(offsets))
        targets = pl.Series(MIRROR, (reached + piece.first_target).astype(np.uint32))
        messages, bounds = messages.drop_nulls(), np.r_[offsets[reached], offsets[-1]]
        if messages.dtype in (pl.Float64, pl.Int64):  # Eight times as fast as grouping.
            combined = getattr(as_lists(messages, bounds).list, self.combine)()
            return pl.DataFrame({MIRROR: targets, GATHERED: combined})
        return self._grouped(
            messages, pl.Series(MIRROR, targets.to_numpy().repeat(np.diff(bounds)))
        )

    def _grouped(self, messages: pl.Series, keys: pl.Series) -> pl.DataFrame:
        merge = getattr(pl.col(GATHERED), self.combine)().cast(self.gathered_type)
        return pl.DataFrame([keys, messages]).group_by(keys.name, maintain_order=True).agg(merge)

    def apply(self, step: Step) -> State:
        before, (where, partials), size = step.values, step.joined(), len(step.rows)
        masters = pl.Series(MASTER, where)
        combined = (
            self._grouped(partials[GATHERED], masters)
            if len(step.inbox) > 1
            else partials.with_columns(masters)
        )
        number = pl.lit(step.now.number, pl.Int64).alias(ROUND)
        known = step.constants.with_columns(before, place([combined], GATHERED, size), number)
        after = known.with_columns(self.to_keep.alias(VALUE))
        if self.iterations is not None:
            return self._state(after, size)
        moved = after[VALUE].ne_missing(before)
        if before.dtype.is_float():
            slack = self.tolerance * before.abs().clip(lower_bound=1)
            close = ((after[VALUE] - before).abs() <= slack) & before.is_finite()
            moved &= ~close.fill_null(False)
        return self._state(after, int(moved.sum()))

    def _state(self, vertices: pl.DataFrame, changed: int) -> State:
        return State(vertices.select(VALUE, self.to_send.alias(SENT)), changed)
