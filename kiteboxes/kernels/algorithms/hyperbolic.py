"""The popularity x similarity model, after Papadopoulos, Psomas and Krioukov (arXiv 1205.4384).

Popular vertices lie near the center of a hyperbolic disk, similar ones at close angles, and the
nearer two vertices are, the likelier is an edge between them. Each function takes nearly linear
time, except that guessing the temperature counts triangles.
"""

import heapq
import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from kiteboxes.kernels.algorithms.circular_layout import circular_layout
from kiteboxes.kernels.algorithms.triangles import clustering_coefficients
from kiteboxes.kernels.graph.adjacency import NO_WEIGHTS, Adjacency
from kiteboxes.kernels.graph.network import Network, Rules
from kiteboxes.kernels.graph.sorted_adjacency import sorted_adjacency
from kiteboxes.kernels.graph.work_estimates import generator
from kiteboxes.runtime.compiled import Array, compiled
from kiteboxes.runtime.memory_limits import require_memory
from kiteboxes.runtime.placement import expect
from kiteboxes.runtime.threads import in_threads, thread_count

USUAL_EXPONENT, HOTTEST, PREDICTION_TEMPERATURE = 0.6, 0.85, 0.45
BYTES_PER_EDGE, SECONDS_PER_EDGE = 120, 1e-6
PROBABILITY = "hyperbolic_edge_probability"


@dataclass(frozen=True)
class Growth:
    external_degree: float
    internal_degree: float
    exponent: float

    def links_made(self, ranks: Array, size: int) -> Array:
        """How many edges the vertex of each rank starts, among `size` vertices."""
        from scipy.special import boxcox

        if size < 2:
            return np.zeros(size, np.int64)
        b = self.exponent
        share = boxcox(ranks, b - 1) / boxcox(size, b - 1) ** 2 * boxcox(size / ranks, 2 * b - 1)
        expected = self.external_degree + 2 * self.internal_degree * share.clip(min=0)
        counts: Array = expected.clip(max=size - 1).astype(np.int64)
        return counts


def edge_probability() -> pl.Expr:
    """It reads the source's `rank`, the destination's `radial`, both angles and the constants.

    The value is 1 / (1 + exp((distance - R) / 2T)), in which the source's own radius cancels out.
    """
    rank, b, heat = pl.col("rank").cast(pl.Float64), pl.col("exponent"), pl.col("temperature")
    integral = pl.when(b == 1).then(rank.log()).otherwise((1 - rank ** (b - 1)) / (1 - b))
    gap = math.pi - (math.pi - (pl.col("src_angle") - pl.col("dst_angle")) % math.tau).abs()
    scale = heat / (math.pi * heat).sin() * integral / pl.col("degree")
    return 1 / (1 + ((pl.col("radial") / 2 + (gap * scale).log()) / heat).exp())


def guess_temperature(network: Network) -> float:
    src, dst, rules = network.edges.src, network.edges.dst, Rules(directed=True)
    outgoing = sorted_adjacency(src, dst, network.size, NO_WEIGHTS, rules)
    incoming = sorted_adjacency(dst, src, network.size, NO_WEIGHTS, rules)
    shares = clustering_coefficients(outgoing, incoming, 1.0).to_numpy()
    guess = 4 * (0.9 - shares.mean()) + 0.1 if len(shares) else 0
    return guess if 0 < guess < HOTTEST else HOTTEST


def guess_exponent(degrees: pl.Series) -> float:
    """From the slope of the degree distribution between its two ends, on log-log axes."""
    positive = degrees.filter(degrees > 0).to_numpy()
    if not len(positive) or positive.min() == positive.max():
        return USUAL_EXPONENT
    slope = math.log((positive == positive.min()).sum()) / math.log(positive.max() / positive.min())
    return 1 / (slope - 1) if 2 < slope < 3 else USUAL_EXPONENT


def map_coordinates(network: Network, seed: int) -> dict[str, Array]:
    size, arcs = network.size, network.arcs
    degree = np.bincount(arcs.src, minlength=size)
    radial = np.empty(size)
    radial[np.argsort(-degree, kind="stable")] = 2 * np.log(_birth_ranks(size))
    return {"radial": radial, "angular": circular_layout(network.matrix(), generator(seed))}


def grown_edges(size: int, growth: Growth, seed: int) -> dict[str, Array]:
    ranks = _birth_ranks(size)
    radial, angular = 2 * np.log(ranks), generator(seed).random(size) * math.tau
    nothing = Adjacency(np.zeros(size + 1, np.int64), np.empty(0, np.int64), NO_WEIGHTS)
    src, dst = _nearest(radial, angular, growth.links_made(ranks, size), nothing)
    keys = np.sort(np.r_[src << 32 | dst, dst << 32 | src])
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return {"radial": radial, "angular": angular, "src": keys >> 32, "dst": keys & 0xFFFFFFFF}


