"""From how many rounds of PageRank each sharding pays, with four workers on separate hosts.

It needs root, on Linux. `--only "road, 100 Mbit"` runs one graph at one speed.
"""

import argparse
import json
import subprocess

from benchmarks import data, hosts
from benchmarks.comparison import is_chosen
from benchmarks.pages import Row

WORKERS = 4
SPEEDS = {"1 Gbit/s": 1000, "100 Mbit/s": 100}
SHAPES = ["rmat", "communities", "road"]
SECONDS_PER_JOB = 1200


def run(options: argparse.Namespace) -> list[Row]:
    rows = []
    for speed, megabits in SPEEDS.items():
        for shape in (shape for shape in SHAPES if is_chosen(f"{shape}, {speed}", options)):
            path = data.edge_table(shape, options.edges)
            with hosts.network(WORKERS) as own:
                script = "-m", "benchmarks.scripts.on_hosts", *own, megabits, path
                report = subprocess.check_output(
                    hosts.python_on(own.hub, *script), timeout=SECONDS_PER_JOB
                )
            rows += [{"Links": speed, "Graph": shape, **row} for row in json.loads(report)]
    return rows
