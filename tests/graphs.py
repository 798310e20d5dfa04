"""Small tables and graphs for tests."""

import polars as pl
from hypothesis import strategies as st

import kiteboxes as kb
from kiteboxes import operations as ops
from kiteboxes.metagraph import EdgeBundle

_given = []


@kb.box()
def given_table(index: int) -> kb.Table:
    return _given[index]


@kb.box()
def given_graph(index: int) -> kb.Graph:
    return _given[index]


def table(ws, data):
    """A handle on a table with this data: a DataFrame, or a dict of columns."""
    _given.append(ops.literal_table(pl.DataFrame(data)))
    return ws.given_table(len(_given) - 1)


def graph(ws, size, edges, vertex=None, edge=None, directed=True):
    """Vertices with `id` 0..size-1 and (src, dst) edges, with further attributes as dicts."""
    ids = pl.Series(range(size), dtype=pl.Int64)
    vertices = ops.literal_table(pl.DataFrame({"id": ids, **(vertex or {})}))
    ends = {
        end: pl.Series([pair[i] for pair in edges], dtype=pl.Int64) for i, end in enumerate("<>")
    }
    rows = ops.literal_table(pl.DataFrame({**ends, **(edge or {})}))
    src, dst = (
        ops.derive_positions(pl.col("x"), rows.rows, vertices.rows, x=rows[e]) for e in ends
    )
    attributes = rows.select(edge or {}).columns
    made = kb.Graph(vertices.rows, vertices.columns, key="id")
    _given.append(made.with_edges(EdgeBundle(src, dst), attributes, directed=directed))
    return ws.given_graph(len(_given) - 1)


def values(handle, name, table="vertices"):
    """One column of a table, or of one of a graph's tables, as a list."""
    return handle.to_polars(table, columns=[name])[name].to_list()


def edge_list(handle, key="id"):
    return list(
        zip(*(values(handle, f"{end}_{key}", "edges") for end in ("src", "dst")), strict=True)
    )


def segments(handle, name, key="id"):
    """The members of each non-empty segment of a segmentation with `id`, all sorted."""
    members = {}
    links = (
        values(handle, column, f"{name}.belongs_to") for column in ("segment_id", f"base_{key}")
    )
    for segment, member in zip(*links, strict=True):
        members.setdefault(segment, []).append(member)
    return sorted(map(sorted, members.values()))


@st.composite
def multigraphs(draw, most_vertices=8, most_edges=20):
    """(size, edges) with loops, parallel edges and isolated vertices; possibly empty."""
    size = draw(st.integers(0, most_vertices))
    vertex = st.integers(0, max(size - 1, 0))
    return size, draw(st.lists(st.tuples(vertex, vertex), max_size=most_edges if size else 0))
