"""Machine learning and the specialized boxes, each on as much data as takes about a second."""

import argparse
import atexit
import tempfile
from pathlib import Path

import networkx
import numpy as np
import polars as pl
import shapefile
import shapely
from scipy.sparse import csgraph, csr_array
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import kiteboxes as kb
from benchmarks.comparison import Bench, compare
from kiteboxes.kernels import networkit_graph

FEATURES = list("abcdefgh")


def _loaded(bench: Bench, frame: pl.DataFrame) -> kb.Handle:
    with tempfile.NamedTemporaryFile(suffix=".parquet", delete=False) as file:
        frame.write_parquet(file.name)
    atexit.register(Path(file.name).unlink)
    return bench.ws.import_parquet(file.name).compute()


def _samples(bench: Bench) -> tuple[kb.Handle, pl.DataFrame]:
    """A vertex for every ten edges, in four blobs."""
    random, size = np.random.default_rng(0), bench.edges // 10
    points = random.normal(size=(size, 8)) + 5 * np.eye(8)[random.integers(4, size=size)]
    noisy = points @ random.normal(size=8) + random.normal(size=size)
    frame = pl.DataFrame(points, FEATURES).with_columns(y=noisy, high=(noisy > 0).astype(int))
    return _loaded(bench, frame).use_table_as_vertices().compute(), frame


def _column(handle: kb.Handle, name: str, table: str = "vertices") -> np.ndarray:
    return handle.to_polars(table, columns=[name])[name].to_numpy()


def _fitted(estimator, frame: pl.DataFrame, label: str) -> np.ndarray:
    matrix = frame.select(FEATURES).to_numpy()
    return estimator.fit(matrix, frame[label].to_numpy()).predict(matrix)


def linear_regression(bench: Bench) -> None:
    "Linear regression: train and predict"
    graph, frame = _samples(bench)
    model = graph.train_linear_regression_model(label="y", features=FEATURES)
    ours = bench.ours(lambda: _column(model.predict_with_model(model="model"), "prediction"))
    theirs = bench.peer("scikit-learn", lambda: _fitted(LinearRegression(), frame, "y"))
    np.testing.assert_allclose(ours, theirs, atol=1e-8)


def logistic_regression(bench: Bench) -> None:
    "Logistic regression: train and classify"
    graph, frame = _samples(bench)
    model = graph.train_a_logistic_regression_model(label="high", features=FEATURES, threshold=0.5)
    ours = bench.ours(lambda: _column(model.classify_with_model(model="model"), "prediction"))
    estimator = LogisticRegression(C=np.inf, tol=1e-6)
    theirs = bench.peer("scikit-learn", lambda: _fitted(estimator, frame, "high"))
    assert (ours == theirs).mean() > 0.999


def decision_tree(bench: Bench) -> None:
    "Decision tree: train and classify"
    graph, frame = _samples(bench)
    model = graph.train_a_decision_tree_classification_model(label="high", features=FEATURES)
    ours = bench.ours(lambda: _column(model.classify_with_model(model="model"), "prediction"))
    estimator = DecisionTreeClassifier(criterion="entropy", max_depth=5, random_state=0)
    theirs = bench.peer("scikit-learn", lambda: _fitted(estimator, frame, "high"))
    assert (ours == theirs).mean() > 0.999


def k_means(bench: Bench) -> None:
    "k-means: train and classify"
    graph, frame = _samples(bench)
    model = graph.train_a_k_means_clustering_model(features=FEATURES, k=4)
    bench.ours(lambda: _column(model.classify_with_model(model="model"), "prediction"))
    bench.peer("scikit-learn", lambda: _fitted(KMeans(4, random_state=0), frame, "y"))


def principal_components(bench: Bench) -> None:
    "PCA"
    graph, frame = _samples(bench)
    graph = graph.bundle_vertex_attributes_into_a_vector(output="v", elements=FEATURES).compute()
    bench.ours(lambda: graph.reduce_attribute_dimensions(vector="v", method="PCA").compute())
    bench.peer("scikit-learn", lambda: PCA(2).fit_transform(frame.select(FEATURES).to_numpy()))


