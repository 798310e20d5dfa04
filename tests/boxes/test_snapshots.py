import datetime
import decimal
import json
import shutil
import subprocess
import sys
from pathlib import Path

import hypothesis
import polars as pl
import pytest
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import kiteboxes as kb
from kiteboxes.errors import KiteboxesError
from kiteboxes.io.snapshots import write_frame
from kiteboxes.state import graph_tables
from tests.graphs import table

VERSION_1 = Path(__file__).parent / "fixtures" / "version-1.snapshot"


def numbers(ws, *values):
    return table(ws, pl.DataFrame({"n": values}, {"n": pl.Int64}))


def round_trip(handle, path):
    handle.save_to_snapshot(path).compute()
    return handle.workspace.import_snapshot(path)


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(VERSION_1, tmp_path / "copy.snapshot")


def edit(snapshot, change):
    manifest = json.loads((snapshot / "manifest.json").read_text())
    change(manifest)
    (snapshot / "manifest.json").write_text(json.dumps(manifest))


def test_a_graph_with_nested_segmentations_moves_to_another_place(ws, local_ws, tmp_path):
    graph = (
        ws.create_example_graph()
        .segment_by_string_attribute(attr="gender", name="sex")
        .segment_by_string_attribute(attr="size", name="alike", apply_to_graph=".sex")
    )
    graph.save_to_snapshot(tmp_path / "graph").compute()
    (tmp_path / "graph.snapshot").rename(tmp_path / "moved.snapshot")
    again = local_ws.import_snapshot(tmp_path / "moved.snapshot")
    assert graph_tables(again.state).keys() == graph_tables(graph.state).keys()
    for name in ("vertices", "edges", "graph_attributes", "sex.belongs_to", "sex.alike.belongs_to"):
        assert_frame_equal(again.to_polars(name), graph.to_polars(name))


def test_union(ws, tmp_path):
    for name, values in {"a": [1, 2, 3], "empty": [], "b": [None, 4]}.items():
        numbers(ws, *values).save_to_snapshot(tmp_path / name).compute()
    union = ws.import_union_of_table_snapshots([tmp_path / n for n in ("a", "empty", "b", "a")])
    assert union.to_polars()["n"].to_list() == [1, 2, 3, None, 4, 1, 2, 3]
    assert ws.import_snapshot(tmp_path / "empty").counts() == {"rows": 0}


def test_union_needs_tables_that_are_alike(local_ws, tmp_path):
    numbers(local_ws, 1).save_to_snapshot(tmp_path / "a").compute()
    numbers(local_ws, 1).sql("select 'x' as n").save_to_snapshot(tmp_path / "b").compute()
    with pytest.raises(KiteboxesError, match=r"'n' is Int64 in .*a, and String in"):
        local_ws.import_union_of_table_snapshots([tmp_path / "a", tmp_path / "b"])
    with pytest.raises(KiteboxesError, match="holds a graph, not a table"):
        local_ws.import_union_of_table_snapshots([VERSION_1])


def test_types_and_odd_names_stay(partitioned_ws, tmp_path):
    frame = pl.DataFrame(
        {
            "../x": [2**63 - 1, None],
            "*": [[1.5], []],
            "^a$": [{"b": [1]}, None],
            "when": [datetime.datetime(2024, 1, 1, tzinfo=datetime.UTC), None],
            "sum": [decimal.Decimal("1.50"), None],
            "wide": pl.Series([2**100, None], dtype=pl.Int128),
            "bytes": [b"\0", b""],
        }
    )
    assert_frame_equal(round_trip(table(partitioned_ws, frame), tmp_path / "t").to_polars(), frame)


def test_plots_views_pages_shards_and_models(local_ws, tmp_path):
    graph = local_ws.create_example_graph().segment_by_string_attribute(attr="gender", name="s")
    plot = graph.bar_chart(x="gender")
    again = round_trip(plot, tmp_path / "plot")
    assert (again.state.spec, again.state.caption) == (plot.state.spec, plot.state.caption)
    assert_frame_equal(again.to_polars(), plot.to_polars())
    view = graph.graph_visualization(geo_coordinates="location", beside="s", pinned={"0": [1, 2]})
    again = round_trip(view, tmp_path / "view")
    assert (again.state.layout, again.state.pinned) == ("map", {"0": [1, 2]})
    for part in ("vertices", "edges", "details", "links"):
        frames = (local_ws.engine.frame(getattr(h.state, part)) for h in (again, view))
        assert_frame_equal(*frames)
    page = round_trip(graph.compute_in_python("html = '<b>'", outputs=["html"]), tmp_path / "page")
    assert local_ws.engine.value(page.state.content) == "<b>"
    local_ws.diagram.untrusted.add(page.box_id)
    with pytest.raises(KiteboxesError, match="came from a file"):
        _ = page.state
    trained = graph.train_linear_regression_model(label="income", features=["age"])
    again = round_trip(trained.shard_graph(method="random", shards=3), tmp_path / "model")
    assert again.compute().state.sharding.shards == 3
    predicted = (h.predict_with_model(model="model").to_polars() for h in (again, trained))
    assert_frame_equal(*predicted)


