import io
import zipfile

import pytest

from kiteboxes.widgets import download
from kiteboxes.widgets.download import Download
from tests.waiting import until


def downloaded(widget):
    """Presses the button. Returns the last message, and the bytes that came before it."""
    sent = []
    widget.send = lambda message, buffers=(): sent.append((message, b"".join(buffers)))
    widget.on_download("1")
    until(lambda: sent and sent[-1][0]["type"] != "piece")
    return sent[-1][0], b"".join(piece for _, piece in sent)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "a.txt").write_bytes(b"0123456789")
    return tmp_path / "parts"


def test_a_file_arrives_whole_as_often_as_it_is_asked_for(folder, monkeypatch):
    monkeypatch.setattr(download, "PIECE_BYTES", 3)
    button = Download(lambda *_: folder / "a.txt")
    for _ in range(2):
        last, content = downloaded(button)
        assert (last["name"], content) == ("a.txt", b"0123456789")


def test_a_folder_arrives_as_a_zip_file(folder):
    last, content = downloaded(Download(lambda *_: folder))
    assert last["name"] == "parts.zip"
    assert zipfile.ZipFile(io.BytesIO(content)).read("a.txt") == b"0123456789"


def test_too_many_bytes_are_refused(folder, monkeypatch):
    monkeypatch.setattr(download, "MOST_BYTES", 9)
    last, content = downloaded(Download(lambda *_: folder))
    assert "at most" in last["problem"]
    assert not content
