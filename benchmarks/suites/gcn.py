"""Training a GCN beside plain PyTorch Geometric, from files to the predictions."""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import data, processes
from benchmarks.comparison import is_chosen
from benchmarks.pages import Row, cell, quality_verdict, verdict
from benchmarks.scripts.gcn import CSR, DEFAULTS, EDGE_INDEX, OURS

CLASSES, FEATURES = 8, 32


def planted(edges: int) -> Path:
    """Half of the edges stay within a class. A tenth of the vertices show their class."""
    random, size = np.random.default_rng(0), edges // 10

    def write(folder: Path) -> None:
        folder.mkdir()
        truth = np.arange(size) % CLASSES
        src, dst = random.integers(size // CLASSES * CLASSES, size=(2, edges))
        dst = np.where(random.random(edges) < 0.5, dst - truth[dst] + truth[src], dst)
        x = random.normal(size=(size, FEATURES)) + np.eye(CLASSES, FEATURES)[truth]
        vertices = pl.DataFrame({"id": np.arange(size), "x": pl.Series(x).arr.to_list()})
        shown = pl.Series(random.random(size) < 0.1)
        known = pl.when(shown).then(pl.Series(truth))
        vertices.with_columns(known=known).write_parquet(folder / "vertices.parquet")
        pl.DataFrame({"src": src, "dst": dst}).write_parquet(folder / "edges.parquet")
        pl.select(truth=pl.when(~shown).then(pl.Series(truth))).write_parquet(
            folder / "truth.parquet"
        )

    return data.cached(f"gcn-{edges}", write)


def race(edges: int, our_steps: int, steps: int, regresses: bool = False) -> Row:
    found = {
        name: processes.report_of("gcn", name, planted(edges), own_steps, regresses)
        for name, own_steps in ({OURS: our_steps} | dict.fromkeys([CSR, EDGE_INDEX], steps)).items()
    }
    seconds = {name: report["seconds"] for name, report in found.items()}
    ours = seconds.pop(OURS)
    measure, best = ("Mean error", min) if regresses else ("Accuracy", max)
    return {
        "kiteboxes (s)": ours,
        "kiteboxes is": verdict(ours, min(seconds.values())),
        "Peers (s)": ", ".join(f"{name} {cell(time)}" for name, time in seconds.items()),
        "Quality": quality_verdict(measure, {n: each["score"] for n, each in found.items()}, best),
    }


def run(options: argparse.Namespace) -> list[Row]:
    rows: list[Row] = []
    for edges, our_steps, steps in [(options.edges // 10, 40, 20), (options.edges, 7, 3)]:
        if is_chosen(job := f"{edges:,} edges, {our_steps} steps against {steps}", options):
            rows.append({"Job": job, **race(edges, our_steps, steps)})
        if is_chosen(job := f"{edges:,} edges, the defaults", options):
            found = processes.report_of("gcn", DEFAULTS, planted(edges), 0, False)
            quality = f"Accuracy: {cell(found['score'])}"
            rows.append({"Job": job, "kiteboxes (s)": found["seconds"], "Quality": quality})
    if is_chosen(job := f"{options.edges // 10:,} edges, a regressor, 20 steps each", options):
        rows.append({"Job": job, **race(options.edges // 10, 20, 20, regresses=True)})
    return rows
