"""Seeded inputs for benchmarks, made once and kept in the system's temporary folder."""

import functools
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import coo_array, csgraph

FOLDER = Path(tempfile.gettempdir()) / "kiteboxes-benchmark-data"
ID_FACTOR, ID_MODULUS = 2_654_435_761, 9_999_999_967
CSV_SEED = 2027
"""Not the seed of the graphs that the code was profiled on."""


def rmat(edges: int, seed: int = 0, parts: int = 1) -> pl.DataFrame:
    """A power-law graph with Graph 500's R-MAT parameters, or one of its equal `parts`."""
    random = np.random.default_rng(seed)
    src, dst = np.zeros((2, edges), np.int64)
    for _ in range(max(1, round(np.log2(parts * edges / 10)))):
        quadrant = random.random(edges, np.float32)
        src = 2 * src + (quadrant >= 0.76)
        dst = 2 * dst + ((quadrant >= 0.95) | ((quadrant >= 0.57) & (quadrant < 0.76)))
    return pl.DataFrame({"src": src, "dst": dst})


def quick_rmat(edges: int, seed: int = 0, parts: int = 1) -> pl.DataFrame:
    """Like `rmat`, but one draw from a table settles seven levels, which is much faster."""
    random, levels = np.random.default_rng(seed), max(1, round(np.log2(parts * edges / 10)))
    ends = np.zeros(edges, np.int64)
    for done in range(0, levels, 7):
        table = _rmat_cells(min(7, levels - done))
        ends |= table[random.integers(len(table), size=edges, dtype=np.uint32)] << done
    return pl.DataFrame({"src": ends >> 32, "dst": ends & 0xFFFFFFFF})


@functools.cache
def _rmat_cells(levels: int) -> np.ndarray:
    """Cells of the matrix as `src << 32 | dst`, each about as often as it is likely."""
    chances = functools.reduce(np.kron, [np.array([[0.57, 0.19], [0.19, 0.05]])] * levels)
    cells = chances.cumsum().searchsorted((np.arange(1 << 18) + 0.5) / (1 << 18))
    return cells >> levels << 32 | cells & (1 << levels) - 1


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


def communities(edges: int, seed: int = 0) -> pl.DataFrame:
    """Planted communities of skewed sizes. A fifth of the edges go anywhere."""
    random, size = np.random.default_rng(seed), max(100, edges // 10)
    ends = (20 + 20 * random.pareto(1.5, size // 20)).clip(max=size / 4).astype(int).cumsum()
    bounds = np.r_[0, ends[ends < size], size]
    src, anywhere = random.integers(size, size=(2, edges))
    home = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))[src]
    inside = bounds[home] + (random.random(edges) ** 2 * np.diff(bounds)[home]).astype(int)
    return pl.DataFrame({"src": src, "dst": np.where(random.random(edges) < 0.2, anywhere, inside)})


SHAPES = {"rmat": rmat, "road": road, "hub": hub, "communities": communities}


def sparse_ids(edges: pl.DataFrame) -> pl.DataFrame:
    """Scatters the ids over ten digits, as real ones are. Distinct ids stay distinct."""
    return edges.with_columns(pl.col("src", "dst") * ID_FACTOR % ID_MODULUS)


def cached(name: str, write: Callable[[Path], object]) -> Path:
    """The file of that name, which `write` makes if it is not there yet."""
    path = FOLDER / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=FOLDER) as drafts:
            write(draft := Path(drafts, path.name))
            draft.replace(path)
    # So that the first contender does not wait for the disk.
    for each in path.iterdir() if path.is_dir() else [path]:
        with open(each, "rb") as file:
            while file.read(1 << 24):
                pass
    return path


def cached_array(name: str, make: Callable[[], np.ndarray]) -> np.ndarray:
    return np.load(cached(f"{name}.npy", lambda path: np.save(path, make())))


def edge_table(shape: str, edges: int) -> Path:
    """Parquet with `src`, `dst`, a positive `weight`, and a text `kind` of 100 values.

    With ", connected" after the shape's name, only the largest component is kept.
    """

    def write(path: Path) -> None:
        frame, random = SHAPES[shape.partition(",")[0]](edges), np.random.default_rng(1)
        frame = sparse_ids(_largest_component(frame) if "connected" in shape else frame)
        frame.with_columns(
            weight=1 + 9 * random.random(frame.height),
            kind="kind " + pl.Series(random.integers(0, 100, frame.height)).cast(pl.String),
        ).write_parquet(path)

    return cached(f"{shape}-{edges}.parquet", write)


def _largest_component(edges: pl.DataFrame) -> pl.DataFrame:
    src, dst = edges.to_numpy().T
    matrix = coo_array((np.ones(len(src)), (src, dst)), (max(src.max(), dst.max()) + 1,) * 2)
    labels = csgraph.connected_components(matrix, directed=False)[1]
    return edges.filter(labels[src] == np.bincount(labels).argmax())


@functools.lru_cache(2)
def edge_frame(shape: str, edges: int) -> pl.DataFrame:
    return pl.read_parquet(edge_table(shape, edges)).rechunk()


@functools.lru_cache(2)
def dense_graph(shape: str, edges: int) -> tuple[pl.Series, pl.DataFrame]:
    """The ids in order, and the edge table with `src` and `dst` as positions among them.

    A peer starts from this where our side starts from a graph that is already built.
    """
    frame = edge_frame(shape, edges)
    ids = pl.concat([frame["src"], frame["dst"]]).unique().sort().rename("id")
    return ids, frame.with_columns(ids.search_sorted(frame[e]).alias(e) for e in ("src", "dst"))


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
