"""Reading and writing spreadsheets, cell by cell: a sheet has at most a million rows."""

import contextlib
import datetime
import functools
import itertools
import re
import zipfile
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import polars as pl

from kiteboxes.errors import KiteboxesError, list_choices, no_such
from kiteboxes.io.files import SourceFile, unreadable
from kiteboxes.io.tables import footers, headers, schemas
from kiteboxes.io.tables.simple_types import flat
from kiteboxes.io.tables.type_inference import MISSING, serial_note
from kiteboxes.kernels.columns.conversion import EXACT_IN_FLOAT
from kiteboxes.runtime.placement import expect

Cells = list[Any]

SAMPLE_ROWS = 200
BYTES_PER_SECOND, MEMORY_PER_BYTE = 4e6, 150
"""The cost of loading a zipped workbook, which is one call that cannot be stopped."""
MEMORY_PER_CELL = 32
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
    footer: footers.Footer

    def read(self, file: SourceFile, typed: Container[str]) -> tuple[pl.DataFrame, list[str]]:
        """The table, and notes on it. The user has chosen the types of the `typed` columns."""
        notes: list[str] = []
        rows = _rows(file, self.name, notes)[self.skip_rows :]
        titles, start = self._header(rows, file.path, notes)
        body = self._body(rows[start:], len(titles), file.path, notes)
        made = [(title, *_column([row[i] for row in body])) for i, title in enumerate(titles)]
        used = [(title, column, mixed) for title, column, mixed in made if title or column.count()]
        names, renamed = headers.column_names([title for title, _, _ in used])
        for name, (_, column, mixed) in zip(names, used, strict=True):
            if name in typed:
                continue
            if mixed:
                notes.append(mixed_note(name))
            elif column.dtype == pl.Int64:
                notes += serial_note(name, [*map(str, column.head(SAMPLE_ROWS).drop_nulls())])
        # An empty column takes its type from the other files.
        typed_or_not = (c if c.count() else pl.Series().clear(len(c)) for _, c, _ in used)
        columns = list(map(pl.Series.alias, typed_or_not, names))
        return pl.DataFrame(columns), notes + renamed

    def _header(self, rows: list[Cells], path: str, notes: list[str]) -> tuple[list[str], int]:
        """The column names as they are written, and the index of the first row of data."""
        first = next((index for index, row in enumerate(rows) if not _is_blank(row)), None)
        if first is None:
            raise KiteboxesError(f"The sheet of {path} is empty.")
        sample = [[_text(cell) for cell in row] for row in rows[: first + SAMPLE_ROWS]]
        start = first if self.skip_rows is not None else headers.first_row(sample)
        if start > first:
            notes.append(f"The table begins in row {start + 1} (`skip_rows`).")
        header = headers.has_header(sample[start:], path) if self.header is None else self.header
        if not header and self.header is None:
            notes.append("The first row is data, not column names (`header`).")
        units = header and headers.has_units(sample[start:], self.units_row, path)
        return sample[start] if header else [""] * len(rows[first]), start + header + units

    def _body(self, rows: list[Cells], width: int, path: str, notes: list[str]) -> list[Cells]:
        """The rows above the footer, without the blank ones."""
        while rows and _is_blank(rows[-1]):  # Formulas can leave thousands below a table.
            rows.pop()
        last = [[*map(_text, row)] for row in rows[-self.footer.rows_to_search :]]
        used = sum(map(any, zip(*last, strict=True)))
        end, found = self.footer.find(last, width if used > 1 else 1, path)
        notes += found
        return list(itertools.filterfalse(_is_blank, rows[: len(rows) - len(last) + end]))


def _is_blank(row: Cells) -> bool:
    return row.count("") == len(row)


def mixed_note(name: str) -> str:
    return f"Column {name!r} has cells of several types, so it is read as text."


