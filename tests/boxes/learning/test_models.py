"""Training and applying models, against closed forms and scikit-learn's own predictions."""

import json

import numpy as np
import polars as pl
import pytest

import kiteboxes as kb
from kiteboxes.boxes.declare import Inputs
from kiteboxes.boxes.declare.catalogue import box_type
from tests.graphs import graph, values

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(60, 2)) * [1, 50] + [0, 1000]
Y = 3 * X[:, 0] - 0.1 * X[:, 1] + RANDOM.normal(size=60) * 3
HIGH = (np.median(Y) < Y).astype(int)
NAMES = ["b", "a"]


def points(ws, **more):
    return graph(ws, 60, [], {"b": X[:, 0], "a": X[:, 1], "y": Y, "high": HIGH, **more})


def model_of(handle):
    return values(handle, "model", "graph_attributes")[0]


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("Linear regression", [1000, 930, 2000, 390]),
        ("Ridge regression", [1000, 930, 2000, 390]),
        ("Lasso", [1000, 930, 2000, 390]),
        ("Decision tree", [1000, 1000, 2000, 1000]),
        ("Gradient-boosted trees", [1000, 1000, 2000, 1000]),
        ("Logistic regression", [1000, 1000, 2000, 1000]),
    ],
)
def test_lynxkite_income_prediction(partitioned_ws, method, expected):
    result = partitioned_ws.create_example_graph().predict_vertex_attribute(
        label="income", features=["age"], method=method
    )
    assert values(result, "income_prediction") == pytest.approx(expected, abs=5)
    [left_out] = result.dropped().values()
    assert left_out["name"].to_list() == ["Eve", "Isolated Joe"]


def test_linear_regression_is_least_squares(ws):
    trained = points(ws).train_linear_regression_model(label="y", features=NAMES)
    design = np.c_[X, np.ones(60)]
    solution, [squares], *_ = np.linalg.lstsq(design, Y)
    model = json.loads(json.dumps(model_of(trained)))
    assert [*model["coefficients"], model["intercept"]] == pytest.approx(solution)
    assert model["r2"] == pytest.approx(1 - squares / 60 / Y.var())
    predicted = values(trained.predict_with_model(model="model"), "prediction")
    assert predicted == pytest.approx(design @ solution)


def test_a_strong_lasso_keeps_no_feature(local_ws):
    model = model_of(
        points(local_ws).train_linear_regression_model(
            label="y", features=NAMES, method="Lasso", penalty=100
        )
    )
    assert model["coefficients"] == [0, 0]
    assert model["intercept"] == pytest.approx(Y.mean())


def test_logistic_regression_maximizes_likelihood_and_f1(ws):
    trained = points(ws).train_a_logistic_regression_model(
        label="high", features=NAMES, best_f1=True
    )
    result = trained.classify_with_model(model="model", name="p").to_polars()
    chance, chosen = result["p_probability_of_1"].to_numpy(), result["p"].to_numpy()
    assert (chance - HIGH) @ np.c_[X - X.mean(axis=0), np.ones(60)] == pytest.approx(
        [0] * 3, abs=0.01
    )

    def f1(guess):
        return 2 * (guess & HIGH).sum() / (guess.sum() + HIGH.sum())

    assert f1(chosen) == max(f1(chance >= cut) for cut in chance)
    assert result["p_certainty"].to_list() == pytest.approx(np.where(chosen, chance, 1 - chance))


def test_logistic_regression_with_a_penalty_and_true_or_false(local_ws):
    trained = points(local_ws, flag=HIGH == 1).train_a_logistic_regression_model(
        label="flag", features=NAMES, reg_param=5, elastic_net_param=1, threshold=0.2
    )
    assert model_of(trained)["coefficients"] == [0, 0]
    assert values(trained.classify_with_model(model="model"), "prediction") == [True] * 60


def test_k_means_numbers_clusters_by_their_centers(ws):
    spots = [[9.0, 9.0], [0.0, 1.0], None, [9.0, 7.0], [0.0, 0.0], [1.0, float("nan")]]
    trained = graph(ws, 6, [], {"v": spots}).train_a_k_means_clustering_model(
        features=["v"], seed=-1
    )
    assert model_of(trained)["centers"] == [[0, 0.5], [9, 8]]
    assert values(trained.classify_with_model(model="model"), "prediction") == [
        1,
        0,
        None,
        1,
        0,
        None,
    ]


