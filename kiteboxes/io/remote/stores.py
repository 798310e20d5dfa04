"""fsspec's file systems, without their caches, and with errors that name the cause."""

import contextlib
import datetime as dt
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import IO, Any

from kiteboxes.errors import KiteboxesError
from kiteboxes.runtime.extras import require_extra

HASHED_UP_TO = 4 << 20
"""A small file can be rewritten within one tick of the file system's clock, so it is hashed."""
DEFAULT_TIMEOUT_SECONDS = 30
PIECE_BYTES = 1 << 20
SETTLED_AFTER = dt.timedelta(minutes=1)
"""A newer time of change is not trusted, since stores round times and have their own clocks."""

_TAGS = ("ETag", "etag", "CRC")
_TIMES = ("mtime", "modify", "last_modified")


@dataclass(frozen=True)
class Stamp:
    """What a store says about a file without sending it."""

    size: int | None = None
    tag: str = ""
    """Differs for different content, as a strong ETag or a checksum does."""
    modified: str = ""
    """The time of the last change, if it is so long ago that another change would show in it."""

    def version(self, size: int) -> str:
        """Changes when the file of this size does. It is empty if only the content can tell."""
        if self.tag:
            return f"{size} bytes, tag {self.tag}"
        if self.modified and size > HASHED_UP_TO:
            return f"{size} bytes, modified {self.modified}"
        return ""


def timeout_seconds() -> float:
    return float(os.environ.get("KITEBOXES_TIMEOUT_SECONDS") or DEFAULT_TIMEOUT_SECONDS)


def file_system(url: str) -> tuple[Any, str]:
    """A file system that remembers no listing, and the URL's path in it."""
    import fsspec

    protocols = re.findall(r"(?:^|::)(\w+)://", url) or ["file"]
    if "s3" in protocols:
        require_extra("s3", "s3fs")
    options = {protocol: _options(protocol) for protocol in protocols}
    system, inner = fsspec.url_to_fs(url, **(options if "::" in url else options[protocols[0]]))
    return system, inner


def _options(protocol: str) -> dict[str, Any]:
    import fsspec

    given, seconds = fsspec.config.conf.get(protocol, {}), timeout_seconds()
    if not fsspec.get_filesystem_class(protocol).async_impl:
        # An old instance has old listings, and a connection that the server may have closed.
        limit = {"timeout": given.get("timeout", seconds)} if protocol in ("ftp", "sftp") else {}
        return {"skip_instance_cache": True, **limit}
    options: dict[str, Any] = {"use_listings_cache": False}
    if protocol in ("http", "https"):
        import aiohttp

        timeout = aiohttp.ClientTimeout(sock_connect=seconds, sock_read=seconds)
        own = fsspec.config.conf.get("http", {}).get("client_kwargs", {})
        options["client_kwargs"] = {"timeout": timeout, "trust_env": True, **own}
    return options


@contextlib.contextmanager
def explaining_errors(url: str) -> Iterator[None]:
    """Each store's library has exceptions of its own. Only a missing file passes through."""
    try:
        yield
    except (KiteboxesError, MemoryError):
        raise
    except Exception as error:
        # fsspec's http reports every failure as a missing file, with the real one as its cause.
        disguised = isinstance(error, FileNotFoundError) and re.search("https?://", url)
        cause = (disguised and error.__cause__) or error
        if isinstance(cause, FileNotFoundError) or getattr(cause, "status", None) == 404:
            raise FileNotFoundError(url) from None
        raise KiteboxesError(f"Cannot read {url}: {_reason(cause).rstrip('.')}.") from None


def _reason(error: Any) -> str:
    if isinstance(error, TimeoutError):
        return (
            f"the server did not answer for {timeout_seconds():g} seconds. To wait longer, set "
            "KITEBOXES_TIMEOUT_SECONDS"
        )
    if isinstance(getattr(error, "os_error", error), ConnectionRefusedError):
        return "the connection was refused"
    if getattr(error, "status", 0) and hasattr(error, "message"):
        return f"the server answered {error.status} {error.message}"
    return str(error) or type(error).__name__


def stamp_of(entry: Mapping[str, Any]) -> Stamp:
    """The stamp in what `info` or a listing says about a file."""
    tag = next((str(entry[name]).strip('"') for name in _TAGS if entry.get(name)), "")
    changed = next((_moment(entry[name]) for name in _TIMES if entry.get(name)), None)
    settled = changed is not None and dt.datetime.now(dt.UTC) - changed > SETTLED_AFTER
    size = entry.get("size")
    return Stamp(None if size is None else int(size), tag, str(changed) if settled else "")


def _moment(value: object) -> dt.datetime | None:
    if isinstance(value, int | float):
        return dt.datetime.fromtimestamp(value, dt.UTC)
    if isinstance(value, str) and re.fullmatch(r"\d{14}(\.\d+)?", value):  # FTP's form.
        return dt.datetime.strptime(value[:14], "%Y%m%d%H%M%S").replace(tzinfo=dt.UTC)
    return value.astimezone(dt.UTC) if isinstance(value, dt.datetime) else None


def stamp(url: str) -> Stamp:
    system, inner = file_system(url)
    entry = system.info(inner)
    if entry["type"] == "directory":
        raise IsADirectoryError("it is a folder")
    return stamp_of(entry)


@contextlib.contextmanager
def open_file(url: str) -> Iterator[IO[bytes]]:
    system, inner = file_system(url)  # An archive is open for as long as this is held.
    with system.open(inner, "rb") as file:
        yield file


@contextlib.contextmanager
def download(url: str) -> Iterator[tuple[Stamp, Iterator[bytes]]]:
    """The file's stamp, and its content in pieces."""
    before = stamp(url)
    with open_file(url) as file:
        yield before, iter(lambda: file.read(PIECE_BYTES), b"")


def listing(folder: str, pattern: str = "**") -> dict[str, Stamp]:
    """The files in the folder that match, by their paths from it."""
    system, inner = file_system(folder)
    root = inner.rstrip("/") + "/" if inner else ""
    if pattern == "**":
        found = system.find(inner, detail=True)
    elif pattern == "*" and not inner.startswith("http"):
        found = {entry["name"]: entry for entry in system.ls(inner, detail=True)}
    else:
        found = system.glob(root + pattern, detail=True)
    return {
        name.removeprefix(root): stamp_of(entry)
        for name, entry in found.items()
        if entry["type"] == "file" and name.startswith(root) and not name.endswith("/")
    }
