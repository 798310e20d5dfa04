"""Boxes that compute PageRank and personalized PageRank."""

from typing import Annotated

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Context, Name, Types, box, vertex_attribute
from kiteboxes.boxes.shared.aggregators import overall
from kiteboxes.boxes.shared.algorithm_input import weight_inputs
from kiteboxes.boxes.shared.directions import EdgeDirection, followed
from kiteboxes.boxes.shared.numbers import NonNegativeInt, Share
from kiteboxes.boxes.shared.weights import STRENGTH, Strength
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.programs.pagerank import PageRank
from kiteboxes.metagraph import Attribute
from kiteboxes.operations import aggregators
from kiteboxes.operations.programs import vertex_program
from kiteboxes.state import Graph

_AMOUNTS = Types("numeric or Boolean", lambda dtype: dtype.is_numeric() or dtype == pl.Boolean)


@box("Compute PageRank", Category.GRAPH_COMPUTATION)
def compute_pagerank(
    context: Context,
    graph: Graph,
    *,
    name: Name = "page_rank",
    weights: Strength | None = None,
    iterations: NonNegativeInt | None = None,
    damping: Share = 0.85,
    direction: EdgeDirection = "outgoing edges",
) -> Graph:
    """Ranks vertices by how often a random walk along the edges visits them.

    Ranks start at 1 and always sum to the number of vertices; divide by it for probabilities.
    A vertex without outgoing edges spreads its rank over all vertices. Loops and parallel edges
    count like any other. A round takes linear time and runs sharded.

    Args:
        name: The new vertex attribute.
        weights: How strongly each edge draws the walk. By default, all edges are alike.
        iterations: Exactly this many rounds. By default, until the ranks are right to nine digits.
        damping: The chance that the walk follows an edge instead of jumping to any vertex.
        direction: Walk along the edges, against them, or both ways.
    """
    if damping == 1 and iterations is None:
        raise KiteboxesError(
            "With a damping of 1 the ranks may never settle. Lower `damping`, or set `iterations`."
        )
    edges, both_ways = followed(graph, direction)
    program = PageRank(iterations, both_ways, damping=damping)
    inputs = weight_inputs(context, graph, weights, STRENGTH)
    ranks = vertex_program(program, edges, graph.sharding, pl.Float64, {}, inputs)
    return graph.with_vertex_attributes({name: ranks})


@box("Compute personalized PageRank", Category.GRAPH_COMPUTATION, lynxkite=[])
def compute_personalized_pagerank(
    context: Context,
    graph: Graph,
    *,
    preference: Annotated[str, vertex_attribute(_AMOUNTS)],
    name: Name = "personalized_page_rank",
    weights: Strength | None = None,
    iterations: NonNegativeInt | None = None,
    damping: Share = 0.85,
    direction: EdgeDirection = "outgoing edges",
) -> Graph:
    """Ranks vertices by how often a random walk visits them if it keeps restarting at chosen ones.

    Ranks sum to the number of vertices, as in Compute PageRank, and are 0 where the walk cannot
    get. It also restarts from a vertex without outgoing edges. Loops and parallel edges count like
    any other. A round takes linear time and runs sharded.

    Args:
        preference: The walk restarts at vertices in proportion to this. True counts as 1, and false
            and undefined as 0. None may be negative, and at least one must be positive.
        name: The new vertex attribute.
        weights: How strongly each edge draws the walk. By default, all edges are alike.
        iterations: Exactly this many rounds. By default, until the ranks have settled.
        damping: The chance that the walk follows an edge instead of restarting. Below 1.
        direction: Walk along the edges, against them, or both ways.
    """
    if damping == 1:
        raise KiteboxesError("With a damping of 1 the walk never restarts. Lower `damping`.")
    edges, both_ways = followed(graph, direction)
    ranks = vertex_program(
        PageRank(iterations, both_ways, damping=damping, personalized=True),
        edges,
        graph.sharding,
        pl.Float64,
        {"preference": _with_mean_one(graph.vertex_attributes[preference])},
        weight_inputs(context, graph, weights, STRENGTH),
    )
    return graph.with_vertex_attributes({name: ranks})


def _with_mean_one(preference: Attribute) -> Attribute:
    rows, amount = preference.rows, pl.col("amount")
    amounts = ops.derive(amount.cast(pl.Float64).fill_null(0), rows, amount=preference)
    total = overall(aggregators.total, amounts)
    inputs = {"amount": amounts, "total": total, "size": ops.count(rows)}
    invalid = ~amount.is_finite() | (amount < 0) | (pl.col("total") == 0)
    return ops.unless_any(
        ops.derive(amount / pl.col("total") * pl.col("size"), rows, **inputs),
        offending=ops.take(preference, ops.select(ops.derive(invalid, rows, **inputs))),
        message="`preference` must be finite and not negative, and positive on some vertex. "
        "Among its values are {}.",
    )
