"""Boxes that aggregate the attributes of each vertex's neighbors or edges."""

from typing import Annotated, get_args

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import (
    NUMERIC,
    Category,
    Choice,
    Inputs,
    NumericEdgeAttribute,
    box,
    edge_attribute,
    vertex_attribute,
)
from kiteboxes.boxes.declare.kinds import Options
from kiteboxes.boxes.shared.aggregators import (
    AddSuffix,
    AddWeightedSuffix,
    Aggregation,
    OfEdges,
    OfVertices,
    Prefix,
    WeightedOfEdges,
    WeightedOfVertices,
)
from kiteboxes.boxes.shared.directions import Direction, EdgeDirection, seen_from
from kiteboxes.errors import KiteboxesError, list_choices
from kiteboxes.state import Graph


def _weights(inputs: Inputs) -> Options:
    return {**vertex_attribute(NUMERIC).options(inputs), **edge_attribute(NUMERIC).options(inputs)}


@box("Aggregate on neighbors", Category.ATTRIBUTE_PROPAGATION)
def aggregate_on_neighbors(
    graph: Graph,
    *,
    aggregate: OfVertices = {},
    direction: Direction = "all edges",
    prefix: Prefix = "neighborhood",
    add_suffix: AddSuffix = True,
) -> Graph:
    """Aggregates the attributes of each vertex's neighbors.

    A vertex with no values gets an undefined result, even for `count`. It runs partitioned.

    Args:
        direction: Which neighbors count. The choices with "edges" count a neighbor once for each
            edge, in the order of the edges, with outgoing ones first. "all edges" counts a loop
            twice. The choices with "neighbors" count each neighbor once, in the order of the
            vertices. The symmetric choices take only neighbors with an edge in both directions,
            also in the order of the vertices.
    """
    edges = seen_from(graph, direction).edges
    seen = ops.take_table(graph.vertex_table, edges.dst).columns
    results = Aggregation(aggregate, prefix, add_suffix).by(edges.src, seen)
    return graph.with_vertex_attributes(results)


@box("Weighted aggregate on neighbors", Category.ATTRIBUTE_PROPAGATION)
def weighted_aggregate_on_neighbors(
    graph: Graph,
    *,
    weight: Annotated[str, Choice("numeric vertex or edge attribute", _weights)],
    aggregate: WeightedOfVertices = {},
    direction: Direction = "all edges",
    prefix: Prefix = "neighborhood",
    add_suffix: AddWeightedSuffix = True,
) -> Graph:
    """Aggregates the attributes of each vertex's neighbors, weighted by neighbor or by edge.

    A vertex with no values gets an undefined result. It runs partitioned.

    Args:
        weight: How much each neighbor counts. This is the neighbor's own numeric attribute of this
            name or, if there is none, the attribute of the edge to it.
        direction: Which neighbors count, as in Aggregate on neighbors. Edge weights need "all
            edges", "incoming edges" or "outgoing edges".
    """
    view = seen_from(graph, direction)
    seen = ops.take_table(graph.vertex_table, view.edges.dst).columns
    if weight in seen and seen[weight].dtype.is_numeric():
        weights = seen[weight]
    elif direction in get_args(EdgeDirection):
        weights = view.edge_attributes[weight]
    else:
        raise KiteboxesError(
            f"The edge attribute {weight!r} cannot weigh {direction!r}, where a neighbor may stand "
            f"for several edges. {list_choices(get_args(EdgeDirection))}"
        )
    results = Aggregation(aggregate, prefix, add_suffix, weight).by(view.edges.src, seen, weights)
    return graph.with_vertex_attributes(results)


@box("Aggregate edge attribute to vertices", Category.ATTRIBUTE_PROPAGATION)
def aggregate_edge_attribute_to_vertices(
    graph: Graph,
    *,
    aggregate: OfEdges = {},
    direction: EdgeDirection = "all edges",
    prefix: Prefix = "edge",
    add_suffix: AddSuffix = True,
) -> Graph:
    """Aggregates the attributes of each vertex's own edges.

    A vertex with no values gets an undefined result, even for `count`. It runs partitioned.

    Args:
        direction: Which edges count. They are taken in their order, with outgoing ones first.
            "all edges" counts a loop twice.
    """
    view = seen_from(graph, direction)
    results = Aggregation(aggregate, prefix, add_suffix).by(view.edges.src, view.edge_attributes)
    return graph.with_vertex_attributes(results)


@box("Weighted aggregate edge attribute to vertices", Category.ATTRIBUTE_PROPAGATION)
def weighted_aggregate_edge_attribute_to_vertices(
    graph: Graph,
    *,
    weight: NumericEdgeAttribute,
    aggregate: WeightedOfEdges = {},
    direction: EdgeDirection = "all edges",
    prefix: Prefix = "edge",
    add_suffix: AddWeightedSuffix = True,
) -> Graph:
    """Aggregates the attributes of each vertex's own edges, with a weight for each edge.

    A vertex with no values gets an undefined result. It runs partitioned.

    Args:
        weight: The edge attribute that says how much each edge counts.
        direction: Which edges count, as in Aggregate edge attribute to vertices.
    """
    view = seen_from(graph, direction)
    wanted = Aggregation(aggregate, prefix, add_suffix, weight)
    return graph.with_vertex_attributes(wanted.by(view.edges.src, view.edge_attributes))
