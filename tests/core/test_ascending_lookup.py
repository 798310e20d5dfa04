import numpy as np
import polars as pl
import pytest

from kiteboxes.kernels.columns.ascending_lookup import gather_ascending
from kiteboxes.runtime import sizes


@pytest.mark.parametrize("widest_gap", [1, 9, 30, 2000])
def test_it_gives_what_a_gather_gives_however_far_apart_the_values_are(widest_gap, monkeypatch):
    monkeypatch.setenv(sizes.VARIABLE, "0")
    random = np.random.default_rng(0)
    values = (2**32 - 1 - random.integers(widest_gap, size=101).cumsum()[::-1]).astype(np.uint32)
    places = random.integers(len(values), size=1000, dtype=np.uint32)
    found = gather_ascending(pl.Series(values), pl.Series(places))
    assert found.to_list() == values[places].tolist()
