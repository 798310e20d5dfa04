"""How one CSV file is laid out: what the user said, and the rest from its first and last lines."""

import io
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from kiteboxes.errors import KiteboxesError
from kiteboxes.io import line_ends
from kiteboxes.io.csv.syntax import (
    complete,
    has_row_names,
    refuse_late_padding,
    refuse_lists_below_a_name,
)
from kiteboxes.io.delimited import Syntax, split_rows
from kiteboxes.io.files import SourceFile
from kiteboxes.io.tables import headers, type_inference
from kiteboxes.io.tables.footers import TAIL_BYTES, Footer
from kiteboxes.io.text_files import SAMPLE_BYTES, Block, TextFile

LONG_SAMPLE_BYTES = 8 << 20
_KONECT_HEADER = re.compile(r"% (a?sym|bip) \w+\s*\n(%( +\d+)+\s*\n)?")


@dataclass(frozen=True)
class Hints:
    """What the user said about the layout. What is empty or None is detected."""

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
    """The fields of the header as they are written. Without a header, they are empty."""
    names: Sequence[str]
    named: Sequence[str]
    """The columns whose name is not made up. The others are left out if they are empty."""
    notes: Sequence[str]
    skips_blank_rows: bool
    ambiguous_marks: str
    footer: Footer
    tail_bytes: int
    """How much of the file's end is searched for a footer."""
    ignores_empty_lines: bool
    """Whether empty lines at the very end count as part of the footer."""
    doubts_padding: bool
    """Whether spaces after delimiters are kept only because the first rows have none."""
    may_have_footer: bool = True
    """If so, the file must be read as one block."""

    def below_header(self, chunk: bytes) -> bytes:
        lines = io.BytesIO(chunk)
        for _ in range(self.lines_above):
            line_ends.read_line(lines)
        return chunk[lines.tell() :]

    def without_footer(self, chunk: bytes) -> tuple[bytes, list[str]]:
        """The last chunk of the file, and notes on what was left out."""
        path = self.file.source.path
        before = max(0, len(chunk) - self.tail_bytes)
        start = line_ends.last_start(chunk[max(0, before - self.tail_bytes) : before])
        start += max(0, before - self.tail_bytes)
        written = line_ends.lines_of(chunk[start:])
        lines = [line.rstrip(b"\r\n").decode(errors="replace") + "\n" for line in written]
        rows, ends = split_rows(self.syntax.without_comments(lines), self.syntax, most=None)
        if not rows or ends[-1] < len(lines):  # The reader will say what is wrong.
            return chunk, []
        count, notes = self.footer.find(rows, len(self.names), path)
        kept = [0, *ends][count]
        if self.doubts_padding:
            refuse_late_padding(self.syntax, lines[:kept], path)
        if self.ignores_empty_lines:
            kept -= sum(1 for _ in itertools.takewhile(str.isspace, reversed(lines[:kept])))
        return chunk[: start + sum(map(len, written[:kept]))], notes


def sniff(source: SourceFile, hints: Hints) -> Dialect:
    """The file's dialect. It has no names if the file has no rows."""
    file = TextFile.of(source, hints.encoding)
    skipped, lines, syntax = _first_lines(file, hints)
    syntax = complete(syntax, lines, source.path)
    rows, ends = split_rows(lines, syntax)
    if has_row_names(syntax, lines, rows):
        rows[0].insert(0, "")
    blank = sum(1 for _ in itertools.takewhile(lambda row: not "".join(row).strip(), rows))
    start = headers.first_row(rows) if hints.skip_rows is None else blank
    if blank + 1 == start < len(rows) and not hints.syntax.delimiter:
        refuse_lists_below_a_name(syntax, rows[blank:], source.path)
    table, above = rows[start:], [0, *ends][start]
    header, written, names, notes = _header(table, hints, source.path)
    found = [*file.notes, "There is one column." if len(names) == 1 else syntax.describe()]
    if start > blank:
        found.append(f"Skipped {above} line{'s' * (above > 1)} above the table (`skip_rows`).")
    units = header and headers.has_units(table, hints.units_row, source.path)
    body, first = table[header + units :], [0, *ends][min(start + header + units, len(ends))]

    # Programs write a missing value of a single column as an empty line, and people leave such
    # lines between names and at the end. But people do not put each line in quotes.
    single, skips = len(names) == 1, hints.skip_blank_rows
    is_quoted = bool(table) and syntax.is_quoted(lines[above])
    every_line_counts = single and (is_quoted if skips is None else not skips)
    if skips is None:
        skips = not (every_line_counts or (single and headers.is_numbers(body)))
    if every_line_counts and not header and start == blank:
        first = 0

    size = TAIL_BYTES + (3 + (hints.footer.rows or 0)) * max(map(len, lines), default=0)
    dialect = Dialect(
        file=file,
        syntax=syntax,
        lines_above=skipped + first,
        header=written,
        names=names,
        named=names if hints.columns else list(itertools.compress(names, written)),
        notes=found + notes,
        skips_blank_rows=skips,
        ambiguous_marks=type_inference.ambiguous_marks(body, syntax.delimiter),
        footer=hints.footer,
        tail_bytes=size,
        ignores_empty_lines=single and not every_line_counts,
        doubts_padding=hints.syntax.trim_left is None and not syntax.trim_left,
    )
    return replace(dialect, may_have_footer=_may_have_footer(dialect))


