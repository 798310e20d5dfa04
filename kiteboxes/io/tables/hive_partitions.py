"""The columns that folders named like `year=2024` stand for, as Hive and Spark write them."""

import urllib.parse
from collections.abc import Mapping, Sequence

import polars as pl

from kiteboxes.errors import KiteboxesError

NULL = "__HIVE_DEFAULT_PARTITION__"


def partition_values(folders: Sequence[Sequence[str]]) -> list[dict[str, pl.Series]]:
    """For each file's folders, the one value of each column. Its type fits all the files."""
    written = [dict(_pair(folder) for folder in own if "=" in folder[1:]) for own in folders]
    columns = {
        name: _typed(pl.Series([own.get(name) for own in written]).replace(NULL, None))
        for name in dict.fromkeys(name for own in written for name in own)
    }
    return [{name: columns[name][i : i + 1] for name in own} for i, own in enumerate(written)]


def _pair(folder: str) -> tuple[str, str]:
    name, _, value = folder.partition("=")
    return urllib.parse.unquote(name), urllib.parse.unquote(value)


def _typed(text: pl.Series) -> pl.Series:
    """`01` is 1, as for PyArrow, unless another folder has `1`. Other types keep their spelling."""
    integers = text.cast(pl.Int64, strict=False)
    if integers.count() == text.count() > 0 and integers.n_unique() == text.n_unique():
        return integers
    for typed in (
        text.str.to_date("%Y-%m-%d", strict=False),
        text.cast(pl.Float64, strict=False),
        text == "true",
    ):
        if text.count() and typed.cast(pl.String).equals(text):
            return typed
    return text


def with_partitions(
    columns: Mapping[str, pl.Series], values: Mapping[str, pl.Series], rows: int, path: str
) -> dict[str, pl.Series]:
    """A file may hold such a column too, as those of Polars do. Then the two must agree."""
    for name in values.keys() & columns.keys():
        own, value = columns[name], values[name]
        if own.dtype.is_integer() or own.dtype == value.dtype:
            for other in own.filter(own.ne_missing(value.cast(own.dtype, strict=False))).head(1):
                raise KiteboxesError(
                    f"{path} has {other!r} in its column {name!r}, but its folder says "
                    f"{value[0]!r}. To read the file's own values, import that folder itself."
                )
    return {name: value.new_from_index(0, rows) for name, value in values.items()} | dict(columns)
