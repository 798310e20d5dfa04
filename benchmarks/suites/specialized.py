"""Node2vec, dispersion, Steiner trees, fingerprinting and the hyperbolic boxes."""

import math

import networkx
import numpy as np
import polars as pl
import rustworkx
from scipy import sparse
from scipy.sparse import csgraph, linalg

from benchmarks.racing import ONE_THREAD, Race, Races, agree, ends, nk
from kiteboxes.kernels.graph import networkit_bridge

PRIZE = 10**6
"""So high that every prize is worth reaching, as in the classic Steiner problem."""

CASES = Races()
case = CASES.case


@case(2000)
def node2vec(race: Race) -> None:
    "Node2vec"

    def with_networkit(graph):
        # It refuses isolated vertices.
        linked = [v for v in graph.iterNodes() if graph.degree(v)]
        graph = nk.graphtools.subgraphFromNodes(graph, linked, compact=True)
        (model := nk.embedding.Node2Vec(graph, 1, 1, 20, 10, 128)).run()
        return np.array(model.getFeatures())

    race.ours("embed_vertices", save_as="x")
    race.networkit(with_networkit)
    with networkit_bridge.repeatable(0):
        race.networkit(with_networkit, ONE_THREAD)


@case(2000, 50)
def dispersion(race: Race) -> None:
    "Dispersion"

    def with_networkx(_, edges):
        graph = networkx.Graph(edges.rows())
        return [networkx.dispersion(graph, *edge, normalized=False) for edge in edges.rows()]

    race.directed = True
    ours = race.ours("compute_dispersion", "edge_attributes", name="x")
    agree(np.nanmax(ours), max(race.peer("NetworkX", with_networkx)))


