"""One module per table of the benchmark pages in docs."""
