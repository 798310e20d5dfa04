"""Whole graphs to and from files and the objects of other libraries."""
