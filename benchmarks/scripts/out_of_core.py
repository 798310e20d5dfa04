"""From Parquet files to PageRank, components and a query, within a limit on memory.

The arguments are CONTENDER FILES ROUNDS LIMIT BALLAST ANSWERS. ROUNDS is 0 for the default. The job
runs in a child process under `ulimit -d LIMIT`, and writes each vertex's results to ANSWERS after
the clock has stopped. That limit leaves out mapped files. So with BALLAST, this process
holds all but LIMIT of the available memory, and the page cache has to fit in LIMIT too.
"""

import contextlib
import json
import re
import resource
import subprocess
import sys
import time
from pathlib import Path

import psutil

QUERY = "select id, page_rank, connected_components from vertices order by page_rank desc limit 10"
DONE = "done"
BLOCK = 128 << 20


def kiteboxes(files, rounds):
    import kiteboxes as kb

    ws = kb.Workspace()
    graph = ws.import_parquet(files).use_table_as_graph(src="src", dst="dst")
    graph = graph.compute_pagerank(iterations=rounds).find_connected_components()
    graph.sql(QUERY).to_polars()
    return graph.to_polars, [(name, took) for name, took in ws.engine.history if took > 0.5]


def scipy(files, rounds):
    import numpy as np
    import polars as pl
    from scipy.sparse import csgraph

    from benchmarks import peers

    size, edges = peers.number(pl.read_parquet(files, columns=["src", "dst"]).lazy(), False)
    ranks = peers.scipy_pagerank(size, edges, rounds)
    matrix = peers.to_scipy(size, peers.sort(edges))
    labels = csgraph.connected_components(matrix, directed=False)[1]
    np.argpartition(ranks, -10)
    return lambda: pl.DataFrame({"page_rank": ranks, "connected_components": labels}), []


def work(contender, files, rounds, answers):
    answer, steps = {"kiteboxes": kiteboxes, "SciPy": scipy}[contender](files, int(rounds) or None)
    Path(answers).with_name(DONE).write_text(json.dumps(steps))
    answer().write_ipc(answers)


def usage(process):
    """The bytes of a process and its children: their own, mapped ones, and their scratch files."""
    own = mapped = 0
    scratch = {}
    for each in [process, *process.children(recursive=True)]:
        with contextlib.suppress(OSError):
            status = Path(f"/proc/{each.pid}/status").read_text()
            own += sum(map(int, re.findall(r"Rss(?:Anon|Shmem):\s*(\d+)", status))) * 1024
            mapped += sum(map(int, re.findall(r"RssFile:\s*(\d+)", status))) * 1024
            maps = Path(f"/proc/{each.pid}/maps").read_text()
            for start, stop, file in re.findall(r"(\w+)-(\w+) r--. .* (\S+) \(deleted\)", maps):
                scratch[file] = int(stop, 16) - int(start, 16)
    return own, mapped, own + mapped, sum(scratch.values())


def main(contender, files, rounds, limit, ballast, answers):
    limit, done = int(limit), Path(answers).with_name(DONE)
    done.unlink(missing_ok=True)
    blocks = []

    def leave(wanted):
        """Other processes may take or free memory meanwhile, so the ballast follows."""
        while int(ballast) and psutil.virtual_memory().available > wanted:
            blocks.append(b"x" * BLOCK)
        if blocks and psutil.virtual_memory().available < wanted - 3 * BLOCK:
            blocks.pop()

    def restrict():
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))

    command = [sys.executable, "-m", __spec__.name, "work", contender, files, rounds, answers]
    leave(limit)
    start, peaks = time.perf_counter(), [0] * 4
    with subprocess.Popen(command, preexec_fn=restrict if limit else None) as child:
        while child.poll() is None and not done.exists():
            now = usage(psutil.Process(child.pid))
            peaks = list(map(max, peaks, now))
            leave(max(limit - now[0], 4 * BLOCK))
            time.sleep(0.1)
        seconds = time.perf_counter() - start
        busy = sum(psutil.Process(child.pid).cpu_times()[:4]) if done.exists() else 0
    assert child.returncode == 0, f"{contender} failed."
    report = dict(zip(["own", "mapped", "resident", "scratch"], peaks, strict=True))
    print(
        json.dumps(
            report | {"seconds": seconds, "processor": busy, "steps": json.loads(done.read_text())}
        )
    )


if __name__ == "__main__":
    work(*sys.argv[2:]) if sys.argv[1] == "work" else main(*sys.argv[1:])
