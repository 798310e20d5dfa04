"""The operations that write files and databases."""
