"""Reading and writing files, URLs and databases."""
