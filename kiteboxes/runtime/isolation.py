"""Calling a function in the isolated process, where a crash or Stop costs only that call.

It is a plain subprocess, since `multiprocessing` would import the user's script again, and
NetworKit deadlocks after `fork`. It is reused, and calls that come at the same time get one each.
"""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

import psutil

from kiteboxes.environment import thread_count
from kiteboxes.errors import Cancelled, KiteboxesError, OutOfMemory
from kiteboxes.runtime import memory_limits, messages, progress, stopping, system_memory
from kiteboxes.runtime.background import in_background
from kiteboxes.runtime.system_memory import LAST_FREE_BYTES

SPARE_SECONDS = 10.0
"""How long each process but the first waits for another call before it is ended."""
FASTEST_FILLING = 10e9
"""The most bytes that a process allocates per second. It sets how often memory is checked."""


class IsolatedProcess:
    def __init__(self) -> None:
        self.process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", "kiteboxes.runtime.isolated_process"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=_variables(),
        )
        # A Jupyter kernel that shuts down ends its children, and hangs until they are reaped.
        threading.Thread(target=self.process.wait, daemon=True).start()
        self.token: str | None = None
        """The token of the request that it works for, or None while it is idle."""
        self.calls = 0
        self.outgrew: int | None = None
        """Its size, if it was ended for lack of memory."""

    def size(self) -> int:
        with contextlib.suppress(psutil.Error):
            return int(psutil.Process(self.process.pid).memory_info().rss)
        return 0

    def watch(self, done: threading.Event) -> None:
        """Ends it before memory runs out, since some containers then kill all processes."""
        pause, least = 0.0, self.size()
        while not done.wait(pause):
            size = self.size()
            spare = system_memory.until_killing(size) - LAST_FREE_BYTES
            least = min(least, size)
            if spare < 2 * LAST_FREE_BYTES:
                memory_limits.release_caches(4 * LAST_FREE_BYTES)
            if spare < 0 and size > least + LAST_FREE_BYTES / 4:
                self.outgrew = size
                self.kill()
                return
            pause = min(max(spare / FASTEST_FILLING, 0.005), 0.5)

    def kill(self) -> int:
        self.process.kill()
        return int(self.process.wait())

    def close(self) -> None:
        self.kill()
        for file in (self.process.stdin, self.process.stdout):
            with contextlib.suppress(OSError):
                file.close()


class _IdleProcesses:
    """Idle processes hold libraries and graphs only for speed, so they count as a cache."""

    def release(self, size: int) -> bool:
        with _changed:
            idle = [c for c in children if not c.token and c.process.poll() is None]
            for child in idle:
                child.kill()
        return bool(idle)


children: list[IsolatedProcess] = []
_changed = threading.Condition()
memory_limits.caches.add(_idle := _IdleProcesses())


def call(token: str, kernel: Callable[..., Any], *args: Any) -> Any:
    """Returns `kernel(*args)` from the isolated process. `stop(token)` ends it."""
    result = _reply(token, kernel, args)
    if isinstance(result, OutOfMemory) and result.size and memory_limits.release_for(result.size):
        result = _reply(token, kernel, args)  # Only this process can empty its caches.
    if isinstance(result, KiteboxesError):
        raise result
    return result


def call_for_request(kernel: Callable[..., Any], *args: Any) -> Any:
    """Like `call`, from within a task."""
    token = stopping.current_request()
    assert token
    return call(token, kernel, *args)


def _reply(token: str, kernel: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    with _borrowed(token) as child:
        request = messages.packed(((_folder(), _variables()), kernel, args))
        memory_limits.give_up_claim()  # Other tasks need not wait for this call.
        done = threading.Event()
        try:
            if sys.platform == "linux":  # Other systems swap, and kill nothing.
                in_background(child.watch, done)
            messages.send(child.process.stdin, request)
            del request
            while not (reply := messages.receive(child.process.stdout, "Its result")):
                progress.deliver(token, *messages.unpacked(messages.receive(child.process.stdout)))
        except (EOFError, OSError, pickle.UnpicklingError):
            code = child.kill()
            if stopping.is_stopped(token):
                raise Cancelled("Stopped.") from None
            raise _died(code, child.outgrew) from None
        except BaseException:
            child.kill()  # Half a message may be left in the pipe.
            raise
        finally:
            done.set()
    return messages.unpacked(reply)


def _folder() -> str:
    with contextlib.suppress(OSError):  # It was deleted.
        return os.getcwd()
    return os.curdir


def _variables() -> dict[str, str]:
    path = os.pathsep.join(map(os.path.abspath, sys.path))
    return os.environ | {"PYTHONPATH": path, "OMP_NUM_THREADS": str(thread_count())}


def stop(token: str) -> None:
    stopping.stop(token)
    with _changed:
        for child in children:
            if child.token == token:
                child.kill()
        _changed.notify_all()


@contextlib.contextmanager
def _borrowed(token: str) -> Iterator[IsolatedProcess]:
    """The oldest idle process, which is the likeliest to have the libraries and graph at hand."""
    with _changed:
        _changed.wait_for(
            lambda: (
                stopping.is_stopped(token) or sum(bool(c.token) for c in children) < thread_count()
            )
        )
        if stopping.is_stopped(token):
            raise Cancelled("Stopped.")
        for dead in [c for c in children if not c.token and c.process.poll() is not None]:
            children.remove(dead)
            dead.close()
        if all(child.token for child in children):
            children.append(IsolatedProcess())
        child = next(child for child in children if not child.token)
        child.token, child.calls = token, child.calls + 1
    try:
        yield child
    finally:
        with _changed:
            child.token = None
            _changed.notify_all()
            if child is not children[0]:
                timer = threading.Timer(SPARE_SECONDS, _dismiss, [child, child.calls])
                timer.daemon = True
                timer.start()


def _dismiss(child: IsolatedProcess, calls: int) -> None:
    with _changed:
        if child in children[1:] and child.calls == calls:
            children.remove(child)
            child.close()


def _died(code: int, outgrew: int | None) -> KiteboxesError:
    if outgrew:
        return OutOfMemory(
            f"It needs more than {memory_limits.amount(outgrew)} of memory, which is all that "
            "was free, so it was ended. Ask for less, or filter the input first."
        )
    cause = signal.strsignal(-code) if code < 0 else f"exit code {code}"
    if code == -signal.SIGSEGV:
        return KiteboxesError(
            f"The isolated process ended ({cause}). A library crashed, as it can on an argument "
            "that is out of range, or when memory runs out. Nothing else is affected."
        )
    return KiteboxesError(
        f"The isolated process ended ({cause}). It may have run out of memory. "
        "Nothing else is affected; run the box again to retry."
    )
