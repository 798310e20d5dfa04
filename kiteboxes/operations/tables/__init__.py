"""The operations that read and write tables."""
