"""Personalized PageRank (Page et al., 1999), whose jumps favor chosen vertices.

A round takes O(vertices + edges).
"""

from dataclasses import dataclass

import polars as pl

from kiteboxes.kernels.programs.pagerank import PageRank
from kiteboxes.kernels.programs.program import Inbox, Round, State


@dataclass(frozen=True)
class PersonalizedPageRank(PageRank):
    """The vertex input `preference` is not negative, and its mean is 1."""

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