def test_classification_tree_reads_and_gives_text(ws):
    columns = {
        "*": ["red", "blue", "green", "blue", "pink", None],
        "kind": ["warm", "cold", "warm", "cold", None, "cold"],
    }
    result = (
        graph(ws, 6, [], columns)
        .train_a_decision_tree_classification_model(label="kind", features=["*"])
        .classify_with_model(model="model")
    )
    assert values(result, "prediction") == ["warm", "cold", "warm", "cold", "warm", None]
    assert values(result, "prediction_certainty") == [1, 1, 1, 1, 1, None]


def test_regression_tree_agrees_with_scikit_learn(ws):
    from sklearn.tree import DecisionTreeRegressor

    settings = {"max_depth": 3, "min_instances_per_node": 4}
    trained = points(ws).train_a_decision_tree_regression_model(
        label="y", features=NAMES, **settings
    )
    theirs = DecisionTreeRegressor(max_depth=3, min_samples_leaf=4, random_state=0).fit(X, Y)
    assert values(trained.predict_with_model(model="model"), "prediction") == pytest.approx(
        theirs.predict(X)
    )
    assert model_of(trained)["importances"] == pytest.approx(theirs.feature_importances_)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [0, 2, 10, 20]),
        ({"max_bins": 2}, [1, 1, 15, 15]),
        ({"min_info_gain": 2}, [1, 1, 10, 20]),
    ],
)
def test_trees_tell_large_close_values_apart(local_ws, settings, expected):
    columns = {"time": [10**12 + i for i in range(4)], "y": [10**10 + y for y in (0, 2, 10, 20)]}
    result = (
        graph(local_ws, 4, [], columns)
        .train_a_decision_tree_regression_model(label="y", features=["time"], **settings)
        .predict_with_model(model="model")
    )
    assert [y - 10**10 for y in values(result, "prediction")] == pytest.approx(expected, abs=1e-4)


def test_forest_agrees_with_scikit_learn(ws):
    from sklearn.ensemble import RandomForestRegressor

    ranks = X.argsort(axis=0).argsort(axis=0)
    theirs = RandomForestRegressor(20, max_depth=5, max_features=1 / 3, random_state=7).fit(
        ranks, Y
    )
    result = points(ws).predict_vertex_attribute(
        label="y", features=NAMES, method="Random forest", seed=7
    )
    assert values(result, "y_prediction") == pytest.approx(theirs.predict(ranks))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("method", ["Decision tree", "Random forest", "Gradient-boosted trees"])
def test_trees_predict_class_codes_as_scikit_learn_classifies(local_ws, method, classes):
    from sklearn import ensemble, tree

    ranks, codes = X.argsort(axis=0).argsort(axis=0), 10 * (Y.argsort().argsort() % 7 % classes)
    shape = {"max_depth": 5, "random_state": 7}
    theirs = {
        "Decision tree": tree.DecisionTreeClassifier(**shape),
        "Random forest": ensemble.RandomForestClassifier(20, **shape),
        "Gradient-boosted trees": ensemble.HistGradientBoostingClassifier(
            max_iter=20, max_leaf_nodes=32, min_samples_leaf=1, **shape
        ),
    }[method].fit(ranks, codes)
    given = graph(local_ws, len(X), [], {**dict(zip(NAMES, X.T, strict=True)), "code": codes})
    result = given.predict_vertex_attribute(label="code", features=NAMES, method=method, seed=7)
    assert values(result, "code_prediction") == list(theirs.predict(ranks))
    assert set(values(result.set(task="regression"), "code_prediction")) - set(codes)


def test_boosting_on_few_values_equals_exact_boosting_after_a_full_tree(local_ws):
    from sklearn import ensemble, tree

    first = tree.DecisionTreeRegressor(max_depth=5)
    theirs = ensemble.GradientBoostingRegressor(init=first, n_estimators=20, max_depth=5).fit(X, Y)
    result = points(local_ws).predict_vertex_attribute(
        label="y", features=NAMES, method="Gradient-boosted trees"
    )
    assert values(result, "y_prediction") == pytest.approx(theirs.predict(X), abs=1e-4)


def test_logistic_regression_picks_the_likelier_class(local_ws):
    """A third of each group is in class 1, so the best F1 score comes from always saying 1."""
    given = graph(local_ws, 6, [], {"x": [0, 0, 0, 1, 1, 1], "y": [0, 0, 1, 0, 0, 1]})
    trained = given.train_a_logistic_regression_model(label="y", features=["x"])
    result = trained.classify_with_model(model="model")
    assert values(result, "prediction") == [0] * 6
    trained.set(best_f1=True)
    assert values(result, "prediction") == [1] * 6


