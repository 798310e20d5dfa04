"""The import of a shapefile."""

from collections.abc import Mapping

from kiteboxes.io.files import SourceFile
from kiteboxes.io.shapefiles import read_shapefile
from kiteboxes.operations.imports.base import Parsed
from kiteboxes.operations.tasks import Tasks


def read_shapes(
    tasks: Tasks, path: str, files: Mapping[str, SourceFile], ignore_unsupported: bool
) -> Parsed:
    return Parsed([tasks.add(read_shapefile, path, files, ignore_unsupported)])