def conform(frame: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """Like `schemas.conform`, but values become text as they do within one sheet."""
    texts = (
        pl.Series(column.name, [None if c is None else _text(c) for c in column], pl.String)
        for column in frame
        if schema.get(column.name) == pl.String and column.dtype not in (pl.String, pl.Null)
    )
    return schemas.conform(frame.with_columns(texts), schema)


def _rows(file: SourceFile, name: str, notes: list[str]) -> list[Cells]:
    import python_calamine

    with file.open() as content, unreadable(file.path, "a spreadsheet"):
        if not file.path.startswith("memory://"):  # Another process cannot see it.
            memory = file.size * MEMORY_PER_BYTE + _declared_cells(content) * MEMORY_PER_CELL
            expect(file.size / BYTES_PER_SECOND, memory)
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
        notes += [f"Read the sheet {sheet.name!r} (`sheet`)."] * (len(sheets) > 1)
        rows = list(sheet.iter_rows())
        # Looking for merged cells reads the sheet again, so it waits for a sign of them.
        if any(row[0] == "" and not _is_blank(row) for row in rows[1:SAMPLE_ROWS]):
            for column, hidden in _merged_labels(book, sheet).items():
                filled = ((index, row) for index, row in enumerate(rows) if not _is_blank(row))
                for (_, above), (index, row) in itertools.pairwise(filled):
                    if index in hidden:
                        row[column] = above[column]
        return rows


def _declared_cells(content: IO[bytes]) -> int:
    """How many cells an XLSX workbook declares. Blank ones take memory too."""
    cells = 0
    with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(content) as book:
        for name in (name for name in book.namelist() if name.startswith("xl/worksheets/")):
            with book.open(name) as sheet:
                corner = re.search(rb'dimension ref="\w+:([A-Z]+)([0-9]+)"', sheet.read(4096))
            if corner:
                width = functools.reduce(lambda n, letter: 26 * n + letter - ord("@"), corner[1], 0)
                cells += width * int(corner[2])
    content.seek(0)
    return cells


def _merged_labels(book: Any, sheet: Any) -> dict[int, set[int]]:
    """For each leading column with cells that are merged downwards, the rows that they hide.

    That is how pandas writes an index of several levels. A merged amount is not repeated.
    """
    import python_calamine

    hidden: dict[int, set[int]] = {}
    with contextlib.suppress(python_calamine.MergedCellsNotSupported):
        again = book.get_sheet_by_name(sheet.name, load_merged_cells=True)
        for (top, left), (bottom, right) in again.merged_cell_ranges:
            if left == right:
                hidden.setdefault(left - sheet.start[1], set()).update(range(top + 1, bottom + 1))
    leading = itertools.takewhile(hidden.__contains__, range(sheet.width - 1))
    return {column: hidden[column] for column in leading}


def _column(cells: Cells) -> tuple[pl.Series, bool]:
    """The column, and whether it is text only because its cells have several types."""
    values, kinds = cells, set(map(type, cells))
    if kinds <= {str}:
        return pl.Series(cells, dtype=pl.String).replace("", None), False
    if str in kinds:
        values = [None if isinstance(c, str) and c.strip() in MISSING else c for c in cells]
        kinds = set(map(type, values)) - {type(None)}
    if kinds <= {int, float}:
        numbers = pl.Series(values, dtype=pl.Float64, strict=False)
        is_whole = ((numbers == numbers.floor()) & (numbers.abs() < EXACT_IN_FLOAT)).all()
        return numbers.cast(pl.Int64) if is_whole else numbers, False
    if kinds == {datetime.date, datetime.datetime}:
        return pl.Series(values, dtype=pl.Datetime("us"), strict=False), False
    if len(kinds) == 1:
        return pl.Series(values), False
    return pl.Series([_text(cell) or None for cell in cells], dtype=pl.String), True


def _text(cell: Any) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def write_sheet(path: Path, frame: pl.DataFrame, name: str) -> None:
    import xlsxwriter

    if frame.height > MOST_ROWS or frame.width > MOST_COLUMNS:
        raise KiteboxesError(
            f"A sheet holds {MOST_ROWS:,} rows of {MOST_COLUMNS:,} columns, and the table has "
            f"{frame.height:,} of {frame.width:,}. Export to CSV or Parquet instead."
        )
    columns = [_for_cells(column.alias(""), column.name) for column in flat(frame)]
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
    """Makes the column text if cells of its own type would change some value."""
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
