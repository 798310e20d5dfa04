"""Loading from an S3-compatible server that runs on loopback, with made-up credentials."""

import gzip

import pytest

import kiteboxes as kb
from kiteboxes.io import text_files
from tests.graphs import edge_list
from tests.servers import bucket  # noqa: F401


def test_workers_read_parts_and_blocks_from_s3(bucket, monkeypatch, tmp_path):  # noqa: F811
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
