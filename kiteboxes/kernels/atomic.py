"""Writing a file so that readers, and a crash, see either all of the old one or all of the new."""

import contextlib
import ctypes
import os
import re
import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path

from kiteboxes.errors import KiteboxesError

PROBE_BYTES = 1 << 20


@contextlib.contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yields a path to write to. It takes the place of `path` if the block ends well."""
    target = path.resolve()  # Through a link, the file that it points at is replaced.
    draft = target.with_name(f".{uuid.uuid4().hex[:12]}.{target.name[-100:]}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.exists():
            draft.touch()
            shutil.copymode(target, draft)
        yield draft
        with open(draft, "rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    except Exception as error:
        _blame_the_disk(path, error)
        raise
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


@contextlib.contextmanager
def atomic_folder(path: Path, keep_parts: bool) -> Iterator[tuple[Path, int]]:
    """Like `atomic_write` for a folder of `part-<number>` files. Also yields the next number."""
    target = path.resolve()
    draft, old = (target.with_name(f".{uuid.uuid4().hex[:12]}.parts") for _ in range(2))
    try:
        names = os.listdir(target) if target.exists() else []
        numbers = {name: re.match(r"part-(\d+)", name) for name in names}
        for name, number in numbers.items():
            if not number and not re.fullmatch(r"_SUCCESS|\..*\.crc|\.DS_Store", name):
                raise KiteboxesError(f"{path} holds {name}, so it is not an earlier export.")
        kept = {name: int(number[1]) for name, number in numbers.items() if number and keep_parts}
        draft.mkdir(parents=True)
        yield draft, max(kept.values(), default=-1) + 1
        if kept:
            for part in sorted(draft.iterdir()):
                part.rename(target / part.name)
            return
        if names and _swap(draft, target):
            return
        if names:
            target.rename(old)
        draft.replace(target)
        shutil.rmtree(old, ignore_errors=True)
    except Exception as error:
        _blame_the_disk(path, error)
        raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _swap(a: Path, b: Path) -> bool:
    """In one step, which only Linux offers. Two renames leave a moment with neither in place."""
    here, exchange = -100, 2
    rename = sys.platform == "linux" and getattr(ctypes.CDLL(None), "renameat2", None)
    return bool(rename and rename(here, bytes(a), here, bytes(b), exchange) == 0)


def _blame_the_disk(path: Path, error: Exception) -> None:
    """Some writers hide a full disk behind errors of their own, so this tries it again."""
    try:
        if isinstance(error, OSError) and error.strerror:
            raise error
        with tempfile.TemporaryFile(dir=path.resolve().parent) as probe:
            probe.write(bytes(PROBE_BYTES))
    except OSError as cause:
        raise KiteboxesError(f"Cannot write {path}: {cause.strerror}.") from None
