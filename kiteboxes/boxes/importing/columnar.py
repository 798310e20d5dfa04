"""Import Parquet, Arrow, ORC, AVRO and Delta: the formats that state their columns' types."""

from kiteboxes.boxes.declare import Category, Context, FilePath, box
from kiteboxes.boxes.shared.imports import ImportedColumns, LastQuery, Limit, imported
from kiteboxes.boxes.shared.numbers import NonNegativeInt
from kiteboxes.io.files import folders_below
from kiteboxes.io.tables.delta import DeltaVersion
from kiteboxes.operations.imports import columnar
from kiteboxes.operations.imports.base import Import
from kiteboxes.runtime.extras import require_extra
from kiteboxes.state import Table


@box("Import Parquet", Category.IMPORT)
def import_parquet(
    context: Context,
    filename: FilePath,
    *,
    imported_columns: ImportedColumns = [],
    limit: Limit | None = None,
    sql: LastQuery = "",
) -> Table:
    """Reads a table from Parquet files.

    Within the folder that is named, or from a glob's first wildcard on, folders named like
    `year=2024` add a column. A column that only some files have is undefined in the others. A named
    pandas index is a column, and a geometry is its bytes (WKB).

    Args:
        filename: A path, a folder, a glob such as `parts/*.parquet`, or a URL.
    """
    return _imported(context, filename, "Parquet", imported_columns, limit, sql)


@box("Import Arrow", Category.IMPORT, lynxkite=[])
def import_arrow(
    context: Context,
    filename: FilePath,
    *,
    imported_columns: ImportedColumns = [],
    limit: Limit | None = None,
    sql: LastQuery = "",
) -> Table:
    """Reads a table from Arrow files, also known as Feather, or from Arrow streams.

    Args:
        filename: A path, a folder, a glob such as `parts/*.arrow`, or a URL.
    """
    return _imported(context, filename, "Arrow", imported_columns, limit, sql)


@box("Import ORC", Category.IMPORT)
def import_orc(
    context: Context,
    filename: FilePath,
    *,
    imported_columns: ImportedColumns = [],
    limit: Limit | None = None,
    sql: LastQuery = "",
) -> Table:
    """Reads a table from ORC files.

    Args:
        filename: A path, a folder, a glob such as `parts/*.orc`, or a URL.
    """
    return _imported(context, filename, "ORC", imported_columns, limit, sql)


@box("Import AVRO", Category.IMPORT)
def import_avro(
    context: Context,
    filename: FilePath,
    *,
    imported_columns: ImportedColumns = [],
    limit: Limit | None = None,
    sql: LastQuery = "",
) -> Table:
    """Reads a table from Avro files of records. It needs the extra `avro`.

    Args:
        filename: A path, a folder, a glob such as `parts/*.avro`, or a URL.
    """
    require_extra("avro", "fastavro")
    return _imported(context, filename, "Avro", imported_columns, limit, sql)


@box("Import Delta", Category.IMPORT)
def import_delta(
    context: Context,
    filename: FilePath,
    *,
    version_as_of: NonNegativeInt | None = None,
    imported_columns: ImportedColumns = [],
    limit: Limit | None = None,
    sql: LastQuery = "",
) -> Table:
    """Reads a version of a Delta table.

    Args:
        filename: The table's folder or URL.
        version_as_of: The version to read. By default, the latest.
    """
    require_extra("delta", "deltalake")
    context.require_trust_if_remote(filename)
    version = context.watch(lambda: DeltaVersion.of(filename, version_as_of))
    source = Import(columnar.read_delta, version)
    return imported(context, source, imported_columns, limit, sql)


def _imported(
    context: Context, filename: str, format: str, columns: list[str], limit: int | None, sql: str
) -> Table:
    found = context.files(filename)
    folders = [folders_below(filename, file) for file in found]
    source = Import(columnar.read_columnar, found, folders, format, columns)
    return imported(context, source, columns, limit, sql)
