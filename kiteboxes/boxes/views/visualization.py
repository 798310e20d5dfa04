"""The box that draws a graph, or a part of it, vertex by vertex."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.algorithms.reading import plain_network
from kiteboxes.boxes.declare import (
    Category,
    Choice,
    EdgeAttribute,
    Inputs,
    Kind,
    NumericEdgeAttribute,
    NumericVertexAttribute,
    Range,
    SegmentationName,
    VectorVertexAttribute,
    VertexAttribute,
    box,
)
from kiteboxes.boxes.declare.kinds import Many, Options, Pairs, Text
from kiteboxes.boxes.filter_language import Filter
from kiteboxes.boxes.views.sampling import (
    count_hops,
    find_centers,
    merged_edges,
    nearest_vertices,
    with_edges,
)
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.algorithms.forces import force_layout
from kiteboxes.metagraph import Attribute, Table
from kiteboxes.state import Graph, View


@dataclass(frozen=True)
class _ByMouse(Kind):
    """A parameter that gestures in the view set, so the form leaves it out."""

    kind: Kind

    def check(self, value: Any, inputs: Inputs) -> Any:
        return self.kind.check(value, inputs)

    def form(self, inputs: Inputs) -> dict[str, Any]:
        return {"kind": "hidden"}


def _colorable(inputs: Inputs) -> Options:
    graph: Graph = inputs.states["graph"]
    return dict.fromkeys([*graph.vertex_attributes, *(f".{name}" for name in graph.segmentations)])


@box("Graph visualization", Category.VISUALIZATION)
def graph_visualization(
    graph: Graph,
    *,
    label: VertexAttribute | None = None,
    color: Annotated[str, Choice("vertex attribute or segmentation", _colorable)] | None = None,
    size: NumericVertexAttribute | None = None,
    geo_coordinates: VectorVertexAttribute | None = None,
    position: VectorVertexAttribute | None = None,
    width: NumericEdgeAttribute | None = None,
    edge_color: EdgeAttribute | None = None,
    directed: bool = True,
    beside: SegmentationName | None = None,
    centers: dict[VertexAttribute, Filter] = {},
    search: str = "",
    radius: Annotated[int, Range(0, 10)] = 1,
    max_vertices: Annotated[int, Range(1, 20_000)] | None = None,
    max_edges: Annotated[int, Range(0, 200_000)] = 50_000,
    expanded: Annotated[list[str], _ByMouse(Many(Text()))] = [],
    pinned: Annotated[dict[str, list[float]], _ByMouse(Pairs(Text(), Many(Range())))] = {},
) -> View:
    """Draws the graph, or the part around some centers, freely or on a world map.

    The view says how much of the graph it shows. Parallel edges are drawn as one. Where there are
    too many vertices, those nearest the centers come first, and then those with the most edges.

    Args:
        label: Written beside each vertex, as far as there is room. Zoom in for more.
        color: An attribute, or a segmentation such as `.communities` for each vertex's segment.
        size: Sets the area of each vertex.
        geo_coordinates: [latitude, longitude], to draw on a map. Vertices without are left out.
        position: [x, y], instead of a force layout. Vertices without are left out.
        width: Sets the width of each edge. It adds up over parallel edges.
        edge_color: Colors the edges. Of parallel edges, the first counts.
        directed: Whether to draw arrows, when there are few enough edges to see them. An
            undirected graph has none.
        beside: A segmentation to draw beside the graph, with its links.
        centers: Filters, as in Filter by attributes, that choose the vertices to start from.
        search: Starts from the vertices that have this as their key, or in any text attribute.
        radius: How many hops from the centers to show, in either direction.
        max_vertices: The most to draw. By default 5,000 with given positions, and else 500.
        max_edges: The most to draw, after merging parallel ones. The widest come first.
        expanded: The keys of vertices that were double-clicked to show their neighbors.
        pinned: The places that vertices were dragged to, by their keys.
    """
    if geo_coordinates and position:
        raise KiteboxesError("Choose either `geo_coordinates` or `position`.")
    graph = with_edges(graph)
    titles = {"label": label, "color": color, "size": size, "position": geo_coordinates or position}
    roles = {role: _role(graph, name) for role, name in titles.items() if name}
    roles["key"], titles["key"] = _key(graph)
    if label:
        roles["label"] = _text(roles["label"])
    hops = count_hops(graph, find_centers(graph, centers, search), radius, roles["key"], expanded)
    limit = max_vertices or (5000 if "position" in roles else 500)
    shown = nearest_vertices(graph, hops, roles.get("position"), limit)
    part = graph.move_vertices(ops.invert(shown), ops.take_table(graph.vertex_table, shown))
    vertices = ops.take_table(Table.of(**roles), shown)
    edges = merged_edges(part, width, edge_color, max_edges)
    if "position" not in roles:
        placing = ops.isolated(force_layout, plain_network(part), 200, 0.02, 0)
        places = placing.attribute("positions", part.vertices, pl.List(pl.Float64))
        vertices = vertices.with_columns({"position": places})
    view = View(
        vertices,
        edges,
        {
            r: n.removeprefix(".")
            for r, n in (titles | {"width": width, "edge_color": edge_color}).items()
            if n
        },
        part.vertex_table,
        (graph.vertices, graph.edges.rows),
        "map" if geo_coordinates else "free",
        directed and graph.directed,
        pinned,
    )
    return _with_segments(view, part.segmentations[beside], max_edges) if beside else view


def _role(graph: Graph, name: str) -> Attribute:
    if name in graph.vertex_attributes:
        return graph.vertex_attributes[name]
    segments = graph.segmentations[name[1:]]
    links = segments.parent_links
    return ops.take(ops.take(_segment_names(segments), links.dst), ops.invert(links.src))


def _segment_names(segments: Graph) -> Attribute:
    """The segments' newest text attribute, likely a name that the user gave, or else numbers."""
    texts = [a for a in segments.vertex_attributes.values() if a.dtype == pl.String]
    return texts[-1] if texts else _text(ops.row_numbers(segments.vertices))


def _text(attribute: Attribute) -> Attribute:
    x = pl.col("x")
    if isinstance(attribute.dtype, pl.List):
        text = x.list.eval(pl.element().cast(pl.String)).list.join(", ")
    else:
        text = ops.as_text(x, attribute.dtype)
    return ops.derive(text, attribute.rows, x=attribute)


def _key(graph: Graph) -> tuple[Attribute, str | None]:
    """What a vertex is remembered by, and the attribute that this is: the key, or its number."""
    if graph.key is not None and not graph.vertex_attributes[graph.key].dtype.is_nested():
        return _text(graph.vertex_attributes[graph.key]), graph.key
    return _text(ops.row_numbers(graph.vertices)), None


def _with_segments(view: View, segments: Graph, max_edges: int) -> View:
    """Adds the segments that have a member among the vertices shown."""
    segments = with_edges(segments)
    named = segments.with_vertex_attributes({"\0name": _segment_names(segments)})
    used = named.filter_vertices(
        ops.derive(pl.col("n") > 0, segments.vertices, n=ops.tally(segments.parent_links.dst))
    )
    name, links = used.vertex_attributes["\0name"], used.parent_links
    vertices = Table.of(key=name, label=name, color=name, size=ops.tally(links.dst))
    beside = View(
        vertices,
        merged_edges(used, None, None, max_edges),
        {"color": "segment", "size": "members"},
        vertices,
        (segments.vertices, segments.edges.rows),
        directed=segments.directed,
    )
    return replace(view, segments=beside, links=Table.of(src=links.src, dst=links.dst))
