"""Column types as they come in from other tools, and as they go out to simpler formats."""

from collections.abc import Callable, Sequence

import polars as pl

from kiteboxes.errors import KiteboxesError, no_such
from kiteboxes.kernels.tables.headers import require_same_columns
from kiteboxes.metagraph import DType


def plain_type(dtype: pl.DataType) -> pl.DataType:
    """The type that boxes work with: text for categories, and lists for arrays."""

    def plain(leaf: pl.DataType) -> pl.DataType:
        if leaf == pl.Object:
            raise KiteboxesError("A column of Python objects cannot be imported. Make it text.")
        return pl.String() if leaf in (pl.Categorical, pl.Enum, pl.Null) else leaf

    return map_leaves(dtype, plain)


def map_leaves(dtype: pl.DataType, change: Callable[[pl.DataType], pl.DataType]) -> pl.DataType:
    if isinstance(dtype, pl.List | pl.Array):
        return pl.List(map_leaves(_instance(dtype.inner), change))
    if isinstance(dtype, pl.Struct):
        return pl.Struct({f.name: map_leaves(_instance(f.dtype), change) for f in dtype.fields})
    return change(dtype)


def signed(dtype: pl.DataType) -> pl.DataType:
    """For formats that have only signed integers of 32 or 64 bits."""
    return pl.Int64() if dtype.is_integer() and dtype != pl.Int32 else dtype


def common_schema(sources: Sequence[str], schemas: Sequence[pl.Schema]) -> pl.Schema:
    """The plain types of all sources. They may differ in width, but not in kind."""
    require_same_columns(sources, [schema.names() for schema in schemas])
    common = {}
    for name in schemas[0]:
        typed = zip(sources, (schema[name] for schema in schemas), strict=True)
        types = {plain_type(dtype): source for source, dtype in typed if dtype != pl.Null}
        if len(types) < 2:
            common[name] = next(iter(types), pl.String())
        elif all(dtype.is_integer() for dtype in types):
            common[name] = pl.Int64()
        elif all(dtype.is_float() for dtype in types):
            common[name] = pl.Float64()
        else:
            listed = " and ".join(f"{dtype} in {source}" for dtype, source in types.items())
            raise KiteboxesError(f"Column {name!r} is {listed}. Import them separately.")
    return pl.Schema(common)


def require_columns(wanted: Sequence[str], names: Sequence[str]) -> Sequence[str]:
    """The wanted columns, or all if none is named."""
    for name in wanted:
        if name not in names:
            raise no_such("column", name, names)
    return list(dict.fromkeys(wanted)) or names


def only(scan: pl.LazyFrame, wanted: Sequence[str]) -> pl.LazyFrame:
    names = scan.collect_schema().names()
    return scan.select(pl.nth([names.index(name) for name in require_columns(wanted, names)]))


def schema_of(frame: pl.DataFrame) -> pl.Schema:
    return frame.schema


def conform(frame: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """Those columns, in that order and of those types."""
    converted = []
    for name, dtype in schema.items():
        try:
            converted.append(frame.get_column(name).cast(dtype))
        except pl.exceptions.InvalidOperationError:
            raise KiteboxesError(f"Column {name!r} has values that do not fit {dtype}.") from None
    return pl.DataFrame(converted) if converted else frame


def converted(frame: pl.DataFrame, change: Callable[[pl.DataType], pl.DataType]) -> pl.DataFrame:
    return conform(frame, pl.Schema({n: map_leaves(t, change) for n, t in frame.schema.items()}))


def flat(frame: pl.DataFrame) -> pl.DataFrame:
    """For formats of plain cells: lists and records become JSON, and bytes hexadecimal."""
    return frame.with_columns(
        _as_text(column.alias("value")).alias(column.name)
        for column in frame
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration)
    )


def has_bytes(dtype: pl.DataType) -> bool:
    if isinstance(dtype, pl.Struct):
        return any(has_bytes(_instance(field.dtype)) for field in dtype.fields)
    return (
        has_bytes(_instance(dtype.inner))
        if isinstance(dtype, pl.List | pl.Array)
        else dtype == pl.Binary
    )


def hexadecimal(column: pl.Series) -> pl.Series:
    """With bytes as text, also in lists and records, where Polars' JSON writer would panic."""

    def encoded(value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        if not has_bytes(dtype):
            return value
        if isinstance(dtype, pl.List | pl.Array):
            inner = _instance(dtype.inner)
            return value.cast(pl.List(inner)).list.eval(encoded(pl.element(), inner))
        if isinstance(dtype, pl.Struct):
            fields = (
                encoded(value.struct[i], _instance(f.dtype)) for i, f in enumerate(dtype.fields)
            )
            return pl.when(value.is_not_null()).then(pl.struct(fields))
        return value.bin.encode("hex")

    frame = column.to_frame("value").select(encoded(pl.col("value"), column.dtype))
    return frame.to_series().alias(column.name)


def _as_text(column: pl.Series) -> pl.Series:
    column = hexadecimal(column)
    if not column.dtype.is_nested():
        return column.dt.to_string("iso") if column.dtype == pl.Duration else column
    record = column.to_frame().to_struct().struct.json_encode()
    return record.str.strip_prefix('{"value":').str.strip_suffix("}").set(column.is_null(), None)


def _instance(dtype: DType) -> pl.DataType:
    return dtype if isinstance(dtype, pl.DataType) else dtype()
