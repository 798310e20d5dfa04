"""Boxes and wires: edits and undo, planning, files, and the Python handles."""

from kiteboxes.workspace.handle import Handle
from kiteboxes.workspace.workspace import Workspace

__all__ = ["Handle", "Workspace"]
