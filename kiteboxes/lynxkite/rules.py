"""The boxes whose differences from LynxKite's take more than a table to say."""

import re
from collections.abc import Callable
from typing import Any

import msgspec
import polars as pl

from kiteboxes.boxes.declare import VECTOR
from kiteboxes.errors import KiteboxesError, no_such
from kiteboxes.lynxkite import neo4j, scala_to_sql
from kiteboxes.lynxkite.draft import Draft, snake_case
from kiteboxes.lynxkite.reading import Scalar, as_text, json_parameter, without_secrets
from kiteboxes.lynxkite.scala_to_sql import Value
from kiteboxes.lynxkite.warehouses import translate_warehouse
from kiteboxes.state import Graph, Table, graph_table

Rule = Callable[[Draft], None]
RULES: dict[str, Rule] = {}
"""The rule for each kind of box that has one."""


def _rule_for(*kinds: str) -> Callable[[Rule], None]:
    return lambda rule: RULES.update(dict.fromkeys(kinds, rule))


_rule_for(*neo4j.DEFAULTS)(neo4j.translate_neo4j)


@_rule_for("derive_vertex_attribute", "derive_edge_attribute", "derive_graph_attribute")
def _derive(draft: Draft) -> None:
    of, parameters = draft.kind.split("_")[1], draft.context.parameters
    optional = draft.peek("defined_attrs") == "false"
    own: dict[str, pl.DataType] = {}
    shared: dict[str, pl.DataType] = {}
    if graph := draft.graph:
        shared = graph_table(graph, "graph_attributes").schema
        own = {} if of == "graph" else graph.vertex_table.schema
        if of == "edge":
            own = {f"{end}${name}": t for end in ("src", "dst") for name, t in own.items()}
            own |= {name: attribute.dtype for name, attribute in graph.edge_attributes.items()}

    def look_up(name: str) -> Value:
        declared = parameters.by_mark.get(name)
        if declared and declared.kind == "checkbox_parameter":
            return Value(name, scala_to_sql.BOOLEAN)
        if declared and declared.kind == "number_parameter":
            is_whole = "." not in declared.value
            return Value(name, scala_to_sql.INT if is_whole else scala_to_sql.DOUBLE)
        present, dtypes = parameters.resolved(name), {**shared, **own}
        if graph and present not in dtypes:
            raise no_such("attribute", present, dtypes)
        return scala_to_sql.attribute(name, dtypes.get(present), optional and present not in shared)

    table = "vertices" if of == "vertex" else f"{of}_attributes"
    draft.values["expr"] = scala_to_sql.to_sql(draft.take("expr", "scala"), look_up, table)


@_rule_for("use_table_as_graph")
def _use_table_as_graph(draft: Draft) -> None:
    draft.after += [
        ("convert_vertex_attribute_to_string", {"attr": ["id"]}),
        ("rename_vertex_attributes", {"change": {"id": "stringId"}}),
    ]


@_rule_for("expose_internal_vertex_id", "expose_internal_edge_id")
def _expose_id(draft: Draft) -> None:
    name = draft.values["name"] = draft.take("name", "text", "id")
    draft.after.append((f"convert_{draft.kind.split('_')[2]}_attribute_to_string", {"attr": name}))


@_rule_for("compute_centrality")
def _centrality(draft: Draft) -> None:
    algorithm = draft.peek("algorithm", "Average distance")
    if algorithm == "Closeness (estimate)":
        draft.take("algorithm")
        draft.values["algorithm"] = "Inverse average distance (estimate)"
    hops = draft.take("max_diameter", "text", "10")
    if algorithm in ("Harmonic", "Lin", "Average distance"):
        is_number = re.fullmatch(r"-?[0-9]{1,9}", hops)
        draft.values["max_diameter"] = max(1, int(hops)) if is_number else hops
    if algorithm in ("Harmonic", "Lin", "Average distance", "Sfigality"):
        draft.texts.pop("weight", None)


@_rule_for("place_vertices_with_edge_lengths")
def _layout(draft: Draft) -> None:
    if draft.peek("algorithm") == "ForceAtlas2":
        draft.become("place_vertices_with_forces", "name", "apply_to_graph")


@_rule_for("filter_by_attributes")
def _filters(draft: Draft) -> None:
    for name in list(draft.texts):
        if found := re.fullmatch(r"filterva_segmentation\[(.*)\]", name):
            if re.search("[0-9]", text := draft.take(name)):
                raise KiteboxesError(
                    "It filters by LynxKite's internal segment ids, which mean nothing elsewhere."
                )
            draft.values.setdefault("segmentation", {})[found[1]] = text


@_rule_for("rename_vertex_attributes", "rename_edge_attributes", "rename_graph_attributes")
def _rename(draft: Draft) -> None:
    """LynxKite overwrites an attribute that has the new name already."""
    changes = {m[1]: draft.peek(name) for name in draft.texts if (m := draft.mapping_of(name))}
    taken = getattr(draft.graph, f"{draft.kind.split('_')[1]}_attributes", {})
    for old, new in changes.items():
        if old != new and new in taken and changes.get(new, new) == new:
            draft.texts[f"change_{new}"] = ""


@_rule_for("graph_rejoin")
def _rejoin(draft: Draft) -> None:
    paths = {end: draft.take(f"apply_to_{end}") for end in ("source", "target")}
    draft.values |= {f"apply_to_{end}": p.removesuffix("!edges") for end, p in paths.items()}
    draft.values["onto"] = "edges" if paths["target"].endswith("!edges") else "vertices"
    if paths["source"].endswith("!edges"):
        draft.values["edge_attrs"] = draft.take("attrs", "text")


