"""A force layout that goes from coarse graphs to fine ones (Walshaw, 2003; Hu, 2005).

The coarser graphs are those of the Louvain method, so a community is placed as a whole before its
members are. Large graphs then need only a few rounds, and the time is nearly linear.
"""

import numpy as np
import polars as pl

from kiteboxes.kernels.algorithms.louvain import coarsenings
from kiteboxes.kernels.communities.levels import Level
from kiteboxes.kernels.drawing.forces import Body, Laws, relax
from kiteboxes.kernels.drawing.packing import as_vectors, components_of, edge_lengths, side_by_side
from kiteboxes.kernels.drawing.pivot_mds import by_pivots
from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.kernels.graph.network import Edges, Network
from kiteboxes.kernels.graph.work_estimates import generator
from kiteboxes.runtime.compiled import Array, read_only
from kiteboxes.runtime.placement import expect

ITERATIONS, GRAVITY = 200, 0.02
STRONGEST_GRAVITY = 10.0
"""It leaves an even disc, so more would change nothing but risk overflow."""
SMALL = 300
"""Components of up to this many vertices are not coarsened further."""
SHRINKING = 3
"""A coarser graph is skipped unless it has this many times fewer vertices."""
PIVOTS, FARTHEST_GUESS = 20, 2.5
ALIGNING_EDGES, ALIGNED = 100_000, 0.3
"""A sample of edges, and how much their directions must agree for the graph to be a grid."""
EDGES_PER_VERTEX = 30
"""This many edges take as long in a round as one vertex."""
ALL_ROUNDS_UP_TO, FALLOFF, LEAST_SHARE = 1000, 0.4, 0.1
"""A level with more vertices gets a share of the rounds, which falls by a power of its size."""
SECONDS_PER_VERTEX, ROUND_IN_VERTICES = 4e-7, 500
WEIGHT_RANGE = 1000.0
"""A weight counts as at most this many times the geometric mean, and at least its inverse."""
SMALLER_SPACING = 0.8
"""The smaller components get this share of the largest one's spacing between vertices."""


def force_layout(
    network: Network, iterations: int = ITERATIONS, gravity: float = GRAVITY, seed: int = 0
) -> pl.Series:
    points = by_forces(network, iterations, gravity, seed)
    return as_vectors(points / edge_lengths(network, points).mean() if network.pairs else points)


def by_forces(
    network: Network, iterations: int = ITERATIONS, gravity: float = GRAVITY, seed: int = 0
) -> Array:
    """The packed components, at a scale where vertices are about 1 apart."""
    if not network.pairs:
        return side_by_side(np.arange(network.size), np.zeros((network.size, 2)), 1.0)
    expect_rounds(network, iterations)
    random, component = generator(seed), components_of(network)
    *finer, body = _hierarchy(network, component, random)
    points = _first_guess(body, random, seed)
    while True:
        points = _standardized(points, body.component, body.mass)
        # A coarse graph has plain springs, which pull as the finest one's edges will on its groups.
        # So the groups need not travel through each other there.
        laws = Laws(min(float(gravity), STRONGEST_GRAVITY), gathering=not finer)
        lengths = relax(body, points, rounds_for(body.graph, iterations), laws)
        if not finer:
            break
        coarse, body = body, finer.pop()
        # A group starts on its share of the area, unless its neighbors are nearer than that.
        area = coarse.mass / np.bincount(coarse.component, coarse.mass)[coarse.component]
        radius = np.where(lengths > 0, np.minimum(np.sqrt(area), lengths / 2), 1)
        points = points[body.group] + scattered(radius[body.group], random)
    sizes = np.bincount(component)
    # On a disc of n points that are 1 apart, the mean squared distance from the center is n / 2π.
    radii = np.sqrt(sizes / (2 * np.pi)) * np.where(sizes < sizes[0], SMALLER_SPACING, 1)
    points = _upright(network, _standardized(points, component, np.ones(network.size)), component)
    points *= radii[component, None]
    return side_by_side(component, points, 1.0)


def expect_rounds(network: Network, iterations: int) -> None:
    size = network.size + len(network.pairs) / EDGES_PER_VERTEX
    expect(_rounds(size, iterations) * (size + ROUND_IN_VERTICES) * SECONDS_PER_VERTEX)


def rounds_for(graph: Adjacency, iterations: int) -> int:
    return _rounds(_linked(graph.offsets) + len(graph.neighbors) / 2 / EDGES_PER_VERTEX, iterations)


