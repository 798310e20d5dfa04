"""Boxes that read tables from CSV, JSON and Excel files."""

from typing import Literal

from kiteboxes.boxes.declare import Category, Context, FilePath, box
from kiteboxes.boxes.shared.file_parameters import Character, Detected
from kiteboxes.boxes.shared.imports import ImportedColumns, LastQuery, Limit, imported
from kiteboxes.boxes.shared.numbers import NonNegativeInt
from kiteboxes.errors import KiteboxesError
from kiteboxes.io.csv.blocks import Rules
from kiteboxes.io.csv.dialect import Hints
from kiteboxes.io.delimited import Syntax
from kiteboxes.io.tables.excel import Sheet
from kiteboxes.io.tables.footers import Footer
from kiteboxes.io.tables.type_inference import MISSING_WORDS, Typing, ValueFormats
from kiteboxes.operations.imports import json_and_excel
from kiteboxes.operations.imports.csv import BLANK, read_csv
from kiteboxes.operations.imports.original_text import TypingImport
from kiteboxes.runtime.extras import require_extra
from kiteboxes.state import Table

ColumnType = Literal["text", "integer", "number", "boolean", "date", "timestamp"]


@box("Import CSV", Category.IMPORT)
def import_csv(
    context: Context,
    filename: FilePath,
    *,
    delimiter: Character = "",
    header: Detected | None = None,
    columns: list[str] = [],
    skip_rows: NonNegativeInt | None = None,
    units_row: Detected | None = None,
    totals_row: Detected | None = None,
    footer_rows: NonNegativeInt | None = None,
    encoding: str = "",
    infer: bool = True,
    types: dict[str, ColumnType] = {},
    decimal: Literal[".", ","] | None = None,
    date_format: str = "",
    timestamp_format: str = "",
    null_value: str = "",
    missing_values: list[str] = MISSING_WORDS,
    quote: Character = '"',
    escape: Character = "",
    comment: str = "",
    ignore_leading_white_space: Detected | None = None,
    ignore_trailing_white_space: Detected | None = None,
    skip_blank_rows: Detected | None = None,
    error_handling: Literal["FAILFAST", "DROPMALFORMED", "PERMISSIVE"] = "FAILFAST",
    imported_columns: ImportedColumns = [],
    limit: Limit | None = None,
    sql: LastQuery = "",
) -> Table:
    """Reads a table from CSV or other delimited text, which may be compressed.

    Whatever is left unset is detected, and the box says what it found. A column's type is the
    first that fits all of its values: boolean, integer, number, date, timestamp or text. Digits
    with a leading zero, and integers that a number would round, stay text. `NA`, `\\N`, `null`
    and the like are missing values, except in a column of text. Values that can be read in two
    ways, such as `01/02/2024` and `1,234`, are refused until a parameter decides.

    Args:
        filename: A path, a folder, a glob such as `parts/*.csv`, or a URL. Of several files,
            one must have all the columns, unless `imported_columns` names them.
        delimiter: The character between fields, or `tab`. A `space` stands for any run of spaces.
        header: Whether the first row holds the column names.
        columns: Names for the columns. The first row is then data, unless `header` is set.
        skip_rows: The number of lines above the table.
        units_row: Whether to leave out the row below the header. Unless this is set, one that
            looks like units or totals is an error.
        totals_row: Whether to leave out the table's last row. Unless this is set, one that begins
            with a word such as `Total` or `All` is an error.
        footer_rows: The number of rows below the table and its totals, not counting blank ones.
            By default, notes such as `Source: ...` are found and skipped.
        encoding: Such as `utf-8`, `utf-16` or `windows-1252`.
        infer: Whether to find each column's type. Otherwise all are text.
        types: The types of some columns, in place of those found.
        decimal: The decimal mark. The other one may stand between thousands.
        date_format: How dates are written, as `%d/%m/%Y` or as `dd/MM/yyyy`.
        timestamp_format: How dates with a time are written, such as `%d/%m/%Y %H.%M`.
        null_value: A text that is a missing value in every column, as an empty field is.
        missing_values: The texts that are missing values among numbers, dates and booleans. Among
            text they stay text. Unless it is listed, `NaN` is a number.
        quote: The character around fields that hold delimiters or line breaks. It may be empty.
        escape: The character before a quote within quotes, if quotes are not just doubled.
        comment: Lines that begin with this are skipped.
        ignore_leading_white_space: Whether to drop spaces before fields.
        ignore_trailing_white_space: Whether to drop spaces after fields.
        skip_blank_rows: Whether to leave out rows in which every field is empty. By default they
            are, except in a single column of numbers, dates or quoted text, where an empty line is
            a missing value.
        error_handling: A row with too few or too many fields, or with text after a closing quote,
            is an error (`FAILFAST`), is dropped and reported (`DROPMALFORMED`), or is padded, cut
            and stripped of those quotes (`PERMISSIVE`).
    """
    if delimiter and delimiter == quote:
        raise KiteboxesError("The delimiter and the quote must differ.")
    trims = ignore_leading_white_space, ignore_trailing_white_space
    syntax = Syntax(delimiter, quote, escape, comment, *trims)
    footer = Footer(footer_rows, totals_row)
    hints = Hints(syntax, encoding, skip_rows, header, columns, units_row, footer, skip_blank_rows)
    formats = ValueFormats(delimiter, decimal or "", date_format, timestamp_format)
    rules = Rules(formats, types, infer, missing_values, null_value, error_handling)
    source = TypingImport(read_csv, context.files(filename), hints, imported_columns, typing=rules)
    context.expected.add(BLANK)
    return imported(context, source, imported_columns, limit, sql)


