"""The boxes that shape a graph, beside the Polars code that does the same to two frames.

Polars gets a frame of edges with the users' ids, and a frame of vertices. Both sides carry all
attributes along.
"""

import numpy as np
import polars as pl

from benchmarks.comparison import Bench

WEIGHT, KIND = pl.col("weight"), pl.col("kind")


def _race(bench: Bench, box, polars, answer=lambda handle: handle.counts()["edges"]):
    """Times both. `answer` reads from our result the height that theirs must have."""
    ours = bench.ours(lambda: box().compute())
    theirs = bench.peer("Polars", polars)
    assert answer(ours) == len(theirs)
    return ours, theirs


def _graph(bench: Bench, shape: str = "rmat"):
    graph = bench.graph(shape)
    return graph, graph.to_polars().lazy(), bench.frame(shape).lazy()


def table_as_graph(bench):
    "Use table as graph"
    table, edges = bench.table(), bench.frame().lazy()

    def polars():
        ids = pl.concat([edges.select(id="src"), edges.select(id="dst")])
        return _numbered(edges, ids.unique().sort("id").collect().lazy())

    _race(bench, lambda: table.use_table_as_graph(src="src", dst="dst"), polars)


def table_as_edges(bench):
    "Use table as edges"
    (graph, vertices, edges), table = _graph(bench), bench.table()
    _race(
        bench,
        lambda: graph.use_table_as_edges(table, attr="id", src="dst", dst="src"),
        lambda: _numbered(edges, vertices),
    )


def _numbered(edges, vertices):
    for end in ("src", "dst"):
        numbers = vertices.with_row_index(f"{end}_row")
        edges = edges.join(numbers, left_on=end, right_on="id", maintain_order="left")
    return edges.collect()


def filter_edges(bench):
    "Filter by attributes: edges"
    graph, _, edges = _graph(bench)
    _race(
        bench,
        lambda: graph.filter_by_attributes(edge={"weight": ">5", "kind": "!kind 7"}),
        edges.filter(WEIGHT > 5, KIND != "kind 7").collect,
    )


def filter_vertices(bench):
    "Filter by attributes: vertices"
    graph, vertices, edges = _graph(bench)

    def polars():
        kept = vertices.filter(pl.col("id") > 3_000_000_000).collect()["id"].implode()
        return edges.filter(pl.col("src").is_in(kept), pl.col("dst").is_in(kept)).collect()

    _race(bench, lambda: graph.filter_by_attributes(vertex={"id": ">3000000000"}), polars)


def loops(bench):
    "Discard loop edges"
    graph, _, edges = _graph(bench)
    _race(bench, graph.discard_loop_edges, edges.filter(pl.col("src") != pl.col("dst")).collect)


def snowball(bench):
    "Create snowball sample"
    graph, vertices, edges = _graph(bench)

    def polars():
        reached = frontier = vertices.collect()["id"].sample(fraction=0.001, seed=0)
        for _ in range(3):
            step = edges.filter(pl.col("src").is_in(frontier.implode())).select(id="dst").unique()
            frontier = step.filter(~pl.col("id").is_in(reached.implode())).collect()["id"]
            reached = pl.concat([reached, frontier])
        return edges.filter(
            pl.all_horizontal(pl.col("src", "dst").is_in(reached.implode()))
        ).collect()

    bench.ours(lambda: graph.create_snowball_sample(ratio=0.001).compute())
    bench.peer("Polars", polars)


def walks(bench):
    "Sample graph by random walks"
    graph, vertices, edges = _graph(bench)

    def polars():
        random = np.random.default_rng(0)
        out = edges.with_row_index("edge").group_by(id="src").agg("edge", "dst").collect()
        here = vertices.collect().sample(10, seed=0).sample(100_000, with_replacement=True, seed=0)
        here, steps = here.with_row_index("walk"), []
        while here.height and len(steps) < 12:
            here = here.filter(random.random(here.height) > 0.15)
            row = here.join(out.select("id", n=pl.col("dst").list.len()).with_row_index(), "id")
            pick = (row["n"] * random.random(row.height)).cast(pl.Int64)
            first = (out["dst"].list.len().cum_sum() - out["dst"].list.len()).gather(row["index"])
            edge, dst = (out[c].explode().gather(first + pick) for c in ("edge", "dst"))
            steps.append(here := pl.DataFrame({"walk": row["walk"], "id": dst, "edge": edge}))
        return [pl.concat(steps).group_by(key).agg(pl.min("walk")) for key in ("id", "edge")]

    bench.ours(lambda: graph.sample_graph_by_random_walks(start_points=10).compute())
    bench.peer("Polars", polars)


