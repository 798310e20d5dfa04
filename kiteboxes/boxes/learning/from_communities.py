"""The box that guesses an attribute from the communities of each vertex."""

from typing import Annotated, Literal

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Category, NumericVertexAttribute, Range, SegmentationName, box
from kiteboxes.operations import aggregators
from kiteboxes.state import Graph


@box(
    "Predict from communities",
    Category.MACHINE_LEARNING,
    lynxkite=["built-ins/Predict from communities"],
)
def predict_from_communities(
    graph: Graph,
    *,
    attribute: NumericVertexAttribute,
    segmentation: SegmentationName,
    metric: Literal["average", "median", "min", "max", "most_common", "sum", "first"] = "average",
    minimal_samples: Annotated[int, Range(low=0)] = 3,
) -> Graph:
    """Predicts a numeric attribute from the most uniform segment that each vertex is in.

    The most uniform segment is the one whose known values have the smallest standard deviation. The
    vertex's own value counts too, and in a tie the segment that is linked first wins. The result is
    the vertex attribute `<attribute>_prediction`. It is undefined where no segment has enough known
    values. The segmentation stays as it is. It runs partitioned.

    Args:
        attribute: The vertex attribute to predict, known for some vertices.
        segmentation: The communities. They may overlap.
        metric: How the segment's known values are combined into the prediction.
        minimal_samples: The fewest known values that a segment must have.
    """
    links = graph.segmentations[segmentation].parent_links
    known = ops.take(graph.vertex_attributes[attribute], links.src)
    spread = ops.derive(
        pl.when(pl.col("samples") >= minimal_samples).then("deviation"),
        links.target,
        samples=aggregators.count(links.dst, known),
        deviation=aggregators.std_deviation(links.dst, known),
    )
    guess = aggregators.UNWEIGHTED[metric].plan(links.dst, known)
    prediction = aggregators.WEIGHTED["by_min_weight"].plan(
        links.src, ops.take(guess, links.dst), ops.take(spread, links.dst)
    )
    return graph.with_vertex_attributes({f"{attribute}_prediction": prediction})
