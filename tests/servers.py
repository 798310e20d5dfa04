"""Servers on loopback: a web site whose habits a test can choose, and S3."""

import contextlib
import email.utils
import gzip
import hashlib
import http.server
import os
import threading
import time
from dataclasses import dataclass, field

import fsspec
import pytest


@dataclass
class Site:
    url: str = ""
    files: dict = field(default_factory=dict)
    """Content by path and query, or a status, or the path to redirect to."""
    etag: str = ""
    """`strong`, `weak`, or `nginx` for one made of the time and the length."""
    modified: float | None = None
    length: bool = True
    head: bool = True
    gzip: bool = False
    cut_short: bool = False
    downloads: int = 0


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        if self.server.site.head:
            self._headers()
        else:
            self.send_error(405)

    def do_GET(self):
        site = self.server.site
        if (content := self._headers()) is not None:
            site.downloads += 1
            with contextlib.suppress(ConnectionError):
                self.wfile.write(content[:-4] if site.cut_short else content)

    def _headers(self):
        site = self.server.site
        content = site.files.get(self.path, 404)
        content = content() if callable(content) else content
        if isinstance(content, int):
            return self.send_error(content)
        if isinstance(content, str):
            self.send_response(302)
            self.send_header("Location", content)
            return self.end_headers()
        self.send_response(200)
        digest, modified = hashlib.md5(content).hexdigest(), int(site.modified or time.time())
        tags = {
            "strong": f'"{digest}"',
            "weak": 'W/"1"',
            "nginx": f'"{modified:x}-{len(content):x}"',
        }
        if site.etag:
            self.send_header("ETag", tags[site.etag])
        if site.modified:
            self.send_header("Last-Modified", email.utils.formatdate(modified, usegmt=True))
        if site.gzip:
            self.send_header("Content-Encoding", "gzip")
            content = content if self.path.endswith(".gz") else gzip.compress(content, 1)
        if site.length:
            self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def log_message(self, *args):
        pass


@contextlib.contextmanager
def web_site():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.site = Site(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.site
        server.shutdown()


@pytest.fixture
def bucket(monkeypatch):
    reason = "The S3 test needs s3fs and moto's server, which come with the extra 'test'."
    pytest.importorskip("s3fs", reason=reason)
    server = pytest.importorskip("moto.server", reason=reason).ThreadedMotoServer("127.0.0.1", 0)
    server.start()
    endpoint = "http://{}:{}".format(*server.get_host_and_port())
    for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_S3"))]:
        monkeypatch.delenv(name)
    # Every process that starts from here on inherits these, so none looks anywhere else.
    environment = {
        "FSSPEC_S3_ENDPOINT_URL": endpoint,
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "127.0.0.1",
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setitem(fsspec.config.conf, "s3", {"endpoint_url": endpoint})
    system = fsspec.filesystem("s3")
    system.mkdir("graphs")
    yield system
    system.rm("graphs", recursive=True)  # moto keeps its buckets for the whole process.
    system.clear_instance_cache()
    server.stop()
