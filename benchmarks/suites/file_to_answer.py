"""From a CSV file to an answer in a new process, with an empty result cache."""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl

from benchmarks import data

SCRIPT = Path(__file__).parents[1] / "scripts" / "file_to_answer.py"
CONTENDERS = ["kiteboxes", "Polars + SciPy", "Polars + NetworKit"]
CASES = [
    ("pagerank", "rmat"),
    ("components", "rmat"),
    ("distances", "rmat"),
    ("pagerank", "road"),
    ("pagerank", "hub"),
    ("pagerank", "rmat, text ids"),
]


def edge_file(shape: str, edges: int) -> Path:
    def write(path: Path) -> None:
        frame = data.sparse_ids(data.SHAPES[shape.partition(",")[0]](edges))
        text = frame.select(pl.format("user{}", end).alias(end) for end in ("src", "dst"))
        (text if "text" in shape else frame).write_csv(path)

    return data.cached(f"{shape}-{edges}.csv", write)


def measure(contender: str, job: str, path: Path, cache: str | None = None) -> dict:
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"KITEBOXES_CACHE": cache or empty}
        command = [sys.executable, SCRIPT, contender, job, path]
        return json.loads(subprocess.check_output(command, env=environment))


def run(options: argparse.Namespace) -> pl.DataFrame:
    rows = []
    for job, shape in (case for case in CASES if options.only in " ".join(case)):
        path = edge_file(shape, options.edges)
        measure("kiteboxes", job, edge_file(shape, min(options.edges, 1_000_000)))  # Compiles.
        runs = [[measure(c, job, path) for c in CONTENDERS] for _ in range(options.repeats)]
        ours, *peers = (min(each, key=lambda r: r["work"]) for each in zip(*runs, strict=True))
        assert all(math.isclose(p["answer"][0], ours["answer"][0], rel_tol=1e-3) for p in peers), (
            runs
        )
        rows.append(
            {
                "Job": job,
                "Graph": shape,
                **{f"{c} (s)": r["work"] for c, r in zip(CONTENDERS, [ours, *peers], strict=True)},
                "Speed-up": min(p["work"] for p in peers) / ours["work"],
                "With imports": min(p["work"] + p["imports"] for p in peers)
                / (ours["work"] + ours["imports"]),
                "Peak MB: ours / SciPy / NetworKit": " / ".join(
                    f"{r['memory']:,.0f}" for r in [ours, *peers]
                ),
            }
        )
    return pl.DataFrame(rows)
