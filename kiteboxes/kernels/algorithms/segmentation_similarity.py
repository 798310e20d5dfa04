"""How alike two segmentations of the same vertices are, by NetworKit, in nearly linear time.

The adjusted Rand index is by Hubert and Arabie (1985), and the mutual information of overlapping
segments by McDaid, Greene and Hurley (2011).
"""

from typing import Any

import numpy as np
import polars as pl

from kiteboxes.kernels.graph import networkit_bridge
from kiteboxes.kernels.graph.network import Edges
from kiteboxes.kernels.graph.networkit_results import for_each
from kiteboxes.kernels.graph.work_estimates import require_patience
from kiteboxes.runtime.compiled import Array

SCHEMA = pl.Schema({"metric": pl.String, "value": pl.Float64})
OF_PARTITIONS = ["normalized mutual information", "adjusted Rand", "Rand", "Jaccard"]
OF_COVERS = ["overlapping normalized mutual information", "F1 of first", "F1 of second"]
SECONDS_PER_SHARED_MEMBER = 1e-7


def compare_partitions(first: pl.Series, second: pl.Series) -> pl.DataFrame:
    """Each has a segment for every vertex."""
    size = len(first)
    if size < 2:
        return _table(OF_PARTITIONS, [None] * 4)
    # NetworKit's adjusted Rand index overflows from about 100,000 vertices, and Python's does not.
    a, b, both = _pairs_together(first), _pairs_together(second), _pairs_together(first, second)
    pairs = size * (size - 1) // 2
    if a == b == both:
        return _table(OF_PARTITIONS, [1.0] * 4)
    adjusted = 2 * (both * pairs - a * b) / ((a + b) * pairs - 2 * a * b)
    information = 0.0
    if pairs not in (a, b):  # NetworKit would print a warning about a single segment.
        networkit = networkit_bridge.load()
        sides = (networkit.Partition(size, side.to_list()) for side in (first, second))
        distance = networkit.community.NMIDistance().getDissimilarity(networkit.Graph(size), *sides)
        information = 1 - distance
    rand, jaccard = 1 - (a + b - 2 * both) / pairs, both / (a + b - both)
    return _table(OF_PARTITIONS, [information, adjusted, rand, jaccard])


def _pairs_together(*sides: pl.Series) -> int:
    frame = pl.DataFrame({str(i): side for i, side in enumerate(sides)})
    sizes = frame.group_by(frame.columns).len()["len"].cast(pl.Int64)
    return int((sizes * (sizes - 1) // 2).sum())


def compare_covers(first: Edges, second: Edges, run_anyway: bool) -> pl.DataFrame:
    """Each has the links from the vertices to their segments."""
    if not (len(first.src) and len(second.src)):
        return _table(OF_COVERS, [None] * 3)
    size = first.vertex_count
    counts = [np.bincount(links.src, minlength=size) for links in (first, second)]
    shared = float(np.dot(*counts))
    instead = "Filter out some of the segments"
    require_patience(shared * SECONDS_PER_SHARED_MEMBER, "The comparison", instead, run_anyway)
    with networkit_bridge.repeatable(0) as networkit:
        graph, measures = networkit.Graph(size), networkit.community
        a, b = (_cover(size, links.src, links.dst) for links in (first, second))
        information = 1 - measures.OverlappingNMIDistance().getDissimilarity(graph, a, b)
        matches = [measures.CoverF1Similarity(graph, *sides).run() for sides in [(a, b), (b, a)]]
    return _table(OF_COVERS, [information, *(each.getUnweightedAverage() for each in matches)])


def _cover(size: int, members: Array, segments: Array) -> Any:
    used, numbers = np.unique(segments, return_inverse=True)
    cover = networkit_bridge.load().Cover(size)
    cover.setUpperBound(len(used))
    for_each(cover.addToSubset, numbers, members, dtype=object)
    return cover


def _table(metrics: list[str], values: list[Any]) -> pl.DataFrame:
    return pl.DataFrame([metrics, values], SCHEMA, orient="col")
