"""Answers a query on a Parquet file, and reports the peak memory of the whole process."""

import json
import sys

import kiteboxes as kb
from benchmarks.scripts import peak_megabytes

path, sql = sys.argv[1:]
kb.Workspace().import_parquet(path).sql(sql).to_polars()
print(json.dumps({"memory": peak_megabytes()}))
