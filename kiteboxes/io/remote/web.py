"""Files on web servers. They use fsspec's session only, since its files need lengths and ranges."""

import contextlib
import datetime as dt
import email.utils
import functools
from collections.abc import Iterator
from typing import Any

from kiteboxes.io.remote import stores
from kiteboxes.io.remote.stores import Stamp

SETTLED_AFTER = dt.timedelta(seconds=2)
"""Last-Modified has whole seconds, so it hides a second change within the same one."""

_HEADERS = {"Accept-Encoding": "identity", "Cache-Control": "no-cache"}


def is_web(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def stamp(url: str) -> Stamp:
    """The stamp is empty if the server does not answer HEAD, as for a URL signed for GET."""
    import aiohttp

    try:
        with _response("HEAD", url) as (response, _):
            return _stamp_of(response)
    except (aiohttp.ClientResponseError, aiohttp.ServerDisconnectedError):
        return Stamp()


@contextlib.contextmanager
def download(url: str) -> Iterator[tuple[Stamp, Iterator[bytes]]]:
    """The file's stamp, and its content in pieces."""
    with _response("GET", url) as (response, pieces):
        yield _stamp_of(response), pieces


@contextlib.contextmanager
def _response(method: str, url: str) -> Iterator[tuple[Any, Iterator[bytes]]]:
    from fsspec.asyn import sync

    system, _ = stores.file_system(url)
    wait = functools.partial(sync, system.loop)
    options = system.kwargs | {
        "headers": _HEADERS | system.kwargs.get("headers", {}),
        "allow_redirects": True,
        "raise_for_status": True,
        # Servers label a stored .gz file as encoded, and its reader expects it compressed.
        "auto_decompress": not url.partition("?")[0].lower().endswith(".gz"),
    }
    session = wait(system.set_session)
    response = wait(functools.partial(session.request, method, system.encode_url(url), **options))
    try:
        yield response, iter(lambda: wait(response.content.read, stores.PIECE_BYTES), b"")
    finally:
        system.loop.call_soon_threadsafe(response.release)


def _stamp_of(response: Any) -> Stamp:
    headers = response.headers
    changed, now = (_moment(headers.get(name, "")) for name in ("Last-Modified", "Date"))
    settled = changed is not None and now is not None and now - changed >= SETTLED_AFTER
    tag = headers.get("ETag", "")
    # nginx makes its ETag of the length and of that same time, in hexadecimal.
    if tag.startswith("W/") or (changed and not settled and f"{int(changed.timestamp()):x}" in tag):
        tag = ""
    # Both describe the file that a redirect ends at. Its query is often a temporary signature.
    source = f" at {response.url.with_query(None)}"
    encoded = headers.get("Content-Encoding", "identity") != "identity"
    size = None if encoded else response.content_length or None
    return Stamp(size, tag and tag + source, f"{changed}{source}" if settled else "")


def _moment(text: str) -> dt.datetime | None:
    parts = email.utils.parsedate_tz(text)
    return dt.datetime.fromtimestamp(email.utils.mktime_tz(parts), dt.UTC) if parts else None
