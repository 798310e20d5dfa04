"""PageRank by power iteration (Page et al., 1999), scaled to sum to the vertex count.

A round takes O(vertices + edges).
"""

import math
import sys
from dataclasses import dataclass

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.programs.program import VALUE, Inbox, Program, ShardEdges, State, Step
from kiteboxes.kernels.programs.tiled_matrix import Tiles, sum_at_targets, tile, weight_at_sources
from kiteboxes.runtime.compiled import Array

TOLERANCE = 1e-11


@dataclass(frozen=True)
class PageRank(Program):
    """Weights must be finite and not negative.

    With the input `preference`, which is not negative and has a mean of 1, it is personalized.
    """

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
        # These are the shares of a rank that go to each unit of weight, and to all edges together.
        shares = pl.DataFrame({"passed": passed, "linked": self.damping * (leaving > 0)})
        return shares.hstack(inputs.get_columns())

    def start(self, rows: range, constants: pl.DataFrame) -> State:
        # Starting from the preferences keeps what the walk cannot reach at exactly 0.
        return _state(np.full(len(rows), _preference(constants)), constants, len(rows))

    def gather(self, index: Tiles, mirrors: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame({"sum": sum_at_targets(index, mirrors["share"].to_numpy())})

    def apply(self, step: Step) -> State:
        # What did not travel along an edge jumps to the vertices by their preferences.
        jumped = _preference(step.constants) * (1 - step.now.carried / step.now.vertices)
        ranks = _total(step.inbox, len(step.rows), jumped)
        if self.iterations is not None:
            return _state(ranks, step.constants, len(ranks))
        unsettled = np.abs(ranks - step.values.to_numpy()) > TOLERANCE * (1 - self.damping) * ranks
        return _state(ranks, step.constants, int(np.count_nonzero(unsettled)))


def _preference(constants: pl.DataFrame) -> Array | float:
    return constants["preference"].to_numpy() if "preference" in constants else 1.0


def _total(inbox: Inbox, length: int, base: Array | float = 0.0) -> Array:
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
