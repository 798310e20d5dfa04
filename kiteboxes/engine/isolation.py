"""The NetworKit domain: a reused child process for kernels that can crash or never return.

It is a plain subprocess, since `multiprocessing` would import the user's script again, and
NetworKit deadlocks after `fork`.
"""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable
from typing import Any

from kiteboxes.errors import Cancelled, KiteboxesError
from kiteboxes.kernels import messages

_one_call_at_a_time = threading.Lock()
_stopped: deque[str] = deque(maxlen=1000)
_running: str | None = None
process: subprocess.Popen[bytes] | None = None


def call(token: str, kernel: Callable[..., Any], *args: Any) -> Any:
    """Returns `kernel(*args)` as run by the child. `stop(token)` ends it."""
    global _running
    request = messages.packed((kernel, args))
    with _one_call_at_a_time:
        child = _child()
        assert child.stdin
        assert child.stdout
        _running = token
        try:
            if token in _stopped:
                raise Cancelled("Stopped.")
            messages.send(child.stdin, request)
            del request
            result = messages.receive(child.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            child.kill()
            raise Cancelled("Stopped.") if token in _stopped else _died(child.wait()) from None
        finally:
            _running = None
    if isinstance(result, KiteboxesError):
        raise result
    return result


def stop(token: str) -> None:
    _stopped.append(token)
    if process and _running == token:
        process.kill()
        process.wait()


def _child() -> subprocess.Popen[bytes]:
    global process
    if process is None or process.poll() is not None:
        if process:
            with contextlib.suppress(OSError, ValueError):
                process.communicate()
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "kiteboxes.kernels.child_process"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pipesize=1 << 20,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        )
    return process


def _died(code: int) -> KiteboxesError:
    cause = signal.strsignal(-code) if code < 0 else f"exit code {code}"
    return KiteboxesError(
        f"The NetworKit process ended ({cause}). It may have run out of memory. "
        "Nothing else is affected; run the box again to retry."
    )