@_rule_for("bundle_vertex_attributes_into_a_vector")
def _bundle(draft: Draft) -> None:
    """LynxKite puts numbers before vectors."""
    if "," in draft.peek("elements") and (graph := draft.graph):
        vectors = {name for name, t in graph.vertex_table.schema.items() if t.is_nested()}
        _reorder(draft, "elements", lambda name: name in vectors)


@_rule_for(
    "train_linear_regression_model",
    "train_a_logistic_regression_model",
    "train_a_k_means_clustering_model",
    "train_a_decision_tree_classification_model",
    "train_a_decision_tree_regression_model",
)
def _train(draft: Draft) -> None:
    """A model takes its features in the order of their names."""
    _reorder(draft, "features", str)
    if draft.kind == "train_a_decision_tree_classification_model" and (graph := draft.graph):
        _default_to_first(draft, "label", _names(graph.vertex_table, numeric=True))


@_rule_for("train_a_gcn_classifier", "train_a_gcn_regressor", "predict_with_gcn")
def _gcn(draft: Draft) -> None:
    """LynxKite's `features` is one vector, and its choices default to the first that fits."""
    graph = draft.graph
    if "features" in draft.texts:
        draft.values["features"] = [draft.take("features", "text")]
    elif graph and (vectors := [n for n, t in graph.vertex_table.schema.items() if VECTOR.fits(t)]):
        draft.values["features"] = [min(vectors)]
    if graph and draft.kind != "predict_with_gcn":
        _default_to_first(draft, "label", _names(graph.vertex_table, numeric=True))


@_rule_for("embed_string_attribute")
def _embed_text(draft: Draft) -> None:
    if (method := draft.take("method", default="OpenAI")) != "SentenceTransformers":
        raise KiteboxesError(
            f"Its method is {method}, and only Sentence Transformers is here. Add the box "
            f"{draft.declared.title}, and choose a model in it."
        )
    if not draft.peek("model_name"):
        draft.remarks.append(
            "LynxKite's default model comes with code of its own, so this uses another."
        )


def _reorder(draft: Draft, name: str, key: Callable[[str], Any]) -> None:
    listed = [item.strip() for item in draft.peek(name).split(",")]
    if listed != sorted(listed, key=key):
        draft.take(name)
        draft.values[name] = sorted(listed, key=key)


class _Model(msgspec.Struct, rename="camel"):
    model_name: str
    features: list[str] = []


@_rule_for("predict_with_model", "classify_with_model")
def _use_model(draft: Draft) -> None:
    if text := draft.take("model"):
        model = json_parameter(text, _Model, "model")
        draft.values |= {"model": model.model_name, "features": model.features}


@_rule_for("fingerprint_based_on_attributes", "link_base_graph_and_segmentation_by_fingerprint")
def _fingerprint(draft: Draft) -> None:
    """`extra` holds the members of a JSON object."""
    extra = json_parameter(f"{{{draft.take('extra')}}}", dict[str, Scalar], "extra")
    draft.texts |= {snake_case(name): as_text(value) for name, value in extra.items()}


@_rule_for("add_rank_attribute")
def _rank(draft: Draft) -> None:
    if "keyattr" not in draft.texts and (graph := draft.graph):
        tables = [*_edge_table(graph), graph.vertex_table]
        _default_to_first(draft, "keyattr", [n for t in tables for n in _names(t, numeric=False)])


@_rule_for("weighted_aggregate_on_neighbors")
def _weighted_neighbors(draft: Draft) -> None:
    if "weight" not in draft.texts and (graph := draft.graph) and not graph.links:
        tables = [graph.vertex_table, *_edge_table(graph)]
        _default_to_first(draft, "weight", [n for t in tables for n in _names(t, numeric=True)])


@_rule_for("bar_chart", "stacked_bar_chart", "line_chart", "scatter_plot")
def _chart(draft: Draft) -> None:
    for parameter in draft.declared.own_parameters:
        if parameter.name not in draft.texts and (inputs := draft.inputs):
            _default_to_first(draft, parameter.name, list(inputs.states["table"].columns))


def _edge_table(graph: Graph) -> list[Table]:
    return [graph.edge_table] if graph.edge_bundle else []


def _names(table: Table, numeric: bool) -> list[str]:
    """The names of the numeric columns, and unless `numeric`, of the text columns too."""
    schema = table.schema.items()
    return sorted(n for n, t in schema if t.is_numeric() or (t == pl.String and not numeric))


def _default_to_first(draft: Draft, name: str, options: list[str]) -> None:
    if name not in draft.texts and options:
        draft.values[name] = options[0]


@_rule_for("compute_in_r", "create_graph_in_r")
def _r(draft: Draft) -> None:
    """LynxKite's code can count on dplyr. Much of it needs only base R, so it is no must."""
    draft.values["code"] = (
        f"suppressWarnings(suppressMessages(require(dplyr)))\n{draft.take('code')}"
    )


@_rule_for("hash_vertex_attribute")
def _hash(draft: Draft) -> None:
    if not re.fullmatch(r"SECRET\([^)]+\)", salt := draft.take("salt")):
        raise KiteboxesError("Its salt must be written as SECRET(text).")
    draft.values["salt"] = salt


@_rule_for("import_database", "export_to_database")
def _database(draft: Draft) -> None:
    translate_warehouse(draft)
    if without_secrets(draft.peek("url")) != draft.peek("url"):
        raise KiteboxesError(
            "Its URL holds a password, which a workspace here never does. Add the box "
            f"{draft.declared.title}, and name the password's environment variable in it."
        )
