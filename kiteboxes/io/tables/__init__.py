"""Reading and writing tables in files and databases."""
