"""A program that runs a command, and ends it and its children when its own input closes.

Stop kills the isolated process outright, so that one cannot clean up. Its pipes close, though.
Usage: supervisor.py FOLDER COMMAND... It prints the exit code, and deletes the folder at the end.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import threading

import psutil


def supervise(folder: str, *command: str) -> None:
    child = subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=sys.stderr, start_new_session=True
    )

    def report() -> None:
        with contextlib.suppress(OSError):
            os.write(1, b"%d\n" % child.wait())

    threading.Thread(target=report, daemon=True).start()
    sys.stdin.read()
    # A descendant may have left the process group, and a member may have lost its parent.
    for descendant in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            descendant.kill()
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)
    child.wait()
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    supervise(*sys.argv[1:])
