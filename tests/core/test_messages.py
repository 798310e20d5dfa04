import copyreg
import io
import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from polars.testing import assert_frame_equal
from polars.testing.parametric import dataframes

from kiteboxes.runtime import messages


def sent(*values, lost=0):
    """The receiving end of a pipe, after the values have gone in."""
    pipe = io.BytesIO()
    for value in values:
        messages.send(pipe, messages.packed(value))
    return io.BytesIO(pipe.getvalue()[: pipe.tell() - lost])


@given(dataframes(allowed_dtypes=[pl.Int64, pl.UInt32, pl.Float64, pl.String], max_cols=3))
def test_frames_arrive_whole_and_in_turn(frame):
    frame = frame.rename({frame.columns[0]: ""})
    frame = pl.concat([frame, frame[1:]], rechunk=False)
    pipe = sent({"frame": frame}, np.arange(6).reshape(2, 3).T)
    assert_frame_equal(messages.unpacked(messages.receive(pipe))["frame"], frame)
    assert messages.unpacked(messages.receive(pipe)).tolist() == [[0, 3], [1, 4], [2, 5]]


@pytest.mark.parametrize("rows", [3, 1_000_000])
def test_half_a_column_is_never_taken_for_a_whole_one(rows):
    with pytest.raises(EOFError):
        messages.receive(sent(pl.int_range(rows, eager=True), lost=1))


def test_workers_pickle_numbers_out_of_band_and_take_them_at_any_address(monkeypatch):
    monkeypatch.setattr(copyreg, "dispatch_table", table := dict(copyreg.dispatch_table))
    messages.pickle_numbers_as_arrays()
    columns = {"*": [0.5, 2.0], "gaps": [1, None], "text": ["a", "b"], "": [7, 8]}
    for frame in pl.concat([pl.DataFrame(columns)] * 2), pl.DataFrame(height=3):
        pickler = pickle.Pickler(rest := io.BytesIO(), 5, buffer_callback=(apart := []).append)
        pickler.dispatch_table = table
        pickler.dump(frame)
        assert len(apart) == frame.width // 2
        odd = [memoryview(b"\0" + bytes(buffer))[1:] for buffer in apart]
        assert_frame_equal(pickle.loads(rest.getvalue(), buffers=odd), frame)
