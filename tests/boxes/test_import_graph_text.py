import gzip
import json
import os
import re
import tempfile
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kiteboxes as kb
from kiteboxes.io import text_files
from tests.graphs import edge_list, graph, table, values


@pytest.fixture
def write(tmp_path):
    def write(content, name="graph.txt"):
        data = content.encode() if isinstance(content, str) else content
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return tmp_path / name

    return write


@pytest.fixture
def tiny_blocks(monkeypatch):
    monkeypatch.setattr(text_files, "BLOCK_BYTES", 24)


def vertices(handle):
    return handle.to_polars().to_dict(as_series=False)


def edge_attributes(handle):
    return handle.to_polars("edge_attributes").to_dict(as_series=False)


def test_weighted_edge_list(ws, write):
    loaded = ws.import_graph_text(write("# roads\n30 10 1.5\n10 10 2\n\n30 10 -1e-05"))
    assert vertices(loaded) == {"id": [10, 30]}
    assert edge_list(loaded) == [(30, 10), (10, 10), (30, 10)]
    assert edge_attributes(loaded) == {"weight": [1.5, 2.0, -1e-05]}
    assert "Skipped 1 comment line." in loaded.notes


@pytest.mark.parametrize(
    "text",
    [
        "1\t2\r\n2\t3\r\n",
        "\ufeff1 2\n2 3",
        "  1   2 \n\t2\t \t3\t\n\n",
        "1,2\n,\n2,3\n",
        "1,2,\n2,3,\n",
        "1; 2\n2 ;3\n",
        '"1" "2"\n"2" "3"\n',
        "% a\n1 2 # b, c\n# d\n2 3\n",
    ],
)
def test_spellings_of_an_edge_list(local_ws, write, text):
    loaded = local_ws.import_graph_text(write(text))
    assert (edge_list(loaded), edge_attributes(loaded)) == ([(1, 2), (2, 3)], {})


@pytest.mark.parametrize("text", ["New York\tSão Paulo\n", '"New York","São Paulo"\n'])
def test_ids_with_spaces(local_ws, write, text):
    assert edge_list(local_ws.import_graph_text(write(text))) == [("New York", "São Paulo")]


def test_an_id_may_begin_like_a_compressed_stream(local_ws, write):
    assert edge_list(local_ws.import_graph_text(write("x^2 y\n"))) == [("x^2", "y")]


def test_comments_and_separator_can_be_set(local_ws, write):
    loaded = local_ws.import_graph_text(write("//\n#a:b,c\n"), comments=["//"], separator=":")
    assert edge_list(loaded) == [("#a", "b,c")]


@pytest.mark.usefixtures("tiny_blocks")
def test_named_fields_are_typed_by_the_whole_file(local_ws, write):
    path = write("1 2 5 1.50 01\n" * 9 + "2 3 NA none 02\n3 4\n")
    found = edge_attributes(local_ws.import_graph_text(path, edge_fields=["src", "*", "^zip$"]))
    assert found == {
        "src": [5] * 9 + [None, None],
        "*": ["1.50"] * 9 + ["none", None],
        "^zip$": ["01"] * 9 + ["02", None],
    }


def test_integer_weights_stay_integers(local_ws, write):
    frame = local_ws.import_graph_text(write("1 2 9007199254740993 7\n")).to_polars("edges")
    assert frame.select("edge_weight", "edge_field_4").row(0) == (9007199254740993, 7)


def test_titles_and_units_around_a_header(local_ws, write):
    path = write("Calls in May\n\nEnds,,Facts\nsource,target,km\n1,2,3\n2,3,4\n")
    assert local_ws.import_graph_text(path, header=True).to_polars("edges").rows() == [
        (2, 3, 1),
        (3, 4, 2),
    ]
    path = write("a,b\n-,-\n1,2\n2,3\n", "units")
    with pytest.raises(kb.BoxError, match=r"line 2: '-,-' looks like a second header, or units"):
        local_ws.import_graph_text(path, header=True)


