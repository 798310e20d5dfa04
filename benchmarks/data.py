"""Seeded inputs for benchmarks, made once and kept in the system's temporary folder."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from kiteboxes.io.atomic import atomic_write

FOLDER = Path(tempfile.gettempdir()) / "kiteboxes-benchmark-data"
CSV_SEED = 2027
"""Not the seed of the graphs that the code was profiled on."""


def rmat(edges: int, seed: int = 0) -> pl.DataFrame:
    """A power-law graph with Graph 500's R-MAT parameters, on ids 0..2^scale with gaps."""
    random = np.random.default_rng(seed)
    src, dst = np.zeros((2, edges), np.int64)
    for _ in range(max(1, round(np.log2(edges / 10)))):
        quadrant = random.random(edges, np.float32)
        src = 2 * src + (quadrant >= 0.76)
        dst = 2 * dst + ((quadrant >= 0.95) | ((quadrant >= 0.57) & (quadrant < 0.76)))
    return pl.DataFrame({"src": src, "dst": dst})


def road(edges: int, seed: int = 0) -> pl.DataFrame:
    """A square grid with a tenth of its streets missing, each stored both ways."""
    side = round((edges / 3.6) ** 0.5)
    cell = np.arange(side * side).reshape(side, side)
    a = np.r_[cell[:, :-1].ravel(), cell[:-1].ravel()]
    b = np.r_[cell[:, 1:].ravel(), cell[1:].ravel()]
    kept = np.random.default_rng(seed).random(len(a)) < 0.9
    return pl.DataFrame({"src": np.r_[a[kept], b[kept]], "dst": np.r_[b[kept], a[kept]]})


def hub(edges: int, seed: int = 0) -> pl.DataFrame:
    """Half of the edges end at one vertex, and the rest are uniform."""
    src, dst = np.random.default_rng(seed).integers(0, max(2, edges // 10), (2, edges))
    dst[::2] = 0
    return pl.DataFrame({"src": src, "dst": dst})


SHAPES = {"rmat": rmat, "road": road, "hub": hub}


def sparse_ids(edges: pl.DataFrame) -> pl.DataFrame:
    """Scatters the ids over ten digits, as real ones are. Distinct ids stay distinct."""
    return edges.with_columns(pl.col("src", "dst") * 2_654_435_761 % 9_999_999_967)


def cached(name: str, write: Callable[[Path], object]) -> Path:
    """The file of that name, which `write` makes if it is not there yet."""
    path = FOLDER / name
    if not path.exists():
        with atomic_write(path) as draft:
            write(draft)
    # So that the first contender does not wait for the disk.
    with open(path, "rb") as file:
        while file.read(1 << 24):
            pass
    return path


def edge_table(shape: str, edges: int) -> Path:
    """Parquet with `src`, `dst`, a positive `weight`, and a text `kind` of 100 values."""

    def write(path: Path) -> None:
        frame, random = sparse_ids(SHAPES[shape](edges)), np.random.default_rng(1)
        frame.with_columns(
            weight=1 + 9 * random.random(frame.height),
            kind="kind " + pl.Series(random.integers(0, 100, frame.height)).cast(pl.String),
        ).write_parquet(path)

    return cached(f"{shape}-{edges}.parquet", write)


def edge_file(shape: str, edges: int) -> Path:
    """CSV with `src` and `dst`. After the shape's name may come ", text ids" or ", wide"."""

    def write(path: Path) -> None:
        frame = sparse_ids(SHAPES[shape.partition(",")[0]](edges, CSV_SEED))
        if "text ids" in shape:
            frame = frame.select(pl.format("user{}", end).alias(end) for end in ("src", "dst"))
        if "wide" in shape:
            draws = pl.Series(np.random.default_rng(CSV_SEED).integers(0, 10**6, frame.height))
            frame = frame.with_columns(
                **{f"count {i}": draws // 7**i for i in range(4)},
                **{f"amount {i}": (draws + i) / 100 for i in range(3)},
                **{f"label {i}": "label " + (draws % 10**i).cast(pl.String) for i in range(1, 4)},
            )
        frame.write_csv(path)

    return cached(f"{shape}-{edges}-{CSV_SEED}.csv", write)
