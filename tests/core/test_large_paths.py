"""The kernels that take over on large inputs, made to run on small ones."""

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kiteboxes.kernels.columns import array_aggregation
from kiteboxes.kernels.columns.parts import TARGET
from kiteboxes.runtime import sizes


@given(st.lists(st.tuples(st.integers(0, 4), st.text(max_size=20)), min_size=1))
def test_gathering_vectors(pairs):
    rows = pl.DataFrame(pairs, {TARGET: pl.UInt32, "x": pl.String}, orient="row")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(sizes.VARIABLE, "0")
        found = array_aggregation.vector(rows, 5)
    assert found.to_list() == [[x for at, x in pairs if at == group] or None for group in range(5)]
