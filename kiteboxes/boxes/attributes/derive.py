"""Boxes that compute attributes with SQL expressions."""

from kiteboxes.boxes.declare import Category, Name, Sql, box
from kiteboxes.boxes.shared.sql_expressions import in_graph, on_edges, on_vertices
from kiteboxes.metagraph import ONE, Scalar
from kiteboxes.state import Graph, Table


@box("Derive vertex attribute", Category.VERTEX_ATTRIBUTES)
def derive_vertex_attribute(
    graph: Graph, *, output: Name, expr: Sql, defined_attrs: bool = False
) -> Graph:
    """Computes a vertex attribute from a SQL expression.

    The expression can name vertex and graph attributes. An aggregate is over all vertices, as in
    `age - avg(age)`. Windows and subqueries work too, as in `rank() over (order by age desc)`.
    An undefined value is null: arithmetic on it is undefined, and `coalesce(income, 0)` fills it.

    Args:
        output: The new vertex attribute.
        expr: The expression, such as `if(age >= 18, 'adult', 'minor')`.
        defined_attrs: Whether the result is undefined wherever any attribute in the expression is,
            even if the expression would give a value there.
    """
    return graph.with_vertex_attributes({output: on_vertices(graph, expr, defined_attrs)})


@box("Derive edge attribute", Category.EDGE_ATTRIBUTES)
def derive_edge_attribute(
    graph: Graph, *, output: Name, expr: Sql, defined_attrs: bool = False
) -> Graph:
    """Computes an edge attribute from a SQL expression.

    The expression can name edge and graph attributes, and the vertex attribute `x` at either end
    as `src$x` and `dst$x`. The names of the `edges` table work too: `src_x`, `dst_x` and `edge_x`.
    An aggregate is over all edges, as in `weight / sum(weight)`.

    Args:
        output: The new edge attribute.
        expr: The expression, such as `abs(src$age - dst$age)`.
        defined_attrs: Whether the result is undefined wherever any attribute in the expression is,
            even if the expression would give a value there.
    """
    return graph.with_edge_attributes({output: on_edges(graph, expr, defined_attrs)})


@box("Derive graph attribute", Category.GRAPH_ATTRIBUTES)
def derive_graph_attribute(graph: Graph, *, output: Name, expr: Sql) -> Graph:
    """Computes a graph attribute from a SQL expression.

    The expression can name graph attributes, including `!vertex_count` and `!edge_count` in
    backticks. A subquery can read the graph's tables, as in `(select max(age) from vertices)`.

    Args:
        output: The new graph attribute.
        expr: The expression, such as `triangles / 3`.
    """
    value = in_graph(graph, Table(ONE, {}), expr)
    assert isinstance(value, Scalar)
    return graph.with_graph_attributes({output: value})
