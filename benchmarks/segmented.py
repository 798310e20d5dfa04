"""Segmented graphs for benchmarks, and the same as Polars frames.

The ids of vertices and segments are their positions, so Polars can gather as our kernels do.
"""

import math
from collections.abc import Callable

import polars as pl

import kiteboxes as kb
from benchmarks import data
from benchmarks.comparison import Bench, Case

W, X, ID, SEGMENT = pl.col("weight"), pl.col("x"), pl.col("id"), pl.col("segment")
Check = Callable[[kb.Handle, pl.DataFrame], None]


def _vertices(size: int) -> pl.DataFrame:
    team = ID * 2_654_435_761 % (size // 4)
    return pl.select(id=pl.int_range(size)).with_columns(
        x=ID * 7919 % 1000 / 1.0,
        y=ID * 7919 % 1000 + 25.0,
        city="city " + (ID * 31 % 1000).cast(pl.String),
        team=team,
        tags=pl.concat_list(ID // 4, team),
    )


class Data:
    """A computed graph with the segmentation `s`, and the same as Polars frames."""

    def __init__(self, bench: Bench, by: str | None, edgeless: bool, shape: str) -> None:
        ids, self.edges = data.dense_graph(shape, bench.edges)
        self.vertices = _vertices(bench.edges if edgeless else len(ids))
        self.graph = bench.ws.import_dataframe(self.vertices).use_table_as_vertices()
        if not edgeless:
            self.table = bench.ws.import_dataframe(self.edges.cast({pl.UInt32: pl.Int64})).compute()
            self.graph = self.graph.use_table_as_edges(
                self.table, attr="id", src="src", dst="dst"
            ).discard_edge_attributes(name=["src", "dst"])
        if by:
            box = "segment_by_vector_attribute" if by == "tags" else "segment_by_string_attribute"
            self.graph = getattr(self.graph, box)(attr=by, name="s")
            self.links, self.segments = self.links_of("s"), self.graph.to_polars("s.vertices")

    def links_of(self, name: str) -> pl.DataFrame:
        """In the order of the vertices."""
        links = self.graph.to_polars(f"{name}.belongs_to", columns=["base_id", "segment_id"])
        return links.select(id="base_id", segment="segment_id").cast(pl.UInt32).sort(ID)

    def members(self, *names: str) -> pl.LazyFrame:
        """The links, with these attributes of their vertices."""
        return self.links.lazy().with_columns(at(self.vertices[name], ID) for name in names)

    def memberships(self, *names: str) -> pl.LazyFrame:
        """The links, with these attributes of their segments."""
        return self.links.lazy().with_columns(at(self.segments[name], SEGMENT) for name in names)

    def ends(self, edges: pl.LazyFrame | None = None) -> pl.LazyFrame:
        """The edges, with the segments of their ends as `a` and `b`. Each vertex has one."""
        segments, edges = self.links["segment"], self.edges.lazy() if edges is None else edges
        return edges.with_columns(a=at(segments, pl.col("src")), b=at(segments, pl.col("dst")))


class Cases(list[Case]):
    def add(
        self,
        job: str,
        ours: Callable,
        peer: Callable[[Data], pl.LazyFrame],
        check: Check,
        by: str | None = None,
        edgeless: bool = False,
        shape: str = "rmat",
        takes_table: bool = False,
        prepare: Callable[[Data], object] = lambda data: None,
        divisor: int = 5,
    ) -> None:
        """`ours` gets the graph, and perhaps the edge table. `peer` gets the prepared `Data`.

        An `edgeless` graph has as many vertices as the others have edges.
        """

        def run(bench: Bench) -> None:
            prepare(inputs := Data(bench, by, edgeless, shape))
            handles = [inputs.graph.compute(), *([inputs.table] if takes_table else [])]
            result = bench.ours(lambda: ours(*handles).compute())
            theirs = bench.peer("Polars", lambda: peer(inputs).collect())
            if bench.checking:
                check(result, theirs)

        self.append(Case(job, run, divisor))


def at(values: pl.Series, positions: pl.Expr) -> pl.Expr:
    return pl.lit(values).gather(positions)


def same_total(table: str, name: str) -> Check:
    """Compares the sum of our attribute with that of the peer's last column."""

    def total(column: pl.Series) -> float:
        column = column.explode().drop_nulls() if column.dtype == pl.List else column.drop_nulls()
        return (column.hash() % 1000 if column.dtype == pl.String else column).sum()

    def check(ours: kb.Handle, theirs: pl.DataFrame) -> None:
        sums = total(ours.to_polars(table, columns=[name]).to_series()), total(theirs[:, -1])
        assert math.isclose(*sums, rel_tol=1e-9), sums

    return check


def same_count(table: str, name: str, deviations: float = 0) -> Check:
    """Compares one of our counts with the peer's number of rows."""

    def check(ours: kb.Handle, theirs: pl.DataFrame) -> None:
        count = ours.to_polars(table, columns=[name]).item()
        assert abs(count - theirs.height) <= deviations * (1 + count**0.5), (count, theirs.height)

    return check


def with_copy(inputs: Data) -> None:
    """The graph becomes its own segmentation."""
    inputs.graph = inputs.graph.use_base_graph_as_segmentation(name="s")
    inputs.links = inputs.links_of("s")


def numbered(members: pl.LazyFrame, *keys: str) -> pl.LazyFrame:
    """Links to numbered segments, which have their sizes."""
    segments = members.group_by(keys).len().with_row_index()
    return members.join(segments, keys).select("id", "index", "len")
