"""The columns and types that the files of one import share."""

from collections.abc import Callable, Sequence

import polars as pl

from kiteboxes.errors import KiteboxesError, no_such
from kiteboxes.kernels.columns.dtypes import cast_exactly, common_dtype
from kiteboxes.metagraph import DType
from kiteboxes.runtime.memory_limits import bytes_of
from kiteboxes.runtime.placement import expect, frugal


def plain_type(dtype: pl.DataType) -> pl.DataType:
    """The type that boxes work with: text for categories, and lists for arrays."""

    def plain(leaf: pl.DataType) -> pl.DataType:
        if leaf == pl.Object:
            raise KiteboxesError("A column of Python objects cannot be imported. Make it text.")
        return pl.String() if leaf in (pl.Categorical, pl.Enum, pl.Null) else leaf

    return map_leaves(dtype, plain)


def map_leaves(dtype: pl.DataType, change: Callable[[pl.DataType], pl.DataType]) -> pl.DataType:
    if isinstance(dtype, pl.List | pl.Array):
        return pl.List(map_leaves(instance(dtype.inner), change))
    if isinstance(dtype, pl.Struct):
        return pl.Struct({f.name: map_leaves(instance(f.dtype), change) for f in dtype.fields})
    return change(dtype)


def common_columns(
    sources: Sequence[str], names: Sequence[Sequence[str]], wanted: Sequence[str]
) -> tuple[list[str], list[str]]:
    """The columns of files that are read as one table, and notes on those that some lack.

    Unless columns are `wanted`, one file must have them all, or a column may have been renamed.
    """
    every = list(dict.fromkeys(name for own in names for name in own))
    sets = {source: set(own) for source, own in zip(sources, names, strict=True)}
    widest = max(sets, key=lambda source: len(sets[source]))
    for source, own in sets.items():
        if not wanted and (extra := own - sets[widest]):
            raise KiteboxesError(
                f"{source} and {widest} have different columns: only the first has "
                f"{min(extra)!r}, and only the second {min(sets[widest] - own)!r}. Name the "
                "columns to read in `imported_columns`, or import the files separately."
            )
    columns, notes = list(require_columns(wanted, every)), []
    for name in columns:
        if lacking := [source for source, own in sets.items() if name not in own]:
            notes.append(
                f"{name!r} is undefined in the rows of {len(lacking):,} of the {len(sets):,} "
                f"files, which lack that column, such as {lacking[0]}."
            )
    return columns, notes


def common_schema(sources: Sequence[str], schemas: Sequence[pl.Schema]) -> pl.Schema:
    """Each column of any source, in the plain type that holds the values of all."""
    common = {}
    for name in dict.fromkeys(name for schema in schemas for name in schema):
        typed = zip(sources, (schema.get(name, pl.Null()) for schema in schemas), strict=True)
        types = {dtype: source for source, dtype in typed if dtype != pl.Null}
        if (dtype := common_dtype(types)) is None:
            listed = " and ".join(f"{dtype} in {source}" for dtype, source in types.items())
            raise KiteboxesError(f"Column {name!r} is {listed}. Import them separately.")
        common[name] = plain_type(dtype)
    return pl.Schema(common)


def require_columns(wanted: Sequence[str], names: Sequence[str]) -> Sequence[str]:
    """The wanted columns, or all if none is named."""
    for name in wanted:
        if name not in names:
            raise no_such("column", name, names)
    return list(dict.fromkeys(wanted)) or names


def only(scan: pl.LazyFrame, wanted: Sequence[str]) -> pl.LazyFrame:
    """The wanted columns. It selects by position, since Polars takes `^a$` for a pattern."""
    names = scan.collect_schema().names()
    return scan.select(pl.nth([names.index(name) for name in require_columns(wanted, names)]))


@frugal
def schema_of(frame: pl.DataFrame) -> pl.Schema:
    return frame.schema


@frugal
def conform(frame: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """Those columns, in that order and of those types. No value changes. Absent ones are null."""
    columns, present = [], set(frame.columns)
    for name, dtype in schema.items():
        column = frame[name] if name in present else pl.Series(name).clear(frame.height)
        if column.dtype != dtype:
            expect(memory=3 * bytes_of(column) + 32 * len(column))
        is_plain = plain_type(column.dtype) == dtype
        columns.append(column.cast(dtype) if is_plain else cast_exactly(column, dtype, name))
    return pl.DataFrame(columns) if columns else frame


def instance(dtype: DType) -> pl.DataType:
    return dtype if isinstance(dtype, pl.DataType) else dtype()
