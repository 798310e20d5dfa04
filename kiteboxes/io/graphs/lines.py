"""Making the lines of a text file from columns."""

from collections.abc import Iterator

import polars as pl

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
