"""Sfigality, as NetworKit defines it: the share of a vertex's neighbors that have a higher degree.

It takes O(edges).
"""

import numpy as np
import polars as pl

from kiteboxes.kernels.graph.network import Network


def sfigality(network: Network) -> pl.Series:
    arcs = network.arcs
    degrees = np.bincount(arcs.src, minlength=network.size)
    outdone = np.bincount(arcs.src[degrees[arcs.dst] > degrees[arcs.src]], minlength=network.size)
    return (pl.Series(outdone) / pl.Series(degrees)).fill_nan(None)
