"""Reading and writing spreadsheets, cell by cell: a sheet has at most a million rows."""

import datetime
import functools
import operator
from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from kiteboxes.errors import KiteboxesError, list_choices, no_such
from kiteboxes.kernels.compiled import without_garbage_collection
from kiteboxes.kernels.files import SourceFile
from kiteboxes.kernels.tables import headers, schemas
from kiteboxes.kernels.tables.columnar import unreadable
from kiteboxes.kernels.tables.readings import EXACT_BELOW, MISSING, serial_note

Cells = list[list[Any]]

SAMPLE_ROWS = 200
MOST_ROWS = 2**20 - 1
MOST_COLUMNS = 2**14
LONGEST_TEXT = 2**15 - 1
MOST_DIGITS = 15
FIRST_DAY = datetime.date(1900, 3, 1)
"""Excel has no earlier year, and takes 1900 for a leap year."""


@dataclass(frozen=True)
class Sheet:
    """Where the table is. What is empty or None is detected."""

    name: str
    skip_rows: int | None
    header: bool | None
    units_row: bool | None
    totals_row: bool | None

    @without_garbage_collection()
    def read(self, file: SourceFile, typed: Container[str]) -> tuple[pl.DataFrame, list[str]]:
        """The table, and notes on it. The user has chosen the types of the `typed` columns."""
        cells, notes = _cells(file, self.name)
        titles, rows = self._table(
            cells[self.skip_rows :] if self.skip_rows else cells, file.path, notes
        )
        flat = functools.reduce(operator.iconcat, rows, list[Any]())
        by_column = [flat[index :: len(titles)] for index in range(len(titles))]
        used = [(t, c) for t, c in zip(titles, by_column, strict=True) if t or {*c} - {""}]
        names, renamed = headers.column_names([title for title, _ in used])
        columns = []
        for name, (_, values) in zip(names, used, strict=True):
            kinds = _kinds(values)
            columns.append(column := _column(values, kinds).alias(name))
            if name in typed:
                continue
            if column.dtype == pl.String and kinds - {str}:
                notes.append(f"Column {name!r} has cells of several types, so it is read as text.")
            elif column.dtype == pl.Int64:
                notes += serial_note(name, [*map(str, column.head(SAMPLE_ROWS).drop_nulls())])
        return pl.DataFrame(columns), notes + renamed

    def _table(self, cells: Cells, path: str, notes: list[str]) -> tuple[list[str], Cells]:
        """The column names as they are written, and the rows that are not blank."""
        blank = [""] * len(cells[0]) if cells else []
        first = next((index for index, row in enumerate(cells) if row != blank), None)
        if first is None:
            raise KiteboxesError(f"The sheet of {path} is empty.")
        sample = [[_text(cell) for cell in row] for row in cells[: first + SAMPLE_ROWS]]
        start = first if self.skip_rows is not None else headers.first_row(sample)
        if start > first:
            notes.append(f"The table begins in row {start + 1} (`skip_rows`).")
        header = headers.has_header(sample[start:]) if self.header is None else self.header
        if not header and self.header is None:
            notes.append("The first row is data, not column names (`header`).")
        units = header and headers.has_units(sample[start + 1 :], self.units_row, path)
        rows = cells[start + header + units :]
        rows = list(filter(blank.__ne__, rows)) if blank in rows else rows
        if rows and self.totals_row is None:
            headers.refuse_totals(list(map(_text, rows[-1])), path)
        titles = sample[start] if header else [""] * len(sample[start])
        return titles, rows[:-1] if self.totals_row else rows


def _cells(file: SourceFile, name: str) -> tuple[Cells, list[str]]:
    import python_calamine

    with file.open() as content, unreadable(file.path, "a spreadsheet"):
        book = python_calamine.load_workbook(content)
        if name and name not in book.sheet_names:
            raise no_such("sheet", name, book.sheet_names)
        names = [name] if name else book.sheet_names
        sheets = [book.get_sheet_by_name(each, load_merged_cells=False) for each in names]
        tables = [sheet for sheet in sheets if sheet.width > 1 and sheet.height > 1]
        if len(tables) > 1:
            raise KiteboxesError(
                f"{file.path} has several sheets with tables. Set `sheet`. "
                + list_choices(sheet.name for sheet in tables)
            )
        sheet = max(tables or sheets, key=lambda sheet: sheet.height)
        notes = [f"Read the sheet {sheet.name!r} (`sheet`)."] if len(sheets) > 1 else []
        return sheet.to_python(skip_empty_area=False), notes


