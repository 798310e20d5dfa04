"""One job that is stopped, or that outgrows its memory. The arguments are JOB ROWS."""

import json
import resource
import sys
import threading
import time

import polars as pl
import psutil

import kiteboxes as kb
from benchmarks.scripts import peak_megabytes

WORK_BEFORE_STOP = 1.0
"""Seconds of processor time."""
SPARE_BYTES = 1_000_000_000
IDLE_SECONDS, IDLE_LOAD = 0.2, 0.15
"""Work has ended when it takes less than this share of one core for this long."""


def table(ws, rows):
    i = pl.int_range(rows)
    ends = {end: (i.hash(s) % (rows // 4)).cast(pl.Int64) for s, end in enumerate(["src", "dst"])}
    text = pl.format("some text, number {}", i.hash(2) % rows)
    return ws.import_dataframe(pl.select(**ends, text=text, zero=pl.lit(0, pl.Int64))).compute()


def graph(rows, src="src"):
    return rows.use_table_as_graph(src=src, dst="dst").compute()


@kb.box
def all_pairs(table: pl.DataFrame) -> pl.DataFrame:
    """Pairs the first rows with each other."""
    return table.head(100_000).join(table.head(100_000), how="cross")


def sql(query):
    return lambda rows: rows.sql(query)


def on_graph(box, src="src", **parameters):
    return lambda rows: getattr(graph(rows, src), box)(**parameters)


STOPPED = {
    "Sort by text": sql("select src from input order by text, dst"),
    "Median by text": sql("select text, median(src) m from input group by text"),
    "Window": sql("select rank() over (partition by src order by text) r from input"),
    "Join on text": sql("select a.src, b.dst from input a join input b using (text)"),
    "SHA-256 of each row": lambda rows: rows.use_table_as_vertices().hash_vertex_attribute(
        attr=["text"], salt="s"
    ),
    "A pattern for each row": sql(r"select text rlike concat('\\w{20}', text) m from input"),
    "Graph with text keys": lambda rows: rows.use_table_as_graph(src="text", dst="text"),
    "Merge parallel edges": on_graph("merge_parallel_edges"),
    "PageRank, a million rounds": on_graph("compute_pagerank", iterations=10**6),
    "Forest fire on a star": on_graph("score_edges_with_the_forest_fire_model", "zero"),
    "Louvain": on_graph("find_communities_with_the_louvain_method"),
    "Force layout of 4 vertices, 10^8 rounds": lambda rows: (
        rows.workspace.create_example_graph().place_vertices_with_forces(iterations=10**8)
    ),
}
TEXTS = ", ".join(f"{side}.text {side}{i}" for side in "ab" for i in range(5))
FEW = "(select * from input limit 4000)"
OUTGROWN = {
    "Join with ten text columns": sql(f"select {TEXTS} from {FEW} a join {FEW} b using (zero)"),
    "Text repeated a million times": sql("select repeat(text, 1000000) t from input"),
    "A user's box makes all pairs": lambda rows: rows.all_pairs(),
}


def processor_seconds():
    own = psutil.Process()
    return sum(sum(each.cpu_times()[:4]) for each in (own, *own.children()))


def when_idle():
    """Waits until this process and its children are idle, and gives the time when that began."""
    while True:
        clock, used = time.perf_counter(), processor_seconds()
        time.sleep(IDLE_SECONDS)
        if processor_seconds() - used < IDLE_LOAD * IDLE_SECONDS:
            return clock


def stopped(handle):
    job, ended = kb.Job(), threading.Event()

    def run():
        try:
            handle.compute(job)
        except kb.Cancelled:
            pass
        finally:
            ended.set()

    start = processor_seconds()
    threading.Thread(target=run).start()
    while not ended.wait(0.05) and processor_seconds() < start + WORK_BEFORE_STOP:
        pass
    if ended.is_set():
        return {"Outcome": "ended before Stop"}
    clock, used = time.perf_counter(), processor_seconds()
    job.cancel()
    ended.wait()
    return {
        "Outcome": "stopped",
        "Seconds after Stop": when_idle() - clock,
        "Processor seconds after Stop": max(0.0, processor_seconds() - used),
    }


def outgrown(make):
    own = psutil.Process()
    limit, before = own.memory_info().vms + SPARE_BYTES, own.memory_info().rss
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    try:
        make().to_polars()
        outcome = "computed"
    except kb.BoxError as error:
        outcome = "refused" if "needs about" in str(error) else "failed alone"
    return {
        "Outcome": outcome,
        "MB more in the notebook": max(0.0, peak_megabytes() - before / 1e6),
    }


if __name__ == "__main__":
    name, size = sys.argv[1], int(sys.argv[2])
    ws = kb.Workspace(engine=kb.Engine(disk_limit=0))
    if name in STOPPED:
        print(json.dumps(stopped(STOPPED[name](table(ws, size)))))
    else:
        rows = table(ws, 100_000)
        print(json.dumps(outgrown(lambda: OUTGROWN[name](rows))))
