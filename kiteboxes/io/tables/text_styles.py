"""How an existing text file is written, so that further rows can be written the same way."""

import codecs
import contextlib
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.delimited import DELIMITERS, Syntax, split_rows
from kiteboxes.io.tables.footers import TAIL_BYTES, Footer
from kiteboxes.io.text_files import detect_encoding

BLOCK_BYTES = 1 << 20
SAMPLE_ROWS = 1000


@dataclass(frozen=True)
class TextStyle:
    encoding: str = "utf-8"
    has_byte_order_mark: bool = False
    line_end: str = "\n"
    ends_in_mid_line: bool = False
    head: str = ""
    """The first lines."""
    tail: str = ""
    """The last lines. The first of them may be cut."""

    @classmethod
    def of(cls, file: IO[bytes]) -> "TextStyle":
        """It may read all of the file, since the first letter beyond ASCII may come late."""
        first = file.read(BLOCK_BYTES)
        file.seek(0)
        encoding = codecs.lookup(detect_encoding(b"", file)).name.removesuffix("-sig")
        if encoding in ("utf-16", "utf-32"):  # These codecs would write a second byte order mark.
            encoding += "-le" if first.startswith(codecs.BOM_LE) else "-be"
        file.seek(max(0, file.seek(0, io.SEEK_END) - TAIL_BYTES))
        last, text = file.read(), first.decode(encoding, "replace")
        head = text.removeprefix("\ufeff")
        if len(first) == BLOCK_BYTES:
            head = head[: head.rfind("\n") + 1] or head
        if "\0" in head:
            raise KiteboxesError(
                "The file is not text in a known encoding, so nothing is appended."
            )
        line_end = re.search(r"\r*\n|\r", re.sub('"[^"]*"', "", head))
        is_ended = not head or last.endswith(("\n".encode(encoding), "\r".encode(encoding)))
        end, tail = line_end[0] if line_end else "\n", last.decode(encoding, "replace")
        return cls(encoding, head != text, end, not is_ended, head, tail)

    def ends_in_notes(self, syntax: Syntax, width: int) -> bool:
        with contextlib.suppress(KiteboxesError):  # Doubtful last rows may be data.
            rows = split_rows(self.tail.splitlines(), syntax, most=None)[0]
            return bool(Footer(totals=False).find(rows, width, "")[1])
        return False

    def encode(self, text: str) -> bytes:
        try:
            return text.encode(self.encoding)
        except UnicodeEncodeError as error:
            raise KiteboxesError(
                f"The file is in {self.encoding}, which has no {text[error.start]!r}. Save it as "
                "UTF-8 first, or export to a new file."
            ) from None


@dataclass(frozen=True)
class CsvLayout:
    delimiter: str
    has_header: bool
    sample: pl.DataFrame
    """The first rows as text, with the table's columns in the file's order."""

    @classmethod
    def of(
        cls, head: str, names: Sequence[str], delimiter: str, quote: str, needs_header: bool
    ) -> "CsvLayout":
        """The delimiter is the one that splits the first line into the table's columns."""
        lines = re.findall(r".+\n?", re.sub(r"\r+\n?", "\n", head))
        splits = {
            candidate: split_rows(lines, Syntax(candidate, quote), most=SAMPLE_ROWS)[0]
            for candidate in dict.fromkeys(delimiter + DELIMITERS)
        }
        for has_header in [True] if needs_header else [True, False]:
            for candidate, (first, *rest) in splits.items():
                order = [name if name in names else name.strip() for name in first]
                if sorted(order) == sorted(names) if has_header else len(first) == len(names):
                    data = rest if has_header else [first, *rest]
                    rows = [row for row in data if len(row) == len(names)]
                    schema = dict.fromkeys(order if has_header else names, pl.String)
                    return cls(candidate, has_header, pl.DataFrame(rows, schema, orient="row"))
        first = max((rows[0] for rows in splits.values()), key=len)
        raise KiteboxesError(f"The file begins with {first}, and the table has {list(names)}.")

    def has_decimal_commas(self, fractional: Sequence[str]) -> bool:
        if not fractional:
            return False
        values = pl.concat([self.sample[name] for name in fractional]).str.strip_chars()
        commas = values.filter(values.str.contains(r"^-?[0-9.]+,[0-9]+$"))
        if len(commas) and commas.str.contains(r"^-?[1-9][0-9]{0,2},[0-9]{3}$").all():
            raise KiteboxesError(
                f"The file has numbers such as {commas[0]}, whose comma may mark decimals or "
                "thousands, so nothing is appended. Export to a new file."
            )
        return bool(len(commas))

    def require_same_dates(self, name: str, format: str, parameter: str) -> None:
        """Refuses to add a second format of dates, with which the column could not be read."""
        values = self.sample[name].str.strip_chars()
        values = values.filter(values.str.contains("[0-9]"))
        if format:
            moment = pl.Series([0], dtype=pl.Datetime("us", "UTC"))
            if not _parses(moment.dt.to_string(format.replace("%#z", "%:z")), format).all():
                return  # It leaves out too much to be read, as %H does.
            fits = _parses(values, format)
        else:
            fits = values.str.contains("^[0-9]{4}-[0-9]{2}-[0-9]{2}")
        if not fits.all():
            raise KiteboxesError(
                f"In the file, column {name!r} has values such as {values.filter(~fits)[0]!r}. Set "
                f"`{parameter}` to their format."
            )


def _parses(text: pl.Series, format: str) -> pl.Series:
    try:
        return text.str.to_datetime(format, strict=False).is_not_null()
    except pl.exceptions.PolarsError:
        return pl.Series([False] * len(text))
