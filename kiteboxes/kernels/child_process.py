"""The NetworKit process itself: it answers pickled calls on its standard input and output."""

import os
import signal
import threading
import time

import psutil

from kiteboxes.errors import KiteboxesError, describe
from kiteboxes.kernels import messages


def _exit_with_parent() -> None:
    parent = psutil.Process(os.getppid())
    while parent.is_running() and os.getppid() == parent.pid:
        time.sleep(0.2)
    os._exit(0)


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what an interrupt stops.
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    # The pipes move aside, so that a kernel's `print` or `input` cannot disturb them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    while requests.peek(1):
        kernel, args = messages.receive(requests)
        try:
            reply = messages.packed(kernel(*args))
        except Exception as error:
            reply = messages.packed(KiteboxesError(describe(error)))
        messages.send(replies, reply)
        del kernel, args, reply
    os._exit(0)


if __name__ == "__main__":
    serve()
