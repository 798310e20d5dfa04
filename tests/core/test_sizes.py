import subprocess
import sys

from kiteboxes.runtime import sizes


def test_the_threshold_can_be_forced_in_child_processes_too(monkeypatch):
    monkeypatch.delenv(sizes.VARIABLE, raising=False)
    assert [sizes.is_large(rows) for rows in (0, 1, 10**6)] == [False, False, True]
    monkeypatch.setenv(sizes.VARIABLE, "0")
    assert [sizes.is_large(rows) for rows in (0, 1)] == [False, True]
    code = "from kiteboxes.runtime.sizes import is_large; print(is_large(1))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "True"
