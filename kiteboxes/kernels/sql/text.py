"""Checks for SQL's text functions, and for functions whose result can outgrow their input."""

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.runtime.memory_limits import require_memory

COPIES_WHILE_BUILDING = 3


def valid_patterns(patterns: pl.Series) -> pl.Series:
    """The regular expressions, or an error that shows an invalid one."""
    distinct = patterns.drop_nulls().unique(maintain_order=True)
    matches = distinct.str.head(0).str.contains(pl.lit(distinct), strict=False)
    for pattern in distinct.filter(matches.is_null()).head(1):
        try:
            pl.Series([""]).str.contains(pattern)
        except pl.exceptions.ComputeError as error:
            cause = str(error).partition("\n\nThis error")[0].strip().rpartition("error: ")[2]
            raise KiteboxesError(
                f"The regular expression {pattern[:200]!r} is not valid: {cause.rstrip('.')}."
            ) from None
    return patterns


def replacements(texts: pl.Series, groups: tuple[str, ...]) -> pl.Series:
    """Java's replacement texts in the form that Polars takes. `groups` has the groups' names.

    In Java `$1_` is group 1 and an underscore, and `$12` is group 12 only if there is one.
    """
    numbers = [str(number) for number in range(len(groups), -1, -1)]
    reference = "|".join([*numbers, *(rf"\{{{pl.escape_regex(name)}\}}" for name in groups)])
    pieces = texts.str.extract_all(rf"(?s)\\.|\$(?:{reference})|[^\\$]+|.")
    piece = pl.element()
    for text in texts.filter(pieces.list.eval(piece.is_in(["$", "\\"])).list.any()).head(1):
        raise KiteboxesError(
            f"The replacement {text[:200]!r} has a $ that names none of the pattern's "
            rf"{len(groups)} groups, or ends in a backslash. For a dollar sign, write '\\$'."
        )
    translated = (
        pl.when(piece.str.starts_with("$"))
        .then("${" + piece.str.strip_chars("${}") + "}")
        .otherwise(piece.str.strip_prefix("\\").str.replace("$", "$$", literal=True))
    )
    return pieces.list.eval(translated).list.join("")


def decoded(data: pl.Series) -> pl.Series:
    try:
        return data.cast(pl.String)
    except pl.exceptions.ComputeError:
        raise KiteboxesError("Binary data that is not UTF-8 cannot be made text.") from None


def with_room(column: pl.Series, sizes: pl.Series, what: str) -> pl.Series:
    """The column, or an error if results with these sizes in bytes could not fit."""
    require_memory(COPIES_WHILE_BUILDING * float(sizes.sum()), what)
    return column
