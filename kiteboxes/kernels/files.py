"""Finding source files, local or at any fsspec URL, and telling whether they have changed."""

import contextlib
import glob
import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any

from kiteboxes.errors import KiteboxesError, no_such

HASHED_UP_TO = 4 << 20
"""A small file can be rewritten within one tick of the file system's clock, so it is hashed."""


@dataclass(frozen=True)
class SourceFile:
    path: str
    size: int
    fingerprint: str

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
        if source_file(self.path) != self:
            raise KiteboxesError(f"{self.path} changed while it was being read. Run again.")

    @contextlib.contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The raw bytes, not decompressed."""
        with self.unchanged(), _open(self.path) as file:
            yield file


def _open(path: str) -> Any:
    if not is_url(path):  # fsspec would take [ ] in a local name for a pattern.
        return open(path, "rb")
    import fsspec

    return fsspec.open(path)


def is_url(path: str) -> bool:
    return "://" in path


def source_file(path: str) -> SourceFile:
    """The file as it is now."""
    try:
        if is_url(path):
            import fsspec

            system, inner = fsspec.url_to_fs(path)
            system.invalidate_cache(inner)
            return SourceFile(path, system.size(inner), str(system.ukey(inner)))
        stat = os.stat(path)
        if stat.st_size > HASHED_UP_TO:
            return SourceFile(path, stat.st_size, f"{stat.st_mtime_ns} {stat.st_ctime_ns}")
        with open(path, "rb") as file:
            return SourceFile(path, stat.st_size, hashlib.file_digest(file, "sha256").hexdigest())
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
    if os.path.isdir(pattern):
        # Spark leaves files such as _SUCCESS beside the parts.
        found = glob.glob(os.path.join("**", "[!_]*"), root_dir=pattern, recursive=True)
        inside = [os.path.join(pattern, path) for path in found if not path.startswith("_")]
        if not (paths := [path for path in inside if os.path.isfile(path)]):
            raise KiteboxesError(f"The folder {pattern} has no files.")
    elif not glob.has_magic(pattern) or os.path.isfile(pattern):
        paths = [pattern]
    elif is_url(pattern):
        import fsspec

        system, inner = fsspec.url_to_fs(pattern)
        system.invalidate_cache()
        paths = [system.unstrip_protocol(p) for p in system.glob(inner) if system.isfile(p)]
    else:
        paths = [path for path in glob.glob(pattern, recursive=True) if os.path.isfile(path)]
    if not paths:
        raise _missing(pattern)
    return tuple(source_file(path) for path in sorted(paths, key=natural_order))


def natural_order(path: str) -> list[str]:
    return [run.zfill(20) if run.isdigit() else run for run in re.split(r"(\d+)", path)]


def _missing(path: str) -> KiteboxesError:
    folder, name = os.path.split(path)
    if not os.path.isdir(folder):
        return KiteboxesError(f"There is no file {path}.")
    names = sorted(entry for entry in os.listdir(folder) if not entry.startswith("."))
    return KiteboxesError(f"In {folder}: {no_such('file', name, names)}")
