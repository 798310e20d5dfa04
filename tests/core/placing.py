"""Asking where a task would run, without starting a process."""

from unittest import mock

from kiteboxes.runtime import placement


def moves(function, *args):
    with mock.patch.object(placement, "run_isolated") as run_isolated:
        placement.run_anywhere(function, *args)
    return run_isolated.called
