"""Boxes that pick a random part of a graph."""

from typing import Annotated

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Context, Name, Range, box
from kiteboxes.boxes.shared.aggregators import overall
from kiteboxes.boxes.shared.directions import back_on_edges, seen_from
from kiteboxes.boxes.shared.distances import shortest_distances
from kiteboxes.boxes.shared.numbers import NonNegativeInt, PositiveInt, Share
from kiteboxes.kernels.algorithms.random_walks import first_visits
from kiteboxes.metagraph.identity import digest
from kiteboxes.operations import aggregators
from kiteboxes.state import Graph


@box("Create snowball sample", Category.SUBGRAPH)
def create_snowball_sample(
    context: Context,
    graph: Graph,
    *,
    ratio: Share = 0.0001,
    radius: NonNegativeInt = 3,
    attr_name: Name = "distance_from_start_point",
    seed: int = 0,
) -> Graph:
    """Keeps some random start vertices, and those within a few hops of them along the edges.

    All edges between the kept vertices stay.

    Args:
        ratio: Each vertex's chance of being a start. Unless it is 0, at least one vertex is chosen.
        radius: How many hops from a start a vertex may be.
        attr_name: A new vertex attribute for the hops from the nearest start.
        seed: The same seed gives the same starts.
    """
    draws, draw = ops.random_uniform(graph.vertices, seed, "snowball"), pl.col("draw")
    chosen = (draw < ratio) | ((draw == pl.col("lowest")) & (ratio > 0))
    lowest = overall(aggregators.minimum, draws)
    start = pl.when(chosen).then(pl.lit(0, pl.Int64))
    starts = ops.derive(start, graph.vertices, draw=draws, lowest=lowest)
    hops = shortest_distances(context, graph, starts, radius)
    reached = ops.derive(pl.col("hops").is_not_null(), graph.vertices, hops=hops)
    return graph.with_vertex_attributes({attr_name: hops}).filter_vertices(reached)


@box("Sample graph by random walks", Category.SUBGRAPH)
def sample_graph_by_random_walks(
    graph: Graph,
    *,
    start_points: PositiveInt = 1,
    walks_from_one_point: PositiveInt = 10000,
    walk_abortion_probability: Annotated[float, Range(0.01, 1)] = 0.15,
    vertex_attr_name: Name = "first_reached",
    edge_attr_name: Name = "first_traversed",
    seed: int = 0,
) -> Graph:
    """Records when random walks first come to each vertex and edge. It removes nothing.

    To get a sample of any size, filter on the two new attributes. Each step follows one of the
    outgoing edges, all equally likely. The steps are numbered from 0, and the numbers go on from
    one walk to the next. A walk that meets a dead end skips the rest of its numbers. It runs on one
    machine.

    Args:
        start_points: How many different vertices the walks start from. If the graph has fewer, they
            start from all.
        walks_from_one_point: How many walks start from each of those vertices.
        walk_abortion_probability: The chance p that a walk ends at each vertex. No walk visits
            more than 2/p vertices.
        vertex_attr_name: The new vertex attribute, with the number of the first step at each
            vertex. It is undefined where no walk came.
        edge_attr_name: The new edge attribute, with the number of the first step along each edge.
        seed: The same seed gives the same walks.
    """
    walks = start_points, walks_from_one_point, walk_abortion_probability
    edges = seen_from(graph).edges
    op = ops.gathered(first_visits, edges, *walks, int(digest([seed, "walks"]), 16))
    reached = op.attribute("vertices", graph.vertices, pl.Int64)
    traversed = back_on_edges(graph, op.attribute("edges", edges.rows, pl.Int64))
    marked = graph.with_vertex_attributes({vertex_attr_name: reached})
    return marked.with_edge_attributes({edge_attr_name: traversed})
