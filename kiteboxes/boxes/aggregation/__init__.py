"""Boxes that aggregate attributes: over neighbors, segments, duplicates or everything."""
