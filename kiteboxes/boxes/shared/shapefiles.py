"""Reading a shapefile, and finding the shapes near each vertex."""

import contextlib
import os

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Context, coordinates_of
from kiteboxes.boxes.shared.imports import imported
from kiteboxes.errors import KiteboxesError
from kiteboxes.io.shapefiles import SHAPE, SYSTEM
from kiteboxes.kernels.algorithms.geography import shapes_near
from kiteboxes.metagraph import Attribute, EdgeBundle
from kiteboxes.operations.imports.base import Import
from kiteboxes.operations.imports.columnar import read_shapes
from kiteboxes.operations.per_partition import map_partitions
from kiteboxes.runtime.extras import require_extra
from kiteboxes.state import Graph, Table


def shapes_in(context: Context, path: str, ignore_unsupported: bool) -> tuple[Table, Attribute]:
    """The file's fields, and its shapes as `shapes_near` takes them."""
    require_extra("geo", "shapely", "shapefile", "pyproj")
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


def links_to_shapes(
    graph: Graph, position: str | list[str], shapes: Attribute, distance: float
) -> EdgeBundle:
    """From each vertex to the shapes near it, in their order."""
    positions = Table.of(position=coordinates_of(graph, position))
    schema = {"shapes": pl.List(pl.Int64)}
    near = map_partitions(shapes_near, positions, shapes, schema, distance, str(position))
    vertex, shape = ops.explode(near["shapes"])
    return EdgeBundle(vertex, ops.derive_positions(pl.col("x"), shape.rows, shapes.rows, x=shape))
