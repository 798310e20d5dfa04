"""Entities, the operations that make them, and their content-addressed ids. No data lives here."""

from kiteboxes.metagraph.entities import (
    ONE,
    Attribute,
    DType,
    EdgeBundle,
    Entity,
    Operation,
    Positions,
    Scalar,
    Table,
    VertexSet,
)
from kiteboxes.metagraph.operation import ancestry, operation

__all__ = [
    "ONE",
    "Attribute",
    "DType",
    "EdgeBundle",
    "Entity",
    "Operation",
    "Positions",
    "Scalar",
    "Table",
    "VertexSet",
    "ancestry",
    "operation",
]
