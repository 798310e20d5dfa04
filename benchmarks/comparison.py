"""Timing a box beside its peers in one process. A suite is a list of cases:

def degree(bench):
    "Compute degree"
    graph, frame = bench.graph(), bench.frame()
    bench.ours(lambda: graph.compute_degree().compute())
    bench.peer("Polars", lambda: frame["src"].value_counts())

def run(options):
    return compare([degree], options)
"""

import argparse
import gc
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

import polars as pl

import kiteboxes as kb
from benchmarks import data

T = TypeVar("T")

OTHERS = "Other peers: s (our time / theirs)"
WARM_UP_EDGES = 600_000
"""Enough to take the compiled paths, so that compiling and importing are not timed."""


class Bench:
    """One run of one case, with an empty result cache."""

    def __init__(self, edges: int) -> None:
        self.edges = edges
        self.ws = kb.Workspace(engine=kb.Engine(disk_limit=0))
        self.seconds: dict[str, float] = {}

    def frame(self, shape: str = "rmat") -> pl.DataFrame:
        """See `data.edge_table`."""
        return pl.read_parquet(data.edge_table(shape, self.edges))

    def table(self, shape: str = "rmat") -> kb.Handle:
        return self.ws.import_parquet(data.edge_table(shape, self.edges)).compute()

    def graph(self, shape: str = "rmat") -> kb.Handle:
        return self.table(shape).use_table_as_graph(src="src", dst="dst").compute()

    def ours(self, run: Callable[[], T]) -> T:
        return self.peer("kiteboxes", run)

    def peer(self, name: str, run: Callable[[], T]) -> T:
        gc.collect()
        start = time.perf_counter()
        result = run()
        self.seconds[name] = time.perf_counter() - start
        return result


def compare(
    cases: Sequence[Callable[[Bench], object]],
    options: argparse.Namespace,
    warm_up_edges: int = WARM_UP_EDGES,
) -> pl.DataFrame:
    """A row per case: the best of the repeats for us, for the fastest peer and for the others."""
    rows = []
    for case in (case for case in cases if options.only in case.__name__):
        case(Bench(min(options.edges, warm_up_edges)))
        best: dict[str, float] = {}
        for _ in range(options.repeats):
            case(bench := Bench(options.edges))
            best = {name: min(s, best.get(name, s)) for name, s in bench.seconds.items()}
        ours = best.pop("kiteboxes")
        peer, *others = sorted(best, key=best.__getitem__)
        rest = ", ".join(f"{name} {best[name]:.3g} ({ours / best[name]:.3g})" for name in others)
        job = case.__doc__ or case.__name__
        rows.append((job, ours, peer, best[peer], ours / best[peer], rest))
        cells = (f"{cell:.3f}" if isinstance(cell, float) else cell for cell in rows[-1])
        print(*cells, sep=" | ", flush=True)
    columns = ["Job", "kiteboxes (s)", "Fastest peer", "Peer (s)", "Our time / theirs", OTHERS]
    table = pl.DataFrame(rows, columns, orient="row")
    return table if any(table[OTHERS]) else table.drop(OTHERS)
