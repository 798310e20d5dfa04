"""The box that runs Python code on the graph as NetworKit holds it."""

from typing import Literal

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import (
    Category,
    Context,
    Name,
    NumericEdgeAttribute,
    Python,
    VertexAttribute,
    box,
)
from kiteboxes.boxes.shared import python_declarations
from kiteboxes.boxes.shared.algorithm_input import weighted_network
from kiteboxes.boxes.shared.directions import EdgeDirection
from kiteboxes.boxes.shared.weights import POSITIVE_LENGTH, STRENGTH
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.user_code.networkit_box import (
    DTYPES,
    ColumnType,
    Returns,
    run_with_networkit,
)
from kiteboxes.metagraph import Attribute, Operation
from kiteboxes.state import Graph, Table, segments_by
from kiteboxes.state.segmentation import vertex_labels


@box("Compute with NetworKit", Category.WORKFLOW, lynxkite=[])
def compute_with_networkit(
    context: Context,
    graph: Graph,
    code: Python,
    *,
    returns: Returns = "vertex scores",
    name: Name = "result",
    columns: dict[str, ColumnType] = {},
    inputs: list[VertexAttribute] = [],
    direction: EdgeDirection = "outgoing edges",
    weight: NumericEdgeAttribute | None = None,
    weight_is: Literal["strength", "length"] = "strength",
    seed: int = 0,
) -> Graph | Table:
    """Runs Python code on the graph as a `networkit.Graph`, for what no other box offers.

    The graph is `G`, and `nk`, `np` and `pl` are imported. The code sets `result`, as in
    `result = nk.centrality.DegreeCentrality(G).run()`. Scores are an algorithm that has run, or a
    number for each node or edge id. A partition is an algorithm that has run, an `nk.Partition`, or
    an integer for each node. A table is a list of rows, a dict of columns or a data frame. NaN, and
    what NetworKit gives for an unreachable or missing node, become undefined.

    Node i is the i-th vertex. `G` has no loops, and parallel edges are merged and share one score.
    The code gets a copy, which it may edit. It runs in a separate process on one machine, so a
    crash costs only this box. It has one thread, since a seed fixes nothing on more. For more, call
    `nk.setNumberOfThreads`.

    Args:
        code: The code. It runs only in a workspace that you trust.
        returns: What `result` is. For edge scores, the edges of `G` have ids.
        name: The new attribute or segmentation.
        columns: The names and types of a table's columns, in order. A `vertex` column holds node
            numbers, which become the vertices' keys.
        inputs: The vertex attributes to load into the Polars frame `vs`, which has a row for each
            node.
        direction: With "all edges", `G` is undirected, as many of NetworKit's algorithms require.
        weight: The weights of `G`. Edges where it is undefined or NaN are left out and reported.
        weight_is: The strengths of parallel edges add up, and one of 0 or less is no edge. Of
            lengths the least counts, and each must be above 0.
        seed: Seeds NetworKit, `random` and `np.random`.
    """
    python_declarations.parse(code)
    if (returns == "table") != bool(columns):
        raise KiteboxesError(
            'A table needs both `returns="table"` and `columns`, such as '
            '{"who": "vertex", "score": "float"}. Other results need no `columns`.'
        )
    meaning = STRENGTH if weight_is == "strength" else POSITIVE_LENGTH
    network = weighted_network(context, graph, weight, meaning, direction)
    vs = graph.vertex_table.select(inputs)
    op = ops.isolated(run_with_networkit, code, network, vs, returns, columns, seed)
    op.volatile = True
    if returns == "table":
        return _table(graph, op, columns)
    if returns == "number":
        return graph.with_graph_attributes({name: op.scalar("result", pl.Float64)})
    if returns == "partition":
        segments, _ = segments_by(op.attribute("result", graph.vertices, pl.Int64))
        return graph.with_segmentation(name, segments)
    if returns == "edge scores":
        scores = op.attribute("result", graph.edges.rows, pl.Float64)
        return graph.with_edge_attributes({name: scores})
    return graph.with_vertex_attributes({name: op.attribute("result", graph.vertices, pl.Float64)})


def _table(graph: Graph, op: Operation, columns: dict[str, ColumnType]) -> Table:
    rows = op.vertex_set("result")

    def column(name: str, kind: ColumnType) -> Attribute:
        if kind == "vertex":
            return ops.take(
                vertex_labels(graph), op.positions(f"result.{name}", rows, graph.vertices)
            )
        return op.attribute(f"result.{name}", rows, DTYPES[kind])

    return Table(rows, {name: column(name, kind) for name, kind in columns.items()})
