"""The steps that Louvain and Leiden share, on one machine and in shards."""