def _kinds(cells: Sequence[Any]) -> set[type]:
    return set(map(type, cells))


def _column(cells: Sequence[Any], kinds: set[type]) -> pl.Series:
    """Typed if all cells that are not missing have one type, and otherwise text."""
    values = cells
    if kinds == {str}:
        return pl.Series(cells, dtype=pl.String).replace("", None)
    if str in kinds:
        values = [None if isinstance(c, str) and c.strip() in MISSING else c for c in cells]
        kinds = _kinds(values) - {type(None)}
    if kinds and kinds <= {int, float}:
        numbers = pl.Series(values, dtype=pl.Float64, strict=False)
        whole = ((numbers == numbers.floor()) & (numbers.abs() < EXACT_BELOW)).all()
        return numbers.cast(pl.Int64) if whole else numbers
    if kinds == {datetime.date, datetime.datetime}:
        return pl.Series(values, dtype=pl.Datetime("us"), strict=False)
    if len(kinds) == 1 and str not in kinds:
        return pl.Series(values)
    return pl.Series([_text(cell) or None for cell in cells], dtype=pl.String)


def _text(cell: Any) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def write_sheet(path: Path, frame: pl.DataFrame, name: str) -> None:
    import xlsxwriter

    if frame.height > MOST_ROWS or frame.width > MOST_COLUMNS:
        raise KiteboxesError(
            f"A sheet holds {MOST_ROWS:,} rows of {MOST_COLUMNS:,} columns, and the table has "
            f"{frame.height:,} of {frame.width:,}. Export to CSV or Parquet instead."
        )
    columns = [_for_cells(column.alias(""), column.name) for column in schemas.flat(frame)]
    with xlsxwriter.Workbook(path, {"remove_timezone": True}) as book:
        try:
            sheet = book.add_worksheet(name)
        except xlsxwriter.exceptions.InvalidWorksheetName as error:
            raise KiteboxesError(str(error)) from None
        # Otherwise text that looks like a formula or a link would become one.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        sheet.add_write_handler(float, _write_float)
        sheet.write_row(0, 0, frame.columns, book.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        shown = {pl.Date: "yyyy-mm-dd", pl.Datetime: "yyyy-mm-dd hh:mm:ss", pl.Time: "hh:mm:ss"}
        for index, column in enumerate(columns):
            pattern = "0" if column.dtype.is_integer() else shown.get(column.dtype.base_type())
            style = book.add_format({"num_format": pattern}) if pattern else None
            sheet.set_column(index, index, 20)
            sheet.write_column(1, index, column.to_list(), style)


def _write_float(sheet: Any, row: int, column: int, value: float, style: Any = None) -> Any:
    """A cell cannot hold NaN or infinity. Returning None leaves other values to the library."""
    return None if abs(value) < float("inf") else sheet.write_string(row, column, str(value))


def _for_cells(column: pl.Series, name: str) -> pl.Series:
    """As text, if cells of its own type would change some value."""
    if isinstance(column.dtype, pl.Datetime) and column.dtype.time_zone:
        column = column.dt.convert_time_zone("UTC")
    if column.dtype.is_integer() or column.dtype.is_decimal():
        digits = column.cast(pl.String).str.count_matches("[0-9]")
        return column.cast(pl.String) if (digits > MOST_DIGITS).any() else column
    if column.dtype in (pl.Date, pl.Datetime) and (column.dt.date() < FIRST_DAY).any():
        return column.cast(pl.String)
    if column.dtype == pl.String and (column.str.len_chars() > LONGEST_TEXT).any():
        raise KiteboxesError(f"Column {name!r} has text longer than a cell's {LONGEST_TEXT:,}.")
    return column
