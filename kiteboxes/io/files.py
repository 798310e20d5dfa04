"""Finding source files, local or at any fsspec URL, and telling whether they have changed."""

import contextlib
import functools
import glob
import hashlib
import os
import re
import time
import urllib.parse
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import IO

import polars as pl

from kiteboxes.errors import KiteboxesError, no_such
from kiteboxes.io.remote import stores
from kiteboxes.io.remote.stores import Stamp
from kiteboxes.io.remote.versions import RemoteVersion, changed_error, skips_rereading
from kiteboxes.io.remote.web import is_web

_HIDDEN = re.compile(r"\..*|_[^=]*|.*_\$folder\$")
"""What Spark and PyArrow leave out of a folder. `_year=2024` is a partition."""
_BOOKKEEPING = re.compile(
    r"\..*|_(temporary|delta_log|spark_metadata|SUCCESS|(common_)?metadata|(started|committed)_.*)"
)
"""The names that a wildcard does not match."""
_SETTLED_SECONDS = 3
"""After this long, another change of a file would show in its times, on any file system."""


@dataclass(frozen=True)
class SourceFile:
    path: str
    size: int
    fingerprint: str | RemoteVersion

    @property
    def name(self) -> str:
        """The name without its folder, and without the query of a URL."""
        return os.path.basename(split_url(self.path)[0])

    def local_path(self) -> str | None:
        """The path of the file or of its copy on this machine. None if it is read remotely."""
        if isinstance(self.fingerprint, str):
            return without_file_scheme(self.path)
        return None if self.fingerprint.is_read_in_place else self.fingerprint.local_path()

    @contextlib.contextmanager
    def unchanged(self) -> Iterator[None]:
        """Wrap every read in this, or a changed file's content is cached under the old id."""
        try:
            yield
        except Exception:
            self._require_unchanged()  # The change is the likelier cause.
            raise
        self._require_unchanged()

    def _require_unchanged(self) -> None:
        if isinstance(self.fingerprint, RemoteVersion):
            self.fingerprint.require_unchanged()
        elif source_file(self.path) != self:
            raise changed_error(self.path)

    @contextlib.contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The raw bytes, not decompressed."""
        known, path = self.fingerprint, without_file_scheme(self.path)
        with self.unchanged(), open(path, "rb") if isinstance(known, str) else known.open() as file:
            yield file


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


def is_url(path: str) -> bool:
    return "://" in path


def split_url(path: str) -> tuple[str, str]:
    """The part that names files, and the rest: a `?query`, or the `::archive` that holds them."""
    rest = re.search(r"[?#].*" if is_web(path) else r"(?<=://).*?(::(?![^/]*]).*)", path)
    if rest is None:
        return path, ""
    start = rest.start(rest.lastindex or 0)
    return path[:start], path[start:]


def is_glob(path: str) -> bool:
    """Names on web servers have brackets, so only a star makes a glob there."""
    head = split_url(path)[0]
    return "*" in head if is_web(path) else glob.has_magic(head)


def source_file(path: str, listed: Stamp | None = None) -> SourceFile:
    """The file as it is now. `listed` is what a listing of its store has just said about it."""
    path = _uncached(path)
    try:
        if is_url(local := without_file_scheme(path)):
            version = RemoteVersion.of(path, listed)
            return SourceFile(path, version.size, version)
        stat = os.stat(local)
        if stat.st_size > stores.HASHED_UP_TO:
            return SourceFile(path, stat.st_size, f"{stat.st_mtime_ns} {stat.st_ctime_ns}")
        if skips_rereading() and time.time() - stat.st_ctime > _SETTLED_SECONDS:
            seen = stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
            return SourceFile(path, stat.st_size, _remembered_digest(local, seen))
        return SourceFile(path, stat.st_size, _digest(local))
    except FileNotFoundError:
        raise _missing(path) from None
    except (OSError, ValueError) as error:
        raise KiteboxesError(
            f"Cannot read {path}: {getattr(error, 'strerror', 0) or error}."
        ) from None


def match_files(pattern: str) -> tuple[SourceFile, ...]:
    """The file of that name, those in that folder, or those that the glob matches.

    `part2` comes before `part10`.
    """
    pattern = _uncached(pattern)
    folder, wildcards, rest = _split_pattern(pattern)
    if not wildcards and (is_web(pattern) or not _is_folder(pattern)):
        return (source_file(pattern),)
    found = _listing(folder + rest, wildcards or "**")
    if not wildcards and any(_parts(path)[0] == "_delta_log" for path in found):
        raise KiteboxesError(
            f"{pattern} is a Delta table, whose files also hold deleted rows. Use Import Delta."
        )
    left_out, named = _BOOKKEEPING if wildcards else _HIDDEN, _parts(wildcards)
    # A pattern such as `_*` or `.*.csv` asks for such names.
    asked = tuple(part[0] for part in named if part.startswith(("_", ".")))
    paths = [
        path
        for path in found
        if not any(left_out.fullmatch(p) and not p.startswith(asked) for p in _parts(path))
    ]
    if not paths:
        if wildcards:
            raise _missing(pattern)
        raise KiteboxesError(f"The folder {pattern} has no files.")
    return tuple(
        source_file(folder + path + rest, found[path]) for path in sorted(paths, key=natural_order)
    )


def folders_below(pattern: str, file: SourceFile) -> list[str]:
    """The folders between a matched file and the folder that was named, or the glob's start."""
    if file.path == (pattern := _uncached(pattern)):
        return []
    return _parts(split_url(file.path)[0].removeprefix(_split_pattern(pattern)[0]))[:-1]


