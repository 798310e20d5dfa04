"""Races from an edge table in memory to a result, against graph libraries that must convert it.

Every case runs on a power-law graph and on a road-like one. It gets the fraction of the edges that
keeps the slowest peer within some seconds.
"""

import functools
from collections.abc import Callable

import igraph
import numpy as np
import polars as pl
import rustworkx
from scipy.sparse import csr_array

import kiteboxes as kb
from benchmarks.comparison import Bench, Case, named
from kiteboxes.kernels.graph import networkit_bridge

SHAPES = {"rmat": "power-law", "road": "road-like"}
FEWEST_EDGES = 1000
ONE_THREAD = "NetworKit, repeatable"
"""On several threads, its seed does not fix the result."""

nk = networkit_bridge.load()


class Race:
    """One graph, and what each library's user does to get it from the edge table.

    By default the peers get the simple undirected graph. Set `directed`, `merged` and `weighted`
    to what the job needs. Of merged edges, the heaviest stays.
    """

    def __init__(self, bench: Bench, shape: str) -> None:
        self.bench, self.shape = bench, shape
        self.table, self.frame = bench.table(shape), bench.frame(shape)
        self.directed, self.merged, self.weighted = False, True, False
        # This starts the child process, and pushes our graph out of it, so converting is timed.
        example = bench.ws.create_example_graph()
        example.place_vertices_with_edge_lengths(algorithm="Maxent-Stress").compute()
        for direction in ("all edges", "outgoing edges"):
            example.compute_centrality(algorithm="K-Path", direction=direction).compute()

    def graph(self) -> kb.Handle:
        return self.table.use_table_as_graph(src="src", dst="dst")

    def ours(self, box: str, table: str = "vertices", column: str = "x", **parameters):
        return self.ours_by(lambda graph: getattr(graph, box)(**parameters), table, column)

    def ours_by(self, build: Callable, table: str = "vertices", column: str = "x"):
        found = self.bench.ours(lambda: build(self.graph()).to_polars(table, columns=[column]))
        return found[column].to_numpy()

    def peer(self, name: str, run: Callable):
        """`run` gets the number of vertices, and the edges between their positions."""
        return self.bench.peer(name, lambda: run(*self._numbered()))

    def networkit(self, run: Callable, name: str = "NetworKit"):
        def convert_and_run(size, edges):
            weights = edges["weight"].to_numpy() if self.weighted else None
            return run(networkit_bridge.build(size, *ends(edges), weights, directed=self.directed))

        return self.peer(name, convert_and_run)

    def igraph(self, run: Callable):
        """In a weighted race, `run` gets the weights too."""

        def convert_and_run(size, edges):
            graph = igraph.Graph(size, _tuples(edges[["src", "dst"]]), directed=self.directed)
            return run(graph, edges["weight"].to_list()) if self.weighted else run(graph)

        return self.peer("igraph", convert_and_run)

    def rustworkx(self, run: Callable):
        def convert_and_run(size, edges):
            graph = rustworkx.PyDiGraph() if self.directed else rustworkx.PyGraph()
            graph.add_nodes_from(range(size))
            add = graph.add_edges_from if self.weighted else graph.add_edges_from_no_data
            add(_tuples(edges))
            return run(graph)

        return self.peer("rustworkx", convert_and_run)

    def scipy(self, run: Callable):
        def convert_and_run(size, edges):
            matrix = csr_array((np.ones(len(edges)), ends(edges)), (size, size))
            return run(matrix if self.directed else matrix + matrix.T)

        return self.peer("SciPy", convert_and_run)

    def ids(self) -> pl.Series:
        return pl.concat([self.frame["src"], self.frame["dst"]]).unique().sort()

    def _numbered(self) -> tuple[int, pl.DataFrame]:
        ids, edges = self.ids(), self.frame.lazy()
        numbers = ids.to_frame("id").with_row_index("number").lazy()
        for end in ("src", "dst"):
            edges = edges.join(numbers, left_on=end, right_on="id")
            edges = edges.drop(end).rename({"number": end})
        if self.merged:
            edges = edges.filter(pl.col("src") != pl.col("dst"))
            if not self.directed:
                edges = edges.with_columns(
                    src=pl.min_horizontal("src", "dst"), dst=pl.max_horizontal("src", "dst")
                )
            edges = edges.group_by("src", "dst").agg([pl.col("weight").max()] * self.weighted)
        return len(ids), edges.select("src", "dst", *["weight"] * self.weighted).collect()


def ends(edges: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    return edges["src"].to_numpy(), edges["dst"].to_numpy()


def _tuples(frame: pl.DataFrame) -> zip:
    """igraph and rustworkx read this faster than an array or `frame.rows()`."""
    return zip(*(column.to_list() for column in frame), strict=True)


def agree(ours, theirs, tolerance: float = 1e-6) -> None:
    np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance / 1000)


class Races(list[Case]):
    def case(self, rmat: int = 1, road: int | None = None) -> Callable:
        """Decorates a function of a `Race`. It gets 1 / `rmat` or 1 / `road` of the edges."""

        def add(race: Callable[[Race], None]) -> None:
            def run(shape: str, fraction: int, bench: Bench) -> None:
                # Only building the graph has other kernels for large inputs.
                edges = min(bench.edges, 10 * FEWEST_EDGES) if bench.warming_up else bench.edges
                bench.edges = max(FEWEST_EDGES, edges // fraction)
                race(Race(bench, shape))

            for (shape, words), fraction in zip(SHAPES.items(), (rmat, road or rmat), strict=True):
                job = f"{race.__doc__}, {words}" + f", 1/{fraction} size" * (fraction > 1)
                self.append(named(job, functools.partial(run, shape, fraction)))

        return add
