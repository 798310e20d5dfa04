"""Skip-gram with negative sampling (Mikolov et al., 2013), in parallel and without races.

As in GraphVite (Zhu et al., WWW 2019), the vertices are divided into blocks, and the pairs of a
vertex and a context into a grid of buckets. The buckets on a diagonal share no row of either
matrix, so threads train them side by side, and their number changes nothing. As in PyTorch-BigGraph
(Lerer et al., 2019), negatives are the contexts of other pairs, and a few pairs share them. A pair
takes O(dimensions).
"""

import math
from typing import NamedTuple

import numpy as np

from kiteboxes.kernels.graph.adjacency import counting_sort
from kiteboxes.kernels.learning.splitmix import random_bits, random_share
from kiteboxes.runtime.compiled import Array, compiled
from kiteboxes.runtime.intrinsics import multiply_add, prefetch
from kiteboxes.runtime.threads import in_threads, thread_count

MOST_BLOCKS = 64
FEWEST_PER_BLOCK = 256
"""Negatives come from the context's own block, so it must be a fair sample of the vertices."""
FEWEST_PER_DIAGONAL = 1 << 15
"""Fewer pairs would not repay waking the threads."""
RATE_BUDGET, LEAST_RATE, GREATEST_RATE = 50, 0.025, 0.15
NEGATIVE_WEIGHT = 2.5
"""Each of two negatives counts so much, in place of word2vec's five."""
PAIRS_PER_NEGATIVE = 8
PAIRS_AHEAD, VALUES_PER_CACHE_LINE = 4, 16
SURE_SCORE, STEPS_PER_UNIT = 8, 64
_SCORES = np.linspace(-SURE_SCORE, SURE_SCORE, 2 * SURE_SCORE * STEPS_PER_UNIT + 1)
_SIGMOID = np.r_[0, 1 / (1 + np.exp(-_SCORES[1:-1])), 1].astype(np.float32)


class Model(NamedTuple):
    vectors: Array
    contexts: Array
    block_of: Array
    blocks: int


def untrained(
    degrees: Array, dimensions: int, batch_pairs: int, random: np.random.Generator
) -> Model:
    size = len(degrees)
    most = min(np.count_nonzero(degrees) / FEWEST_PER_BLOCK, batch_pairs / FEWEST_PER_DIAGONAL)
    blocks = 1 << int(math.log2(np.clip(most, 1, MOST_BLOCKS)))
    # Dealing the vertices out by degree gives the blocks equal work.
    block_of = np.empty(size, np.uint8)
    block_of[np.lexsort((random.random(size), degrees))] = np.arange(size) % blocks
    vectors, contexts = _aligned_zeros(size, dimensions), _aligned_zeros(size, dimensions)
    random.random(dtype=np.float32, out=vectors)
    vectors -= 0.5
    vectors *= 2 / dimensions
    return Model(vectors, contexts, block_of, blocks)


def first_rate(pairs_per_vertex: int) -> float:
    """word2vec's learning rate, or a higher one if vertices have too few pairs to get far by it."""
    return min(max(RATE_BUDGET / pairs_per_vertex, LEAST_RATE), GREATEST_RATE)


def train(
    model: Model, walks: Array, window: int, stream: np.uint64, rates: tuple[float, float]
) -> None:
    """One pass over the walks. The learning rate goes from the first of `rates` to the second."""
    blocks, pairs = model.blocks, np.empty((walks.size * 2 * window, 2), np.uint32)
    offsets = counting_sort(
        walks.size,
        blocks**2,
        lambda s, counts: _pair(model, walks, s.start, s.stop, window, stream, counts, pairs[:0]),
        lambda s, cursors: _pair(model, walks, s.start, s.stop, window, stream, cursors, pairs),
    )
    threads = min(thread_count(), blocks)
    for diagonal, rate in enumerate(np.linspace(*rates, blocks, endpoint=False)):
        calls = ((diagonal, rate, first, threads) for first in range(threads))
        in_threads(lambda call: _descend(model, pairs, offsets, stream, *call), calls)


