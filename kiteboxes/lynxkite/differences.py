"""How our boxes differ from LynxKite's, as data. Keys are our kinds, and names are snake case."""

from typing import Any

OLD_WORDS = {"project": "graph", "scalar": "graph attribute", "double": "number"}
"""Words in the titles of boxes that LynxKite 4.0 replaced."""

RENAMED = {
    "apply_to_project": "apply_to_graph",
    "scalar": "graph_attribute",
    "mo": "min_overlap",
    "ms": "min_similarity",
    "jdbc_url": "url",
    "jdbc_table": "table",
}
RENAMED_IN = {
    "export_to_database": {"jdbc_table": "name", "table": "name"},
    "predict_from_communities": {"attribute_to_predict": "attribute"},
}
RENAMED_INPUTS = {"project": "graph", "one": "input", "input": "graph"}

MAPPINGS = {
    "aggregate_": "aggregate",
    "filterva_": "vertex",
    "filterea_": "edge",
    "change_": "change",
    "fill_": "fill",
    "new_": "new",
}
"""LynxKite has a parameter per attribute, such as `fill_age`. Ours are mappings, by this prefix."""

DROPPED = {
    # Labels, buttons and LynxKite's own bookkeeping.
    "text", "summary", "compute", "save", "imported_table", "last_settings", "version",
    # Ways of computing, which leave the result as it is or make it exact.
    "persist", "bits", "eager", "schema", "key_column", "num_partitions", "partition_predicates",
    "connection_properties", "apply_to_input",
    # Our CSV doubles quotes and keeps spaces.
    "escape", "drop_leading_white_space", "drop_trailing_white_space",
}  # fmt: skip
"""Left out wherever our box has no such parameter."""
DROPPED_IN = {"embed_vertices": {"iterations"}}

NO_VALUE = {
    "!unset", "!no weight", "!unit distances", "No weighting", "Unit weight", "Unit length",
    "<infer from code>", "yyyy-MM-dd", "yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
}  # fmt: skip
"""As a choice, a list or a date format, these mean what our default does."""


