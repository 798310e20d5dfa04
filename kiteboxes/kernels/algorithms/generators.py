"""Random graph models, by NetworKit unless a function names another source.

Most take about linear time in the edges that they make. Each returns the columns `edges.src` and
`edges.dst`, and any planted communities. An undirected edge comes out once. They run `isolated`,
with parameters that the box has checked.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.graph.networkit_bridge import ends_of, repeatable
from kiteboxes.runtime.compiled import Array
from kiteboxes.runtime.memory_limits import require_memory
from kiteboxes.runtime.threads import thread_count

Generated = dict[str, Any]

BYTES_PER_VERTEX = 120
BYTES_PER_EDGE = 64
"""At the peak: NetworKit's adjacency lists with their slack, and our columns beside them."""
SMALLEST_PROBABILITY = 1e-15
"""Below this, 1 - p rounds to 1, and NetworKit's clustered model connects every pair."""
PAIRING_ROUNDS = 50


def barabasi_albert(size: int, attachments: int, start: int, seed: int) -> Generated:
    _require_room(size, size * attachments)
    if size < 2:
        return _generated([], [])
    with repeatable(seed) as networkit:
        first: Any = max(start, attachments)
        if first < 3:  # NetworKit starts from a ring, which would be a loop or a doubled edge.
            first = networkit.Graph(2)
            first.addEdge(0, 1)
        return _generate(networkit.generators.BarabasiAlbertGenerator(attachments, size, first))


