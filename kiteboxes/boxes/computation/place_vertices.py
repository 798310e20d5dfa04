"""Boxes that give each vertex a position to be drawn at."""

from typing import Annotated, Literal

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Context, Name, Range, box
from kiteboxes.boxes.shared.algorithm_input import weighted_network
from kiteboxes.boxes.shared.numbers import Positive, PositiveInt
from kiteboxes.boxes.shared.weights import POSITIVE_LENGTH, STRENGTH, PositiveLength, Strength
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.drawing import force_atlas
from kiteboxes.kernels.drawing.maxent_stress import maxent_stress
from kiteboxes.kernels.drawing.pivot_mds import pivot_mds
from kiteboxes.metagraph import Operation
from kiteboxes.operations.single_machine import stoppable
from kiteboxes.state import Graph


@box("Place vertices with edge lengths", Category.GRAPH_COMPUTATION)
def place_vertices_with_edge_lengths(
    context: Context,
    graph: Graph,
    *,
    name: Name = "position",
    dimensions: Annotated[int, Range(2, 100)] = 2,
    length: PositiveLength | None = None,
    algorithm: Literal["Pivot MDS", "Maxent-Stress"] = "Pivot MDS",
    pivots: Annotated[int, Range(low=3)] = 100,
    radius: PositiveInt = 1,
    tolerance: Positive = 0.1,
    seed: int = 0,
) -> Graph:
    """Gives each vertex coordinates, so that distances in space resemble those in the graph.

    It suits roads, meshes and other graphs with a shape; for social networks, see Place vertices
    with forces. Components are placed side by side, the largest first. Direction and loops are
    ignored, and of parallel edges the shortest counts. It runs on one machine.

    Args:
        name: The new vertex attribute, a vector.
        dimensions: The number of coordinates. Maxent-Stress allows 2 or 3.
        length: The wanted length of each edge, or else 1.
        algorithm: Pivot MDS takes one search per pivot, and may put vertices with the same
            neighbors on one spot. Maxent-Stress is many times slower and spreads them out.
        pivots: For Pivot MDS: how many vertices to measure distances from.
        radius: For Maxent-Stress: distances of up to this many hops are fitted.
        tolerance: For Maxent-Stress: the error that its equation solver accepts.
        seed: Decides the pivots, or the starting positions.
    """
    network = weighted_network(context, graph, length, POSITIVE_LENGTH)
    if algorithm == "Pivot MDS":
        op = stoppable(pivot_mds, network, dimensions, pivots, seed)
    elif dimensions > 3:
        raise KiteboxesError("Maxent-Stress works in 2 or 3 dimensions. Pivot MDS can do more.")
    else:
        op = ops.isolated(maxent_stress, network, dimensions, radius, tolerance, seed)
    return _with_positions(graph, name, op)


@box("Place vertices with forces", Category.GRAPH_COMPUTATION, lynxkite=[])
def place_vertices_with_forces(
    context: Context,
    graph: Graph,
    *,
    name: Name = "position",
    weight: Strength | None = None,
    iterations: PositiveInt = 200,
    gravity: Positive = 0.02,
    seed: int = 0,
) -> Graph:
    """Lays the graph out in the plane with the forces of ForceAtlas2, so that communities show.

    Edges pull their ends together, and vertices push each other apart, hubs the most. The result is
    scaled so that the mean length of an edge is 1. Direction and loops are ignored, and without a
    weight parallel edges count once. A round takes nearly linear time, so it suits large graphs. It
    runs on one machine.

    Args:
        name: The new vertex attribute, a vector of two coordinates.
        weight: How strongly each edge pulls. Those between the same two vertices add up.
        iterations: The number of rounds over which the layout cools down.
        gravity: The pull towards the center, as a share of an average edge's. It keeps separate
            components in sight, and higher values give a rounder, more even picture.
        seed: Decides the starting positions.
    """
    network = weighted_network(context, graph, weight, STRENGTH)
    op = stoppable(force_atlas.force_layout, network, iterations, gravity, seed)
    return _with_positions(graph, name, op)


def _with_positions(graph: Graph, name: str, op: Operation) -> Graph:
    positions = op.attribute("positions", graph.vertices, pl.List(pl.Float64))
    return graph.with_vertex_attributes({name: positions})