def _for_each(kinds: list[str], values: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return dict.fromkeys(kinds, values)


DEFAULTS: dict[str, dict[str, Any]] = {
    "add_popularity_x_similarity_optimized_edges": {"replace": True},
    "compute_centrality": {
        "seed": 1,
        "algorithm": "Average distance",
        "count_parallel_edges": True,
    },
    "compute_clustering_coefficient": {"below_two_neighbors": "1"},
    "compute_diameter": {"max_error": 0.1},
    "compute_distance_via_shortest_path": {"iterations": 10},
    "compute_pagerank": {"iterations": 5},
    "compute_segment_expansion": {"count_parallel_edges": True, "relative": False},
    "draw_roc_curve": {"sample_size": 1000},
    "embed_vertices": {"direction": "outgoing edges"},
    "find_modular_clustering": {"max_iterations": 30, "count_parallel_edges": True},
    "import_csv": {
        "infer": False,
        "delimiter": ",",
        "escape": "\\",
        "skip_rows": 0,
        "footer_rows": 0,
        "totals_row": False,
        "units_row": False,
        "decimal": ".",
        "ignore_leading_white_space": False,
        "ignore_trailing_white_space": False,
        "skip_blank_rows": False,
        "missing_values": [],
    },
    "import_well_known_graph_dataset": {"name": "Cora"},
    "merge_parallel_edges": {"others": "drop"},
    "predict_vertex_attribute": {"seed": 1, "task": "regression"},
    "train_a_k_means_clustering_model": {"max_iter": 20},
    "train_a_logistic_regression_model": {"best_f1": True, "max_iter": 20},
    **_for_each(
        ["train_a_gcn_classifier", "train_a_gcn_regressor"],
        {
            "iterations": 20,
            "patience": 0,
            "forget": True,
            "batch_size": 128,
            "hidden_size": 16,
            "conv_op": "GCNConv",
            "direction": "incoming edges",
        },
    ),
    **_for_each(
        ["compute_segment_density", "compute_hub_dominance", "compute_segment_stability"],
        {"as_stored": True},
    ),
    **_for_each(
        [
            "create_barabasi_albert_graph",
            "create_a_graph_with_certain_degrees",
            "create_clustered_random_graph",
            "create_dorogovtsev_mendes_random_graph",
            "create_hyperbolic_random_graph",
            "create_lfr_random_graph",
            "create_p2p_random_graph",
        ],
        {"directed": True},
    ),
    **_for_each(["derive_vertex_attribute", "derive_edge_attribute"], {"defined_attrs": True}),
    **_for_each(
        [
            "find_k_core_decomposition",
            "find_communities_with_the_louvain_method",
            "compute_segment_conductance",
            "compute_coverage_of_segmentation",
            "compute_edge_cut_of_segmentation",
            "compute_modularity_of_segmentation",
        ],
        {"count_parallel_edges": True},
    ),
    **_for_each(
        ["find_maximal_cliques", "find_triangles", "find_infocom_communities"], {"bothdir": True}
    ),
    **_for_each(
        [
            "grow_segmentation",
            "merge_parallel_segmentation_links",
            "pull_segmentation_one_level_up",
            "make_all_segments_empty",
            "use_table_as_segmentation_links",
            "define_segmentation_links_from_matching_attributes",
            "link_base_graph_and_segmentation_by_fingerprint",
        ],
        {"update_size": False},
    ),
    **_for_each(
        ["merge_parallel_edges_by_attribute", "merge_vertices_by_attribute"],
        {"others": "drop", "undefined": "drop"},
    ),
    **_for_each(
        ["train_a_decision_tree_classification_model", "train_a_decision_tree_regression_model"],
        {"max_bins": 32},
    ),
}
"""What makes our box behave as LynxKite's does when the file says nothing."""

UNSET_CHOICES = ("use_table_as_", "compute_hyperbolic_", "predict_edges_with_hyperbolic_")
"""In the kinds that begin so, attributes and columns have no default in LynxKite either."""

REQUIRED_THERE = {("compute_distance_via_shortest_path", "starting_distance")}
"""These parameters are optional here. In LynxKite they default to the first fitting attribute."""

TEXT_CHOICES = {
    "segment_by_string_attribute",
    "define_segmentation_links_from_matching_attributes",
    "one_hot_encode_attribute",
    "fingerprint_based_on_attributes",
}
"""Our boxes of these kinds offer any attribute, and LynxKite's only text attributes."""

EXTRA_ATTRIBUTES = {
    "create_barabasi_albert_graph": ["id"],
    "create_a_graph_with_certain_degrees": ["id"],
    "create_dorogovtsev_mendes_random_graph": ["id"],
    "create_erdos_renyi_graph": ["id"],
    "create_hyperbolic_random_graph": ["id"],
    "create_mocnik_random_graph": ["id"],
    "create_p2p_random_graph": ["id"],
    "create_clustered_random_graph": ["id", "cluster"],
    "create_lfr_random_graph": ["id", "community"],
}
"""The vertex attributes that only our box makes."""

PASSES_THROUGH_WITHOUT = {
    "derive_vertex_attribute": ["output", "expr"],
    "derive_edge_attribute": ["output", "expr"],
    "derive_graph_attribute": ["output", "expr"],
    "bundle_vertex_attributes_into_a_vector": ["output"],
    "one_hot_encode_attribute": ["output"],
    "compute_assortativity": ["attribute"],
}
"""LynxKite's box passes its graph on if one of these parameters has no value."""
COSMETIC = {
    "set vertex attribute icons",
    "set edge attribute icons",
    "set graph attribute icon",
    "set segmentation icon",
}
PASS_THROUGH = "rename_vertex_attributes"
"""Without parameters, this box passes its graph on."""
