"""The NetworKit domain: reused child processes for kernels that can crash or never return.

They are plain subprocesses, since `multiprocessing` would import the user's script again, and
NetworKit deadlocks after `fork`. Calls that come at the same time get a child each.
"""

import contextlib
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

from kiteboxes.errors import Cancelled, KiteboxesError
from kiteboxes.kernels import messages, stopping
from kiteboxes.kernels.compiled import thread_count

SOCKETS = 2 if os.name == "posix" else 0
"""Together they are twice as fast as a pipe. On Windows a child cannot inherit them."""
SPARE_SECONDS = 10.0
"""How long a child other than the first waits for another call."""


class Child:
    def __init__(self) -> None:
        pairs = [socket.socketpair() for _ in range(SOCKETS)]
        ends = [end for pair in pairs for end in pair]
        for end in ends:
            end.setblocking(True)  # The notebook may have set a default timeout.
        theirs = [far.fileno() for _, far in pairs]
        path = os.pathsep.join(map(os.path.abspath, sys.path))
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "kiteboxes.kernels.child_process", *map(str, theirs)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=theirs,
            env=os.environ | {"PYTHONPATH": path, "OMP_NUM_THREADS": str(thread_count())},
        )
        readers = [near.makefile("rb") for near, _ in pairs]
        writers = [near.makefile("wb") for near, _ in pairs]
        for end in ends:
            end.close()  # The near ends stay open for their files.
        pipes: list[Any] = [self.process.stdout, self.process.stdin]
        self._files = [*readers, *writers, *pipes]
        self.channel = messages.Channel(readers or pipes[:1], writers or pipes[1:])
        self.token: str | None = None
        """Of the request that it works for."""
        self.calls = 0

    def kill(self) -> int:
        self.process.kill()
        return self.process.wait()

    def close(self) -> None:
        self.kill()
        for file in self._files:
            with contextlib.suppress(OSError):
                file.close()


children: list[Child] = []
_changed = threading.Condition()


def call(token: str, kernel: Callable[..., Any], *args: Any) -> Any:
    """Returns `kernel(*args)` as run by a child. `stop(token)` ends it."""
    request = messages.packed((kernel, args))
    with _borrowed(token) as child:
        try:
            child.channel.send(request)
            del request
            result = child.channel.receive()
        except (EOFError, OSError, pickle.UnpicklingError):
            code = child.kill()
            raise Cancelled("Stopped.") if stopping.is_stopped(token) else _died(code) from None
        except BaseException:
            child.kill()  # Half a message may be left in the channel.
            raise
    if isinstance(result, KiteboxesError):
        raise result
    return result


def stop(token: str) -> None:
    stopping.stop(token)
    with _changed:
        for child in children:
            if child.token == token:
                child.kill()
        _changed.notify_all()


@contextlib.contextmanager
def _borrowed(token: str) -> Iterator[Child]:
    """The oldest idle child, which is the likeliest to have the libraries and graph at hand."""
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
            children.append(Child())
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


def _dismiss(child: Child, calls: int) -> None:
    with _changed:
        if child in children[1:] and child.calls == calls:
            children.remove(child)
            child.close()


def _died(code: int) -> KiteboxesError:
    cause = signal.strsignal(-code) if code < 0 else f"exit code {code}"
    return KiteboxesError(
        f"The NetworKit process ended ({cause}). It may have run out of memory. "
        "Nothing else is affected; run the box again to retry."
    )
