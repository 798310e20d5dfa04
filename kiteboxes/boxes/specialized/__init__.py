"""Steiner trees, dispersion, fingerprinting, hyperbolic geometry and geography."""
