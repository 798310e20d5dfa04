"""Writing so that readers, and a crash, see either all of the old content or all of the new.

A draft is made in a hidden folder beside its target, and then renamed. The writer holds a lock for
as long as the folder exists, so a folder whose lock is free was left by a killed process.
"""

import contextlib
import ctypes
import hashlib
import os
import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path

from kiteboxes.errors import Cancelled, KiteboxesError
from kiteboxes.runtime.locks import locked, try_lock

PROBE_BYTES = 1 << 20
DRAFT = ".kiteboxes-draft"
LOCK = ".kiteboxes-lock"


@contextlib.contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yields a path to write to. It takes the place of `path` if the block ends well."""
    target = path.resolve()  # Through a link, the file that it points at is replaced.
    with draft_folder(target.parent, str(path)) as folder:
        yield (draft := draft_file(folder, target))
        flush(draft)
        draft.replace(target)


@contextlib.contextmanager
def draft_folder(parent: Path, purpose: str) -> Iterator[Path]:
    """Yields an empty folder that lasts for the block. Errors of the disk name the `purpose`."""
    folder = parent / f".{uuid.uuid4().hex[:12]}{DRAFT}"
    try:
        parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned(parent)
        with locked(folder.with_suffix(LOCK)):
            try:
                folder.mkdir()
                yield folder
            except Cancelled:
                raise
            except Exception:
                _probe_the_disk(parent)
                raise
            finally:
                shutil.rmtree(folder, ignore_errors=True)
    except OSError as error:
        raise KiteboxesError(f"Cannot write {purpose}: {error.strerror or error}.") from None


def draft_file(folder: Path, target: Path) -> Path:
    """A path with the target's name. If the target exists, the draft has its permissions."""
    draft = folder / target.name
    if target.exists():
        if not target.is_file():
            raise KiteboxesError(f"{target} is not a file, so it is not replaced.")
        draft.touch()
        shutil.copymode(target, draft)
    return draft


def lock_on(parent: Path, name: str) -> contextlib.AbstractContextManager[None]:
    """The lock under which writers of one target take turns."""
    digest = hashlib.sha256(os.fsencode(name.casefold())).hexdigest()
    return locked(parent / f".{digest[:16]}{LOCK}")


def flush(path: Path) -> None:
    with open(path, "rb+") as written:
        os.fsync(written.fileno())


def replace_folder(draft: Path, target: Path) -> None:
    """Replaces it in one step on Linux. Elsewhere there is a moment with neither in place."""
    if not target.exists():
        draft.rename(target)
        return
    shutil.copymode(target, draft)
    here, exchange = -100, 2  # AT_FDCWD and RENAME_EXCHANGE.
    rename = sys.platform == "linux" and getattr(ctypes.CDLL(None), "renameat2", None)
    if rename and rename(here, bytes(draft), here, bytes(target), exchange) == 0:
        return
    # Not within the draft's folder, which the next writer would remove after a crash.
    old = target.rename(target.with_name(f".{uuid.uuid4().hex[:12]}.old"))
    try:
        draft.rename(target)
    except OSError:
        old.rename(target)
        raise
    shutil.rmtree(old, ignore_errors=True)


def _remove_abandoned(parent: Path) -> None:
    with contextlib.suppress(PermissionError):  # A folder can allow writing but not listing.
        for name in os.listdir(parent):
            if name.startswith(".") and name.endswith((DRAFT, LOCK)):
                path = parent / name
                with contextlib.suppress(OSError), try_lock(path.with_suffix(LOCK)) as is_free:
                    if is_free:
                        shutil.rmtree(path.with_suffix(DRAFT), ignore_errors=True)


def _probe_the_disk(folder: Path) -> None:
    """Some writers hide a full disk behind errors of their own, so this tries it again."""
    with tempfile.TemporaryFile(dir=folder) as probe:
        probe.write(bytes(PROBE_BYTES))
