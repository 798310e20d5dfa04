"""Making the lines of a text file from columns, and taking them apart again."""

from collections.abc import Iterator, Mapping

import polars as pl

from kiteboxes.errors import KiteboxesError

Lines = Iterator[str | pl.Series]
"""What a writer yields: single lines, and columns of them."""
Piece = str | pl.Series

CONTROLS = "".join(map(chr, range(32)))


def joined(*pieces: Piece) -> pl.Series:
    """The pieces side by side. Null wherever one of them is."""
    columns = {str(i): piece for i, piece in enumerate(pieces) if isinstance(piece, pl.Series)}
    parts = (pl.col(str(i)) if str(i) in columns else pl.lit(p) for i, p in enumerate(pieces))
    return (
        pl.LazyFrame(columns).select(pl.concat_str(parts)).collect(engine="streaming").to_series()
    )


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


def numbered_lines(content: bytes) -> pl.DataFrame:
    """The `number` and the trimmed `text` of each line that is not a `%` comment."""
    lines = pl.scan_lines(content, name="text").with_row_index("number", 1)
    trimmed = lines.with_columns(pl.col("text").str.strip_chars())
    return trimmed.filter(~pl.col("text").str.starts_with("%")).collect(engine="streaming")


def plain_numbers(
    chunk: bytes, schema: Mapping[str, pl.DataType], skip: int = 0
) -> pl.DataFrame | None:
    """Lines of exactly these numbers, one space apart. None if any line is written otherwise."""
    try:
        frame = pl.read_csv(
            chunk, has_header=False, separator=" ", quote_char=None, schema=schema, skip_lines=skip
        )
    except pl.exceptions.PolarsError:
        return None
    return None if any(column.has_nulls() for column in frame) else frame


def require_lines(lines: pl.DataFrame, valid: pl.Expr | pl.Series, expected: str) -> None:
    """Raises for the first of `numbered_lines` that is not valid."""
    invalid = lines.lazy().filter(~valid).select("number", "text").head(1)
    for number, text in invalid.collect(engine="streaming").rows():
        raise KiteboxesError(f"Line {number:,} is {text!r:.60}, but it should be {expected}.")
