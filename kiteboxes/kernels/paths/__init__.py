"""Algorithms about pairs of vertices: routes, flows, matchings and similarity."""
