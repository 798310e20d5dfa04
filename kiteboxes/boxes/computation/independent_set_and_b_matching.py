"""Boxes that choose vertices which are not neighbors, and edges within given capacities."""

from dataclasses import replace

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Context, Name, NumericVertexAttribute, box
from kiteboxes.boxes.shared.algorithm_input import RunAnyway, plain_network, weighted_network
from kiteboxes.boxes.shared.numbers import PositiveInt
from kiteboxes.boxes.shared.weights import STRENGTH, Strength
from kiteboxes.kernels.algorithms.b_matching import b_matching
from kiteboxes.kernels.algorithms.independent_set import independent_set
from kiteboxes.state import Graph


@box("Find an independent set", Category.GRAPH_COMPUTATION, lynxkite=[])
def find_an_independent_set(graph: Graph, *, name: Name = "independent", seed: int = 0) -> Graph:
    """Marks vertices of which no two are neighbors, such that every other vertex is next to one.

    No vertex can be added to the set, but a larger one may exist. Direction, weights, loops and
    parallel edges play no part. It takes nearly linear time on one machine.

    Args:
        name: The new vertex attribute, which is true for the members.
        seed: The same seed gives the same set.
    """
    op = ops.isolated(independent_set, plain_network(graph), seed)
    return graph.with_vertex_attributes({name: op.attribute("members", graph.vertices, pl.Boolean)})


@box("Find a matching with capacities", Category.GRAPH_COMPUTATION, lynxkite=[])
def find_a_matching_with_capacities(
    context: Context,
    graph: Graph,
    *,
    name: Name = "matching",
    capacity: PositiveInt = 2,
    capacities: NumericVertexAttribute | None = None,
    weight: Strength | None = None,
    run_anyway: RunAnyway = False,
) -> Graph:
    """Chooses heavy edges such that no vertex has more of them than its capacity: a b-matching.

    It suits assigning reviewers to papers, or offers to customers. The result is that of taking the
    heaviest edges first, and the earlier in a tie, which gives at least half of the best total.

    Direction plays no part, loops are never chosen, and only the heaviest of parallel edges counts.
    It runs on one machine, and a vertex costs its degree times the square of its capacity.

    Args:
        name: The new edge attribute, which is true on the chosen edges.
        capacity: The most chosen edges at any vertex.
        capacities: A whole number for each vertex, in place of `capacity`. Undefined counts as 0.
        weight: The gain from each edge.
    """
    room = (
        graph.vertex_attributes[capacities]
        if capacities
        else ops.derive(pl.lit(float(capacity)), graph.vertices)
    )
    network = replace(weighted_network(context, graph, weight, STRENGTH), needs_csr=False)
    op = ops.isolated(b_matching, network, room, run_anyway)
    return graph.with_edge_attributes({name: op.attribute("chosen", graph.edges.rows, pl.Boolean)})
