"""Numbering groups of vertices in the order that the boxes promise for their segments."""

import itertools
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import polars as pl

from kiteboxes.runtime.compiled import Array
from kiteboxes.runtime.threads import in_threads


def by_falling_size(labels: Array) -> Array:
    """Renumbers the groups from 0 by falling size, and equal ones by their first member."""
    sizes = np.bincount(labels)
    numbers = np.empty(len(sizes), np.int64)
    numbers[np.lexsort((first_members(labels), -sizes))] = np.arange(len(sizes))
    return numbers.take(labels)


def without_gaps(labels: Array) -> Array:
    """Renumbers the groups from 0, keeping their order. All labels are below `len(labels)`."""
    used = np.zeros(len(labels), np.bool_)
    used[labels] = True
    return (np.cumsum(used) - 1).take(labels)


def first_members(labels: Array) -> Array:
    """For each label, where it first occurs."""
    first = np.full(labels.max(initial=-1) + 1, len(labels))
    np.minimum.at(first, labels, np.arange(len(labels)))
    return first


def as_segments(tables: list[Array], size: int) -> dict[str, Any]:
    """Makes a segment of each row of the tables, and sorts those of each table by their members.

    A row has vertices below `size`, in ascending order.
    """
    rows = in_threads(lambda table: _in_order(table, size), tables)
    counts, widths = np.array([table.shape for table in tables], np.int64).reshape(-1, 2).T
    lengths = np.repeat(widths, counts)
    numbers = np.arange(len(lengths), dtype=np.uint32 if len(lengths) < 2**32 else np.int64)
    return {
        "segments": len(lengths),
        "member": np.concatenate([np.empty(0, np.uint32), *(table.ravel() for table in rows)]),
        "segment": np.repeat(numbers, lengths),
    }


def flattened(lists: Sequence[Collection[int]]) -> tuple[Array, Array]:
    """For each item, the number of its list, and the item. Polars is slow to read nested lists."""
    lengths = np.fromiter(map(len, lists), np.int64)
    items = np.fromiter(itertools.chain.from_iterable(lists), np.int64)
    return np.repeat(np.arange(len(lists)), lengths), items


def from_memberships(segment: Array, member: Array) -> dict[str, Any]:
    """Like `as_segments`, for segments of any sizes. The largest come first, and none repeats."""
    members = pl.col("member")
    frame = pl.DataFrame({"segment": segment, "member": member.astype(np.uint32)})
    distinct = frame.group_by("segment").agg(members).select(members.list.sort()).unique()
    ordered = distinct.sort(members.list.len(), members, descending=[True, False])
    links = ordered.with_row_index("segment").explode("member")
    return {"segments": ordered.height, **links.to_dict()}


def _in_order(table: Array, size: int) -> Array:
    """Sorts the rows. Several members are packed into each 64-bit sort key."""
    bits = max(1, size.bit_length())
    keys = np.zeros((-(-table.shape[1] // (64 // bits)), len(table)), np.uint64)
    for i, column in enumerate(table.T):
        key = keys[i // (64 // bits)]
        key <<= bits
        key |= column
    frame = pl.DataFrame({str(i): key for i, key in enumerate(keys)})
    order = frame.select(pl.arg_sort_by(frame.columns)).to_series()
    return table.take(order.to_numpy(), axis=0)
