"""For each box over NetworKit, an independent answer or a defining property on any graph."""

import itertools
import math
from collections import Counter

import networkx as nx
import numpy as np
import polars as pl
import pytest
from sklearn import metrics

from tests.graphs import edge_list, graph, segments, table, values

CHECKS = {}


class Case:
    """A graph as a handle, and as NetworkX sees it. `w` has the weights, where 0 is no strength."""

    def __init__(self, ws, size, edges, weights=None, directed=True):
        self.ws, self.size, self.edges, self.directed = ws, size, edges, directed
        self.weights = weights or [1 + i * 7 % 5 / 4 for i in range(len(edges))]
        self.thirds = [None if v == 4 else v % 3 for v in range(size)]
        self.halves = [2 * v // size for v in range(size)]
        vertex = {
            "third": pl.Series(self.thirds, dtype=pl.Int64).cast(pl.String),
            "half": pl.Series(self.halves, dtype=pl.Int64).cast(pl.String),
            "room": pl.Series(self.thirds, dtype=pl.Int64),
            "even": pl.Series([v % 2 == 0 for v in range(size)], dtype=pl.Boolean),
        }
        w = pl.Series(self.weights, dtype=pl.Float64)
        edge = {"w": w, "length": w.replace(0, None)}
        self.handle = graph(ws, size, edges, vertex, edge, directed)

    def nx(self, directed=False, merge=None):
        """The simple graph. With `merge`, it has weights, and lacks the edges that have none."""
        made = nx.empty_graph(self.size, nx.DiGraph if directed and self.directed else nx.Graph)
        for (u, v), w in zip(self.edges, self.weights, strict=True):
            if u != v and (w or not merge):
                earlier = [made[u][v]["weight"]] if made.has_edge(u, v) else []
                made.add_edge(u, v, weight=merge([w, *earlier]) if merge else 1)
        return made

    def on_edges(self, value, loop=None):
        return [loop if u == v else value(u, v) for u, v in self.edges]

    def grouped(self):
        thirds = self.handle.segment_by_string_attribute(attr="third", name="thirds")
        return thirds.segment_by_string_attribute(attr="half", name="halves")

    def third_labels(self):
        return [3 if label is None else label for label in self.thirds]


def check(*variants):
    def add(function):
        for variant in variants or [None]:
            name = function.__name__ + (f" {variant}" if variants else "")
            CHECKS[name] = (lambda case, v=variant: function(case, v)) if variants else function

    return add


def close(found, expected, error=1e-9):
    assert found == pytest.approx(list(expected), abs=error), found


def marked(handle, name):
    return {vertex for vertex, mark in enumerate(values(handle, name)) if mark}


def scalar(handle, name):
    return values(handle, name, "graph_attributes")[0]


def code_length(g, groups):
    """The map equation, codebook by codebook."""

    def cost(rates):
        return -sum(rate * math.log2(rate / sum(rates)) for rate in rates if rate)

    total = 2 * g.size("weight")
    exits = [nx.cut_size(g, group, weight="weight") / total for group in groups]
    visits = [[g.degree(v, "weight") / total for v in group] for group in groups]
    return cost(exits) + sum(cost([e, *each]) for e, each in zip(exits, visits, strict=True))


@check(None, "w")
def infomap(case, weight):
    found = case.handle.find_communities_with_infomap(weight=weight)
    g, groups = case.nx(merge=weight and sum), segments(found, "communities")
    assert nx.community.is_partition(g, groups)
    assert all(set(group) <= nx.node_connected_component(g, group[0]) for group in groups)
    [length] = values(found, "code_length", "communities.graph_attributes")
    assert length == (pytest.approx(code_length(g, groups)) if g.edges else None)
    assert not g.edges or length <= code_length(g, [list(g)]) + 1e-9


def fitness(g, members):
    return 2 * g.subgraph(members).size("weight") / (nx.volume(g, members, "weight") or 1)


def assert_no_vertex_would_join(g, members):
    for vertex in nx.node_boundary(g, members):
        assert fitness(g, {*members, vertex}) <= fitness(g, members) + 1e-9


@check(None, "w")
def overlapping_communities(case, weight):
    g = case.nx(merge=weight and sum)
    groups = segments(case.handle.find_overlapping_communities(weight=weight), "communities")
    assert set().union(*groups) == set(g)
    assert len(set(map(tuple, groups))) == len(groups)
    for group in groups:
        assert_no_vertex_would_join(g, group)


@check("PageRank-Nibble", "LFM", "Triangle expansion")
def community_around_a_vertex(case, method):
    if not case.size:
        return
    found = case.handle.find_the_community_around_a_vertex(source=0, method=method, weight="w")
    g, members = case.nx(merge=sum), marked(found, "in_community")
    assert {0} <= members <= nx.node_connected_component(g, 0)
    defined = nx.volume(g, members) and nx.volume(g, set(g) - members)
    expected = nx.conductance(g, members, weight="weight") if defined else None
    close([scalar(found, "in_community_conductance")], [expected])
    if method == "LFM":
        assert_no_vertex_would_join(g, members)


@check()
def biconnected_components(case):
    found = segments(case.handle.find_biconnected_components(), "biconnected_components")
    assert found == sorted(map(sorted, nx.biconnected_components(case.nx())))


@check()
def compare_segmentations(case):
    found = values(case.grouped().compare_segmentations(first="thirds", second="halves"), "value")
    if case.size < 2:
        assert found == [None] * 4
        return
    a, b = case.third_labels(), case.halves
    (_, only_b), (only_a, both) = metrics.pair_confusion_matrix(a, b)
    scores = metrics.normalized_mutual_info_score, metrics.adjusted_rand_score, metrics.rand_score
    either = only_a + only_b + both
    close(found, [*(score(a, b) for score in scores), both / either if either else 1])


def overlapping_information(size, first, second):
    """McDaid, Greene and Hurley's formulas."""

    def h(*counts):
        return -sum(count * math.log2(count / size) for count in counts if count)

    def given(x, y):
        a, b, c, d = size - len(x | y), len(y - x), len(x - y), len(x & y)
        return h(a, b, c, d) - h(b + d, a + c) if h(a, d) >= h(b, c) else h(c + d, a + b)

    entropies = [sum(h(len(x), size - len(x)) for x in side) for side in (first, second)]
    rest = [
        sum(min(given(x, y) for y in other) for x in side)
        for side, other in [(first, second), (second, first)]
    ]
    return (sum(entropies) - sum(rest)) / 2 / max(entropies) if max(entropies) else 1


@check()
def compare_overlapping_segmentations(case):
    both = case.grouped().find_biconnected_components(name="blocks")
    found = values(both.compare_overlapping_segmentations(first="blocks", second="thirds"), "value")
    a, b = (list(map(set, segments(both, name))) for name in ("blocks", "thirds"))
    if not a:
        assert found == [None] * 3
        return
    f1 = np.array([[2 * len(x & y) / (len(x) + len(y)) for y in b] for x in a])
    close(found, [overlapping_information(case.size, a, b), f1.max(1).mean(), f1.max(0).mean()])


@check()
def permanence(case):
    g, label = case.nx(), case.third_labels()

    def expected(v):
        inside = [u for u in g[v] if label[u] == label[v]]
        pull = max(Counter(label[u] for u in g[v] if u not in inside).values(), default=1)
        return len(inside) / pull / len(g[v]) - 1 + nx.density(g.subgraph(inside))

    found = values(case.grouped().compute_permanence(apply_to_graph=".thirds"), "permanence")
    close(found, [expected(v) if g[v] else None for v in g])


def harmonic(g, group):
    distances = nx.multi_source_dijkstra_path_length(g, set(group)) if group else {}
    return sum(1 / d for d in distances.values() if d)


@check(None, "length")
def segment_closeness(case, weight):
    found = case.grouped().compute_segment_closeness(apply_to_graph=".thirds", weight=weight)
    g, groups = case.nx(True, weight and min), segments(found, "thirds")
    close(
        values(found, "closeness", "thirds.vertices"),
        [harmonic(g, s) / (len(g) - len(s)) if len(s) < len(g) else None for s in groups],
    )


@check("Harmonic Closeness", "Closeness", "length")
def top_closeness(case, variant):
    weight, measure = ("length", "Harmonic Closeness") if variant == "length" else (None, variant)
    for direction in ["outgoing edges", "all edges"]:
        g = case.nx(direction == "outgoing edges", weight and min)
        scores = {v: harmonic(g, [v]) / max(1, len(g) - 1) for v in g}
        if measure == "Closeness":
            scores = nx.closeness_centrality(g.reverse() if g.is_directed() else g)
        found = case.handle.find_top_vertices_by_closeness(
            top=3, measure=measure, weight=weight, direction=direction
        )
        ranks = values(found, "closeness_rank")
        best = [ranks.index(rank + 1) for rank in range(min(3, len(g)))]
        close([scores[v] for v in best], sorted(scores.values(), reverse=True)[:3])
        close(values(found, "closeness"), [scores[v] if v in best else None for v in g])


@check("Harmonic Closeness", "Degree", "Betweenness", "length")
def central_group(case, variant):
    weight, measure = ("length", "Harmonic Closeness") if variant == "length" else (None, variant)
    g = case.nx(measure != "Betweenness", weight and min)
    paths = [
        list(nx.all_shortest_paths(g, u, v))
        for u, v in itertools.combinations(g, 2)
        if measure == "Betweenness" and nx.has_path(g, u, v)
    ]

    def score(group):
        if measure == "Betweenness":
            return sum(sum(bool({*p[1:-1]} & {*group}) for p in ps) / len(ps) for ps in paths)
        if measure == "Degree":
            return len({*group} | nx.node_boundary(g, group))
        return harmonic(g, group)

    found = case.handle.find_a_central_group(size=2, measure=measure, weight=weight)
    group = marked(found, "in_central_group")
    assert len(group) == min(2, len(g))
    assert score(group) >= max(map(score, itertools.combinations(g, 2)), default=0) / 2


@check(None, "length")
def betweenness(case, weight):
    g = case.nx(True, weight and min)
    counts = nx.betweenness_centrality(g, normalized=False, weight="weight")
    pairs = max(1, len(g) * (len(g) - 1)) / (1 if g.is_directed() else 2)
    found = values(case.handle.estimate_betweenness_within_an_error(weight=weight), "betweenness")
    close(found, [counts[v] / pairs for v in g])


def laplacian(g):
    adjacency = nx.to_numpy_array(g, range(len(g)))
    return np.diag(adjacency.sum(1)) - adjacency


def electrical(g):
    part = g.subgraph(max(nx.connected_components(g), key=len, default=[]))
    scores = nx.current_flow_closeness_centrality(part) if part.edges else {}
    return [scores[v] * (len(part) - 1) if v in scores else None for v in g]


def forest(g):
    if len(g) < 2:
        return [None] * len(g)
    inverse = np.linalg.inv(laplacian(g) + np.eye(len(g)))
    distances = inverse.diagonal()[:, None] + inverse.diagonal() - 2 * inverse
    return list((len(g) - 1) / distances.sum(1))


@check("Electrical", "Forest")
def electrical_closeness(case, measure):
    found = case.handle.compute_electrical_closeness(measure=measure)
    expected = (forest if measure == "Forest" else electrical)(case.nx())
    close(values(found, "electrical_closeness"), expected)


def tree_share(g, u, v):
    """By Kirchhoff's theorem, with and without the edge."""
    part = nx.Graph(g.subgraph(nx.node_connected_component(g, u)))
    trees = nx.number_of_spanning_trees(part)
    part.remove_edge(u, v)
    return 1 - nx.number_of_spanning_trees(part) / trees


@check()
def spanning_edge_centrality(case):
    g, found = case.nx(), case.handle.compute_spanning_edge_centrality()
    expected = case.on_edges(lambda u, v: tree_share(g, u, v), loop=0)
    close(values(found, "edge_spanning_centrality", "edges"), expected)


def four_cycles_of(g):
    return [cycle for cycle in nx.simple_cycles(g, 4) if len(cycle) == 4]


def cycles_along(g):
    steps = (itertools.pairwise([*cycle, cycle[0]]) for cycle in four_cycles_of(g))
    return Counter(map(frozenset, itertools.chain(*steps)))


@check()
def four_cycles(case):
    g, found = case.nx(), case.handle.count_four_cycles()
    cycles, along = four_cycles_of(g), cycles_along(g)
    assert scalar(found, "four_cycles") == len(cycles)
    assert values(found, "four_cycles") == [sum(v in cycle for cycle in cycles) for v in g]
    assert values(found, "edge_four_cycles", "edges") == [along[frozenset(e)] for e in case.edges]


@check()
def square_clustering(case):
    found = values(case.handle.compute_square_clustering(), "square_clustering")
    close(found, nx.square_clustering(case.nx()).values())


@check("outgoing edges", "all edges")
def reachable(case, direction):
    g = case.nx(direction == "outgoing edges")
    found = values(case.handle.count_reachable_vertices(direction=direction), "reachable")
    assert found == [len(nx.descendants(g, v)) for v in g]


@check(None, "w")
def distance_table(case, weight):
    g = nx.empty_graph(case.size, nx.MultiDiGraph if case.directed else nx.MultiGraph)
    for edge, w in zip(case.edges, case.weights, strict=True):
        g.add_edge(*edge, weight=None if weight and w is None else w if weight else 1)
    g.remove_edges_from([e[:3] for e in g.edges(keys=True, data="weight") if e[3] is None])
    found = case.handle.compute_distance_table(sources="even", weight=weight).to_polars()
    assert found.rows() == [
        (u, v, pytest.approx(distance))
        for u in range(0, case.size, 2)
        for v, distance in sorted(nx.single_source_dijkstra_path_length(g, u).items())
        if u != v
    ]


def local_rank_bounds(g, u, v, merit):
    """Tied edges may have any of their ranks."""

    def at(a, b, beats):
        rank = 1 + sum(beats(merit(a, c), merit(a, b)) for c in g[a] if c != b)
        return 1 - math.log(rank, len(g[a])) if len(g[a]) > 1 else 1

    return [max(at(u, v, beats), at(v, u, beats)) for beats in (float.__ge__, float.__gt__)]


def simmelian(g, u, v, strength):
    def top(a, other, count):
        def rank(b):
            return sum(strength(a, c) > strength(a, b) for c in g[a])

        return {b for b in g[a] if b != other and rank(b) < count}

    tops = [(top(u, v, count), top(v, u, count)) for count in range(1, len(g))]
    return max((len(a & b) / len(a | b) for a, b in tops if a | b), default=0)


@check(
    *["Local degree", "Local similarity"],
    *["Simmelian", "Quadrilateral Simmelian", "Disparity filter"],
)
def backbone_scores(case, method):
    weight = "w" if method == "Disparity filter" else None
    g = case.nx(merge=weight and sum)
    along = cycles_along(g)

    def shared(a, b):
        return len(nx.common_neighbors(g, a, b))

    def relative_cycles(a, b):
        sums = [sum(along[frozenset((end, c))] for c in g[end]) for end in (a, b)]
        return along[frozenset((a, b))] / (math.sqrt(math.prod(sums)) or 1)

    def disparity(a, b):
        return 1 - (1 - g[a][b]["weight"] / g.degree(a, "weight")) ** (len(g[a]) - 1)

    def bounds(u, v):
        if method == "Local degree":
            return local_rank_bounds(g, u, v, lambda a, b: float(len(g[b])))
        if method == "Local similarity":
            return local_rank_bounds(g, u, v, lambda a, b: shared(a, b) / len({*g[a], *g[b]}))
        if weight:
            return [max(disparity(u, v), disparity(v, u))] * 2
        return [simmelian(g, u, v, shared if method == "Simmelian" else relative_cycles)] * 2

    found = case.handle.score_edges_for_a_backbone(method=method, weight=weight)
    scores = values(found, "edge_backbone_score", "edges")
    for (u, v), w, score in zip(case.edges, case.weights, scores, strict=True):
        if u == v or (weight and not w):
            assert score is None
        else:
            low, high = bounds(u, v)
            assert low - 1e-9 <= score <= high + 1e-9


@check()
def extract_backbone(case):
    scored = case.handle.score_edges_for_a_backbone()
    kept = edge_list(scored.extract_backbone(share=0.5))
    links = set(map(frozenset, kept))
    assert len(links) == round(len(case.nx().edges) / 2)
    assert kept == [edge for edge in case.edges if frozenset(edge) in links]
    scores = dict(zip(case.edges, values(scored, "edge_backbone_score", "edges"), strict=True))
    best_left = max((score or 0 for edge, score in scores.items() if edge not in kept), default=0)
    assert all(scores[edge] >= best_left for edge in kept)


@check()
def randomize(case):
    found, g = case.handle.randomize_edges_keeping_degrees(), case.nx(True)
    made = nx.create_empty_copy(g)
    made.add_edges_from(edges := edge_list(found))
    assert len(edges) == len(made.edges) == len(g.edges)
    assert not nx.number_of_selfloops(made)
    assert [(made.degree(v), len(made[v])) for v in g] == [(g.degree(v), len(g[v])) for v in g]
    assert sum(map(len, found.dropped().values())) == len(case.edges) - len(edges)


@check()
def independent_set(case):
    g, members = case.nx(), marked(case.handle.find_an_independent_set(), "independent")
    assert not g.subgraph(members).edges
    assert members | nx.node_boundary(g, members) == set(g)


@check(None, "w")
def b_matching(case, weight):
    room = [label or 0 for label in case.thirds] if weight else [2] * case.size
    gains, chosen = case.weights if weight else [1] * len(case.edges), {}
    for i in sorted(range(len(gains)), key=lambda i: -(gains[i] or 0)):
        u, v = case.edges[i]
        if gains[i] and u != v and room[u] and room[v] and {u, v} not in chosen.values():
            chosen[i], room[u], room[v] = {u, v}, room[u] - 1, room[v] - 1
    found = case.handle.find_a_matching_with_capacities(weight=weight, capacities=weight and "room")
    assert values(found, "edge_matching", "edges") == [i in chosen for i in range(len(gains))]


@check()
def epidemic(case):
    """A certain infection moves one hop in every three steps."""
    if not case.size:
        return
    found = case.handle.simulate_an_epidemic(source=0, probability=1, infectious_steps=4, steps=15)
    hops = nx.single_source_shortest_path_length(case.nx(True), 0).values()
    exposures = [3 * (hop - 1) if hop else -2 for hop in hops]
    expected = []
    for step in range(15):
        exposed, infectious, removed = (sum(e + d <= step for e in exposures) for d in (0, 2, 6))
        counts = case.size - exposed, exposed - infectious, infectious - removed, removed
        expected.append((step, *counts))
    assert found.to_polars().rows() == expected


@check(
    *["Neighborhood cosine", "Total neighbors", "Adjusted Rand"],
    *["Friends measure", "Katz", "Algebraic distance"],
)
def link_index(case, index):
    g, pairs = case.nx(), list(itertools.product(range(case.size), repeat=2))[::-1]
    a = nx.to_numpy_array(g)
    degree, common = a.sum(1), a @ a
    rows = table(case.ws, pl.DataFrame(pairs, {"src": pl.Int64, "dst": pl.Int64}, orient="row"))
    scored = case.handle.score_pairs_by_a_link_index(rows, index=index, steps=4, damping=0.1)
    found = dict(zip(pairs, values(scored, "score"), strict=True))
    if index == "Algebraic distance":
        for (u, v), score in found.items():
            assert (score is None) == (u == v or not degree[u] or not degree[v])
            assert score == found[v, u]
            assert score is None or -math.sqrt(10) - 1e-9 <= score <= 0
        return
    outside = len(g) - degree
    chance = np.outer(degree, degree) + np.outer(outside, outside)
    agreement = a @ a + (1 - a) @ (1 - a)
    expected = {
        "Neighborhood cosine": common / np.sqrt(np.outer(degree, degree)).clip(1),
        "Total neighbors": len(g) - (1 - a) @ (1 - a),
        # For two rows of zeros and ones, it is Cohen's kappa.
        "Adjusted Rand": (agreement * len(g) - chance) / (len(g) ** 2 - chance).clip(1),
        "Friends measure": common + common @ a,
        "Katz": sum(np.linalg.matrix_power(0.1 * a, steps) for steps in range(1, 5)),
    }[index]
    close(list(found.values()), [None if u == v else expected[u, v] for u, v in pairs])
