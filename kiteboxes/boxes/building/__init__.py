"""The category Build graph."""
