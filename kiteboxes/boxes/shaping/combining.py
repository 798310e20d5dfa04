"""Bringing attributes to one type."""

from kiteboxes.operations.unifying import in_one_type

__all__ = ["in_one_type"]
