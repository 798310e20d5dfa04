"""The query functions that are not plain Polars expressions, and checks of their arguments."""

from typing import Literal

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.runtime.memory_limits import require_memory
from kiteboxes.runtime.placement import COPIES


def geodistance(*coordinates: pl.Series) -> pl.Series:
    """Metres between (lat1, lon1) and (lat2, lon2) on the WGS84 ellipsoid."""
    from pyproj import Geod

    lat1, lon1, lat2, lon2 = (column.to_numpy() for column in coordinates)
    *_, metres = Geod(ellps="WGS84").inv(lon1, lat1, lon2, lat2)
    return pl.Series(metres, dtype=pl.Float64).fill_nan(None)


def elements_in(first: pl.Series, second: pl.Series, present: bool) -> pl.Series:
    """The elements of each first list that are in the second, or are not, in order.

    Repeats stay. The set operations of Polars do not keep the order.
    """
    lists = pl.LazyFrame({"first": first, "second": second}).with_row_index()
    ours, theirs = (
        lists.select("index", item=name).explode("item", empty_as_null=False, keep_nulls=False)
        for name in ("first", "second")
    )
    how: Literal["semi", "anti"] = "semi" if present else "anti"
    kept = ours.join(theirs, ["index", "item"], how, nulls_equal=True, maintain_order="left")
    found = lists.join(kept.group_by("index").agg("item"), "index", "left", maintain_order="left")
    defined = pl.col("first").is_not_null() & pl.col("second").is_not_null()
    result = found.select(pl.when(defined).then(pl.col("item").fill_null([])))
    return result.collect(engine="in-memory").to_series()


def window(call: str, frame: pl.DataFrame) -> pl.Series:
    """A window function in Polars' own SQL. The column `position` numbers the frame's rows."""
    numbered = frame.with_row_index("position")
    context = pl.SQLContext(frame=numbered, allow_file_reads=False, allow_file_writes=False)
    rows = context.execute(f"select position, {call} as value from frame").collect()
    return (rows if rows["position"].is_sorted() else rows.sort("position"))["value"]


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
    require_memory(COPIES * float(sizes.sum()), what)
    return column
