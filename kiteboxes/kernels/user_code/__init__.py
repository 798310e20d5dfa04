"""Running the Python code of users."""
