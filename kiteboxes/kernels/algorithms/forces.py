"""A force layout with the forces of ForceAtlas2 (Jacomy and others, 2014).

Edges pull in proportion to their length. Vertices, with degree + 1 as mass, push each other in
inverse proportion to distance. Far groups push as one (Barnes and Hut, 1986), so a round takes
O(edges + vertices log vertices). Points are complex numbers.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from kiteboxes.kernels.algorithms import layout
from kiteboxes.kernels.algorithms.effort import expect, generator
from kiteboxes.kernels.algorithms.network import Network, on_network
from kiteboxes.kernels.compiled import Array, compiled, in_threads, thread_count

SECONDS_PER_VERTEX, ROUND_IN_VERTICES = 5e-7, 500
PIVOTS = 30
LEAF_SIZE = 8
VERTICES_PER_THREAD = 2000
NEAR = 4.0
"""Two groups are opened when their squared distance is under this many times their variances."""
ROUNDS_PER_TREE = 10
MOMENTUM = 0.8
FIRST_STEP, LAST_STEP = 0.1, 0.002
"""The most that a vertex moves in a round, as a share of the layout's radius."""


@on_network
def force_layout(network: Network, iterations: int, gravity: float, seed: int) -> pl.Series:
    size, pairs = network.size, network.pairs
    if size < 2:
        return pl.Series([[0.0, 0.0]] * size, dtype=pl.List(pl.Float64))
    expect(iterations * (size + ROUND_IN_VERTICES + len(pairs) / 50) * SECONDS_PER_VERTEX)
    springs = network.matrix()
    if pairs and pairs.weights is not None:
        springs /= pairs.weights.mean()
    mass, stiffness = np.diff(springs.indptr) + 1.0, springs.sum(axis=1)
    # On a disc of even density, a pull to the center that grows with distance keeps its shape.
    pull = gravity * mass * stiffness.sum() / mass.sum() if pairs else mass
    stiffness = stiffness + pull

    def attraction(points: Array) -> Array:
        neighbors = (springs @ points.view(float).reshape(-1, 2)).view(complex).ravel()
        force: Array = neighbors - stiffness * points
        return force

    points = _first_guess(network, seed)
    # At rest, the work of all pulls equals that of all pushes, which gives the scale.
    pushes = (mass.sum() ** 2 - np.square(mass).sum()) / 2
    points *= np.sqrt(pushes / -(attraction(points) * points.conj()).real.sum())
    velocity = np.zeros(size, complex)
    for done, most in enumerate(np.geomspace(FIRST_STEP, LAST_STEP, iterations)):
        if done % ROUNDS_PER_TREE == 0:
            repulsion = _repulsion(points, mass)
        velocity = MOMENTUM * velocity + (attraction(points) + repulsion(points)) / (2 * stiffness)
        longest = most * points.std()
        velocity *= longest / np.maximum(np.abs(velocity), longest)
        points = points + velocity
        points -= np.average(points, weights=mass)
    plane = points.view(float).reshape(-1, 2)
    plane /= layout.edge_lengths(network, plane).mean() if pairs else points.std()
    return pl.Series(plane).arr.to_list()


def _first_guess(network: Network, seed: int) -> Array:
    """Pivot MDS in hops, shaken so that no two vertices coincide."""
    hops = replace(network, weights=None)
    component = layout.components_of(hops)
    guess = layout.packed(hops, component, layout.by_pivots(hops, component, 2, PIVOTS, seed))
    plane = guess.explode().to_numpy() + generator(seed).normal(0, 0.3, 2 * network.size)
    points: Array = plane.view(complex)
    points -= points.mean()
    return points


def _repulsion(points: Array, mass: Array) -> Callable[[Array], Array]:
    """Groups the vertices as they lie now. The grouping serves while they have not moved far."""
    from scipy.spatial import KDTree

    order = KDTree(np.c_[points.real, points.imag], LEAF_SIZE // 2).indices
    # Halving the order as the tree did gives its leaves. Node i has the children 2i and 2i + 1.
    bounds = np.array([0, len(points)])
    while np.diff(bounds).max() > LEAF_SIZE:
        bounds = np.sort(np.r_[bounds, bounds[:-1] + np.diff(bounds) // 2])
    mass = mass[order]

    def by_node(values: Array) -> Array:
        levels = [np.add.reduceat(values, bounds[:-1])]
        while len(levels[-1]) > 1:
            levels.append(levels[-1][::2] + levels[-1][1::2])
        return np.concatenate([levels[-1], *reversed(levels)])

    node_mass = by_node(mass)
    threads = min(thread_count(), len(points) // VERTICES_PER_THREAD + 1)

    def repulsion(points: Array) -> Array:
        points, pushed = points[order], np.empty_like(points)
        center = by_node(mass * points) / node_mass
        variance = by_node(mass * np.abs(points) ** 2) / node_mass - np.abs(center) ** 2
        tree = bounds, node_mass, center, variance
        in_threads(lambda i: _push(points, mass, *tree, i, threads, pushed), range(threads))
        force: Array = np.empty_like(points)
        force[order] = pushed
        return force

    return repulsion


@compiled
def _push(
    points: Array,
    mass: Array,
    bounds: Array,
    node_mass: Array,
    center: Array,
    variance: Array,
    thread: int,
    threads: int,
    force: Array,
) -> None:
    leaves, stack = len(bounds) - 1, np.empty(64, np.int64)
    for leaf in range(leaves * thread // threads, leaves * (thread + 1) // threads):
        own, first, stop = leaves + leaf, bounds[leaf], bounds[leaf + 1]
        for i in range(first, stop):
            force[i] = 0
        # The far field at the leaf's center, and its change from there.
        field, slope, stack[0], waiting = 0j, 0j, 1, 1
        while waiting:
            waiting -= 1
            node = stack[waiting]
            away = center[own] - center[node]
            squared = away.real**2 + away.imag**2
            if squared > NEAR * (variance[own] + variance[node]) + 1e-9:
                inverse = away * (1 / squared)
                field += node_mass[node] * inverse
                slope -= node_mass[node] * inverse * inverse
            elif node < leaves:
                stack[waiting], stack[waiting + 1] = 2 * node, 2 * node + 1
                waiting += 2
            else:
                for i in range(first, stop):
                    for j in range(bounds[node - leaves], bounds[node - leaves + 1]):
                        away = points[i] - points[j]
                        force[i] += away * (mass[j] / (away.real**2 + away.imag**2 + 1e-9))
        for i in range(first, stop):
            offset = (points[i] - center[own]).conjugate()
            force[i] = mass[i] * (force[i] + field + slope * offset)
