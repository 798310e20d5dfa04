"""Dividing vertices into groups, and numbering those in a stated order."""

from typing import Any

import numpy as np
import polars as pl

from kiteboxes.runtime.compiled import Array, compiled, in_threads, read_only


def components(size: int, src: Array, dst: Array) -> Array:
    """Weakly connected, numbered from 0 in the order of their first vertices."""
    roots, _ = joined_in_turn(size, src, dst)
    labels: Array = (np.cumsum(roots == np.arange(size)) - 1)[roots]
    return labels


def joined_in_turn(size: int, src: Array, dst: Array) -> tuple[Array, Array]:
    """The first vertex of each vertex's component, and whether each edge joined two parts."""
    roots, joins = np.arange(size), np.empty(len(src), np.bool_)
    src, dst = (read_only(np.asarray(end, np.uint32)) for end in (src, dst))
    _join_in_turn(src, dst, roots, joins)
    return roots, joins


def strong_components(size: int, src: Array, dst: Array) -> Array:
    """Labels from 0 without gaps."""
    from scipy.sparse import csgraph, csr_array

    if not len(src):
        return np.arange(size)
    matrix = csr_array(
        (np.ones(len(src)), (src.astype(np.int32), dst.astype(np.int32))), (size,) * 2
    )
    labels: Array = csgraph.connected_components(matrix, connection="strong")[1].astype(np.int64)
    return labels


def by_falling_size(labels: Array) -> Array:
    """Renumbers from 0, the largest group first. Of equal ones, that with the first member."""
    sizes = np.bincount(labels)
    numbers = np.empty(len(sizes), np.int64)
    numbers[np.lexsort((first_members(labels), -sizes))] = np.arange(len(sizes))
    renumbered: Array = numbers[labels]
    return renumbered


def first_members(labels: Array) -> Array:
    """For each label, where it first occurs."""
    first = np.full(labels.max(initial=-1) + 1, len(labels))
    np.minimum.at(first, labels, np.arange(len(labels)))
    return first


def as_segments(tables: list[Array], size: int) -> dict[str, Any]:
    """A segment for each ascending row of vertices below `size`, in order within each table."""
    rows = in_threads(lambda table: _in_order(table, size), tables)
    lengths = np.repeat([t.shape[1] for t in tables], [len(t) for t in tables] or 0).astype(
        np.int64
    )
    numbers = np.arange(len(lengths), dtype=np.uint32 if len(lengths) < 2**32 else np.int64)
    return {
        "segments": len(lengths),
        "member": np.concatenate([np.empty(0, np.uint32), *(table.ravel() for table in rows)]),
        "segment": np.repeat(numbers, lengths),
    }


def _in_order(table: Array, size: int) -> Array:
    """Sorts the rows by keys that hold as many members as fit."""
    bits = max(1, size.bit_length())
    keys = np.zeros((-(-table.shape[1] // (64 // bits)), len(table)), np.uint64)
    for i, column in enumerate(table.T):
        key = keys[i // (64 // bits)]
        key <<= bits
        key |= column
    frame = pl.DataFrame({str(i): key for i, key in enumerate(keys)})
    order = frame.select(pl.arg_sort_by(frame.columns)).to_series()
    return table.take(order.to_numpy(), axis=0)


@compiled
def root_of(item: int, parents: Array) -> int:
    """Union-find with path halving."""
    while parents[item] != item:
        parents[item] = parents[parents[item]]
        item = parents[item]
    return item


@compiled
def _join_in_turn(src: Array, dst: Array, parents: Array, joins: Array) -> None:
    for e in range(len(src)):
        a, b = root_of(parents[src[e]], parents), root_of(parents[dst[e]], parents)
        joins[e] = a != b
        parents[max(a, b)] = min(a, b)
    for v in range(len(parents)):
        parents[v] = parents[parents[v]]
