"""Answers a query on a Parquet file, and reports the peak memory of the whole process."""

import json
import re
import sys
from pathlib import Path

import kiteboxes as kb

path, sql = sys.argv[1:]
kb.Workspace().import_parquet(path).sql(sql).to_polars()
peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
print(json.dumps({"memory": int(peak[1]) / 1024}))
