"""Data that outgrows the memory is streamed and mapped, and gives the same answers."""

import datetime
import decimal
import gc
import gzip
import shutil
import signal
import subprocess
import sys
from types import SimpleNamespace

import duckdb
import networkx as nx
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal, assert_series_equal

import kiteboxes as kb
from kiteboxes.engine import Job, local
from kiteboxes.errors import Cancelled, KiteboxesError
from kiteboxes.io import text_files
from kiteboxes.kernels.columns import join_results
from kiteboxes.kernels.columns.chunked import Chunked
from kiteboxes.kernels.graph import interruptible, union_find
from kiteboxes.kernels.programs import tiled_matrix
from kiteboxes.kernels.programs.program import ShardEdges
from kiteboxes.metagraph import Table
from kiteboxes.runtime import memory_limits, scratch
from kiteboxes.runtime.compiled import read_only
from tests.scripts import linux
from tests.waiting import until

MEMORY = 100_000
"""Columns of over 1,000 rows are then out of core, in partitions of 200."""


@pytest.fixture
def small_ws(monkeypatch, tmp_path):
    monkeypatch.setattr(local, "total_memory", lambda: MEMORY)
    return kb.Workspace(engine=kb.Engine(cache=tmp_path / "cache", memory_limit=10**7))


def write_edges(folder, vertices=300):
    random = np.random.default_rng(0)
    src, dst = (random.random((2, 1500)) ** 2 * vertices).astype(int) * 7919 % 100_003
    edges = pl.DataFrame({"src": src, "dst": dst, "weight": random.random(1500)})
    edges = edges.with_columns(kind=pl.format("a long name for kind {}", pl.col("src") % 5))
    for i, (start, stop) in enumerate([(0, 450), (450, 450), (450, 460), (460, 1500)]):
        edges[start:stop].write_parquet(folder / f"{i}.parquet", row_group_size=170)
    return edges


def graph_in(ws, folder, **options):
    table = ws.import_parquet(str(folder / "*.parquet"))
    return table.use_table_as_graph(src="src", dst="dst", **options)


def held(ws, entity):
    return ws.engine.compute([entity])[entity]


@pytest.mark.parametrize(("vertices", "directed"), [(300, True), (5000, False)])
def test_answers_and_fingerprints_are_those_from_memory(
    small_ws, local_ws, tmp_path, vertices, directed
):
    edges = write_edges(tmp_path, vertices)
    ours, whole = (
        graph_in(ws, tmp_path, directed=directed)
        .compute_pagerank(weights="weight")
        .find_connected_components()
        .compute_degree()
        for ws in (small_ws, local_ws)
    )
    found = ours.to_polars()
    assert_frame_equal(found, whole.to_polars(), check_exact=True)
    runs = [held(g.workspace, g.state.vertex_attributes["page_rank"]).run for g in (ours, whole)]
    assert runs[0].records() == runs[1].records()
    theirs = nx.MultiDiGraph()
    theirs.add_weighted_edges_from(edges.select("src", "dst", "weight").rows())
    assert dict(found.select("id", "degree").rows()) == dict(theirs.degree)
    components = found.group_by("connected_components").agg("id")["id"].to_list()
    assert sorted(components) == sorted(map(sorted, nx.weakly_connected_components(theirs)))
    if directed:
        ranks = nx.pagerank(theirs, tol=1e-13, max_iter=1000)
        assert found["page_rank"].to_numpy() / len(found) == pytest.approx(
            [ranks[each] for each in found["id"]]
        )
    assert held(small_ws, ours.state.edges.src).mapped == 4 * len(edges)
    assert held(small_ws, ours.state.edge_attributes["kind"]).is_streamed


@pytest.mark.parametrize(
    "query",
    [
        "select kind, count(*) n, sum(weight) w from {} group by kind order by kind",
        "select src, kind from {} where weight > 0.1 order by weight desc",
        "select count(*) n, max(a.kind) k from {0} a join {0} b on a.dst = b.src",
        "select dst, kind from {} limit 3",
    ],
)
def test_sql(small_ws, tmp_path, query):
    edges = write_edges(tmp_path)  # noqa: F841 (DuckDB finds it by name.)
    found = small_ws.import_parquet(str(tmp_path / "*.parquet")).sql(query.format("input"))
    assert_frame_equal(found.to_polars(), duckdb.sql(query.format("edges")).pl())


