"""Locks between threads and processes. A lock ends with its process, and leaves no file behind."""

import contextlib
import errno
import os
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import locket

from kiteboxes.runtime.stopping import raise_if_stopped

RETRY_SECONDS = 0.01
_UNSUPPORTED = (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP)
_one_thread = threading.RLock()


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
    stack, held = contextlib.ExitStack(), False
    try:
        with _one_thread, contextlib.suppress(locket.LockError):
            while not held:  # The last holder may remove the file, and locking makes it again.
                stack.close()
                opened = stack.enter_context(open(path, "ab"))  # noqa: SIM115
                with contextlib.suppress(OSError):
                    path.chmod(0o666)  # Other users of a shared folder take the same lock.
                stack.enter_context(locket.lock_file(path, timeout=0, retry_period=0))
                with contextlib.suppress(FileNotFoundError):
                    held = os.path.samestat(os.fstat(opened.fileno()), path.stat())
            stack.callback(_remove, path)
        yield held
    finally:
        with _one_thread:  # Or another could make the file again before the lock is free.
            stack.close()
    if held and os.name == "nt":
        _remove(path)  # Windows removes a file only when nobody has it open.


def _remove(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.unlink()
