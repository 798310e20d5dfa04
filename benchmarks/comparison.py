"""Timing a box beside its peers in one process. A suite is a list of cases:

def degree(bench):
    "Compute degree"
    graph, frame = bench.graph(), bench.frame()
    bench.ours(lambda: graph.compute_degree().compute())
    bench.peer("Polars", lambda: frame["src"].value_counts())

CASES = [degree]
"""

import argparse
import gc
import re
import time
from collections.abc import Callable
from types import ModuleType
from typing import TypeVar

import polars as pl

import kiteboxes as kb
from benchmarks import data

T = TypeVar("T")

OTHERS = "Other peers: s (our time / theirs)"
REPEATED_BELOW_SECONDS = 1.5
WARM_UP_EDGES = 600_000
"""Enough to take the compiled paths, so that compiling and importing are not timed."""


class Bench:
    """One run of one case, with an empty result cache."""

    def __init__(self, edges: int, warming_up: bool = False) -> None:
        self.edges, self.warming_up = edges, warming_up
        self.ws = kb.Workspace(engine=kb.Engine(disk_limit=0))
        self.seconds: dict[str, float] = {}
        self.remark = ""
        """Follows the job's name in the table."""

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


Case = Callable[[Bench], object]


def named(job: str, case: Case) -> Case:
    case.__doc__ = job
    return case


def chosen(suite: ModuleType, options: argparse.Namespace) -> list[Case]:
    return [case for case in suite.CASES if re.search(options.only, case.__doc__, re.IGNORECASE)]


def compare(suite: ModuleType, options: argparse.Namespace) -> pl.DataFrame:
    """A row per case: the best of the repeats for us, for the fastest peer and for the others."""
    rows = []
    Bench(WARM_UP_EDGES).graph()
    for case in chosen(suite, options):
        case(Bench(min(options.edges, getattr(suite, "WARM_UP_EDGES", WARM_UP_EDGES)), True))
        best: dict[str, float] = {}
        for _ in range(options.repeats):
            case(bench := Bench(options.edges))
            best = {name: min(s, best.get(name, s)) for name, s in bench.seconds.items()}
            if sum(best.values()) > REPEATED_BELOW_SECONDS:
                break
        ours = best.pop("kiteboxes")
        peer, *others = sorted(best, key=best.__getitem__)
        rest = ", ".join(f"{name} {best[name]:.3g} ({ours / best[name]:.3g})" for name in others)
        rows.append((case.__doc__ + bench.remark, ours, peer, best[peer], ours / best[peer], rest))
        cells = (f"{cell:.3f}" if isinstance(cell, float) else cell for cell in rows[-1])
        print(*cells, sep=" | ", flush=True)
    columns = ["Job", "kiteboxes (s)", "Fastest peer", "Peer (s)", "Our time / theirs", OTHERS]
    table = pl.DataFrame(rows, columns, orient="row")
    return table if any(table[OTHERS]) else table.drop(OTHERS)
