"""Writing a table, which comes as one or more frames in turn, in each file format."""

import contextlib
import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, ClassVar

import polars as pl
from zlib_ng import gzip_ng

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.compiled import in_threads
from kiteboxes.kernels.tables import excel, schemas
from kiteboxes.kernels.tables.readings import strftime_format

Frames = Iterable[pl.DataFrame]

AVRO_BLOCK_ROWS = 1 << 16
AVRO_MARKER_BYTES = 16
"""The same bytes end a file's header and each of its blocks."""


class Writer:
    suffix: ClassVar[str]

    def write(self, path: Path, frames: Frames) -> None:
        """There is at least one frame. Most writers hold only one in memory at a time."""
        raise NotImplementedError

    def append(self, path: Path, frames: Frames) -> None:
        raise KiteboxesError(
            "A file of this format cannot be appended to. With `as_folder`, new rows become "
            "further parts."
        )


@dataclass(frozen=True)
class Csv(Writer):
    suffix = "csv"
    delimiter: str
    quote: str
    quote_all: bool
    header: bool
    null_value: str
    date_format: str
    timestamp_format: str
    for_spreadsheet: bool

    def check_formats(self) -> None:
        examples = {"date_format": pl.Date(), "timestamp_format": pl.Datetime("us", "UTC")}
        for name, dtype in examples.items():
            format = getattr(self, name)
            try:
                if format:
                    self._write(io.BytesIO(), pl.DataFrame({name: [0]}).cast(dtype), first=False)
            except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
                raise KiteboxesError(
                    f"`{name}` cannot be {format!r}. Examples are '%d/%m/%Y' or 'dd/MM/yyyy' for "
                    "dates, and '%d/%m/%Y %H:%M' for timestamps."
                ) from None

    def write(self, path: Path, frames: Frames) -> None:
        with _text_output(path, "wb") as output:
            for index, frame in enumerate(frames):
                self._write(output, frame, first=index == 0)

    def append(self, path: Path, frames: Frames) -> None:
        with _opener(path)(path, "rb") as old:
            lines = io.TextIOWrapper(old, "utf-8-sig", "replace", newline="")
            first = next(csv.reader(lines, delimiter=self.delimiter, quotechar=self.quote), [])
        with _text_output(path, "ab") as output:
            for frame in frames:
                if first and (first != frame.columns if self.header else len(first) != frame.width):
                    raise KiteboxesError(
                        f"The file begins with {first}, and the table has {frame.columns}."
                    )
                self._write(output, frame, first=not first)
                first = frame.columns

    def _write(self, output: IO[bytes], frame: pl.DataFrame, first: bool) -> None:
        frame = schemas.flat(frame)
        if self.for_spreadsheet:
            formula = r"^[=+\-@\t\r]"
            frame = frame.with_columns(pl.selectors.string().str.replace(formula, "'$0"))
            frame.columns = [re.sub(formula, r"'\g<0>", name) for name in frame.columns]
        frame.write_csv(
            output,
            include_bom=first and self.for_spreadsheet,
            include_header=first and self.header,
            separator=self.delimiter,
            quote_char=self.quote,
            quote_style="always" if self.quote_all else "necessary",
            null_value=self.null_value,
            date_format=strftime_format(self.date_format) or None,
            datetime_format=strftime_format(self.timestamp_format).replace("%#z", "%:z") or None,
            check_extension=False,
        )


@dataclass(frozen=True)
class Json(Writer):
    suffix = "json"
    lines: bool

    def write(self, path: Path, frames: Frames) -> None:
        if self.lines:
            return self._write_lines(path, frames, "wb")
        with _text_output(path, "wb") as output:
            output.write(b"[")
            for index, frame in enumerate(frame for frame in frames if frame.height):
                output.write(b"," * (index > 0) + _without_bytes(frame).write_json()[1:-1].encode())
            output.write(b"]\n")

    def append(self, path: Path, frames: Frames) -> None:
        with _opener(path)(path, "rb") as old:
            if not self.lines or old.read(1) == b"[":
                return super().append(path, frames)
        self._write_lines(path, frames, "ab")

    def _write_lines(self, path: Path, frames: Frames, mode: str) -> None:
        with _text_output(path, mode) as output:
            for frame in frames:
                _without_bytes(frame).write_ndjson(output, check_extension=False)


@dataclass(frozen=True)
class Parquet(Writer):
    suffix = "parquet"

    def write(self, path: Path, frames: Frames) -> None:
        _lazily(frames).sink_parquet(path)


@dataclass(frozen=True)
class Arrow(Writer):
    suffix = "arrow"

    def write(self, path: Path, frames: Frames) -> None:
        _lazily(frames).sink_ipc(path)


