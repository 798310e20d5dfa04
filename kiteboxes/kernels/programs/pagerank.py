"""PageRank by power iteration (Page et al., 1999), scaled to sum to the vertex count.

A round takes O(vertices + edges). Unless their number is given, extrapolation saves most rounds.
"""

import math
import sys
from dataclasses import dataclass

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.programs.extrapolation import SPAN, best_weights, steps_back
from kiteboxes.kernels.programs.program import VALUE, Inbox, Program, ShardEdges, State, Step
from kiteboxes.kernels.programs.tiled_matrix import Tiles, sum_at_targets, tile, weight_at_sources
from kiteboxes.kernels.vectors.arithmetic import appendable, combined, in_chunks, inner_products
from kiteboxes.runtime.compiled import Array, compiled, read_only

TOLERANCE = 1e-10
"""The share by which a rank may be wrong. A round changes it by 1 - damping of its error."""
TOTAL_ERROR = 1e-11
"""The rounds end once all errors together must be less, even if rounding keeps ranks moving."""
_NONE, _NO_CHANGES = np.empty(0), np.empty(0, np.float32)


@dataclass(frozen=True)
class PageRank(Program):
    """Weights must be finite and not negative.

    If `personalized`, it needs the input `preference`, which is not negative and has a mean of 1.
    """

    damping: float = 0.85
    personalized: bool = False

    scattered = ("share",)
    ignores_positions = True
    reads_in_batches = True

    def most_rounds(self, vertices: int) -> int | None:
        if self.iterations is not None:
            return self.iterations
        # Each round shrinks the total error by `damping`. Extrapolation bounds only the residual's
        # Euclidean length, which the square root and the division allow for.
        slack = 1 if self.personalized else math.sqrt(vertices + 1) / (1 - self.damping)
        error = (2 * vertices + 1) * slack
        return math.ceil(math.log(TOTAL_ERROR / error, max(self.damping, TOTAL_ERROR)))

    def index(self, edges: ShardEdges) -> Tiles:
        return tile(edges)

    def survey(self, index: Tiles) -> pl.DataFrame:
        return pl.DataFrame({"sum": weight_at_sources(index)})

    def constants(self, rows: range, inputs: pl.DataFrame, surveys: Inbox) -> pl.DataFrame:
        leaving = total(surveys, len(rows))
        if np.isinf(leaving).any() or ((leaving > 0) & (leaving < sys.float_info.min)).any():
            raise KiteboxesError("The weights are too large or small to add up. Rescale them.")
        # This share of a rank goes to each unit of weight.
        passed = np.divide(self.damping, leaving, out=np.zeros(len(rows)), where=leaving > 0)
        return pl.DataFrame({"passed": passed}).hstack(inputs.get_columns())

    def start(self, rows: range, constants: pl.DataFrame) -> State:
        # Starting from the preferences keeps what the walk cannot reach at exactly 0.
        return self._state(np.zeros(len(rows)), 1.0, constants)

    def gather(self, index: Tiles, mirrors: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame({"sum": sum_at_targets(index, mirrors["share"].to_numpy())})

    def apply(self, step: Step) -> State:
        # What did not travel along an edge jumps to the vertices by their preferences.
        jumped = 1 - step.now.carried / step.now.vertices
        arrived, before = total(step.inbox, len(step.rows)), step.values.to_numpy()
        if self.iterations is not None:
            return self._state(arrived, jumped, step.constants)
        if self.personalized:
            # Personalized ranks can be tiny, and extrapolating would make some negative.
            return self._state(arrived, jumped, step.constants, before)
        turn = step.now.number % (SPAN + 1)
        changes = appendable(step.kept) if turn else np.empty((SPAN + 1, len(before)), np.float32)
        state = self._state(arrived, jumped, step.constants, before, changes[turn])
        if turn == SPAN - 1:
            state = state._replace(sums=inner_products(changes[:SPAN], changes[:SPAN]))
        if turn < SPAN:
            return state._replace(kept=changes)
        weights, residual = best_weights(np.asarray(step.now.sums))
        # This keeps the promise of `most_rounds`, whatever the graph.
        if not residual <= 2 * step.now.vertices * self.damping**step.now.number:
            return state
        ranks, changed = state.columns[VALUE].to_numpy(), state.changed
        del arrived, state
        ranks = combined(steps_back(weights), changes[2:], ranks)
        # Only a plain round can show that the ranks have settled.
        return self._state(ranks, 0.0, step.constants)._replace(changed=max(changed, 1))

    def _state(
        self,
        arrived: Array,
        jumped: float,
        constants: pl.DataFrame,
        before: Array = _NONE,
        changes: Array = _NO_CHANGES,
    ) -> State:
        """Without the ranks from `before`, none counts as settled."""
        liked = constants["preference"].to_numpy() if self.personalized else _NONE
        given = [read_only(a) for a in (arrived, liked, constants["passed"].to_numpy(), before)]
        ranks, shares = np.empty(len(arrived)), np.empty(len(arrived))
        tolerance = TOLERANCE * (1 - self.damping)

        def advance(own: slice) -> tuple[int, float]:
            inputs = tuple(array[own] for array in given)
            return _advance(inputs, jumped, tolerance, ranks[own], shares[own], changes[own])

        settled, linked = zip(*in_chunks(advance, len(ranks)), strict=True)
        columns = pl.DataFrame({VALUE: ranks, "share": shares})
        return State(columns, len(ranks) - sum(settled), self.damping * math.fsum(linked))


def total(inbox: Inbox, length: int) -> Array:
    """Adds up the shards' columns `sum`."""
    if isinstance(inbox[0][0], slice):
        return inbox[0][1]["sum"].to_numpy()
    sums = np.zeros(length)
    for where, partial in inbox:
        np.add.at(sums, where, partial["sum"].to_numpy())
    return sums


@compiled
def _advance(
    inputs: tuple[Array, ...],
    jumped: float,
    tolerance: float,
    ranks: Array,
    shares: Array,
    changes: Array,
) -> tuple[int, float]:
    """Returns how many ranks have settled, and the sum of those that have edges to follow."""
    arrived, liked, passed, before = inputs
    settled, linked = 0, 0.0
    for v in range(len(ranks)):
        rank = arrived[v] + (jumped * liked[v] if len(liked) else jumped)
        ranks[v], shares[v] = rank, rank * passed[v]
        linked += rank * (passed[v] > 0)
        if len(before):
            settled += abs(rank - before[v]) <= tolerance * rank
        if len(changes):
            changes[v] = rank - before[v]
    return settled, linked
