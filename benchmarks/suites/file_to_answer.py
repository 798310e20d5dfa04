"""From a CSV file to an answer in a new process, with an empty result cache."""

import argparse

import numpy as np

from benchmarks import data
from benchmarks.comparison import is_chosen
from benchmarks.pages import OURS, Row, verdict
from benchmarks.processes import fastest, file_to_answer, first_ever
from benchmarks.scripts.file_to_answer import COMPONENTS, CONVERGED, DISTANCES, PAGERANK

ALL_PEERS = ["SciPy", "NetworKit", "igraph", "rustworkx"]
WITH_FIXED_ROUNDS = ["SciPy", "NetworKit"]
RACES = [
    (PAGERANK, "rmat", WITH_FIXED_ROUNDS),
    (CONVERGED, "rmat", ALL_PEERS),
    (COMPONENTS, "rmat", ALL_PEERS),
    (DISTANCES, "rmat", ALL_PEERS),
    (PAGERANK, "road", WITH_FIXED_ROUNDS),
    (COMPONENTS, "road", ALL_PEERS),
    (DISTANCES, "road", ALL_PEERS),
    (CONVERGED, "communities", ["SciPy", "igraph"]),
    (PAGERANK, "hub", ["SciPy"]),
    (PAGERANK, "rmat, text ids", ["SciPy"]),
    (PAGERANK, "rmat, wide", ["SciPy"]),
]
REPEATED_WITHIN = 1.3
"""A peer that takes longer than this many times the fastest one runs only once."""


def _race(job: str, shape: str, peers: list[str], options: argparse.Namespace) -> Row:
    print(job, shape, flush=True)
    path = data.edge_file(shape, options.edges)
    runs = {name: file_to_answer(name, job, path) for name in [OURS, *peers]}
    for name in peers:
        np.testing.assert_allclose(runs[name]["answer"], runs[OURS]["answer"], 1e-6, err_msg=name)
    for _ in range(options.repeats - 1):
        slowest = REPEATED_WITHIN * min(runs[name]["seconds"] for name in peers)
        for name in [OURS, *(name for name in peers if runs[name]["seconds"] <= slowest)]:
            runs[name] = fastest(runs[name], file_to_answer(name, job, path))
    ours = runs.pop(OURS)
    best = fastest(*runs.values())
    best_work = min(run["without imports"] for run in runs.values())
    compiling = first_ever(file_to_answer, OURS, job, path) if shape == "rmat" else {}
    return {
        "Job": job,
        "Graph": shape,
        "kiteboxes (s)": ours["seconds"],
        **{f"{name} (s)": runs.get(name, {}).get("seconds") for name in ALL_PEERS},
        "kiteboxes is": verdict(ours["seconds"], best["seconds"]),
        "Without imports": verdict(ours["without imports"], best_work),
        "Our first run ever (s)": compiling.get("seconds"),
        "Peak MB: ours / fastest peer's": f"{ours['memory']:,.0f} / {best['memory']:,.0f}",
    }


def run(options: argparse.Namespace) -> list[Row]:
    return [_race(*race, options) for race in RACES if is_chosen(" ".join(race[:2]), options)]
