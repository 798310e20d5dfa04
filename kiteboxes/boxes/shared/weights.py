"""What the weight of an edge means, for every box that takes one.

An edge is left out, and reported, if its weight is unknown or says that there is no link: a
negative strength, or an infinite length. An infinite strength and a negative length are errors,
since leaving out the edge that matters most would give a wrong answer.
"""

import math
from dataclasses import dataclass
from typing import Annotated

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import NUMERIC, Context, SharedHelp, edge_attribute
from kiteboxes.metagraph import Attribute
from kiteboxes.state import Graph

_weight = pl.col("weight").cast(pl.Float64).fill_nan(None)


@dataclass(frozen=True, eq=False)
class Meaning:
    """How a box reads weights: `no_link` edges are left out, and `refused` ones are an error."""

    noun: str
    no_link: pl.Expr
    refused: pl.Expr | None = None
    requirement: str = ""
    """The opposite of `refused`, in words."""


STRENGTH = Meaning("strength", _weight < 0, _weight == math.inf, "be finite")
"""More is closer, and 0 counts as no edge."""
LENGTH = Meaning("length", _weight == math.inf, _weight < 0, "not be negative")
POSITIVE_LENGTH = Meaning("length", _weight == math.inf, _weight <= 0, "be above 0")
"""For boxes that divide by distances, or count shortest paths. Neither works with a length of 0."""
SIGNED_LENGTH = Meaning("length", _weight == math.inf, _weight == -math.inf, "be above -inf")
RANK = Meaning("rank", _weight.is_null())
"""For boxes that only compare weights, so that any number will do."""

STRENGTH_HELP = SharedHelp(
    "A strength of 0 counts as no edge. Edges where it is undefined, NaN or negative are left out "
    "and reported, and an infinite one is an error."
)
_LEFT_OUT = "Edges whose length is undefined, NaN or infinite are left out and reported"
_ATTRIBUTE = edge_attribute(NUMERIC)

Strength = Annotated[str, STRENGTH_HELP, _ATTRIBUTE]
Length = Annotated[str, SharedHelp(f"{_LEFT_OUT}, and a negative one is an error."), _ATTRIBUTE]
PositiveLength = Annotated[
    str, SharedHelp(f"{_LEFT_OUT}, and one of 0 or less is an error."), _ATTRIBUTE
]
SignedLength = Annotated[str, SharedHelp(f"{_LEFT_OUT}."), _ATTRIBUTE]


def edge_weights(
    context: Context, graph: Graph, name: str, meaning: Meaning, *, loops: bool = False
) -> Attribute:
    """The edge attribute as integers or floats, and null on the edges that are left out.

    `loops` says whether the box reads them. If not, no weight on a loop is an error.
    """
    edges, weights = graph.edges, graph.edge_attributes[name]
    if weights.dtype.is_decimal():  # A quotient of decimals is rounded to their scale.
        weights = ops.derive(_weight, edges.rows, weight=weights)
    no_link = ops.derive(meaning.no_link, edges.rows, weight=weights)
    stays = context.drop_edges(f"{name!r} is undefined or out of range", graph, no_link)
    kept = ops.derive(pl.when("stays").then("weight"), edges.rows, stays=stays, weight=weights)
    if meaning.refused is None:
        return kept
    refused = meaning.refused if loops else meaning.refused & (pl.col("src") != pl.col("dst"))
    offending = ops.derive(refused, edges.rows, weight=weights, src=edges.src, dst=edges.dst)
    return ops.unless_any(
        kept,
        offending=ops.take(weights, ops.select(offending)),
        message=f"The edge attribute {name!r} is read as a {meaning.noun}, which must "
        f"{meaning.requirement} here, but it has values such as {{}}. Filter out those edges, or "
        "derive another weight.",
    )