def node2vec(bench: Bench) -> None:
    "Node2vec, on a thousandth of the edges"
    src, dst = np.array(networkx.barabasi_albert_graph(bench.edges // 4000 + 5, 4, seed=0).edges).T
    table = _loaded(bench, pl.DataFrame({"src": src, "dst": dst}))
    bench.ours(lambda: table.use_table_as_graph(src="src", dst="dst").embed_vertices().compute())

    def with_networkit():
        with networkit_graph.repeatable(0) as networkit:
            built = networkit_graph.build(dst.max() + 1, src, dst, directed=False)
            model = networkit.embedding.Node2Vec(built, 1, 1, 20, 10, 128)
            model.run()
            return np.array(model.getFeatures())

    bench.peer("NetworKit, seeded on one thread", with_networkit)


def dispersion(bench: Bench) -> None:
    "Dispersion, on a hundredth of the edges"
    built = networkx.powerlaw_cluster_graph(bench.edges // 1000 + 11, 10, 0.8, seed=0)
    frame = pl.DataFrame(list(built.edges), ["src", "dst"], orient="row")
    graph = _loaded(bench, frame).use_table_as_graph(src="src", dst="dst").compute()
    ours = bench.ours(lambda: _column(graph.compute_dispersion(), "dispersion", "edge_attributes"))
    theirs = bench.peer(
        "NetworkX", lambda: [networkx.dispersion(built, *e, normalized=False) for e in built.edges]
    )
    np.testing.assert_array_equal(ours, theirs)


def steiner_tree(bench: Bench) -> None:
    "Steiner tree on a grid, on a tenth of the edges"
    random, side = np.random.default_rng(0), int((bench.edges / 40) ** 0.5) + 2
    cells = np.arange(side**2).reshape(side, side)
    a, b = (
        np.r_[cells[:-1].ravel(), cells[:, :-1].ravel()],
        np.r_[cells[1:].ravel(), cells[:, 1:].ravel()],
    )
    src, dst, cost = np.r_[a, b], np.r_[b, a], np.tile(random.integers(1, 21, len(a)), 2)
    gain = random.integers(1, 100, side**2) * (random.random(side**2) < 0.1)
    places = {"id": cells.ravel(), "gain": gain, "root": np.where(cells.ravel() % 997, -1, 100)}
    roads = _loaded(bench, pl.DataFrame({"src": src, "dst": dst, "cost": cost}))
    graph = _loaded(bench, pl.DataFrame(places)).use_table_as_vertices()
    graph = graph.use_table_as_edges(roads, attr="id", src="src", dst="dst").compute()
    tree = graph.find_steiner_tree(edge_costs="cost", root_costs="root", gain="gain")
    totals = bench.ours(lambda: tree.to_polars("graph_attributes"))
    print(f"Profit {totals['profit'][0]:,}, of at most {totals['profit_upper_bound'][0]:,}")
    # No peer solves this problem, so one search is the yardstick.
    bench.peer(
        "SciPy, one Dijkstra", lambda: csgraph.dijkstra(csr_array((cost, (src, dst))), indices=0)
    )


def popularity_similarity(bench: Bench) -> None:
    "Popularity x similarity edges, on a tenth of the edges"
    size = bench.edges // 100 + 100
    graph = _loaded(bench, pl.DataFrame({"id": range(size)})).use_table_as_vertices().compute()
    grown = graph.add_popularity_x_similarity_optimized_edges(externaldegree=4)
    degree = bench.ours(grown.compute).counts()["edges"] / size
    generator = networkit_graph.load().generators.HyperbolicGenerator(size, degree, 1 + 1 / 0.6)
    bench.peer("NetworKit, a related model", generator.generate)


def lookup_region(bench: Bench) -> None:
    "Lookup region, among 400 shapes"
    disks = shapely.buffer(shapely.points(np.mgrid[:20, :20].reshape(2, -1).T), 0.49, quad_segs=64)
    points = np.random.default_rng(0).random((bench.edges // 10, 2)) * 19
    graph = _loaded(bench, pl.DataFrame({"at": pl.Series(points[:, ::-1].copy()).arr.to_list()}))
    graph = graph.use_table_as_vertices().compute()

    def with_shapely(path: Path) -> np.ndarray:
        with shapefile.Reader(path) as reader:
            shapes = [shapely.geometry.shape(shape) for shape in reader.shapes()]
        shape, point = shapely.STRtree(shapely.points(points)).query(shapes, "intersects")
        found = np.full(len(points), np.nan)
        found[point] = shape
        return found

    with tempfile.TemporaryDirectory() as folder:
        with shapefile.Writer(path := Path(folder, "disks.shp")) as writer:
            writer.field("number", "N")
            for number, disk in enumerate(disks):
                writer.shape(disk)
                writer.record(number)
        regions = {"position": "at", "shapefile": path, "attribute": "number"}
        ours = bench.ours(lambda: _column(graph.lookup_region(**regions), "region"))
        np.testing.assert_array_equal(ours, bench.peer("shapely", lambda: with_shapely(path)))


def run(options: argparse.Namespace) -> pl.DataFrame:
    models = [linear_regression, logistic_regression, decision_tree, k_means, principal_components]
    others = [node2vec, dispersion, steiner_tree, popularity_similarity, lookup_region]
    return compare([*models, *others], options)
