"""Reading the formats that carry their own types: Parquet, Arrow, ORC, Avro and Delta."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.compiled import in_threads
from kiteboxes.kernels.files import SourceFile, is_url
from kiteboxes.kernels.tables import schemas


@dataclass(frozen=True)
class Columnar:
    """A file, and the columns that are wanted of it, if not all."""

    file: SourceFile
    format: str
    columns: Sequence[str]
    among_others: bool
    """Then folders named like `year=2024` give it columns, as Spark means them to."""

    def rows(self) -> int | None:
        """How many it has, if any range of them can be read alone."""
        with self._reading() as source:
            if self.format == "ORC":
                return int(_orc(source).nrows)
            scan = self._scan(source)
            return None if scan is None else int(scan.select(pl.len()).collect().item())

    def read(self, span: range | None) -> pl.DataFrame:
        with self._reading() as source:
            if self.format == "ORC":
                assert span is not None
                return self._read_orc(_orc(source), span)
            if (scan := self._scan(source)) is None:
                whole = pl.read_avro if self.format == "Avro" else pl.read_ipc_stream
                scan = whole(source).lazy()
            scan = schemas.only(scan, self.columns)
            return (scan if span is None else scan.slice(span.start, len(span))).collect()

    def _scan(self, source: Any) -> pl.LazyFrame | None:
        if self.format == "Parquet":
            hive = self.among_others and isinstance(source, str)
            return pl.scan_parquet(source, glob=False, hive_partitioning=hive)
        if self.format == "Arrow":
            with self.file.open() as content:
                if content.read(6) == b"ARROW1":
                    return pl.scan_ipc(source, glob=False, hive_partitioning=False)
        return None

    def _read_orc(self, file: Any, span: range) -> pl.DataFrame:
        """Stripes do not tell their sizes, so each goes to the span with its share of the file."""
        import pyarrow

        names = schemas.require_columns(self.columns, file.schema.names)
        first, last = (end * file.nstripes // max(file.nrows, 1) for end in (span.start, span.stop))

        def stripe(index: int) -> pl.DataFrame:
            with self._reading() as source:  # Threads cannot share a reader.
                return pl.DataFrame(_orc(source).read_stripe(index).select(names))

        empty = pl.DataFrame(pyarrow.schema(map(file.schema.field, names)).empty_table())
        return pl.concat(in_threads(stripe, range(first, last)) or [empty])

    @contextlib.contextmanager
    def _reading(self) -> Iterator[Any]:
        with self.file.open() as content, unreadable(self.file.path, self.format):
            yield content if is_url(self.file.path) or self.format == "Avro" else self.file.path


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
            frame = pl.scan_delta(self.path, version=self.version).collect()
        if self.of(self.path, self.version) != self:
            raise KiteboxesError(f"{self.path} was replaced while it was being read. Run again.")
        return frame
