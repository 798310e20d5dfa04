"""Dispersion, Steiner trees, fingerprinting and the hyperbolic boxes."""

import math

import networkx
import numpy as np
import polars as pl
import rustworkx
from scipy import sparse
from scipy.sparse import linalg

from benchmarks import peers, quality
from benchmarks.racing import Race, Races

PRIZE = 10**6
"""So high that every prize is worth reaching, as in the classic Steiner problem."""

CASES = Races()
case = CASES.case


@case(road=20)
def dispersion(race: Race) -> None:
    "Dispersion"

    def with_networkx(_, edges):
        pairs = race.sorted(edges).rows()
        graph = networkx.Graph(pairs)
        return [networkx.dispersion(graph, *pair, normalized=False) for pair in pairs]

    race.directed = True
    race.ours("compute_dispersion", "edge_attributes", name="x", answer=race.per_merged_edge)
    race.peer("NetworkX", with_networkx)
    race.agree()


@case(connected=True, road=10)
def steiner_tree(race: Race) -> None:
    "Steiner tree to a tenth of the vertices"
    race.weighted, race.merged = True, False
    terminals = (race.ids % 10 == 0).arg_true().to_list()
    root = race.ids[terminals[0]]

    def ours(graph):
        return (
            graph.derive_vertex_attribute(output="root", expr=f"if(id = {root}, 0, -1)")
            .derive_vertex_attribute(output="gain", expr=f"if(id % 10 = 0, {PRIZE}, 0)")
            .add_reversed_edges()
            .find_steiner_tree(edge_costs="weight", root_costs="root", gain="gain", ename="x")
        )

    def chosen_edges(marks: pl.Series) -> list[tuple]:
        both_ways = pl.concat([race.dense[["src", "dst", "weight"]]] * 2)
        return both_ways.filter(marks.is_not_null()).rows()

    def cost(edges: list[tuple]) -> float:
        tree = networkx.Graph((src, dst) for src, dst, _ in edges)
        assert networkx.is_connected(tree)
        assert set(terminals) <= set(tree)
        return sum(weight for _, _, weight in edges)

    race.ours_by(ours, "edge_attributes", answer=chosen_edges)
    race.rustworkx(lambda g: rustworkx.steiner_tree(g, terminals, float).weighted_edge_list())
    race.bench.judge("Cost", cost, min)


def matches(left, right, worths: list[np.ndarray], least: float) -> int:
    """How many rows of two 0/1 matrices pair up. A neighbor's worth: left, right or shared."""
    worth_left, worth_right, both = worths
    shared = ((left * both).tocsr() @ right.T).tocoo()
    twice = (left * (worth_left + worth_right)).tocsr() @ right.T
    a, b = shared.coords
    either = (left @ worth_left)[a] + (right @ worth_right)[b] + shared.data - twice.data
    pairs = pl.DataFrame({"a": a, "b": b, "score": (shared.data / either).round(12)})
    pairs = pairs.filter(pl.col("score") >= least).sort(-pl.col("score"), "a", "b")
    lefts, rights = set(), set()
    for one, other, _ in pairs.iter_rows():
        if one not in lefts and other not in rights:
            lefts.add(one)
            rights.add(other)
    return len(lefts)


@case(road=1)
def fingerprint_by_attributes(race: Race) -> None:
    "Fingerprint based on attributes"
    race.directed, odd = True, race.ids.to_numpy() % 2

    def ours(graph):
        return (
            graph.derive_vertex_attribute(output="a", expr="if(id % 2 = 1, 'a', null)")
            .derive_vertex_attribute(output="b", expr="if(id % 2 = 0, 'b', null)")
            .fingerprint_based_on_attributes(left_name="a", right_name="b", min_similarity=0.3)
        )

    def with_scipy(matrix):
        worth = 1 / matrix.sum(axis=0).clip(1)
        return matches(matrix[odd == 1], matrix[odd == 0], [worth] * 3, 0.3)

    race.ours_by(ours, "graph_attributes", "fingerprinting matches found")
    race.scipy(with_scipy, np.atleast_1d)
    race.agree(tolerance=0.01)  # Ties may fall differently.