@case(50)
def steiner_tree(race: Race) -> None:
    "Steiner tree to a tenth of the vertices"
    race.weighted, ids = True, race.ids()
    edges = [ids.search_sorted(race.frame[end]).to_numpy() for end in ("src", "dst")]
    matrix = sparse.coo_array((np.ones(len(race.frame)), edges), (len(ids),) * 2)
    reached = csgraph.breadth_first_order(matrix, edges[0][len(edges[0]) // 2], False, False)
    terminals = reached[(ids.to_numpy()[reached] % 10 == 0) | (reached == reached[0])].tolist()
    root = ids[terminals[0]]

    def ours(graph):
        return (
            graph.derive_vertex_attribute(output="root", expr=f"if(id = {root}, 0, -1)")
            .derive_vertex_attribute(output="gain", expr=f"if(id % 10 = 0, {PRIZE}, 0)")
            .add_reversed_edges()
            .find_steiner_tree(edge_costs="weight", root_costs="root", gain="gain")
        )

    def with_rustworkx(graph):
        return sum(rustworkx.steiner_tree(graph, terminals, float).edges())

    profit = race.ours_by(ours, "graph_attributes", "profit")[0]
    race.merged = False
    cost, theirs = -profit % PRIZE, race.rustworkx(with_rustworkx)
    print(f"Our tree costs {cost:,.0f}, and theirs {theirs:,.0f}")
    assert cost <= 1.01 * theirs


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


@case(40, 10)
def fingerprint_by_attributes(race: Race) -> None:
    "Fingerprint based on attributes"
    race.directed, odd = True, race.ids().to_numpy() % 2

    def ours(graph):
        return (
            graph.derive_vertex_attribute(output="a", expr="if(id % 2 = 1, 'a', null)")
            .derive_vertex_attribute(output="b", expr="if(id % 2 = 0, 'b', null)")
            .fingerprint_based_on_attributes(left_name="a", right_name="b", min_similarity=0.3)
        )

    def with_scipy(matrix):
        worth = 1 / matrix.sum(axis=0).clip(1)
        return matches(matrix[odd == 1], matrix[odd == 0], [worth] * 3, 0.3)

    found = race.ours_by(ours, "graph_attributes", "fingerprinting matches found")
    agree(found, race.scipy(with_scipy), 0.01)


@case(250, 50)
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

    found = race.ours_by(ours, "s.graph_attributes", "fingerprinting matches found")
    agree(found, race.scipy(with_scipy), 0.01)


@case(25, 100)
def hyperbolic_coordinates(race: Race) -> None:
    "Map hyperbolic coordinates"

    def coalescent_embedding(matrix):
        degree, component = np.diff(matrix.indptr), csgraph.connected_components(matrix)[1]
        radial = 2 * np.log(np.argsort(np.argsort(-degree)) + math.log(len(degree)) // 1)
        matrix.data /= np.repeat(degree, degree) + degree[matrix.indices]
        largest = component == np.bincount(component).argmax()
        pull = matrix[largest][:, largest]
        scale = sparse.diags_array(pull.sum(axis=1) ** -0.5)
        x, y, _ = linalg.eigsh(scale @ pull @ scale, 3, which="LA", tol=1e-4, rng=0)[1].T
        return radial, np.argsort(np.argsort(np.arctan2(x, y))) * math.tau / len(x)

    race.ours("map_hyperbolic_coordinates", column="angular")
    race.scipy(coalescent_embedding)


def placed(graph):
    """Coordinates that a peer can make from the ids as cheaply."""
    radial = graph.derive_vertex_attribute(output="r", expr="2 * ln(id / 1e5 + 2)")
    return radial.derive_vertex_attribute(output="a", expr="id % 6283 / 1000")


def place(race: Race) -> tuple[np.ndarray, np.ndarray]:
    ids = race.ids().to_numpy()
    return 2 * np.log(ids / 1e5 + 2), ids % 6283 / 1000


def probability(rank, radial, gap, heat: float, degree: float):
    scale = heat / math.sin(math.pi * heat) * (1 - rank**-0.4) / 0.4 / degree
    return 1 / (
        1 + (np.exp(radial / 2) * (math.pi - abs(math.pi - abs(gap))) * scale) ** (1 / heat)
    )


@case(5)
def hyperbolic_probability(race: Race) -> None:
    "Hyperbolic edge probability"
    race.merged, (radial, angle) = False, place(race)
    settings = {"radial": "r", "angular": "a", "temperature": 0.5, "exponent": 0.6}
    ours = race.ours_by(
        lambda graph: placed(graph).compute_hyperbolic_edge_probability(**settings),
        "edge_attributes",
        "hyperbolic_edge_probability",
    )

    def with_numpy(size, edges):
        (src, dst), rank = ends(edges), np.argsort(np.argsort(radial)) + 1.0
        return probability(rank[src], radial[dst], angle[src] - angle[dst], 0.5, len(src) / size)

    agree(ours.sum(), race.peer("NumPy", with_numpy).sum())


@case(200, 500)
def hyperbolic_prediction(race: Race) -> None:
    "Predict edges with hyperbolic positions"
    radial, angle = place(race)
    settings = {"radial": "r", "angular": "a", "externaldegree": 3, "internaldegree": 0}
    ours = race.ours_by(
        lambda graph: placed(graph).predict_edges_with_hyperbolic_positions(**settings),
        "edge_attributes",
        "hyperbolic_edge_probability",
    )

    def by_comparing_all_pairs(matrix):
        size, found = len(radial), []
        known, rank = matrix + sparse.eye_array(size), np.argsort(np.argsort(radial)) + 1.0
        for rows in np.array_split(np.arange(size), size // 32):
            far = np.exp(radial / 2) * (math.pi - abs(math.pi - abs(angle[rows, None] - angle)))
            far[known[rows].nonzero()] = np.inf
            dst, src = np.argpartition(far, 3)[:, :3].ravel(), np.repeat(rows, 3)
            found.append(probability(rank[src], radial[dst], angle[src] - angle[dst], 0.45, 3))
        return np.sort(np.concatenate(found))[-100:]

    agree(np.nanmax(ours), race.scipy(by_comparing_all_pairs).max())


@case(5)
def popularity_similarity(race: Race) -> None:
    "Popularity x similarity edges"
    vertices = race.bench.ws.create_vertices(size=len(race.ids())).compute()
    grown = vertices.add_popularity_x_similarity_optimized_edges(externaldegree=4)
    counts = race.bench.ours(grown.compute).counts()
    size, degree = counts["vertices"], counts["edges"] / counts["vertices"]
    generator = nk.generators.HyperbolicGenerator(size, degree, 1 + 1 / 0.6)
    race.bench.peer("NetworKit, a related model", generator.generate)
