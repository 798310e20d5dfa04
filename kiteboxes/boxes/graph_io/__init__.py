"""Boxes that bring a whole graph in, or write one out."""
