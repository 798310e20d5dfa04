"""Boxes that measure how alike two segmentations are."""

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, SegmentationName, box
from kiteboxes.boxes.shared.algorithm_input import RunAnyway
from kiteboxes.kernels.algorithms import segmentation_similarity
from kiteboxes.state import Graph, Segmentation, Table
from kiteboxes.state.segmentation import group_or_singleton


@box("Compare segmentations", Category.USE_SEGMENTATION, lynxkite=[])
def compare_segmentations(
    graph: Graph, *, first: SegmentationName, second: SegmentationName
) -> Table:
    """Measures how well two ways of dividing the vertices agree, such as communities and a truth.

    It gives each `metric` and its `value`, which is 1 where they are the same. The normalized
    mutual information is divided by the mean of the two entropies. Rand is the share of pairs of
    vertices that both put together or both apart, and adjusted Rand corrects that so that chance
    gives 0. Jaccard is the share that both put together, among the pairs that either does.

    Segments must not overlap, and a vertex in no segment counts as a segment of its own. With fewer
    than two vertices the values are undefined. Edges play no part. It takes nearly linear time on
    one machine.

    Args:
        first: One segmentation.
        second: The other. Their order does not matter.
    """
    advice = "Use Compare overlapping segmentations."
    sides = (Segmentation(graph, (name,)).only_segment(advice) for name in (first, second))
    op = ops.isolated(segmentation_similarity.compare_partitions, *map(group_or_singleton, sides))
    return op.table(segmentation_similarity.SCHEMA)


@box("Compare overlapping segmentations", Category.USE_SEGMENTATION, lynxkite=[])
def compare_overlapping_segmentations(
    graph: Graph,
    *,
    first: SegmentationName,
    second: SegmentationName,
    run_anyway: RunAnyway = False,
) -> Table:
    """Measures how well two segmentations agree when a vertex may be in several segments, or none.

    It gives each `metric` and its `value`, from 0 to 1 where they are the same. The mutual
    information is that of McDaid, Greene and Hurley, divided by the larger entropy. For `F1 of
    first`, each segment of `first` gets the F1 score of its best match in `second`, and these are
    averaged. `F1 of second` is the same the other way round.

    Empty segments and edges play no part. If either segmentation has no members, the values are
    undefined. It runs on one machine, and a vertex costs the product of its numbers of segments.

    Args:
        first: One segmentation.
        second: The other.
    """
    links = (graph.segmentations[name].parent_links for name in (first, second))
    op = ops.isolated(segmentation_similarity.compare_covers, *links, run_anyway)
    return op.table(segmentation_similarity.SCHEMA)