@dataclass(frozen=True)
class Orc(Writer):
    suffix = "orc"

    def write(self, path: Path, frames: Frames) -> None:
        from pyarrow import orc

        # Arrow's writer aborts the process if a write fails, so it never sees the disk.
        with open(path, "wb") as output, io.BytesIO() as stripes:
            with orc.ORCWriter(stripes, compression="zstd") as writer:
                for frame in frames:
                    writer.write(to_arrow(schemas.converted(frame, _without_times)))
                    output.write(stripes.getvalue())
                    stripes.truncate(stripes.seek(0))
            output.write(stripes.getvalue())


@dataclass(frozen=True)
class Avro(Writer):
    suffix = "avro"

    def write(self, path: Path, frames: Frames) -> None:
        """Polars encodes on one core, so each block is encoded apart, as a file of its own."""
        with open(path, "wb") as output:
            for frame in frames:
                if not output.tell():
                    empty = bytes(_as_avro(frame.clear()))
                    header, marker, _ = empty.partition(empty[-AVRO_MARKER_BYTES:])
                    output.write(header + marker)
                for file in in_threads(_as_avro, frame.iter_slices(AVRO_BLOCK_ROWS)):
                    output.writelines([file[len(header + marker) : -len(marker)], marker])


@dataclass(frozen=True)
class Excel(Writer):
    suffix = "xlsx"
    sheet: str

    def write(self, path: Path, frames: Frames) -> None:
        excel.write_sheet(path, pl.concat(frames), self.sheet)


@dataclass(frozen=True)
class Staged:
    """Frames that wait in Arrow files."""

    paths: list[Path]

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return (pl.scan_ipc(path, glob=False).collect() for path in self.paths)


def to_arrow(frame: pl.DataFrame) -> Any:
    """In the layouts that every Arrow library knows."""
    return frame.to_arrow(compat_level=pl.CompatLevel.oldest())


def write_delta(path: str, mode: str, frames: Frames) -> None:
    """One transaction of the table's log."""
    import deltalake
    import pyarrow

    tables = (to_arrow(schemas.converted(frame, _for_delta)) for frame in frames)
    first = next(tables)
    batches = (b for each in ([first], tables) for table in each for b in table.to_batches())
    options: dict[str, Any] = {"mode": mode, "schema_mode": mode if mode == "overwrite" else None}
    try:
        reader = pyarrow.RecordBatchReader.from_batches(first.schema, batches)
        deltalake.write_deltalake(path, reader, **options)
    except deltalake.exceptions.DeltaError as error:
        raise KiteboxesError(f"Cannot write the Delta table {path}: {error}") from None


def _lazily(frames: Frames) -> pl.LazyFrame:
    if isinstance(frames, Staged):
        return pl.scan_ipc(frames.paths, glob=False, hive_partitioning=False)
    return pl.concat(frames).lazy()


def _without_bytes(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(schemas.hexadecimal(c) for c in frame if schemas.has_bytes(c.dtype))


def _without_times(dtype: pl.DataType) -> pl.DataType:
    """Only Parquet and Arrow have times of day and durations."""
    if dtype == pl.Duration:
        raise KiteboxesError("This format has no durations. Turn them into numbers first.")
    return pl.String() if dtype == pl.Time else schemas.signed(dtype)


def _as_avro(frame: pl.DataFrame) -> memoryview:
    for name in frame.columns:
        if not re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", name):
            raise KiteboxesError(
                f"Avro allows only letters, digits and _ in a name. Rename the column {name!r}."
            )
    buffer = io.BytesIO()
    schemas.converted(frame, _for_avro).rechunk().write_avro(buffer, name="row")
    return buffer.getbuffer()


def _for_avro(dtype: pl.DataType) -> pl.DataType:
    return pl.Datetime("us") if dtype == pl.Datetime else _without_times(dtype)


def _for_delta(dtype: pl.DataType) -> pl.DataType:
    if isinstance(dtype, pl.Datetime):
        return pl.Datetime("us", dtype.time_zone and "UTC")
    return _without_times(dtype)


def _opener(path: Path) -> Any:
    if path.suffix in (".bz2", ".xz", ".zst", ".zip"):
        raise KiteboxesError(f"Text is compressed only if the name ends in .gz, not {path.suffix}.")
    return gzip_ng.open if path.suffix == ".gz" else open


@contextlib.contextmanager
def _text_output(path: Path, mode: str) -> Iterator[IO[bytes]]:
    with open(path, mode + "+") as output:
        if _opener(path) is not open:
            # No name and no time, which would be those of the draft.
            with gzip_ng.GzipNGFile("", mode, 6, output, mtime=0) as packed:
                yield _Forwarding(packed)  # type: ignore[misc]
            return
        if output.tell():
            output.seek(-1, io.SEEK_END)
            output.write(b"\n" * (output.read(1) != b"\n"))
            output.flush()
        yield output


class _Forwarding(io.RawIOBase):
    """Hides the file descriptor, which Polars would write to directly, uncompressed."""

    def __init__(self, stream: gzip_ng.GzipNGFile) -> None:
        self._stream = stream

    def write(self, data: Any) -> int:
        return int(self._stream.write(data))
