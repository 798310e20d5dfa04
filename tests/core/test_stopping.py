"""Stop and Ctrl-C end the work, wherever it runs, and neither exit nor fork waits for it."""

import contextlib
import gc
import itertools
import signal
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest

import kiteboxes as kb
from kiteboxes import environment
from kiteboxes import operations as ops
from kiteboxes.kernels.columns import evaluation, parts, sorting
from kiteboxes.kernels.drawing import forces, multilevel_force
from kiteboxes.runtime import isolation, stopping
from kiteboxes.runtime.threads import in_threads
from tests.core import forking
from tests.core.placing import moves
from tests.scripts import linux, output_of, start
from tests.waiting import until


@contextlib.contextmanager
def stopped_afterwards(compute):
    """Runs `compute(job)` during the block, and then stops it."""
    job = kb.Job()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(compute, job)
        try:
            yield
        finally:
            job.cancel()
        with pytest.raises(kb.Cancelled):
            running.result()


def spin(folder):
    """Gives up after two minutes, without saying that it was ended."""
    deadline = time.monotonic() + 120
    try:
        Path(folder, "began").touch()
        while time.monotonic() < deadline:
            with contextlib.suppress(Exception):
                time.sleep(0.001)
    except BaseException:
        Path(folder, "ended").touch()
        raise


def spin_on_a_thread(folder):
    in_threads(spin, [folder])


@pytest.mark.parametrize("kernel", [spin, spin_on_a_thread])
@pytest.mark.parametrize("domain", ["local", "cluster"])
def test_a_python_loop_ends_though_it_never_asks(request, tmp_path, domain, kernel):
    engine = request.getfixturevalue(f"{domain}_engine")
    endless = ops.gathered(kernel, str(tmp_path)).scalar("x", pl.Int64)
    with stopped_afterwards(lambda job: engine.value(endless, job)):
        until((tmp_path / "began").exists)
    until((tmp_path / "ended").exists)
    assert engine.count(ops.new_rows(7)) == 7


def test_an_expression_ends_after_its_current_batch():
    seen = []

    def stop_at_once(batch):
        seen.append(len(batch))
        stopping.stop("batches")
        return batch

    frame = pl.select(x=pl.int_range(1_000_000))
    expression = pl.col("x").map_batches(stop_at_once, pl.Int64, is_elementwise=True)
    with pytest.raises(kb.Cancelled):
        stopping.run_for("batches", evaluation.evaluate, frame, expression, frame.schema, {})
    assert 0 < sum(seen) < 10_000


TEXT = pl.col("text")


@pytest.mark.parametrize(
    ("expression", "rows", "moved"),
    [
        (TEXT.str.contains(TEXT), 1000, True),
        (TEXT.str.extract("(" + TEXT + ")"), 1000, True),
        (TEXT.str.replace_all(TEXT, "b"), 1000, True),
        (TEXT.str.contains(TEXT).cum_sum(), 1000, True),
        (TEXT.str.contains(TEXT), 100, False),
        (TEXT.str.contains(TEXT, literal=True), 1000, False),
        (TEXT.str.contains("a+"), 1000, False),
        (TEXT.rank(), 3_000_000, True),
        (TEXT.len().over(TEXT), 3_000_000, True),
        (TEXT.sort_by(TEXT), 3_000_000, True),
        (TEXT.is_null().cum_sum(), 3_000_000, False),
    ],
    ids=str,
)
def test_an_expression_that_could_take_long_moves(monkeypatch, expression, rows, moved):
    """It is told by Polars' serialized form, which may change between its releases."""
    monkeypatch.setattr(environment, "THREADS", 2)
    frame = pl.DataFrame({"text": parts.repeated(pl.Series(["a"]), rows)})
    call = evaluation.evaluate, frame, expression, frame.schema, {}
    assert moves(*call) == moved


def test_a_kernel_on_rows_gets_matching_slices_and_ends_after_its_current_one(monkeypatch):
    monkeypatch.setattr(environment, "THREADS", 1)
    monkeypatch.setattr(evaluation, "KERNEL_ROWS_PER_THREAD", 2)
    a, b, seen = pl.Series([1, 2, 3]), pl.Series([10, 20, 30]), []
    assert evaluation.row_by_row(lambda x, y, z: x + y + z, a, b, 100).to_list() == [111, 122, 133]

    def stop_at_once(batch):
        seen.extend(batch)
        stopping.stop("slices")

    with pytest.raises(kb.Cancelled):
        stopping.run_for("slices", evaluation.row_by_row, stop_at_once, a)
    assert seen == [1, 2]


