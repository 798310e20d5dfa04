"""Single-machine graph algorithms. Each gets a whole graph and returns whole columns."""