def _rounds(size: float, iterations: int) -> int:
    share = min(1, ALL_ROUNDS_UP_TO / max(size, 1)) ** FALLOFF
    return int(np.ceil(iterations * max(share, LEAST_SHARE)))


def scattered(radius: Array, random: np.random.Generator) -> Array:
    """A point on a disc of each radius, all places being equally likely."""
    angle, distance = 2 * np.pi * random.random(len(radius)), np.sqrt(random.random(len(radius)))
    points: Array = np.column_stack([np.cos(angle), np.sin(angle)]) * (radius * distance)[:, None]
    return points


def springs(network: Network) -> Level:
    """The graph with weights around 1."""
    offsets, neighbors, weights = network.adjacency()
    volumes = np.diff(offsets).astype(float)
    if len(weights):
        logs, limit = np.log(weights.clip(max=np.finfo(float).max)), np.log(WEIGHT_RANGE)
        weights = read_only(np.exp((logs - logs.mean()).clip(-limit, limit)))
        volumes = np.bincount(neighbors, weights, network.size)
    return Level(offsets, neighbors, weights, volumes)


def masses(level: Level) -> Array:
    """Degree + 1, as in ForceAtlas2. Weights count by their root, so strong edges are shorter."""
    mass: Array = np.sqrt(level.volumes * np.diff(level.offsets)) + 1
    return mass


def _hierarchy(network: Network, component: Array, random: np.random.Generator) -> list[Body]:
    """The graph and its coarser versions. The groups of each are the vertices of the next."""
    level, bodies = springs(network), []
    mass, groups = masses(level), np.arange(network.size)
    for step, merged in coarsenings(level, random):
        groups, count = step[groups], len(merged.volumes)
        if not len(merged.neighbors) or np.bincount(component).max() <= SMALL:
            break
        if _linked(merged.offsets) * SHRINKING <= _linked(level.offsets):
            bodies.append(Body(Adjacency(*level[:3]), mass, component, groups))
            members, component = component, np.empty(count, np.int64)
            component[groups] = members
            level, mass, groups = merged, np.bincount(groups, mass), np.arange(count)
    return [*bodies, Body(Adjacency(*level[:3]), mass, component, groups)]


def _linked(offsets: Array) -> int:
    return int(np.count_nonzero(np.diff(offsets)))


def _first_guess(body: Body, random: np.random.Generator, seed: int) -> Array:
    """Pivot MDS in hops, shaken so that no two vertices coincide."""
    offsets, neighbors, _ = body.graph
    size = body.graph.size
    ends = np.repeat(np.arange(size, dtype=np.uint32), np.diff(offsets))
    guess = by_pivots(Network(Edges(ends, neighbors, size, size)), body.component, 2, PIVOTS, seed)
    # Where a hub makes all distances alike, the pivots land far beyond the other vertices.
    radius = np.hypot(*guess.T) + 1
    mean = np.bincount(body.component, radius) / np.bincount(body.component)
    guess *= np.minimum(1, FARTHEST_GUESS * mean[body.component] / radius)[:, None]
    shaken: Array = guess + scattered(np.full(size, 0.5), random)
    return shaken


def _standardized(points: Array, component: Array, mass: Array) -> Array:
    """Each component around the origin, with a mean squared distance of 1 from it."""
    share = mass / np.bincount(component, mass)[component]
    x, y = (axis - np.bincount(component, share * axis)[component] for axis in points.T)
    radii = np.sqrt(np.bincount(component, share * (x * x + y * y)))
    scaled: Array = np.column_stack([x, y]) / np.where(radii > 0, radii, 1)[component, None]
    return scaled


def _upright(network: Network, points: Array, component: Array) -> Array:
    """Turns each component so that its long axis is horizontal, and a grid's lines are too."""

    def sums(labels: Array, values: Array) -> Array:
        count = component.max() + 1
        return np.bincount(labels, values.real, count) + 1j * np.bincount(
            labels, values.imag, count
        )

    plane = points.view(complex).ravel()
    plane = plane * np.exp(-0.5j * np.angle(sums(component, plane**2)))[component]
    sample = slice(None, None, len(network.pairs) // ALIGNING_EDGES + 1)
    src, dst = network.pairs.src[sample], network.pairs.dst[sample]
    fourfold = np.exp(4j * np.angle(plane[src] - plane[dst]))
    agreement, edges = sums(component[src], fourfold), sums(component[src], np.abs(fourfold)).real
    is_grid = np.abs(agreement) > ALIGNED * edges + np.sqrt(edges)
    turned: Array = plane * np.exp(-0.25j * np.angle(agreement) * is_grid)[component]
    return turned.view(float).reshape(-1, 2)
