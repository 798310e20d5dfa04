"""How a box hands a graph to its algorithm or vertex program."""

import math
from typing import Annotated

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Context, SharedHelp
from kiteboxes.boxes.shared.directions import EdgeDirection, followed, seen_from
from kiteboxes.boxes.shared.weights import STRENGTH, Meaning, edge_weights
from kiteboxes.kernels.graph.network import Rules
from kiteboxes.metagraph import Attribute
from kiteboxes.operations.single_machine import NetworkInput
from kiteboxes.state import Graph

CountParallel = Annotated[
    bool,
    SharedHelp(
        "Without a weight, two neighbors count as linked once. Set this to count every edge "
        "between them, in either direction."
    ),
]
NUMBER = pl.col("number").cast(pl.Float64)
RunAnyway = Annotated[bool, SharedHelp("Start even if it would take hours.")]
BothDirections = Annotated[
    bool,
    SharedHelp("Two vertices are linked only if edges run both ways. By default, one is enough."),
]


def plain_network(
    graph: Graph,
    direction: EdgeDirection = "all edges",
    *,
    loops: bool = False,
    parallel: bool = False,
) -> NetworkInput:
    """The graph without weights. By default it is simple and undirected."""
    edges, both_ways = followed(graph, direction)
    return NetworkInput(edges, None, Rules(not both_ways, loops, parallel))


def weighted_network(
    context: Context,
    graph: Graph,
    weight: str | None,
    meaning: Meaning,
    direction: EdgeDirection = "all edges",
    *,
    loops: bool = False,
    parallel: bool = False,
) -> NetworkInput:
    """Like `plain_network`. The edges that `meaning` leaves out are reported."""
    plain = plain_network(graph, direction, loops=loops, parallel=parallel)
    if weight is None:
        return plain
    weights = edge_weights(context, graph, weight, meaning, loops=loops)
    rules = Rules(plain.rules.directed, loops, parallel, adds_up=meaning is STRENGTH)
    return NetworkInput(plain.edges, weights, rules)


def linked_network(graph: Graph, bothdir: bool, *, loops: bool = False) -> NetworkInput:
    """With `bothdir`, two vertices are linked only if edges run both ways between them."""
    linked = seen_from(graph, "symmetric neighbors") if bothdir and graph.directed else graph
    return plain_network(linked, loops=loops)


def weight_inputs(
    context: Context, graph: Graph, name: str | None, meaning: Meaning
) -> dict[str, Attribute]:
    """A vertex program's edge inputs. An edge that is left out gets 0, or infinite length."""
    if name is None:
        return {}
    weights = edge_weights(context, graph, name, meaning, loops=True)
    filled = NUMBER.fill_null(0 if meaning is STRENGTH else math.inf)
    return {"weight": ops.derive(filled, weights.rows, number=weights)}
