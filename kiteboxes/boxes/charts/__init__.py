"""Boxes that draw charts. They summarize the rows first, so they are right at any size."""
