"""The box that draws a graph, or a part of it, vertex by vertex."""

from dataclasses import replace
from typing import Annotated, Any

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import (
    Category,
    Choice,
    Coordinates,
    EdgeAttribute,
    Inputs,
    NumericEdgeAttribute,
    NumericVertexAttribute,
    Range,
    SegmentationName,
    VertexAttribute,
    box,
    coordinates_of,
)
from kiteboxes.boxes.declare.kinds import Many, Options, Pairs, Text
from kiteboxes.boxes.shared.aggregators import overall
from kiteboxes.boxes.shared.algorithm_input import plain_network
from kiteboxes.boxes.shared.edges import select_edges, with_edges_or_empty
from kiteboxes.boxes.shared.filter_language import Filter, passing_all
from kiteboxes.boxes.visualization import sampling
from kiteboxes.boxes.visualization.palettes import palette, unfiltered
from kiteboxes.boxes.visualization.search import best_matches, searched_columns
from kiteboxes.boxes.visualization.vertex_keys import ByMouse, as_text, key_name, remembered_keys
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.drawing.force_atlas import force_layout
from kiteboxes.metagraph import Attribute, Table
from kiteboxes.operations import aggregators
from kiteboxes.state import Graph, View
from kiteboxes.state.segmentation import first_target

_X = pl.col("x")


class _Coloring(Choice):
    def check(self, value: Any, inputs: Inputs) -> Any:
        """A segmentation needs its dot only if an attribute has the same name."""
        options = self.options(inputs)
        is_bare = str(value) not in options and f".{value}" in options
        return super().check(f".{value}" if is_bare else value, inputs)


def _colorable(inputs: Inputs) -> Options:
    graph: Graph = inputs.states["graph"]
    return dict.fromkeys([*graph.vertex_attributes, *(f".{name}" for name in graph.segmentations)])


@box("Graph visualization", Category.VISUALIZATION)
def graph_visualization(
    graph: Graph,
    *,
    label: VertexAttribute | None = None,
    color: Annotated[str, _Coloring("vertex attribute or segmentation", _colorable)] | None = None,
    size: NumericVertexAttribute | None = None,
    geo_coordinates: Coordinates | None = None,
    position: Coordinates | None = None,
    width: NumericEdgeAttribute | None = None,
    edge_color: EdgeAttribute | None = None,
    directed: bool = True,
    beside: SegmentationName | None = None,
    centers: dict[VertexAttribute, Filter] = {},
    search: str = "",
    radius: Annotated[int, Range(0, 10)] = 1,
    max_vertices: Annotated[int, Range(1, sampling.MOST_VERTICES)] | None = None,
    max_edges: Annotated[int, Range(0, 200_000)] = 50_000,
    expanded: Annotated[list[str], ByMouse(Many(Text()))] = [],
    pinned: Annotated[dict[str, list[float]], ByMouse(Pairs(Text(), Many(Range())))] = {},
    remembered_by: Annotated[str, ByMouse(Text())] | None = None,
) -> View:
    """Draws the graph, or the part of it around some centers. It can be drawn on a world map.

    The view says how much of the graph it shows. Parallel edges are drawn as one. Where there are
    too many vertices, those nearest the centers come first, and then those with the most edges.

    Args:
        label: The attribute to write beside each vertex, where there is room. Zoom in to see more.
        color: The attribute to color the vertices by, or a segmentation such as `.communities` to
            color them by their segments.
        size: The attribute that sets the area of each vertex.
        geo_coordinates: To draw on a map: a vector of latitude and longitude, or two attributes
            with those. Vertices without coordinates are left out.
        position: To place the vertices yourself: a vector of x and y, or two attributes with those.
            By default, a force layout places them.
        width: The attribute that sets the width of each edge. It adds up over parallel edges.
        edge_color: The attribute to color the edges by. Of parallel edges, the first counts.
        directed: Whether to draw arrows, when there are few enough edges to see them. An
            undirected graph has none.
        beside: A segmentation to draw beside the graph, with its links. A segment has the color
            that its members share.
        centers: Filters, as in Filter by attributes, that choose the vertices to start from.
        search: A text to look for. The vertices that match best are shown with their own edges. The
            best match is a key or label that equals it. Next is any text that equals it, then text
            that contains it, and last a whole number. Case and surrounding spaces are ignored.
        radius: How many hops from the centers to show, in either direction.
        max_vertices: The most vertices to draw. The default is 5,000 if positions are given, and
            otherwise 500. Each expanded vertex may add as many again.
        max_edges: The most edges to draw, after merging parallel ones. The widest come first.
        expanded: The keys of vertices that were double-clicked to show their neighbors.
        pinned: The places that vertices were dragged to, by their keys.
        remembered_by: The attribute that was the key when `expanded` and `pinned` were set. They
            apply only while it is still the graph's key.
    """
    if geo_coordinates and position:
        raise KiteboxesError("Choose either `geo_coordinates` or `position`.")
    graph = with_edges_or_empty(graph)
    rows, key = graph.vertices, key_name(graph)
    titles = {"label": label, "color": color, "size": size}
    roles = {role: _attribute_or_segment(graph, name) for role, name in titles.items() if name}
    if place := geo_coordinates or position:
        roles["position"] = coordinates_of(graph, place)
    roles["key"] = remembered_keys(graph)
    if label:
        roles["label"] = as_text(roles["label"])
    note = ""
    if (expanded or pinned) and (key is None or remembered_by not in (None, key)):
        note = f"Dragged and expanded vertices need the key {remembered_by or ''}".strip()
        note, expanded, pinned = f"{note}: use Set vertex key, or Reset", [], {}

    placed = sampling.placeable(graph, roles.get("position"))
    starts = passing_all((graph.vertex_attributes[name], text) for name, text in centers.items())
    names: dict[str, Attribute] = {role: roles[role] for role in ("key", "label") if role in roles}
    searched = searched_columns(graph, names)
    findable = ops.derive(_X & pl.col("y"), rows, x=placed, y=starts) if starts else placed
    if search := search.strip():
        roles["found"] = best_matches(searched, search, findable)
        # A search that finds nothing leaves the view as it is without one.
        any_found = overall(aggregators.maximum, roles["found"])
        chosen = pl.when("any").then("found").otherwise("start" if starts else True)
        given = {"start": starts} if starts else {}
        starts = ops.derive(chosen, rows, any=any_found, found=roles["found"], **given)
    hops = sampling.count_hops(graph, starts, radius)
    limit = max_vertices or (5000 if "position" in roles else 500)
    shown = sampling.nearest_vertices(graph, hops, placed, limit)
    turn = _turns(roles["key"], expanded)
    if expanded:
        shown = sampling.with_neighbors(graph, shown, turn, placed, limit)
    shown = ops.take(shown, ops.sort([shown], [False]))

    part = graph.move_vertices(ops.invert(shown), ops.take_table(graph.vertex_table, shown))
    if search:
        is_inner = (pl.col("hops") < max(radius, 1)) | pl.col("turn").is_not_null() | ~pl.col("any")
        inner = ops.derive(is_inner, rows, hops=hops, turn=turn, any=any_found)
        part = _edges_at(part, ops.take(inner, shown))
    vertices = ops.take_table(Table.of(**roles), shown)
    if "position" not in roles:
        placing = ops.isolated(force_layout, plain_network(part), 200, 0.02, 0)
        places = placing.attribute("positions", part.vertices, pl.List(pl.Float64))
        vertices = vertices.with_columns({"position": places})
    palettes = {"color": _vertex_palette(graph, color)} if color else {}
    if edge_color:
        values = graph.edge_attributes[edge_color]
        palettes["edge_color"] = palette(values, unfiltered(values))
    if color and color not in graph.vertex_attributes:
        titles["color"] = color.removeprefix(".")
    titles |= {"width": width, "edge_color": edge_color, "key": key, "found": search}
    view = View(
        vertices,
        sampling.merged_edges(part, width, edge_color, max_edges),
        {role: name for role, name in titles.items() if name},
        part.vertex_table,
        (graph.vertices, graph.edges.rows),
        "map" if geo_coordinates else "free",
        directed and graph.directed,
        pinned,
        palettes=palettes,
        note=note,
        searched=(searched, findable),
    )
    if not beside:
        return view
    own = _vertex_palette(graph, f".{beside}") if color in (None, f".{beside}") else None
    return _with_segments(view, part.segmentations[beside], own, max_edges)


