"""Boxes that divide a graph into shards, and compare the ways of doing so."""

from dataclasses import replace
from typing import Annotated, Any, NamedTuple, cast, get_args

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, Name, Range, box
from kiteboxes.boxes.shared.aggregators import overall
from kiteboxes.boxes.shared.directions import followed
from kiteboxes.boxes.shared.numbers import NonNegativeInt, Positive
from kiteboxes.boxes.structure.sharding_forecast import VALUE_BYTES, Forecast
from kiteboxes.metagraph import Attribute, EdgeBundle, Positions, Scalar
from kiteboxes.operations import aggregators
from kiteboxes.operations.sharding import EDGE_CUTS, Method, place
from kiteboxes.state import Graph, Plot, Table
from kiteboxes.state.graph import Sharding

ShardCount = Annotated[int, Range(1, 65_536)]
Imbalance = Annotated[float, Range(1)]


@box("Shard graph", Category.STRUCTURE, lynxkite=[])
def shard_graph(
    graph: Graph,
    *,
    method: Method = "dbh",
    shards: ShardCount = 8,
    imbalance: Imbalance = 1.05,
    seed: int = 0,
    name: Name = "shard",
) -> Graph:
    """Divides the graph into shards, which the vertex programs after this box then run on.

    A vertex-cut gives each edge a shard, and a vertex has a replica wherever it has an edge. An
    edge-cut gives each vertex a shard, and an edge lives with its source, or if it is undirected,
    with its earlier vertex.

    The box adds these graph attributes. `replication_factor` is the mean number of replicas of
    the vertices that have edges. `cut_fraction` is the share of edges whose ends are on different
    shards, which is 0 in a vertex-cut, and `cut_vertex_fraction` the share of vertices with
    several replicas. `imbalance` is the largest load over the mean load. `bytes_per_round` counts
    8 bytes for each cut edge of an edge-cut, or 8 each way for each replica beyond the first in
    a vertex-cut. `random_cut_fraction` and `random_replication_factor` are what a random edge-cut
    and a random vertex-cut would give. Without edges, the shares and means are undefined.

    Args:
        method: The edge-cuts are `hash` and `ldg`, which keeps neighbors together. The
            vertex-cuts, from the quickest to the fewest replicas, are `random`, `grid`, `dbh`
            (degree-based hashing), `greedy` (PowerGraph's), `hdrf` and `best` (neighbor expansion
            with refinement). `hash`, `random`, `grid` and `dbh` run partitioned, and the others
            on one worker.
        shards: How many shards. They are numbered from 0.
        imbalance: No shard gets more than this times the mean load, unless even the most equal
            split needs more. The load is edges in a vertex-cut, and vertices in an edge-cut.
        seed: The same seed gives the same shards.
        name: The new attribute: of the edges in a vertex-cut, of the vertices in an edge-cut.
    """
    edges = followed(graph).edges
    shard = place(edges, method, shards, imbalance, seed).shard
    attach = graph.with_vertex_attributes if method in EDGE_CUTS else graph.with_edge_attributes
    sharded = attach({name: shard}).with_graph_attributes(_figures(edges, shard, shards))
    return replace(sharded, sharding=Sharding(_of_edges(edges, shard), shards))


class Comparison(NamedTuple):
    table: Table
    plot: Plot


@box("Compare sharding methods", Category.STRUCTURE, lynxkite=[])
def compare_sharding_methods(
    graph: Graph,
    *,
    methods: list[Method] = [],
    shards: ShardCount = 8,
    rounds: NonNegativeInt = 100,
    bandwidth: Positive = 125.0,
    imbalance: Imbalance = 1.05,
    seed: int = 0,
) -> Comparison:
    """Shards the graph by several methods, and weighs the time each takes against what it saves.

    The table has a row per method, with the figures of Shard graph, and a forecast for PageRank
    with a machine for each shard. `traffic_per_round` is the bytes that a round would send.
    `seconds_to_shard` is measured, once, so it varies between runs. `seconds_to_move` estimates
    bringing the edges to the method and to their shards, and placing the masters. `seconds_saved`
    is how much less time the network would take than without Shard graph, and is negative if it
    would take more. `net_seconds_saved` is that less both costs, and `rounds_to_pay_off` the number
    of rounds from which it is positive. The second output, `plot`, charts the times.

    Args:
        methods: The methods of Shard graph to try. By default, all.
        shards: How many shards.
        rounds: How many rounds of vertex programs will run on the shards.
        bandwidth: Megabytes per second between the shards, in all. Each machine with a gigabit
            link adds 125.
        imbalance: The bound on each shard's load, as in Shard graph.
        seed: The same seed gives the same shards.
    """
    chosen, rows = followed(graph), []
    forecast = Forecast(chosen, shards, bandwidth * 1e6)
    for method in dict.fromkeys(methods or get_args(Method)):
        placement = place(chosen.edges, method, shards, imbalance, seed)
        traffic = forecast.traffic(_of_edges(chosen.edges, placement.shard))
        rows.append(
            {
                "method": ops.literal(method, pl.String),
                "cuts": ops.literal("edges" if method in EDGE_CUTS else "vertices", pl.String),
                **_figures(chosen.edges, placement.shard, shards),
                "traffic_per_round": traffic,
                "seconds_to_shard": placement.seconds,
                "seconds_to_move": forecast.seconds_to_move(method, traffic),
            }
        )
    table = Table.of(**{name: ops.concat([row[name] for row in rows]) for name in rows[0]})
    table = table.with_columns(forecast.gains(table, rounds))
    charted = table.select(["method", "seconds_to_shard", "seconds_to_move", "seconds_saved"])
    return Comparison(table, Plot(_chart(shards, rounds), charted))


