"""Boxes for graph algorithms that need the whole graph on one machine."""
