"""Boxes that predict vertex attributes, and the split that predictions are tested on."""

import re
from typing import Annotated, Any, Literal

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import (
    Category,
    Context,
    Name,
    NumericVertexAttribute,
    SegmentationName,
    Types,
    VertexAttribute,
    box,
    graph_attribute,
)
from kiteboxes.boxes.learning.label_leaks import split_part
from kiteboxes.boxes.learning.models import TRAINING_HELP, Feature, Label, applied, trained
from kiteboxes.boxes.learning.training import PENALTY, LinearMethod
from kiteboxes.boxes.shared.numbers import NonNegativeInt, Share
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.learning import models, training, tree_methods
from kiteboxes.operations import aggregators
from kiteboxes.operations.rows import random_streams
from kiteboxes.state import Graph


def _models(adjective: str, has_classes: bool) -> Types:
    def fits(dtype: pl.DataType) -> bool:
        form = models.form_of(dtype)
        return form is not None and form.has_classes == has_classes

    return Types(adjective, fits)


Regressor = Annotated[str, graph_attribute(_models("regression model", False))]
Classifier = Annotated[str, graph_attribute(_models("classification or clustering model", True))]


@box("Predict with model", Category.MACHINE_LEARNING)
def predict_with_model(
    graph: Graph, *, model: Regressor, name: Name = "prediction", features: list[Feature] = []
) -> Graph:
    """Gives each vertex the number that a regression model predicts for it.

    The prediction is undefined where a feature is undefined or not finite. A text value that did
    not occur in training matches none of the known values. It runs partitioned, in linear time, and
    does not need the `learning` extra.

    Args:
        model: The graph attribute that a training box made.
        name: The new vertex attribute.
        features: The attributes to read, one for each of the model's features and in their order.
            By default, those that it was trained on.
    """
    return applied(graph, graph.graph_attributes[model], features, name)


@box("Classify with model", Category.MACHINE_LEARNING)
def classify_with_model(
    graph: Graph,
    *,
    model: Classifier,
    name: Name = "prediction",
    features: list[Feature] = [],
    probability_of: str = "",
) -> Graph:
    """Gives each vertex the class or cluster that a model puts it in.

    A class has the same type as the label. All models but k-means also add `<name>_certainty`, the
    probability of that class. Logistic regression of 0 and 1 adds `<name>_probability_of_0` and
    `<name>_probability_of_1` as well.

    All results are undefined where a feature is undefined or not finite. A text value that did not
    occur in training matches none of the known values. It runs partitioned, in linear time, and
    does not need the `learning` extra.

    Args:
        model: The graph attribute that a training box made.
        name: The new vertex attribute.
        features: The attributes to read, one for each of the model's features and in their order.
            By default, those that it was trained on.
        probability_of: A class whose probability to add as `<name>_probability`, as for Draw ROC
            curve.
    """
    stored = graph.graph_attributes[model]
    if probability_of and models.form_of(stored.dtype) == models.CENTERS:
        raise KiteboxesError("k-means gives no probabilities, so leave `probability_of` empty.")
    return applied(graph, stored, features, name, probability_of)


@box("Predict vertex attribute", Category.MACHINE_LEARNING)
def predict_vertex_attribute(
    context: Context,
    graph: Graph,
    *,
    label: Label,
    features: list[Feature],
    method: Literal[
        LinearMethod,
        "Logistic regression",
        "Naive Bayes",
        "Decision tree",
        "Random forest",
        "Gradient-boosted trees",
    ] = "Linear regression",
    task: Literal["auto", "classification", "regression"] = "auto",
    seed: int = 0,
) -> Annotated[Graph, TRAINING_HELP]:
    """Learns an attribute where it is known, and predicts it everywhere as `<label>_prediction`.

    The prediction is undefined where a feature is undefined. The vertices that it learned from get
    a prediction too, so judge it on other vertices: see Split to train and test set. Training time
    grows about linearly with the number of vertices, and predicting runs partitioned.

    Args:
        label: The vertex attribute to predict.
        features: The vertex attributes to predict it from.
        method: Logistic regression and Naive Bayes treat each label value as a class, and add
            `<label>_prediction_certainty`. Naive Bayes reads the features as counts and compares
            their proportions, so it needs several. The linear methods predict a number. Trees
            have 5 levels, a forest has 20 trees, and boosting has 20 rounds on up to 255
            ranges of each feature. The training boxes have more settings.
        task: For the tree methods: whether they predict one of the label's values, or any number.
            By default, text, true and false, and up to 20 different whole numbers are classes.
        seed: For the tree methods: the same seed gives the same trees.
    """
    linear = models.LINEAR, training.linear_regression, {"method": method, "penalty": PENALTY}
    grown = (
        models.CODED_TREES,
        tree_methods.trees_by_method,
        {"method": method, "task": task, "seed": seed},
    )
    recipes: dict[str, tuple[models.Form, Any, dict[str, Any]]] = {
        "Logistic regression": (models.SOFTMAX, training.multinomial_regression, {}),
        "Naive Bayes": (models.SOFTMAX, training.naive_bayes, {}),
        **dict.fromkeys(["Decision tree", "Random forest", "Gradient-boosted trees"], grown),
    }
    form, fit, settings = recipes.get(method, linear)
    if not graph.vertex_attributes[label].dtype.is_numeric():
        if form == models.LINEAR or (form == models.CODED_TREES and task == "regression"):
            raise KiteboxesError(
                f"{label!r} holds classes, and a regression predicts numbers. Choose Logistic "
                "regression, Naive Bayes, or a tree method that classifies."
            )
        if form == models.CODED_TREES:
            boosted = method == "Gradient-boosted trees"
            form = models.BOOSTED_TREES if boosted else models.CLASSIFICATION_TREES
            fit, settings = tree_methods.classifying_trees, {"method": method, "seed": seed}
    model = trained(context, graph, label, features, method, form, fit, **settings)
    return applied(graph, model, [], f"{label}_prediction")


