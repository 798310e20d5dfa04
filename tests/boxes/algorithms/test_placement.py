"""Quick work stays in this process, and the rest goes where Stop can kill it."""

import os

import polars as pl
import pytest

from kiteboxes import operations as ops
from kiteboxes.operations.single_machine import QUICK_ROWS, stoppable
from kiteboxes.runtime.placement import expect


def process_id(rows, seconds):
    expect(seconds)
    return os.getpid()


@pytest.mark.parametrize(
    ("rows", "seconds", "here"), [(10, 1, True), (10, 60, False), (QUICK_ROWS + 1, 1, False)]
)
def test_size_and_forecast_decide(local_engine, rows, seconds, here):
    found = stoppable(process_id, ops.new_rows(rows), seconds).scalar("id", pl.Int64)
    assert (local_engine.value(found) == os.getpid()) == here