def _attribute_or_segment(graph: Graph, name: str) -> Attribute:
    if name in graph.vertex_attributes:
        return graph.vertex_attributes[name]
    segments = graph.segmentations[name[1:]]
    return ops.take(_segment_names(segments), first_target(segments.parent_links))


def _vertex_palette(graph: Graph, name: str) -> Table:
    if values := graph.vertex_attributes.get(name):
        return palette(values, unfiltered(values))
    segments = graph.segmentations[name[1:]]
    names, members = _segment_names(segments), segments.parent_links.dst
    return palette(ops.take(names, members), ops.take(names, unfiltered(members)))


def _segment_names(segments: Graph) -> Attribute:
    """The segments' newest text attribute, which is likely to be a name, or else their numbers."""
    texts = [a for a in segments.vertex_attributes.values() if a.dtype == pl.String]
    return texts[-1] if texts else as_text(ops.row_numbers(segments.vertices))


def _turns(keys: Attribute, expanded: list[str]) -> Attribute:
    """On each expanded vertex, how many were expanded before it."""
    once = list(dict.fromkeys(expanded))
    turn = _X.replace_strict(once, list(range(len(once))), default=None, return_dtype=pl.Int64)
    return ops.derive(turn, keys.rows, x=keys)


def _edges_at(graph: Graph, vertices: Attribute) -> Graph:
    """Keeps the edges that have an end where `vertices` is true."""
    ends = {"a": ops.take(vertices, graph.edges.src), "b": ops.take(vertices, graph.edges.dst)}
    return graph.pull_edges(select_edges(graph.edges, pl.col("a") | pl.col("b"), **ends))


def _with_segments(view: View, segments: Graph, colors: Table | None, max_edges: int) -> View:
    """Adds the segments that have a member among the vertices shown."""
    segments = with_edges_or_empty(segments)
    named = segments.with_vertex_attributes({"\0name": _segment_names(segments)})
    used = named.filter_vertices(
        ops.derive(pl.col("n") > 0, segments.vertices, n=ops.tally(segments.parent_links.dst))
    )
    name, links = used.vertex_attributes["\0name"], used.parent_links
    vertices = Table.of(key=name, label=name, color=name, size=ops.tally(links.dst))
    beside = View(
        vertices,
        sampling.merged_edges(used, None, None, max_edges),
        {"color": "segment", "size": "members"},
        vertices,
        (segments.vertices, segments.edges.rows),
        directed=segments.directed,
        palettes={"color": colors} if colors else {},
    )
    return replace(view, segments=beside, links=Table.of(src=links.src, dst=links.dst))