@box("Split to train and test set", Category.MACHINE_LEARNING)
def split_to_train_and_test_set(
    graph: Graph, *, source: VertexAttribute, test_set_ratio: Share = 0.1, seed: int = 0
) -> Graph:
    """Divides the values of an attribute at random between `<source>_train` and `<source>_test`.

    Each defined value lands in exactly one of them. Each vertex is drawn on its own, so the ratio
    holds on average. It runs partitioned, in linear time.

    Args:
        source: The vertex attribute to split, usually the label.
        test_set_ratio: Each vertex's chance of being in the test set.
        seed: The same seed picks the same vertices, for any attribute. Splitting one of the two
            parts again gives an independent draw.
    """
    draws = ops.random_uniform(graph.vertices, seed, _stream(graph, source))
    values = graph.vertex_attributes[source]
    tested = ops.derive(pl.col("draw") < test_set_ratio, graph.vertices, draw=draws)
    parts = {f"{source}_{part}": split_part(values, tested, part) for part in ("train", "test")}
    return graph.with_vertex_attributes(parts)


def _stream(graph: Graph, source: str) -> str:
    """Names the random numbers to use. It gives new ones for a part of an earlier split.

    The same numbers would put none of a training part in the test set. Earlier splits show in the
    attribute's recipe, and in its name, which also survives a snapshot.
    """
    drawn = random_streams([graph.vertex_attributes[source]])
    earlier = sum(stream.startswith("test set") for stream in drawn)
    return "test set" + "".join(re.findall("(_train|_test)(?=_|$)", source)) + "+" * earlier


@box(
    "Predict from communities",
    Category.MACHINE_LEARNING,
    lynxkite=["built-ins/Predict from communities"],
)
def predict_from_communities(
    graph: Graph,
    *,
    attribute: NumericVertexAttribute,
    segmentation: SegmentationName,
    metric: Literal["average", "median", "min", "max", "most_common", "sum", "first"] = "average",
    minimal_samples: NonNegativeInt = 3,
) -> Graph:
    """Predicts a numeric attribute from the most uniform segment that each vertex is in.

    The most uniform segment is the one whose known values have the smallest standard deviation. The
    vertex's own value counts too, and in a tie the segment that is linked first wins. The result is
    the vertex attribute `<attribute>_prediction`. It is undefined where no segment has enough known
    values. The segmentation stays as it is. It runs partitioned.

    Args:
        attribute: The vertex attribute to predict, known for some vertices.
        segmentation: The communities. They may overlap.
        metric: How the segment's known values are combined into the prediction.
        minimal_samples: The fewest known values that a segment must have.
    """
    links = graph.segmentations[segmentation].parent_links
    known = ops.take(graph.vertex_attributes[attribute], links.src)
    spread = ops.derive(
        pl.when(pl.col("samples") >= minimal_samples).then("deviation"),
        links.target,
        samples=aggregators.count(links.dst, known),
        deviation=aggregators.std_deviation(links.dst, known),
    )
    guess = aggregators.UNWEIGHTED[metric].plan(links.dst, known)
    prediction = aggregators.WEIGHTED["by_min_weight"].plan(
        links.src, ops.take(guess, links.dst), ops.take(spread, links.dst)
    )
    return graph.with_vertex_attributes({f"{attribute}_prediction": prediction})
