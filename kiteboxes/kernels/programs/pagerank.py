"""PageRank by power iteration (Page et al., 1999), scaled to sum to the vertex count.

A round takes O(vertices + edges).
"""

import math
import sys
from dataclasses import dataclass

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.programs.program import VALUE, Inbox, Program, Round, ShardEdges, State
from kiteboxes.kernels.programs.tiled_matrix import Tiles, sum_at_targets, tile, weight_at_sources
from kiteboxes.runtime.compiled import Array

TOLERANCE = 1e-11


@dataclass(frozen=True)
class PageRank(Program):
    """Weights must be finite and not negative."""

    damping: float = 0.85

    scattered = ("share",)

    def most_rounds(self, vertices: int) -> int | None:
        if self.iterations is not None:
            return self.iterations
        # Each round shrinks the total error by `damping`. After these, only rounding is left.
        return math.ceil(math.log(TOLERANCE / (2 * vertices + 1), max(self.damping, TOLERANCE)))

    def index(self, edges: ShardEdges) -> Tiles:
        return tile(edges)

    def survey(self, index: Tiles) -> pl.DataFrame:
        return pl.DataFrame({"sum": weight_at_sources(index)})

    def constants(self, rows: range, inputs: pl.DataFrame, surveys: Inbox) -> pl.DataFrame:
        leaving = _total(surveys, len(rows))
        if np.isinf(leaving).any() or ((leaving > 0) & (leaving < sys.float_info.min)).any():
            raise KiteboxesError("The weights are too large or small to add up. Rescale them.")
        passed = np.divide(self.damping, leaving, out=np.zeros(len(rows)), where=leaving > 0)
        return pl.DataFrame({"passed": passed, "linked": self.damping * (leaving > 0)})

    def start(self, rows: range, constants: pl.DataFrame) -> State:
        return _state(np.ones(len(rows)), constants, len(rows))

    def gather(self, index: Tiles, mirrors: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame({"sum": sum_at_targets(index, mirrors["share"].to_numpy())})

    def apply(
        self, rows: range, constants: pl.DataFrame, state: State, inbox: Inbox, now: Round
    ) -> State:
        # What did not travel along an edge is spread evenly.
        ranks = _total(inbox, len(rows), 1 - now.carried / now.vertices)
        if self.iterations is not None:
            return _state(ranks, constants, len(rows))
        moved = np.abs(ranks - state.columns[VALUE].to_numpy())
        unsettled = moved > TOLERANCE * (1 - self.damping) * ranks
        return _state(ranks, constants, int(np.count_nonzero(unsettled)))


@dataclass(frozen=True)
class PersonalizedPageRank(PageRank):
    """Jumps favor vertices by the input `preference`, which is not negative and has a mean of 1."""

    def constants(self, rows: range, inputs: pl.DataFrame, surveys: Inbox) -> pl.DataFrame:
        return super().constants(rows, inputs, surveys).with_columns(inputs["preference"])

    def start(self, rows: range, constants: pl.DataFrame) -> State:
        # Everything jumps at first, so that what the walk cannot reach stays at exactly 0.
        jumped = self.apply(rows, constants, super().start(rows, constants), [], Round(0, 1, 0, 0))
        return jumped._replace(changed=len(rows))

    def apply(
        self, rows: range, constants: pl.DataFrame, state: State, inbox: Inbox, now: Round
    ) -> State:
        # The jumps arrive with the shards' results, which leaves nothing to spread evenly.
        arrived = constants["preference"].to_numpy() * (1 - now.carried / now.vertices)
        for where, partial in inbox:
            arrived[where] += partial["sum"].to_numpy()
        inbox = [(slice(None), pl.DataFrame({"sum": arrived}))]
        return super().apply(rows, constants, state, inbox, now._replace(carried=now.vertices))


def _total(inbox: Inbox, length: int, base: float = 0.0) -> Array:
    if isinstance(inbox[0][0], slice):
        total: Array = inbox[0][1]["sum"].to_numpy() + base
        return total
    total = np.full(length, base)
    for where, partial in inbox:
        np.add.at(total, where, partial["sum"].to_numpy())
    return total


def _state(ranks: Array, constants: pl.DataFrame, changed: int) -> State:
    columns = pl.DataFrame({VALUE: ranks, "share": ranks * constants["passed"].to_numpy()})
    # `@` would start the threads of BLAS, which keep spinning through the next gather.
    return State(columns, changed, float(np.einsum("i,i", ranks, constants["linked"].to_numpy())))
