"""The category Export."""
