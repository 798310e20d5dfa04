"""What peers have in common: from a table of edges with any ids to each library's graph.

Libraries are imported where they are needed, because some races count the imports.
"""

import itertools
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import polars as pl

DAMPING = 0.85
SETTLED = 1e-10 * (1 - DAMPING)
"""Our PageRank stops when no rank changes by more than this share."""
SRC, DST = pl.col("src"), pl.col("dst")


def number(edges: pl.LazyFrame, sort_ids: bool = True) -> tuple[int, pl.LazyFrame]:
    """The number of vertices, and the edges between their positions, in any order.

    Vertices are in the order of their ids, as ours are, or else of their first appearance.
    """
    ids = pl.concat([edges.select(id=SRC), edges.select(id=DST)])
    ids = ids.unique().sort("id") if sort_ids else ids.unique(maintain_order=True)
    positions = ids.collect().with_row_index()
    for end in ("src", "dst"):
        edges = edges.join(positions.lazy(), left_on=end, right_on="id")
        edges = edges.drop(end).rename({"index": end})
    return positions.height, edges


def sort(edges: pl.LazyFrame, merged: bool = False, weighted: bool = False) -> pl.DataFrame:
    """Sorts numbered edges. Every library then builds its graph faster, and CSR needs no more.

    With `merged`, only the heaviest of parallel edges stays.
    """
    key = pl.col("key")
    keys = edges.select(*["weight"] * weighted, key=SRC.cast(pl.UInt64) * 2**32 + DST)
    if merged and weighted:
        keys = keys.group_by(key).max()
    keys = keys.sort(key).collect().lazy()
    if merged and not weighted:
        keys = keys.filter(key.ne_missing(key.shift()))
    src, dst = (key // 2**32).cast(pl.Int32), (key & (2**32 - 1)).cast(pl.Int32)
    return keys.select(src.alias("src"), dst.alias("dst"), *["weight"] * weighted).collect()


def ends(edges: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    return edges["src"].to_numpy(), edges["dst"].to_numpy()


def to_scipy(size: int, edges: pl.DataFrame, directed: bool = True) -> Any:
    """The CSR matrix of sorted edges. Parallel edges stay separate entries."""
    from scipy.sparse import csr_array

    src, dst = edges["src"].to_numpy(), edges["dst"].to_numpy(writable=True)
    values = edges["weight"].to_numpy(writable=True) if "weight" in edges else np.ones(len(src))
    starts = np.searchsorted(src, np.arange(size + 1, dtype=np.int32)).astype(np.int32)
    matrix = csr_array((values, dst, starts), (size, size))
    return matrix if directed else matrix + matrix.T


def to_networkit(size: int, edges: pl.DataFrame, directed: bool, indexed: bool = False) -> Any:
    """With `indexed`, the edges' ids are their row numbers."""
    import networkit

    # It crashes on anything but contiguous 64-bit arrays.
    coo, weighted = tuple(end.astype(np.int64) for end in ends(edges)), "weight" in edges
    if weighted:
        coo = edges["weight"].to_numpy(writable=True), coo
    return networkit.GraphFromCoo(coo, size, weighted, directed, indexed)


def to_igraph(size: int, edges: pl.DataFrame, directed: bool) -> Any:
    import igraph

    graph = igraph.Graph(size, _tuples(edges[["src", "dst"]]), directed=directed)
    if "weight" in edges:
        graph.es["weight"] = edges["weight"].to_list()
    return graph


def to_rustworkx(size: int, edges: pl.DataFrame, directed: bool) -> Any:
    import rustworkx

    kind = rustworkx.PyDiGraph if directed else rustworkx.PyGraph
    graph = kind(node_count_hint=size, edge_count_hint=edges.height)
    graph.add_nodes_from(range(size))
    add = graph.extend_from_weighted_edge_list if "weight" in edges else graph.extend_from_edge_list
    add(_tuples(edges))
    return graph


def _tuples(frame: pl.DataFrame) -> zip:
    """igraph and rustworkx read this faster than an array or `frame.rows()`."""
    return zip(*(column.to_list() for column in frame), strict=True)


def networkit_edges(graph: Any) -> np.ndarray:
    """The sources and the destinations. NetworKit has no call that gives them as arrays."""
    flat = itertools.chain.from_iterable(graph.iterEdges())
    return np.fromiter(flat, np.uint32, 2 * graph.numberOfEdges()).reshape(-1, 2).T


def scipy_pagerank(
    size: int, edges: pl.LazyFrame, rounds: int | None = None, restart: int | None = None
) -> np.ndarray:
    """Power iteration on numbered edges, with a block of the matrix's rows for each core.

    Without `rounds`, it stops by our rule. With `restart`, the walk restarts only at that vertex.
    """
    incoming = to_scipy(size, sort(edges.select(src=DST, dst=SRC)))
    passed = DAMPING / np.bincount(incoming.indices, minlength=size).clip(1)
    cuts = np.searchsorted(incoming.indptr, np.linspace(0, incoming.nnz, os.cpu_count() + 1))
    blocks = [incoming[low:high] for low, high in itertools.pairwise([*cuts[:-1], size])]
    home = slice(None) if restart is None else slice(restart, restart + 1)
    ranks = np.zeros(size)
    ranks[home] = size / len(ranks[home])
    most_rounds = int(np.ceil(np.log(1e-11 / (2 * size + 1)) / np.log(DAMPING)))
    with ThreadPoolExecutor(len(blocks)) as pool:
        for _ in range(rounds or most_rounds):
            before, shares = ranks, itertools.repeat(ranks * passed)
            ranks = np.concatenate(list(pool.map(type(incoming).dot, blocks, shares)))
            ranks[home] += (size - ranks.sum()) / len(ranks[home])
            if not rounds and (np.abs(ranks - before) <= SETTLED * ranks).all():
                break
    return ranks


def scipy_hops(matrix: Any, source: int) -> np.ndarray:
    """Hop counts by breadth-first search, which needs no heap. SciPy gives only its tree."""
    from scipy.sparse import csgraph

    order, parents = csgraph.breadth_first_order(matrix, source)
    # The children of the first k vertices in the order come right after the source.
    children = np.cumsum(np.bincount(parents[order[1:]], minlength=len(parents))[order])
    level_ends = [1]
    while level_ends[-1] < len(order):
        level_ends.append(1 + children[level_ends[-1] - 1])
    hops = np.full(len(parents), np.inf)
    hops[order] = np.repeat(np.arange(len(level_ends)), np.diff(level_ends, prepend=0))
    return hops


def networkit_pagerank(graph: Any, rounds: int | None = None) -> np.ndarray:
    import networkit

    centrality, tolerance = networkit.centrality, 0 if rounds else 1e-10
    sinks = centrality.SinkHandling.DistributeSinks
    method = centrality.PageRank(graph, DAMPING, tolerance, distributeSinks=sinks)
    method.norm = centrality.Norm.L1_NORM
    if rounds:
        method.maxIterations = rounds
    return np.array(method.run().scores()) * graph.numberOfNodes()
