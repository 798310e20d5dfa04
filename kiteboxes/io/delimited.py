"""Splitting lines of text into fields, for CSV, edge lists, METIS, Pajek and Matrix Market.

Every reader first tries `read_regular`, which is Polars' CSV reader. Where that gives up, the
formats with one record on each line go on with `numbered_lines` and `split_fields`. CSV cannot,
because its quotes may span lines: see `csv/fields.py`. The few lines from which a file's layout is
detected are split in Python, by `split_rows` and `split_line`.
"""

import csv
import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.byte_scans import count_codes
from kiteboxes.kernels.columns.conversion import EXACT_IN_FLOAT

DELIMITERS = ",;\t|"
"""The delimiters that are looked for in CSV files."""
BLANKS = " "
"""The separator that stands for any run of spaces and tabs."""
QUOTED = r'"(?:[^"]|"")*"'
LINE, TEXT = "line", "text"
SHOWN_CHARACTERS = 80
SAMPLE_ROWS = 200

Check = tuple[pl.Expr, str]
"""What makes a line bad, and the sentence that says so."""

_WORDS = {"\t": "tab", " ": "space", ",": "comma", ";": "semicolon"}
_LIKE_ZLIB = (b"x^", b"x\x01", b"x\xda")
"""Polars would try to decompress text that begins with these bytes."""


class BadLine(Exception):
    """`line` counts from 1, within the bytes that were being parsed."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(line, cause)
        self.line = line
        self.cause = cause


@dataclass(frozen=True)
class Syntax:
    """How the lines of a CSV file are split. What is empty or None is still to be detected."""

    delimiter: str = ""
    quote: str = '"'
    escape: str = ""
    comment: str = ""
    trim_left: bool | None = None
    trim_right: bool | None = None

    @property
    def padding(self) -> str:
        """The characters that are trimmed."""
        return " " if self.delimiter == "\t" else " \t"

    def without_comments(self, lines: Sequence[str]) -> list[str]:
        return ["\n" if self.comment and line.startswith(self.comment) else line for line in lines]

    def is_quoted(self, line: str) -> bool:
        return bool(self.quote) and line.startswith(self.quote)

    def describe(self) -> str:
        delimiter = _WORDS.get(self.delimiter, repr(self.delimiter))
        trimmed = " Spaces around fields are ignored." * bool(self.trim_left or self.trim_right)
        escaped = f" Quotes are escaped with {self.escape}." * bool(self.escape)
        return f"The delimiter is {delimiter}.{trimmed}{escaped}"


def split_rows(
    lines: Sequence[str], syntax: Syntax, strict: bool = False, most: int | None = SAMPLE_ROWS
) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line that each ends on. Those after a syntax error are left out."""
    spaced = syntax.delimiter == " "
    reader = csv.reader(
        (line.strip(" \r\n") + "\n" for line in lines) if spaced else lines,
        delimiter=syntax.delimiter,
        quotechar=syntax.quote or None,
        quoting=csv.QUOTE_MINIMAL if syntax.quote else csv.QUOTE_NONE,
        escapechar=syntax.escape.replace(syntax.quote, "") or None,
        skipinitialspace=spaced or bool(syntax.trim_left),
        strict=strict,
    )
    rows, ends = [], []
    try:
        for row in itertools.islice(reader, most):
            rows.append(row)
            ends.append(reader.line_num)
    except csv.Error as error:
        if not rows and not strict:
            raise KiteboxesError(f"A row cannot be read: {error}.") from None
    return rows, ends


def read_regular(
    chunk: bytes,
    schema: Mapping[str, pl.DataType],
    separator: str,
    quote: str = "",
    null_values: Mapping[str, str] | None = None,
) -> pl.DataFrame | None:
    """The rows, with short ones padded. None if Polars fails, or may have changed a number."""
    if chunk.startswith(_LIKE_ZLIB) or not separator.isascii():
        return None
    try:
        frame = pl.read_csv(
            chunk,
            has_header=False,
            separator=separator,
            quote_char=quote or None,
            schema=schema,
            null_values=dict(null_values) if null_values else None,
        )
    except pl.exceptions.PolarsError:
        return None
    return frame if _numbers_are_exact(frame, chunk, separator + quote) else None


