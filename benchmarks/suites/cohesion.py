"""k-core, strong components and the clustering coefficient, from a file to the answer."""

import argparse
import itertools
import json
import math
import subprocess
import sys

from benchmarks import data, icebug
from benchmarks.comparison import WARM_UP_EDGES, is_chosen
from benchmarks.pages import OURS, Row, cell, verdict
from benchmarks.scripts.cohesion import CLUSTERING, COMPONENTS, CORES

PEERS = {
    CORES: ["NetworKit", "icebug", "igraph"],
    COMPONENTS: ["NetworKit", "icebug", "igraph", "SciPy"],
    CLUSTERING: ["NetworKit", "icebug"],
}


def _report(contender: str, job: str, shape: str, edges: int) -> dict:
    python = icebug.python() if contender == "icebug" else sys.executable
    files = data.edge_table("rmat", WARM_UP_EDGES), data.edge_table(shape, edges)
    script = "-m", "benchmarks.scripts.cohesion"
    return json.loads(subprocess.check_output([python, *script, contender, job, *files]))


def _row(job: str, shape: str, edges: int) -> Row:
    reports = {name: _report(name, job, shape, edges) for name in [OURS, *PEERS[job]]}
    ours = reports.pop(OURS)
    for name, report in reports.items():
        assert math.isclose(report["checksum"], ours["checksum"], rel_tol=1e-9), name
    seconds = {name: report["seconds"] for name, report in reports.items()}
    print(job, shape, ours["seconds"], seconds, flush=True)
    fastest, *others = sorted(seconds, key=seconds.get)
    return {
        "Job": job,
        "Graph": shape,
        "kiteboxes (s)": ours["seconds"],
        "Fastest peer": fastest,
        "Peer (s)": seconds[fastest],
        "kiteboxes is": verdict(ours["seconds"], seconds[fastest]),
        "Other peers (s)": ", ".join(f"{name} {cell(seconds[name])}" for name in others),
    }


def run(options: argparse.Namespace) -> list[Row]:
    cases = itertools.product(PEERS, ["rmat", "communities", "road"])
    return [_row(*case, options.edges) for case in cases if is_chosen(", ".join(case), options)]
