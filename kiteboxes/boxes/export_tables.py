"""Boxes that write tables to files."""

from pathlib import Path

import polars as pl

from kiteboxes.boxes.declare import Category, Context, FilePath, box
from kiteboxes.boxes.exporting import SaveMode, exported
from kiteboxes.state import Export, Table


@box("Export to CSV", Category.EXPORT)
def export_to_csv(
    context: Context, table: Table, path: FilePath, *, save_mode: SaveMode = "error if exists"
) -> Export:
    """Writes the table as CSV when it is computed.

    Args:
        path: The file to write.
        save_mode: What to do if it exists.
    """
    return exported(context, path, save_mode, _write_csv, table)


def _write_csv(draft: Path, frame: pl.DataFrame) -> None:
    frame.write_csv(draft)
