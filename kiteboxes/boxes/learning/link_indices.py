"""The box that scores pairs of vertices by further link-prediction indices."""

from typing import Annotated

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Context, Name, Range, box
from kiteboxes.boxes.learning.edge_leaks import HeldOut
from kiteboxes.boxes.learning.link_pairs import End, EndType, matched_pairs
from kiteboxes.boxes.shared.algorithm_input import RunAnyway, plain_network
from kiteboxes.kernels.learning.link_indices import Index, link_index
from kiteboxes.state import Graph, Table


@box("Score pairs by a link index", Category.MACHINE_LEARNING, lynxkite=[])
def score_pairs_by_a_link_index(
    context: Context,
    graph: Graph,
    pairs: Table,
    *,
    name: Name = "score",
    index: Index = "Neighborhood cosine",
    steps: Annotated[int, Range(2, 10)] = 5,
    damping: Annotated[float, Range(above=0, high=1)] = 0.005,
    src: End = "src",
    dst: End = "dst",
    src_type: EndType | None = None,
    dst_type: EndType | None = None,
    seed: int = 0,
    run_anyway: RunAnyway = False,
) -> Table:
    """Adds to a table of vertex pairs a link-prediction index that Score pairs does not have.

    Higher is always likelier, and the score is undefined for a vertex with itself. Rows that name
    no vertex are left out and reported. For pairs from Split edges for link prediction, it refuses
    a graph that has seen their edges.

    Direction, weights and loops play no part, and parallel edges count once. It runs on one
    machine. A pair costs the sum of its two degrees, or their product for Friends measure. Katz
    reads all edges `steps` times for each distinct `src`, and Algebraic distance 30 times in all.

    Args:
        name: The new column.
        index: Neighborhood cosine divides the shared neighbors by the geometric mean of the
            degrees. Total neighbors counts the vertices next to either. Adjusted Rand is above 0
            where more neighbors are shared than by chance. Friends measure counts the pairs of a
            neighbor of each that are linked or the same. Katz counts the walks between the two,
            each as `damping` to the power of its length. Algebraic distance smooths random
            coordinates along the edges, and gives minus the distance between them. It is undefined
            for a vertex without neighbors.
        steps: For Katz: the most edges in a walk.
        damping: For Katz: the factor for each edge of a walk.
        src: The column with the key of one vertex.
        dst: The column with the key of the other.
        seed: For Algebraic distance: decides the coordinates.
    """
    for origin in HeldOut.behind([pairs[src], pairs[dst]]):
        origin.require_hidden(graph, [], None)
    rows, ends = matched_pairs(context, graph, pairs, (src, dst), (src_type, dst_type))
    settings = index, steps, damping, seed, run_anyway
    op = ops.isolated(link_index, plain_network(graph), ends, *settings)
    op.attribute("linked", rows.rows, pl.Boolean)  # For Evaluate link prediction.
    return rows.with_columns({name: op.attribute("score", rows.rows, pl.Float64)})
