"""Boxes that relate the positions of vertices to the shapes in a shapefile."""

import contextlib
import os
from typing import Annotated

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import (
    Category,
    Context,
    Coordinates,
    FilePath,
    Name,
    Range,
    box,
    coordinates_of,
)
from kiteboxes.boxes.importing.csv_json_excel import imported
from kiteboxes.errors import KiteboxesError, no_such
from kiteboxes.kernels.algorithms.geography import SHAPE, SYSTEM, shapes_near
from kiteboxes.metagraph import Attribute, EdgeBundle
from kiteboxes.operations.broadcast import map_partitions
from kiteboxes.operations.imports.base import Import
from kiteboxes.operations.imports.shapefiles import read_shapes
from kiteboxes.runtime.extras import require_extra
from kiteboxes.state import Graph, Table, standard_segments


@box("Segment by geographical proximity", Category.BUILD_SEGMENTATION)
def segment_by_geographical_proximity(
    context: Context,
    graph: Graph,
    *,
    position: Coordinates,
    shapefile: FilePath,
    name: Name = "shapes",
    distance: Annotated[float, Range(0)] = 0.0,
    ignore_unsupported_shapes: bool = False,
) -> Graph:
    """Makes a segment for each shape in a shapefile, of the vertices that are in or near it.

    The segments are in the file's order, with its fields as attributes, and with `id` and `size`
    unless it has such fields. A vertex can be in several, and is in none if it has no position.
    Edges play no part. It runs partitioned, with all shapes indexed in each partition, in nearly
    linear time. It needs the `geo` extra.

    Args:
        position: Each vertex's [latitude, longitude]. It is converted to the coordinate system in
            the .prj file, if there is one.
        shapefile: A .shp file with its .dbf beside it, or a .zip of them.
        name: The new segmentation.
        distance: How far from a shape a member may be. It is measured on the flat map, in the
            file's units: usually degrees, or meters if it is projected.
        ignore_unsupported_shapes: Treat 3D surfaces as empty. By default, they are an error.
    """
    fields, shapes = _shapes(context, shapefile, ignore_unsupported_shapes)
    segments = standard_segments(_links(graph, position, shapes, distance))
    return graph.with_segmentation(name, segments.with_vertex_attributes(fields.columns))


@box("Lookup region", Category.VERTEX_ATTRIBUTES)
def lookup_region(
    context: Context,
    graph: Graph,
    *,
    position: Coordinates,
    shapefile: FilePath,
    attribute: Name,
    output: Name = "region",
    ignore_unsupported_shapes: bool = False,
) -> Graph:
    """Gives each vertex a field of the shape that it lies in, such as the name of its country.

    A shape includes its border. Of several shapes, the first in the file that has a value counts.
    The result is undefined if there is none, or if the vertex has no position. Edges play no part.
    It runs partitioned, with all shapes indexed in each partition, in nearly linear time. It needs
    the `geo` extra.

    Args:
        position: Each vertex's [latitude, longitude]. It is converted to the coordinate system in
            the .prj file, if there is one.
        shapefile: A .shp file with its .dbf beside it, or a .zip of them.
        attribute: The field of the shapefile to look up.
        output: The new vertex attribute, of the field's type.
        ignore_unsupported_shapes: Treat 3D surfaces as empty. By default, they are an error.
    """
    fields, shapes = _shapes(context, shapefile, ignore_unsupported_shapes)
    if attribute not in fields.columns:
        raise no_such("field", attribute, fields.columns)
    known = ops.select(ops.derive(pl.col("x").is_not_null(), fields.rows, x=fields[attribute]))
    links = _links(graph, position, ops.take(shapes, known), 0.0)
    first = ops.take(links.dst, ops.invert(links.src))
    return graph.with_vertex_attributes(
        {output: ops.take(ops.take(fields[attribute], known), first)}
    )


def _shapes(context: Context, path: str, ignore_unsupported: bool) -> tuple[Table, Attribute]:
    """The file's fields, and its shapes as `shapes_near` takes them."""
    require_extra("geo", "shapely", "shapefile")
    found = context.files(path)
    stem, suffix = os.path.splitext(found[0].path)
    if len(found) > 1 or suffix.lower() not in (".shp", ".zip"):
        raise KiteboxesError(f"'shapefile' must be one .shp or .zip file, and {path} is not.")
    files = {suffix.lower(): found[0]}
    if ".shp" in files:
        spelled = str.upper if suffix.isupper() else str.lower
        files[".dbf"] = context.files(stem + spelled(".dbf"))[0]
        for optional in ".shx", ".prj", ".cpg":
            with contextlib.suppress(KiteboxesError):
                files[optional] = context.files(stem + spelled(optional))[0]
    table = imported(context, Import(read_shapes, path, files, ignore_unsupported))
    shapes = ops.derive(
        pl.struct("shape", "system"), table.rows, shape=table[SHAPE], system=table[SYSTEM]
    )
    return table.select(name for name in table.columns if name not in (SHAPE, SYSTEM)), shapes


def _links(
    graph: Graph, position: str | list[str], shapes: Attribute, distance: float
) -> EdgeBundle:
    """From each vertex to the shapes near it, in their order."""
    positions, schema = (
        Table.of(position=coordinates_of(graph, position)),
        {"shapes": pl.List(pl.Int64)},
    )
    near = map_partitions(shapes_near, positions, shapes, schema, distance, str(position))
    vertex, shape = ops.explode(near["shapes"])
    return EdgeBundle(vertex, ops.derive_positions(pl.col("x"), shape.rows, shapes.rows, x=shape))