@pytest.mark.parametrize("first_side", ["{0}", "(select distinct src from {0})"])
def test_a_join_needs_room_only_for_one_share(small_ws, tmp_path, monkeypatch, first_side):
    edges = pl.DataFrame({"src": np.arange(1500), "dst": np.arange(1500) * 7 % 1500})
    edges = edges if first_side == "{0}" else edges.with_columns(pl.all() % 100)
    edges.write_parquet(tmp_path / "edges.parquet")

    def require_memory(size, what):
        assert size < 1000 * 2 * join_results.BYTES_PER_POSITION, what

    monkeypatch.setattr(join_results, "UNCHECKED_ROWS", 0)
    monkeypatch.setattr(join_results, "require_memory", require_memory)
    query = f"select a.src a, b.src b from {first_side} a join {{0}} b on a.src = b.dst"
    found = small_ws.import_parquet(str(tmp_path / "edges.parquet")).sql(query.format("input"))
    expected = duckdb.sql(query.format("edges")).pl()
    assert_frame_equal(found.to_polars(), expected, check_row_order=False)


def test_text_ids_empty_ends_filters_and_other_programs(small_ws, local_ws, tmp_path):
    edges = write_edges(tmp_path).with_columns(
        src=pl.when(pl.col("weight") > 0.05).then(pl.format("user {}", "src")),
        dst=pl.format("user {}", "dst"),
    )
    (folder := tmp_path / "text").mkdir()
    edges.write_parquet(folder / "all.parquet")
    ours, whole = (
        graph_in(ws, folder)
        .filter_with_sql(edge_filter="weight < 0.9")
        .compute_degree(direction="out-neighbors")
        .derive_vertex_attribute(output="start", expr="if(id = 'user 0', 0, null)")
        .compute_distance_via_shortest_path(starting_distance="start")
        for ws in (small_ws, local_ws)
    )
    for table in ("vertices", "edges"):
        assert_frame_equal(ours.to_polars(table), whole.to_polars(table))
    assert ours.counts()["edges"] == edges.drop_nulls().filter(pl.col("weight") < 0.9).height > 1000


def test_streamed_files_get_one_schema_and_their_folders_values(small_ws, tmp_path):
    parts = [
        pl.DataFrame({"n": np.arange(700, dtype=np.int32), "only": ["x"] * 700}),
        pl.DataFrame({"n": np.arange(700) + 2**40}),
    ]
    for year, part in enumerate(parts):
        (tmp_path / f"t/year={year}").mkdir(parents=True)
        part.write_parquet(tmp_path / f"t/year={year}/part.parquet")
    table = small_ws.import_parquet(str(tmp_path / "t"))
    dated = [part.with_columns(year=pl.lit(year, pl.Int64)) for year, part in enumerate(parts)]
    assert_frame_equal(table.to_polars(), pl.concat(dated, how="diagonal_relaxed"))
    column = table.state["n"]
    assert held(small_ws, column).is_streamed
    parts[0].reverse().write_parquet(tmp_path / "t/year=0/part.parquet")
    with pytest.raises(KiteboxesError, match="changed"):
        small_ws.engine.frame(Table.of(column=column))
    assert table.to_polars()["n"][0] == 699


def test_files_that_cannot_be_streamed_are_mapped(small_ws, tmp_path):
    edges = write_edges(tmp_path)
    for i, part in enumerate(edges.iter_slices(400)):
        part.write_csv(tmp_path / f"{i}.csv")
    table = small_ws.import_csv(str(tmp_path / "*.csv"))
    assert_frame_equal(table.to_polars(), edges)
    assert held(small_ws, table.state["src"]).mapped == 8 * len(edges)


def test_a_streamed_column_without_a_name_gets_one(small_ws, tmp_path):
    pl.DataFrame({"n": np.arange(1500), "": -np.arange(1500)}).write_parquet(tmp_path / "t.parquet")
    found = small_ws.import_parquet(str(tmp_path / "t.parquet")).to_polars()
    assert_frame_equal(found, pl.DataFrame({"n": np.arange(1500), "column_1": -np.arange(1500)}))


