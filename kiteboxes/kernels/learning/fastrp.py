"""FastRP (Chen et al., CIKM 2019) as a vertex program. A round takes O(edges × dimensions).

Each vertex starts with a random vector, and each round replaces it by the mean of its neighbors'.
The embedding is a weighted sum of the rounds' vectors, each scaled to length 1. Vectors travel in
32 bits and are added in 64, so the order of the additions, and thus the sharding, is rounded away.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.graph.adjacency import Adjacency, adjacency
from kiteboxes.kernels.graph.work_estimates import generator
from kiteboxes.kernels.learning.embedding import require_room_for_vectors
from kiteboxes.kernels.learning.features import as_vectors, by_chunks, complete_matrix
from kiteboxes.kernels.learning.splitmix import random_bits, stream_of
from kiteboxes.kernels.programs.program import VALUE, Inbox, Program, ShardEdges, State, Step
from kiteboxes.runtime.compiled import Array, compiled, read_only
from kiteboxes.runtime.placement import expect
from kiteboxes.runtime.threads import in_threads

VALUES_PER_CALL = 1 << 20
BYTES_PER_VALUE = 32
"""A master has its first vector, and its mean and its embedding both before and after a round."""
SECONDS_PER_PRODUCT = 1e-9
SHORTEST = 1e-12
"""A shorter mean is what rounding leaves of vectors that cancel, so its direction means nothing."""
LEAST_TOTAL, GREATEST_TOTAL = 1e-290, 1e290
"""Beyond these totals of a vertex's weights, their products with the vectors lose digits."""


class Neighbors(NamedTuple):
    of_targets: Adjacency
    sources: int
    alone: bool


@dataclass(frozen=True)
class FastRP(Program):
    """Vectors flow from sources to targets. The input `features` gives their last elements."""

    dimensions: int = 128
    round_weights: tuple[float, ...] = ()
    self_influence: float = 0.0
    normalization_strength: float = 0.0
    feature_dimensions: int = 0
    seed: int = 0

    scattered = ("mean",)

    @property
    def value_bytes(self) -> int:
        return 4 * self.dimensions

    def index(self, edges: ShardEdges) -> Neighbors:
        by_target = adjacency(edges.dst, edges.src, edges.targets, edges.weights)
        return Neighbors(by_target, edges.sources, edges.alone)

    def survey(self, index: Neighbors) -> pl.DataFrame:
        if not self.normalization_strength:
            return pl.DataFrame()
        _, sources, weights = index.of_targets
        counted = sources[weights > 0] if len(weights) else sources
        return pl.DataFrame({"degree": np.bincount(counted, minlength=index.sources)})

    def constants(self, rows: range, inputs: pl.DataFrame, surveys: Inbox) -> pl.DataFrame:
        require_room_for_vectors("FastRP", len(rows), self.dimensions, BYTES_PER_VALUE)
        own = np.empty((len(rows), self.dimensions), np.float32)
        width, stream = self.dimensions - self.feature_dimensions, stream_of(self.seed)
        scale = np.full(len(rows), self.dimensions**-0.5)
        if self.normalization_strength:
            degree = np.zeros(len(rows))
            for where, survey in surveys:
                degree[where] += survey["degree"].to_numpy()
            scale *= degree.clip(1) ** self.normalization_strength
        _by_rows(lambda s: _draw_signs(stream, rows.start + s.start, width, scale[s], own[s]), own)
        if self.feature_dimensions:
            features = _matrix(inputs["features"].list.to_array(self.feature_dimensions))
            own[:, width:] = features * math.sqrt(self.feature_dimensions / self.dimensions)
        return pl.DataFrame({"own": _column(own)})

    def start(self, rows: range, constants: pl.DataFrame) -> State:
        zeros = np.zeros((len(rows), self.dimensions), np.float32)
        embedding = _plus_directions(_column(zeros), self.self_influence, constants["own"])
        return State(pl.DataFrame({VALUE: embedding, "mean": constants["own"]}), len(rows))

    def gather(self, index: Neighbors, mirrors: pl.DataFrame) -> pl.DataFrame:
        # It imports Numba, which planning is spared.
        from kiteboxes.kernels.learning.neighbor_means import neighbor_means

        edges, dtype = index.of_targets, np.dtype(np.float32 if index.alone else np.float64)
        require_room_for_vectors("FastRP", edges.size, self.dimensions, dtype.itemsize)
        means, totals = neighbor_means(edges, _matrix(mirrors["mean"]), dtype)
        if ((totals > GREATEST_TOTAL) | (totals > 0) & (totals < LEAST_TOTAL)).any():
            raise KiteboxesError("The weights are too large or small to add up. Rescale them.")
        return pl.DataFrame({"mean": _column(means), "total": totals})

    def apply(self, step: Step) -> State:
        means, totals = _merged(step.inbox, len(step.rows), self.dimensions)
        if (lonely := totals == 0).any():
            means = means.copy()
            means[lonely] = _matrix(step.constants["own"])[lonely]
        mean = _column(means)
        embedding = _plus_directions(step.values, self.round_weights[step.now.number], mean)
        return State(pl.DataFrame({VALUE: embedding, "mean": mean}), len(step.rows))

    def finish(self, state: State) -> pl.Series:
        narrow = _matrix(state.columns[VALUE])
        wide = np.empty(narrow.shape)
        _by_rows(lambda s: np.copyto(wide[s], narrow[s]), wide)
        return _column(wide).arr.to_list()


