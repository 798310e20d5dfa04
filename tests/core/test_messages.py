import io

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from polars.testing.parametric import dataframes

from kiteboxes.runtime import messages


def sent(*values, lanes=1, lost=0):
    """The receiving end of a channel, after the values have gone in."""
    files = [io.BytesIO() for _ in range(lanes)]
    for value in values:
        messages.Channel([], files).send(messages.packed(value))
    files[-1].truncate(files[-1].tell() - lost)
    return messages.Channel([io.BytesIO(file.getvalue()) for file in files], [])


@given(
    dataframes(allowed_dtypes=[pl.Int64, pl.UInt32, pl.Float64, pl.String], max_cols=3),
    st.integers(1, 3),
    st.sampled_from([5, 64, 1 << 20]),
)
def test_frames_arrive_whole_and_in_turn(frame, lanes, piece_bytes):
    frame = frame.rename({frame.columns[0]: ""})
    frame = pl.concat([frame, frame[1:]], rechunk=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(messages, "PIECE_BYTES", piece_bytes)
        channel = sent({"frame": frame}, np.arange(6).reshape(2, 3).T, lanes=lanes)
        assert_frame_equal(messages.unpacked(channel.receive())["frame"], frame)
        assert messages.unpacked(channel.receive()).tolist() == [[0, 3], [1, 4], [2, 5]]


@pytest.mark.parametrize(("rows", "lanes"), [(3, 1), (1_000_000, 2)])
def test_half_a_column_is_never_taken_for_a_whole_one(rows, lanes):
    with pytest.raises(EOFError):
        messages.unpacked(sent(pl.int_range(rows, eager=True), lanes=lanes, lost=1).receive())
