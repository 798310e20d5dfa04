"""The parameter form of a box, and its controls."""
