"""The box that looks up the region that each vertex lies in."""

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Context, Coordinates, FilePath, Name, box
from kiteboxes.boxes.shared.shapefiles import links_to_shapes, shapes_in
from kiteboxes.errors import no_such
from kiteboxes.state import Graph
from kiteboxes.state.segmentation import first_target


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

    A shape includes its border. If a vertex lies in several shapes, it gets the value of the first
    in the file that has one. The result is undefined if the vertex is in no such shape, or has no
    position. Edges play no part. It runs partitioned, in nearly linear time, and each partition
    indexes all the shapes. It needs the `geo` extra.

    Args:
        position: Each vertex's [latitude, longitude]. It is converted to the coordinate system in
            the .prj file, if there is one.
        shapefile: A .shp file with its .dbf beside it, or a .zip of them.
        attribute: The field of the shapefile to look up.
        output: The new vertex attribute, of the field's type.
        ignore_unsupported_shapes: Treat 3D surfaces as empty. By default, they are an error.
    """
    fields, shapes = shapes_in(context, shapefile, ignore_unsupported_shapes)
    if attribute not in fields.columns:
        raise no_such("field", attribute, fields.columns)
    known = ops.select(ops.derive(pl.col("x").is_not_null(), fields.rows, x=fields[attribute]))
    links = links_to_shapes(graph, position, ops.take(shapes, known), 0.0)
    values = ops.take(fields[attribute], ops.take(known, first_target(links)))
    return graph.with_vertex_attributes({output: values})
