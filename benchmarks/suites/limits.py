"""How long work goes on after Stop, and what becomes of work that outgrows a `ulimit` of 1 GB."""

import argparse
import re

import polars as pl

from benchmarks.processes import report_of
from benchmarks.scripts.limits import OUTGROWN, STOPPED


def run(options: argparse.Namespace) -> pl.DataFrame:
    """Each job shows its worst run."""
    rows = []
    for job in filter(re.compile(options.only).search, [*STOPPED, *OUTGROWN]):
        runs = [report_of("limits", job, options.edges) for _ in range(options.repeats)]
        worst = max(runs, key=lambda run: [v for v in run.values() if isinstance(v, float)])
        rows.append({"job": job, **worst})
    return pl.DataFrame(rows, infer_schema_length=None)
