"""Saving and importing snapshots, beside one Parquet file written and read by Polars."""

import os
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.comparison import Bench, Cases

CASES = Cases()
case = CASES.case


@case(2)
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


@case(2)
def load(bench: Bench) -> None:
    "Import snapshot"
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "ours"), Path(folder, "theirs")
        bench.table().save_to_snapshot(ours).compute()
        bench.frame().write_parquet(theirs, compression="lz4")
        found = bench.ours(lambda: bench.ws.import_snapshot(ours).compute())
        assert found.to_polars().equals(bench.peer("Polars", lambda: pl.read_parquet(theirs)))


@case(2)
def union(bench: Bench) -> None:
    "Import union of table snapshots, two of half the size"
    half = bench.frame().head(bench.edges // 2)
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = ([Path(folder, side + n) for n in "12"] for side in ("ours", "theirs"))
        for snapshot, file in zip(ours, theirs, strict=True):
            bench.ws.import_dataframe(half).save_to_snapshot(snapshot).compute()
            half.write_parquet(file, compression="lz4")
        found = bench.ours(lambda: bench.ws.import_union_of_table_snapshots(paths=ours).compute())
        assert found.to_polars().equals(bench.peer("Polars", lambda: pl.read_parquet(theirs)))
