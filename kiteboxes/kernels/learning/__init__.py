"""Fitting models with scikit-learn, and applying them without it."""