def read_numbers(
    chunk: bytes, schema: Mapping[str, pl.DataType], separator: str = BLANKS
) -> pl.DataFrame | None:
    """Lines of exactly these numbers, one separator apart. None if any line is different."""
    frame = read_regular(
        chunk, schema, "\t" if separator == BLANKS and b"\t" in chunk else separator
    )
    return None if frame is None or any(column.has_nulls() for column in frame) else frame


def _numbers_are_exact(frame: pl.DataFrame, chunk: bytes, openers: str) -> bool:
    """Whether no number is NaN or rounded, and all fields like `007` are in columns of text."""
    numeric = [column for column in frame if column.dtype.is_numeric() and column.count()]
    negative = False
    for column in numeric:
        lowest: Any = column.min()
        negative |= lowest < 0
        if column.dtype.is_float() and not (
            -EXACT_IN_FLOAT < lowest <= cast(float, column.nan_max()) < EXACT_IN_FLOAT
        ):
            return False
    codes = count_codes(chunk, openers, negative) if numeric else 0
    for text in (column for column in frame if column.dtype == pl.String):
        for sign in "0+":
            if codes:
                codes -= int(((text >= f"{sign}0") & (text < f"{sign}:")).sum())
    return not codes


def decode_lines(chunk: bytes) -> str:
    """The text, with line feeds between its lines."""
    try:
        text = chunk.decode().replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        line = chunk.count(b"\n", 0, error.start) + 1
        raise BadLine(
            line, "It is not UTF-8. Set `encoding`, for example to 'windows-1252'."
        ) from None
    if (at := text.find("\0")) >= 0:
        line = text.count("\n", 0, at) + 1
        raise BadLine(line, "It holds a zero byte, so the file may be damaged.")
    return text.removesuffix("\n")


def numbered_lines(text: str, padding: str = " \t") -> pl.DataFrame:
    """The LINE number of each line, and its TEXT without the padding at its ends."""
    lines = pl.Series(TEXT, [text]).str.split("\n").explode().str.strip_chars(padding)
    return lines.to_frame().with_row_index(LINE, 1).cast({LINE: pl.Int64})


def split_fields(separator: str, text: str) -> pl.Expr:
    """The fields of the `numbered_lines` of that text, unquoted, with null for an empty one."""
    line, field = pl.col(TEXT), pl.element()
    if '"' in text:
        bare = field.str.head(-1).str.strip_chars(" \t")
        unquoted = bare.str.extract(r'^"(.*)"$').str.replace_all('""', '"', literal=True)
        fields = (line + separator).str.extract_all(_field_pattern(separator))
        return fields.list.eval(pl.coalesce(unquoted, bare).replace("", None))
    if separator == BLANKS:
        spaced = line.str.replace_all("\t", " ", literal=True) if "\t" in text else line
        return spaced.str.split(" ").list.filter(field != "")
    return line.str.split(separator).list.eval(field.str.strip_chars(" \t").replace("", None))


def split_line(line: str, separator: str) -> list[str]:
    """Like `split_fields`, for one line."""
    fields = re.findall(_field_pattern(separator), line + separator)
    return [field[:-1].strip().strip('"') for field in fields]


def _field_pattern(separator: str) -> str:
    """Matches one field, which may be quoted, and the separator after it."""
    if separator == BLANKS:
        return rf"(?:{QUOTED}|[^ \t]+)[ \t]"
    return rf"(?: *{QUOTED} *|[^{literal(separator)}]*){literal(separator)}"


def refuse_lines(lines: pl.DataFrame, *checks: Check) -> None:
    """Raises for the first of the `numbered_lines` that any check finds bad."""
    cause = pl.coalesce(pl.when(is_bad).then(pl.lit(cause)) for is_bad, cause in checks)
    bad = lines.select(LINE, TEXT, cause=cause).drop_nulls("cause")
    for line, text, found in bad.head(1).rows():
        raise BadLine(line, f"Cannot read {shown(text)}. {found}")


def shown(line: str) -> str:
    """For a message: in quotes, and cut if it is long."""
    return repr(line if len(line) <= SHOWN_CHARACTERS else line[:SHOWN_CHARACTERS] + "...")


def literal(text: str) -> str:
    """A pattern that matches the text, in both Python and Polars, also within brackets."""
    return "".join(f"\\U{ord(character):08x}" for character in text)
