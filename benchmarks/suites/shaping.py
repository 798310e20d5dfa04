"""The boxes that shape a graph, beside the Polars code that does the same to two frames.

Polars gets a frame of edges with the users' ids, and a frame of vertices. Both sides carry all
attributes along. Vertex boxes run on a graph with as many vertices as the others have edges.
"""

import argparse

import numpy as np
import polars as pl
import polars_hash

from benchmarks.comparison import Bench, compare

WEIGHT, KIND = pl.col("weight"), pl.col("kind")


def _race(bench: Bench, box, polars, answer=lambda handle: handle.counts()["edges"]):
    """Times both. `answer` reads from our result the height that theirs must have."""
    ours = bench.ours(lambda: box().compute())
    theirs = bench.peer("Polars", polars)
    assert answer(ours) == len(theirs)
    return ours, theirs


def _column(bench: Bench, box, name: str, polars, same: bool = True):
    """For a box that makes one vertex attribute."""
    ours, theirs = _race(bench, box, polars, lambda handle: handle.counts()["vertices"])
    assert not same or ours.to_polars(columns=[name]).to_series().equals(theirs.to_series())


def _rows(bench: Bench):
    return bench.table().use_table_as_vertices(), bench.frame().lazy()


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
    "Replace edges with triadic closure (road graph, a third of the size)"
    bench.edges //= 3
    graph, _, edges = _graph(bench, "road")
    paths = edges.join(edges, left_on="dst", right_on="src", coalesce=False)
    _race(bench, graph.replace_edges_with_triadic_closure, paths.collect)


def edge_graph(bench):
    "Replace with edge graph (road graph, a third of the size)"
    bench.edges //= 3
    graph, _, edges = _graph(bench, "road")
    ends = edges.select("src", "dst").with_row_index()
    pairs = ends.join(ends, left_on="dst", right_on="src").select("index", "index_right")
    _race(bench, graph.replace_with_edge_graph, pairs.collect)


def connect(bench):
    "Connect vertices on attribute"
    graph = bench.table("road").use_table_as_vertices()
    graph = graph.filter_by_attributes(vertex={"weight": "<5.5"}).compute()
    rows = graph.to_polars().lazy().with_row_index()
    pairs = rows.join(rows, left_on="dst", right_on="src").select("index", "index_right")
    _race(
        bench,
        lambda: graph.connect_vertices_on_attribute(from_attr="dst", to_attr="src"),
        pairs.collect,
    )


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


def rejoin(bench):
    "Graph rejoin"
    graph, rows = _rows(bench)
    source = graph.filter_by_attributes(vertex={"weight": ">5"}).compute()
    rows = rows.with_row_index().collect().lazy()
    kept = rows.filter(WEIGHT > 5).select("index", copy="weight").collect().lazy()
    joined = rows.select("index").join(kept, "index", "left", maintain_order="left").select("copy")
    _column(bench, lambda: graph.graph_rejoin(source, attrs="weight"), "weight", joined.collect)


def table_as_attributes(bench):
    "Use table as vertex attributes"
    graph, rows = _rows(bench)
    degrees = bench.graph().compute_degree().compute()
    table = degrees.to_polars().lazy()
    joined = rows.join(
        table,
        None,
        "left",
        left_on="dst",
        right_on="id",
        validate="m:1",
        maintain_order="left",
        coalesce=False,
    )
    _column(
        bench,
        lambda: graph.use_table_as_vertex_attributes(degrees, id_attr="dst", id_column="id"),
        "degree",
        joined.select("degree", "id").collect,
    )


def create_vertices(bench):
    "Create vertices"
    size = bench.edges
    _column(
        bench,
        lambda: bench.ws.create_vertices(size=size),
        "ordinal",
        lambda: pl.select(pl.int_range(size)),
    )


def constant(bench):
    "Add constant vertex attribute"
    graph, rows = _rows(bench)
    made = rows.with_columns(c=pl.lit(1, pl.Int64)).select("c")
    _column(bench, lambda: graph.add_constant_vertex_attribute(name="c"), "c", made.collect)


def random(bench):
    "Add random vertex attribute"
    graph, _ = _rows(bench)
    draws = np.random.default_rng(0).standard_normal
    _column(
        bench,
        graph.add_random_vertex_attribute,
        "random",
        lambda: pl.DataFrame(draws(bench.edges)),
        False,
    )