def test_header(local_ws, write):
    write("source,target,kind\na,b,friend\n", "graph.txt.1")
    path = write("b,c,foe\n", "graph.txt.2").with_suffix("")
    with pytest.raises(kb.BoxError, match=r"graph\.txt\.1, line 1: .* looks like a header"):
        local_ws.import_graph_text(path)
    loaded = local_ws.import_graph_text(path, header=True)
    assert edge_list(loaded) == [("a", "b"), ("b", "c")]
    assert edge_attributes(loaded) == {"kind": ["friend", "foe"]}
    with pytest.raises(kb.BoxError, match="begins with the source"):
        local_ws.import_graph_text(write("id,source,target\n0,1,2\n", "other"), header=True)


@pytest.mark.parametrize("text", ["1 2 3\n4\n", "1: 2 3\n4:\n", "1\t2,3\n4\t\n", "4\n1,2,3\n"])
def test_adjacency_list(local_ws, write, text):
    loaded = local_ws.import_graph_text(write(text), format="adjacency")
    assert (vertices(loaded), edge_list(loaded)) == ({"id": [1, 2, 3, 4]}, [(1, 2), (1, 3)])


def test_adjacency_list_with_vertex_fields(ws, write):
    path = write("1 a.com 10\n10 c.edu 11 1\n1 a.com 11\n")
    loaded = ws.import_graph_text(path, format="adjacency", vertex_fields=["name"])
    assert vertices(loaded) == {"id": [1, 10, 11], "name": ["a.com", "c.edu", None]}
    assert edge_list(loaded) == [(1, 10), (10, 11), (10, 1), (1, 11)]


@pytest.mark.parametrize("text", ["", "# nothing\n\n"])
@pytest.mark.parametrize("how", [{}, {"format": "adjacency"}, {"parser": "def f(a, b, c): 0"}])
def test_no_lines_make_an_empty_graph(partitioned_ws, write, text, how):
    assert partitioned_ws.import_graph_text(write(text), **how).counts() == {
        "vertices": 0,
        "edges": 0,
    }


@pytest.mark.usefixtures("tiny_blocks")
@pytest.mark.parametrize(
    ("ids", "dtype"),
    [
        ([-(2**63), 7, 2**63 - 1], pl.Int64),
        ([0, 7, 2**64 - 1], pl.UInt64),
        ([-1, 7, 2**64 - 1], pl.Int128),
        (["007", "7", "70"], pl.String),
        (["+7", "7", "70"], pl.String),
        (["-0", "0", "7"], pl.String),
        ([str(2**64), "7", "8"], pl.String),
    ],
)
def test_ids_keep_their_identity(partitioned_ws, write, ids, dtype):
    a, b, c = ids
    loaded = partitioned_ws.import_graph_text(write(f"{b} {b}\n" * 20 + f"{a} {b}\n{b} {c}\n"))
    assert loaded.to_polars().schema["id"] == dtype
    assert values(loaded, "id") == ids
    assert edge_list(loaded)[-3:] == [(b, b), (a, b), (b, c)]


@pytest.mark.usefixtures("tiny_blocks")
def test_a_late_weight_makes_all_floats(partitioned_ws, write):
    loaded = partitioned_ws.import_graph_text(write("1 2 3\n" * 9 + "1 2 0.5\n1 2 NA\n1 2 nan\n"))
    assert edge_attributes(loaded) == {"weight": [3.0] * 9 + [0.5, None, None]}


def test_the_type_of_ids_can_be_set(local_ws, write):
    assert values(local_ws.import_graph_text(write("9 10"), id_type="text"), "id") == ["10", "9"]
    path = write("1 2\n3 4x\n")
    assert "'4x' (graph.txt, line 2)" in local_ws.import_graph_text(path).notes[-1]
    with pytest.raises(kb.BoxError, match="line 2: The id '4x' is not"):
        local_ws.import_graph_text(path, id_type="integer")


