"""Files at URLs are never stale, whatever the store says about them. Servers run on loopback."""

import gzip
import io
import itertools
import os
import socket
import subprocess
import sys
import tarfile
import threading
import time
import zipfile

import fsspec
import polars as pl
import pytest

import kiteboxes as kb
from kiteboxes.errors import Cancelled
from kiteboxes.io import text_files
from kiteboxes.io.files import match_files, source_file
from kiteboxes.io.remote import stores, versions
from tests.servers import (
    bucket,  # noqa: F401
    web_site,
)

OLD, NEW = b"a,b\n1,2\n", b"a,b\n3,4\n"
LONG_AGO = 1_600_000_000
_names = itertools.count()


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(versions, "_latest", {})  # A port can come up again.
    monkeypatch.setattr(versions, "_erratic", set())
    with web_site() as served:
        yield served


@pytest.fixture
def all_files_are_large(monkeypatch):
    monkeypatch.setattr(stores, "HASHED_UP_TO", 0)


def rows(handle):
    return handle.to_polars().rows()


HABITS = [
    {},
    {"etag": "strong"},
    {"etag": "weak"},
    {"modified": time.time() + 1e6},
    {"modified": time.time() + 1e6, "etag": "nginx"},
    {"length": False},
    {"length": False, "etag": "strong"},
    {"head": False},
    {"head": False, "etag": "strong"},
    {"gzip": True},
    {"gzip": True, "etag": "strong"},
]


@pytest.mark.parametrize("hashed_up_to", [0, 100])
@pytest.mark.parametrize("habits", HABITS, ids=lambda habits: "-".join(habits))
def test_a_change_that_keeps_the_length_shows(
    partitioned_ws, site, monkeypatch, habits, hashed_up_to
):
    monkeypatch.setattr(stores, "HASHED_UP_TO", hashed_up_to)
    vars(site).update(habits, files={"/a.csv": OLD})
    table = partitioned_ws.import_csv(site.url + "/a.csv")
    total = table.sql("select a + b as total from input")
    assert rows(total) == [(3,)]
    site.files["/a.csv"] = NEW
    assert rows(total) == [(7,)]
    site.files["/a.csv"] = b"c,d\n5,6\n"
    assert partitioned_ws.import_csv(site.url + "/a.csv").to_polars().to_dicts() == [
        {"c": 5, "d": 6}
    ]


def test_a_new_process_sees_the_change(site, tmp_path):
    site.modified = LONG_AGO
    script = "import kiteboxes as kb; print(kb.Workspace().import_csv({!r}).to_polars().rows())"
    (temporary := tmp_path / "tmp").mkdir()
    (temporary / "kiteboxes-downloads-99999999-killed").mkdir()
    environment = os.environ | {
        "KITEBOXES_CACHE": str(tmp_path / "cache"),
        "TMPDIR": str(temporary),
    }
    for content, expected in [(OLD, "[(1, 2)]"), (NEW, "[(3, 4)]")]:
        site.files["/a.csv"] = content
        command = [sys.executable, "-c", script.format(site.url + "/a.csv")]
        assert subprocess.check_output(command, env=environment, text=True).strip() == expected
    assert not list(temporary.glob("kiteboxes-downloads-*"))


@pytest.mark.usefixtures("all_files_are_large")
@pytest.mark.parametrize(
    "habits", [{"etag": "strong"}, {"etag": "strong", "length": False}, {"modified": LONG_AGO}]
)
def test_a_large_file_is_downloaded_once(partitioned_ws, site, habits):
    vars(site).update(habits, files={"/a.csv": OLD})
    table = partitioned_ws.import_csv(site.url + "/a.csv")
    assert [rows(table), rows(table.sql("select a from input"))] == [[(1, 2)], [(1,)]]
    assert site.downloads == 1
    site.files["/a.csv"], site.modified = NEW, site.modified and LONG_AGO - 5
    assert [rows(table), rows(table)] == [[(3, 4)]] * 2
    assert site.downloads == 2


