"""The SQL functions that are not plain Polars expressions."""

from typing import Literal

import polars as pl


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
