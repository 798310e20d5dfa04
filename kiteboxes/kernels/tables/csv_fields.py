"""Splitting a chunk of CSV into columns, which are named by their index.

Polars is fastest, but it pads short rows and reads `007` as 7. Where that may have happened, or
where Polars gives up, the chunk is read again as text, or by Arrow's stricter parser.
"""

import csv
import io
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np
import polars as pl

from kiteboxes.kernels.byte_scans import count_bytes, count_codes, has_spare_spaces
from kiteboxes.kernels.tables.csv_dialect import Syntax
from kiteboxes.kernels.tables.readings import EXACT_BELOW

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
            if has_spare_spaces(chunk):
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
        frame = self._quickly(chunk, numeric, markers) if numeric else None
        if frame is not None and not self._numbers_are_exact(frame, chunk):
            frame = None
        if frame is None or pl.String in frame.dtypes:
            self._refuse_escapes(chunk)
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
            return pl.read_csv(
                chunk,
                has_header=False,
                separator=self.syntax.delimiter,
                quote_char=self.syntax.quote or None,
                schema={name: numeric.get(name, pl.String()) for name in self._names},
                null_values={n: marker for n, marker in markers.items() if n in numeric} or None,
            )
        except pl.exceptions.PolarsError:
            return None

    def _numbers_are_exact(self, frame: pl.DataFrame, chunk: bytes) -> bool:
        """Whether none was NaN or rounded, and all fields like `007` are in columns of text."""
        negative = False
        for column in (c for c in frame if c.dtype.is_numeric() and c.count()):
            lowest: Any = column.min()
            negative |= lowest < 0
            if column.dtype.is_float() and not (
                -EXACT_BELOW < lowest <= cast(float, column.nan_max()) < EXACT_BELOW
            ):
                return False
        coded = count_codes(chunk, self.syntax.delimiter + self.syntax.quote, negative)
        for text in (column for column in frame if column.dtype == pl.String):
            for sign in "0+":
                if coded:
                    coded -= int(((text >= f"{sign}0") & (text < f"{sign}:")).sum())
        return not coded

    def _is_regular(self, frame: pl.DataFrame, chunk: bytes) -> bool:
        """Whether no row is short or blank, and no quote is left open."""
        quote = self.syntax.quote.encode()
        # Polars notices an open quote, unless the last field ends in a doubled one.
        if quote and quote in chunk[-3:] and count_bytes(chunk, self.syntax.quote) % 2:
            return False
        if self.width == 1 and frame.dtypes == [pl.String] and b" " in chunk:
            return False
        if not frame[:, -1].has_nulls():
            return True
        may_be_blank = all(column.has_nulls() for column in frame)
        if may_be_blank and frame.select(pl.all_horizontal(pl.all().is_null()).any()).item():
            return False
        delimiter = self.syntax.delimiter
        expected = frame.height * (self.width - 1)
        for text in frame.select(pl.selectors.string()) if quote and quote in chunk else ():
            expected += count_bytes(text.alias("").str.join().cast(pl.Binary).item(), delimiter)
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


def _literal(text: str) -> str:
    return "".join(f"\\x{{{ord(character):x}}}" for character in text)
