"""The category Graph computation."""
