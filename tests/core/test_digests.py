import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing.parametric import dataframes

from kiteboxes.kernels.columns.digests import frame_digest


@given(dataframes(excluded_dtypes=[pl.Object], allow_chunks=False), st.integers(0, 5))
def test_chunks_make_no_difference(frame, cut):
    assert frame_digest(pl.concat([frame[:cut], frame[cut:]])) == frame_digest(frame)


@pytest.mark.parametrize(
    "values",
    [
        [0, 1, None],
        [0.0, float("nan"), None],
        ["", "a", None],
        [False, True, None],
        [[], [None], None, ["a", "b"], ["b", "a"], ["ab"]],
        [[[1], [2]], [[1, 2]], [[], [1, 2]]],
        [{"a": 1, "b": 2}, {"a": 2, "b": 1}, {"a": None, "b": 1}],
    ],
)
def test_any_other_value_order_or_name_makes_one(values):
    dtype = pl.Series(values, strict=False).dtype
    pairs = [pl.Series([a, b], dtype=dtype) for a in values for b in values]
    frames = [pair.to_frame(name) for pair in pairs for name in "xy"]
    assert len(set(map(frame_digest, frames))) == len(frames)
