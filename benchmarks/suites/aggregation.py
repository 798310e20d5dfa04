"""Degree and neighbor aggregation, beside graph libraries and beside a Polars query."""

import functools

import igraph
import numpy as np
import polars as pl

import kiteboxes as kb
from benchmarks.racing import Race, Races, agree, nk

X, WEIGHT = pl.col("x"), pl.col("weight")
IN_POLARS = {
    "sum": X.sum(),
    "average": X.mean(),
    "min": X.min(),
    "max": X.max(),
    "count": X.count(),
    "weighted_average": (X * WEIGHT).sum() / WEIGHT.sum(),
}

CASES = Races()
case = CASES.case


def _degrees_by_libraries(race: Race) -> list[int]:
    race.merged = False
    race.networkit(lambda graph: nk.centrality.DegreeCentrality(graph).run().scores())
    race.rustworkx(lambda graph: list(map(graph.degree, range(len(graph)))))
    return race.igraph(igraph.Graph.degree)


def _on_neighbors(aggregator: str, graph: kb.Handle) -> kb.Handle:
    graph = graph.derive_vertex_attribute(output="x", expr="cast(id % 1000 as double)")
    options = {"aggregate": {"x": aggregator}, "add_suffix": False}
    if aggregator.startswith("weighted"):
        return graph.weighted_aggregate_on_neighbors(weight="weight", **options)
    return graph.aggregate_on_neighbors(**options)


@case(5)
def degree(race: Race) -> None:
    "Degree"
    agree(race.ours("compute_degree", name="x"), _degrees_by_libraries(race))


@case(5)
def neighbors(race: Race) -> None:
    "Neighbors' weighted_average, beside only the degrees, since no library has it"
    race.ours_by(functools.partial(_on_neighbors, "weighted_average"), column="neighborhood_x")
    _degrees_by_libraries(race)


@case(2)
def degree_by_query(race: Race) -> None:
    "Degree, beside a query"
    ours, frame = race.ours("compute_degree", name="x"), race.frame
    theirs = race.bench.peer("Polars", pl.concat([frame["src"], frame["dst"]]).value_counts)
    np.testing.assert_array_equal(ours, theirs.sort("src")["count"])


def _neighbors_by_query(aggregator: str, race: Race) -> None:
    people = race.ids().to_frame("dst").with_columns(x=pl.col("dst") % 1000 / 1.0)
    forth = race.frame.lazy().select("src", "dst", "weight")
    both = pl.concat([forth, forth.select(src="dst", dst="src", weight="weight")])
    query = both.join(people.lazy(), "dst").group_by("src").agg(IN_POLARS[aggregator])
    ours = race.ours_by(functools.partial(_on_neighbors, aggregator), column="neighborhood_x")
    agree(ours, race.bench.peer("Polars", query.collect).sort("src")["x"], 1e-9)


for name in IN_POLARS:
    by_query = functools.partial(_neighbors_by_query, name)
    by_query.__doc__ = f"Neighbors' {name}, beside a query"
    case(2)(by_query)
