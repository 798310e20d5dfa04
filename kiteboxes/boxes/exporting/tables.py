"""Boxes that write tables to files. Each writes only when it is computed."""

from pathlib import Path
from typing import Annotated, Literal

from kiteboxes.boxes.declare import Category, Context, File, FilePath, Name, SharedHelp, box
from kiteboxes.boxes.shared.file_parameters import Character, SaveMode, checked_destination
from kiteboxes.errors import KiteboxesError
from kiteboxes.io.files import is_url
from kiteboxes.io.tables import writers
from kiteboxes.operations.exports.tables import export_delta, export_file, export_folder
from kiteboxes.operations.key_spellings import with_numbers_as_written
from kiteboxes.runtime.extras import require_extra
from kiteboxes.state import Export, Table

TableSaveMode = Literal["error if exists", "overwrite", "append", "ignore"]
AsFolder = Annotated[
    bool, SharedHelp("Whether to write a folder with a file for each partition, all in parallel.")
]
OutputFile = Annotated[str, SharedHelp("The file to write."), File()]
FolderSaveMode = Annotated[
    TableSaveMode, SharedHelp("What to do if it exists. Only a folder can be appended to.")
]


@box("Export to CSV", Category.EXPORT)
def export_to_csv(
    context: Context,
    table: Table,
    path: FilePath,
    *,
    save_mode: TableSaveMode = "error if exists",
    as_folder: AsFolder = False,
    delimiter: Character = "",
    quote: Character = '"',
    quote_all: bool = False,
    header: bool = True,
    null_value: str = "",
    date_format: str = "",
    timestamp_format: str = "",
    for_spreadsheet: bool = False,
) -> Export:
    """Writes the table as CSV in UTF-8.

    A missing value is an empty field, and the empty text is `""`. Lists and records are written
    as JSON.

    Args:
        path: The file to write. It is compressed if its name ends in `.gz`.
        save_mode: What to do if it exists. `append` follows the file's encoding, delimiter, line
            ends and order of columns.
        delimiter: The character between fields, or `tab`. By default a comma, but a tab for `.tsv`.
        quote: The character around fields that need it. It is doubled within them.
        quote_all: Whether to quote every field.
        header: Whether to write the column names.
        null_value: What to write for a missing value.
        date_format: Such as `%d/%m/%Y` or `dd/MM/yyyy`. By default, ISO 8601.
        timestamp_format: The same for dates with a time.
        for_spreadsheet: Whether to add a byte order mark, and an apostrophe before text that a
            spreadsheet would take for a formula.
    """
    delimiter = delimiter or ("\t" if ".tsv" in Path(path.lower()).suffixes else ",")
    if not quote or delimiter == quote:
        raise KiteboxesError("The delimiter and the quote must be two different characters.")
    formats = date_format, timestamp_format
    numbers = {i: dtype for i, dtype in enumerate(table.schema.values()) if dtype.is_numeric()}
    integers = tuple(i for i, dtype in numbers.items() if dtype.is_integer())
    fractions = tuple(i for i in numbers if i not in integers)
    syntax = delimiter, quote, quote_all, header, null_value
    writer = writers.Csv(*syntax, *formats, for_spreadsheet, integers, fractions)
    writer.check_formats()
    table = table if for_spreadsheet else with_numbers_as_written(table)
    return _exported(context, table, path, save_mode, as_folder, writer)


@box("Export to JSON", Category.EXPORT)
def export_to_json(
    context: Context,
    table: Table,
    path: FilePath,
    *,
    save_mode: TableSaveMode = "error if exists",
    as_folder: AsFolder = False,
    lines: bool = True,
) -> Export:
    """Writes the table as JSON Lines, or as a JSON list of objects.

    Dates become text. JSON has no NaN or infinity, so those become null.

    Args:
        path: The file to write. It is compressed if its name ends in `.gz`.
        save_mode: What to do if it exists.
        lines: Whether to write one object a line, instead of one list.
    """
    return _exported(context, table, path, save_mode, as_folder, writers.Json(lines))


@box("Export to Parquet", Category.EXPORT)
def export_to_parquet(
    context: Context,
    table: Table,
    path: OutputFile,
    *,
    save_mode: FolderSaveMode = "error if exists",
    as_folder: AsFolder = False,
) -> Export:
    """Writes the table as Parquet, which keeps every type."""
    return _exported(context, table, path, save_mode, as_folder, writers.Parquet())


@box("Export to Arrow", Category.EXPORT, lynxkite=[])
def export_to_arrow(
    context: Context,
    table: Table,
    path: OutputFile,
    *,
    save_mode: FolderSaveMode = "error if exists",
    as_folder: AsFolder = False,
) -> Export:
    """Writes the table as an Arrow file, also known as Feather, which keeps every type."""
    return _exported(context, table, path, save_mode, as_folder, writers.Arrow())


@box("Export to ORC", Category.EXPORT)
def export_to_orc(
    context: Context,
    table: Table,
    path: OutputFile,
    *,
    save_mode: FolderSaveMode = "error if exists",
    as_folder: AsFolder = False,
) -> Export:
    """Writes the table as ORC."""
    return _exported(context, table, path, save_mode, as_folder, writers.Orc())


@box("Export to AVRO", Category.EXPORT)
def export_to_avro(
    context: Context,
    table: Table,
    path: OutputFile,
    *,
    save_mode: FolderSaveMode = "error if exists",
    as_folder: AsFolder = False,
) -> Export:
    """Writes the table as Avro. Timestamps are in microseconds, and those with a zone in UTC."""
    return _exported(context, table, path, save_mode, as_folder, writers.Avro())


@box("Export to Excel", Category.EXPORT, lynxkite=[])
def export_to_excel(
    context: Context,
    table: Table,
    path: OutputFile,
    *,
    save_mode: SaveMode = "error if exists",
    sheet: Name = "Table",
) -> Export:
    """Writes the table as an Excel workbook of one sheet.

    Text stays text, even if it begins with `=`. So does a column of integers with more than 15
    digits, or of dates before March 1900, which Excel would change. Timestamps with a zone are
    written in UTC.

    Args:
        save_mode: What to do if it exists.
        sheet: The sheet's name.
    """
    require_extra("excel", "xlsxwriter")
    return _exported(context, table, path, save_mode, False, writers.Excel(sheet))


@box("Export to Delta", Category.EXPORT)
def export_to_delta(
    context: Context, table: Table, path: FilePath, *, save_mode: TableSaveMode = "error if exists"
) -> Export:
    """Writes the table as a new version of a Delta table. Timestamps are in microseconds.

    Args:
        path: The table's folder or URL.
        save_mode: What to do if it exists. Earlier versions stay readable after `overwrite`.
    """
    require_extra("delta", "deltalake")
    return Export(path, export_delta(table, checked_destination(context, path, save_mode)))


def _exported(
    context: Context,
    table: Table,
    path: str,
    save_mode: str,
    as_folder: bool,
    writer: writers.Writer,
) -> Export:
    if as_folder and is_url(path):
        raise KiteboxesError("A folder of parts cannot be written to a URL. Unset `as_folder`.")
    export = export_folder if as_folder else export_file
    return Export(path, export(table, checked_destination(context, path, save_mode), writer))
