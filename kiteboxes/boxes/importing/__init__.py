"""The category Import."""
