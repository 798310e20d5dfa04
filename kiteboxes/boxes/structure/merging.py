"""Boxes that merge duplicate edges or vertices into one."""

from dataclasses import replace
from typing import Annotated, Literal, cast

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import (
    Category,
    Context,
    EdgeAttribute,
    SharedHelp,
    VertexAttribute,
    box,
)
from kiteboxes.boxes.shared.aggregators import AddSuffix, Aggregation, OfEdges, OfVertices, Prefix
from kiteboxes.boxes.shared.directions import followed, group_edges
from kiteboxes.errors import KiteboxesError
from kiteboxes.metagraph import Attribute, EdgeBundle, Positions, Table
from kiteboxes.operations.key_spellings import as_label
from kiteboxes.state import Graph
from kiteboxes.state.segmentation import group_or_singleton

Others = Annotated[
    Literal["vector", "first", "drop"],
    SharedHelp(
        'What to do with the attributes that have no aggregator. "vector" keeps all their values '
        'in `<name>_vector`, "first" keeps the first value under the old name, and "drop" '
        "discards them."
    ),
]
Undefined = Literal["keep", "drop"]


@box("Merge parallel edges", Category.STRUCTURE)
def merge_parallel_edges(
    graph: Graph,
    *,
    aggregate: OfEdges = {},
    prefix: Prefix = "",
    add_suffix: AddSuffix = True,
    others: Others = "vector",
) -> Graph:
    """Leaves one edge for each source and destination, and aggregates the edge attributes.

    A->B and B->A stay two edges, unless the graph is undirected. Loops stay. The new edges are
    ordered by source, then destination. Values are aggregated in the order of the old edges. It
    runs partitioned.
    """
    edges, (merged,) = group_edges(followed(graph).edges)
    attributes = _merged(
        merged, graph.edge_table, Aggregation(aggregate, prefix, add_suffix), others
    )
    return graph.with_edges(edges, attributes, directed=graph.directed)


@box("Merge parallel edges by attribute", Category.STRUCTURE)
def merge_parallel_edges_by_attribute(
    context: Context,
    graph: Graph,
    *,
    key: EdgeAttribute,
    aggregate: OfEdges = {},
    prefix: Prefix = "",
    add_suffix: AddSuffix = True,
    others: Others = "vector",
    undefined: Undefined = "keep",
) -> Graph:
    """Leaves one edge for each source, destination and key, and aggregates the edge attributes.

    The new edges are ordered by source, then destination, then key. In an undirected graph, either
    end may be the source. Values are aggregated in the order of the old edges. It runs partitioned.

    Args:
        key: Only edges that agree in this attribute are merged. It keeps its name.
        undefined: Whether edges without a key stay, each on its own, or are dropped and reported.
    """
    table, edges = graph.edge_table, followed(graph).edges
    groups, keys = _group(context, table, [edges.src, edges.dst], key, undefined)
    src, dst, _ = groups.keys
    [members] = groups.members
    attributes = _merged(members, table, Aggregation(aggregate, prefix, add_suffix), others, key)
    merged = EdgeBundle(cast(Positions, src), cast(Positions, dst))
    return graph.with_edges(merged, {key: keys, **attributes}, directed=graph.directed)


@box("Merge vertices by attribute", Category.STRUCTURE)
def merge_vertices_by_attribute(
    context: Context,
    graph: Graph,
    *,
    key: VertexAttribute,
    aggregate: OfVertices = {},
    prefix: Prefix = "",
    add_suffix: AddSuffix = True,
    others: Others = "vector",
    undefined: Undefined = "keep",
) -> Graph:
    """Leaves one vertex for each value of an attribute, and aggregates the vertex attributes.

    The new vertices are in the order of that value. Edges and segmentation links follow their
    vertices and keep their attributes, so loops and parallel edges can appear. Values are
    aggregated in the order of the old vertices. It runs partitioned.

    The attribute becomes the graph's key, unless `others="first"` keeps the old key.

    Args:
        key: Vertices that agree in this attribute are merged. It keeps its name.
        undefined: Whether vertices without a key stay, each on its own, or are dropped with their
            edges and reported.
    """
    table = graph.vertex_table
    groups, keys = _group(context, table, [], key, undefined)
    [merged] = groups.members
    attributes = _merged(merged, table, Aggregation(aggregate, prefix, add_suffix), others, key)
    moved = graph.move_vertices(merged, Table(merged.into, {key: keys, **attributes}), merges=True)
    key_stays = others == "first" and graph.key is not None and not aggregate.get(graph.key)
    return moved if key_stays else replace(moved, key=key)


def _group(
    context: Context, table: Table, ends: list[Positions], key: str, undefined: Undefined
) -> tuple[ops.Groups, Attribute]:
    """Groups the rows by `ends` and the key, and gives each group's key."""
    known = ops.group([as_label(table[key], context.fetch)])
    [label], [values] = known.members, known.keys
    if undefined == "drop":
        keyless = ops.derive(pl.col("label").is_null(), table.rows, label=label)
        reason = "the key is undefined"
        context.drop(reason, table, keyless, all_may_go=True)
        context.expected.add(reason)
    groups = ops.group([*ends, label if undefined == "drop" else group_or_singleton(label)])
    labels, real = groups.keys[-1], pl.when(pl.col("label") < pl.col("count")).then("label")
    inputs = {"label": labels, "count": ops.count(values.rows)}
    return groups, ops.take(values, ops.derive_positions(real, labels.rows, values.rows, **inputs))


def _merged(
    groups: Positions, table: Table, wanted: Aggregation, others: Others, key: str | None = None
) -> dict[str, Attribute]:
    rest = {n: [others] for n in table.columns if n != key and not wanted.aggregate.get(n)}
    unasked = Aggregation({} if others == "drop" else rest, "", add_suffix=others == "vector")
    kept, chosen = unasked.by(groups, table.columns), wanted.by(groups, table.columns)
    for name in chosen.keys() & {key, *kept}:
        raise KiteboxesError(f"Two results would be named {name!r}. Set a `prefix`.")
    return kept | chosen
