"""Parquet. Polars reads a file on this machine, if it knows all its types, and PyArrow the rest.

Given a file in a store, Polars would download all of it for each range of rows.
"""

import itertools
from collections.abc import Callable
from typing import IO, Any, Literal

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.tables.schemas import map_leaves, only

_Unit = Literal["us", "ns"]


def describe(content: IO[bytes], path: str | None) -> tuple[list[str], int, Any]:
    """The columns, the number of rows, and pandas' metadata if there is any."""
    if path and (scan := _scan(path)) is not None:
        rows = scan.select(pl.len()).collect().item()
        return scan.collect_schema().names(), rows, pl.read_parquet_metadata(content).get("pandas")
    file = _arrow_file(content)
    metadata = file.schema_arrow.metadata or {}
    return file.schema_arrow.names, file.metadata.num_rows, metadata.get(b"pandas")


def read(
    content: IO[bytes], path: str | None, names: list[str], span: range
) -> tuple[int, pl.DataFrame]:
    """The number of the first row, and the rows. Spans that adjoin give rows that adjoin."""
    if not path or (scan := _scan(path)) is None:
        return _read_row_groups(content, names, span)
    schema = scan.collect_schema()
    if all(_in_microseconds(schema[name]) == schema[name] for name in names):
        return span.start, collect(scan, names, span)
    file = _arrow_file(content)
    # A stored Arrow schema states the unit that holds the values, and Polars reads no other.
    int96 = [] if b"ARROW:schema" in (file.metadata.metadata or {}) else _int96_columns(file, names)
    coarse = {n: _in_microseconds(dtype) if n in int96 else dtype for n, dtype in schema.items()}

    def columns(wanted: list[str], unit: _Unit) -> pl.DataFrame:
        types = coarse if unit == "us" else schema
        typed = pl.scan_parquet(path, glob=False, hive_partitioning=False, schema=types)
        return collect(typed, wanted, span)

    return span.start, _with_exact_times(columns, names, int96)


def reads_exact_spans(content: IO[bytes], path: str) -> bool:
    """Whether `read` gives just the rows that are asked for, in types that depend on no value."""
    if (scan := _scan(path)) is None:
        return False
    schema = scan.collect_schema()
    are_coarse = all(_in_microseconds(dtype) == dtype for dtype in schema.values())
    return are_coarse or not _int96_columns(_arrow_file(content), schema.names())


def collect(scan: pl.LazyFrame, names: list[str], span: range) -> pl.DataFrame:
    return only(scan, names).slice(span.start, len(span)).collect()


def _scan(path: str) -> pl.LazyFrame | None:
    """None if Polars cannot read it, as when any column is a GEOMETRY or an INTERVAL."""
    scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)
    try:
        scan.collect_schema()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None
    return scan


def _arrow_file(content: IO[bytes], **options: Any) -> Any:
    from pyarrow import parquet

    return parquet.ParquetFile(content, arrow_extensions_enabled=False, **options)


def _read_row_groups(content: IO[bytes], names: list[str], span: range) -> tuple[int, pl.DataFrame]:
    """Reads the row groups that begin within the span."""
    file = _arrow_file(content)
    for leaf in file.schema:
        if leaf.converted_type == "INTERVAL" and leaf.path in names:
            raise KiteboxesError(
                f"Column {leaf.path!r} is an INTERVAL of months, days and time, which cannot be "
                "imported. Name the other columns in `imported_columns`."
            )
    sizes = (file.metadata.row_group(index).num_rows for index in range(file.num_row_groups))
    starts = list(itertools.accumulate(sizes, initial=0))[:-1]
    groups = [index for index, start in enumerate(starts) if start in span]

    def columns(wanted: list[str], unit: _Unit) -> pl.DataFrame:
        reader = _arrow_file(content, metadata=file.metadata, coerce_int96_timestamp_unit=unit)
        table = (
            reader.read_row_groups(groups, wanted) if groups else reader.schema_arrow.empty_table()
        )
        return pl.DataFrame(table.select(wanted))

    first = starts[groups[0]] if groups else 0
    return first, _with_exact_times(columns, names, _int96_columns(file, names))


def _int96_columns(file: Any, names: list[str]) -> list[str]:
    paths = [f"{leaf.path}." for leaf in file.schema if leaf.physical_type == "INT96"]
    return [name for name in names if any(path.startswith(f"{name}.") for path in paths)]


def _with_exact_times(
    columns: Callable[[list[str], _Unit], pl.DataFrame], names: list[str], int96: list[str]
) -> pl.DataFrame:
    """INT96 has nanoseconds and any year. 64 bits hold those only from 1677 to 2262.

    So such a column is in microseconds, which is all that Spark writes, unless it has finer digits.
    """
    found = columns(names, "us").to_dict()
    flat = [name for name in int96 if not found[name].dtype.is_nested()]
    for fine in columns(flat, "ns") if flat else ():
        coarse = found[fine.name]
        micros, nanos = coarse.to_physical(), fine.to_physical()
        fits = nanos // 1000 == micros
        if (fits & (nanos % 1000 != 0)).any():
            if not fits.all():
                raise KiteboxesError(
                    f"Column {fine.name!r} has both nanoseconds and years outside 1677 to 2262, "
                    "and no type holds both. Name the other columns in `imported_columns`."
                )
            found[fine.name] = fine
    return pl.DataFrame(found)


def _in_microseconds(dtype: Any) -> Any:
    """The type with microseconds wherever it has nanoseconds."""
    if isinstance(dtype, pl.List | pl.Struct):
        return map_leaves(dtype, _in_microseconds)
    if isinstance(dtype, pl.Map):
        return pl.Map(_in_microseconds(dtype.key), _in_microseconds(dtype.value))
    is_fine = isinstance(dtype, pl.Datetime) and dtype.time_unit == "ns"
    return pl.Datetime("us", dtype.time_zone) if is_fine else dtype
