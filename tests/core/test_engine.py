import os
import signal
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

import kiteboxes as kb
from kiteboxes import operations as ops
from kiteboxes.metagraph import Table
from kiteboxes.runtime import sizes
from tests.core import kernels
from tests.waiting import until


def ran(engine):
    return [name for name, _ in engine.history]


def numbers(size):
    values = ops.random_uniform(ops.new_rows(size), 0, "")
    values.operation.costly = True
    return values


def waiting(run, folder, name="started"):
    return run(kernels.wait_for, str(folder), name).scalar("done", pl.Int64)


@pytest.mark.parametrize("run", [ops.gathered, ops.isolated])
def test_a_whole_kernel_gets_data_and_returns_any_outputs(ws, run):
    graph = ws.create_example_graph().state
    scale = ops.literal(10, pl.Int64)
    op = run(
        kernels.describe, graph.edges, graph.edge_attributes["weight"], graph.vertices, scale=scale
    )
    out = op.attribute("out", graph.vertices, pl.Int64)
    first = op.scalar("first", pl.List(pl.Int64))
    pairs, spare = op.table({"a": pl.Int64}, "pairs"), op.vertex_set("spare")
    assert ws.engine.frame(Table.of(out=out))["out"].to_list() == [10, 20, 70, 0]
    assert ws.engine.value(first) == [1]
    assert ws.engine.frame(pairs).rows() == [(0,), (1,)]
    assert ws.engine.count(spare) == 9


@pytest.mark.parametrize("run", [ops.gathered, ops.isolated])
def test_a_kernel_error_reaches_the_caller(engine, run):
    with pytest.raises(kb.KiteboxesError, match="ValueError: no good"):
        engine.value(run(kernels.fail).scalar("x", pl.Int64))


def test_only_the_wanted_column_is_computed():
    ws = kb.Workspace(engine=kb.Engine(disk_limit=0))
    ws.create_example_graph().compute_degree().to_polars(columns=["name"])
    assert ran(ws.engine) == ["literal_table"]


def test_concurrent_requests_share_one_run(tmp_path):
    engine, slow = kb.Engine(disk_limit=0), waiting(ops.gathered, tmp_path)
    jobs = [kb.Job() for _ in range(3)]
    with ThreadPoolExecutor(3) as pool:
        answers = [pool.submit(engine.value, slow, job) for job in jobs]
        until(lambda: all(job.step == "wait_for" for job in jobs))
        (tmp_path / "go").touch()
    assert [answer.result() for answer in answers] == [1, 1, 1]
    assert ran(engine).count("wait_for") == 1
    assert [job.progress for job in jobs] == [1, 1, 1]


@pytest.mark.parametrize("run", [ops.gathered, ops.isolated])
def test_cancelling_one_request_spares_another_for_the_same_result(engine, run, tmp_path):
    slow, first, second = waiting(run, tmp_path), kb.Job(), kb.Job()
    with ThreadPoolExecutor(2) as pool:
        stopped = pool.submit(engine.value, slow, first)
        until((tmp_path / "started").exists)
        spared = pool.submit(engine.value, slow, second)
        first.cancel()
        with pytest.raises(kb.Cancelled):
            stopped.result()
        (tmp_path / "go").touch()
    assert spared.result() == 1


def test_the_isolated_process_is_reused_and_replaced_when_killed(tmp_path):
    engine = kb.Engine(disk_limit=0)
    child = engine.value(ops.isolated(kernels.process_id).scalar("id", pl.Int64))
    assert child != os.getpid()
    slow = waiting(ops.isolated, tmp_path)
    with ThreadPoolExecutor(1) as pool:
        killed = pool.submit(engine.value, slow)
        until((tmp_path / "started").exists)
        assert int((tmp_path / "started").read_text()) == child
        os.kill(child, signal.SIGKILL)
        with pytest.raises(kb.KiteboxesError, match=r"isolated process ended \(Killed"):
            killed.result()
    (tmp_path / "go").touch()
    assert engine.value(slow) == 1


def test_the_memory_cache_is_bounded_and_drops_the_oldest():
    engine = kb.Engine(memory_limit=200_000, disk_limit=0)
    columns = [numbers(10_000 + i) for i in range(5)]
    for column in columns:
        engine.compute([column])
    assert engine.memory.size <= 200_000
    assert [engine.has(column) for column in columns] == [False, False, False, True, True]


def test_a_result_larger_than_the_memory_cache_is_still_delivered():
    assert kb.Engine(memory_limit=0, disk_limit=0).frame(Table.of(x=numbers(100))).height == 100


def test_the_disk_cache_is_bounded(tmp_path):
    engine = kb.Engine(cache=tmp_path, disk_limit=300_000)
    for i in range(8):
        engine.compute([last := numbers(10_000 + i)])
        engine.store.flush()
    assert sum(f.stat().st_size for f in tmp_path.rglob("*") if f.is_file()) <= 300_000
    engine.memory.clear()
    assert engine.has(last)


def test_a_new_process_needs_no_large_input_for_a_small_result(tmp_path):
    rows = ops.row_numbers(ops.new_rows(3_000_000))
    last = Table.of(x=ops.take(rows, ops.slice_rows(rows.rows, 2_999_999, 1)))
    first, later = kb.Engine(cache=tmp_path), kb.Engine(cache=tmp_path)
    first.frame(last)
    first.store.flush()
    assert later.frame(last).item() == 2_999_999
    assert "row_numbers" not in ran(later)


def stored(cache, client=None):
    engine, table = kb.Engine(client, cache=cache, partitions=3), Table.of(x=numbers(1000))
    frame = engine.frame(table)
    engine.store.flush()
    return table, frame


def test_stored_results_fit_any_partitioning_and_domain(tmp_path, client):
    table, frame = stored(tmp_path, client)
    for engine in [kb.Engine(cache=tmp_path), kb.Engine(client, cache=tmp_path, partitions=7)]:
        assert set(engine.explain(table.entities())["domain"]) == {"disk"}
        assert engine.frame(table).equals(frame)
        assert ran(engine) == []


@pytest.mark.parametrize("pattern", ["*.arrow", "*.json"])
@pytest.mark.parametrize("damage", ["flip", "truncate", "delete"])
def test_a_damaged_cache_costs_only_time(tmp_path, pattern, damage):
    table, frame = stored(tmp_path)
    for file in list(tmp_path.rglob(pattern)):
        content = bytearray(file.read_bytes())
        content[len(content) // 2] ^= 1
        file.write_bytes(content if damage == "flip" else b"")
        if damage == "delete":
            file.unlink()
    engine = kb.Engine(cache=tmp_path)
    assert engine.frame(table).equals(frame)
    assert any("random" in name for name in ran(engine))


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path):
    (tmp_path / "file").touch()
    assert stored(tmp_path / "file" / "cache")[1].height == 1000


def test_large_columns_that_are_taken_side_by_side_stay_their_own(monkeypatch):
    monkeypatch.setenv(sizes.VARIABLE, "0")
    frame = pl.DataFrame({name: range(i, 1000 + i) for i, name in enumerate("abc")})
    table = ops.literal_table(frame)
    backwards = ops.take_table(table, ops.sort([table["a"]], [True]))
    assert kb.Engine(memory_limit=0, disk_limit=0).frame(backwards).equals(frame.reverse())


def test_a_long_chain_needs_no_recursion(local_engine):
    value = ops.literal(0, pl.Int64)
    for _ in range(1100):
        value = ops.derive_scalar(pl.col("x") + 1, x=value)
    assert local_engine.value(value) == 1100
