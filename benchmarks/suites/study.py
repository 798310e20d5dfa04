"""A whole study of one graph, beside scripts that convert their graph once."""

import argparse
import json
import signal
import subprocess
import sys

import numpy as np

from benchmarks import data, icebug
from benchmarks.comparison import is_chosen
from benchmarks.pages import OURS, ROOT, Row, verdict

PEERS = ["icebug", "NetworKit", "igraph"]
WARM_UP_SHARE = 50


def _study(contender: str, shape: str, edges: int, limit: float = 0) -> dict | None:
    """None if it took longer than the limit."""
    python = icebug.python() if contender == "icebug" else sys.executable
    files = [data.edge_table(shape, size) for size in (max(edges // WARM_UP_SHARE, 2000), edges)]
    command = [python, "-m", "benchmarks.scripts.study", contender, *files, str(limit)]
    ended = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=False)
    if ended.returncode == -signal.SIGALRM:
        return None
    ended.check_returncode()
    report = json.loads(ended.stdout.splitlines()[-1])
    return report | {"total": sum(report["seconds"].values())}


def _race(shape: str, peers: list[str], options: argparse.Namespace) -> list[Row]:
    """A peer runs once, and is stopped when it falls behind the best so far."""
    repeats = [_study(OURS, shape, options.edges) for _ in range(options.repeats)]
    ours, best = min(filter(None, repeats), key=lambda report: report["total"]), 0.0
    rows = [_row(shape, OURS, ours)]
    for peer in peers:
        if report := _study(peer, shape, options.edges, best):
            np.testing.assert_allclose(report["exact"], ours["exact"], 1e-9, err_msg=peer)
            best = report["total"]
            rows.append(_row(shape, peer, report) | {"kiteboxes is": verdict(ours["total"], best)})
        else:
            rows.append({"Graph": shape, "By": peer, "Total (s)": f"over {best:.3g}"})
    return rows


def _row(shape: str, contender: str, report: dict) -> Row:
    totals = {"Total (s)": report["total"], "Modularity": f"{report['modularity']:.4f}"}
    return {"Graph": shape, "By": contender, **report["seconds"], **totals}


def run(options: argparse.Namespace) -> list[Row]:
    rows = []
    for shape in ("rmat", "communities", "road"):
        if peers := [peer for peer in PEERS if is_chosen(f"{shape} {peer}", options)]:
            rows += _race(shape, peers, options)
    return rows
