"""Maximal cliques by NetworKit (Eppstein and others, 2010), and communities of adjacent ones."""

import array
import signal
from typing import Any

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels import networkit_graph
from kiteboxes.kernels.algorithms.effort import require_patience
from kiteboxes.kernels.algorithms.forests import root_of
from kiteboxes.kernels.algorithms.network import Network, on_network
from kiteboxes.kernels.compiled import Array, compiled
from kiteboxes.kernels.edges import Edges
from kiteboxes.kernels.limits import require_memory
from kiteboxes.kernels.programs.adjacency import adjacency

CLIQUES_PER_CHECK = 100_000
BYTES_PER_LINK = 60
SECONDS_PER_OVERLAP = 3e-9


@on_network
def maximal_cliques(network: Network, least: int) -> dict[str, Any]:
    members, sizes = array.array("I"), array.array("I")
    refusals: list[KiteboxesError] = []

    def keep(clique: list[int]) -> None:
        if len(clique) < least:
            return
        members.extend(clique)
        sizes.append(len(clique))
        # Their number can be exponential, and is not known in advance.
        if len(sizes) % CLIQUES_PER_CHECK == 0:
            try:
                require_memory(len(members) * BYTES_PER_LINK, f"Listing {len(sizes):,} cliques")
            except KiteboxesError as refusal:
                # An exception in a callback deadlocks NetworKit. An interrupt makes it give up.
                refusals.append(refusal)
                signal.raise_signal(signal.SIGINT)

    try:
        if network.size:
            networkit_graph.load().clique.MaximalCliques(network.networkit(), callback=keep).run()
    except RuntimeError as error:
        raise refusals[0] if refusals else error from None
    return _in_order(np.asarray(members), np.repeat(np.arange(len(sizes)), np.asarray(sizes)))


def infocom_communities(links: Edges, threshold: float, run_anyway: bool) -> dict[str, Any]:
    """`links` go from vertices to their cliques."""
    members, cliques = links.src.astype(np.uint32), links.dst.astype(np.uint32)
    of_vertex = adjacency(members, cliques, np.empty(0), links.vertex_count)
    of_clique = adjacency(cliques, members, np.empty(0), links.target_count)
    seconds = np.square(np.diff(of_vertex.offsets), dtype=float).sum() / 2 * SECONDS_PER_OVERLAP
    require_patience(seconds, "Comparing the cliques", "Raise `min_cliques`", run_anyway)
    community = np.arange(links.target_count)
    _join_adjacent(*of_clique[:2], *of_vertex[:2], float(threshold), community)
    return _in_order(members, community[cliques])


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
    clique_offsets: Array,
    members: Array,
    vertex_offsets: Array,
    cliques: Array,
    threshold: float,
    parents: Array,
) -> None:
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
                parents[root_of(clique, parents)] = root_of(other, parents)
            shared[other] = 0
    for clique in range(len(parents)):
        parents[clique] = root_of(clique, parents)