def _aligned_zeros(rows: int, width: int) -> Array:
    """It starts on a cache line, so that threads on neighboring rows do not share one."""
    spacious = np.zeros(rows * width + VALUES_PER_CACHE_LINE, np.float32)
    start = -(spacious.ctypes.data // spacious.itemsize) % VALUES_PER_CACHE_LINE
    return spacious[start : start + rows * width].reshape(rows, width)


@compiled
def _pair(
    model: Model,
    walks: Array,
    start: int,
    stop: int,
    window: int,
    stream: np.uint64,
    cursors: Array,
    pairs: Array,
) -> None:
    """Places the pairs around these visits in their buckets. If `pairs` is empty, it only counts.

    Each visit draws how far it reaches, so that nearer vertices count more.
    """
    _, _, block_of, blocks = model
    length = walks.shape[1]
    for visit in range(start, stop):
        w, step = divmod(visit, length)
        vertex, reach = walks[w, step], 1 + int(random_share(stream, visit) * window)
        own_block = block_of[vertex]
        for other in range(max(0, step - reach), min(length, step + reach + 1)):
            if other != step:
                context = walks[w, np.uint64(other)]
                bucket = np.uint64(block_of[context] * blocks + own_block)
                slot = np.uint64(cursors[bucket])
                cursors[bucket] += 1
                if len(pairs):
                    pairs[slot, 0], pairs[slot, 1] = vertex, context


@compiled
def _descend(
    model: Model,
    pairs: Array,
    offsets: Array,
    stream: np.uint64,
    diagonal: int,
    rate: float,
    first: int,
    stride: int,
) -> None:
    """Stochastic gradient descent on every `stride`-th bucket of a diagonal."""
    vectors, contexts, _, blocks = model
    width = vectors.shape[1]
    pull, push = np.float32(rate), np.float32(-rate * NEGATIVE_WEIGHT)
    for block in range(first, blocks, stride):
        bucket = block * blocks + (block + diagonal) % blocks
        start, stop = offsets[bucket], offsets[bucket + 1]
        if start == stop:
            continue
        draws = random_bits(stream, -2 - bucket)
        low, count = (
            offsets[block * blocks],
            offsets[(block + 1) * blocks] - offsets[block * blocks],
        )
        a = next_a = pairs[low + int(random_share(draws, 0) * count), 1]
        b = next_b = pairs[low + int(random_share(draws, 1) * count), 1]
        for i in range(start, stop):
            if (i - start) % PAIRS_PER_NEGATIVE == 0:
                a, next_a = next_a, pairs[low + int(random_share(draws, 2 * i + 2) * count), 1]
                b, next_b = next_b, pairs[low + int(random_share(draws, 2 * i + 3) * count), 1]
                for k in range(0, width, VALUES_PER_CACHE_LINE):
                    prefetch(contexts, next_a * width + k)
                    prefetch(contexts, next_b * width + k)
            ahead = min(i + PAIRS_AHEAD, stop - 1)
            for k in range(0, width, VALUES_PER_CACHE_LINE):
                prefetch(vectors, pairs[ahead, 0] * width + k)
                prefetch(contexts, pairs[ahead, 1] * width + k)
            v, c = pairs[i, 0], pairs[i, 1]
            on_c = on_a = on_b = np.float32(0)
            for k in range(width):
                on_c = multiply_add(vectors[v, k], contexts[c, k], on_c)
                on_a = multiply_add(vectors[v, k], contexts[a, k], on_a)
                on_b = multiply_add(vectors[v, k], contexts[b, k], on_b)
            to_c, to_a, to_b = pull * _sigmoid(-on_c), push * _sigmoid(on_a), push * _sigmoid(on_b)
            for k in range(width):
                x, at_c, at_a, at_b = vectors[v, k], contexts[c, k], contexts[a, k], contexts[b, k]
                moved = multiply_add(to_a, at_a, multiply_add(to_b, at_b, x))
                vectors[v, k] = multiply_add(to_c, at_c, moved)
                contexts[c, k] = multiply_add(to_c, x, at_c)
                contexts[a, k] = multiply_add(to_a, x, contexts[a, k])
                contexts[b, k] = multiply_add(to_b, x, contexts[b, k])


@compiled
def _sigmoid(score: np.float32) -> np.float32:
    place = int((score + SURE_SCORE) * STEPS_PER_UNIT + 0.5)
    return np.float32(_SIGMOID[min(max(place, 0), len(_SIGMOID) - 1)])
