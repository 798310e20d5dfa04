"""One module for each table. It has either `CASES` to compare, or its own `run`."""
