"""Machine learning and the map boxes."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import shapefile
import shapely
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.manifold import TSNE, trustworthiness
from sklearn.naive_bayes import MultinomialNB
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import kiteboxes as kb
from benchmarks.comparison import Bench, Cases

FEATURES = list("abcdefgh")

CASES = Cases()
case = CASES.case


def _samples(bench: Bench) -> tuple[kb.Handle, pl.DataFrame]:
    """Positive points in four blobs."""
    random, size = np.random.default_rng(0), bench.edges
    blob = random.integers(4, size=size)
    points = np.abs(random.normal(size=(size, 8)) + 3 * np.eye(8)[blob])
    noisy = points @ random.normal(size=8) + random.normal(size=size)
    high = (noisy > np.median(noisy)).astype(int)
    frame = pl.DataFrame(points, FEATURES).with_columns(y=noisy, high=high, blob=blob).rechunk()
    return bench.ws.import_dataframe(frame).use_table_as_vertices().compute(), frame


def _race(bench: Bench, ours: kb.Handle, name: str, estimator, frame: pl.DataFrame, label: str):
    """Both sides learn from all rows, and give a prediction for each."""

    def fit_and_predict():
        matrix = frame.select(FEATURES).to_numpy()
        return estimator.fit(matrix, frame[label].to_numpy()).predict(matrix)

    bench.ours(lambda: ours.to_polars(columns=[name]), lambda found: found[name].to_numpy())
    bench.peer("scikit-learn", fit_and_predict)


def _judge_predictions(bench: Bench, truth: pl.Series) -> None:
    if truth.dtype.is_integer():
        bench.judge("Accuracy", lambda found: np.mean(found == truth.to_numpy()))
    else:
        bench.judge("Mean error", lambda found: np.abs(found - truth.to_numpy()).mean(), min)


def _predicted(bench: Bench, method: str, estimator, label: str = "y") -> None:
    graph, frame = _samples(bench)
    predicted = graph.predict_vertex_attribute(label=label, features=FEATURES, method=method)
    _race(bench, predicted, f"{label}_prediction", estimator, frame, label)
    _judge_predictions(bench, frame[label])


def _trained(bench: Bench, box: str, estimator, label: str, **parameters) -> None:
    graph, frame = _samples(bench)
    model = getattr(graph, box)(label=label, features=FEATURES, **parameters)
    apply = model.predict_with_model if label == "y" else model.classify_with_model
    _race(bench, apply(model="model"), "prediction", estimator, frame, label)
    _judge_predictions(bench, frame[label])


def _logistic() -> LogisticRegression:
    """With the solver that scikit-learn advises for many rows and few features."""
    return LogisticRegression(C=np.inf, tol=1e-6, solver="newton-cholesky")


@case(1)
def linear_regression(bench: Bench) -> None:
    "Linear regression: train and predict"
    # Without a penalty, Ridge fits the same model as LinearRegression by a quicker method.
    _trained(bench, "train_linear_regression_model", Ridge(0), "y")
    bench.agree()


@case(1)
def ridge_regression(bench: Bench) -> None:
    "Ridge regression"
    _predicted(bench, "Ridge regression", Ridge())


@case(1)
def lasso(bench: Bench) -> None:
    "Lasso"
    _predicted(bench, "Lasso", Lasso(0.01, precompute=True))


@case(4)
def logistic_regression(bench: Bench) -> None:
    "Logistic regression: train and classify"
    _trained(bench, "train_a_logistic_regression_model", _logistic(), "high", threshold=0.5)


@case(10)
def multinomial_regression(bench: Bench) -> None:
    "Logistic regression of four classes"
    _predicted(bench, "Logistic regression", _logistic(), "blob")


@case(1)
def naive_bayes(bench: Bench) -> None:
    "Naive Bayes"
    _predicted(bench, "Naive Bayes", MultinomialNB(), "blob")


@case(25)
def classification_tree(bench: Bench) -> None:
    "Decision tree: train and classify"
    tree = DecisionTreeClassifier(criterion="entropy", max_depth=5, random_state=0)
    _trained(bench, "train_a_decision_tree_classification_model", tree, "high")


@case(20)
def regression_tree(bench: Bench) -> None:
    "Decision tree: train and predict"
    tree = DecisionTreeRegressor(max_depth=5, random_state=0)
    _trained(bench, "train_a_decision_tree_regression_model", tree, "y")


@case(40)
def random_forest(bench: Bench) -> None:
    "Random forest"
    forest = RandomForestRegressor(20, max_depth=5, max_features=1 / 3, n_jobs=-1, random_state=0)
    _predicted(bench, "Random forest", forest)


@case(5)
def boosted_trees(bench: Bench) -> None:
    "Gradient-boosted trees"
    # Our first tree counts in full, which it cannot copy, so it gets a higher learning rate.
    boosting = HistGradientBoostingRegressor(
        learning_rate=0.2, max_iter=20, max_depth=5, early_stopping=False
    )
    _predicted(bench, "Gradient-boosted trees", boosting)


@case(400)
def forest_classifier(bench: Bench) -> None:
    "Random forest of 100 trees: train and classify"
    forest = RandomForestClassifier(n_jobs=-1, random_state=0)
    _trained(bench, "train_a_random_forest_classifier", forest, "high")


@case(1000)
def forest_regressor(bench: Bench) -> None:
    "Random forest of 100 trees: train and predict"
    forest = RandomForestRegressor(n_jobs=-1, random_state=0)
    _trained(bench, "train_a_random_forest_regressor", forest, "y")


@case(20)
def boosting_classifier(bench: Bench) -> None:
    "Gradient boosting, 100 rounds: train and classify"
    boosting = HistGradientBoostingClassifier(early_stopping=False, random_state=0)
    _trained(bench, "train_a_gradient_boosting_classifier", boosting, "high")


@case(20)
def boosting_regressor(bench: Bench) -> None:
    "Gradient boosting, 100 rounds: train and predict"
    boosting = HistGradientBoostingRegressor(early_stopping=False, random_state=0)
    _trained(bench, "train_a_gradient_boosting_regressor", boosting, "y")


@case(2)
def k_means(bench: Bench) -> None:
    "k-means: train and classify"
    graph, frame = _samples(bench)
    model = graph.train_a_k_means_clustering_model(features=FEATURES, k=4)
    clustered = model.classify_with_model(model="model")
    _race(bench, clustered, "prediction", KMeans(4, random_state=0), frame, "y")

    def squared_error(labels: np.ndarray) -> float:
        points = pl.col(FEATURES)
        offsets = frame.with_columns(label=labels).select(points - points.mean().over("label"))
        return np.mean(offsets.to_numpy() ** 2)

    bench.judge("Mean squared error", squared_error, min)


def _reduced(bench: Bench, method: str, estimator) -> pl.DataFrame:
    graph, frame = _samples(bench)
    graph = graph.bundle_vertex_attributes_into_a_vector(output="v", elements=FEATURES).compute()
    reduced = graph.reduce_attribute_dimensions(vector="v", method=method)
    bench.ours(
        lambda: reduced.to_polars(columns=["embedding"]),
        lambda found: found.to_series().list.to_array(2).to_numpy(),
    )
    bench.peer("scikit-learn", lambda: estimator.fit_transform(frame[FEATURES].to_numpy()))
    return frame[FEATURES]


@case(1)
def principal_components(bench: Bench) -> None:
    "PCA"
    _reduced(bench, "PCA", PCA(2))
    bench.agree(tolerance=1e-4)


@case(10_000)
def tsne(bench: Bench) -> None:
    "t-SNE"
    points = _reduced(bench, "t-SNE", TSNE(random_state=0, n_jobs=-1)).to_numpy()
    bench.judge("Trustworthiness", lambda embedding: trustworthiness(points, embedding))


@case(5)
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
    points = np.random.default_rng(0).random((bench.edges, 2)) * 19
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


@case(10)
def lookup_region(bench: Bench) -> None:
    "Lookup region among 400 shapes"

    def ours(graph, **shapes):
        return graph.lookup_region(attribute="number", **shapes).to_polars(columns=["region"])

    regions, (disk, point) = _among_disks(bench, ours, "intersects")
    np.testing.assert_array_equal(regions[point], disk)
    assert np.isfinite(regions).sum() == len(point)


@case(10)
def geographical_proximity(bench: Bench) -> None:
    "Segment by proximity to 400 shapes"

    def ours(graph, **shapes):
        near = graph.segment_by_geographical_proximity(distance=0.05, **shapes)
        return near.to_polars("shapes.vertices", columns=["size"])

    sizes, (disk, _) = _among_disks(bench, ours, "dwithin", 0.05)
    np.testing.assert_array_equal(sizes, np.bincount(disk, minlength=len(sizes)))