def names_in(folder: str) -> list[str]:
    """The names of the files directly in it. Empty if it is no folder, or cannot be listed."""
    try:
        return sorted(_listing(folder, "*"), key=natural_order)
    except KiteboxesError:
        return []


def with_closing_slash(folder: str) -> str:
    return folder.removesuffix("/") + "/" if is_url(folder) else os.path.join(folder, "")


def natural_order(path: str) -> list[str]:
    return [run.zfill(20) if run.isdigit() else run for run in re.split(r"(\d+)", path)]


def _digest(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@functools.lru_cache(maxsize=1 << 14)
def _remembered_digest(path: str, stat: tuple[int, ...]) -> str:
    """The `stat` is only part of the cache's key."""
    return _digest(path)


def _uncached(path: str) -> str:
    """Removes a layer such as fsspec's `filecache::`, which would serve its old copy."""
    return re.sub(r"\b\w*cache::", "", path) if is_url(path) else path


def without_file_scheme(path: str) -> str:
    """A `file://` URL as a path. Browsers and `Path.as_uri` escape it, and fsspec does not."""
    if not path.startswith("file://"):
        return path
    plain = re.sub(r"^file://(localhost(?=/))?(/(?=[A-Za-z]:))?", "", path)
    return plain if os.path.exists(plain) else urllib.parse.unquote(plain)


def _parts(path: str) -> list[str]:
    return path.replace(os.sep, "/").split("/")


def _split_pattern(pattern: str) -> tuple[str, str, str]:
    """The folder with its closing slash, the wildcards within it, and the rest of a URL."""
    head, rest = split_url(pattern)
    if not is_glob(pattern) or os.path.exists(without_file_scheme(pattern)):
        return with_closing_slash(head), "", rest
    parts = _parts(head)
    first = next(index for index, part in enumerate(parts) if glob.has_magic(part))
    start = sum(len(part) + 1 for part in parts[:first])
    return head[:start], head[start:], rest


def _is_folder(path: str) -> bool:
    if not is_url(local := without_file_scheme(path)):
        return os.path.isdir(local)
    try:
        with stores.explaining_errors(path):
            system, inner = stores.file_system(path)
            return not inner or bool(system.info(inner)["type"] == "directory")
    except FileNotFoundError:
        raise _missing(path) from None


def _listing(folder: str, pattern: str) -> Mapping[str, Stamp | None]:
    """The files that match, by their paths from the folder."""
    if is_url(local := without_file_scheme(folder)):
        with contextlib.suppress(FileNotFoundError), stores.explaining_errors(folder):
            return stores.listing(folder, pattern)
        return {}
    found = glob.glob(pattern, root_dir=local or None, recursive=True)
    return {path: None for path in found if os.path.isfile(os.path.join(local, path))}


def _missing(path: str) -> KiteboxesError:
    folder, name = os.path.split(path)
    if not os.path.isdir(folder):
        return KiteboxesError(f"There is no file {path}.")
    names = sorted(entry for entry in os.listdir(folder) if not entry.startswith("."))
    return KiteboxesError(f"In {folder}: {no_such('file', name, names)}")
