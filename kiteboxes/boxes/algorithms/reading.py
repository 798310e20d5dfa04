"""How these boxes hand a graph to their kernels."""

from typing import Annotated, Any, Literal

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Context, Range
from kiteboxes.boxes.directions import EdgeDirection
from kiteboxes.kernels.algorithms.network import Rules
from kiteboxes.metagraph import Attribute
from kiteboxes.state import Graph, graph_table

Count = Annotated[int, Range(low=1)]


def plain_network(
    graph: Graph,
    direction: EdgeDirection = "all edges",
    *,
    loops: bool = False,
    parallel: bool = False,
) -> dict[str, Any]:
    """The first argument of an `on_network` kernel. By default, the simple undirected graph."""
    edges = graph.edges.reversed() if direction == "incoming edges" else graph.edges
    return {"edges": edges, "rules": Rules(direction != "all edges", loops, parallel)}


def weighted_network(
    context: Context,
    graph: Graph,
    weight: str | None,
    meaning: Literal["length", "strength"],
    direction: EdgeDirection = "all edges",
    *,
    loops: bool = False,
    parallel: bool = False,
) -> dict[str, Any]:
    """Like `plain_network`. Edges without a weight are left out, and reported."""
    plain = plain_network(graph, direction, loops=loops, parallel=parallel)
    if weight is None:
        return plain
    weights = edge_weights(context, graph, weight)
    rules = Rules(plain["rules"].directed, loops, parallel, meaning, weight, weights.id)
    return plain | {"weights": weights, "rules": rules}


def edge_weights(context: Context, graph: Graph, name: str) -> Attribute:
    """The edge attribute. The edges that lack it are reported as left out."""
    weights = graph.edge_attributes[name]
    undefined = ops.select(ops.derive(pl.col("w").is_null(), weights.rows, w=weights))
    context.dropped[f"{name!r} is undefined"] = ops.take_table(
        graph_table(graph, "edges"), undefined
    )
    return weights
