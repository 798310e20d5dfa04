"""A script for test_stopping.py, whose own imports would start Polars' threads too early."""

import contextlib
import multiprocessing
import os
import signal
import threading

import polars as pl

import kiteboxes as kb
from kiteboxes import operations as ops


def interrupt_and_never_return():
    os.kill(os.getpid(), signal.SIGINT)
    threading.Event().wait()


def fork_and_interrupt():
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def count():
        try:
            print(
                kb.Workspace().create_example_graph().compute_degree().to_polars()["degree"].sum(),
                flush=True,
            )
        except kb.KiteboxesError as error:
            print(error, flush=True)

    def in_a_fork():
        (child := multiprocessing.get_context("fork").Process(target=count, daemon=True)).start()
        child.join(60)

    in_a_fork()
    count()
    in_a_fork()
    with contextlib.suppress(KeyboardInterrupt):
        kb.Engine().value(ops.gathered(interrupt_and_never_return).scalar("x", pl.Int64))
    signal.alarm(60)  # It ends a process whose exit hangs.
