"""How a running kernel learns that its request was stopped, in the notebook or on a worker.

Kernels ask between batches. Python code that never asks, such as a library's parser, is
interrupted a little later, as Ctrl-C would interrupt it on the main thread.
"""

import contextlib
import ctypes
import gc
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from types import FrameType
from typing import Any, TypeVar

from kiteboxes.errors import Cancelled
from kiteboxes.runtime.background import in_background

T = TypeVar("T")

GRACE_SECONDS = 0.25
NEVER_INTERRUPTED = (
    "_frozen_importlib",
    "importlib",
    "numba",
    "threading",
    "concurrent",
    "kiteboxes.runtime.isolation",
    "kiteboxes.runtime.memory_limits",
)
"""Code that would be left half done for the whole process, or that notices Stop by itself."""

_request: ContextVar[str | None] = ContextVar("request", default=None)
_stopped: set[str] = set()
_interrupting = threading.Lock()


class _Interrupt(BaseException):
    """Not an Exception, which the interrupted code might catch."""


def raise_if_stopped() -> None:
    """Call it between batches that take well under a second. It takes about a microsecond."""
    if is_stopped(_request.get()):
        raise Cancelled("Stopped.")


def interrupt_if_stopped() -> None:
    """Like `raise_if_stopped`, for callbacks from a library that catches any Exception."""
    if is_stopped(_request.get()):
        raise _Interrupt


def current_request() -> str | None:
    return _request.get()


def run_for(token: str | None, function: Callable[..., T], *args: Any) -> T:
    """Calls the function as part of the request with this token."""
    outer = _request.set(token)
    try:
        try:
            raise_if_stopped()
            return function(*args)
        finally:
            if token in _stopped:
                with _interrupting:  # Waits, so that no interrupt arrives after this call.
                    pass
    except _Interrupt:
        raise Cancelled("Stopped.") from None
    finally:
        _request.reset(outer)


def stop(token: str) -> None:
    if token not in _stopped:
        _stopped.add(token)
        with contextlib.suppress(RuntimeError):  # No thread can start, as during the exit.
            in_background(_interrupt, token)


def is_stopped(token: str | None) -> bool:
    return token in _stopped


def _interrupt(token: str) -> None:
    """Raises `_Interrupt` in the request's threads, again and again until none is left."""
    running = True
    while running:
        time.sleep(GRACE_SECONDS)
        running = False
        with _interrupting, _without_collecting_garbage():
            for thread, frame in sys._current_frames().items():
                if (modules := _modules_at_work(frame, token)) is None:
                    continue
                running = True
                is_protected = any(module.startswith(NEVER_INTERRUPTED) for module in modules)
                if not is_protected and not _is_cleaning_up(thread):
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(
                        ctypes.c_ulong(thread), ctypes.py_object(_Interrupt)
                    )


@contextlib.contextmanager
def _without_collecting_garbage() -> Iterator[None]:
    """Python 3.11 can collect while it makes a frame object, and so let the frame's thread go on.

    Reading another thread's stack then crashes or hangs the process.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _modules_at_work(innermost: FrameType, token: str) -> list[str] | None:
    """The modules on a thread's stack within `run_for`, or None if that is not for this token."""
    modules: list[str] = []
    for frame, _ in traceback.walk_stack(innermost):
        if frame.f_code is run_for.__code__:
            return modules if modules and frame.f_locals["token"] == token else None
        modules.append(frame.f_globals.get("__name__", ""))
    return None


def _is_cleaning_up(thread: int) -> bool:
    """Whether the thread has noticed Stop already, and is handling that exception."""
    handled: Any = sys._current_exceptions().get(thread)
    error = handled[1] if isinstance(handled, tuple) else handled  # A tuple before Python 3.12.
    return isinstance(error, Cancelled | _Interrupt)
