"""Making the lines of a text file from columns, and taking them apart again."""

from collections.abc import Iterator

import polars as pl

from kiteboxes.errors import KiteboxesError

Lines = Iterator[str | pl.Series]
"""What a writer yields: single lines, and columns of them."""
Piece = str | pl.Series

CONTROLS = "".join(map(chr, range(32)))


def joined(*pieces: Piece) -> pl.Series:
    """The pieces side by side. Null wherever one of them is."""
    return pl.select(pl.concat_str(map(pl.lit, pieces))).to_series()


def optional(*pieces: Piece) -> pl.Series:
    """Like `joined`, but empty wherever one of the pieces is null."""
    return joined(*pieces).fill_null("")


def with_references(text: pl.Series, characters: str) -> pl.Series:
    """The text with each of those characters written like `&#34;`."""
    return text.str.replace_many({c: f"&#{ord(c)};" for c in characters})


def number_text(numbers: pl.Series, *, infinity: str, nan: str) -> pl.Series:
    """The shortest text that reads back as the same number. A float always has a point."""
    text = numbers.cast(pl.String)
    if not numbers.dtype.is_float():
        return text
    return text.str.replace(r"^(-?\d+)e", "${1}.0e").str.replace_many({"inf": infinity, "NaN": nan})


def numbered_lines(text: str) -> pl.DataFrame:
    """The `number` and the trimmed `text` of each line that is not a `%` comment."""
    lines = pl.Series([text.removesuffix("\n")]).str.split("\n").explode().str.strip_chars()
    frame = pl.DataFrame({"text": lines}).with_row_index("number", 1)
    return frame.filter(~pl.col("text").str.starts_with("%"))


def require_lines(lines: pl.DataFrame, valid: pl.Expr | pl.Series, expected: str) -> None:
    """Raises for the first of `numbered_lines` that is not valid."""
    for number, text in lines.filter(~valid).select("number", "text").head(1).rows():
        raise KiteboxesError(f"Line {number:,} is {text!r:.60}, but it should be {expected}.")
