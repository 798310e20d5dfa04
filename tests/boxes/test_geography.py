"""Positions in and near shapes, worked by hand."""

import shutil

import polars as pl
import pyproj
import pytest
import shapefile

import kiteboxes as kb
from tests.graphs import graph, values
from tests.segmented import links_of

# In the frame, in its hole, in both squares, on a border, 1 away, undefined.
POSITIONS = [[1.0, 21.0], [5.0, 25.0], [9.0, 29.0], [15.0, 30.0], [1.0, 19.0], None]


def square(x, y, side):
    return [(x, y), (x, y + side), (x + side, y + side), (x + side, y), (x, y)]


@pytest.fixture
def regions(tmp_path):
    with shapefile.Writer(tmp_path / "regions") as writer:
        writer.field("name", "C")
        writer.field("code", "N")
        writer.poly([square(20, 0, 10), square(24, 4, 2)[::-1]])
        writer.record("Győr", None)
        writer.null()
        writer.record("nowhere", 1)
        writer.poly([square(28, 8, 7)])
        writer.record("east", 2)
    return tmp_path / "regions.shp"


def look_up(ws, path, positions=POSITIONS, attribute="name", **more):
    given = graph(ws, len(positions), [], {"at": pl.Series(positions, dtype=pl.List(pl.Float64))})
    return values(
        given.lookup_region(position="at", shapefile=path, attribute=attribute, **more), "region"
    )


def test_the_first_shape_with_a_value_counts(ws, regions):
    assert look_up(ws, regions) == ["Győr", None, "Győr", "east", None, None]
    assert look_up(ws, regions, attribute="code") == [None, None, 2, 2, None, None]


def test_segments_within_a_distance(ws, regions):
    given = graph(ws, 6, [], {"at": POSITIONS})
    result = given.segment_by_geographical_proximity(position="at", shapefile=regions, distance=1)
    assert links_of(result, "shapes") == [(0, 0), (1, 0), (2, 0), (2, 2), (3, 2), (4, 0)]
    segments = result.to_polars("shapes.vertices", columns=["name", "size"])
    assert segments.rows() == [("Győr", 4), ("nowhere", 0), ("east", 2)]


def test_a_zip_archive_and_no_vertices(local_ws, regions, tmp_path_factory):
    archive = shutil.make_archive(
        str(tmp_path_factory.mktemp("zip") / "all"), "zip", regions.parent
    )
    assert look_up(local_ws, archive)[:2] == ["Győr", None]
    assert look_up(local_ws, archive, []) == []


def test_positions_are_projected_like_the_shapes(local_ws, regions):
    regions.with_suffix(".prj").write_text(pyproj.CRS("EPSG:3857").to_wkt("WKT1_ESRI"))
    degree = 111_319.5
    assert look_up(local_ws, regions, [[1 / degree, 21 / degree], [1, 21]]) == ["Győr", None]
    with pytest.raises(kb.KiteboxesError, match="a latitude is 120"):
        look_up(local_ws, regions, [[120, 0]])


def test_surfaces_are_refused_unless_ignored(local_ws, tmp_path):
    with shapefile.Writer(tmp_path / "roof") as writer:
        writer.field("name", "C")
        writer.multipatch([[(0, 0, 0), (0, 1, 0), (1, 0, 1)]], [shapefile.TRIANGLE_FAN])
        writer.record("roof")
    with pytest.raises(kb.KiteboxesError, match="3D surfaces"):
        look_up(local_ws, tmp_path / "roof.shp")
    assert look_up(local_ws, tmp_path / "roof.shp", ignore_unsupported_shapes=True) == [None] * 6


def test_errors_name_the_cause(local_ws, regions):
    with pytest.raises(kb.KiteboxesError, match="Did you mean 'name'"):
        look_up(local_ws, regions, attribute="nam")
    with pytest.raises(kb.KiteboxesError, match=r"longitude\], but one is \[1.0\]"):
        look_up(local_ws, regions, [[1]])
    regions.write_bytes(b"not shapes")
    with pytest.raises(kb.KiteboxesError, match="cannot be read as a shapefile"):
        look_up(local_ws, regions)
    regions.with_suffix(".dbf").unlink()
    with pytest.raises(kb.KiteboxesError, match=r"no file 'regions\.dbf'"):
        look_up(local_ws, regions)
