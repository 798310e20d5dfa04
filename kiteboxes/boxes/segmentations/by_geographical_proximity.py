"""The box that segments vertices by the shapes that they lie near."""

from kiteboxes.boxes.declare import Category, Context, Coordinates, FilePath, Name, box
from kiteboxes.boxes.shared.numbers import NonNegative
from kiteboxes.boxes.shared.shapefiles import links_to_shapes, shapes_in
from kiteboxes.state import Graph, standard_segments


@box("Segment by geographical proximity", Category.BUILD_SEGMENTATION)
def segment_by_geographical_proximity(
    context: Context,
    graph: Graph,
    *,
    position: Coordinates,
    shapefile: FilePath,
    name: Name = "shapes",
    distance: NonNegative = 0.0,
    ignore_unsupported_shapes: bool = False,
) -> Graph:
    """Makes a segment for each shape in a shapefile, of the vertices that are in or near it.

    The segments are in the file's order, and its fields become their attributes. They also get `id`
    and `size`, unless the file has fields of those names. A vertex can be in several segments, and
    is in none if it has no position. Edges play no part. It runs partitioned, in nearly linear
    time, and each partition indexes all the shapes. It needs the `geo` extra.

    Args:
        position: Each vertex's [latitude, longitude]. It is converted to the coordinate system in
            the .prj file, if there is one.
        shapefile: A .shp file with its .dbf beside it, or a .zip of them.
        name: The new segmentation.
        distance: How far from a shape a member may be. It is measured on the flat map, in the
            file's units: usually degrees, or meters if it is projected.
        ignore_unsupported_shapes: Treat 3D surfaces as empty. By default, they are an error.
    """
    fields, shapes = shapes_in(context, shapefile, ignore_unsupported_shapes)
    segments = standard_segments(links_to_shapes(graph, position, shapes, distance))
    return graph.with_segmentation(name, segments.with_vertex_attributes(fields.columns))
