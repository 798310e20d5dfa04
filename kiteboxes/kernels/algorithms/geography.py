"""Finding the shapes that positions are in or near, with Shapely's R-tree.

A position takes O(log shapes), and an exact test for each bounding box that it is in.
"""

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.runtime.compiled import Array
from kiteboxes.runtime.memory_limits import require_memory

POINTS_AT_ONCE = 100_000
BYTES_PER_CANDIDATE = 64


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
