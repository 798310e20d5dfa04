"""How one CSV file is laid out: what the user said, and the rest from its first and last lines."""

import io
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels import line_ends
from kiteboxes.kernels.files import SourceFile
from kiteboxes.kernels.tables import csv_footer, csv_syntax, headers, readings
from kiteboxes.kernels.tables.csv_footer import Tail
from kiteboxes.kernels.tables.csv_syntax import Syntax
from kiteboxes.kernels.tables.footers import Footer
from kiteboxes.kernels.text_files import Block, TextFile

BlankRows = Literal["keep", "skip", "drop"]
"""Dropped rows are listed, and skipped ones only counted."""

_KONECT_HEADER = re.compile(r"% (a?sym|bip) \w+\s*\n(%( +\d+)+\s*\n)?")


@dataclass(frozen=True)
class Hints:
    syntax: Syntax
    encoding: str
    skip_rows: int | None
    header: bool | None
    columns: Sequence[str]
    units_row: bool | None
    footer: Footer
    skip_blank_rows: bool | None


@dataclass(frozen=True)
class Dialect:
    file: TextFile
    syntax: Syntax
    lines_above: int
    """The lines before the first row of data."""
    header: Sequence[str]
    """As it is written, or blanks."""
    names: Sequence[str]
    unnamed: Sequence[str]
    """Columns with a blank in the header. They are left out if they are empty too."""
    notes: Sequence[str]
    blank_rows: BlankRows
    doubted_marks: str
    tail: Tail | None
    """None if the file is known to have no footer. Otherwise it must be read as one block."""

    def below_header(self, chunk: bytes) -> bytes:
        lines = io.BytesIO(chunk)
        for _ in range(self.lines_above):
            line_ends.read_line(lines)
        return chunk[lines.tell() :]


def sniff(source: SourceFile, hints: Hints) -> Dialect:
    """The file's dialect. It has no names if the file has no rows."""
    file = TextFile.of(source, hints.encoding)
    skipped, lines, syntax = _first_lines(file.sample(), hints)
    syntax = csv_syntax.complete(syntax, lines, source.path)
    rows, ends = csv_syntax.split_rows(lines, syntax)
    if csv_syntax.has_row_names(syntax, lines, rows):
        rows[0].insert(0, "")
    blank = sum(1 for _ in itertools.takewhile(lambda row: not "".join(row).strip(), rows))
    start = headers.first_row(rows) if hints.skip_rows is None else blank
    table, above = rows[start:], [0, *ends][start]
    header = hints.header
    if header is None:
        header = bool(table) and not hints.columns and headers.has_header(table, source.path)
    written = _header_fields(table) if header else [""] * headers.usual_width(table)
    names, notes = headers.column_names(hints.columns or written)
    if hints.columns and table and len(names) not in (len(written), headers.usual_width(table)):
        raise KiteboxesError(
            f"`columns` has {len(names)} names, and {source.path} has {len(written)} columns."
        )
    found = [*file.notes, "There is one column." if len(names) == 1 else syntax.describe(), *notes]
    if start > blank:
        found.append(f"Skipped {above} line{'s' * (above > 1)} above the table (`skip_rows`).")
    if not header and hints.header is None and not hints.columns:
        found.append("The first row is data, not column names (`header`).")
    elif header and hints.header is None and not any(map(headers.has_values, table)):
        found.append("The first row is taken for column names (`header`).")
    unnamed = [] if hints.columns else [n for n, w in zip(names, written, strict=True) if not w]
    units = header and headers.has_units(table, hints.units_row, source.path)
    first = [0, *ends][min(start + header + units, len(ends))]
    body = table[header + units :]
    # In one column, programs write a missing value as an empty line. People do not quote text.
    single, skips = len(names) == 1, hints.skip_blank_rows
    exact = single and (skips is False or syntax.is_quoted(lines[above] if table else ""))
    blank_rows: BlankRows = "drop" if skips is None else "skip" if skips else "keep"
    if single and skips is None and (exact or _is_numbers(body)):
        blank_rows = "keep"
    if exact and not header and start == blank:
        first = 0
    size = csv_footer.TAIL_BYTES + (3 + (hints.footer.rows or 0)) * max(map(len, lines), default=0)
    tail = Tail(size, hints.footer, syntax, len(names), source.path, single and not exact)
    marks = readings.doubted_marks(body, syntax.delimiter)
    dialect = Dialect(
        file, syntax, skipped + first, written, names, unnamed, found, blank_rows, marks, tail
    )
    return dialect if _may_have_footer(dialect, tail) else replace(dialect, tail=None)


def _first_lines(sample: str, hints: Hints) -> tuple[int, list[str], Syntax]:
    """How many lines to skip, those below them, and what the skipped ones say of the syntax."""
    lines = io.StringIO(sample, newline="\n").readlines()
    skipped, syntax = hints.skip_rows or 0, hints.syntax
    if told := lines and not skipped and re.fullmatch(r'"?sep=(.)"?\s*', lines[0]):
        skipped, syntax = 1, replace(syntax, delimiter=syntax.delimiter or told[1])
    elif konect := not skipped and _KONECT_HEADER.match(sample):
        skipped = konect[0].count("\n")
    return skipped, syntax.without_comments(lines[skipped:]), syntax


def _is_numbers(column: headers.Rows) -> bool:
    """Or dates. A column of only empty lines counts too."""
    cells = [row for row in column if row and row[0].strip() not in readings.MISSING]
    return all(map(headers.has_values, cells))


def _may_have_footer(dialect: Dialect, tail: Tail) -> bool:
    """The end of a file that cannot be cut is seen only once all of it has been read."""
    file = dialect.file
    if not file.can_be_cut:
        return True
    start = max(0, file.source.size - tail.size)
    chunk = b"".join(Block(file, start, file.source.size).chunks())
    chunk = chunk if start else dialect.below_header(chunk)
    return tail.without_footer(chunk)[0] != chunk


def _header_fields(table: headers.Rows) -> list[str]:
    """As wide as the rows, where only one of them ends in a delimiter."""
    fields = [field.strip() for field in table[0]] if table else []
    if len(fields) > 1 and re.match(r"[#%] (?!of )\S", fields[0]):
        fields[0] = fields[0][2:]
    width = headers.usual_width(table)
    if not any("".join(row[len(fields) :]).strip() for row in table):
        fields += [""] * (width - len(fields))
    if len(fields) == width + 1 and fields[0] in ("#", "%") and len(table) > 1:
        return fields[1:]
    return fields if any(fields[width:]) else fields[:width]
