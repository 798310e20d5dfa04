"""A snapshot on disk: a manifest, and a folder with a Parquet file for each part of each column.

Replacing the manifest is the one step that replaces a snapshot. See docs/snapshots.md.
"""

import contextlib
import io
import os
import shutil
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import msgspec
import polars as pl
from zlib_ng import zlib_ng

from kiteboxes.errors import KiteboxesError
from kiteboxes.io import atomic
from kiteboxes.io.byte_scans import CACHED_BYTES
from kiteboxes.io.destinations import Claim, Destination
from kiteboxes.io.files import source_file

SUFFIX = ".snapshot"
FORMAT = "kiteboxes snapshot"
VERSION = 2
MANIFEST = "manifest.json"
SCHEMA = "schema.parquet"
MOST_MANIFEST_BYTES = 64 << 20

Count = Annotated[int, msgspec.Meta(ge=0, le=2**53)]


class Part(msgspec.Struct):
    rows: Count
    crc32: int


class Column(msgspec.Struct, omit_defaults=True):
    rows: Count
    """The index of its row set."""
    parts: Annotated[list[Part], msgspec.Meta(min_length=1)]
    into: Count | None = None
    """If it holds positions: the index of the row set that they are in."""


class _Envelope(msgspec.Struct):
    format: str
    version: int


class Manifest(_Envelope):
    data: Annotated[str, msgspec.Meta(pattern=r"^data-[0-9a-f]{12}\Z")]
    schema_crc32: int
    row_sets: list[Count]
    """The size of each. The first is the single row of graph attributes."""
    columns: list[Column]
    state: dict[str, Any]


@dataclass(frozen=True)
class Stored:
    """One file of a snapshot."""

    snapshot: str
    name: str
    crc32: int

    def read(self) -> pl.DataFrame:
        path, crc32 = _inside(self.snapshot, self.name), 0
        with open(path, "rb", buffering=0) as file:
            while piece := file.read(CACHED_BYTES):
                crc32 = zlib_ng.crc32(piece, crc32)
        if crc32 != self.crc32:
            raise damaged(self.snapshot, f"{self.name} has changed since it was written")
        try:
            return pl.read_parquet(path, glob=False, hive_partitioning=False)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
            raise damaged(self.snapshot, f"{self.name} is not valid Parquet") from None

    def column(self, rows: int, dtype: pl.DataType, below: int | None, complete: bool) -> pl.Series:
        """Reads and checks a column, because compiled kernels do not check positions."""
        frame = self.read()
        if frame.height != rows or frame.dtypes != [dtype]:
            raise damaged(self.snapshot, f"{self.name} does not hold {rows:,} values of {dtype}")
        values = frame.to_series()
        if below is not None and not values.is_between(0, below, closed="left").all():
            raise damaged(self.snapshot, f"{self.name} has a position out of range")
        if complete and values.has_nulls():
            raise damaged(self.snapshot, f"{self.name} lacks a position")
        return values


def damaged(snapshot: str, reason: str) -> KiteboxesError:
    return KiteboxesError(f"The snapshot {snapshot} is damaged: {reason}.")


def part_name(column: int, part: int) -> str:
    return f"{column}-{part}.parquet"


def manifest_content(snapshot: str) -> bytes:
    if not os.path.isdir(snapshot):
        raise KiteboxesError(f"There is no snapshot {snapshot}.")
    path = _inside(snapshot, MANIFEST)
    if path.stat().st_size > MOST_MANIFEST_BYTES:
        raise damaged(snapshot, f"{MANIFEST} is larger than {MOST_MANIFEST_BYTES >> 20} MB")
    with source_file(str(path)).open() as file:
        return file.read()


def decode_manifest(snapshot: str, content: bytes) -> Manifest:
    try:
        envelope = msgspec.json.decode(content, type=_Envelope)
        if envelope.format != FORMAT:
            raise ValueError(f"its format is {envelope.format!r}")
        if envelope.version > VERSION:
            raise KiteboxesError(
                f"The snapshot {snapshot} is in format version {envelope.version}, and this "
                f"kiteboxes reads up to version {VERSION}. Upgrade kiteboxes to open it."
            )
        return msgspec.json.decode(content, type=Manifest)
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise damaged(snapshot, f"in {MANIFEST}, {error}") from None


def write_part(values: pl.Series, dtype: pl.DataType, path: Path) -> Part:
    return Part(len(values), write_frame(values.cast(dtype).alias("value").to_frame(), path))


def write_schema(dtypes: Sequence[pl.DataType], data: Path) -> int:
    named = {str(index): dtype for index, dtype in enumerate(dtypes)}
    return write_frame(pl.DataFrame(schema=named), data / SCHEMA)


def write_frame(frame: pl.DataFrame, path: Path) -> int:
    """Returns the file's checksum."""
    buffer = io.BytesIO()
    frame.write_parquet(buffer, compression="lz4")
    if not path.parent.is_dir():
        raise KiteboxesError(f"A worker cannot see {path.parents[3]}. Use a folder that all share.")
    path.write_bytes(buffer.getbuffer())
    atomic.flush(path)
    return zlib_ng.crc32(buffer.getbuffer())


@contextlib.contextmanager
def drafting(to: Destination) -> Iterator[Path]:
    """Yields an empty data folder, in a hidden folder beside the snapshot."""
    if to.exists() and not (to.target / MANIFEST).is_file():
        raise KiteboxesError(f"{to.path} is not a snapshot, so it is not replaced.")
    with to.drafting() as drafts:
        data = drafts / "snapshot" / f"data-{uuid.uuid4().hex[:12]}"
        data.mkdir(parents=True)
        yield data


def publish(claim: Claim, to: Destination, data: Path, manifest: Manifest) -> bool:
    """Makes the draft the snapshot, unless another writer was quicker and is to be left alone."""
    draft, target = data.parent, to.target
    (draft / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
    atomic.flush(draft / MANIFEST)

    def replace() -> None:
        if not target.exists():
            draft.rename(target)
            return
        unused = list(target.glob("data-" + "[0-9a-f]" * 12))  # A killed save may have left one.
        data.rename(target / data.name)
        (draft / MANIFEST).replace(target / MANIFEST)
        for old in unused:
            shutil.rmtree(old, ignore_errors=True)

    return to.publish(claim, replace)


def _inside(snapshot: str, name: str) -> Path:
    path = Path(os.path.realpath(os.path.join(snapshot, name)))
    if not path.is_relative_to(os.path.realpath(snapshot)):
        raise damaged(snapshot, f"{name} leads out of its folder")
    if not path.is_file():
        raise damaged(snapshot, f"{name} is missing")
    return path
