"""Numbering, sorting, joining and aggregating columns."""
