"""The capacity of a shard, and moving what a hashed placement puts beyond it to other shards."""

import math
from fractions import Fraction

import numpy as np
import polars as pl

from kiteboxes.runtime.compiled import Array


def capacity(items: int, shards: int, imbalance: float) -> int:
    """The most that a shard may hold. It is never less than an even split needs."""
    allowed = math.floor(Fraction(str(imbalance)) * items / shards)
    return min(items, max(allowed, -(-items // shards)))


def loads(shard: pl.Series, shards: int) -> Array:
    return np.bincount(shard.to_numpy(), minlength=shards)


def spill_over(wanted: pl.Series, before: Array, total: Array, most: int) -> pl.Series:
    """Each shard keeps the first `most` rows that want it. The rest fill the emptiest shards.

    `before` has the loads of all earlier partitions, and `total` those of all partitions.
    """
    shard = wanted.to_numpy(writable=True)
    moves = np.zeros(len(shard), bool)
    for full in np.flatnonzero(before + loads(wanted, len(total)) > most):
        moves[np.flatnonzero(shard == full)[max(0, most - before[full]) :]] = True
    moved_before = np.maximum(before - most, 0).sum()
    emptiest_first = np.argsort(total, kind="stable")
    room = np.cumsum(np.maximum(most - total, 0)[emptiest_first])
    turns = moved_before + np.arange(moves.sum())
    shard[moves] = emptiest_first[np.searchsorted(room, turns, side="right")]
    return pl.Series(shard)