ID = st.integers(-(2**63), 2**63 - 1).map(str) | st.text("07-+.ab", min_size=1, max_size=3)


@pytest.mark.usefixtures("tiny_blocks")
@given(st.lists(st.tuples(ID, ID), max_size=12), st.sampled_from(" \t,"), st.booleans())
def test_blocks_cut_no_line(partitioned_ws, edges, separator, crlf):
    edges = [("1", "2"), *edges]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "edges")
        path.write_bytes(("\r\n" if crlf else "\n").join(map(separator.join, edges)).encode())
        found = edge_list(partitioned_ws.import_graph_text(path))
    assert [(str(a), str(b)) for a, b in found] == edges


@pytest.mark.usefixtures("tiny_blocks")
@pytest.mark.parametrize("name", ["graph.txt", "graph.txt.gz"])
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"oops", "needs a source and a destination"),
        (b"1 2", "should have 3 fields"),
        (b"1 2 3 4", "should have 3 fields"),
        (b"1 2 heavy", "weight is not a number"),
        (b"1 2 3\0", "zero byte"),
    ],
)
def test_a_bad_line_is_named(local_ws, write, name, line, cause):
    path = write(b"# c\n\n" + b"1 2 3\n" * 20 + line + b"\n1 2 3\n" * 5 + b"later\n", name)
    with pytest.raises(kb.BoxError, match=f"{re.escape(str(path))}, line 23: .*{cause}"):
        local_ws.import_graph_text(path, encoding="utf-8")


def test_encodings(local_ws, write):
    assert edge_list(local_ws.import_graph_text(write("é a\n".encode("utf-16")))) == [("é", "a")]
    late = write(("a b\n" * 20_000 + "é a\n").encode("cp1252"))
    assert edge_list(local_ws.import_graph_text(late))[-1] == ("é", "a")
    with pytest.raises(kb.BoxError, match="line 2: It is not UTF-8"):
        local_ws.import_graph_text(write(b"1 2\n1 \xe9\n"), encoding="utf-8")


def test_a_cut_off_gzip_file_is_refused(local_ws, write):
    path = write("1 2\n" * 1000, "graph.gz")
    path.write_bytes(path.read_bytes()[:-10])
    with pytest.raises(kb.BoxError, match=r"graph\.gz is damaged"):
        local_ws.import_graph_text(path)


def test_a_prefix_finds_parts_and_no_backups(local_ws, write, tmp_path):
    others = ["graph.txt.1.gz", "graph.txt.20240101", "graph.txt.bak", "graph.txt2", "graph.txt~"]
    for name in others:
        write("9 9\n", name)
    for part, name in enumerate(["graph.txt.1", "graph.txt.2.gz", "graph.txt.10"]):
        write(f"{part} 0\n", name)
    loaded = local_ws.import_graph_text(tmp_path / "graph.txt")
    assert edge_list(loaded) == [(0, 0), (1, 0), (2, 0)]
    assert loaded.notes[0] == "Read 3 files: graph.txt.1, graph.txt.2.gz, graph.txt.10."
    assert all(name in loaded.notes[1] for name in others)
    assert edge_list(local_ws.import_graph_text(tmp_path / "*.bak")) == [(9, 9)]
    write("3 0\n", "graph.txt.11")
    assert loaded.counts()["edges"] == 4


def test_a_folder_gives_its_data_files(local_ws, write, tmp_path):
    for name in ["part-00000", "part-00001.gz", "_SUCCESS", ".part-00000.crc", "part-00000.bak"]:
        write("1 2\n", name)
    assert local_ws.import_graph_text(tmp_path).counts()["edges"] == 2
    with pytest.raises(kb.BoxError, match="no file 'graph'"):
        local_ws.import_graph_text(tmp_path / "graph")


PAGE = re.compile(r"page (\d+) (\S+)")


