"""A force layout with the forces of ForceAtlas2 (Jacomy and others, 2014).

Edges pull in proportion to their length. Vertices, with degree + 1 as mass, push each other in
inverse proportion to distance. Far groups push as one (Barnes and Hut, 1986), so a round takes
O(edges + vertices log vertices). Points are complex numbers.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from kiteboxes.kernels.drawing.packing import components_of, edge_lengths, packed
from kiteboxes.kernels.drawing.pivot_mds import by_pivots
from kiteboxes.kernels.graph.adjacency import Adjacency
from kiteboxes.kernels.graph.network import Network
from kiteboxes.kernels.graph.work_estimates import generator
from kiteboxes.runtime.compiled import Array, compiled
from kiteboxes.runtime.placement import expect
from kiteboxes.runtime.threads import in_threads, thread_count

SECONDS_PER_VERTEX, ROUND_IN_VERTICES = 3e-7, 500
PIVOTS = 30
LEAF_SIZE = 8
VERTICES_PER_THREAD = 2000
"""A round over fewer vertices takes less time than handing them to a thread."""
NEAR = 4.0
"""Two groups are opened when their squared distance is under this many times their variances."""
ROUNDS_PER_TREE, PUSHERS_PER_LEAF = 10, 64
MOMENTUM = 0.8
FIRST_STEP, LAST_STEP = 0.1, 0.002
"""The most that a vertex moves in a round, as a share of the layout's radius."""


class Tree(NamedTuple):
    """Vertices grouped as they lay at one time. Node i has the children 2i and 2i + 1."""

    order: Array
    bounds: Array
    """Where each leaf begins in `order`."""
    starts: Array
    """In `pushers`, the far nodes of leaf i begin at `starts[2i]`, and its near leaves follow."""
    pushers: Array


