"""Reading shapefiles, and finding the shapes that positions are in or near."""

import io
import struct
import zipfile
from collections.abc import Mapping
from pathlib import PurePosixPath

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.files import SourceFile
from kiteboxes.runtime.compiled import Array
from kiteboxes.runtime.memory_limits import require_memory

SHAPE, SYSTEM = "\0shape", "\0system"
"""The columns with each shape as WKB, and with the file's coordinate system as WKT."""
POINTS_AT_ONCE = 100_000
BYTES_PER_CANDIDATE = 64


def read_shapefile(
    path: str, files: Mapping[str, SourceFile], ignore_unsupported: bool
) -> pl.DataFrame:
    """A row per shape. `files` are the parts, or one ZIP archive of them, by their suffix."""
    import shapefile
    import shapely

    try:
        parts = _contents(path, files)
        streams = {
            key: io.BytesIO(parts[f".{key}"])
            for key in ("shp", "shx", "dbf", "cpg")
            if f".{key}" in parts
        }
        with shapefile.Reader(**streams) as reader:
            names = [field.name for field in reader.fields[1:]]
            rows = zip(reader.iterShapes(), reader.iterRecords(deleted_as_None=True), strict=True)
            shapes, records = [], []
            for shape, record in (row for row in rows if row[1] is not None):
                if shape.shapeType == shapefile.MULTIPATCH and not ignore_unsupported:
                    raise KiteboxesError(
                        f"{path} has 3D surfaces, which cannot be used. Set "
                        "`ignore_unsupported_shapes` to treat them as empty."
                    )
                flat = shape.points and shape.shapeType != shapefile.MULTIPATCH
                shapes.append(shapely.geometry.shape(shape).wkb if flat else None)
                records.append([None if value == "" else value for value in record])
    except (
        shapefile.ShapefileException,
        shapely.errors.ShapelyError,
        zipfile.BadZipFile,
        struct.error,
        KeyError,
        ValueError,
    ) as error:
        raise KiteboxesError(f"{path} cannot be read as a shapefile: {error}") from None
    fields = pl.DataFrame(records, names, orient="row", infer_schema_length=None)
    system = pl.lit(parts.get(".prj", b"").decode(errors="replace"))
    return fields.with_columns(pl.Series(SHAPE, shapes, pl.Binary)).with_columns(
        system.alias(SYSTEM)
    )


def _contents(path: str, files: Mapping[str, SourceFile]) -> dict[str, bytes]:
    parts = {}
    for suffix, file in files.items():
        with file.open() as stream:
            parts[suffix] = stream.read()
    if ".zip" not in parts:
        return parts
    with zipfile.ZipFile(io.BytesIO(parts[".zip"])) as archive:
        members = [PurePosixPath(name) for name in archive.namelist()]
        layers = [m for m in members if m.suffix.lower() == ".shp" and not m.name.startswith(".")]
        if len(layers) != 1:
            raise KiteboxesError(f"{path} must hold one .shp file, and it has {len(layers)}.")
        stem = layers[0].with_suffix("")
        return {
            m.suffix.lower(): archive.read(str(m)) for m in members if m.with_suffix("") == stem
        }


def shapes_near(frame: pl.DataFrame, shapes: pl.Series, distance: float, name: str) -> pl.DataFrame:
    """For each position, the ascending numbers of the shapes within `distance`.

    `shapes` has the fields `shape` and `system`.
    """
    import shapely

    geometries = shapely.from_wkb(shapes.struct.field("shape").to_numpy())
    shapely.prepare(geometries)
    # Bounding boxes first. The tree's own exact test would not use the prepared shapes.
    bounds = shapely.bounds(geometries) + distance * np.array([-1, -1, 1, 1])
    tree = shapely.STRtree(shapely.box(*bounds.T))
    x, y = _coordinates(frame.to_series(), str(shapes.struct.field("system").first() or ""), name)
    placed = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    found, size = [np.empty((2, 0), np.int64)], 0
    step = min(POINTS_AT_ONCE, 10**8 // (len(shapes) + 1) + 1)
    for rows in np.split(placed, range(step, len(placed), step)):
        points = shapely.points(x[rows], y[rows])
        point, shape = tree.query(points)
        near = shapely.intersects_xy(geometries[shape], x[rows[point]], y[rows[point]])
        if distance:
            near[~near] = shapely.dwithin(geometries[shape[~near]], points[point[~near]], distance)
        found.append(np.stack([rows[point[near]], shape[near]]))
        size += int(near.sum())
        require_memory(size * BYTES_PER_CANDIDATE, f"Making at least {size:,} links to shapes")
    links = pl.DataFrame(dict(zip(("row", "shapes"), np.hstack(found), strict=True)))
    lists = links.group_by("row").agg(pl.col("shapes").sort())
    rows_in_order = pl.DataFrame({"row": np.arange(frame.height)})
    return rows_in_order.join(lists, "row", how="left", maintain_order="left").select("shapes")


def _coordinates(positions: pl.Series, system: str, name: str) -> tuple[Array, Array]:
    """x and y in the shapes' own system. NaN where a position is undefined."""
    if len(wrong := positions.filter(positions.list.len() != 2)):
        raise KiteboxesError(
            f"{name!r} must be [latitude, longitude], but one is {wrong[0].to_list()}."
        )
    latitude, longitude = positions.cast(pl.List(pl.Float64)).list.to_array(2).to_numpy().T
    if not system.strip():
        return longitude, latitude
    from pyproj import Transformer
    from pyproj.exceptions import ProjError

    if len(beyond := latitude[np.abs(latitude) > 90]):
        raise KiteboxesError(
            f"{name!r} must be [latitude, longitude], but a latitude is {beyond[0]:g}."
        )
    try:
        projection = Transformer.from_crs("EPSG:4326", system, always_xy=True)
    except ProjError as error:
        raise KiteboxesError(f"The shapefile's .prj file cannot be used: {error}") from None
    return projection.transform(longitude, latitude)
