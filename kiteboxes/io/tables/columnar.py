"""Reading the formats that carry their own types: Parquet, Arrow, ORC, Avro and Delta."""

import contextlib
import io
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO, Any

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.files import SourceFile
from kiteboxes.io.tables import parquet
from kiteboxes.io.tables.hive_partitions import with_partitions
from kiteboxes.runtime.compiled import in_threads, thread_count
from kiteboxes.runtime.memory_limits import require_memory
from kiteboxes.runtime.placement import expect

VALUES_PER_SECOND, BYTES_PER_SECOND = 5e7, 4e8
"""What one thread decodes, at the least."""
MEMORY_PER_VALUE, MEMORY_PER_BYTE = 32, 10


@dataclass(frozen=True)
class Contents:
    """What a file says about itself."""

    stored: list[str]
    """Its columns."""
    rows: int | None
    """How many it has, if any range of them can be read alone."""
    index: Mapping[str, range] = field(default_factory=dict)
    """pandas keeps an index of evenly spaced integers only in the metadata."""
    notes: Sequence[str] = ()

    @property
    def names(self) -> list[str]:
        return [*self.stored, *self.index]


@dataclass(frozen=True)
class Columnar:
    file: SourceFile
    format: str

    def contents(self) -> Contents:
        with self._reading() as content:
            if self.format == "ORC":
                orc = _orc(content)
                return Contents(orc.schema.names, orc.nrows)
            if self.format == "Avro":
                return Contents([f["name"] for f in _avro(content).writer_schema["fields"]], None)
            describe = parquet.describe if self.format == "Parquet" else _describe_arrow
            names, rows, pandas = describe(content, self.file.local_path())
            index = _range_index(pandas, names)
            count = _read_arrow(content).height if index and rows is None else rows
        # Metadata outlives a filter, and then says nothing about the rows that are left.
        fitting = {name: values for name, values in index.items() if len(values) == count}
        notes = [
            f"The files do not hold the values of the pandas index {name!r}. To keep them, write "
            "the files with `index=True`."
            for name in index.keys() - fitting.keys()
        ]
        return Contents(names, rows, fitting, notes)

    def read(
        self,
        contents: Contents,
        span: range | None,
        columns: Sequence[str],
        partitions: Mapping[str, pl.Series],
    ) -> pl.DataFrame:
        """Those of the columns that the file, its index or its folders have."""
        # One column is read in any case, to count the rows.
        names = [name for name in columns if name in contents.stored] or contents.stored[:1]
        start = span.start if span else 0
        with self._reading() as content:
            if path := self.file.local_path():
                self._announce(contents, span, len(names))
            if self.format == "Avro":
                frame = _read_avro(content)
            elif span is None:
                frame = _read_arrow(content)
            elif self.format == "Arrow":
                scan = pl.scan_ipc(str(path), glob=False, hive_partitioning=False)
                frame = parquet.collect(scan, names, span)
            elif self.format == "ORC":
                frame = self._read_orc(_orc(content), names, span)
            else:
                start, frame = parquet.read(content, path, names, span)
        found = frame.to_dict()
        for name, index in contents.index.items():
            own = index[start : start + frame.height]
            found[name] = pl.int_range(own.start, own.stop, own.step, eager=True)
        found = with_partitions(found, partitions, frame.height, self.file.path)
        # A file with none of the columns still has rows.
        first = {columns[0]: pl.Series().clear(frame.height)} if columns else {}
        return pl.DataFrame(first | {name: found[name] for name in columns if name in found})

    def _announce(self, contents: Contents, span: range | None, width: int) -> None:
        """A file of a megabyte can hold billions of equal values."""
        rows, size = 0, float(self.file.size)
        if span is not None and contents.rows:
            rows = len(span)
            size *= rows / contents.rows * width / max(len(contents.stored), 1)
        seconds = (rows * width / VALUES_PER_SECOND + size / BYTES_PER_SECOND) / thread_count()
        expect(seconds, max(MEMORY_PER_BYTE * size, MEMORY_PER_VALUE * rows * width))
        require_memory(4 * rows * width, f"Reading {rows:,} rows")

    def _read_orc(self, file: Any, names: list[str], span: range) -> pl.DataFrame:
        """Stripes do not tell their sizes, so each goes to the span with its share of the file."""
        import pyarrow

        first, last = (end * file.nstripes // max(file.nrows, 1) for end in (span.start, span.stop))
        positions = [file.schema.names.index(name) for name in names]

        def stripe(index: int) -> pl.DataFrame:
            with self._reading() as content:  # Threads cannot share a reader.
                source = self.file.local_path() or content
                return pl.DataFrame(_orc(source).read_stripe(index, positions).select(names))

        empty = pl.DataFrame(pyarrow.schema(map(file.schema.field, names)).empty_table())
        return pl.concat(in_threads(stripe, range(first, last)) or [empty])

    @contextlib.contextmanager
    def _reading(self) -> Iterator[IO[bytes]]:
        with self.file.open() as content, unreadable(self.file.path, self.format):
            yield content


def _range_index(pandas_metadata: str | bytes | None, stored: Sequence[str]) -> dict[str, range]:
    indexes = json.loads(pandas_metadata or "{}").get("index_columns", [])
    return {
        str(index["name"]): range(index["start"], index["stop"], index["step"])
        for index in indexes
        if isinstance(index, dict) and index["name"] is not None and index["name"] not in stored
    }


def _is_arrow_file(content: IO[bytes]) -> bool:
    """Or else it is a stream, which has no list of its batches."""
    content.seek(0)
    magic = content.read(6)
    content.seek(0)
    return magic == b"ARROW1"


def _describe_arrow(content: IO[bytes], path: str | None) -> tuple[list[str], int | None, Any]:
    from pyarrow import ipc

    rows = None
    if (is_file := _is_arrow_file(content)) and path:
        scan = pl.scan_ipc(path, glob=False, hive_partitioning=False)
        rows = scan.select(pl.len()).collect().item()
    schema = (ipc.open_file if is_file else ipc.open_stream)(content).schema
    return schema.names, rows, (schema.metadata or {}).get(b"pandas")


def _read_arrow(content: IO[bytes]) -> pl.DataFrame:
    return (pl.read_ipc if _is_arrow_file(content) else pl.read_ipc_stream)(content.read())


def _avro(content: IO[bytes]) -> Any:
    import fastavro

    return fastavro.reader(content)


def _read_avro(content: IO[bytes]) -> pl.DataFrame:
    """Polars lacks maps, unions and most codecs. For those, fastavro writes a plainer copy."""
    import fastavro

    records = _avro(content)
    schema = records.writer_schema
    as_text = {field["name"] for field in schema["fields"] if not _is_plain_avro(field["type"])}
    if not as_text and records.codec in ("null", "deflate", "snappy"):
        content.seek(0)
        return pl.read_avro(io.BytesIO(content.read()))
    fields = [
        {"name": f["name"], "type": ["null", "string"]} if f["name"] in as_text else f
        for f in schema["fields"]
    ]
    plain = (record | {name: _json(record[name]) for name in as_text} for record in records)
    fastavro.writer(copy := io.BytesIO(), schema | {"fields": fields}, plain)
    copy.seek(0)
    return pl.read_avro(copy)


def _is_plain_avro(kind: Any) -> bool:
    if isinstance(kind, list):
        return len(kind) - kind.count("null") <= 1 and all(map(_is_plain_avro, kind))
    if isinstance(kind, dict):
        inner = [kind["type"], kind.get("items"), *(f["type"] for f in kind.get("fields", []))]
        return all(map(_is_plain_avro, inner))
    return bool(kind != "map")


def _json(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)


@contextlib.contextmanager
def unreadable(path: str, format: str) -> Iterator[None]:
    """Turns whatever a library raises about a file into a message that names the file."""
    try:
        yield
    except (KiteboxesError, MemoryError):
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        cause = str(error).strip().partition("\n")[0]
        raise KiteboxesError(f"{path} cannot be read as {format}: {cause}") from None


def _orc(source: Any) -> Any:
    from pyarrow import orc

    return orc.ORCFile(source)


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
