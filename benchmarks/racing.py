"""Races from an edge table in memory to a result, so that every side must build its graph."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

import kiteboxes as kb
from benchmarks import data, peers
from benchmarks.comparison import Bench, Case, unchanged
from benchmarks.peers import DST, SRC

_run_numbers = itertools.count()


class Race:
    """One graph, and what each library's user does to get it from the edge table.

    By default the peers get the undirected graph without loops and parallel edges. Set `directed`,
    `merged` and `weighted` to what the job needs. A peer's `run` gets its library's graph.
    """

    def __init__(self, bench: Bench, shape: str) -> None:
        self.bench, self.frame = bench, bench.frame(shape)
        self.ids, self.dense = data.dense_graph(shape, bench.edges)
        self.directed, self.merged, self.weighted = False, True, False
        self.agree, self._name = bench.agree, f"{shape}-{bench.edges}"
        # kiteboxes keeps converted graphs between workspaces. A new limit, which cuts nothing off,
        # makes this table a new one in each run.
        limit = self.frame.height + next(_run_numbers)
        path = data.edge_table(shape, bench.edges)
        self._table = bench.ws.import_parquet(path, limit=limit).compute()

    def graph(self) -> kb.Handle:
        return self._table.use_table_as_graph(src="src", dst="dst")

    def ours(
        self, box: str, table: str = "vertices", column: str = "x", answer=unchanged, **parameters
    ) -> pl.Series:
        return self.ours_by(lambda graph: getattr(graph, box)(**parameters), table, column, answer)

    def ours_by(
        self, build: Callable, table: str = "vertices", column: str = "x", answer=unchanged
    ) -> pl.Series:
        def run() -> pl.Series:
            return build(self.graph()).to_polars(table, columns=[column]).to_series()

        return self.bench.ours(run, answer)

    def our_partition(self, box: str, **parameters) -> None:
        """Runs a box that makes a segmentation. The answer is each vertex's segment."""

        def run() -> pl.DataFrame:
            found = getattr(self.graph(), box)(name="x", **parameters)
            return found.to_polars("x.belongs_to", columns=["base_id", "segment_id"])

        self.bench.ours(run, lambda links: links.sort("base_id")["segment_id"].to_numpy())

    def peer(self, name: str, run: Callable, answer=unchanged) -> Any:
        """`run` gets the number of vertices, and a lazy frame of the numbered edges."""
        columns = ["src", "dst", *["weight"] * self.weighted]
        edges = self.frame.lazy().select(columns)
        return self.bench.peer(name, lambda: run(*peers.number(edges)), answer)

    def _library(self, name: str, convert: Callable, run: Callable, answer: Callable) -> Any:
        def convert_and_run(size: int, edges: pl.LazyFrame) -> Any:
            return run(convert(size, self.sorted(edges), self.directed))

        return self.peer(name, convert_and_run, answer)

    def networkit(self, run: Callable, answer=unchanged, indexed: bool = False) -> Any:
        convert = functools.partial(peers.to_networkit, indexed=indexed)
        return self._library("NetworKit", convert, run, answer)

    def igraph(self, run: Callable, answer=unchanged) -> Any:
        return self._library("igraph", peers.to_igraph, run, answer)

    def rustworkx(self, run: Callable, answer=unchanged) -> Any:
        return self._library("rustworkx", peers.to_rustworkx, run, answer)

    def scipy(self, run: Callable, answer=unchanged) -> Any:
        return self._library("SciPy", peers.to_scipy, run, answer)

    def sorted(self, edges: pl.LazyFrame) -> pl.DataFrame:
        return peers.sort(self._oriented(edges), self.merged, self.weighted)

    def _oriented(self, edges: pl.LazyFrame) -> pl.LazyFrame:
        if not self.merged:
            return edges
        if not self.directed:
            edges = edges.with_columns(
                src=pl.min_horizontal(SRC, DST), dst=pl.max_horizontal(SRC, DST)
            )
        return edges.filter(SRC != DST)

    def per_merged_edge(self, values: pl.Series) -> pl.Series:
        """Puts our value for each row of the edge table into the order of the peers' edges."""
        edges = self._oriented(self.dense.with_columns(value=values).lazy())
        return edges.unique(["src", "dst"]).sort(SRC, DST).collect()["value"]

    def untimed(self, convert: Callable, **options) -> Any:
        """The graph for checking answers, as one of the functions in `peers` converts it."""
        return convert(len(self.ids), self.sorted(self.dense.lazy()), self.directed, **options)

    def reference(self, name: str, make: Callable[[], np.ndarray]) -> np.ndarray:
        """A costly result to judge the answers by. It is kept with the inputs."""
        return data.cached_array(f"{name}-{self._name}", make)

    def judge(self, measure: str, score: Callable, best: Callable = max) -> None:
        """`score` gets the graph's matrix and one side's answer."""
        matrix = functools.cache(lambda: self.untimed(peers.to_scipy))
        self.bench.judge(measure, lambda answer: score(matrix(), answer), best)

    def judge_by_correlation(self, words: str, reference: np.ndarray) -> None:
        self.bench.judge(f"Correlation with {words}", lambda x: np.corrcoef(reference, x)[0, 1])


def by_index(mapping: Any) -> list:
    """The values of one of rustworkx's results."""
    return [mapping[index] for index in range(len(mapping))]


def vectors(column: pl.Series) -> np.ndarray:
    return np.array(column.to_list())


def shares(scores: Any) -> np.ndarray:
    """Libraries scale their scores differently."""
    return np.asarray(scores) / np.asarray(scores).sum()


def labels_of_groups(groups: list) -> np.ndarray:
    """Each group's number, once for each of its members."""
    return np.repeat(np.arange(len(groups)), list(map(len, groups)))


def group_sizes(labels: Any) -> np.ndarray:
    return np.sort(np.unique(labels, return_counts=True)[1])


class Races(list[Case]):
    def case(self, connected: bool = False, **divisors: int) -> Callable:
        """Decorates a function of a `Race`. It runs on each shape that is given a divisor.

        With `connected`, all sides get only the largest component.
        """

        def add(race: Callable[[Race], None]) -> None:
            for shape, divisor in divisors.items():
                source = shape + ", connected" * connected

                def run(bench: Bench, source: str = source) -> None:
                    race(Race(bench, source))

                self.append(Case(f"{race.__doc__} ({shape})", run, divisor))

        return add
