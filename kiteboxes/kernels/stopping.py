"""How a running kernel learns that its request was stopped, in the notebook or on a worker."""

import atexit
import contextlib
import threading
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, TypeVar

from kiteboxes.errors import Cancelled

T = TypeVar("T")

_request: ContextVar[str | None] = ContextVar("request", default=None)
_stopped: set[str] = set()
_publishing: list[str | None] = []
_changed = threading.Condition()


def raise_if_stopped() -> None:
    """Call it between batches that take well under a second. It takes about a microsecond."""
    if is_stopped(_request.get()):
        raise Cancelled("Stopped.")


@contextlib.contextmanager
def publishing() -> Iterator[None]:
    """For the step that changes the outside world. It does not begin after Stop.

    Once it has begun, Stop and the interpreter's exit wait for it.
    """
    token = _request.get()
    with _changed:
        raise_if_stopped()
        _publishing.append(token)
    unstoppable = _request.set(None)
    try:
        yield
    finally:
        _request.reset(unstoppable)
        with _changed:
            _publishing.remove(token)
            _changed.notify_all()


def run_for(token: str, function: Callable[..., T], *args: Any) -> T:
    """Calls the function as part of the request with this token."""
    outer = _request.set(token)
    try:
        raise_if_stopped()
        return function(*args)
    finally:
        _request.reset(outer)


def stop(token: str) -> None:
    """When this returns, the request publishes nothing more in this process."""
    with _changed:
        _stopped.add(token)
        _changed.wait_for(lambda: token not in _publishing)


def is_stopped(token: str | None) -> bool:
    return token in _stopped


@atexit.register
def _finish_publishing() -> None:
    with _changed:
        _changed.wait_for(lambda: not _publishing)