def test_a_file_without_a_tag_is_downloaded_for_results_but_not_for_edits(local_ws, site):
    site.files["/a.csv"] = OLD
    table = local_ws.import_csv(site.url + "/a.csv")
    last = (
        table.sql("select a from input").sql("select * from input").set(sql="select a from input")
    )
    boxes = local_ws.diagram.boxes
    assert len(local_ws.planner.plans(boxes, boxes, None)) == 3  # As the editor does.
    assert site.downloads == 1
    assert [rows(last), last.counts()] == [[(1,)], {"rows": 1}]
    assert site.downloads == 3


def test_stop_ends_a_download(local_ws, site):
    site.files["/a.csv"] = OLD
    table, job = local_ws.import_csv(site.url + "/a.csv"), kb.Job()
    before = versions._latest[site.url + "/a.csv"][1].digest
    site.files["/a.csv"] = lambda: job.cancel() or NEW
    with pytest.raises(Cancelled):
        table.to_polars(job=job)
    assert {copy.digest for _, copy in versions._latest.values()} <= {before}
    assert rows(table) == [(3, 4)]


@pytest.mark.usefixtures("all_files_are_large")
def test_another_version_is_never_read_in_place_of_the_planned_one(site):
    site.etag, site.files["/a.csv"] = "strong", OLD
    planned = source_file(site.url + "/a.csv")
    assert site.downloads == 0
    site.files["/a.csv"] = NEW
    with pytest.raises(kb.KiteboxesError, match="changed while"), planned.open():
        pass


def test_a_file_that_differs_in_every_answer_gives_one_version(ws, site, monkeypatch):
    monkeypatch.setattr(text_files, "BLOCK_BYTES", 100)
    answers = itertools.count(100)
    site.files["/a.csv"] = lambda: b"version\n" + b"%d\n" % next(answers) * 200
    found = ws.import_csv(site.url + "/a.csv").to_polars()["version"]
    assert (len(found), found.n_unique()) == (200, 1)


def test_redirects_queries_and_compression(local_ws, site):
    parquet = io.BytesIO()
    pl.DataFrame({"a": [1], "b": [2]}).write_parquet(parquet)
    site.files = {
        "/export?id=1&columns=*": "/a.csv",
        "/a.csv": OLD,
        "/a.csv.gz": gzip.compress(OLD),
        "/a.csv.gz?token=x.y": gzip.compress(OLD),
        "/a.parquet?raw": parquet.getvalue(),
        "/a.gml?raw=true": b"graph [ node [ id 7 ] ]",
    }
    for path in ["/export?id=1&columns=*", "/a.csv.gz?token=x.y", "/a.csv#top"]:
        assert rows(local_ws.import_csv(site.url + path)) == [(1, 2)]
    site.gzip, site.length = True, False
    assert rows(local_ws.import_csv(site.url + "/a.csv.gz")) == [(1, 2)]
    assert rows(local_ws.import_parquet(site.url + "/a.parquet?raw")) == [(1, 2)]
    assert rows(local_ws.import_graph(site.url + "/a.gml?raw=true")) == [(7,)]


def test_a_glob_follows_the_links_of_an_index_page(local_ws, site):
    index = b'<a href="1.csv">1</a> <a href="2.csv">2</a> <a href="about.txt">about</a>'
    site.files = {"/d/": index, "/d": index, "/d/1.csv": OLD, "/d/2.csv": NEW}
    assert rows(local_ws.import_csv(site.url + "/d/*.csv")) == [(1, 2), (3, 4)]


@pytest.mark.parametrize(
    ("status", "message"),
    [(403, "answered 403 Forbidden"), (503, "503 Service Unavailable"), (404, "There is no file")],
)
def test_a_status_is_reported_as_what_it_is(local_ws, site, status, message):
    site.files["/a.csv"] = OLD
    table = local_ws.import_csv(site.url + "/a.csv")
    site.files["/a.csv"] = status
    with pytest.raises(kb.BoxError, match=message):
        rows(table)
    site.files["/a.csv"] = NEW
    assert rows(table) == [(3, 4)]


