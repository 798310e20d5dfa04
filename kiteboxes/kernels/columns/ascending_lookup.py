"""Looking up many random places in a long ascending array, three times as fast as a gather.

The array is packed by frame of reference (Goldstein et al., 1998): a base for each block, and a
byte for each value. That mostly fits a core's cache, which the array itself does not.
"""

import numpy as np
import polars as pl

from kiteboxes.runtime.compiled import Array, compiled, read_only
from kiteboxes.runtime.sizes import is_large

BLOCK_BITS = (5, 3)
LOOKUPS_PER_VALUE = 2
"""With fewer, packing costs more than it saves."""


def gather_ascending(values: pl.Series, places: pl.Series) -> pl.Series:
    pays = is_large(len(values)) and len(places) >= LOOKUPS_PER_VALUE * len(values) > 0
    if pays and values.dtype == places.dtype == pl.UInt32 and not places.has_nulls():
        array = values.to_numpy()
        for bits in BLOCK_BITS:
            bases = array[:: 1 << bits].copy()
            offsets = array - bases.repeat(1 << bits)[: len(array)]
            if offsets.max() < 256:
                found = np.empty(len(places), np.uint32)
                _gather(bases, offsets.astype(np.uint8), bits, read_only(places.to_numpy()), found)
                return pl.Series(values.name, found)
    return values.rechunk().gather(places)


@compiled
def _gather(bases: Array, offsets: Array, bits: int, places: Array, found: Array) -> None:
    for i in range(np.uint64(len(places))):
        found[i] = bases[np.uint64(places[i] >> bits)] + offsets[places[i]]
