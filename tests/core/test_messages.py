import io

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from polars.testing import assert_frame_equal
from polars.testing.parametric import dataframes

from kiteboxes.kernels import messages


def sent(value):
    messages.send(pipe := io.BytesIO(), messages.packed(value))
    return pipe.getvalue()


@given(dataframes(allowed_dtypes=[pl.Int64, pl.UInt32, pl.Float64, pl.String], max_cols=3))
def test_frames_arrive_whole_and_in_turn(frame):
    frame = frame.rename({frame.columns[0]: ""})
    pipe = io.BytesIO(sent({"frame": frame}) + sent(np.arange(6).reshape(2, 3).T))
    assert_frame_equal(messages.receive(pipe)["frame"], frame)
    assert messages.receive(pipe).tolist() == [[0, 3], [1, 4], [2, 5]]


def test_half_a_column_is_never_taken_for_a_whole_one():
    with pytest.raises(EOFError):
        messages.receive(io.BytesIO(sent(pl.Series([1, 2, 3]))[:-1]))