def reversed_edges(bench):
    "Add reversed edges"
    graph, _, edges = _graph(bench)
    sides = edges, edges.with_columns(src="dst", dst="src")
    both = pl.concat(side.with_columns(copy=pl.lit(i, pl.Int64)) for i, side in enumerate(sides))
    _race(bench, lambda: graph.add_reversed_edges(distattr="copy"), both.collect)


def triadic_closure(bench):
    "Replace edges with triadic closure (road graph)"
    graph, _, edges = _graph(bench, "road")
    paths = edges.join(edges, left_on="dst", right_on="src", coalesce=False)
    _race(bench, graph.replace_edges_with_triadic_closure, paths.collect)


def edge_graph(bench):
    "Replace with edge graph (road graph)"
    graph, _, edges = _graph(bench, "road")
    ends = edges.select("src", "dst").with_row_index()
    pairs = ends.join(ends, left_on="dst", right_on="src").select("index", "index_right")
    _race(bench, graph.replace_with_edge_graph, pairs.collect)


def connect(bench):
    "Connect vertices on attribute"
    graph = bench.table("road").use_table_as_vertices()
    graph = graph.filter_by_attributes(vertex={"weight": "<5.5"}).compute()
    rows = graph.to_polars().lazy().with_row_index()
    pairs = rows.join(rows, left_on="dst", right_on="src", maintain_order="left_right")
    ours, theirs = _race(
        bench,
        lambda: graph.connect_vertices_on_attribute(from_attr="dst", to_attr="src"),
        pairs.select("index", "index_right").collect,
    )
    ends = ours.expose_internal_vertex_id().to_polars("edges", columns=["src_id", "dst_id"])
    assert np.array_equal(ends, theirs)


def _copies(frame):
    return frame.with_columns(index=pl.int_ranges("n")).explode("index", empty_as_null=False)


def split_edges(bench):
    "Split edges"
    graph = bench.graph().add_constant_edge_attribute(name="n", value=2).compute()
    edges = graph.to_polars("edge_attributes").lazy()
    _race(bench, lambda: graph.split_edges(rep="n"), _copies(edges).collect)


def split_vertices(bench):
    "Split vertices"
    graph = bench.graph().derive_vertex_attribute(output="n", expr="id % 3").compute()
    vertices, edges = graph.to_polars().lazy(), bench.frame().lazy()
    _race(
        bench,
        lambda: graph.split_vertices(rep="n"),
        lambda: _numbered(edges, _copies(vertices).select("id")),
    )


def union(bench):
    "Graph union"
    (a, _, first), (b, _, second) = _graph(bench), _graph(bench, "hub")
    apart = second.with_columns(pl.col("src", "dst") + 10**10)
    _race(bench, lambda: a.graph_union(b), pl.concat([first, apart]).collect)


def edges_as_vertices(bench):
    "Take edges as vertices"
    graph = bench.graph().compute_degree().compute()
    vertices, edges = graph.to_polars().lazy(), bench.frame().lazy()
    _race(
        bench,
        graph.take_edges_as_vertices,
        lambda: _numbered(edges, vertices),
        lambda h: h.counts()["vertices"],
    )


def create_vertices(bench):
    "Create vertices"
    size = bench.edges
    _race(
        bench,
        lambda: bench.ws.create_vertices(size=size),
        lambda: pl.int_range(size, eager=True),
        lambda handle: handle.counts()["vertices"],
    )


def compare_edges(bench):
    "Compare segmentation edges"
    graph, _, edges = _graph(bench)
    both = graph.use_base_graph_as_segmentation(name="golden")
    both = both.filter_by_attributes(edge={"weight": ">5"})
    both = both.use_base_graph_as_segmentation(name="test").compute()
    sides = edges, edges.filter(WEIGHT > 5).collect().lazy()

    def polars():
        firsts = [s.with_row_index().group_by("src", "dst").agg(pl.min("index")) for s in sides]
        golden, test = pl.collect_all(firsts)
        return golden.join(test, ["src", "dst"]).height / golden.height

    ours = bench.ours(
        lambda: both.compare_segmentation_edges(golden="golden", test="test").compute()
    )
    recall = bench.peer("Polars", polars)
    assert np.isclose(ours.to_polars("test.graph_attributes", columns=["recall"]).item(), recall)


CASES = [
    *(table_as_graph, table_as_edges, create_vertices, connect),
    *(filter_edges, filter_vertices, loops, snowball, walks),
    *(reversed_edges, triadic_closure, edge_graph, split_edges, split_vertices),
    *(union, edges_as_vertices, compare_edges),
]
