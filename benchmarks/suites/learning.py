"""Machine learning and the map boxes, each on as much data as takes about a second."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import shapefile
import shapely
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.manifold import TSNE
from sklearn.naive_bayes import MultinomialNB
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import kiteboxes as kb
from benchmarks.comparison import Bench

FEATURES = list("abcdefgh")
FEWEST_ROWS = 100


def _samples(bench: Bench, fraction: int = 1) -> tuple[kb.Handle, pl.DataFrame]:
    """Positive points in four blobs, one for every `fraction` edges."""
    random, size = np.random.default_rng(0), max(FEWEST_ROWS, bench.edges // fraction)
    blob = random.integers(4, size=size)
    points = np.abs(random.normal(size=(size, 8)) + 3 * np.eye(8)[blob])
    noisy = points @ random.normal(size=8) + random.normal(size=size)
    high = (noisy > np.median(noisy)).astype(int)
    frame = pl.DataFrame(points, FEATURES).with_columns(y=noisy, high=high, blob=blob).rechunk()
    return bench.ws.import_dataframe(frame).use_table_as_vertices().compute(), frame


def _ours(bench: Bench, handle: kb.Handle, name: str = "prediction") -> np.ndarray:
    return bench.ours(lambda: handle.to_polars("vertices", columns=[name]))[name].to_numpy()


def _theirs(bench: Bench, estimator, frame: pl.DataFrame, label: str) -> np.ndarray:
    def fit_and_predict():
        matrix = frame.select(FEATURES).to_numpy()
        return estimator.fit(matrix, frame[label].to_numpy()).predict(matrix)

    return bench.peer("scikit-learn", fit_and_predict)


def _predicted(bench: Bench, method: str, estimator, fraction: int, label: str = "y") -> None:
    """Checks that Predict vertex attribute fits about as well as the estimator."""
    graph, frame = _samples(bench, fraction)
    predicted = graph.predict_vertex_attribute(label=label, features=FEATURES, method=method)
    found = _ours(bench, predicted, f"{label}_prediction"), _theirs(bench, estimator, frame, label)
    ours, theirs = (np.abs(values - frame[label].to_numpy()).mean() for values in found)
    assert ours <= 1.2 * theirs + 0.05


def linear_regression(bench: Bench) -> None:
    "Linear regression: train and predict"
    graph, frame = _samples(bench)
    model = graph.train_linear_regression_model(label="y", features=FEATURES)
    ours = _ours(bench, model.predict_with_model(model="model"))
    np.testing.assert_allclose(ours, _theirs(bench, LinearRegression(), frame, "y"), atol=1e-8)


def ridge_regression(bench: Bench) -> None:
    "Ridge regression"
    _predicted(bench, "Ridge regression", Ridge(), 1)


def lasso(bench: Bench) -> None:
    "Lasso"
    _predicted(bench, "Lasso", Lasso(0.01, precompute=True), 1)


def logistic_regression(bench: Bench) -> None:
    "Logistic regression: train and classify, 1/4 size"
    graph, frame = _samples(bench, 4)
    model = graph.train_a_logistic_regression_model(label="high", features=FEATURES, threshold=0.5)
    ours = _ours(bench, model.classify_with_model(model="model"))
    theirs = _theirs(bench, LogisticRegression(C=np.inf, tol=1e-6), frame, "high")
    assert (ours == theirs).mean() > 0.99


def multinomial_regression(bench: Bench) -> None:
    "Logistic regression of four classes, 1/10 size"
    _predicted(bench, "Logistic regression", LogisticRegression(C=np.inf, tol=1e-6), 10, "blob")


def naive_bayes(bench: Bench) -> None:
    "Naive Bayes"
    _predicted(bench, "Naive Bayes", MultinomialNB(), 1, "blob")


def classification_tree(bench: Bench) -> None:
    "Decision tree: train and classify, 1/10 size"
    graph, frame = _samples(bench, 10)
    model = graph.train_a_decision_tree_classification_model(label="high", features=FEATURES)
    ours = _ours(bench, model.classify_with_model(model="model"))
    estimator = DecisionTreeClassifier(criterion="entropy", max_depth=5, random_state=0)
    assert (ours == _theirs(bench, estimator, frame, "high")).mean() > 0.99


def regression_tree(bench: Bench) -> None:
    "Decision tree: train and predict, 1/10 size"
    graph, frame = _samples(bench, 10)
    model = graph.train_a_decision_tree_regression_model(label="y", features=FEATURES)
    ours = _ours(bench, model.predict_with_model(model="model"))
    theirs = _theirs(bench, DecisionTreeRegressor(max_depth=5, random_state=0), frame, "y")
    assert np.isclose(ours, theirs).mean() > 0.99


def random_forest(bench: Bench) -> None:
    "Random forest, 1/20 size"
    forest = RandomForestRegressor(20, max_depth=5, max_features=1 / 3, n_jobs=-1, random_state=0)
    _predicted(bench, "Random forest", forest, 20)


def boosted_trees(bench: Bench) -> None:
    "Gradient-boosted trees, 1/100 size"
    first = DecisionTreeRegressor(max_depth=5)
    boosting = GradientBoostingRegressor(init=first, n_estimators=20, max_depth=5, random_state=0)
    _predicted(bench, "Gradient-boosted trees", boosting, 100)


def k_means(bench: Bench) -> None:
    "k-means: train and classify, 1/2 size"
    graph, frame = _samples(bench, 2)
    model = graph.train_a_k_means_clustering_model(features=FEATURES, k=4)
    _ours(bench, model.classify_with_model(model="model"))
    _theirs(bench, KMeans(4, random_state=0), frame, "y")


def _reduced(bench: Bench, method: str, estimator, fraction: int) -> tuple[np.ndarray, np.ndarray]:
    graph, frame = _samples(bench, fraction)
    graph = graph.bundle_vertex_attributes_into_a_vector(output="v", elements=FEATURES).compute()
    reduced = graph.reduce_attribute_dimensions(vector="v", method=method)
    ours = bench.ours(lambda: reduced.to_polars(columns=["embedding"])).to_series()
    theirs = bench.peer("scikit-learn", lambda: estimator.fit_transform(frame[FEATURES].to_numpy()))
    return ours.list.to_array(2).to_numpy(), theirs


def principal_components(bench: Bench) -> None:
    "PCA"
    np.testing.assert_allclose(*_reduced(bench, "PCA", PCA(2), 1), atol=1e-6)


def tsne(bench: Bench) -> None:
    "t-SNE, 1/4000 size"
    _reduced(bench, "t-SNE", TSNE(random_state=0), 4000)


def train_and_test_set(bench: Bench) -> None:
    "Split to train and test set"
    graph, frame = _samples(bench)
    split = graph.split_to_train_and_test_set(source="y")
    bench.ours(lambda: split.to_polars(columns=["y_train", "y_test"]))

    def with_polars():
        test = pl.Series(np.random.default_rng(0).random(len(frame)) < 0.1)
        return frame.select(train=pl.when(~test).then("y"), test=pl.when(test).then("y"))

    bench.peer("Polars", with_polars)


def _among_disks(bench: Bench, ours, *condition) -> tuple[np.ndarray, np.ndarray]:
    """Our result, and the pairs of disk and point that meet shapely's `condition`."""
    disks = shapely.buffer(shapely.points(np.mgrid[:20, :20].reshape(2, -1).T), 0.49, quad_segs=64)
    points = np.random.default_rng(0).random((bench.edges // 10, 2)) * 19
    places = pl.DataFrame({"at": pl.Series(points[:, ::-1].copy()).arr.to_list()})
    graph = bench.ws.import_dataframe(places).use_table_as_vertices().compute()

    def with_shapely() -> np.ndarray:
        with shapefile.Reader(path) as reader:
            shapes = [shapely.geometry.shape(shape) for shape in reader.shapes()]
        return shapely.STRtree(shapely.points(points)).query(shapes, *condition)

    with tempfile.TemporaryDirectory() as folder:
        with shapefile.Writer(path := Path(folder, "disks.shp")) as writer:
            writer.field("number", "N")
            for number, disk in enumerate(disks):
                writer.shape(disk)
                writer.record(number)
        found = bench.ours(lambda: ours(graph, position="at", shapefile=path))
        return found.to_series().to_numpy(), bench.peer("shapely", with_shapely)


def lookup_region(bench: Bench) -> None:
    "Lookup region among 400 shapes, 1/10 size"

    def ours(graph, **shapes):
        return graph.lookup_region(attribute="number", **shapes).to_polars(columns=["region"])

    regions, (disk, point) = _among_disks(bench, ours, "intersects")
    np.testing.assert_array_equal(regions[point], disk)
    assert np.isfinite(regions).sum() == len(point)


def geographical_proximity(bench: Bench) -> None:
    "Segment by proximity to 400 shapes, 1/10 size"

    def ours(graph, **shapes):
        near = graph.segment_by_geographical_proximity(distance=0.05, **shapes)
        return near.to_polars("shapes.vertices", columns=["size"])

    sizes, (disk, _) = _among_disks(bench, ours, "dwithin", 0.05)
    np.testing.assert_array_equal(sizes, np.bincount(disk, minlength=len(sizes)))


WARM_UP_EDGES = 20_000
CASES = [
    *(linear_regression, ridge_regression, lasso),
    *(logistic_regression, multinomial_regression, naive_bayes),
    *(classification_tree, regression_tree, random_forest, boosted_trees),
    *(k_means, principal_components, tsne, train_and_test_set),
    *(lookup_region, geographical_proximity),
]
