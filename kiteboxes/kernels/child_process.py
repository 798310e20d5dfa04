"""The NetworKit process itself: it answers pickled calls that come through sockets or pipes."""

import os
import signal
import socket
import sys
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
    sockets = [socket.socket(fileno=int(number)) for number in sys.argv[1:]]
    for each in sockets:
        each.set_inheritable(False)  # Or a process that a kernel starts would hide our end.
    # The pipes move aside, so that a kernel's `print` or `input` cannot disturb them.
    readers = [each.makefile("rb") for each in sockets] or [os.fdopen(os.dup(0), "rb")]
    writers = [each.makefile("wb") for each in sockets] or [os.fdopen(os.dup(1), "wb")]
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    channel = messages.Channel(readers, writers)
    while readers[0].peek(1):
        kernel, args = channel.receive()
        try:
            reply = messages.packed(kernel(*args))
        except Exception as error:
            reply = messages.packed(KiteboxesError(describe(error)))
        channel.send(reply)
        del kernel, args, reply
    os._exit(0)


if __name__ == "__main__":
    serve()
