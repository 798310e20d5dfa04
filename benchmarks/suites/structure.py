"""The boxes that shape a graph, beside the Polars code that does the same to two frames.

Polars gets a frame of vertices, and a frame of edges whose ends are already positions among them,
as ours are. Both sides carry all attributes along.
"""

import numpy as np
import polars as pl

from benchmarks import data, peers
from benchmarks.comparison import Bench, Cases
from benchmarks.peers import DST, SRC

WEIGHT, KIND = pl.col("weight"), pl.col("kind")

CASES = Cases()
case = CASES.case


def _race(bench: Bench, box, polars, answer=lambda handle: handle.counts()["edges"]):
    """Times both. `answer` reads from our result the height that theirs must have."""
    ours = bench.ours(lambda: box().compute())
    theirs = bench.peer("Polars", polars)
    assert answer(ours) == len(theirs)
    return ours, theirs


def _graph(bench: Bench, shape: str = "rmat"):
    ids, edges = data.dense_graph(shape, bench.edges)
    return bench.graph(shape).discard_edge_attributes(name=["src", "dst"]), ids, edges.lazy()


def _between(edges: pl.LazyFrame, kept: pl.Series) -> pl.DataFrame:
    """The edges both of whose ends are true in `kept`."""
    return edges.filter(pl.lit(kept).gather(SRC), pl.lit(kept).gather(DST)).collect()


@case(2)
def table_as_graph(bench: Bench) -> None:
    "Use table as graph"
    table, edges = bench.table(), bench.frame().lazy()
    _race(
        bench,
        lambda: table.use_table_as_graph(src="src", dst="dst"),
        lambda: peers.number(edges)[1].collect(),
    )


@case(2)
def table_as_edges(bench: Bench) -> None:
    "Use table as edges"
    (graph, ids, _), table, edges = _graph(bench), bench.table(), bench.frame().lazy()
    _race(
        bench,
        lambda: graph.use_table_as_edges(table, attr="id", src="dst", dst="src"),
        lambda: _numbered(edges, ids.to_frame().lazy()),
    )


def _numbered(edges, vertices):
    for end in ("src", "dst"):
        numbers = vertices.with_row_index(f"{end}_row")
        edges = edges.join(numbers, left_on=end, right_on="id")
    return edges.collect()


@case(2)
def filter_edges(bench: Bench) -> None:
    "Filter by attributes: edges"
    graph, _, edges = _graph(bench)
    _race(
        bench,
        lambda: graph.filter_by_attributes(edge={"weight": ">5", "kind": "!kind 7"}),
        edges.filter(WEIGHT > 5, KIND != "kind 7").collect,
    )


@case(2)
def filter_vertices(bench: Bench) -> None:
    "Filter by attributes: vertices"
    graph, ids, edges = _graph(bench)
    _race(
        bench,
        lambda: graph.filter_by_attributes(vertex={"id": ">3000000000"}),
        lambda: _between(edges, ids > 3_000_000_000),
    )


@case(2)
def loops(bench: Bench) -> None:
    "Discard loop edges"
    graph, _, edges = _graph(bench)
    _race(bench, graph.discard_loop_edges, edges.filter(pl.col("src") != pl.col("dst")).collect)


@case(2)
def snowball(bench: Bench) -> None:
    "Create snowball sample"
    graph, ids, edges = _graph(bench)
    src, dst = peers.ends(edges.collect())

    def polars():
        reached = np.random.default_rng(0).random(len(ids)) < 0.001
        for _ in range(3):
            reached[dst[reached[src]]] = True
        return _between(edges, pl.Series(reached))

    bench.ours(lambda: graph.create_snowball_sample(ratio=0.001).compute())
    bench.peer("Polars + NumPy", polars)


@case(2)
def walks(bench: Bench) -> None:
    "Sample graph by random walks"
    graph, ids, edges = _graph(bench)
    src, dst = peers.ends(edges.collect())

    def by_hand():
        random = np.random.default_rng(0)
        # The edges' row numbers take the place of their destinations.
        rows = peers.sort(edges.select(SRC, dst=pl.int_range(pl.len(), dtype=pl.UInt32)))["dst"]
        degrees = np.bincount(src, minlength=len(ids))
        starts, here = np.cumsum(degrees) - degrees, random.choice(src, 10).repeat(10_000)
        walks = np.arange(len(here))
        at_vertex, at_edge = np.full(len(ids), np.inf), np.full(len(src), np.inf)
        for step in range(13):
            np.minimum.at(at_vertex, here, 13.0 * walks + step)
            goes_on = (random.random(len(here)) > 0.15) & (degrees[here] > 0)
            here, walks = here[goes_on], walks[goes_on]
            taken = rows.to_numpy()[starts[here] + random.integers(degrees[here])]
            np.minimum.at(at_edge, taken, 13.0 * walks + step)
            here = dst[taken]
        return at_vertex, at_edge

    bench.ours(lambda: graph.sample_graph_by_random_walks(start_points=10).compute())
    bench.peer("Polars + NumPy", by_hand)


