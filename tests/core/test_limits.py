"""Input beyond a stated limit is refused by a process that is short of both memory and time."""

import json
from pathlib import Path

import polars as pl
import psutil
import pytest

import kiteboxes as kb
from kiteboxes.lynxkite.scala_to_sql import to_sql
from kiteboxes.workspace import files
from tests.scripts import linux, output_of, start

SPARE_BYTES = 1 << 30
PROCESSOR_SECONDS = 30
"""For all refusals together, which take a tenth of this. None of the inputs could be processed."""
DEEP = 1_000_000
GRAPHML = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{}</graphml>'


def workspace(boxes):
    return f'{{"format": "{files.FORMAT}", "version": 1, "boxes": [{boxes}]}}'


def box(parameters="{}"):
    return f'{{"id": "a", "kind": "sql", "x": 0, "y": 0, "parameters": {parameters}}}'


def hostile_files():
    """The name, content and expected message of each. An integer stands for so many zeros."""
    yield "w.json", 1 << 40, "16 MB"
    yield "w.json", workspace(",".join([box()] * 100_000)), "10,000"
    yield "w.json", workspace(box('{"a":' * 21 + "1" + "}" * 21)), "nested more than 20"
    yield "w.json", workspace(box("[" * DEEP + "]" * DEEP)), "nested more than 20"
    yield "w.yaml", 1 << 40, "4 MB"
    yield "w.yaml", json.dumps([{"id": "a", "operationId": "b"}] * 1001), "1,000 boxes"
    yield "w.yaml", "- " * DEEP + "a", "nested more than 20"
    yield "w.yaml", "[" * DEEP + "]" * DEEP, "nesting depth|nested more than 20"
    aliases = (f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(99))
    yield "w.yaml", "a0: &a0 x\n" + "".join(aliases), "200,000 values"
    yield "g.graphml", GRAPHML.format("<a>" * DEEP + "</a>" * DEEP), "nested more than 100"
    yield "g.graphml", GRAPHML.format("<a>" * 100 + "</a>" * 100 + "<b/>"), "nested more than 100"
    yield "g.graphml", GRAPHML.format("<a>" * 99 + "</a>" * 99), "it holds 0"
    entities = (f'<!ENTITY a{i + 1} "&a{i};&a{i};">' for i in range(99))
    laughs = f'<!DOCTYPE graphml [<!ENTITY a0 "x">{"".join(entities)}]>'
    yield "g.graphml", laughs + GRAPHML.format("&a99;"), "entit"
    yield "g.mtx", f"%%MatrixMarket matrix coordinate pattern general\n{10**12} {10**12} 0\n", "GB"


def refuse_everything(folder):
    import resource

    ws = kb.Workspace(engine=kb.Engine(disk_limit=0))
    example = ws.create_example_graph()
    star = ws.import_dataframe(pl.DataFrame({"hub": 0, "leaf": range(300_000)}))
    hub = star.use_table_as_graph(src="hub", dst="leaf").add_reversed_edges().compute()
    crowd = star.use_table_as_vertices().segment_by_numeric_attribute(attr="hub", interval_size=1)
    room = psutil.Process().memory_info().data + SPARE_BYTES
    resource.setrlimit(resource.RLIMIT_DATA, (room, room))
    resource.setrlimit(resource.RLIMIT_CPU, (PROCESSOR_SECONDS, PROCESSOR_SECONDS))

    openers = {".json": kb.Workspace.load, ".yaml": kb.Workspace.from_lynxkite}
    for name, content, message in hostile_files():
        with open(path := Path(folder, name), "w") as file:
            file.truncate(content) if isinstance(content, int) else file.write(content)
        with pytest.raises(kb.KiteboxesError, match=message):
            openers.get(path.suffix, ws.import_graph)(path)
    for parse in [
        lambda text: example.sql(f"select {text} from vertices"),
        lambda text: example.derive_vertex_attribute(output="x", expr=text),
        lambda text: example.filter_by_attributes(vertex={"age": text.replace("(", "!")}),
        lambda text: to_sql(text, {}.get, "vertices"),
    ]:
        for text in ("(" * 15_000 + "1" + ")" * 15_000, "1" + " + 1" * DEEP):
            with pytest.raises(kb.KiteboxesError, match=r"nested|100,000"):
                parse(text)
    for exploding in (hub.replace_with_edge_graph(), crowd.create_edges_from_co_occurrence()):
        with pytest.raises(kb.BoxError, match=r"needs about [\d,.]+ GB"):
            exploding.compute()
    assert example.counts() == {"vertices": 4, "edges": 4}


@linux
def test_refusals_need_little_memory_and_time(tmp_path):
    output_of(start(refuse_everything, tmp_path, POLARS_MAX_THREADS="2"))
