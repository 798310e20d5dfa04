"""Reading and writing Delta tables. Data files count only once the table's log names them."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.destinations import Claim, Destination
from kiteboxes.io.files import unreadable
from kiteboxes.io.tables import conversions
from kiteboxes.io.tables.batches import Batches
from kiteboxes.io.tables.columnar import MEMORY_PER_VALUE, VALUES_PER_SECOND
from kiteboxes.io.tables.simple_types import in_simple_types
from kiteboxes.runtime.placement import expect
from kiteboxes.runtime.threads import thread_count


@dataclass(frozen=True)
class DeltaVersion:
    """One state of a Delta table, which never changes."""

    path: str
    table_id: str
    version: int

    @classmethod
    def of(cls, path: str, version: int | None) -> "DeltaVersion":
        import deltalake

        with unreadable(path, "a Delta table"):
            table = deltalake.DeltaTable(path)
            if version is not None and version > table.version():
                raise KiteboxesError(f"The latest version of {path} is {table.version()}.")
            chosen = table.version() if version is None else version
            return cls(path, str(table.metadata().id), chosen)

    def read(self) -> pl.DataFrame:
        with unreadable(self.path, "a Delta table"):
            scan = pl.scan_delta(self.path, version=self.version)
            values = scan.select(pl.len()).collect().item() * len(scan.collect_schema())
            expect(values / VALUES_PER_SECOND / thread_count(), MEMORY_PER_VALUE * values)
            frame = scan.collect()
            if any(map(_is_clamped, frame)):
                frame = self._read_any_year().cast(frame.schema)
        if self.of(self.path, self.version) != self:
            raise KiteboxesError(f"{self.path} was replaced while it was being read. Run again.")
        return frame

    def _read_any_year(self) -> pl.DataFrame:
        import deltalake
        from pyarrow.dataset import ParquetReadOptions

        table = deltalake.DeltaTable(self.path, version=self.version)
        options = ParquetReadOptions(coerce_int96_timestamp_unit="us")
        return pl.DataFrame(table.to_pyarrow_dataset(parquet_read_options=options).to_table())


def _is_clamped(column: pl.Series) -> bool:
    """Polars reads Spark's INT96 as nanoseconds, and a year beyond those as the last that fits."""
    if "Datetime" not in repr(column.dtype):
        return False
    if column.dtype == pl.Struct:
        return any(map(_is_clamped, column.struct.unnest()))
    if isinstance(dtype := column.dtype, pl.Map):
        entries = pl.List(pl.Struct({"key": dtype.key, "value": dtype.value}))
        return _is_clamped(column.cast(entries))
    if column.dtype == pl.List:
        return _is_clamped(column.explode())
    return bool((column.dt.epoch("us").abs() - 2**63 // 1000).is_between(0, 1).any())


def write_delta(claim: Claim, to: Destination, frames: Batches) -> bool:
    import deltalake

    frames = frames.map(
        lambda frame: in_simple_types(frame, lambda t: pl.Datetime("us", t.time_zone and "UTC"))
    )
    try:
        # Writers wait for each other, since the library gives up after some conflicts.
        with to.drafting() as folder, to.publishing_lock():
            if to.is_remote or to.exists():
                return _add_version(claim, to, frames)
            _commit(None, str(folder / "table"), "error", frames)
            claim()
            (folder / "table").rename(to.target)
            return True
    except deltalake.exceptions.DeltaError as error:
        raise KiteboxesError(f"Cannot write the Delta table {to.path}: {error}") from None


def _add_version(claim: Claim, to: Destination, frames: Batches) -> bool:
    import deltalake
    import pyarrow

    # At a URL, a stopped export may have left data files that belong to no table.
    is_table = deltalake.DeltaTable.is_deltatable(to.path)
    if to.is_left_alone(is_table if to.is_remote else None):
        return False
    if is_table and to.save_mode == "append":
        fields = pyarrow.schema(deltalake.DeltaTable(to.path).schema().to_arrow())
        schema = pl.DataFrame(fields.empty_table()).schema
        frames = frames.map(lambda frame: conversions.conformed(frame, schema))
    _commit(claim, to.path, to.save_mode.removesuffix(" if exists"), frames)
    return True


def _commit(claim: Claim | None, path: str, mode: Any, frames: Batches) -> None:
    import deltalake

    with frames.as_arrow(after_last=claim) as reader:
        schema_mode = mode if mode == "overwrite" else None
        deltalake.write_deltalake(path, reader, mode=mode, schema_mode=schema_mode)
