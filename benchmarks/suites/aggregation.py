"""Degree and neighbor aggregation, from the edge table to the result, conversions included."""

import functools
from collections.abc import Callable

import igraph
import numpy as np
import polars as pl
import rustworkx

from benchmarks.comparison import Bench, Case, named
from benchmarks.suites.programs import SLOW_PEERS_UP_TO, networkit
from kiteboxes.kernels import networkit_graph

X, WEIGHT = pl.col("x"), pl.col("weight")
IN_POLARS = {
    "sum": X.sum(),
    "average": X.mean(),
    "min": X.min(),
    "max": X.max(),
    "count": X.count(),
    "weighted_average": (X * WEIGHT).sum() / WEIGHT.sum(),
}
SHAPES = {"rmat": "power-law", "road": "road"}


def _positions(frame: pl.DataFrame) -> tuple[int, np.ndarray, np.ndarray]:
    ids = pl.concat([frame["src"], frame["dst"]]).unique().to_frame("id").with_row_index()
    ends = (
        frame.select(id=end).join(ids, "id", maintain_order="left")["index"].to_numpy()
        for end in ("src", "dst")
    )
    return ids.height, *ends


def _libraries(bench: Bench, frame: pl.DataFrame) -> None:
    """None of them aggregates over neighbors, so they are timed only as far as the degrees."""

    def with_networkit():
        built = networkit_graph.build(*_positions(frame), directed=False)
        return networkit.centrality.DegreeCentrality(built).run().scores()

    def with_igraph():
        size, *ends = _positions(frame)
        return igraph.Graph(size, np.column_stack(ends)).degree()

    def with_rustworkx():
        size, src, dst = _positions(frame)
        built = rustworkx.PyGraph()
        built.extend_from_edge_list(list(zip(src.tolist(), dst.tolist(), strict=True)))
        return list(map(built.degree, range(size)))

    bench.peer("NetworKit", with_networkit)
    if bench.edges <= SLOW_PEERS_UP_TO:
        bench.peer("igraph", with_igraph)
        bench.peer("rustworkx", with_rustworkx)


def _degree(shape: str, libraries: bool, bench: Bench) -> None:
    table, frame = bench.table(shape), bench.frame(shape)
    ours = bench.ours(
        lambda: table.use_table_as_graph(src="src", dst="dst").compute_degree().to_polars()
    )
    if libraries:
        return _libraries(bench, frame)
    theirs = bench.peer("Polars", lambda: pl.concat([frame["src"], frame["dst"]]).value_counts())
    np.testing.assert_array_equal(ours["degree"], theirs.sort("src")["count"])


def _neighbors(shape: str, aggregator: str, libraries: bool, bench: Bench) -> None:
    table, frame = bench.table(shape), bench.frame(shape)
    people = pl.concat([frame["src"], frame["dst"]]).unique().to_frame("dst")
    people = people.with_columns(x=pl.col("dst") % 1000 / 1.0)

    def with_kiteboxes():
        graph = table.use_table_as_graph(src="src", dst="dst")
        graph = graph.derive_vertex_attribute(output="x", expr="cast(id % 1000 as double)")
        options = {"aggregate": {"x": aggregator}, "add_suffix": False}
        if aggregator.startswith("weighted"):
            return graph.weighted_aggregate_on_neighbors(weight="weight", **options).to_polars()
        return graph.aggregate_on_neighbors(**options).to_polars()

    def with_polars():
        forth = frame.lazy().select("src", "dst", "weight")
        both = pl.concat([forth, forth.select(src="dst", dst="src", weight="weight")])
        return both.join(people.lazy(), "dst").group_by("src").agg(IN_POLARS[aggregator]).collect()

    ours = bench.ours(with_kiteboxes)
    if libraries:
        return _libraries(bench, frame)
    theirs = bench.peer("Polars", with_polars).sort("src")
    np.testing.assert_allclose(ours["neighborhood_x"], theirs["x"], rtol=1e-9)


def _cases(shape: str) -> list[Case]:
    def case(job: str, function: Callable[..., None], *args: object, libraries: bool) -> Case:
        job = f"{job}, {SHAPES[shape]}" + ", beside a Polars query" * (not libraries)
        return named(job, functools.partial(function, shape, *args, libraries))

    return [
        case("Degree", _degree, libraries=True),
        case("Neighbors' weighted_average", _neighbors, "weighted_average", libraries=True),
        case("Degree", _degree, libraries=False),
        *(case(f"Neighbors' {a}", _neighbors, a, libraries=False) for a in IN_POLARS),
    ]


CASES = [case for shape in SHAPES for case in _cases(shape)]
