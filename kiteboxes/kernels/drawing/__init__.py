"""Layouts and labels for pictures."""
