"""Programs that suites run in new processes. Each prints a report as JSON."""

import re
from pathlib import Path


def peak_megabytes(process: int | str = "self") -> float:
    """Unlike `getrusage`, this does not inherit the peak of the parent process."""
    status = Path(f"/proc/{process}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6
