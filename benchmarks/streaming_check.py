"""Checks PageRank and components against the files, one at a time, with none of kiteboxes' code.

It undoes `data.sparse_ids`, so that an id is an index into plain arrays.
"""

import glob

import numba
import numpy as np
import polars as pl

from benchmarks.data import ID_FACTOR, ID_MODULUS

DAMPING = 0.85
_HIGH, _LOW = divmod(pow(ID_FACTOR, -1, ID_MODULUS), 1 << 17)


def check(files: str, answers: pl.DataFrame) -> float:
    """Returns the largest relative error in PageRank's equation, and asserts all the rest."""
    assert (answers["id"].diff().drop_nulls() > 0).all(), "The ids are not distinct and in order."
    ids, ranks = _dense(answers["id"].to_numpy()), answers["page_rank"].to_numpy()
    size, paths = ids.max() + 1, sorted(glob.glob(files))
    degrees = np.zeros(size, np.uint32)
    for path in paths:
        _count(_ends(path, "src"), degrees)
    labels, shares = np.full(size, -1, np.int32), np.zeros(size)
    labels[ids], degrees = answers["connected_components"].to_numpy(), degrees[ids]
    shares[ids] = ranks / degrees.clip(1)
    sums, parents = np.zeros(size), np.arange(size, dtype=np.int32)
    merges = sum(
        _follow(_ends(path, "src"), _ends(path, "dst"), labels, shares, sums, parents)
        for path in paths
    )
    assert ((degrees > 0) | (sums[ids] > 0)).all(), "A vertex is at no edge."
    # No edge joins two components, so if their number is right, each is connected too.
    assert len(ids) - merges == answers["connected_components"].n_unique()
    expected = 1 - DAMPING + DAMPING * (sums[ids] + ranks[degrees == 0].sum() / len(ids))
    return float(np.abs(expected / ranks - 1).max())


def _ends(path: str, name: str) -> np.ndarray:
    return _dense(pl.read_parquet(path, columns=[name]).to_series().to_numpy())


@numba.njit
def _dense(ids):
    return ((ids * _HIGH % ID_MODULUS << 17) + ids * _LOW) % ID_MODULUS


@numba.njit(boundscheck=True)
def _count(src, degrees):
    for u in src:
        degrees[u] += 1


@numba.njit(boundscheck=True)
def _follow(src, dst, labels, shares, sums, parents):
    """Returns how many of the edges joined two trees of a plain union-find."""
    for e in range(len(src)):
        assert labels[src[e]] == labels[dst[e]] >= 0, "An edge leaves its component."
        sums[dst[e]] += shares[src[e]]
    merges = 0
    for e in range(len(src)):
        a, b = _root(parents, src[e]), _root(parents, dst[e])
        if a != b:
            parents[max(a, b)] = min(a, b)
            merges += 1
    return merges


@numba.njit
def _root(parents, member):
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = parents[member]
    return member
