"""One version of the file at a URL: recognising it, and reading it and no other.

A store that tags its files, such as S3, is read in place. A file on a web server, or one that only
its content identifies, is read from a copy.
"""

import contextlib
import threading
import uuid
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import IO, Any

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.remote import stores, web
from kiteboxes.io.remote.copies import Copy
from kiteboxes.io.remote.stores import Stamp
from kiteboxes.runtime.stopping import raise_if_stopped

_PROCESS = uuid.uuid4().hex
_latest: dict[str, tuple[str, Copy]] = {}
"""For each URL, the last copy and what the store called that version, if anything."""
_erratic: set[str] = set()
"""URLs that did not send the version they had announced. Mirrors may each have their own tags."""
_downloading: dict[str, threading.Lock] = {}
_skips_rereading = ContextVar("skips_rereading", default=False)
_raise_if_cancelled = ContextVar[Callable[[], None]]("cancelled", default=raise_if_stopped)


@contextlib.contextmanager
def without_rereading() -> Iterator[None]:
    """Within this, no file is read again just to see if it changed. It is for quick planning."""
    token = _skips_rereading.set(True)
    try:
        yield
    finally:
        _skips_rereading.reset(token)


def skips_rereading() -> bool:
    return _skips_rereading.get()


@contextlib.contextmanager
def cancellable(raise_if_cancelled: Callable[[], None]) -> Iterator[None]:
    """Lets Stop end the downloads of planning, which are not tasks."""
    token = _raise_if_cancelled.set(raise_if_cancelled)
    try:
        yield
    finally:
        _raise_if_cancelled.reset(token)


def changed_error(path: str) -> KiteboxesError:
    return KiteboxesError(f"{path} changed while it was being read. Run again.")


@dataclass(init=False, unsafe_hash=True)
class RemoteVersion:
    url: str
    size: int
    stamped: str
    """The store's name for this version. It is empty if the digest identifies the file."""
    digest: str
    """The SHA-256 of the content. It is empty if the store's name identifies the file."""
    process: str
    """Set if only a time of change identifies the file, so that no later process reuses results."""

    def __init__(self, url: str, found: Copy | Stamp) -> None:
        self.url, self.stamped, self.digest, self.process = url, "", "", ""
        self.size = found.size or 0
        self._copy = found if isinstance(found, Copy) else None
        if isinstance(found, Copy):
            self.digest = found.digest
        else:
            self.stamped, self.process = found.version(self.size), "" if found.tag else _PROCESS

    @classmethod
    def of(cls, url: str, listed: Stamp | None = None) -> "RemoteVersion":
        """The version that is there now. `listed` is its stamp, if a listing has just given it."""
        version, copy = _latest.get(url, ("", None))
        if copy and not version and _skips_rereading.get():
            return cls(url, copy)
        if not version:
            _latest.pop(url, None)
        with stores.explaining_errors(url):
            stamp = listed if listed and not web.is_web(url) else _store(url).stamp(url)
            if found := _known_version(url, stamp):
                return cls(url, found)
            with _store(url).download(url) as (stamp, pieces):
                return cls(url, _known_version(url, stamp) or _new_copy(url, stamp, pieces))

    @property
    def is_read_in_place(self) -> bool:
        return bool(self.stamped) and not web.is_web(self.url)

    def local_path(self) -> str:
        """The path of a copy, which is made if this machine has none."""
        if self._copy and self._copy.exists():
            return self._copy.path
        with _downloading.setdefault(self.url, threading.Lock()), self._explaining_errors():
            version, copy = _latest.get(self.url, ("", None))
            if not (copy and copy.exists() and self._is_this_version(version, copy)):
                with _store(self.url).download(self.url) as (stamp, pieces):
                    copy = _new_copy(self.url, stamp, pieces)
                # Some servers tag only their answer to HEAD.
                stamp = stamp if stamp.tag else _store(self.url).stamp(self.url)
                if not self._is_this_version(version := stamp.version(copy.size), copy):
                    _erratic.add(self.url)
                    raise changed_error(self.url)
                _latest[self.url] = version, copy
            self._copy = copy
            return copy.path

    @contextlib.contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with contextlib.ExitStack() as stack:
            if not self.is_read_in_place:
                yield stack.enter_context(open(self.local_path(), "rb"))
                return
            with self._explaining_errors():
                file = stack.enter_context(stores.open_file(self.url))
                # The file could change now and change back later. S3 holds each read to this tag.
                opened = stores.stamp_of(getattr(file, "details", {}))
            if opened.tag and opened.version(opened.size or 0) != self.stamped:
                raise changed_error(self.url)
            yield file

    def require_unchanged(self) -> None:
        """Only a file that is read in place is checked, since a copy cannot change."""
        if self.is_read_in_place:
            with self._explaining_errors():
                stamp = stores.stamp(self.url)
            if stamp.version(stamp.size or 0) != self.stamped:
                raise changed_error(self.url)

    def _is_this_version(self, version: str, copy: Copy) -> bool:
        return copy.digest == self.digest if self.digest else version == self.stamped

    @contextlib.contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            with stores.explaining_errors(self.url):
                yield
        except FileNotFoundError:
            raise changed_error(self.url) from None


def _store(url: str) -> Any:
    return web if web.is_web(url) else stores


def _known_version(url: str, stamp: Stamp) -> Copy | Stamp | None:
    """What identifies the file without a download, if anything does."""
    if stamp.size is not None and stamp.version(stamp.size):
        # A large file is downloaded only when it is read, since the result may be in the cache.
        can_wait = stamp.tag and stamp.size > stores.HASHED_UP_TO and url not in _erratic
        if can_wait or not web.is_web(url):
            return stamp
    version, copy = _latest.get(url, ("", None))
    if copy and version and version == stamp.version(stamp.size or copy.size):
        return copy
    return None


def _new_copy(url: str, stamp: Stamp, pieces: Iterator[bytes]) -> Copy:
    """Raises if the file changed meanwhile, since the server may have sent parts of both."""
    copy = Copy(pieces, _raise_if_cancelled.get())
    if stamp.modified:
        after = _store(url).stamp(url)
        if after.size and after.modified != stamp.modified:
            raise changed_error(url)
    _latest[url] = stamp.version(copy.size), copy
    return copy