def numbers(text):
    return [int(word) for word in text.split()]


def parse_pages(graph, file, line):
    if found := PAGE.fullmatch(line):
        graph.add_vertex(int(found[1]), name=found[2], file=Path(file).name)
    else:
        src, dst, weight = json.loads(line) if line[0] == "[" else numbers(line)
        graph.add_edge(src, dst, weight=weight)


def test_own_parser(ws, write):
    write("page 10 c.edu\n\n10 11 2\n", "web.1")
    path = write("[11, 1, 0.5]\r\npage 1 a.com\r\n", "web.2.gz").parent / "web"
    loaded = ws.import_graph_text(path, parser=parse_pages)
    assert vertices(loaded) == {
        "id": [1, 10, 11],
        "name": ["a.com", "c.edu", None],
        "file": ["web.2.gz", "web.1", None],
    }
    assert edge_list(loaded) == [(10, 11), (11, 1)]
    assert edge_attributes(loaded) == {"weight": [2.0, 0.5]}


@pytest.mark.usefixtures("tiny_blocks")
@pytest.mark.parametrize("name", ["graph.txt", "graph.txt.gz"])
def test_a_parser_may_change_its_ways_in_a_late_block(local_ws, write, name):
    def parse(graph, file, line):
        graph.add_edge(*([1, 2] if line == "early" else ["a", 1]), **{line: True})

    loaded = local_ws.import_graph_text(write("early\n" * 20 + "late\n" * 20, name), parser=parse)
    assert edge_list(loaded) == [("1", "2")] * 20 + [("a", "1")] * 20
    assert edge_attributes(loaded)["late"] == [None] * 20 + [True] * 20


def test_a_parser_keeps_its_constants_and_runs_in_another_process(local_ws, write):
    path, wanted = write("a\nb\nc\n"), {"a", "c"}

    def parse(graph, file, line, path=path):
        if line in wanted:
            graph.add_vertex(line, same=path.samefile(file), process=os.getpid())

    found = vertices(local_ws.import_graph_text(path, parser=parse))
    assert (found["id"], found["same"]) == (["a", "c"], [True, True])
    assert os.getpid() not in found["process"]


def test_a_saved_parser_runs_only_when_trusted(local_ws, write, tmp_path):
    parsed = local_ws.import_graph_text(write("1 2 3\n"), parser=parse_pages)
    plain = local_ws.import_graph_text(write("1 2 3\n"))
    local_ws.save(tmp_path / "saved.json")
    opened = kb.Workspace.load(tmp_path / "saved.json", engine=kb.Engine(disk_limit=0))
    assert edge_list(opened[plain.box_id]) == [(1, 2)]
    with pytest.raises(kb.BoxError, match="runs Python code"):
        opened[parsed.box_id].counts()
    opened.trust()
    assert edge_list(opened[parsed.box_id]) == [(1, 2)]


def test_editing_a_parser_or_what_it_uses_gives_new_results(local_ws, write):
    def parser(step):
        return lambda graph, file, line: graph.add_edge(int(line), int(line) + step)

    loaded = local_ws.import_graph_text(write("1\n"), parser=parser(1))
    assert edge_list(loaded) == [(1, 2)]
    assert edge_list(loaded.set(parser=parser(2))) == [(1, 3)]
    edited = loaded.parameters["parser"].replace("+", "-")
    assert edge_list(loaded.set(parser=edited)) == [(1, -1)]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("1 / int(line)", "graph.txt, line 3: .*'0', at line 2 of its code. ZeroDivisionError"),
        ("graph.add_vertex(float(line))", "graph.txt, line 1: .*The id 1.0 is not"),
        ("graph.add_vertex(1, x=object())", "'x' values that make no column"),
        ("yield line", "not yield"),
        ("graph.add_vertex(", "Line 2 of the parser"),
    ],
)
def test_a_failing_parser_is_explained(local_ws, write, body, message):
    with pytest.raises(kb.BoxError, match=message):
        local_ws.import_graph_text(write("1\n\n0\n"), parser=f"def f(graph, file, line):\n {body}")


