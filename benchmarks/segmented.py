"""Segmented graphs for benchmarks, and the same as Polars frames with the users' ids."""

from collections.abc import Callable

import polars as pl

import kiteboxes as kb
from benchmarks.comparison import Bench, Case, named
from kiteboxes import operations as ops

W, X, SEGMENT = pl.col("weight"), pl.col("x"), pl.col("segment")


@kb.box()
def with_benchmark_attributes(graph: kb.Graph) -> kb.Graph:
    """Leaves only the edge attributes `weight` and `kind`, and adds some vertex attributes."""
    row, size = pl.col("row"), ops.count(graph.vertices)
    made = {
        "x": row * 7919 % 1000 / 1.0,
        "y": row * 7919 % 1000 + 25.0,
        "city": "city " + (row * 31 % 1000).cast(pl.String),
        "team": row * 2_654_435_761 % (pl.col("size") // 4),
        "tags": pl.concat_list(row // 4, row * 2_654_435_761 % (pl.col("size") // 4)),
    }
    inputs = {"row": ops.row_numbers(graph.vertices), "size": size}
    attributes = {name: ops.derive(e, graph.vertices, **inputs) for name, e in made.items()}
    edges = graph.edge_table.select(["weight", "kind"]).columns
    return graph.with_edges(graph.edges, edges).with_vertex_attributes(attributes)


@kb.box()
def with_benchmark_rows(graph: kb.Graph) -> kb.Graph:
    edges = ops.no_edges(graph.vertices, graph.vertices)
    nothing = {name: ops.derive(pl.lit(0), edges.rows) for name in ("weight", "kind")}
    return kb.Graph(graph.vertices, {"id": ops.row_numbers(graph.vertices)}, edges, nothing)


class Data:
    """A computed graph with the segmentation `s`, and the same as Polars frames."""

    def __init__(self, bench: Bench, by: str | None, rows: bool, shape: str) -> None:
        self.table, self.edges = bench.table(shape), bench.frame(shape)
        start = (
            self.table.use_table_as_vertices().with_benchmark_rows() if rows else bench.graph(shape)
        )
        self.graph = start.with_benchmark_attributes()
        if by:
            box = "segment_by_vector_attribute" if by == "tags" else "segment_by_string_attribute"
            self.graph = getattr(self.graph, box)(attr=by, name="s")
            self.links = self.links_of("s")
        self.vertices = self.graph.compute().to_polars()

    def links_of(self, name: str) -> pl.DataFrame:
        links = self.graph.to_polars(f"{name}.belongs_to", columns=["base_id", "segment_id"])
        return links.select(id="base_id", segment="segment_id")


class Cases(list[Case]):
    def add(
        self,
        job: str,
        ours: Callable,
        peer: Callable,
        by: str | None = None,
        rows: bool = False,
        shape: str = "rmat",
        takes_table: bool = False,
        prepare: Callable[[Data], object] = lambda data: None,
        check: Callable[[kb.Handle, pl.DataFrame], bool] = lambda ours, theirs: True,
    ) -> None:
        """`ours` gets the graph, and perhaps the edge table. `peer` gets the prepared `Data`.

        With `rows`, the graph has as many vertices as it otherwise has edges.
        """

        def run(bench: Bench) -> None:
            prepare(data := Data(bench, by, rows, shape))
            data.graph.compute()
            inputs = [data.graph, data.table] if takes_table else [data.graph]
            result = bench.ours(lambda: ours(*inputs).compute())
            assert check(result, bench.peer("Polars", lambda: peer(data).lazy().collect())), job

        self.append(named(job, run))


def ends(data: Data, edges: pl.LazyFrame | None = None) -> pl.LazyFrame:
    """The edges, with the segments of their ends as `a` and `b`."""
    links = data.links.lazy()
    edges = data.edges.lazy() if edges is None else edges
    return edges.join(links.select(src="id", a="segment"), "src").join(
        links.select(dst="id", b="segment"), "dst"
    )


def pairs(data: Data, on: str) -> pl.LazyFrame:
    return data.links.lazy().join(data.links.lazy(), on)


def numbered(members: pl.LazyFrame, *keys: str) -> pl.LazyFrame:
    """Links to numbered segments, which have their sizes."""
    segments = members.group_by(keys).len().with_row_index()
    return members.join(segments, keys).select("id", "index", "len")