def force_layout(network: Network, iterations: int, gravity: float, seed: int) -> pl.Series:
    size, pairs = network.size, network.pairs
    if size < 2:
        return pl.Series([[0.0, 0.0]] * size, dtype=pl.List(pl.Float64))
    expect(iterations * (size + ROUND_IN_VERTICES + len(pairs) / 50) * SECONDS_PER_VERTEX)
    offsets, neighbors, weights = network.adjacency()
    springs = pairs.weights_or_ones / (pairs.weights_or_ones.mean() if pairs else 1)
    mass = np.diff(offsets) + 1.0
    # On a disc of even density, a pull to the center that grows with distance keeps its shape.
    pull = gravity * mass * 2 * len(pairs) / mass.sum() if pairs else mass
    graph = Adjacency(offsets, neighbors, weights / (weights.mean() if len(weights) else 1))
    points, shares = _first_guess(network, seed), (mass / mass.sum()).astype(complex)
    # At rest, the work of all pulls equals that of all pushes, which gives the scale.
    pulls = (springs * np.abs(points[pairs.src] - points[pairs.dst]) ** 2).sum()
    pushes = (mass.sum() ** 2 - np.square(mass).sum()) / 2
    points *= np.sqrt(pushes / (pulls + (pull * np.abs(points) ** 2).sum()))
    velocity = np.zeros(size, complex)
    threads = min(thread_count(), size // VERTICES_PER_THREAD + 1)
    for done in range(iterations):
        most = FIRST_STEP * (LAST_STEP / FIRST_STEP) ** (done / max(1, iterations - 1))
        if done % ROUNDS_PER_TREE == 0:
            tree, radius = _tree(points, mass), points.std()
        nodes = _sum_up(points, mass, tree.order, tree.bounds)
        state = points, graph, pull, tree, nodes, most * radius, velocity
        in_threads(partial(_accelerate, *state, threads), range(threads))
        points += velocity
        points -= np.einsum("i,i", shares, points)
    plane = points.view(float).reshape(-1, 2)
    plane /= edge_lengths(network, plane).mean() if pairs else points.std()
    return pl.Series(plane).arr.to_list()


def _first_guess(network: Network, seed: int) -> Array:
    """Pivot MDS in hops, shaken so that no two vertices coincide."""
    hops = network.unweighted()
    component = components_of(hops)
    guess = packed(hops, component, by_pivots(hops, component, 2, PIVOTS, seed))
    plane = guess.explode().to_numpy() + generator(seed).normal(0, 0.3, 2 * network.size)
    points: Array = plane.view(complex)
    points -= points.mean()
    return points


def _tree(points: Array, mass: Array) -> Tree:
    """Builds the tree, which stays good enough while the vertices have not moved far."""
    from scipy.spatial import KDTree

    order = KDTree(np.c_[points.real, points.imag], LEAF_SIZE // 2).indices.astype(np.int64)
    # Halving the order as the tree did gives its leaves.
    bounds = np.array([0, len(points)])
    while np.diff(bounds).max() > LEAF_SIZE:
        bounds = np.sort(np.r_[bounds, bounds[:-1] + np.diff(bounds) // 2])
    center, variance = _sum_up(points, mass, order, bounds)[3:]
    starts, room = np.zeros(2 * len(bounds) - 1, np.int64), PUSHERS_PER_LEAF * len(bounds)
    while not _list_pushers(center, variance, starts, pushers := np.empty(room, np.uint32)):
        room *= 2
    return Tree(order, bounds, starts, pushers)


@compiled
def _sum_up(points: Array, mass: Array, order: Array, bounds: Array) -> tuple[Array, ...]:
    """The points and masses in the tree's order, and each node's mass, center and variance."""
    leaves = len(bounds) - 1
    places, center = np.empty(len(order), np.complex128), np.zeros(2 * leaves, np.complex128)
    masses, total, variance = np.zeros(len(order)), np.zeros(2 * leaves), np.zeros(2 * leaves)
    for node in range(2 * leaves - 1, 0, -1):
        if node >= leaves:
            for i in range(bounds[node - leaves], bounds[node - leaves + 1]):
                places[i], masses[i] = points[order[i]], mass[order[i]]
                total[node] += masses[i]
                center[node] += masses[i] * places[i]
                variance[node] += masses[i] * (places[i].real ** 2 + places[i].imag ** 2)
        total[node >> 1] += total[node]
        center[node >> 1] += center[node]
        variance[node >> 1] += variance[node]
        center[node] *= 1 / total[node]
        variance[node] = (
            variance[node] / total[node] - center[node].real ** 2 - center[node].imag ** 2
        )
    return places, masses, total, center, variance


@compiled
def _list_pushers(center: Array, variance: Array, starts: Array, pushers: Array) -> bool:
    """Fills `starts` and `pushers`, and returns whether `pushers` was long enough."""
    leaves, count = len(center) // 2, 0
    stack, near = np.empty(64, np.uint32), np.empty(leaves, np.uint32)
    for leaf in range(leaves):
        if count + leaves > len(pushers):
            return False
        own, stack[0], waiting, close = leaves + leaf, 1, 1, 0
        while waiting:
            waiting -= 1
            node = stack[waiting]
            away = center[own] - center[node]
            if away.real**2 + away.imag**2 > NEAR * (variance[own] + variance[node]) + 1e-9:
                pushers[count], count = node, count + 1
            elif node < leaves:
                stack[waiting], stack[waiting + 1] = 2 * node, 2 * node + 1
                waiting += 2
            else:
                near[close], close = node - leaves, close + 1
        for i in range(close):
            pushers[count + i] = near[i]
        starts[2 * leaf + 1], starts[2 * leaf + 2], count = count, count + close, count + close
    return True


@compiled
def _accelerate(
    points: Array,
    graph: Adjacency,
    pull: Array,
    tree: Tree,
    nodes: tuple[Array, ...],
    longest: float,
    velocity: Array,
    threads: int,
    thread: int,
) -> None:
    offsets, neighbors, springs = graph
    order, bounds, starts, pushers = tree
    places, masses, total, center, variance = nodes
    leaves = len(bounds) - 1
    for leaf in range(leaves * thread // threads, leaves * (thread + 1) // threads):
        # The far field at the leaf's center, and its change from there.
        own, field, slope = leaves + leaf, 0j, 0j
        for node in pushers[starts[2 * leaf] : starts[2 * leaf + 1]]:
            away = center[own] - center[node]
            # Groups that have since run into each other do not push like two points.
            share = 1 / max(away.real**2 + away.imag**2, variance[own] + variance[node])
            inverse = complex(away.real * share, away.imag * share)
            push = complex(inverse.real * total[node], inverse.imag * total[node])
            field, slope = field + push, slope - push * inverse
        for i in range(bounds[leaf], bounds[leaf + 1]):
            v, here = order[i], places[i]
            push = field + slope * (here - center[own]).conjugate()
            for other in pushers[starts[2 * leaf + 1] : starts[2 * leaf + 2]]:
                for j in range(np.uint64(bounds[other]), np.uint64(bounds[other + 1])):
                    away = here - places[j]
                    share = masses[j] / (away.real**2 + away.imag**2 + 1e-9)
                    push += complex(away.real * share, away.imag * share)
            force, stiffness = masses[i] * push, pull[v]
            for e in range(np.uint64(offsets[v]), np.uint64(offsets[v + 1])):
                spring, there = springs[e] if len(springs) else 1.0, points[neighbors[e]]
                force += complex(there.real * spring, there.imag * spring)
                stiffness += spring
            step = MOMENTUM * velocity[v] + force * (0.5 / stiffness) - 0.5 * here
            velocity[v] = step * (longest / max(np.sqrt(step.real**2 + step.imag**2), longest))
