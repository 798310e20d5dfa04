"""Arithmetic on long vectors, on all cores and in one fixed order.

BLAS sums in an order that depends on its threads, and they keep spinning through the next gather.
"""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from kiteboxes.runtime.compiled import Array
from kiteboxes.runtime.sizes import is_large
from kiteboxes.runtime.threads import in_threads

T = TypeVar("T")

CHUNK = 1 << 15


def in_chunks(function: Callable[[slice], T], length: int) -> list[T]:
    """There is at least one chunk, and they do not depend on the number of threads."""
    chunks = [slice(start, start + CHUNK) for start in range(0, max(length, 1), CHUNK)]
    return in_threads(function, chunks) if is_large(length) else list(map(function, chunks))


def inner_products(rows: Array, others: Array) -> Array:
    """The product of each row with the vector `others`, or with each of its rows."""

    def of_chunk(chunk: slice) -> Array:
        left, right = (np.asarray(each[..., chunk], np.float64) for each in (rows, others))
        products: Array = np.einsum("ik,...k->i...", left, right)
        return products

    return np.asarray(sum(in_chunks(of_chunk, rows.shape[1])))


def combined(factors: Array, rows: Array, base: Array | None = None) -> Array:
    """The sum of the rows times their factors, and `base`. Each row of `factors` gives a sum."""
    result = np.empty((*factors.shape[:-1], rows.shape[1]))

    def of_chunk(chunk: slice) -> None:
        own = np.asarray(rows[:, chunk], np.float64)
        np.einsum("...i,ik->...k", factors, own, out=result[..., chunk])
        if base is not None:
            result[..., chunk] += base[chunk]

    in_chunks(of_chunk, rows.shape[1])
    return result


def appendable(rows: Array) -> Array:
    """Rows that a task may write the next row of. Those that came from another worker are copied.

    That does not break a task that is run again, since it reads only earlier rows.
    """
    return rows if rows.flags.writeable else rows.copy()
