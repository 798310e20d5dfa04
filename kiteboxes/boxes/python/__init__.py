"""Boxes that run the user's Python code."""
