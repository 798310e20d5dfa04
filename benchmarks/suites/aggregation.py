"""Degree and neighbor aggregation. A Polars query needs no graph, so it is the fastest peer."""

import functools

import polars as pl

import kiteboxes as kb
from benchmarks.racing import Race, Races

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
case = CASES.case(rmat=4, road=4)


def _beside_query(race: Race, value: pl.Expr) -> None:
    """`value` aggregates the edges of a vertex, at whose other ends is `x`."""
    forth = race.frame.lazy().select("src", "dst", "weight")
    both = pl.concat([forth, forth.select(src="dst", dst="src", weight="weight")])
    people = race.ids.to_frame("dst").lazy().with_columns(x=pl.col("dst") % 1000 / 1.0)
    rows = both.join(people, "dst") if "x" in value.meta.root_names() else both
    query = rows.group_by("src").agg(value)
    race.bench.peer("Polars", query.collect, lambda found: found.sort("src")[:, 1])
    race.agree(tolerance=1e-9)


@case
def degree(race: Race) -> None:
    "Degree"
    race.ours("compute_degree", name="x")
    _beside_query(race, pl.len())


def neighbors(aggregator: str, race: Race) -> None:
    def ours(graph: kb.Handle) -> kb.Handle:
        graph = graph.derive_vertex_attribute(output="x", expr="cast(id % 1000 as double)")
        options = {"aggregate": {"x": aggregator}, "add_suffix": False}
        if aggregator.startswith("weighted"):
            return graph.weighted_aggregate_on_neighbors(weight="weight", **options)
        return graph.aggregate_on_neighbors(**options)

    race.ours_by(ours, column="neighborhood_x")
    _beside_query(race, IN_POLARS[aggregator])


for name in IN_POLARS:
    aggregating = functools.partial(neighbors, name)
    aggregating.__doc__ = f"Aggregate on neighbors: {name}"
    case(aggregating)
