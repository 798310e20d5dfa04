"""Boxes that score pairs of vertices, learn to, measure the scores, and recommend links."""

from typing import Annotated, Literal, NamedTuple, get_args

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import (
    Category,
    Context,
    Name,
    SharedHelp,
    Types,
    VectorVertexAttribute,
    box,
    column,
    graph_attribute,
)
from kiteboxes.boxes.learning.edge_leaks import HeldOut
from kiteboxes.boxes.learning.link_pairs import (
    End,
    EndType,
    LinkLabel,
    declared_pairs,
    matched_pairs,
    named_pairs,
    type_numbers,
    with_labels,
)
from kiteboxes.boxes.learning.models import FEATURE, QUANTITY, Feature
from kiteboxes.boxes.shared.algorithm_input import RunAnyway, plain_network
from kiteboxes.boxes.shared.numbers import PositiveInt
from kiteboxes.boxes.shared.types import VertexType
from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.learning import evaluation, link_scores, recommendation
from kiteboxes.kernels.learning.link_indices import link_index
from kiteboxes.kernels.learning.link_scores import Method, VectorMeasure, feature_name, features_of
from kiteboxes.kernels.learning.neighborhood_measures import NeighborhoodMeasure
from kiteboxes.metagraph import Attribute, Scalar
from kiteboxes.operations.single_machine import NetworkInput, gathered, stoppable
from kiteboxes.runtime.extras import require_extra
from kiteboxes.state import Graph, Table

Measure = Annotated[
    Literal["auto", NeighborhoodMeasure, VectorMeasure],
    SharedHelp(
        "Higher is always likelier. The first four count shared neighbors: plainly, as a share of "
        "all neighbors, by 1 / ln(degree) and by 1 / degree. Preferential attachment multiplies "
        "the degrees. Three-step paths adds 1 / sqrt(degree * degree) of the two vertices in the "
        "middle of each such path. The last three compare `vector`. By default it is Cosine with a "
        "vector, Three-step paths if pairs join two vertex types, and otherwise Adamic-Adar."
    ),
]
Vector = Annotated[
    VectorVertexAttribute, SharedHelp("A vertex attribute to compare, such as an embedding.")
]
LinkPredictor = Annotated[
    str,
    SharedHelp("A link predictor, whose probability is the score in place of a measure."),
    graph_attribute(Types("link predictor", lambda dtype: features_of(dtype) is not None)),
]
_ALL_MEASURES = list(get_args(NeighborhoodMeasure))
_SIMPLE = SharedHelp(
    "Direction, weights and loops play no part, and parallel edges count once. It runs on one "
    "machine. Three-step paths can cost the sum of the squared degrees, so hubs make them slow."
)


@box("Score pairs", Category.MACHINE_LEARNING, lynxkite=[])
def score_pairs(
    context: Context,
    graph: Graph,
    pairs: Table,
    *,
    name: Name = "score",
    measure: Measure = "auto",
    vector: Vector | None = None,
    model: LinkPredictor | None = None,
    src: End = "src",
    dst: End = "dst",
    src_type: EndType | None = None,
    dst_type: EndType | None = None,
    run_anyway: RunAnyway = False,
) -> Annotated[Table, _SIMPLE]:
    """Adds to a table of vertex pairs how likely each is to be linked.

    The score is undefined for a vertex with itself, and so is the cosine with a vector of zeros. An
    undefined vector or feature is an error. Rows that name no vertex are left out and reported. For
    pairs from Split edges for link prediction, it refuses a graph, a vector or a model that has
    seen their edges.

    Args:
        name: The new column.
        src: The column with the key of one vertex.
        dst: The column with the key of the other.
    """
    measure_used, attributes, stored = _scoring(graph, measure, vector, model)
    for origin in HeldOut.behind([pairs[src], pairs[dst]]):
        origin.require_hidden(graph, attributes, model)
    rows, ends = matched_pairs(context, graph, pairs, (src, dst), (src_type, dst_type))
    settings = ends, measure_used, stored, run_anyway
    op = stoppable(link_scores.score_pairs, *_inputs(graph, attributes), *settings)
    op.attribute("linked", rows.rows, pl.Boolean)  # For Evaluate link prediction.
    return rows.with_columns({name: op.attribute("score", rows.rows, pl.Float64)})


