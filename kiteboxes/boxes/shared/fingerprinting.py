"""The parameters and results that the two fingerprinting boxes share."""

from typing import Literal

import polars as pl

from kiteboxes.metagraph import Attribute, EdgeBundle, Operation, VertexSet

Weighting = Literal["InverseInDegree", "InDegree", "InverseInDegreeBasedHybrid"]
MATCH_COUNT = "fingerprinting matches found"


def matched_pairs(op: Operation, left: VertexSet, right: VertexSet) -> tuple[EdgeBundle, Attribute]:
    rows = op.vertex_set()
    pairs = EdgeBundle(op.positions("left", rows, left), op.positions("right", rows, right))
    return pairs, op.attribute("score", rows, pl.Float64)
