"""Temporary copies of downloaded files."""

import contextlib
import functools
import hashlib
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable
from pathlib import Path

import psutil

_PREFIX = "kiteboxes-downloads-"


class Copy:
    """A file that is deleted with this object. In another process, the object only names it."""

    def __init__(self, pieces: Iterable[bytes], raise_if_stopped: Callable[[], None]) -> None:
        folder = _folder(os.getpid()).name
        os.makedirs(folder, 0o700, exist_ok=True)  # Temporary files get cleared now and then.
        descriptor, self.path = tempfile.mkstemp(dir=folder)
        delete = weakref.finalize(self, _delete, self.path, os.getpid())
        content = hashlib.sha256()
        try:
            with open(descriptor, "wb") as file:
                for piece in pieces:
                    raise_if_stopped()
                    content.update(piece)
                    file.write(piece)
                self.size = file.tell()
        except BaseException:
            delete()
            raise
        self.digest = content.hexdigest()

    def exists(self) -> bool:
        return os.path.exists(self.path)


def _delete(path: str, owner: int) -> None:
    if owner == os.getpid():  # A forked child must not delete its parent's copy.
        with contextlib.suppress(OSError):
            os.unlink(path)


@functools.cache
def _folder(process: int) -> tempfile.TemporaryDirectory[str]:
    """The folder of this process's copies. It also clears those that killed processes left."""
    for left in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        owner = left.name.removeprefix(_PREFIX).partition("-")[0]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(left, ignore_errors=True)
    return tempfile.TemporaryDirectory(prefix=f"{_PREFIX}{process}-", ignore_cleanup_errors=True)
