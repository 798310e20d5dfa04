"""What graph algorithms share: their input, the adjacency, and the bridge to NetworKit."""
