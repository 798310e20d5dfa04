"""How these boxes hand a graph to their kernels."""

from typing import Annotated, Any

from kiteboxes.boxes.declare import Context, Range
from kiteboxes.boxes.shared.directions import EdgeDirection, followed, seen_from
from kiteboxes.boxes.shared.weights import STRENGTH, Meaning, edge_weights
from kiteboxes.kernels.graph.network import Rules
from kiteboxes.state import Graph

Count = Annotated[int, Range(low=1)]


def plain_network(
    graph: Graph,
    direction: EdgeDirection = "all edges",
    *,
    loops: bool = False,
    parallel: bool = False,
) -> dict[str, Any]:
    """The first argument of an `on_network` kernel. By default, the simple undirected graph."""
    edges, both_ways = followed(graph, direction)
    return {"edges": edges, "rules": Rules(not both_ways, loops, parallel)}


def weighted_network(
    context: Context,
    graph: Graph,
    weight: str | None,
    meaning: Meaning,
    direction: EdgeDirection = "all edges",
    *,
    loops: bool = False,
    parallel: bool = False,
) -> dict[str, Any]:
    """Like `plain_network`. The edges that `meaning` leaves out are reported."""
    plain = plain_network(graph, direction, loops=loops, parallel=parallel)
    if weight is None:
        return plain
    weights = edge_weights(context, graph, weight, meaning, loops=loops)
    rules = Rules(plain["rules"].directed, loops, parallel, meaning is STRENGTH, weights.id)
    return plain | {"weights": weights, "rules": rules}


def linked_network(graph: Graph, bothdir: bool) -> dict[str, Any]:
    return plain_network(
        seen_from(graph, "symmetric neighbors") if bothdir and graph.directed else graph
    )
