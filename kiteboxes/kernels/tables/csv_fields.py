"""Splitting a chunk of CSV into columns, which are named by their index.

Polars is fastest, but it pads short rows and reads `007` as 7. Where that may have happened, or
where Polars gives up, the chunk is read again as text, or by Arrow's stricter parser.
"""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from kiteboxes.kernels.compiled import Array
from kiteboxes.kernels.tables.csv_dialect import Syntax
from kiteboxes.kernels.tables.readings import EXACT_BELOW

CACHED_BYTES = 1 << 19
_LIKE_ZLIB = (b"x^", b"x\x01")
"""Polars would try to decompress text that begins so."""


class OpenQuote(Exception):
    """The chunk ends inside a quoted field."""


class BadRow(Exception):
    """Its arguments are the row's text and the cause."""


@dataclass
class Splitter:
    syntax: Syntax
    width: int
    error_handling: str
    skip_blank_rows: bool
    dropped: list[str] = field(default_factory=list)
    repaired: int = 0
    blank: int = 0

    def tidy(self, chunk: bytes) -> bytes:
        """The chunk as standard CSV: no escapes, comments or padding. Its lines stay in place."""
        syntax = self.syntax
        if syntax.escape and syntax.quote and syntax.escape.encode() in chunk:
            escape, quote = syntax.escape.encode(), syntax.quote.encode()
            pieces = chunk.split(escape * 2) if escape != quote else [chunk]
            doubled = [piece.replace(escape + quote, quote * 2) for piece in pieces]
            chunk = escape.join(doubled)
        quote_mark, gap = _literal(syntax.quote), _literal(syntax.delimiter)
        inside = f"[^{quote_mark}]*"
        quoted = f"(?:{quote_mark}{inside}{quote_mark})+" if syntax.quote else r"\z."
        changes = []
        if syntax.comment and syntax.comment.encode() in chunk:
            changes.append(f"((?:^|{gap}) *{quoted})|^{_literal(syntax.comment)}.*")
        if syntax.delimiter == " ":
            if _has_spare_spaces(chunk):
                changes.append(f"^ *({quoted})| +$|^ +|( ) *({quoted})| +( )")
        elif syntax.trim_left or syntax.trim_right:
            left, right = (" *" * bool(trim) for trim in (syntax.trim_left, syntax.trim_right))
            changes.append(f"{right}({gap}){left}({quoted})?|^{left}({quoted})?|{right}$")
        if not changes:
            return chunk
        text = pl.Series([chunk.decode()])
        for pattern in changes:
            text = text.str.replace_all(f"(?mR){pattern}", "${1}${2}${3}${4}")
        tidied: bytes = text.cast(pl.Binary).item()
        return tidied

    def split(
        self, chunk: bytes, numeric: Mapping[str, pl.DataType], markers: Mapping[str, str]
    ) -> pl.DataFrame:
        """Columns of text. The `numeric` ones may come as numbers, with their marker as null."""
        self._refuse_escapes(chunk)
        frame = None
        if numeric and not _has_coded_number(chunk, self.syntax):
            frame = self._quickly(chunk, numeric, markers)
        if frame is None:
            frame = self._quickly(chunk, {}, {})
        return (
            frame if frame is not None and self._is_regular(frame, chunk) else self._slowly(chunk)
        )

    def _quickly(
        self, chunk: bytes, numeric: Mapping[str, pl.DataType], markers: Mapping[str, str]
    ) -> pl.DataFrame | None:
        if chunk.startswith(_LIKE_ZLIB):
            return None
        try:
            frame = pl.read_csv(
                chunk,
                has_header=False,
                separator=self.syntax.delimiter,
                quote_char=self.syntax.quote or None,
                schema={name: numeric.get(name, pl.String()) for name in self._names},
                null_values={n: marker for n, marker in markers.items() if n in numeric} or None,
            )
        except pl.exceptions.PolarsError:
            return None
        floats = pl.selectors.float()
        if pl.Float64 in numeric.values():
            # NaN counts as the largest value here.
            if any(frame.select((floats.abs() >= EXACT_BELOW).any()).row(0)):
                return None
        return frame

    def _is_regular(self, frame: pl.DataFrame, chunk: bytes) -> bool:
        """Whether no row is short or blank, and no quote is left open."""
        quoted = bool(self.syntax.quote) and self.syntax.quote.encode() in chunk
        if quoted and count_bytes(chunk, self.syntax.quote) % 2:
            return False
        if self.width == 1 and frame.dtypes == [pl.String] and b" " in chunk:
            return False
        if not frame[:, -1].has_nulls():
            return True
        if frame.select(pl.all_horizontal(pl.all().is_null()).any()).item():
            return False
        delimiter, texts = self.syntax.delimiter, pl.selectors.string()
        expected = frame.height * (self.width - 1)
        if quoted and pl.String in frame.dtypes:
            expected += sum(
                frame.select(texts.str.count_matches(delimiter, literal=True).sum()).row(0)
            )
        return count_bytes(chunk, delimiter) == expected

    def _slowly(self, chunk: bytes) -> pl.DataFrame:
        import pyarrow
        from pyarrow import csv as arrow_csv

        chunk.decode()  # Names the first byte that is not UTF-8.
        misfits: dict[int, str] = {}

        def set_aside(row: Any) -> str:
            misfits[row.number - 1] = row.text
            return "skip"

        # Arrow accepts a quote that never closes. Then this last row would be swallowed.
        last = "\0" + self.syntax.delimiter * self.width
        data = chunk + b"\n" * (chunk[-1:] not in (b"\n", b"")) + last.encode()
        keeps_empty = self.width == 1 and not self.skip_blank_rows
        table = arrow_csv.read_csv(
            pyarrow.BufferReader(data),
            arrow_csv.ReadOptions(
                use_threads=False, block_size=len(data) + 1, column_names=self._names
            ),
            arrow_csv.ParseOptions(
                delimiter=self.syntax.delimiter,
                quote_char=self.syntax.quote or False,
                newlines_in_values=True,
                ignore_empty_lines=not keeps_empty,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(self._names, pyarrow.string()),
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
        if not misfits or misfits.popitem()[1] != last:
            raise OpenQuote
        frame = self._with_misfits(pl.DataFrame(table), misfits)
        if not self.skip_blank_rows:
            return frame
        blank = pl.all().is_null() | pl.all().str.contains("^ +$")
        kept = frame.filter(~pl.all_horizontal(blank))
        self.blank += frame.height - kept.height
        return kept

    def _with_misfits(self, frame: pl.DataFrame, misfits: Mapping[int, str]) -> pl.DataFrame:
        """Refuses, drops or repairs the rows with another number of fields."""
        repaired: dict[int, list[str | None]] = {}
        for number, text in misfits.items():
            if not text.replace(self.syntax.delimiter, "").strip():
                continue
            fields = self._fields(text)
            only_blanks_extra = (
                len(fields) > self.width and not "".join(fields[self.width :]).strip()
            )
            if only_blanks_extra or self.error_handling == "PERMISSIVE":
                repaired[number] = [*(f or None for f in fields), *[None] * self.width][
                    : self.width
                ]
                self.repaired += not only_blanks_extra
            elif self.error_handling == "DROPMALFORMED":
                self.dropped.append(text)
            else:
                raise BadRow(
                    text,
                    f"has {len(fields)} field{'s' * (len(fields) != 1)}, and the table has "
                    f"{self.width}. If the table was found wrongly, set `delimiter` or `skip_rows`."
                    " To drop such rows, set `error_handling` to 'DROPMALFORMED', or to "
                    "'PERMISSIVE' to pad and cut them",
                )
        if not repaired:
            return frame
        regular = np.delete(np.arange(frame.height + len(misfits)), list(misfits))
        added = pl.DataFrame(list(repaired.values()), frame.schema, orient="row")
        return pl.concat([frame, added])[np.argsort(np.r_[regular, list(repaired)])]

    def _fields(self, row: str) -> list[str]:
        if not self.syntax.quote or self.syntax.quote not in row:
            return row.split(self.syntax.delimiter)
        lines = io.StringIO(row, newline="")
        return next(csv.reader(lines, delimiter=self.syntax.delimiter, quotechar=self.syntax.quote))

    def _refuse_escapes(self, chunk: bytes) -> None:
        """Both parsers would drop the quotes of `"a \\"b\\""` without a word."""
        quote, gap = (re.escape(s.encode()) for s in (self.syntax.quote, self.syntax.delimiter))
        if quote and not self.syntax.escape and b"\\" in chunk:
            after = rb"\\%b[^%b%b\r\n]" % (quote, quote, gap)
            pattern = rb"(?m)(?:^|%b)%b[^%b\n]*%b" % (gap, quote, quote, after)
            if re.search(after, chunk) and (found := re.search(pattern, chunk)):
                cause = "has a quote after a backslash. Set `escape` to a backslash"
                raise BadRow(found[0].decode(errors="replace"), cause)

    @property
    def _names(self) -> list[str]:
        return [str(index) for index in range(self.width)]


def count_bytes(chunk: bytes, character: str) -> int:
    """Several times faster than `bytes.count`, and other threads can run meanwhile."""
    return sum(int(np.count_nonzero(piece == ord(character))) for piece in _pieces(chunk))


def _pieces(chunk: bytes, overlap: int = 0) -> Iterator[Array]:
    data = np.frombuffer(chunk, np.uint8)
    return (data[i : i + CACHED_BYTES + overlap] for i in range(0, len(data), CACHED_BYTES))


def _has_coded_number(chunk: bytes, syntax: Syntax) -> bool:
    """Whether some field may begin like `007`, `-01` or `+49`."""
    if re.match(rb"[^0-9\n]{0,3}(0[0-9]|\+)", chunk):
        return True
    opens = np.zeros(256, np.bool_)
    opens[list(f"\n{syntax.delimiter}{syntax.quote}".encode())] = True
    pads = np.zeros(256, np.bool_)
    pads[list(b" \t-")] = True
    delimiter, has_plus = ord(syntax.delimiter), b"+" in chunk
    for piece in _pieces(chunk, overlap=3):
        before, first = piece[1:-2], piece[2:-1]
        found = before <= ord("-")  # So are spaces, quotes, commas and line ends.
        if delimiter > ord("-"):
            found |= before == delimiter
        found &= (first == ord("0")) | (first == ord("+")) if has_plus else first == ord("0")
        if found.any():
            at = np.flatnonzero(found & (piece[3:] - ord("0") < 10))
            if (opens[before[at]] | (pads[before[at]] & (opens | pads)[piece[at]])).any():
                return True
    return False


def _has_spare_spaces(chunk: bytes) -> bool:
    """Whether a space is beside another, or at either end of a line."""
    if chunk[:1] == b" " or chunk[-1:] == b" ":
        return True
    for piece in _pieces(chunk, overlap=1):
        white, space = piece <= ord(" "), piece == ord(" ")
        if (white[1:] & space[:-1]).any() or (space[1:] & white[:-1]).any():
            return True
    return False


def _literal(text: str) -> str:
    return "".join(f"\\x{{{ord(character):x}}}" for character in text)