@box("Train a link predictor", Category.MACHINE_LEARNING, lynxkite=[])
def train_a_link_predictor(
    context: Context,
    graph: Graph,
    pairs: Table,
    *,
    name: Name = "model",
    measures: list[NeighborhoodMeasure] = _ALL_MEASURES,
    features: list[Feature] = [],
    method: Method = "Logistic regression",
    label: LinkLabel = "label",
    src: End = "src",
    dst: End = "dst",
    src_type: EndType | None = None,
    dst_type: EndType | None = None,
    seed: int = 0,
    run_anyway: RunAnyway = False,
) -> Annotated[Graph, _SIMPLE]:
    """Learns to tell links from non-edges. Score pairs and Recommend links apply the model.

    Give it the `graph` and the `train` pairs of Split edges for link prediction. It refuses test
    pairs, links that are still in the graph, and features that were computed with them. Rows that
    name no vertex or have no label are left out and reported. It needs the `learning` extra.

    Args:
        name: The new graph attribute.
        measures: The measures of Score pairs to learn from.
        features: Vertex attributes to learn from too, such as an embedding. Vectors, text and lists
            of text are compared by cosine, dot product and distance. Of a number it reads both
            values and their difference. An undefined value is an error, but a vertex type may lack
            a number altogether.
        method: The classifier. The trees can learn more from many pairs, and take longer.
        src: The column with the key of one vertex.
        dst: The column with the key of the other.
        seed: For the tree methods: the same seed gives the same model.
    """
    require_extra("learning", "sklearn")
    if not (measures or features):
        raise KiteboxesError("Choose at least one of `measures` or `features` to learn from.")
    for origin in HeldOut.behind([pairs[src], pairs[dst]]):
        if origin.part == "test":
            raise KiteboxesError(
                "These pairs come from the `test` output of Split edges for link prediction. Train "
                "on its `train` output."
            )
        origin.require_hidden(graph, features, None)
    rows, ends = matched_pairs(context, graph, pairs, (src, dst), (src_type, dst_type))
    own = [feature_name(each, graph.vertex_attributes[each].dtype) for each in features]
    names = list(dict.fromkeys([*measures, *own]))
    settings = with_labels(context, rows, label, ends), names, method, seed, run_anyway
    op = stoppable(link_scores.train_link_predictor, *_inputs(graph, features), *settings)
    model = op.scalar("model", link_scores.model_type(method, names))
    return graph.with_graph_attributes({name: model})


@box("Evaluate link prediction", Category.MACHINE_LEARNING, lynxkite=[])
def evaluate_link_prediction(
    context: Context,
    pairs: Table,
    *,
    label: LinkLabel = "label",
    score: Annotated[str, column(QUANTITY)] = "score",
    k: list[PositiveInt] = [10, 50, 100],
) -> Table:
    """Measures how well a score tells held-out links from non-edges.

    It gives each `metric`, its `value`, and as its `baseline` what random scores would get. AUC is
    the chance that a link scores above a non-edge, with a tie counting half. Average precision is
    the mean share of links among the pairs that score at least as high as a link. Hits at k is the
    share of links that score above the k-th best non-edge, and is undefined if there are fewer.

    A pair without a score counts as the lowest. Rows without a label are left out and reported. It
    runs on one machine, and costs a sort.

    Args:
        score: The column that is higher where a link is more likely.
        k: The places to report hits at.
    """
    scores = pairs[score]
    rows = Table.of(score=ops.derive(pl.col("x").cast(pl.Float64), pairs.rows, x=scores))
    if scores.operation.name in (link_scores.score_pairs.__name__, link_index.__name__):
        linked = scores.operation.outputs["linked"]
        assert isinstance(linked, Attribute)
        rows = rows.with_columns({"linked": linked})
        if _is_fit_to_training_pairs(scores):
            context.notes.append(
                "The model learned from these pairs, so it seems better than it is. Score the "
                "`test` output of Split edges for link prediction."
            )
    op = gathered(link_scores.evaluate_links, with_labels(context, pairs, label, rows), k)
    return op.table(evaluation.METRICS)