def test_a_training_part_can_be_split_again(local_ws, tmp_path):
    given = graph(local_ws, 2000, [], {"y": range(2000)})
    once = given.split_to_train_and_test_set(source="y", test_set_ratio=0.2)
    once.save_to_snapshot(tmp_path / "once").compute()
    parts = [
        (once, "y_train"),
        (once.rename_vertex_attributes(change={"y_train": "rest"}), "rest"),
        (local_ws.import_snapshot(tmp_path / "once"), "y_train"),
    ]
    for part, name in parts:
        twice = part.split_to_train_and_test_set(source=name, test_set_ratio=0.2)
        assert 260 < twice.to_polars()[f"{name}_test"].count() < 380


def test_naive_bayes_by_hand(partitioned_ws):
    columns = {"a": [3, 0, 1], "b": [0, 3, 0], "y": [5, 7, None]}
    result = graph(partitioned_ws, 3, [], columns).predict_vertex_attribute(
        label="y", features=["a", "b"], method="Naive Bayes"
    )
    assert values(result, "y_prediction") == [5, 7, 5]
    assert values(result, "y_prediction_certainty")[2] == pytest.approx(4 / 5)


@pytest.mark.parametrize(
    "method",
    [
        "Linear regression",
        "Lasso",
        "Random forest",
        "Gradient-boosted trees",
    ],
)
def test_one_example_is_predicted_everywhere(local_ws, method):
    given = graph(local_ws, 3, [], {"x": [1.0, 2.0, float("inf")], "y": [4, None, 9]})
    result = given.predict_vertex_attribute(
        label="y", features=["x"], method=method, task="regression"
    )
    assert values(result, "y_prediction") == [pytest.approx(4), pytest.approx(4), None]


def test_a_model_reads_other_attributes_by_position(partitioned_ws):
    columns = {
        "x": [0, 1, 2],
        "y": [1, 3, 5],
        "z": pl.Series([10, None, 20], dtype=pl.Decimal(5, 1)),
    }
    trained = graph(partitioned_ws, 3, [], columns).train_linear_regression_model(
        label="y", features=["x"]
    )
    result = trained.predict_with_model(model="model", features=["z"])
    assert values(result, "prediction") == [pytest.approx(21), None, pytest.approx(41)]


def test_pickers_offer_only_fitting_models(local_ws):
    state = (
        local_ws.create_example_graph()
        .train_linear_regression_model(label="income", features=["age"], name="line")
        .train_a_k_means_clustering_model(features=["age"], name="centers")
        .state
    )
    for box, expected in {
        "predict_with_model": ["line"],
        "classify_with_model": ["centers"],
    }.items():
        picker = box_type(box).parameters["model"].kind
        assert picker.form(Inputs({"graph": state}))["options"] == expected


def _tree(given, **features):
    trained = given.train_a_decision_tree_regression_model(label="y", features=["x"])
    return trained.predict_with_model(model="model", **features)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda g: g.train_linear_regression_model(label="y", features=[]), "at least one"),
        (lambda g: g.train_linear_regression_model(label="y", features=["y"]), "is the label"),
        (lambda g: g.train_linear_regression_model(label="y", features=["no"]), "nothing to learn"),
        (
            lambda g: g.train_linear_regression_model(label="y", features=["v"]),
            "'v' must all have 1",
        ),
        (lambda g: g.train_a_logistic_regression_model(label="y", features=["x"]), "takes 1, 2"),
        (lambda g: g.train_a_k_means_clustering_model(features=["x"]), "only 1 different"),
        (
            lambda g: g.predict_vertex_attribute(label="y", features=["x"], method="Naive Bayes"),
            "one is -1",
        ),
        (lambda g: _tree(g, features=["x", "y"]), "has 1 features"),
        (
            lambda g: g.train_a_k_means_clustering_model(features=["far"]),
            "1e.308, which is too large",
        ),
        (lambda g: _tree(g, features=["v"]), "not the kind of value"),
    ],
)
def test_errors_name_the_cause(local_ws, build, message):
    columns = {"x": [-1, -1], "y": [1, 2], "v": [[1], [1, 2]], "no": [float("nan"), None]}
    with pytest.raises(kb.KiteboxesError, match=message):
        build(graph(local_ws, 2, [], columns | {"far": [0.0, 1e308]})).compute()


def test_split_deals_each_value_once(ws, local_ws):
    def split(workspace):
        given = graph(workspace, 1000, [], {"x": [None, *range(999)]})
        return given.split_to_train_and_test_set(
            source="x", test_set_ratio=0.3, seed=-5
        ).to_polars()

    result = split(ws)
    assert sorted([*result["x_train"].drop_nulls(), *result["x_test"].drop_nulls()]) == list(
        range(999)
    )
    assert 250 < result["x_test"].count() < 350
    assert result.equals(split(local_ws))