def likeliest_edges(
    network: Network, radial: pl.Series, angular: pl.Series, growth: Growth, count: int
) -> dict[str, Any]:
    """Each of the best pairs in both directions. Only vertices with both coordinates take part."""
    placed = pl.DataFrame({"radial": radial, "angle": angular % math.tau}).with_row_index("vertex")
    placed = placed.drop_nulls().sort("radial", maintain_order=True).with_row_index("rank", 1)
    vertices = placed["vertex"].to_numpy()
    known, count = network.matrix()[vertices][:, vertices], min(count, len(vertices) ** 2)
    # No vertex can be the source of more than `count` of the best pairs.
    wanted = growth.links_made(placed["rank"].to_numpy(), len(vertices)).clip(max=count)
    coordinates = np.array(placed["radial"]), np.array(placed["angle"])
    linked = Adjacency(known.indptr.astype(np.int64), known.indices.astype(np.int64), NO_WEIGHTS)
    src, dst = _nearest(*coordinates, wanted, linked)
    count = min(count, len(src))
    best = (
        placed[src]
        .select("rank", src="vertex", src_angle="angle")
        .hstack(placed[dst].select("radial", dst="vertex", dst_angle="angle"))
        .with_columns(
            exponent=growth.exponent,
            temperature=PREDICTION_TEMPERATURE,
            degree=growth.external_degree,
        )
        .select(
            src=pl.min_horizontal("src", "dst"),
            dst=pl.max_horizontal("src", "dst"),
            probability=edge_probability(),
        )
        .top_k(2 * count, by=["probability", "src", "dst"], reverse=[False, True, True])
        .sort("probability", "src", "dst", descending=[True, False, False])
        .unique(["src", "dst"], keep="first", maintain_order=True)
        .head(count)
    )
    both = pl.concat([best, best.with_columns(src="dst", dst="src")])
    return both.rename({"probability": PROBABILITY}).to_dict()


def _birth_ranks(size: int) -> Array:
    """The ranks start at ln(size), which keeps the first vertices off the very center."""
    return np.arange(size) + max(1.0, math.floor(math.log(size or 1)))


def _nearest(radial: Array, angular: Array, wanted: Array, known: Adjacency) -> tuple[Array, Array]:
    """Edges to the `wanted` nearest that are not `known`. The vertices are in order of radius."""
    require_memory(wanted.sum() * BYTES_PER_EDGE, f"Choosing {wanted.sum():,} edges")
    expect(wanted.sum() * SECONDS_PER_EDGE)
    size, threads = len(radial), thread_count()
    rings = np.minimum(2 ** np.arange(size.bit_length() + 1) - 1, size)
    order = np.arange(size)
    for first, stop in pairwise(rings):
        order[first:stop] = first + pl.Series(angular[first:stop]).arg_sort().to_numpy()
    starts, dst = np.r_[0, np.cumsum(wanted)], np.full(wanted.sum(), -1)
    # The distance grows with the gap in angle times this. The ceiling keeps it finite.
    stretch = np.exp(((radial - radial[:1]) / 2).clip(max=700))
    disk = stretch[order], angular[order], order, rings, stretch[rings[:-1]]
    in_threads(lambda i: _search(disk, known, starts, i, threads, dst), range(threads))
    return np.repeat(np.arange(size), wanted)[dst >= 0], dst[dst >= 0]


@compiled
def _search(
    disk: tuple[Array, ...], known: Adjacency, starts: Array, thread: int, threads: int, out: Array
) -> None:
    """Walks each ring both ways from a vertex's angle, until nothing further on can be nearer."""
    stretch, angular, vertex, rings, least_stretch = disk
    offsets, excluded, _ = known
    barred_for, cursors = np.full(len(vertex), -1), np.zeros(len(rings), np.int64)
    for place in range(thread, len(vertex), threads):
        v, angle = vertex[place], angular[place]
        wanted = starts[v + 1] - starts[v]
        if wanted == 0:
            continue
        barred_for[v] = v
        for other in excluded[offsets[v] : offsets[v + 1]]:
            barred_for[other] = v
        # Negated distances, so that the farthest is on top. It starts full of blanks.
        best = [(-np.inf, -1)] * wanted
        for ring in range(len(least_stretch)):
            first, size = rings[ring], rings[ring + 1] - rings[ring]
            # The vertices come by angle, so this moves little, apart from where a ring begins.
            ahead = cursors[ring]
            while ahead < size and angular[first + ahead] < angle:
                ahead += 1
            while ahead > 0 and angular[first + ahead - 1] >= angle:
                ahead -= 1
            cursors[ring], behind = ahead, ahead - 1
            for _ in range(size):
                a, b = first + ahead - size * (ahead >= size), first + behind + size * (behind < 0)
                gap_a = angular[a] - angle + math.tau * (ahead >= size)
                gap_b = angle - angular[b] + math.tau * (behind < 0)
                gap, chosen = min(gap_a, gap_b), a if gap_a <= gap_b else b
                if least_stretch[ring] * gap >= -best[0][0]:
                    break
                ahead, behind = ahead + (gap_a <= gap_b), behind - (gap_a > gap_b)
                if stretch[chosen] * gap < -best[0][0] and barred_for[vertex[chosen]] != v:
                    heapq.heapreplace(best, (-stretch[chosen] * gap, vertex[chosen]))
        for i in range(wanted):
            out[starts[v] + i] = best[i][1]
