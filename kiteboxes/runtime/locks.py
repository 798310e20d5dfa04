"""Locks between threads and processes. A lock ends with its process, and leaves no file behind."""

import contextlib
import errno
import os
import time
from collections.abc import Iterator
from pathlib import Path

import locket

from kiteboxes.runtime.stopping import raise_if_stopped

RETRY_SECONDS = 0.01
_UNSUPPORTED = (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP)


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Waits for the lock, or for Stop. On a file system without locks, it goes ahead."""
    with contextlib.ExitStack() as stack:
        try:
            while not stack.enter_context(try_lock(path)):
                stack.close()
                raise_if_stopped()
                time.sleep(RETRY_SECONDS)
        except OSError as error:
            if error.errno not in _UNSUPPORTED:
                raise
            stack.callback(_remove, path)
        yield


@contextlib.contextmanager
def try_lock(path: Path) -> Iterator[bool]:
    """Yields whether it got the lock."""
    with contextlib.ExitStack() as stack:
        opened = stack.enter_context(open(path, "ab"))
        with contextlib.suppress(OSError):
            path.chmod(0o666)  # Other users of a shared folder take the same lock.
        try:
            stack.enter_context(locket.lock_file(path, timeout=0, retry_period=0))
            # The last holder may have removed the file since it was opened here.
            held = os.path.samestat(os.fstat(opened.fileno()), path.stat())
        except (locket.LockError, FileNotFoundError):
            held = False
        if held:
            stack.callback(_remove, path)
        yield held
    if held and os.name == "nt":
        _remove(path)  # Windows removes a file only when nobody has it open.


def _remove(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.unlink()
