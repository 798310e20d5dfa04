"""The disk domain: results as Arrow files, shared by all processes and always safe to delete.

An entry is a folder with one file per partition and a manifest. It appears by one rename, and
every file is checked against its CRC when read, so a crash or a bad disk costs only time.
"""

import contextlib
import errno
import functools
import io
import json
import logging
import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import platformdirs
import polars as pl
from zlib_ng import zlib_ng

from kiteboxes.engine.row_check import Record
from kiteboxes.metagraph.identity import digest
from kiteboxes.runtime import memory_limits, versions

DEFAULT_LIMIT_GB = 10.0
ABANDONED_AFTER_SECONDS = 3600
_MANIFEST = "manifest.json"

log = logging.getLogger(__name__)


class DamagedEntry(Exception):
    """A stored result is missing, or is not what was written."""


class Entry(NamedTuple):
    rows: int
    files: list[tuple[str, int]]
    """The arguments of `read_partition` for each partition."""
    runs: list[Record]
    """The runs that it rests on."""


def default_folder() -> Path:
    chosen = os.environ.get("KITEBOXES_CACHE") or platformdirs.user_cache_dir("kiteboxes")
    return Path(chosen).expanduser().absolute()


def default_limit() -> int:
    return int(float(os.environ.get("KITEBOXES_CACHE_GB") or DEFAULT_LIMIT_GB) * 1e9)


@functools.cache
def _code_version() -> str:
    """Part of every entry's name, so that an upgrade never serves the old code's results."""
    return digest([pl.__version__, versions.source_digest()])


def write_partition(column: pl.Series, path: str) -> int:
    """Returns the file's CRC."""
    # Storing is optional, so it does not call `require_memory`, which would empty the caches.
    if 2 * memory_limits.bytes_of(column) > memory_limits.free_memory():
        raise OSError(errno.ENOMEM, "Too little memory is free")
    column.to_frame("values").write_ipc(path)
    crc = 0
    with open(path, "rb") as file:
        while block := file.read(1 << 20):
            crc = zlib_ng.crc32(block, crc)
    return crc


def read_partition(path: str, crc: int) -> pl.Series:
    try:
        memory_limits.require_memory(2 * os.path.getsize(path), "Loading a stored result")
        content = Path(path).read_bytes()
    except OSError as error:
        raise DamagedEntry(path) from error
    if zlib_ng.crc32(content) != crc:
        raise DamagedEntry(path)
    return pl.read_ipc(io.BytesIO(content)).to_series()


class DiskCache:
    """Drops the least recently used entries once they exceed `limit` bytes."""

    def __init__(self, folder: Path, limit: int) -> None:
        self.folder = folder / "results"
        self.limit = limit
        self._unchecked = limit

    def read(self, key: str) -> Entry:
        entry = self._entry(key)
        try:
            rows, crcs, runs, check = json.loads((entry / _MANIFEST).read_bytes())
        except (OSError, ValueError, TypeError) as error:
            raise DamagedEntry(entry) from error
        if check != digest([key, rows, crcs, runs]):
            raise DamagedEntry(entry)
        with contextlib.suppress(OSError):  # A read-only cache is still worth reading.
            os.utime(entry)
        files = [(str(entry / f"{i}.arrow"), crc) for i, crc in enumerate(crcs)]
        return Entry(rows, files, [tuple(record) for record in runs])

    def write(
        self,
        key: str,
        rows: int,
        size: int,
        partitions: int,
        runs: list[Record],
        save: Callable[[list[str]], list[int]],
    ) -> None:
        """Stores an entry if it can. `save` gets the paths and calls `write_partition`."""
        if size > self.limit:
            return
        with contextlib.suppress(DamagedEntry):
            if self.read(key).runs == runs:
                return
        draft = self.folder / f"draft-{uuid.uuid4().hex}"
        try:
            self.create()
            draft.mkdir()
            crcs = save([str(draft / f"{i}.arrow") for i in range(partitions)])
            manifest = [rows, crcs, runs]
            (draft / _MANIFEST).write_text(json.dumps([*manifest, digest([key, *manifest])]))
            self.discard(key)
            draft.rename(self._entry(key))
            self._trim(size)
        except (OSError, pl.exceptions.PolarsError) as error:
            log.info("A result was not stored in %s: %s", self.folder, error)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def create(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # It holds the user's data.

    def discard(self, key: str) -> None:
        shutil.rmtree(self._entry(key), ignore_errors=True)

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def entries(self) -> Iterator[tuple[float, int, Path]]:
        """The time of last use, size and folder of each entry."""
        for entry in self.folder.glob("*"):
            with contextlib.suppress(OSError):  # Another process may be deleting it.
                yield entry.stat().st_mtime, sum(f.stat().st_size for f in entry.iterdir()), entry

    def _entry(self, key: str) -> Path:
        return self.folder / digest([_code_version(), key])

    def _trim(self, written: int) -> None:
        # Listing the folder is slow, so a twentieth of the limit is kept free between listings.
        headroom = self.limit // 20
        self._unchecked += written + 4096
        if self._unchecked < headroom:
            return
        self._unchecked = total = 0
        for used, size, entry in sorted(self.entries(), reverse=True):
            if entry.name.startswith("draft-"):
                expired = used < time.time() - ABANDONED_AFTER_SECONDS
            else:
                total += size
                expired = total > self.limit - headroom
            if expired:
                shutil.rmtree(entry, ignore_errors=True)
