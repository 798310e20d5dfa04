"""The box that pairs vertices along edges."""

import polars as pl

from kiteboxes.boxes.declare import Category, Context, Name, box
from kiteboxes.boxes.shared.algorithm_input import RunAnyway
from kiteboxes.boxes.shared.directions import followed
from kiteboxes.boxes.shared.weights import STRENGTH, Strength, edge_weights
from kiteboxes.kernels.algorithms.maximum_matching import maximum_matching
from kiteboxes.operations.single_machine import stoppable
from kiteboxes.runtime.extras import require_extra
from kiteboxes.state import Graph


@box("Find maximum matching", Category.GRAPH_COMPUTATION, lynxkite=[])
def find_maximum_matching(
    context: Context,
    graph: Graph,
    *,
    name: Name = "matching",
    weight: Strength | None = None,
    exact: bool = True,
    run_anyway: RunAnyway = False,
) -> Graph:
    """Chooses as many edges as possible, or as heavy ones, such that no two share a vertex.

    The edge attribute is true on the chosen edges. The vertex attribute numbers the pairs from 0 in
    the order of their edges, and is undefined on vertices that are left over. The graph need not be
    bipartite. Where several matchings are best, the same graph always gives the same one.

    Direction plays no part, and loops are never chosen. Only the heaviest of parallel edges counts,
    and the first wins a tie. It runs on one machine. Without weights it usually takes nearly linear
    time. With weights, the exact answer costs vertices times edges for each connected component,
    which suits up to some tens of thousands of vertices, and it needs the extra `matching`.

    Args:
        name: The new edge attribute and vertex attribute.
        weight: The gain from each edge, whose sum is maximized.
        exact: If false, edges are taken greedily: the heaviest first or, without weights, those at
            vertices of low degree first. That is quick at any size, and gives at least half of the
            best.
    """
    if exact and weight is not None:
        require_extra("matching", "rustworkx")
    weights = None if weight is None else edge_weights(context, graph, weight, STRENGTH)
    op = stoppable(maximum_matching, followed(graph).edges, weights, exact, run_anyway)
    return graph.with_edge_attributes(
        {name: op.attribute("chosen", graph.edges.rows, pl.Boolean)}
    ).with_vertex_attributes({name: op.attribute("pair", graph.vertices, pl.Int64)})