@pytest.mark.parametrize("box", ["import_csv", "import_graph_text"])
def test_a_compressed_file_goes_to_disk_chunk_by_chunk(tmp_path, monkeypatch, box):
    """The file has three chunks and a bit. Its compressed size alone suggests that it fits."""
    edges = pl.DataFrame(np.random.default_rng(0).integers(10**5, size=(20_000, 2)), ["src", "dst"])
    (path := tmp_path / "edges.csv.gz").write_bytes(gzip.compress(edges.write_csv().encode(), 1))
    written, write = [], scratch._put

    def put(file, start, array):
        written.append(len(array))
        return write(file, start, array)

    monkeypatch.setattr(local, "total_memory", lambda: 15_000 * local.BYTES_PER_ROW)
    monkeypatch.setattr(text_files, "BLOCK_BYTES", 70_000)
    monkeypatch.setattr(scratch, "_put", put)
    ws = kb.Workspace(engine=kb.Engine(cache=tmp_path / "cache", memory_limit=10**7))
    imported = getattr(ws, box)(str(path), header=True).compute()
    assert len(edges) / 4 < written[0] < len(edges) / 3
    ends = "src, dst from input" if box == "import_csv" else "src_id src, dst_id dst from edges"
    assert_frame_equal(imported.sql(f"select {ends}").to_polars(), edges)


def test_a_stopped_request_leaves_its_streamed_import_usable(small_ws, tmp_path, monkeypatch):
    edges, job, write = write_edges(tmp_path), Job(), scratch.Scratch.joined
    gc.collect()
    before = set(scratch._mappings)

    def stop_after_writing(*args):
        job.cancel()
        return write(*args)

    graph = graph_in(small_ws, tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(scratch.Scratch, "joined", stop_after_writing)
        with pytest.raises(Cancelled):
            graph.compute(job)
    assert graph.counts()["edges"] == len(edges)
    assert set(scratch._mappings) - before
    small_ws.engine.store.flush()
    small_ws.engine.memory.clear()
    assert until(lambda: gc.collect() is not None and set(scratch._mappings) <= before)


def test_a_full_disk_is_an_error_that_names_the_folder(small_ws, tmp_path, monkeypatch):
    write_edges(tmp_path)
    graph = graph_in(small_ws, tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=scratch.DISK_RESERVE))
        with pytest.raises(KiteboxesError, match=r"cache: No space left.*KITEBOXES_CACHE"):
            graph.counts()
    assert graph.counts()["edges"] == 1500


def test_mapped_results_make_way_before_the_disk_is_called_full(small_ws, tmp_path, monkeypatch):
    write_edges(tmp_path)
    graph_in(small_ws, tmp_path).compute()
    mapped = small_ws.engine.memory.mapped
    before = mapped.size
    monkeypatch.setattr(scratch, "caches", [mapped])
    monkeypatch.setattr(scratch.Scratch, "free_bytes", lambda _: before - mapped.size)
    assert small_ws.engine.domain.scratch.mapped(np.arange(100)).sum() == 4950
    assert 0 < mapped.size < before


def test_fetching_more_than_fits_is_refused(small_ws, tmp_path, monkeypatch):
    write_edges(tmp_path)
    table = small_ws.import_parquet(str(tmp_path / "*.parquet")).compute()
    monkeypatch.setattr(memory_limits, "UNCHECKED_BYTES", 0)
    monkeypatch.setattr(memory_limits, "claim", lambda size: False)
    with pytest.raises(KiteboxesError, match="Fetching 1,500 rows needs"):
        small_ws.engine.frame(table.state)


COLUMNS = [
    pl.Series("\0n", [1, 2, 3], pl.UInt32),
    pl.Series("n", [1.5, None, float("nan")]),
    pl.Series("n", [True, None, False]),
    pl.Series("n", ["longer than twelve bytes", None, ""]),
    pl.Series("n", [[1, None], None, []]),
    pl.Series("n", [{"a": "x", "b": [1.0]}, None, {"a": None, "b": None}]),
    pl.Series("n", [decimal.Decimal("1.25"), None, None]),
    pl.Series("n", [datetime.datetime(2020, 1, 1)] * 3).dt.replace_time_zone("Asia/Tokyo"),
    pl.Series("n", [datetime.time(1, 2)] * 3),
]


@pytest.mark.parametrize("column", COLUMNS, ids=lambda column: str(column.dtype))
def test_a_mapped_column_is_the_same_and_is_written_once(column, tmp_path):
    space = scratch.Scratch(tmp_path, 0)
    [mapped] = space.mapped([column])
    assert_series_equal(mapped, column)
    assert scratch.resident_bytes(mapped) == 0 < scratch.mapped_bytes(mapped)
    assert space.mapped(mapped) is mapped
    mixed = space.mapped(pl.concat([mapped[1:], column, mapped]))
    assert_series_equal(mixed, pl.concat([column[1:], column, column]))
    assert scratch.resident_bytes(mixed) == 0


