"""From a CSV file to an answer in a new process, with an empty result cache."""

import argparse
import math
import re

import polars as pl

from benchmarks import data
from benchmarks.processes import file_to_answer, first_ever
from benchmarks.scripts.file_to_answer import CONTENDERS

JOBS = ["pagerank", "components", "distances"]
CASES = [
    *((job, shape) for shape in ("rmat", "rmat, text ids", "road") for job in JOBS),
    ("pagerank", "hub"),
    ("pagerank", "rmat, wide"),
]
REPEATED_WITHIN = 1.5
"""A peer that takes longer than so many times the fastest one is timed only once."""
CONVERGED_TOLERANCE = 0.05
"""igraph and rustworkx go on with PageRank after the rounds at which the others stop."""


def _case(job: str, shape: str, options: argparse.Namespace) -> dict:
    path = data.edge_file(shape, options.edges)
    compiling = first_ever(file_to_answer, "kiteboxes", job, path)
    file_to_answer("kiteboxes", job, data.edge_file(shape, min(options.edges, 1_000_000)))
    peers = {contender: file_to_answer(contender, job, path) for contender in CONTENDERS}
    ours = peers.pop("kiteboxes")
    for _ in range(options.repeats - 1):
        ours = _faster(ours, file_to_answer("kiteboxes", job, path))
        slowest = REPEATED_WITHIN * min(run["work"] for run in peers.values())
        for name in [name for name, run in peers.items() if run["work"] < slowest]:
            peers[name] = _faster(peers[name], file_to_answer(name, job, path))
    for name, run in peers.items():
        converged = job == "pagerank" and name in ("igraph", "rustworkx")
        tolerance = CONVERGED_TOLERANCE if converged else 1e-3 * (job == "pagerank")
        assert math.isclose(*run["answer"], *ours["answer"], rel_tol=tolerance), (name, run, ours)
    fastest = _faster(*peers.values())
    return {
        "Job": job,
        "Graph": shape,
        "kiteboxes (s)": ours["work"],
        "First ever (s)": compiling["work"],
        **{f"{name} (s)": run["work"] for name, run in peers.items()},
        "Speed-up": fastest["work"] / ours["work"],
        "With imports": min(map(_in_all, peers.values())) / _in_all(ours),
        "Peak MB: ours / fastest peer": f"{ours['memory']:,.0f} / {fastest['memory']:,.0f}",
    }


def _faster(*runs: dict) -> dict:
    return min(runs, key=lambda run: run["work"])


def _in_all(run: dict) -> float:
    return run["imports"] + run["work"]


def run(options: argparse.Namespace) -> pl.DataFrame:
    return pl.DataFrame([_case(*c, options) for c in CASES if re.search(options.only, " ".join(c))])
