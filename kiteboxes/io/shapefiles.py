"""Reading shapefiles."""

import io
import zipfile
from collections.abc import Mapping
from pathlib import PurePosixPath

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.files import SourceFile, unreadable

SHAPE, SYSTEM = "\0shape", "\0system"
"""The columns with each shape as WKB, and with the file's coordinate system as WKT."""


def read_shapefile(
    path: str, files: Mapping[str, SourceFile], ignore_unsupported: bool
) -> pl.DataFrame:
    """A row per shape. `files` are the parts, or one ZIP archive of them, by their suffix."""
    import shapefile
    import shapely

    with unreadable(path, "a shapefile"):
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
