"""Boxes that shape a graph: its vertices, its edges, their attributes and their names."""
