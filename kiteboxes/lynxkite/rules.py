"""The boxes whose differences from LynxKite's take more than a table to say."""

import re
from collections.abc import Callable
from typing import Any

import msgspec
import polars as pl

from kiteboxes.errors import KiteboxesError, no_such
from kiteboxes.lynxkite import expressions
from kiteboxes.lynxkite.draft import Draft, snake_case
from kiteboxes.lynxkite.expressions import Value
from kiteboxes.lynxkite.reading import Scalar, as_text, embedded, without_secrets
from kiteboxes.state import Graph, Table, graph_table

Rule = Callable[[Draft], None]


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
            return Value(name, expressions.BOOLEAN)
        if declared and declared.kind == "number_parameter":
            is_whole = "." not in declared.value
            return Value(name, expressions.INT if is_whole else expressions.DOUBLE)
        present, dtypes = parameters.resolved(name), {**shared, **own}
        if graph and present not in dtypes:
            raise no_such("attribute", present, dtypes)
        return expressions.attribute(name, dtypes.get(present), optional and present not in shared)

    table = "vertices" if of == "vertex" else f"{of}_attributes"
    draft.values["expr"] = expressions.to_sql(draft.take("expr", "scala"), look_up, table)


def _use_table_as_graph(draft: Draft) -> None:
    draft.after += [
        ("convert_vertex_attribute_to_string", {"attr": ["id"]}),
        ("rename_vertex_attributes", {"change": {"id": "stringId"}}),
    ]


def _expose_id(draft: Draft) -> None:
    name = draft.values["name"] = draft.take("name", "text", "id")
    draft.after.append((f"convert_{draft.kind.split('_')[2]}_attribute_to_string", {"attr": name}))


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


def _layout(draft: Draft) -> None:
    if draft.peek("algorithm") == "ForceAtlas2":
        draft.become("place_vertices_with_forces", "name", "apply_to_graph")


def _filters(draft: Draft) -> None:
    for name in list(draft.texts):
        if found := re.fullmatch(r"filterva_segmentation\[(.*)\]", name):
            if re.search("[0-9]", text := draft.take(name)):
                raise KiteboxesError(
                    "It filters by LynxKite's internal segment ids, which mean nothing elsewhere."
                )
            draft.values.setdefault("segmentation", {})[found[1]] = text


def _rename(draft: Draft) -> None:
    """LynxKite overwrites an attribute that has the new name already."""
    changes = {m[1]: draft.peek(name) for name in draft.texts if (m := draft.mapping_of(name))}
    taken = getattr(draft.graph, f"{draft.kind.split('_')[1]}_attributes", {})
    for old, new in changes.items():
        if old != new and new in taken and changes.get(new, new) == new:
            draft.texts[f"change_{new}"] = ""


def _rejoin(draft: Draft) -> None:
    paths = {end: draft.take(f"apply_to_{end}") for end in ("source", "target")}
    draft.values |= {f"apply_to_{end}": p.removesuffix("!edges") for end, p in paths.items()}
    draft.values["onto"] = "edges" if paths["target"].endswith("!edges") else "vertices"
    if paths["source"].endswith("!edges"):
        draft.values["edge_attrs"] = draft.take("attrs", "text")


def _bundle(draft: Draft) -> None:
    """LynxKite puts numbers before vectors."""
    if "," in draft.peek("elements") and (graph := draft.graph):
        vectors = {name for name, t in graph.vertex_table.schema.items() if t.is_nested()}
        _reorder(draft, "elements", lambda name: name in vectors)


def _train(draft: Draft) -> None:
    """A model takes its features in the order of their names."""
    _reorder(draft, "features", str)
    if draft.kind == "train_a_decision_tree_classification_model" and (graph := draft.graph):
        _first_of(draft, "label", _names(graph.vertex_table, numeric=True))


