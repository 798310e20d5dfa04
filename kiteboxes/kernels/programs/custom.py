"""The user's own vertex program, whose steps are Polars expressions. A round takes O(edges)."""

from dataclasses import dataclass

import polars as pl

from kiteboxes.kernels.columns.parts import TARGET as MASTER
from kiteboxes.kernels.columns.parts import concat, place
from kiteboxes.kernels.graph.adjacency import edge_numbers
from kiteboxes.kernels.graph.interruptible import in_pieces
from kiteboxes.kernels.programs.program import MIRROR, VALUE, Program, ShardEdges, State, Step
from kiteboxes.runtime.stopping import raise_if_stopped

SENT, GATHERED, ROUND = "sent", "gathered", "round"
_SOURCE = "\0source"


@dataclass(frozen=True, kw_only=True)
class Custom(Program):
    """Starts from the input VALUE. `to_keep` must give that type again."""

    to_send: pl.Expr
    """It reads a vertex's inputs and VALUE."""
    to_deliver: pl.Expr
    """It reads an edge's inputs, and what its source has SENT."""
    combine: pl.Expr
    """Aggregates GATHERED: first in each shard, and then those results."""
    to_keep: pl.Expr
    """It reads a vertex's inputs, VALUE, GATHERED and ROUND."""
    tolerance: float

    scattered = (SENT,)
    ignores_positions = True

    def index(self, edges: ShardEdges) -> list[pl.DataFrame]:
        """The edges in the order of their targets, cut into pieces that each take a short call."""
        ends = pl.DataFrame({_SOURCE: edges.src, MIRROR: edges.dst})
        frame = ends.hstack(edges.attributes.get_columns()).rechunk()
        order = edge_numbers(edges.dst, edges.targets).neighbors
        return [frame[order[piece]] for piece in in_pieces(len(order))]

    def start(self, rows: range, constants: pl.DataFrame) -> State:
        return self._state(constants, len(rows))

    def gather(self, index: list[pl.DataFrame], mirrors: pl.DataFrame) -> pl.DataFrame:
        """A target whose edges are in two pieces gets two partial results."""
        sent, partials = mirrors[SENT].rechunk(), []
        for piece in index:
            raise_if_stopped()
            edges = piece.with_columns(sent.gather(piece[_SOURCE])).lazy()
            messages = edges.select(MIRROR, self.to_deliver.alias(GATHERED)).drop_nulls()
            combined = messages.set_sorted(MIRROR).group_by(MIRROR).agg(self.combine).sort(MIRROR)
            # The streaming engine would add floats in another order on each run.
            partials.append(combined.collect(engine="in-memory"))
        return concat(partials)

    def apply(self, step: Step) -> State:
        before, (where, partials), size = step.values, step.joined(), len(step.rows)
        combined = partials.group_by(pl.Series(MASTER, where)).agg(self.combine)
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
