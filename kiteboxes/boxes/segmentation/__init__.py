"""Boxes that build, use and measure segmentations."""