@pytest.mark.parametrize(("groups", "moved"), [(100, False), (100_000, False), (3_000_000, True)])
def test_grouping_moves_if_there_are_many_groups(monkeypatch, groups, moved):
    monkeypatch.setattr(environment, "THREADS", 2)
    keys = pl.select(pl.int_range(3_000_000) % groups)
    assert moves(sorting.expect_grouping, keys) == moved


@pytest.mark.parametrize(("key", "moved"), [(0.5, False), ("a rather long text " * 3, True)])
def test_a_sort_moves_if_its_keys_are_slow_to_compare(monkeypatch, key, moved):
    monkeypatch.setattr(environment, "THREADS", 2)
    frame = parts.repeated(pl.Series([key]), 2_000_000).to_frame()
    assert moves(sorting.sort, [frame], [sorting.Direction()]) == moved


def test_stop_kills_the_process_that_compiles_a_pattern_for_each_row(local_ws):
    frame = pl.select(text=pl.lit("a"), pattern=pl.format(r"\w{{30}}{}", pl.int_range(200_000)))
    table = local_ws.import_dataframe(frame).compute()
    with stopped_afterwards(table.sql("select text rlike pattern m from input").compute):
        [child] = until(lambda: [child for child in isolation.children if child.token])
    assert child.process.poll() is not None


def test_forest_fire_does_not_scan_a_hub_for_each_fire(local_ws):
    """That would take hours. All leaves are alike, so the burns are spread over all of them."""
    star = local_ws.import_dataframe(pl.select(hub=0, leaf=pl.int_range(1, 90_001)))
    graph = star.use_table_as_graph(src="hub", dst="leaf")
    scores = graph.score_edges_with_the_forest_fire_model(name="x", spread_prob=0.5, burn_ratio=30)
    halves = scores.to_polars("edges", columns=["edge_x"])["edge_x"].to_numpy().reshape(2, -1)
    assert halves.min() > 0
    assert halves[0].mean() == pytest.approx(halves[1].mean(), rel=0.01)


def test_the_rounds_of_a_force_layout_take_no_memory(local_ws, monkeypatch):
    graph, rounds = local_ws.create_example_graph(), itertools.count()
    graph.place_vertices_with_forces(iterations=2).compute()

    def third_round_fails(*_):
        if next(rounds) == 2:
            raise kb.KiteboxesError(f"{tracemalloc.get_traced_memory()[1] // 10**7} tens of MB")

    monkeypatch.setattr(multilevel_force, "expect", lambda seconds: None)
    monkeypatch.setattr(forces, "sum_up", third_round_fails)
    tracemalloc.start()
    try:
        with pytest.raises(kb.BoxError, match=": 0 tens of MB"):
            graph.place_vertices_with_forces(iterations=10**8).compute()
    finally:
        tracemalloc.stop()


@linux
def test_a_fork_works_or_names_spawn_and_the_exit_waits_for_no_stopped_task():
    before, _, after = output_of(start(forking.fork_and_interrupt)).splitlines()[-3:]
    assert before == "8"
    assert 'get_context("spawn")' in after


def stop_while_threads_end():
    """Each collection lets other threads run, as a finalizer that closes a file would."""

    def deep(levels):
        return deep(levels - 1) if levels else time.sleep(0.0005)

    def pause(*_):
        if threading.current_thread().name == "kiteboxes":
            time.sleep(0.0002)

    signal.alarm(60)
    stopping.GRACE_SECONDS = 0.001
    gc.callbacks.append(pause)
    gc.set_threshold(5)
    for number in range(500):
        stopping.stop(str(number // 10))
        (thread := threading.Thread(target=deep, args=[30])).start()
        thread.join()
    print("Survived.")


@linux
def test_stop_survives_a_garbage_collection_while_it_reads_other_threads():
    assert output_of(start(stop_while_threads_end)) == "Survived.\n"


@pytest.mark.parametrize(
    ("setting", "threads"),
    [("3", 3), ("2,1", 2), (" 4 , 2", 4), ("", None), ("0", None), ("-1", None), ("all", None)],
)
def test_any_omp_num_threads_is_understood_or_ignored(setting, threads):
    assert environment._threads(setting) == threads
