"""Boxes that choose what of a graph to draw. Only that part is ever fetched."""