@box("Import JSON", Category.IMPORT)
def import_json(
    context: Context,
    filename: FilePath,
    *,
    key: str = "",
    encoding: str = "",
    infer: bool = True,
    types: dict[str, ColumnType] = {},
    decimal: Literal[".", ","] | None = None,
    date_format: str = "",
    imported_columns: ImportedColumns = [],
    limit: Limit | None = None,
    sql: LastQuery = "",
) -> Table:
    """Reads a table from JSON Lines, or from a JSON list of objects. It may be compressed.

    Each key of any object is a column. Lists and objects within stay lists and records. A key
    that holds text in some rows is text in all, and so is one whose integers would be rounded.
    Text that is all dates is read as dates, and `NaN` is a missing value.

    Args:
        filename: A path, a folder, a glob such as `parts/*.json`, or a URL.
        key: Where the list is, if the file is one object, such as `results` or `data.items`.
        encoding: Such as `utf-16`. By default, it is detected.
        infer: Whether to read dates that are written as text.
        types: The types of some columns, in place of those found.
        decimal: The decimal mark of numbers that are written as text.
        date_format: How dates are written, as `%d/%m/%Y` or as `dd/MM/yyyy`.
    """
    typing = Typing(ValueFormats("", decimal or "", date_format), types, infer)
    source = TypingImport(
        json_and_excel.read_json, context.files(filename), encoding, key, typing=typing
    )
    return imported(context, source, imported_columns, limit, sql)


@box("Import Excel", Category.IMPORT, lynxkite=[])
def import_excel(
    context: Context,
    filename: FilePath,
    *,
    sheet: str = "",
    header: Detected | None = None,
    skip_rows: NonNegativeInt | None = None,
    units_row: Detected | None = None,
    totals_row: Detected | None = None,
    footer_rows: NonNegativeInt | None = None,
    infer: bool = True,
    types: dict[str, ColumnType] = {},
    decimal: Literal[".", ","] | None = None,
    date_format: str = "",
    imported_columns: ImportedColumns = [],
    limit: Limit | None = None,
    sql: LastQuery = "",
) -> Table:
    """Reads a table from a sheet of an Excel or OpenDocument workbook.

    Titles above the table and blank rows are skipped. A column whose cells have one type gets
    that type, and any other is text. Text that is all dates is read as dates. A formula gives its
    saved result, and an error such as `#DIV/0!` is a missing value.

    Args:
        filename: A path, a folder, a glob such as `parts/*.xlsx`, or a URL.
        sheet: The sheet's name. It is needed if several sheets hold tables.
        header: Whether the first row holds the column names. By default, it is detected.
        skip_rows: The number of rows above the table. By default, it is detected.
        units_row: Whether to leave out the row below the header. Unless this is set, one that
            looks like units or totals is an error.
        totals_row: Whether to leave out the table's last row. Unless this is set, one that begins
            with a word such as `Total` or `All` is an error.
        footer_rows: The number of rows below the table and its totals, not counting blank ones.
            By default, notes such as `Source: ...` are found and skipped.
        infer: Whether to read dates that are written as text.
        types: The types of some columns, in place of those found.
        decimal: The decimal mark of numbers that are written as text.
        date_format: How dates are written, as `%d/%m/%Y` or as `dd/MM/yyyy`.
    """
    require_extra("excel", "python_calamine")
    place = Sheet(sheet, skip_rows, header, units_row, Footer(footer_rows, totals_row))
    typing = Typing(ValueFormats("", decimal or "", date_format), types, infer)
    source = TypingImport(
        json_and_excel.read_excel, context.files(filename), place, imported_columns, typing=typing
    )
    return imported(context, source, imported_columns, limit, sql)
