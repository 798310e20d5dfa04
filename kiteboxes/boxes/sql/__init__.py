"""Boxes that take SQL queries and expressions."""
