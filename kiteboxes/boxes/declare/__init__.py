"""All that a module of boxes needs to declare them."""

from kiteboxes.boxes.declare.catalogue import Category, box
from kiteboxes.boxes.declare.context import Context
from kiteboxes.boxes.declare.kinds import Choice, Code, File, Inputs, Kind, Range, Text
from kiteboxes.boxes.declare.pickers import (
    ANY,
    NUMERIC,
    TEXT,
    VECTOR,
    Column,
    EdgeAttribute,
    FilePath,
    GraphAttribute,
    Name,
    NumericEdgeAttribute,
    NumericVertexAttribute,
    Python,
    SegmentationName,
    Sql,
    TextVertexAttribute,
    Types,
    VectorVertexAttribute,
    VertexAttribute,
    column,
    edge_attribute,
    graph_attribute,
    segmentation,
    vertex_attribute,
)

__all__ = [
    "ANY", "NUMERIC", "TEXT", "VECTOR", "Category", "Choice", "Code", "Column", "Context",
    "EdgeAttribute", "File", "FilePath", "GraphAttribute", "Inputs", "Kind", "Name",
    "NumericEdgeAttribute", "NumericVertexAttribute", "Python", "Range", "SegmentationName", "Sql",
    "Text", "TextVertexAttribute", "Types", "VectorVertexAttribute", "VertexAttribute", "box",
    "column", "edge_attribute", "graph_attribute", "segmentation", "vertex_attribute",
]  # fmt: skip
