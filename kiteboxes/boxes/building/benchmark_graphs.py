"""Boxes that make small-world, R-MAT and power-law graphs."""

from typing import Annotated

from kiteboxes.boxes.building.random_graphs import (
    Directed,
    PositiveCount,
    Seed,
    Size,
    generated,
    require_order,
)
from kiteboxes.boxes.declare import Category, Range, box
from kiteboxes.boxes.shared.numbers import Share
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.algorithms import generators
from kiteboxes.state import Graph

Quadrant = Annotated[float, Range(0.01, 0.97)]


@box("Create Watts–Strogatz graph", Category.BUILD_GRAPH, lynxkite=[])
def create_watts_strogatz_graph(
    *,
    size: Size = 100,
    neighbors: PositiveCount = 2,
    probability: Share = 0.1,
    directed: Directed = False,
    seed: Seed = 0,
) -> Graph:
    """Makes a small world: a ring with many triangles, and a few random shortcuts.

    It has `size * neighbors` undirected edges, each stored once, and no loops or parallel edges.
    It takes linear time on one machine.

    Args:
        neighbors: How many vertices on each side a vertex is linked to, at first.
        probability: The chance that one end of an edge moves to a random vertex. With 0, the
            graph is a regular ring lattice.
    """
    require_order(**{"2 * neighbors + 2": 2 * neighbors + 2}, size=size)
    shape = size, neighbors, probability
    return generated(generators.watts_strogatz, *shape, seed=seed, directed=directed)


@box("Create R-MAT graph", Category.BUILD_GRAPH, lynxkite=[])
def create_rmat_graph(
    *,
    scale: Annotated[int, Range(1, 30)] = 7,
    edge_factor: Annotated[int, Range(1, 1000)] = 16,
    a: Quadrant = 0.57,
    b: Quadrant = 0.19,
    c: Quadrant = 0.19,
    directed: Directed = False,
    seed: Seed = 0,
) -> Graph:
    """Makes a graph with very uneven degrees, by default with the shape of the Graph 500 benchmark.

    Each edge picks a quarter of the adjacency matrix, then a quarter of that, and so on. Loops are
    left out, and two vertices that are drawn again get no further edge. Each undirected edge is
    stored once. It runs on one machine, and each edge costs the degree of its ends.

    Args:
        scale: There are `2 ** scale` vertices, numbered from 0 in the key `id`.
        edge_factor: How many edges are drawn for each vertex.
        a: The chance of the upper left quarter, where both ends have low numbers.
        b: The chance of the upper right quarter.
        c: The chance of the lower left quarter. The lower right gets the rest.
    """
    rest = 1 - a - b - c
    if round(rest, 9) < 0.01:
        raise KiteboxesError(f"a, b and c add up to {a + b + c:g}. Lower them to at most 0.99.")
    shape = 2**scale, edge_factor, (a, b, c, rest)
    return generated(generators.rmat, *shape, seed=seed, directed=directed)


@box("Create power-law graph", Category.BUILD_GRAPH, lynxkite=[])
def create_power_law_graph(
    *,
    size: Size = 100,
    exponent: Annotated[float, Range(1, 10)] = 2.5,
    min_degree: PositiveCount = 2,
    max_degree: PositiveCount = 30,
    directed: Directed = False,
    seed: Seed = 0,
) -> Graph:
    """Draws each vertex's degree from a power law, and links the vertices at random.

    Each undirected edge is stored once. There are no loops or parallel edges, so some vertices
    get fewer edges if the degrees cannot be met, as when their sum is odd. It takes linear time on
    one machine.

    Args:
        exponent: The chance of a degree d is proportional to `d ** -exponent`.
        min_degree: The smallest degree to draw.
        max_degree: The largest degree to draw.
    """
    require_order(min_degree=min_degree, max_degree=max_degree, **{"size - 1": size - 1})
    shape = size, min_degree, max_degree, exponent
    return generated(generators.power_law, *shape, seed=seed, directed=directed)
