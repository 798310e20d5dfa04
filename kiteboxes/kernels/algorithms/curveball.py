"""Random graphs with given degrees, by NetworKit's global Curveball (Carstens and others, 2018).

In a round, all vertices pair up and trade some of their neighbors, in linear time.
"""

from typing import Any

import numpy as np
import polars as pl

from kiteboxes.kernels.graph import networkit_bridge
from kiteboxes.kernels.graph.network import Edges, Network, Rules
from kiteboxes.kernels.graph.work_estimates import require_patience
from kiteboxes.runtime.compiled import Array

SECONDS_PER_EDGE = 1e-7


def curveball(
    edges: Edges,
    directed: bool,
    vertex_types: pl.Series | None,
    edge_types: pl.Series | None,
    rounds: int,
    seed: int,
    run_anyway: bool,
) -> dict[str, Any]:
    """Gives new edges, each with an old one of the same type, and which old ones are `extra`."""
    size = edges.vertex_count
    seconds = rounds * (size + len(edges.src)) * SECONDS_PER_EDGE
    require_patience(seconds, "Trading the edges", "Lower `rounds`", run_anyway)
    typed = _typed(edges, directed, vertex_types, edge_types)
    made = [pl.DataFrame(schema=dict.fromkeys(["src", "dst", "like"], pl.UInt32))]
    kinds = typed.partition_by("type", "src_type", "dst_type", maintain_order=True)
    extra = np.ones(len(typed), np.bool_)
    with networkit_bridge.repeatable(seed) as networkit:
        for kind in kinds:
            # Between two types, a direction keeps each end among the vertices of its type.
            rules = Rules(directed or kind["src_type"][0] != kind["dst_type"][0])
            network = Network(
                Edges(kind["src"].to_numpy(), kind["dst"].to_numpy(), size, size), None, rules
            )
            extra[kind["row"]] = _is_extra(kind, network)
            src, dst = network.pairs.src, network.pairs.dst
            if len(src) > 1:
                graph = networkit_bridge.graph_of(network)
                trades = networkit.randomization.GlobalCurveball(graph, rounds, False, True).run()
                src, dst = networkit_bridge.ends_of(trades.getGraph())
            like = np.full(len(src), kind["row"][0])
            made.append(pl.DataFrame({"src": src, "dst": dst, "like": like}).cast(pl.UInt32))
    return {"edges": pl.concat(made), "extra": extra}


def _is_extra(kind: pl.DataFrame, network: Network) -> Array:
    """Loops, and all but the first of parallel edges."""
    if len(network.pairs) == len(kind):
        return np.zeros(len(kind), np.bool_)
    pair = network.pair_of_edge()
    return (pair.is_null() | ~pair.is_first_distinct()).to_numpy()


def _typed(
    edges: Edges, directed: bool, vertex_types: pl.Series | None, edge_types: pl.Series | None
) -> pl.DataFrame:
    """An undirected edge between two types leads from the earlier type."""
    frame = pl.DataFrame({"src": edges.src, "dst": edges.dst}).with_row_index("row")
    frame = frame.with_columns(type=0 if edge_types is None else edge_types, src_type=0, dst_type=0)
    if vertex_types is None:
        return frame
    numbers = vertex_types.rank("dense").fill_null(0)
    frame = frame.with_columns(src_type=numbers[edges.src], dst_type=numbers[edges.dst])
    turned = (pl.col("src_type") > pl.col("dst_type")) & (not directed)
    others = {"src": "dst", "dst": "src", "src_type": "dst_type", "dst_type": "src_type"}
    return frame.with_columns(
        pl.when(turned).then(other).otherwise(own).alias(own) for own, other in others.items()
    )
