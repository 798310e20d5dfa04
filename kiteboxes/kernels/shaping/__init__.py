"""Kernels of the boxes that shape a graph."""