def _is_fit_to_training_pairs(scores: Attribute) -> bool:
    def splits(made: Attribute) -> set[HeldOut]:
        return set(HeldOut.behind(e for e in made.operation.inputs if isinstance(e, Attribute)))

    read = scores.operation.inputs
    return any(splits(each) & splits(scores) for each in read if isinstance(each, Scalar))


class Recommendations(NamedTuple):
    pairs: Table
    graph: Graph


@box("Recommend links", Category.MACHINE_LEARNING, lynxkite=[])
def recommend_links(
    graph: Graph,
    *,
    top: PositiveInt = 10,
    measure: Measure = "auto",
    vector: Vector | None = None,
    model: LinkPredictor | None = None,
    src_type: VertexType | None = None,
    dst_type: VertexType | None = None,
    candidates: PositiveInt | None = None,
    run_anyway: RunAnyway = False,
) -> Annotated[Recommendations, _SIMPLE]:
    """Gives each vertex its likeliest new links. Between two types, it recommends items to users.

    `pairs` has the keys `src` and `dst`, the `score` that Score pairs gives, and the `rank` from 1.
    Ties go to the earlier vertex. `graph` has the same links as its only edges.

    It finds exactly the best links, unless that would take over about a minute with Three-step
    paths, a vector or a model. Then it ranks 50 candidates up to three steps away, and the column
    `exact` is false. A vertex without edges takes part only in the exact search by a vector.

    Args:
        top: The most links that a vertex gets.
        src_type: The vertices that get links. By default, links join the types that edges join,
            in the same direction.
        dst_type: The vertices that the links lead to.
        candidates: How many vertices are scored for each, or `top` if that is more. They are those
            that the most short paths lead to. The number of vertices forces the exact answer.
    """
    measure_used, attributes, stored = _scoring(graph, measure, vector, model)
    types = graph.vertex_types
    ends = [
        list(map(types.members.index, types.labelled(label))) if types and label else None
        for label in (src_type, dst_type)
    ]
    settings = ends, graph.directed, measure_used, stored, top, candidates, run_anyway
    op = stoppable(recommendation.recommend_links, *_inputs(graph, attributes), *settings)
    links, table = declared_pairs(op, graph, recommendation.SCHEMA)
    return Recommendations(named_pairs(graph, links, table), graph.with_edges(links, table.columns))


def _inputs(graph: Graph, names: list[str]) -> tuple[NetworkInput, Attribute, dict[str, Attribute]]:
    """The first arguments of the kernels that score pairs."""
    attributes = {name: graph.vertex_attributes[name] for name in names}
    return plain_network(graph), type_numbers(graph), attributes


def _scoring(
    graph: Graph, measure: str, vector: str | None, model: str | None
) -> tuple[str, list[str], Table | None]:
    """The measure, the vertex attributes that the score reads, and the model as a table."""
    if model:
        if vector or measure != "auto":
            raise KiteboxesError("A model has its own features, so unset `measure` and `vector`.")
        stored = graph.graph_attributes[model]
        return measure, _attributes_read(graph, stored), Table.of(model=stored)
    if vector and measure == "auto":
        measure = "Cosine"
    if vector and measure not in get_args(VectorMeasure):
        raise KiteboxesError(f"{measure} reads no vector. Unset `vector`, or choose Cosine.")
    if not vector and measure in get_args(VectorMeasure):
        raise KiteboxesError(f"{measure} compares vectors, so set `vector` to a vertex attribute.")
    return measure, [vector] if vector else [], None


def _attributes_read(graph: Graph, model: Attribute) -> list[str]:
    names = []
    for feature in features_of(model.dtype) or []:
        if feature not in _ALL_MEASURES:
            kind, _, name = feature.partition(" ")
            given = graph.vertex_attributes.get(name)
            if not (
                given and FEATURE.fits(given.dtype) and feature_name(name, given.dtype) == feature
            ):
                raise KiteboxesError(
                    f"The model reads the vertex attribute {name!r} as a {kind}, and this graph "
                    "has none. Compute it as you did for training."
                )
            names.append(name)
    return names