def test_a_parser_that_cannot_be_saved_is_refused(local_ws, write):
    frame = pl.DataFrame({"a": [1]})
    with pytest.raises(kb.BoxError, match="uses 'frame', a DataFrame"):
        local_ws.import_graph_text(write("1"), parser=lambda graph, file, line: frame.height)


def test_loads_combine_into_one_graph(ws, write):
    names = write("1 ann\n5 eve\n", "names")
    more = """
    def parse(graph, file, line):
        graph.add_vertex(line, age=30)
        graph.add_vertex("1", name="ann")
        graph.add_edge(line, 1, weight=0.5, new=True)
    """
    loaded = (
        ws.import_graph_text(write("1 2 7\n"))
        .add_graph_text(names, format="adjacency", vertex_fields=["name"])
        .add_graph_text(write("01\n", "more"), parser=more)
    )
    assert vertices(loaded) == {
        "id": ["01", "1", "2", "5"],
        "name": [None, "ann", None, "eve"],
        "age": [30, None, None, None],
    }
    assert edge_list(loaded) == [("1", "2"), ("01", "1")]
    assert edge_attributes(loaded) == {"weight": [7.0, 0.5], "new": [None, True]}


@pytest.mark.usefixtures("tiny_blocks")
def test_a_conflicting_vertex_is_named(partitioned_ws, write):
    how = {"format": "adjacency", "vertex_fields": ["name"]}
    first = write("1 a\n" * 9 + "7 seven\n", "v.1")
    second = write("1 a\n" * 19 + "7 sept\n", "v.2")
    clash = f"vertex 7 is added twice .* 'name' is 'seven' in {{}}, and 'sept' in {second}, line 20"
    with pytest.raises(kb.BoxError, match=clash.format(f"{first}, line 10")):
        partitioned_ws.import_graph_text(first.with_suffix(""), **how)
    with pytest.raises(kb.BoxError, match=clash.format("the input graph")):
        partitioned_ws.import_graph_text(first, **how).add_graph_text(second, **how)


def test_adding_to_any_graph_with_ids(partitioned_ws, write):
    start = graph(partitioned_ws, 2, [(1, 0)], vertex={"x": [5, 6]}, edge={"y": [[1]]})
    added = start.add_graph_text(write("-1 1\n"))
    assert vertices(added) == {"id": [-1, 0, 1], "x": [None, 5, 6]}
    assert (edge_list(added), edge_attributes(added)) == ([(1, 0), (-1, 1)], {"y": [[1], None]})
    for ids, message in [([0, 0], "several vertices with the id 0"), ([1, None], "have no id")]:
        with pytest.raises(kb.BoxError, match=message):
            table(partitioned_ws, {"id": ids}).use_table_as_vertices().add_graph_text(write("1 2"))


def test_wiki_vote(local_ws, reference_data):
    loaded = local_ws.import_graph_text(reference_data / "wiki-Vote.txt")
    assert loaded.counts() == {"vertices": 7115, "edges": 103_689}
    assert edge_list(loaded)[0] == (30, 1412)


@pytest.mark.parametrize("name", ["example-directed", "example-undirected"])
def test_graphalytics(local_ws, reference_data, name):
    v, e = (reference_data / "graphalytics" / f"{name}.{suffix}" for suffix in "ve")
    loaded = local_ws.import_graph_text(v, format="adjacency").add_graph_text(e)
    rows = [line.split() for line in e.read_text().splitlines()]
    assert values(loaded, "id") == [int(line) for line in v.read_text().split()]
    assert edge_list(loaded) == [(int(src), int(dst)) for src, dst, _ in rows]
    assert edge_attributes(loaded) == {"weight": [float(row[2]) for row in rows]}
