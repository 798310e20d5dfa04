"""The box that makes a graph of numbered vertices."""

from typing import Annotated

from kiteboxes.boxes.declare import Category, Range, box
from kiteboxes.operations.columnwise import ordinals
from kiteboxes.state import Graph


@box("Create vertices", Category.BUILD_GRAPH)
def create_vertices(*, size: Annotated[int, Range(0)] = 10) -> Graph:
    """Makes a graph without edges, whose vertices are numbered from 0 in the key `ordinal`.

    Args:
        size: The number of vertices.
    """
    ordinal = ordinals(size)
    return Graph(ordinal.rows, {"ordinal": ordinal}, key="ordinal")