def test_replacing_takes_a_word_and_is_noticed(partitioned_ws, tmp_path):
    path = tmp_path / "n.snapshot"
    imported = round_trip(numbers(partitioned_ws, 1), path)
    with pytest.raises(KiteboxesError, match="already exists"):
        numbers(partitioned_ws, 2).save_to_snapshot(path).compute()
    numbers(partitioned_ws, 2).save_to_snapshot(path, save_mode="ignore").compute()
    assert imported.to_polars()["n"].to_list() == [1]
    imported.sql("select n + 1 as n from input").save_to_snapshot(
        path, save_mode="overwrite"
    ).compute()
    assert imported.to_polars()["n"].to_list() == [2]
    assert (len(list(tmp_path.iterdir())), len(list(path.iterdir()))) == (1, 2)
    (tmp_path / "mine.snapshot").mkdir()
    with pytest.raises(KiteboxesError, match="is not a snapshot"):
        imported.save_to_snapshot(tmp_path / "mine", save_mode="overwrite").compute()


def test_dying_at_the_last_moment_leaves_the_old_snapshot(local_ws, copy):
    script = """
import os, pathlib, sys
import kiteboxes as kb
pathlib.Path.replace = lambda *_: os._exit(9)
ws = kb.Workspace(engine=kb.Engine(disk_limit=0))
ws.create_vertices(size=7).save_to_snapshot(sys.argv[1], save_mode="overwrite").compute()
"""
    root = Path(kb.__file__).parents[1]
    assert subprocess.run([sys.executable, "-c", script, copy], cwd=root).returncode == 9
    assert local_ws.import_snapshot(copy).compute().counts() == {"vertices": 4, "edges": 4}


def test_version_1_still_opens(local_ws):
    graph = local_ws.import_snapshot(VERSION_1)
    assert_frame_equal(graph.to_polars("edges"), local_ws.create_example_graph().to_polars("edges"))
    members = graph.to_polars("genders.belongs_to").select("base_name", "segment_size").rows()
    assert members == [("Adam", 3), ("Eve", 1), ("Bob", 3), ("Isolated Joe", 3)]
    assert graph.to_polars("graph_attributes")["greeting"][0] == "Hello world! 😀 "


def part_of(snapshot, *keys):
    """The column that the keys lead to in the state, and its file."""
    manifest = json.loads((snapshot / "manifest.json").read_text())
    index = manifest["state"]
    for key in keys:
        index = index[key]
    return index, snapshot / manifest["data"] / f"{index}-0.parquet"


@pytest.mark.parametrize("harm", ["changed", "missing", "leads out"])
def test_columns_are_read_and_checked_only_when_needed(local_ws, copy, tmp_path, harm):
    _, file = part_of(copy, "vertices", "columns", "age")
    outside = file.rename(tmp_path / "outside")
    if harm == "changed":
        file.write_bytes(outside.read_bytes()[:-1])
    if harm == "leads out":
        file.symlink_to(outside)
    graph = local_ws.import_snapshot(copy)
    assert graph.to_polars(columns=["name"]).height == 4
    with pytest.raises(KiteboxesError, match=f"damaged.*{harm}"):
        graph.to_polars(columns=["age"])


@pytest.mark.parametrize(
    ("ends", "reason"),
    [([0, 1, 2, 4], "out of range"), ([0, -1, 2, 2], "out of range"), ([0, None, 2, 2], "lacks a")],
)
def test_bad_positions_are_refused(local_ws, copy, ends, reason):
    index, file = part_of(copy, "edges", 0)
    checksum = write_frame(pl.DataFrame({"value": ends}), file)
    edit(copy, lambda manifest: manifest["columns"][index]["parts"][0].update(crc32=checksum))
    with pytest.raises(KiteboxesError, match=reason):
        local_ws.import_snapshot(copy).compute_degree().to_polars()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"version": 3, "state": 0}, "version 3.*Upgrade"),
        ({"format": "other"}, "its format is 'other'"),
        ({"data": "../elsewhere"}, "damaged.*data"),
        ({"row_sets": [1, 10**12, 4, 2, 4]}, "not as long as its row set"),
        ({"state": {"kind": "html", "content": 99}}, "no column 99"),
    ],
)
def test_bad_manifests_are_refused(local_ws, copy, change, reason):
    edit(copy, lambda manifest: manifest.update(change))
    with pytest.raises(KiteboxesError, match=reason):
        local_ws.import_snapshot(copy)


@hypothesis.settings(max_examples=60)
@hypothesis.given(data=st.data())
def test_any_one_change_to_the_manifest_works_or_is_explained(local_engine, copy, data):
    def places(value):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield value, key
            yield from places(item) if isinstance(item, dict | list) else ()

    def change(manifest):
        found = list(places(manifest))
        holder, key = found[data.draw(st.integers(0, len(found) - 1))]
        holder[key] = data.draw(st.integers(-1, 16) | st.sampled_from([None, "", [], {}]))

    shutil.copy(VERSION_1 / "manifest.json", copy)
    edit(copy, change)
    try:
        outcome = repr(kb.Workspace(engine=local_engine).import_snapshot(copy).compute())
    except KiteboxesError as error:
        outcome = str(error)
    assert outcome.startswith("Graph ") or f"The snapshot {copy} is" in outcome
