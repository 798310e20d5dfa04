"""Placing edges or vertices on shards."""
