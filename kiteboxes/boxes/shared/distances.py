"""Shortest distances from some of the vertices, for the boxes that build on them."""

import math

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Context
from kiteboxes.boxes.shared.algorithm_input import NUMBER, weight_inputs
from kiteboxes.boxes.shared.directions import EdgeDirection, followed
from kiteboxes.boxes.shared.weights import SIGNED_LENGTH
from kiteboxes.kernels.graph.ties import tie_tolerance
from kiteboxes.kernels.programs.distances import Distances
from kiteboxes.metagraph import Attribute
from kiteboxes.operations.programs import vertex_program
from kiteboxes.state import Graph


def shortest_distances(
    context: Context,
    graph: Graph,
    given: Attribute,
    iterations: int | None,
    edge_distance: str | None = None,
    direction: EdgeDirection = "outgoing edges",
) -> Attribute:
    """Paths start wherever `given` is a finite number, and have at most `iterations` edges."""
    lengths = graph.edge_attributes[edge_distance].dtype if edge_distance else pl.Int64()
    integers = given.dtype.is_integer() and lengths.is_integer()
    start = pl.when(NUMBER.is_finite()).then(NUMBER).otherwise(math.inf)
    edges, both_ways = followed(graph, direction)
    return vertex_program(
        Distances(iterations, both_ways, integers=integers, tolerance=tie_tolerance(lengths)),
        edges,
        graph.sharding,
        pl.Int64 if integers else pl.Float64,
        {"start": ops.derive(start, given.rows, number=given)},
        weight_inputs(context, graph, edge_distance, SIGNED_LENGTH),
    )
