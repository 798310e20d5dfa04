"""Loading from an S3-compatible server that runs on loopback, with made-up credentials."""

import gzip
import os

import fsspec
import pytest

import kiteboxes as kb
from kiteboxes.kernels import text_files
from tests.graphs import edge_list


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
    system.clear_instance_cache()
    server.stop()


def test_workers_read_parts_and_blocks_from_s3(bucket, monkeypatch, tmp_path):
    from distributed import Client, LocalCluster

    monkeypatch.setattr(text_files, "BLOCK_BYTES", 200)
    chain = [(v, v + 1) for v in range(100)]
    bucket.pipe("graphs/web/links.1", "".join(f"{a} {b}\n" for a, b in chain).encode())
    bucket.pipe("graphs/web/links.2.gz", gzip.compress(b"100 0\n"))
    bucket.pipe("graphs/web/links.bak", b"9 9\n")
    with (
        LocalCluster(1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        ws = kb.Workspace(engine=kb.Engine(client, disk_limit=0))
        loaded = ws.import_graph_text("s3://graphs/web/links")
        assert loaded.notes[0] == "Read 2 files: links.1, links.2.gz."
        assert edge_list(loaded) == [*chain, (100, 0)]
        assert ws.import_graph_text("s3://graphs/web").counts()["edges"] == 101
        parser = "def parse(graph, file, line): graph.add_edge(file, line)"
        parsed = ws.import_graph_text("s3://graphs/web/*.bak", parser=parser)
        assert edge_list(parsed) == [("s3://graphs/web/links.bak", "9 9")]
        bucket.pipe("graphs/web/links.2.gz", gzip.compress(b"100 1\n"))
        assert edge_list(loaded)[-1] == (100, 1)
        with pytest.raises(kb.BoxError, match="There is no file s3://graphs/web/other"):
            ws.import_graph_text("s3://graphs/web/other")
        ws.save(tmp_path / "saved.json")
    with pytest.raises(kb.BoxError, match="connects to s3://"):
        kb.Workspace.load(tmp_path / "saved.json")[loaded.box_id].counts()