def _reorder(draft: Draft, name: str, key: Callable[[str], Any]) -> None:
    listed = [item.strip() for item in draft.peek(name).split(",")]
    if listed != sorted(listed, key=key):
        draft.take(name)
        draft.values[name] = sorted(listed, key=key)


class _Model(msgspec.Struct, rename="camel"):
    model_name: str
    features: list[str] = []


def _use_model(draft: Draft) -> None:
    if text := draft.take("model"):
        model = embedded(text, _Model, "model")
        draft.values |= {"model": model.model_name, "features": model.features}


def _fingerprint(draft: Draft) -> None:
    """`extra` holds the members of a JSON object."""
    extra = embedded(f"{{{draft.take('extra')}}}", dict[str, Scalar], "extra")
    draft.texts |= {snake_case(name): as_text(value) for name, value in extra.items()}


def _rank(draft: Draft) -> None:
    if "keyattr" not in draft.texts and (graph := draft.graph):
        tables = [*_edge_table(graph), graph.vertex_table]
        _first_of(draft, "keyattr", [n for t in tables for n in _names(t, numeric=False)])


def _weighted_neighbors(draft: Draft) -> None:
    if "weight" not in draft.texts and (graph := draft.graph) and not graph.links:
        tables = [graph.vertex_table, *_edge_table(graph)]
        _first_of(draft, "weight", [n for t in tables for n in _names(t, numeric=True)])


def _chart(draft: Draft) -> None:
    for parameter in draft.declared.own_parameters:
        if parameter.name not in draft.texts and (inputs := draft.inputs):
            _first_of(draft, parameter.name, list(inputs.states["table"].columns))


def _edge_table(graph: Graph) -> list[Table]:
    return [graph.edge_table] if graph.edge_bundle else []


def _names(table: Table, numeric: bool) -> list[str]:
    """Of the numeric columns, and unless `numeric`, of the text columns too."""
    schema = table.schema.items()
    return sorted(n for n, t in schema if t.is_numeric() or (t == pl.String and not numeric))


def _first_of(draft: Draft, name: str, options: list[str]) -> None:
    if name not in draft.texts and options:
        draft.values[name] = options[0]


def _hash(draft: Draft) -> None:
    if not re.fullmatch(r"SECRET\([^)]+\)", salt := draft.take("salt")):
        raise KiteboxesError("Its salt must be written as SECRET(text).")
    draft.values["salt"] = salt


def _database(draft: Draft) -> None:
    if without_secrets(draft.peek("url")) != draft.peek("url"):
        raise KiteboxesError(
            "Its URL holds a password, which a workspace here never does. Add the box "
            f"{draft.declared.title}, and name the password's environment variable in it."
        )


_GROUPS: dict[str, Rule] = {
    "derive_vertex_attribute derive_edge_attribute derive_graph_attribute": _derive,
    "use_table_as_graph": _use_table_as_graph,
    "expose_internal_vertex_id expose_internal_edge_id": _expose_id,
    "compute_centrality": _centrality,
    "place_vertices_with_edge_lengths": _layout,
    "filter_by_attributes": _filters,
    "rename_vertex_attributes rename_edge_attributes rename_graph_attributes": _rename,
    "graph_rejoin": _rejoin,
    "bundle_vertex_attributes_into_a_vector": _bundle,
    """train_linear_regression_model train_a_logistic_regression_model
    train_a_k_means_clustering_model train_a_decision_tree_classification_model
    train_a_decision_tree_regression_model""": _train,
    "predict_with_model classify_with_model": _use_model,
    "fingerprint_based_on_attributes link_base_graph_and_segmentation_by_fingerprint": _fingerprint,
    "add_rank_attribute": _rank,
    "weighted_aggregate_on_neighbors": _weighted_neighbors,
    "bar_chart stacked_bar_chart line_chart scatter_plot": _chart,
    "hash_vertex_attribute": _hash,
    "import_database export_to_database": _database,
}
RULES = {kind: rule for kinds, rule in _GROUPS.items() for kind in kinds.split()}