def test_types_that_arrow_lacks_stay_in_memory(tmp_path):
    frame = pl.DataFrame({"wide": pl.Series([2**100], dtype=pl.Int128), "n": [1]})
    mapped = scratch.Scratch(tmp_path, 0).mapped(frame)
    assert_frame_equal(mapped, frame)
    assert (scratch.resident_bytes(mapped), scratch.mapped_bytes(mapped)) == (16, 8)


def test_arrays_that_are_more_than_their_bytes_stay_in_memory(tmp_path):
    arrays = [np.array(["a"], object), np.ma.array([1, 2], mask=[True, False]), np.array(1.5)]
    *kept, plain = scratch.Scratch(tmp_path, 0).mapped([*arrays, np.arange(3)])
    assert [array.tolist() for array in kept] == [["a"], [None, 2], 1.5]
    assert scratch.mapped_bytes(plain) == 24


@linux
def test_a_killed_process_leaves_no_scratch_file(tmp_path):
    script = f"""
import os, pathlib, numpy as np
from kiteboxes.runtime.scratch import Scratch
def pieces():
    yield [np.arange(10)]
    os.kill(os.getpid(), 9)
Scratch(pathlib.Path({str(tmp_path / "new")!r}), 0).joined(pieces(), [160])
"""
    assert subprocess.call([sys.executable, "-c", script]) == -signal.SIGKILL
    assert not list((tmp_path / "new").iterdir())


@pytest.mark.parametrize("narrow_sources", [0, 200_000])
def test_tiles_that_are_built_in_bands_on_disk_give_the_same_sums(
    tmp_path, monkeypatch, narrow_sources
):
    monkeypatch.setattr(tiled_matrix, "MOST_NARROW_SOURCES", narrow_sources)
    random, size = np.random.default_rng(0), 200_000
    src, dst = random.integers(size, size=(2, 5000), dtype=np.uint32)
    weights, values = random.random(5000), random.random(size)
    ends = [Chunked([pl.Series(own) for own in np.split(end, [7, 7, 900])]) for end in (src, dst)]
    with scratch.Scratch(tmp_path, 25_000).in_use():
        tiles = tiled_matrix.tile(
            ShardEdges(*ends, size, size, pl.DataFrame({"weight": weights}), True)
        )
    assert scratch.mapped_bytes(tiles) == 12 * 5000
    expected = np.bincount(dst, values[src] * weights, size)
    np.testing.assert_allclose(tiled_matrix.sum_at_targets(tiles, values), expected)
    np.testing.assert_allclose(
        tiled_matrix.weight_at_sources(tiles), np.bincount(src, weights, size)
    )


@pytest.mark.parametrize("weighted", [False, True])
def test_a_wide_matrix_adds_in_the_same_order(monkeypatch, weighted):
    """One column has enough edges to be copied, and the hub's row is longer than a band."""
    random, size = np.random.default_rng(1), 200_000
    src, dst = (random.random((2, 300_000)) ** 8 * size).astype(np.uint32)
    values, weights = random.random(size), random.random(len(src))
    attributes = pl.DataFrame({"weight": weights} if weighted else {})
    found = []
    for narrow_sources in (0, size):
        monkeypatch.setattr(tiled_matrix, "MOST_NARROW_SOURCES", narrow_sources)
        tiles = tiled_matrix.tile(
            ShardEdges(read_only(src), read_only(dst), size, size, attributes, True)
        )
        found.append(
            [tiled_matrix.sum_at_targets(tiles, values), tiled_matrix.weight_at_sources(tiles)]
        )
    np.testing.assert_array_equal(*found)
    np.testing.assert_allclose(found[0][0], np.bincount(dst, values[src] * weights**weighted, size))


def test_union_find_that_skips_settled_edges(monkeypatch):
    monkeypatch.setattr(union_find, "CACHED_MEMBERS", 0)
    monkeypatch.setattr(interruptible, "EDGES_PER_CALL", 700)
    src, dst = (np.random.default_rng(2).random((2, 6000)) ** 6 * 3000).astype(np.uint32)
    expected = np.arange(3000)
    for members in nx.connected_components(nx.Graph(zip(src.tolist(), dst.tolist(), strict=True))):
        expected[list(members)] = min(members)
    np.testing.assert_array_equal(union_find.smallest_connected(3000, src, dst), expected)
