"""Boxes that read tables from files."""

from kiteboxes.boxes.declare import Category, Context, FilePath, box
from kiteboxes.operations.csv import read_csv
from kiteboxes.operations.imports import Import
from kiteboxes.operations.parquet import read_parquet
from kiteboxes.state import Table


@box("Import CSV", Category.IMPORT)
def import_csv(context: Context, filename: FilePath, *, infer: bool = True) -> Table:
    """Reads a table from CSV files.

    Args:
        filename: A path, a glob such as `parts/*.csv`, or a URL.
        infer: Whether to find each column's type. Otherwise all are text.
    """
    return imported(context, Import(read_csv, context.files(filename), infer))


@box("Import Parquet", Category.IMPORT)
def import_parquet(context: Context, filename: FilePath) -> Table:
    """Reads a table from Parquet files.

    Args:
        filename: A path, a glob such as `parts/*.parquet`, or a URL.
    """
    return imported(context, Import(read_parquet, context.files(filename)))


def imported(context: Context, source: Import) -> Table:
    """Parses the source, unless its result is cached."""
    table, notes = source.result(context.fetch(source.summary))
    context.notes += notes
    return table
