"""Planning joins and filters on attributes, after a query language has resolved its names."""
