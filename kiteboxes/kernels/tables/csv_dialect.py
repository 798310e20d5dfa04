"""How one CSV file is written: what the user said, and the rest from its first lines."""

import csv
import io
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.files import SourceFile
from kiteboxes.kernels.tables import headers
from kiteboxes.kernels.text_files import TextFile

DELIMITERS = ",;\t|"
SAMPLE_ROWS = 200
SNIFFED_CHARACTERS = 4000
_WORDS = {"\t": "tab", " ": "space", ",": "comma", ";": "semicolon"}


@dataclass(frozen=True)
class Syntax:
    """How lines are split into fields. What is empty or None is still to be detected."""

    delimiter: str = ""
    quote: str = '"'
    escape: str = ""
    comment: str = ""
    trim_left: bool | None = None
    trim_right: bool | None = None


@dataclass(frozen=True)
class Hints:
    syntax: Syntax
    encoding: str = ""
    skip_rows: int | None = None
    header: bool | None = None
    columns: Sequence[str] = ()
    units_row: bool | None = None
    totals_row: bool | None = None


@dataclass(frozen=True)
class Dialect:
    file: TextFile
    syntax: Syntax
    lines_above: int
    """The lines before the first row of data."""
    names: Sequence[str]
    unnamed: Sequence[str]
    """Columns with a blank in the header. They are left out if they are empty too."""
    notes: Sequence[str]
    totals_row: bool | None


def sniff(source: SourceFile, hints: Hints) -> Dialect:
    """The file's dialect. It has no names if the file has no rows."""
    file = TextFile.of(source, hints.encoding)
    lines = io.StringIO(file.sample(), newline="\n").readlines()
    skipped, syntax = hints.skip_rows or 0, hints.syntax
    if told := lines and not skipped and re.fullmatch(r'"?sep=(.)"?\s*', lines[0]):
        skipped, syntax = 1, replace(syntax, delimiter=syntax.delimiter or told[1])
    lines = lines[skipped:]
    if syntax.comment:
        lines = ["\n" if line.startswith(syntax.comment) else line for line in lines]
    syntax = _complete(syntax, lines)
    rows, ends = _rows(lines, syntax)
    blank = sum(1 for _ in itertools.takewhile(lambda row: not "".join(row).strip(), rows))
    start = headers.first_row(rows) if hints.skip_rows is None else blank
    table = rows[start:]
    header = hints.header
    if header is None:
        header = bool(table) and not hints.columns and headers.has_header(table)
    written = _header_fields(table) if header else [""] * headers.usual_width(table)
    names, notes = headers.column_names(hints.columns or written)
    if hints.columns and table and len(names) != len(written):
        raise KiteboxesError(
            f"`columns` has {len(names)} names, and {source.path} has {len(written)} columns."
        )
    above = [0, *ends][start]
    found = [*file.notes, _describe(syntax, len(names)), *notes]
    if start > blank:
        found.append(f"Skipped {above} line{'s' * (above > 1)} above the table (`skip_rows`).")
    if not header and hints.header is None and not hints.columns:
        found.append("The first row is data, not column names (`header`).")
    elif header and hints.header is None and not any(map(headers.has_values, table)):
        found.append("The first row is taken for column names (`header`).")
    unnamed = [] if hints.columns else [n for n, w in zip(names, written, strict=True) if not w]
    first = ends[start] if header and table else above
    if header and headers.has_units(table[1:], hints.units_row, source.path):
        first = ends[start + 1]
    return Dialect(file, syntax, skipped + first, names, unnamed, found, hints.totals_row)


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


def _rows(
    lines: Sequence[str], syntax: Syntax, strict: bool = False
) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line that each ends on. Those after a syntax error are left out."""
    spaced = syntax.delimiter == " "
    reader = csv.reader(
        (line.strip(" \r\n") + "\n" for line in lines) if spaced else lines,
        delimiter=syntax.delimiter,
        quotechar=syntax.quote or None,
        quoting=csv.QUOTE_MINIMAL if syntax.quote else csv.QUOTE_NONE,
        escapechar=syntax.escape or None,
        skipinitialspace=spaced or bool(syntax.trim_left),
        strict=strict,
    )
    rows, ends = [], []
    try:
        for row in itertools.islice(reader, SAMPLE_ROWS):
            rows.append(row)
            ends.append(reader.line_num)
    except csv.Error as error:
        if not rows and not strict:
            raise KiteboxesError(f"The first row cannot be read: {error}.") from None
    return rows, ends


def _complete(syntax: Syntax, lines: Sequence[str]) -> Syntax:
    syntax = replace(syntax, delimiter=syntax.delimiter or _delimiter(syntax, lines))
    rows = [row for row in _rows(lines, syntax)[0] if len(row) > 1]
    if syntax.trim_left is None:
        spaced = [row[1].startswith(" ") for row in rows if row[1]]
        syntax = replace(syntax, trim_left=2 * sum(spaced) > len(spaced) and spaced[0])
    if syntax.trim_right is None:
        padded = len(rows) > 1 and _is_padded(rows[0])
        syntax = replace(syntax, trim_right=padded and 2 * sum(map(_is_padded, rows)) > len(rows))
    if not syntax.escape and syntax.quote and "\\" + syntax.quote in "".join(lines):
        escaped = replace(syntax, escape="\\")
        if len(_rows(lines, escaped, strict=True)[0]) > len(_rows(lines, syntax, strict=True)[0]):
            return escaped
    return syntax


def _is_padded(row: Sequence[str]) -> bool:
    return any(field.endswith(" ") and field.strip() for field in row)


def _delimiter(syntax: Syntax, lines: Sequence[str]) -> str:
    """Of the delimiters that split most rows, the evenest. CleverCSV decides between equals."""
    evenness: dict[str, float] = {}
    text = "".join(lines)
    for delimiter in DELIMITERS + " ":
        if delimiter == " " and any(evenness.values()):
            break  # Text has spaces too, so they count only if nothing else splits the rows.
        if delimiter not in text:
            continue
        rows = _rows(lines, replace(syntax, delimiter=delimiter, trim_left=True))[0]
        widths = [len(row) for row in rows[headers.first_row(rows) :] if "".join(row).strip()]
        if widths and widths[0] > 1:
            usual = headers.usual_width(rows)
            share = widths.count(usual) / len(widths) if usual > 1 else 0
            # One word above names such as New York is the header of a single column, not a title.
            one_column = len(rows[0]) == 1 and not any(f[:1].isdigit() for row in rows for f in row)
            if delimiter != " " or (share > 0.9 and len(widths) > 1 and not one_column):
                evenness[delimiter] = share * (1 + (len(set(widths)) == 1))
    best = [delimiter for delimiter, even in evenness.items() if even == max(evenness.values())]
    if len(best) < 2:
        return best[0] if best else ","
    import clevercsv

    sample = text[:SNIFFED_CHARACTERS]
    found = clevercsv.Sniffer().sniff(sample[: sample.rfind("\n") + 1] or sample, best)
    return str(found.delimiter) if found and found.delimiter in best else best[0]


def _describe(syntax: Syntax, width: int) -> str:
    if width == 1:
        return "There is one column."
    delimiter = _WORDS.get(syntax.delimiter, repr(syntax.delimiter))
    trimmed = " Spaces around fields are ignored." * bool(syntax.trim_left or syntax.trim_right)
    escaped = f" Quotes are escaped with {syntax.escape}." * bool(syntax.escape)
    return f"The delimiter is {delimiter}.{trimmed}{escaped}"