def _of_edges(edges: EdgeBundle, shard: Attribute) -> Attribute:
    return shard if shard.rows == edges.rows else ops.take(shard, edges.src)


def _figures(edges: EdgeBundle, shard: Attribute, shards: int) -> dict[str, Scalar]:
    def total(expression: pl.Expr, **inputs: Attribute) -> Scalar:
        return overall(aggregators.total, ops.derive(expression, Table.of(**inputs).rows, **inputs))

    home, x = _of_edges(edges, shard), pl.col("x")
    replicated = ops.group([edges.src, home], [edges.dst, home]).keys[0]
    replicas = ops.tally(cast(Positions, replicated))
    # A loop counts once in the degree, since it is placed on one shard.
    other_end = pl.when(pl.col("src") != pl.col("dst")).then("dst")
    others = ops.derive_positions(other_end, edges.rows, edges.target, src=edges.src, dst=edges.dst)
    missed = (1 - 1 / shards) ** (pl.col("a") + pl.col("b"))
    numbers = ops.derive_positions(x, shard.rows, ops.new_rows(shards), x=shard)
    sums = {
        "edges": ops.count(edges.rows),
        "items": ops.count(shard.rows),
        "heaviest": overall(aggregators.maximum, ops.tally(numbers)),
        "replicas": total(x, x=replicas),
        "vertices": total((x > 0).cast(pl.Int64), x=replicas),
        "cut_vertices": total((x > 1).cast(pl.Int64), x=replicas),
        "expected": total(shards * (1 - missed), a=ops.tally(edges.src), b=ops.tally(others)),
    }
    if shard.rows == edges.rows:
        sums["cut_edges"] = ops.literal(0, pl.Int64)
        messages = 2 * (pl.col("replicas") - pl.col("vertices"))
    else:
        differ = (x != pl.col("y")).cast(pl.Int64)
        sums["cut_edges"] = total(differ, x=home, y=ops.take(shard, edges.dst))
        messages = pl.col("cut_edges")
    figures = {
        "replication_factor": _ratio("replicas", "vertices"),
        "cut_fraction": _ratio("cut_edges", "edges"),
        "cut_vertex_fraction": _ratio("cut_vertices", "vertices"),
        "imbalance": _ratio("heaviest", "items", times=shards),
        "bytes_per_round": messages.fill_null(0) * VALUE_BYTES,
        "random_replication_factor": _ratio("expected", "vertices"),
        "random_cut_fraction": pl.lit(1 - 1 / shards, pl.Float64),
    }
    return {name: ops.derive_scalar(figure, **sums) for name, figure in figures.items()}


def _ratio(part: str, whole: str, times: int = 1) -> pl.Expr:
    return pl.when(pl.col(whole) > 0).then(pl.col(part) * times / pl.col(whole))


def _chart(shards: int, rounds: int) -> dict[str, Any]:
    labels = {
        "seconds_to_shard": "Time to shard",
        "seconds_to_move": "Time to move",
        "seconds_saved": f"Saved over {rounds:,} rounds",
    }
    return {
        "title": f"What {shards:,} shards cost and save",
        "transform": [
            *({"calculate": f"datum.{column}", "as": label} for column, label in labels.items()),
            {"fold": list(labels.values()), "as": ["time", "seconds"]},
        ],
        "mark": {"type": "bar", "tooltip": True},
        "encoding": {
            "y": {"field": "method", "type": "nominal", "sort": None, "title": None},
            "yOffset": {"field": "time", "type": "nominal", "sort": None},
            "x": {"field": "seconds", "type": "quantitative", "title": "Seconds"},
            "color": {"field": "time", "type": "nominal", "sort": None, "title": None},
        },
    }