def rank(bench):
    "Add rank attribute"
    graph, rows = _rows(bench)
    ranks = rows.select(WEIGHT.rank("ordinal").cast(pl.Int64) - 1)
    _column(bench, lambda: graph.add_rank_attribute(keyattr="weight"), "ranking", ranks.collect)


def to_string(bench):
    "Convert vertex attribute to String"
    graph, rows = _rows(bench)
    texts = rows.select(WEIGHT.cast(pl.String).str.strip_suffix(".0"))
    _column(
        bench,
        lambda: graph.convert_vertex_attribute_to_string(attr="weight"),
        "weight",
        texts.collect,
    )


def to_number(bench):
    "Convert vertex attribute to number"
    graph = _rows(bench)[0].convert_vertex_attribute_to_string(attr="weight").compute()
    numbers = graph.to_polars().lazy().select(WEIGHT.cast(pl.Float64))
    _column(
        bench,
        lambda: graph.convert_vertex_attribute_to_number(attr="weight"),
        "weight",
        numbers.collect,
    )


def sha256(bench):
    "Hash vertex attribute"
    graph, rows = _rows(bench)
    hashes = rows.select(
        polars_hash.concat_str(KIND, pl.lit("s")).chash.sha2_256().str.to_uppercase()
    )
    _column(
        bench, lambda: graph.hash_vertex_attribute(attr="kind", salt="s"), "kind", hashes.collect
    )


def _with_gaps(bench: Bench):
    graph = _rows(bench)[0]
    part = graph.filter_by_attributes(vertex={"weight": ">5"})
    graph = graph.graph_rejoin(part.rename_vertex_attributes(change={"src": "gaps"}), attrs="gaps")
    return graph, graph.to_polars().lazy()


def fill(bench):
    "Fill vertex attributes with constant default values"
    graph, rows = _with_gaps(bench)
    box = graph.fill_vertex_attributes_with_constant_default_values
    _column(
        bench,
        lambda: box(fill={"gaps": 0}),
        "gaps",
        rows.select(pl.col("gaps").fill_null(0)).collect,
    )


def merge(bench):
    "Merge two vertex attributes"
    graph, rows = _with_gaps(bench)
    merged = rows.select(pl.coalesce("gaps", "dst"))
    _column(
        bench,
        lambda: graph.merge_two_vertex_attributes(name="m", attr1="gaps", attr2="dst"),
        "m",
        merged.collect,
    )


def bundle(bench):
    "Bundle vertex attributes into a Vector"
    graph, rows = _rows(bench)
    box, vectors = (
        graph.bundle_vertex_attributes_into_a_vector,
        rows.select(pl.concat_list("weight", "src")),
    )
    _column(bench, lambda: box(output="v", elements=["weight", "src"]), "v", vectors.collect)


def one_hot(bench):
    "One-hot encode attribute"
    (graph, rows), kinds = _rows(bench), [f"kind {i}" for i in range(4)]
    vectors = rows.select(pl.concat_list([KIND.eq(kind).cast(pl.Int64) for kind in kinds]))
    _column(
        bench,
        lambda: graph.one_hot_encode_attribute(output="v", cat_attr="kind", categories=kinds),
        "v",
        vectors.collect,
    )


def correlate(bench):
    "Correlate two attributes"
    graph, rows = _rows(bench)
    ours = bench.ours(
        lambda: graph.correlate_two_attributes(attr_a="src", attr_b="weight").compute()
    )
    theirs = bench.peer("Polars", rows.select(pl.corr("src", "weight")).collect)
    assert np.isclose(ours.to_polars("graph_attributes")[0, -1], theirs.item())


def run(options: argparse.Namespace) -> pl.DataFrame:
    cases = [
        *(table_as_graph, table_as_edges, create_vertices, connect),
        *(filter_edges, filter_vertices, loops, snowball, walks),
        *(reversed_edges, triadic_closure, edge_graph, split_edges, split_vertices),
        *(constant, random, rank, to_string, to_number, sha256, fill, merge),
        *(table_as_attributes, bundle, one_hot, correlate, union, rejoin, edges_as_vertices),
    ]
    return compare(cases, options)
