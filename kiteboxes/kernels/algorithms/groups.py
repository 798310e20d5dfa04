"""Labels that divide vertices into groups."""

from typing import Literal

import numpy as np

from kiteboxes.kernels.compiled import Array


def components(
    size: int, src: Array, dst: Array, connection: Literal["weak", "strong"] = "weak"
) -> Array:
    """Labels from 0 without gaps."""
    from scipy.sparse import csgraph, csr_array

    if not len(src):
        return np.arange(size)
    matrix = csr_array(
        (np.ones(len(src)), (src.astype(np.int32), dst.astype(np.int32))), (size,) * 2
    )
    labels: Array = csgraph.connected_components(matrix, connection=connection)[1].astype(np.int64)
    return labels


def by_falling_size(labels: Array) -> Array:
    """Renumbers from 0, the largest group first. Of equal ones, that with the first member."""
    _, first, dense, sizes = np.unique(labels, True, True, True)
    numbers: Array = np.argsort(np.lexsort((first, -sizes)))[dense]
    return numbers
