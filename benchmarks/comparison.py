"""Timing a box beside its peers in one process. Such a suite is a list of cases:

CASES = Cases()

@CASES.case(2)
def degree(bench):
    "Compute degree"
    graph, edges = bench.graph(), bench.frame().lazy()
    ours = bench.ours(lambda: graph.compute_degree(direction="outgoing edges").to_polars())
    theirs = bench.polars(edges.group_by("src").len())
    assert ours["degree"].max() == theirs["len"].max()
"""

import argparse
import gc
import re
import time
import warnings
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np
import polars as pl

import kiteboxes as kb
from benchmarks import data
from benchmarks.pages import OURS, Row, cell, quality_verdict, verdict

FEWEST_EDGES = 1000
WARM_UP_EDGES = 600_000
"""Enough to load the compiled kernels, which small inputs do without."""
QUICK_SECONDS = 0.25
"""A job that takes longer with its peers runs only twice. The first run also warms up."""
HOPELESS = 2
"""A peer that takes this many times as long as the fastest one runs only once."""

warnings.simplefilter("ignore", kb.DroppedRowsWarning)  # Some jobs are meant to drop rows.


def unchanged(value: Any) -> Any:
    return value


class Bench:
    """One run of one case, with an empty result cache."""

    def __init__(self, edges: int, checking: bool = True, skipped: Collection[str] = ()) -> None:
        self.edges, self.checking, self._skipped = edges, checking, skipped
        self.ws = kb.Workspace(engine=kb.Engine(disk_limit=0))
        self.seconds: dict[str, float] = {}
        self.remark = ""
        """What the table says of the answers' quality, or of memory."""
        self._answers: dict[str, Callable[[], Any]] = {}

    def frame(self, shape: str = "rmat") -> pl.DataFrame:
        """See `data.edge_table`."""
        return data.edge_frame(shape, self.edges)

    def table(self, shape: str = "rmat") -> kb.Handle:
        return self.ws.import_parquet(data.edge_table(shape, self.edges)).compute()

    def graph(self, shape: str = "rmat") -> kb.Handle:
        return self.table(shape).use_table_as_graph(src="src", dst="dst").compute()

    def ours(self, run: Callable[[], Any], answer: Callable = unchanged) -> Any:
        return self.peer(OURS, run, answer)

    def peer(self, name: str, run: Callable[[], Any], answer: Callable = unchanged) -> Any:
        """Times `run`. A peer that has several ways to do the job counts with its fastest.

        `answer` puts the result into the form that `agree` and `judge` need. It is not timed.
        """
        if name in self._skipped:
            return None
        gc.collect()
        start = time.perf_counter()
        result = run()
        self.seconds[name] = min(time.perf_counter() - start, self.seconds.get(name, np.inf))
        self._answers[name] = lambda: answer(result)
        return result

    def polars(self, *queries: pl.LazyFrame) -> pl.DataFrame:
        """Times each way of writing a query, and gives the result of the first."""
        results = [self.peer("Polars", query.collect) for query in queries]
        return results[0]

    def agree(self, summary: Callable = unchanged, tolerance: float = 1e-6) -> None:
        """Checks that the `summary` of every peer's answer is the same numbers as ours."""
        if not self.checking:
            return
        found = {name: np.asarray(summary(get()), float) for name, get in self._answers.items()}
        ours = found.pop(OURS)
        least = tolerance / 1000 * np.abs(ours[np.isfinite(ours)]).max(initial=0)
        for name, theirs in found.items():
            np.testing.assert_allclose(ours, theirs, tolerance, least, err_msg=f"Beside {name}.")

    def judge(self, measure: str, score: Callable[[Any], float], best: Callable = max) -> None:
        """Scores every side's answer by one function. `best` is `max` or `min`."""
        if not self.checking:
            return
        scores = {name: float(score(get())) for name, get in self._answers.items()}
        assert np.isfinite(list(scores.values())).all(), scores
        self.remark = quality_verdict(measure, scores, best)


class Case(NamedTuple):
    job: str
    run: Callable[[Bench], object]
    divisor: int
    """The case gets the usual number of edges divided by this, so that it takes seconds at most."""

    def size(self, edges: int) -> int:
        return max(FEWEST_EDGES, edges // self.divisor)


class Cases(list[Case]):
    def case(self, divisor: int) -> Callable:
        """Decorates a function of a `Bench`. Its docstring names the job."""
        return lambda run: self.append(Case(run.__doc__, run, divisor))


def is_chosen(job: str, options: argparse.Namespace) -> bool:
    return bool(re.search(options.only, job, re.IGNORECASE))


def compare(cases: list[Case], options: argparse.Namespace) -> list[Row]:
    """A row per case, with the best run of each side."""
    gc.freeze()  # Otherwise each collection would go through all the imported modules.
    return [_row(case, options) for case in cases if is_chosen(case.job, options)]


def _row(case: Case, options: argparse.Namespace) -> Row:
    print(case.job, flush=True)
    size = case.size(options.edges)
    case.run(bench := Bench(size))
    best, remark = bench.seconds, bench.remark
    for repeat in range(1, options.repeats):
        if repeat > 1 and sum(best.values()) > QUICK_SECONDS:
            break
        peers = best.keys() - {OURS}
        slowest = QUICK_SECONDS + HOPELESS * min(map(best.get, peers))
        case.run(bench := Bench(size, False, [name for name in peers if best[name] > slowest]))
        best |= {name: min(seconds, best[name]) for name, seconds in bench.seconds.items()}
    print("   ", ", ".join(f"{name} {cell(s)} s" for name, s in best.items()), flush=True)
    ours = best.pop(OURS)
    fastest, *others = sorted(best, key=best.get)
    return {
        "Job": case.job,
        "Size": size,
        "kiteboxes (s)": ours,
        "Fastest peer": fastest,
        "Peer (s)": best[fastest],
        "kiteboxes is": verdict(ours, best[fastest]),
        "Other peers (s)": ", ".join(f"{name} {cell(best[name])}" for name in others),
        "Remark": remark,
    }
