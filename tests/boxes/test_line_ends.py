"""Every reader of text takes every kind and mix of line ends, wherever a block is cut."""

import gzip
import io
import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kiteboxes.errors import BoxError
from kiteboxes.io import line_ends, text_files
from kiteboxes.io.csv import dialect
from tests.graphs import edge_list

ENDS = ["\n", "\r\n", "\r", "\r\r\n"]
MIXES = [["\r\r\n"], ["\r"], ENDS, ENDS[::-1]]
EDGES = [(f"v{i}", f"v{i + 1}") for i in range(9)]


@pytest.fixture(params=["plain", "utf-16.gz"])
def write(request, tmp_path, monkeypatch):
    monkeypatch.setattr(text_files, "BLOCK_BYTES", 31)
    monkeypatch.setattr(dialect, "TAIL_BYTES", 0)

    def write(lines, ends):
        text = "".join(map(str.__add__, lines, itertools.cycle(ends)))
        plain = request.param == "plain"
        path = tmp_path / request.param
        path.write_bytes(text.encode() if plain else gzip.compress(text.encode("utf-16")))
        return path

    return write


@pytest.mark.parametrize("ends", MIXES, ids=repr)
def test_every_reader(local_ws, write, ends):
    rows = [f"{a},{b}" for a, b in EDGES]
    table = local_ws.import_csv(write(["Calls", "", "src,dst", *rows], ends))
    assert (table.to_polars().rows(), table.dropped()) == (EDGES, {})
    graph = local_ws.import_graph_text(write(["# calls", "src,dst", *rows], ends), header=True)
    assert edge_list(graph) == EDGES
    objects = [f'{{"a": "{a}", "b": "{b}"}}' for a, b in EDGES]
    assert local_ws.import_json(write(objects, ends)).to_polars().rows() == EDGES


@pytest.mark.parametrize("ends", MIXES, ids=repr)
def test_line_ends_in_quotes_are_data(local_ws, write, ends):
    texts = [f"one{end}two" for end in ENDS] * 2
    path = write(["n,text", *(f'{n},"{text}"' for n, text in enumerate(texts))], ends)
    assert local_ws.import_csv(path).to_polars().rows() == list(enumerate(texts))


def test_a_bad_line_has_its_number_in_any_mix(local_ws, write):
    path = write(["1,2"] * 20 + ["3"] + ["1,2"] * 3, ENDS)
    with pytest.raises(BoxError, match="Line 21 "):
        local_ws.import_csv(path)
    with pytest.raises(BoxError, match="line 21: "):
        local_ws.import_graph_text(path)


@given(st.lists(st.sampled_from(ENDS), min_size=1, max_size=12))
def test_a_cut_anywhere_finds_the_next_line(ends):
    lines = [f"ab{end}".encode() for end in ends]
    content, starts = b"".join(lines), list(itertools.accumulate(map(len, lines)))
    assert line_ends.lines_of(content) == lines
    for offset in range(len(content)):
        (file := io.BytesIO(content)).seek(offset)
        line_ends.read_line(file)
        assert file.tell() == min(start for start in starts if start > offset)
        pieces = [content[i : i + offset + 1] for i in range(0, len(content), offset + 1)]
        chunks = map(line_ends.with_line_feeds, line_ends.whole_lines(pieces))
        assert [line for chunk in chunks for line in chunk.splitlines()] == [b"ab"] * len(ends)