@case(road=4)
def fingerprint_by_links(race: Race) -> None:
    "Link a graph and its copy by fingerprint"
    race.directed = True

    def ours(graph):
        copied = graph.use_base_graph_as_segmentation(name="s")
        return copied.link_base_graph_and_segmentation_by_fingerprint(
            apply_to_graph=".s", min_similarity=0.3
        )

    def with_scipy(matrix):
        own, links = matrix + sparse.eye_array(matrix.shape[0]), sparse.eye_array(matrix.shape[0])
        left, right = sparse.hstack([own, own @ links]), sparse.hstack([own @ links.T, own])
        a, b = left.sum(axis=0), right.sum(axis=0)
        return matches(left.tocsr(), right.tocsr(), [1 / a, 1 / b, 2 / (a + b)], 0.3)

    race.ours_by(ours, "s.graph_attributes", "fingerprinting matches found")
    race.scipy(with_scipy, np.atleast_1d)
    race.agree(tolerance=0.01)  # Ties may fall differently.


@case(connected=True, rmat=4)
def hyperbolic_coordinates(race: Race) -> None:
    "Map hyperbolic coordinates"

    def coalescent_embedding(matrix):
        degree = np.diff(matrix.indptr)
        radial = 2 * np.log(np.argsort(np.argsort(-degree)) + math.log(len(degree)) // 1)
        matrix.data /= np.repeat(degree, degree) + degree[matrix.indices]
        scale = sparse.diags_array(matrix.sum(axis=1) ** -0.5)
        x, y, _ = linalg.eigsh(scale @ matrix @ scale, 3, which="LA", tol=1e-4, rng=0)[1].T
        return radial, np.argsort(np.argsort(np.arctan2(x, y))) * math.tau / len(x)

    race.ours("map_hyperbolic_coordinates", column="angular", answer=np.asarray)
    race.scipy(coalescent_embedding, lambda coordinates: coordinates[1])
    race.judge("Mean angle between neighbors", quality.angle_between_neighbors, min)


def placed(graph):
    """Coordinates that a peer can make from the ids as cheaply."""
    radial = graph.derive_vertex_attribute(output="r", expr="2 * ln(id / 1e5 + 2)")
    return radial.derive_vertex_attribute(output="a", expr="id % 6283 / 1000")


def place(race: Race) -> tuple[np.ndarray, np.ndarray]:
    ids = race.ids.to_numpy()
    return 2 * np.log(ids / 1e5 + 2), ids % 6283 / 1000


def probability(rank, radial, gap, heat: float, degree: float):
    scale = heat / math.sin(math.pi * heat) * (1 - rank**-0.4) / 0.4 / degree
    return 1 / (
        1 + (np.exp(radial / 2) * (math.pi - abs(math.pi - abs(gap))) * scale) ** (1 / heat)
    )


@case(rmat=1)
def hyperbolic_probability(race: Race) -> None:
    "Hyperbolic edge probability"
    race.merged, (radial, angle) = False, place(race)
    settings = {"radial": "r", "angular": "a", "temperature": 0.5, "exponent": 0.6}
    race.ours_by(
        lambda graph: placed(graph).compute_hyperbolic_edge_probability(**settings),
        "edge_attributes",
        "hyperbolic_edge_probability",
    )

    def with_numpy(size, edges):
        (src, dst), rank = peers.ends(edges.collect()), np.argsort(np.argsort(radial)) + 1.0
        return probability(rank[src], radial[dst], angle[src] - angle[dst], 0.5, len(src) / size)

    race.peer("NumPy", with_numpy)
    race.agree(np.sort)


@case(rmat=25)
def hyperbolic_prediction(race: Race) -> None:
    "Predict edges with hyperbolic positions"
    radial, angle = place(race)
    settings = {"radial": "r", "angular": "a", "externaldegree": 3, "internaldegree": 0}
    race.ours_by(
        lambda graph: placed(graph).predict_edges_with_hyperbolic_positions(**settings),
        "edge_attributes",
        "hyperbolic_edge_probability",
    )

    def by_comparing_all_pairs(matrix):
        size, found = len(radial), []
        known, rank = matrix + sparse.eye_array(size), np.argsort(np.argsort(radial)) + 1.0
        for rows in np.array_split(np.arange(size), size // 32 + 1):
            far = np.exp(radial / 2) * (math.pi - abs(math.pi - abs(angle[rows, None] - angle)))
            far[known[rows].nonzero()] = np.inf
            dst, src = np.argpartition(far, 3)[:, :3].ravel(), np.repeat(rows, 3)
            found.append(probability(rank[src], radial[dst], angle[src] - angle[dst], 0.45, 3))
        return np.concatenate(found)

    race.scipy(by_comparing_all_pairs)
    race.agree(lambda chances: np.nanmax(np.asarray(chances)))