def _header(
    table: headers.Rows, hints: Hints, path: str
) -> tuple[bool, list[str], list[str], list[str]]:
    """Whether there is a header, its fields, the names of the columns, and notes."""
    header = hints.header
    if header is None:
        header = bool(table) and not hints.columns and headers.has_header(table, path)
    written = _header_fields(table) if header else [""] * headers.usual_width(table)
    names, notes = headers.column_names(hints.columns or written)
    if hints.columns and table and len(names) not in (len(written), headers.usual_width(table)):
        raise KiteboxesError(
            f"`columns` has {len(names)} names, and {path} has {len(written)} columns."
        )
    if not header and hints.header is None and not hints.columns:
        notes.append("The first row is data, not column names (`header`).")
    elif header and hints.header is None and not any(map(headers.has_values, table)):
        notes.append("The first row is taken for column names (`header`).")
    return header, written, names, notes


def _first_lines(
    file: TextFile, hints: Hints, size: int = SAMPLE_BYTES
) -> tuple[int, list[str], Syntax]:
    """How many lines to skip, those below them, and what the skipped ones say of the syntax."""
    sample = file.sample(size)
    lines = io.StringIO(sample, newline="\n").readlines()
    skipped, syntax = hints.skip_rows or 0, hints.syntax
    if told := lines and not skipped and re.fullmatch(r'"?sep=(.)"?\s*', lines[0]):
        skipped, syntax = 1, replace(syntax, delimiter=syntax.delimiter or told[1])
    elif konect := not skipped and _KONECT_HEADER.match(sample):
        skipped = konect[0].count("\n")
    while syntax.comment and skipped < len(lines) and lines[skipped].startswith(syntax.comment):
        skipped += 1
    if 2 * skipped > len(lines) and size < LONG_SAMPLE_BYTES:  # Too little of the table is in it.
        return _first_lines(file, hints, LONG_SAMPLE_BYTES)
    return skipped, syntax.without_comments(lines[skipped:]), syntax


def _may_have_footer(dialect: Dialect) -> bool:
    """The end of a file that cannot be cut is seen only once all of it has been read."""
    file = dialect.file
    if not file.can_be_cut:
        return True
    start = max(0, file.source.size - dialect.tail_bytes)
    chunk = b"".join(Block(file, start, file.source.size).chunks())
    chunk = chunk if start else dialect.below_header(chunk)
    return dialect.without_footer(chunk)[0] != chunk


def _header_fields(table: headers.Rows) -> list[str]:
    """The header, made as wide as the rows if only it or only they end in a delimiter."""
    fields = [field.strip() for field in table[0]] if table else []
    if len(fields) > 1 and re.match(r"[#%] (?!of )\S", fields[0]):
        fields[0] = fields[0][2:]
    width = headers.usual_width(table)
    if not any("".join(row[len(fields) :]).strip() for row in table):
        fields += [""] * (width - len(fields))
    if len(fields) == width + 1 and fields[0] in ("#", "%") and len(table) > 1:
        return fields[1:]
    return fields if any(fields[width:]) else fields[:width]
