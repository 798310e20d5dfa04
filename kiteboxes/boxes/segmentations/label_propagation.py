"""The label propagation box."""

from typing import Literal

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Context, Name, box
from kiteboxes.boxes.shared.algorithm_input import weight_inputs
from kiteboxes.boxes.shared.edges import select_edges
from kiteboxes.boxes.shared.numbers import NonNegativeInt
from kiteboxes.boxes.shared.weights import STRENGTH, Strength
from kiteboxes.kernels.programs.label_propagation import LabelPropagation
from kiteboxes.operations.programs import vertex_program
from kiteboxes.state import Graph, segments_by


@box("Find communities with label propagation", Category.BUILD_SEGMENTATION)
def find_communities_with_label_propagation(
    context: Context,
    graph: Graph,
    *,
    name: Name = "communities",
    weight: Strength | None = None,
    variant: Literal["classic", "degree-ordered"] = "classic",
    iterations: NonNegativeInt | None = None,
    seed: int = 0,
) -> Graph:
    """Finds communities by letting each vertex join the one that most of its edges lead to.

    Each vertex starts alone and ends in exactly one segment. Directions are ignored, and every
    edge votes at both ends, so a mutual pair counts twice. The result always repeats, on a
    cluster too. A round takes linear time and runs sharded.

    By default it runs until no vertex would rather be elsewhere. A vertex stays put in a tie, and
    moves only in a random half of the rounds, so that neighbors do not swap for ever. After 200
    rounds, a vertex moves only to a community that `variant` ranks higher, so the run always ends.

    Args:
        name: The new segmentation.
        weight: The size of each edge's vote, taken to seven digits. By default, 1.
        variant: Which community wins a tie, by the vertex that it started from. "classic": the
            first in a random order, or with `iterations` in the order of the vertices.
            "degree-ordered": the one with the most edges, so that communities grow around hubs.
        iterations: If set, all vertices move at once in each of this many rounds, and a tie does
            not favor a vertex's own community. With "classic", that is CDLP of the LDBC
            Graphalytics benchmark.
        seed: Decides the random order, and who moves in which round.
    """
    votes = weight_inputs(context, graph, weight, STRENGTH)
    labels = ops.own_positions(graph.vertices)
    if variant == "degree-ordered":
        edges = graph.edges
        if votes:
            edges = ops.take_edges(edges, select_edges(edges, pl.col("weight") > 0, **votes))
        degree = ops.tally(ops.concat([edges.src, edges.dst]))
        labels = ops.invert(ops.sort([degree], [True]))
    elif iterations is None:
        labels = ops.invert(ops.sort([ops.random_uniform(graph.vertices, seed, "labels")], [False]))
    program = LabelPropagation(iterations, both_ways=True, seed=seed)
    final = vertex_program(
        program, graph.edges, graph.sharding, labels.dtype, {"label": labels}, votes
    )
    return graph.with_segmentation(name, segments_by(final)[0])