def project_features(features: Mapping[str, pl.Series], dimensions: int, seed: int) -> pl.Series:
    """A random projection, in which each attribute has the same variance whatever its unit."""
    if not len(next(iter(features.values()))):
        return pl.Series(dtype=pl.List(pl.Float64))
    matrix, summaries = complete_matrix([column.alias(name) for name, column in features.items()])
    require_room_for_vectors("FastRP", len(matrix) + matrix.shape[1], dimensions, 16)
    expect(matrix.size * dimensions * SECONDS_PER_PRODUCT)
    matrix -= matrix[0].copy()  # This makes a constant feature exactly 0.
    matrix -= matrix.mean(axis=0)
    ends = np.cumsum([np.size(summary) for summary in summaries.values()])
    for block in np.split(matrix, ends[:-1], axis=1):
        if largest := max(block.max(), -block.min()):
            block /= largest
            block /= math.sqrt(np.einsum("ij,ij", block, block) / len(block) * len(features))
    axes = generator(seed).normal(0, dimensions**-0.5, (matrix.shape[1], dimensions))
    # The sums of `@` would depend on the threads of BLAS.
    chunks = by_chunks(lambda chunk: np.einsum("ji,jk->ik", chunk, axes), [matrix.T])
    return as_vectors(np.concatenate(chunks))


def _matrix(column: pl.Series) -> Array:
    assert isinstance(column.dtype, pl.Array)
    return read_only(np.ascontiguousarray(column.to_numpy()).reshape(-1, column.dtype.size))


def _column(matrix: Array) -> pl.Series:
    return pl.Series(matrix.ravel()).reshape(matrix.shape)


def _by_rows(kernel: Callable[[slice], None], matrix: Array) -> None:
    step = max(1, VALUES_PER_CALL // matrix.shape[1])
    in_threads(kernel, (slice(i, i + step) for i in range(0, len(matrix), step)))


def _merged(inbox: Inbox, size: int, dimensions: int) -> tuple[Array, Array]:
    """Each vertex's mean and total weight, from those in each shard."""
    if len(inbox) == 1 and isinstance(inbox[0][0], slice):
        return _matrix(inbox[0][1]["mean"]), inbox[0][1]["total"].to_numpy()
    sums, totals = np.zeros((size, dimensions)), np.zeros(size)
    for where, partial in inbox:
        weights = partial["total"].to_numpy()
        sums[where] += _matrix(partial["mean"]) * weights[:, None]
        totals[where] += weights
    sums /= np.where(totals > 0, totals, 1)[:, None]
    return sums.astype(np.float32), totals


def _plus_directions(embedding: pl.Series, weight: float, vectors: pl.Series) -> pl.Series:
    if not weight:
        return embedding
    old, added = _matrix(embedding), _matrix(vectors)
    new = np.empty_like(old)
    _by_rows(lambda s: _add_scaled(old[s], float(weight), added[s], new[s]), new)
    return _column(new)


@compiled
def _draw_signs(stream: np.uint64, first: int, width: int, scale: Array, vectors: Array) -> None:
    for v in range(len(vectors)):
        own = random_bits(stream, first + v)
        for start in range(0, width, 32):
            bits, row = np.int64(random_bits(own, start)), vectors[v, start:width]
            for k in range(min(32, len(row))):
                row[k] = scale[v] if bits >> k & 1 else -scale[v]


@compiled
def _add_scaled(old: Array, length: float, added: Array, new: Array) -> None:
    for v in range(len(old)):
        squares = 0.0
        for k in range(old.shape[1]):
            squares += np.float64(added[v, k]) ** 2
        scale = length / math.sqrt(squares) if squares > SHORTEST**2 else 0.0
        for k in range(old.shape[1]):
            new[v, k] = old[v, k] + scale * added[v, k]