def with_degrees(size: int, degrees: Sequence[int], algorithm: str, seed: int) -> Generated:
    degrees = [min(degree, size - 1) for degree in degrees]
    _require_room(size, size * sum(degrees) / len(degrees) / 2)
    if size < 2:
        return _generated([], [])
    wanted = np.tile(degrees, -(-size // len(degrees)))[:size]
    with repeatable(seed) as networkit:
        models = networkit.generators
        if algorithm == "Havel–Hakimi":
            return _generate(models.HavelHakimiGenerator(wanted.tolist(), True))
        if algorithm == "Edge switching Markov chain":
            return _generate(models.EdgeSwitchingMarkovChainGenerator(wanted.tolist(), True))
        # This one numbers its vertices by falling degree.
        order = np.argsort(-wanted, kind="stable").astype(np.uint32)
        src, dst = ends_of(models.ChungLuGenerator(wanted[order].tolist()).generate())
        return _generated(order[src], order[dst])


def clustered(size: int, clusters: int, inside: float, outside: float, seed: int) -> Generated:
    _require_room(size + clusters, size**2 / 2 * (outside + (inside - outside) / clusters))
    chances = [p if p >= SMALLEST_PROBABILITY else 0 for p in (inside, outside)]
    with repeatable(seed) as networkit:
        model = networkit.generators.ClusteredRandomGraphGenerator(size, clusters, *chances)
        return _generate(model) | {"cluster": np.array(model.getCommunities().getVector(), int)}


def dorogovtsev_mendes(size: int, seed: int) -> Generated:
    _require_room(size, 2 * size)
    with repeatable(seed) as networkit:
        return _generate(networkit.generators.DorogovtsevMendesGenerator(size))


def erdos_renyi(size: int, probability: float, seed: int) -> Generated:
    _require_room(size, size**2 * probability)
    with repeatable(seed) as networkit:
        return _generate(networkit.generators.ErdosRenyiGenerator(size, probability, True, True))


def hyperbolic(
    size: int, degree: float, exponent: float, temperature: float, seed: int
) -> Generated:
    _require_room(size, size * degree / 2)
    with repeatable(seed) as networkit:
        model = networkit.generators.HyperbolicGenerator(size, degree, exponent, temperature)
        return _generate(model)


def watts_strogatz(size: int, neighbors: int, probability: float, seed: int) -> Generated:
    _require_room(size, size * neighbors)
    with repeatable(seed) as networkit:
        return _generate(networkit.generators.WattsStrogatzGenerator(size, neighbors, probability))


def rmat(size: int, edge_factor: int, quadrants: Sequence[float], seed: int) -> Generated:
    """`size` is a power of 2.

    With weights, NetworKit draws a fixed number of edges. Without, it draws until enough are
    distinct, which can be never.
    """
    _require_room(size, 1.5 * size * edge_factor)
    with repeatable(seed) as networkit:
        scale = size.bit_length() - 1
        drawn = networkit.generators.RmatGenerator(scale, edge_factor, *quadrants, True).generate()
        return _generated(*ends_of(networkit.graphtools.toUnweighted(drawn)))


def power_law(size: int, least: int, most: int, exponent: float, seed: int) -> Generated:
    _require_room(size, size * least / 2)
    with repeatable(seed) as networkit:
        law = networkit.generators.PowerlawDegreeSequence(least, most, -exponent).run()
        _require_room(size, size * law.getExpectedAverageDegree())
        ordered = networkit.generators.HavelHakimiGenerator(law.getDegreeSequence(size), True)
        graph = ordered.generate()  # GlobalCurveball does not keep its input alive.
        trades = networkit.randomization.GlobalCurveball(graph).run()
        return _generated(*ends_of(trades.getGraph()))


def has_hyperbolic_radius(size: int, degree: float, exponent: float, temperature: float) -> bool:
    """Whether NetworKit finds a disk that gives this average degree. If not, it never returns.

    The formulas are from Krioukov et al., "Hyperbolic geometry of complex networks" (2010).
    """
    if degree >= size:
        return False
    alpha = (exponent - 1) / 2
    scale = 2 / math.pi * ((exponent - 1) / (exponent - 2)) ** 2 * size
    guess = 2 * math.log(scale / degree / np.sinc(temperature))

    def average_degree(radius: float) -> float:
        slope = math.pi / 4 / alpha - (math.pi - 1) + (math.pi - 2) * alpha
        correction = math.exp(-alpha * radius) * (slope * radius / 2 - 1)
        return scale * (math.exp(-radius / 2) + correction)

    if guess <= 0 or alpha * guess > 700:  # The second would overflow cosh.
        return False
    if temperature:
        return guess < 36  # Further out, points round onto the rim of the Poincaré disk.
    return average_degree(guess / 2) > degree > average_degree(guess * 2)


def lfr(
    size: int,
    degrees: tuple[int, int, float],
    communities: tuple[int, int, float],
    mixing: float,
    seed: int,
) -> Generated:
    """`degrees` is (average, largest, exponent); `communities` is (smallest, largest, exponent).

    NetworKit makes the communities and the edges in them. Its own step for the edges between them
    never returns when there are only a few of those, so they are paired here.
    """
    average, most, exponent = degrees
    smallest, largest, size_exponent = communities
    _require_room(size, size * average)
    random = np.random.default_rng(seed)
    with repeatable(seed) as networkit:
        try:
            law = networkit.generators.PowerlawDegreeSequence(1, most, -exponent)
            law.setMinimumFromAverageDegree(average)
            law.run()
            total = np.array(law.getDegreeSequence(size))
            inner = random.binomial(total, 1 - mixing)
            model = networkit.generators.LFRGenerator(size)
            model.setDegreeSequence(inner.tolist())
            model.generatePowerlawCommunitySizeSequence(smallest, largest, -size_exponent)
            model.setMu(0.0)
            src, dst = ends_of(model.generate())
        except RuntimeError as error:
            advice = (
                "Raise avg_degree or degree_exponent, or lower max_degree."
                if "average degree" in str(error)
                else "Raise min_community and max_community, or lower the degrees."
            )
            cause = str(error).rstrip(".")
            raise KiteboxesError(f"No LFR graph has these parameters: {cause}. {advice}") from None
    community = np.array(model.getPartition().getVector())
    return _join_communities(src, dst, total - inner, community, random) | {"community": community}


def _join_communities(
    src: Array, dst: Array, outer: Array, community: Array, random: np.random.Generator
) -> Generated:
    """Adds about `outer[v]` edges from each v to other communities, and no parallel ones."""
    size = np.uint64(len(community))

    def pair_keys(a: Array, b: Array) -> pl.Series:
        return pl.Series(np.maximum(a, b) * size + np.minimum(a, b))

    taken = pair_keys(src, dst).filter(community[src] != community[dst]).sort()
    stubs = np.repeat(np.arange(size, dtype=np.uint32), outer)
    sources, targets = [src], [dst]
    for _ in range(PAIRING_ROUNDS):
        random.shuffle(stubs)
        a, b = stubs[: len(stubs) // 2 * 2].reshape(2, -1)
        keys = pair_keys(a, b)
        new = keys.is_first_distinct() & ~keys.is_in(taken.implode())
        good = new.to_numpy() & (community[a] != community[b])
        sources.append(a[good])
        targets.append(b[good])
        taken = taken.append(keys.filter(good))
        stubs = np.concatenate([a[~good], b[~good]])
        if not len(stubs):
            break
    return _generated(np.concatenate(sources), np.concatenate(targets))


def mocnik(size: int, dimension: int, density: float, seed: int) -> Generated:
    """Mocnik's model (2015), with a k-d tree, which is twice as quick as NetworKit's grid."""
    from scipy.spatial import KDTree

    _require_room(size, size * min(size, min(density, size) ** dimension))
    if size < 2:
        return _generated([], [])
    tree = KDTree(_points_in_ball(size, dimension, np.random.default_rng(seed)))
    asked = tree.data[tree.indices]  # The tree's own order keeps each search in the cache.
    nearest = tree.query(asked, [2], workers=thread_count())[0].ravel()
    reach = nearest * density * (1 + 1e-12)  # Rounding must not lose the nearest itself.
    found = tree.query_ball_point(asked, reach, workers=thread_count(), return_sorted=True)
    src = np.repeat(tree.indices, np.fromiter(map(len, found), np.int64))
    dst = np.fromiter(itertools.chain.from_iterable(found), np.uint32, len(src))
    return _generated(src[src != dst], dst[src != dst])


def _points_in_ball(size: int, dimension: int, random: np.random.Generator) -> Array:
    points = random.normal(size=(size, dimension))
    points *= (random.random(size) ** (1 / dimension) / np.linalg.norm(points, axis=1))[:, None]
    return points


def peer_to_peer(size: int, areas: int, max_degree: int, radius: float, seed: int) -> Generated:
    """The PubWeb model of Gehweiler and Meyerhenke (2010). NetworKit compares all pairs."""
    from scipy.spatial import KDTree

    most = min(max_degree, size - 1)
    _require_room(size + areas, size * most)
    if most < 1:
        return _generated([], [])
    tree = KDTree(_crowded_points(size, areas, np.random.default_rng(seed)), boxsize=1)
    ranks = np.arange(2, most + 2)  # The nearest point to each is itself.
    # Asking in the tree's own order keeps each search in the cache.
    order = tree.indices
    found = tree.query(tree.data[order], ranks, distance_upper_bound=radius, workers=thread_count())
    src, dst = np.repeat(order, most), found[1].ravel()
    pairs = np.sort((np.maximum(src, dst) * size + np.minimum(src, dst))[dst < size])
    return _generated(*np.divmod(pairs[1:][pairs[1:] == pairs[:-1]], size))


def _crowded_points(size: int, areas: int, random: np.random.Generator) -> Array:
    """Points on the unit torus. A share of areas / (areas + 2) lies in round dense areas."""
    points = random.random((size, 2))
    if areas:
        radii, centers = 0.008 * random.uniform(1, 6, areas) ** 2, random.random((areas, 2))
        area = random.choice(areas, size * areas // (areas + 2), p=radii**1.5 / sum(radii**1.5))
        turn, reach = points[: len(area)].T
        offsets = reach * radii[area] * np.exp(2j * np.pi * turn)
        points[: len(area)] = (centers[area] + np.c_[offsets.real, offsets.imag] + 1) % 1
    return points


def _require_room(vertices: int, edges: float) -> None:
    needed = vertices * BYTES_PER_VERTEX + edges * BYTES_PER_EDGE
    require_memory(needed, f"A graph of {vertices:,} vertices and about {edges:,.0f} edges")


def _generate(model: Any) -> Generated:
    return _generated(*ends_of(model.generate()))


def _generated(src: Any, dst: Any) -> Generated:
    return {"edges.src": np.asarray(src, np.uint32), "edges.dst": np.asarray(dst, np.uint32)}
