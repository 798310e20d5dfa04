"""Overlapping communities, made of maximal cliques that share many vertices, as in LynxKite.

It takes a step for every two cliques that share a vertex.
"""

from typing import Any

import numpy as np
import polars as pl

from kiteboxes.kernels.graph.adjacency import Adjacency, adjacency
from kiteboxes.kernels.graph.network import Edges
from kiteboxes.kernels.graph.union_find import flatten, unite
from kiteboxes.kernels.graph.work_estimates import require_patience
from kiteboxes.runtime.compiled import Array, compiled

SECONDS_PER_OVERLAP = 3e-9


def infocom_communities(links: Edges, threshold: float, run_anyway: bool) -> dict[str, Any]:
    """`links` go from vertices to their cliques."""
    of_vertex = adjacency(links.src, links.dst, links.vertex_count)
    of_clique = adjacency(links.dst, links.src, links.target_count)
    seconds = np.square(np.diff(of_vertex.offsets), dtype=float).sum() / 2 * SECONDS_PER_OVERLAP
    require_patience(seconds, "Comparing the cliques", "Raise `min_cliques`", run_anyway)
    community = np.arange(links.target_count)
    _join_adjacent(of_clique, of_vertex, float(threshold), community)
    return _in_order(links.src, community[links.dst])


def _in_order(members: Array, labels: Array) -> dict[str, Any]:
    """Segments by falling size, and equal ones by their members."""
    segments = (
        pl.DataFrame({"member": members, "label": labels})
        .group_by("label")
        .agg(pl.col("member").unique().sort())
        .sort(pl.col("member").list.len(), "member", descending=[True, False])
        .with_row_index("segment")
    )
    links = segments.explode("member")
    return {"segments": len(segments), "member": links["member"], "segment": links["segment"]}


@compiled
def _join_adjacent(
    of_clique: Adjacency, of_vertex: Adjacency, threshold: float, parents: Array
) -> None:
    clique_offsets, members, _ = of_clique
    vertex_offsets, cliques, _ = of_vertex
    shared, met = np.zeros(len(parents), np.int32), np.empty(len(parents), np.int64)
    for clique in range(len(parents)):
        count = 0
        for v in members[clique_offsets[clique] : clique_offsets[clique + 1]]:
            for other in cliques[vertex_offsets[v] : vertex_offsets[v + 1]]:
                if other >= clique:
                    break
                met[count] = other
                count += shared[other] == 0
                shared[other] += 1
        a = clique_offsets[clique + 1] - clique_offsets[clique]
        for other in met[:count]:
            b = clique_offsets[other + 1] - clique_offsets[other]
            if shared[other] >= threshold * (a + b) * (a * a + b * b) / (4 * a * b):
                unite(parents, clique, other)
            shared[other] = 0
    flatten(parents)