@case(2)
def reversed_edges(bench: Bench) -> None:
    "Add reversed edges"
    graph, _, edges = _graph(bench)
    sides = edges, edges.with_columns(src="dst", dst="src")
    both = pl.concat(side.with_columns(copy=pl.lit(i, pl.Int64)) for i, side in enumerate(sides))
    _race(bench, lambda: graph.add_reversed_edges(distattr="copy"), both.collect)


@case(10)
def triadic_closure(bench: Bench) -> None:
    "Replace edges with triadic closure (road graph)"
    graph, _, edges = _graph(bench, "road")
    paths = edges.join(edges, left_on="dst", right_on="src", coalesce=False)
    _race(bench, graph.replace_edges_with_triadic_closure, paths.collect)


@case(5)
def edge_graph(bench: Bench) -> None:
    "Replace with edge graph (road graph)"
    graph, _, edges = _graph(bench, "road")
    ends = edges.select("src", "dst").with_row_index()
    pairs = ends.join(ends, left_on="dst", right_on="src").select("index", "index_right")
    _race(bench, graph.replace_with_edge_graph, pairs.collect)


@case(2)
def connect(bench: Bench) -> None:
    "Connect vertices on attribute"
    graph = bench.table("road").use_table_as_vertices()
    graph = graph.filter_by_attributes(vertex={"weight": "<5.5"}).compute()
    rows = graph.to_polars().lazy().with_row_index()
    pairs = rows.join(rows, left_on="dst", right_on="src")
    ours, theirs = _race(
        bench,
        lambda: graph.connect_vertices_on_attribute(from_attr="dst", to_attr="src"),
        pairs.select("index", "index_right").collect,
    )
    ends = ours.expose_internal_vertex_id().to_polars("edges", columns=["src_id", "dst_id"])
    assert np.array_equal(ends, theirs.sort(pl.all()))


def _copies(frame):
    return frame.with_columns(index=pl.int_ranges("n")).explode("index", empty_as_null=False)


@case(4)
def split_edges(bench: Bench) -> None:
    "Split edges"
    graph = bench.graph().add_constant_edge_attribute(name="n", value=2).compute()
    edges = graph.to_polars("edge_attributes").lazy()
    _race(bench, lambda: graph.split_edges(rep="n"), _copies(edges).collect)


@case(4)
def split_vertices(bench: Bench) -> None:
    "Split vertices"
    graph = bench.graph().derive_vertex_attribute(output="n", expr="id % 3").compute()
    vertices, edges = graph.to_polars().lazy(), bench.frame().lazy()
    _race(
        bench,
        lambda: graph.split_vertices(rep="n"),
        lambda: _numbered(edges, _copies(vertices).select("id")),
    )


@case(2)
def union(bench: Bench) -> None:
    "Graph union"
    (a, ids, first), (b, _, second) = _graph(bench), _graph(bench, "hub")
    apart = second.with_columns(pl.col("src", "dst") + len(ids))
    _race(bench, lambda: a.graph_union(b), pl.concat([first, apart]).collect)


@case(2)
def edges_as_vertices(bench: Bench) -> None:
    "Take edges as vertices"
    graph, _, edges = _graph(bench)
    graph = graph.compute_degree().compute()
    ends = {
        f"{end}_{column.name}": pl.lit(column).gather(pl.col(end))
        for column in graph.to_polars()
        for end in ("src", "dst")
    }
    _race(
        bench,
        graph.take_edges_as_vertices,
        edges.with_columns(**ends).collect,
        lambda h: h.counts()["vertices"],
    )


@case(2)
def create_vertices(bench: Bench) -> None:
    "Create vertices"
    size = bench.edges
    _race(
        bench,
        lambda: bench.ws.create_vertices(size=size),
        lambda: pl.int_range(size, eager=True),
        lambda handle: handle.counts()["vertices"],
    )


@case(5)
def compare_edges(bench: Bench) -> None:
    "Compare segmentation edges"
    graph, _, edges = _graph(bench)
    both = graph.use_base_graph_as_segmentation(name="golden")
    both = both.filter_by_attributes(edge={"weight": ">5"})
    both = both.use_base_graph_as_segmentation(name="test").compute()
    sides = edges, edges.filter(WEIGHT > 5).collect().lazy()

    def polars():
        firsts = [s.with_row_index().group_by("src", "dst").agg(pl.min("index")) for s in sides]
        golden, test = pl.collect_all(firsts)
        return golden.lazy().join(test.lazy(), ["src", "dst"]).collect().height / golden.height

    ours = bench.ours(
        lambda: both.compare_segmentation_edges(golden="golden", test="test").compute()
    )
    recall = bench.peer("Polars", polars)
    assert np.isclose(ours.to_polars("test.graph_attributes", columns=["recall"]).item(), recall)
