"""The boxes that touch no data, beside the Polars call that touches none either."""

import polars as pl
from polars.testing import assert_frame_equal

from benchmarks.comparison import Bench, named

_RENAME = {"change": {"weight": "w"}}
_COPY = {"name": "weight", "destination": "w"}
_JOBS = {
    "Rename {} attributes": (_RENAME, lambda rows: rows.rename({"weight": "w"})),
    "Copy {} attribute": (_COPY, lambda rows: rows.with_columns(w="weight")),
    "Discard {} attributes": ({"name": ["weight"]}, lambda rows: rows.drop("weight")),
}
_TABLES = {"vertex": "vertices", "edge": "edge_attributes", "graph": "graph_attributes"}


def _on_attributes(job: str, kind: str):
    def case(bench: Bench) -> None:
        parameters, polars = _JOBS[job]
        graph = bench.graph() if kind == "edge" else bench.table().use_table_as_vertices()
        graph = graph.derive_graph_attribute(output="weight", expr="1").compute()
        rows = graph.to_polars(_TABLES[kind])
        box = getattr(graph, job.format(kind).lower().replace(" ", "_"))
        ours = bench.ours(lambda: box(**parameters).compute())
        theirs = bench.peer("Polars", lambda: polars(rows))
        assert_frame_equal(ours.to_polars(_TABLES[kind]), theirs, check_column_order=False)

    return named(job.format(kind), case)


def reverse(bench: Bench) -> None:
    "Reverse edge direction"
    graph, edges = bench.graph(), bench.frame()
    ours = bench.ours(lambda: graph.reverse_edge_direction().compute())
    theirs = bench.peer("Polars", lambda: edges.with_columns(src=pl.col("dst"), dst=pl.col("src")))
    assert ours.to_polars("edges", columns=["src_id"]).to_series().equals(theirs["src"])


CASES = [*(_on_attributes(job, kind) for job in _JOBS for kind in _TABLES), reverse]
