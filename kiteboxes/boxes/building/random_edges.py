"""Boxes that give existing vertices random edges."""

from typing import Annotated

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Range, box
from kiteboxes.boxes.shared.numbers import NonNegative
from kiteboxes.metagraph import EdgeBundle, Positions
from kiteboxes.operations.random_rows import affordable_degree, random_draws, random_pairs
from kiteboxes.state import Graph


@box("Create random edges", Category.BUILD_GRAPH)
def create_random_edges(graph: Graph, *, degree: NonNegative = 10.0, seed: int = 0) -> Graph:
    """Replaces the edges with random ones.

    Each vertex draws its out-degree and its in-degree uniformly from 0 to twice `degree`. These
    edge ends are paired at random, and the few that are left over are not used. Loops and parallel
    edges occur. It takes linear time and runs partitioned.

    Args:
        degree: The average number of outgoing edges of a vertex.
        seed: The same seed gives the same edges.
    """
    vertices = graph.vertices
    average = affordable_degree(vertices, degree)

    def stubs(side: str) -> Positions:
        drawn = (pl.col("uniform") * 2 * pl.col("average")).round().cast(pl.Int64)
        uniform = ops.random_uniform(vertices, seed, f"{side}-degree")
        lists = ops.derive(pl.int_ranges(drawn), vertices, uniform=uniform, average=average)
        return ops.explode(lists)[0]

    src, dst = stubs("out"), stubs("in")
    pairs = random_pairs(src.rows, dst.rows, seed)
    return graph.with_edges(EdgeBundle(ops.take(src, pairs.src), ops.take(dst, pairs.dst)))


@box("Create scale-free random edges", Category.BUILD_GRAPH)
def create_scale_free_random_edges(
    graph: Graph,
    *,
    iterations: Annotated[int, Range(0, 100)] = 10,
    per_iteration_multiplier: Annotated[float, Range(above=0, high=1000)] = 1.3,
    seed: int = 0,
) -> Graph:
    """Replaces the edges with random ones, of which a few vertices get very many.

    It starts with a loop on each vertex. Each round replaces the edges with new ones. A new edge
    leads from the source of one random old edge to the destination of another. In the end there are
    `per_iteration_multiplier ** iterations` times as many edges as vertices. Loops and parallel
    edges occur. It takes linear time and runs partitioned.

    Args:
        iterations: The number of rounds. More make the degrees more uneven.
        per_iteration_multiplier: The factor by which the number of edges grows in each round.
        seed: The same seed gives the same edges.
    """
    vertices = graph.vertices
    fits = affordable_degree(vertices, per_iteration_multiplier**iterations)
    src = dst = ops.own_positions(vertices)
    for done in range(1, iterations + 1):
        growth = per_iteration_multiplier**done
        draws = random_draws(src.rows, vertices, growth, f"{seed} in round {done}", fits)
        src, dst = ops.take(src, draws.src), ops.take(dst, draws.dst)
    return graph.with_edges(EdgeBundle(src, dst))
