"""Linear algebra on a value for each vertex, whole or in shards."""