def test_broken_connections(local_ws, site, monkeypatch):
    site.files["/a.csv"], site.cut_short = OLD + b"3,4\n", True
    with pytest.raises(kb.BoxError, match=r"Cannot read .*not completed"):
        local_ws.import_csv(site.url + "/a.csv")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/a.csv"
        with pytest.raises(kb.BoxError, match="connection was refused"):
            local_ws.import_csv(url)
        silent.listen()
        monkeypatch.setenv("KITEBOXES_TIMEOUT_SECONDS", "0.1")
        with pytest.raises(kb.BoxError, match=r"did not answer for 0\.1 seconds"):
            local_ws.import_csv(url)


@pytest.fixture
def ftp(tmp_path):
    from pyftpdlib import authorizers, handlers, servers

    class Handler(handlers.FTPHandler):
        authorizer = authorizers.DummyAuthorizer()

    Handler.authorizer.add_anonymous(str(tmp_path))
    server, done = servers.FTPServer(("127.0.0.1", 0), Handler), threading.Event()

    def serve():
        while not done.is_set():
            server.serve_forever(0.01, blocking=False, handle_exit=False)
        server.close_all()

    (thread := threading.Thread(target=serve)).start()
    yield f"ftp://127.0.0.1:{server.address[1]}"
    done.set()
    thread.join()


@pytest.mark.usefixtures("all_files_are_large")
@pytest.mark.parametrize("name", ["d/a.csv", "d/*.csv", "d"])
@pytest.mark.parametrize("store", ["memory", "file", "zip", "tar", "ftp", "filecache"])
def test_other_stores_are_not_stale(local_ws, tmp_path, request, store, name):
    (path := tmp_path / "d" / "a.csv").parent.mkdir()
    memory = f"memory://urls{next(_names)}"

    def write(content):
        path.write_bytes(content)
        fsspec.filesystem("memory").pipe(f"{memory}/d/a.csv", content)
        with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
            archive.write(path, "d/a.csv")
        with tarfile.open(tmp_path / "a.tar", "w") as archive:
            archive.add(path, "d/a.csv")

    url = {
        "memory": f"{memory}/{name}",
        "file": f"{tmp_path.as_uri()}/{name}",
        "zip": f"zip://{name}::{tmp_path}/a.zip",
        "tar": f"tar://{name}::{tmp_path}/a.tar",
        "filecache": f"filecache::{memory}/{name}",
    }.get(store) or f"{request.getfixturevalue('ftp')}/{name}"
    write(OLD)
    table = local_ws.import_csv(url)
    assert rows(table) == [(1, 2)]
    write(NEW)
    assert rows(table) == [(3, 4)]


@pytest.mark.usefixtures("all_files_are_large")
def test_a_time_of_change_identifies_a_file_only_within_the_process(
    local_ws, tmp_path, ftp, monkeypatch
):
    (path := tmp_path / "a.csv").write_bytes(OLD)
    os.utime(path, (LONG_AGO, LONG_AGO))
    before = source_file(f"{ftp}/a.csv")
    assert before.local_path() is None
    assert rows(local_ws.import_csv(before.path)) == [(1, 2)]
    assert source_file(before.path) == before
    monkeypatch.setattr(versions, "_PROCESS", "another")
    assert source_file(before.path) != before


def test_folders_and_changes_on_s3(partitioned_ws, bucket):  # noqa: F811
    bucket.pipe({"graphs/t/1.csv": OLD, "graphs/t/_SUCCESS": b"", "graphs/t/_temporary/1.csv": OLD})
    table = partitioned_ws.import_csv("s3://graphs/t")
    assert rows(table) == [(1, 2)]
    [planned] = match_files("s3://graphs/t/")
    with planned.open() as content:
        assert content.read() == OLD
    bucket.pipe({"graphs/t/1.csv": NEW, "graphs/t/more/2.csv": OLD})
    assert rows(table) == [(3, 4), (1, 2)]
    with pytest.raises(kb.KiteboxesError, match="changed while"), planned.open():
        pass
    with pytest.raises(kb.BoxError, match="There is no file s3://graphs/other"):
        partitioned_ws.import_csv("s3://graphs/other")
