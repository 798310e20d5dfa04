"""Saving and importing snapshots, beside one Parquet file written and read by Polars."""

import argparse
import os
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.comparison import Bench, compare


def save(bench: Bench) -> None:
    "Save to snapshot"
    table, frame = bench.table(), bench.frame()

    def write(path: Path) -> None:
        with open(path, "wb") as file:
            frame.write_parquet(file, compression="lz4")
            file.flush()
            os.fsync(file.fileno())

    with tempfile.TemporaryDirectory() as folder:
        bench.ours(table.save_to_snapshot(Path(folder, "ours")).compute)
        bench.peer("Polars", lambda: write(Path(folder, "theirs")))


def load(bench: Bench) -> None:
    "Import snapshot"
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "ours"), Path(folder, "theirs")
        bench.table().save_to_snapshot(ours).compute()
        bench.frame().write_parquet(theirs, compression="lz4")
        found = bench.ours(lambda: bench.ws.import_snapshot(ours).compute())
        assert found.to_polars().equals(bench.peer("Polars", lambda: pl.read_parquet(theirs)))


def run(options: argparse.Namespace) -> pl.DataFrame:
    return compare([save, load], options)
