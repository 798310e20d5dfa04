"""Reading the formats that carry their own types: Parquet, Arrow, ORC and Avro."""

import contextlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO, Any

import polars as pl

from kiteboxes.io.files import SourceFile, unreadable
from kiteboxes.io.tables import avro, parquet
from kiteboxes.io.tables.hive_partitions import with_partitions
from kiteboxes.runtime.memory_limits import require_memory
from kiteboxes.runtime.placement import expect
from kiteboxes.runtime.threads import in_threads, thread_count

VALUES_PER_SECOND, BYTES_PER_SECOND = 5e7, 4e8
"""The least that one thread decodes in a second."""
MEMORY_PER_VALUE, MEMORY_PER_BYTE = 32, 10


@dataclass(frozen=True)
class Contents:
    """What a file says about itself."""

    stored: list[str]
    """The names of the columns that it stores."""
    rows: int | None
    """The number of rows. None if the file can only be read whole."""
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
                return Contents(avro.column_names(content), None)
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

    def can_stream(self, contents: Contents) -> bool:
        """Whether any range of rows is quick to read alone, and has the types that all have."""
        if contents.rows is None or not isinstance(self.file.fingerprint, str):
            return False
        with self._reading() as content:
            path = str(self.file.local_path())
            is_parquet = self.format == "Parquet" and parquet.reads_exact_spans(content, path)
        return is_parquet or self.format == "Arrow"

    def read(
        self,
        contents: Contents,
        span: range | None,
        columns: Sequence[str],
        partitions: Mapping[str, pl.Series],
    ) -> pl.DataFrame:
        """Reads those of the `columns` that the file, its index or its folders have."""
        # One column is read in any case, to count the rows.
        names = [name for name in columns if name in contents.stored] or contents.stored[:1]
        start = span.start if span else 0
        with self._reading() as content:
            if path := self.file.local_path():
                self._forecast(contents, span, len(names))
            if self.format == "Avro":
                frame = avro.read(content)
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

    def _forecast(self, contents: Contents, span: range | None, width: int) -> None:
        """Announces the cost by the number of values too, since a small file can hold billions."""
        rows, size = 0, float(self.file.size)
        if span is not None and contents.rows:
            rows = len(span)
            size *= rows / contents.rows * width / max(len(contents.stored), 1)
        seconds = (rows * width / VALUES_PER_SECOND + size / BYTES_PER_SECOND) / thread_count()
        expect(seconds, max(MEMORY_PER_BYTE * size, MEMORY_PER_VALUE * rows * width))
        require_memory(4 * rows * width, f"Reading {rows:,} rows")

    def _read_orc(self, file: Any, names: list[str], span: range) -> pl.DataFrame:
        """A stripe's number of rows is unknown, so the stripes are shared evenly among spans."""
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
    """Whether it is in Arrow's file format. A stream has no list of its batches."""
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


def _orc(source: Any) -> Any:
    from pyarrow import orc

    return orc.ORCFile(source)
