"""Finds which libraries compute a box, and whether it runs sharded, from the code it reaches."""

import ast
import functools

from docs.box_sources import GENERIC, Definition, reached, sources, top_level, uses
from kiteboxes.boxes.declare.box_type import BoxType

LIBRARIES = {
    "kiteboxes.kernels.graph.networkit_bridge": "NetworKit",
    "kiteboxes.kernels.user_code.r_box": "R",
    "torch": "PyTorch",
    "torch_geometric": "PyTorch Geometric",
    "sentence_transformers": "Sentence Transformers",
    "sklearn": "scikit-learn",
    "faiss": "Faiss",
    "rustworkx": "rustworkx",
    "shapely": "Shapely",
    "neo4j": "Neo4j's driver",
    "sqlalchemy": "SQLAlchemy",
    "impala": "impyla",
    "google": "Google's BigQuery client",
    "deltalake": "delta-rs",
    "fastavro": "fastavro",
    "python_calamine": "calamine",
    "xlsxwriter": "XlsxWriter",
    "pandas": "pandas",
    "scipy": "SciPy",
    "kiteboxes.runtime.compiled": "Numba",
}
"""By module, the most telling first."""
PLUMBING = (
    *GENERIC,
    "io.tables.type_inference",
    "kernels.graph.network",
    "operations.adjacency",
    "operations.single_machine",
    "operations.tasks",
)
"""What any box may use to get its input."""
SHARDING = {
    Definition("kiteboxes.operations.programs", "vertex_program"),
    Definition("kiteboxes.operations.gather_or_shard", "shard_if_large"),
}
CHOSEN_WHILE_RUNNING = {
    "import_parquet": ["Polars"],
    "import_arrow": ["Polars"],
    "import_orc": ["PyArrow"],
    "export_to_orc": ["PyArrow"],
    "import_graph": ["Polars"],
    "export_graph": ["Polars"],
    "link_similar_records": ["RapidFuzz", "Numba"],
    "embed_vertices_with_fastrp": ["Numba"],
    "cypher": ["Polars", "Numba"],
    "cypher_matches": ["Polars", "Numba"],
}
"""The code of these picks a reader, a function or a plan by name, so it cannot be followed."""


def libraries(box: BoxType) -> list[str]:
    if box.id in CHOSEN_WHILE_RUNNING:
        return CHOSEN_WHILE_RUNNING[box.id]
    _, kernels, operations = sources(box)
    starts = [*kernels, *(op for op in operations if not op.lies_in(*PLUMBING))]
    code = [used for start in starts for used in _computing(start)]
    named = {module for definition in code for module in _modules(definition)}
    found = [name for module, name in LIBRARIES.items() if module in named]
    if not found and "numpy" in named and any(k.lies_in("kernels.algorithms") for k in kernels):
        return ["NumPy"]
    return found or ["Polars"] * bool(kernels or operations)


def is_sharded(box: BoxType) -> bool:
    """Whether the box itself, or a helper of it, asks for a sharded operation."""
    declared = sources(box).declared
    own = reached(
        declared, lambda used: used.module == declared.module or used.lies_in("boxes.shared")
    )
    asked = [used for user in own for used in uses(user) if used.lies_in("operations")]
    return any(used in SHARDING for op in asked for used in _computing(op))


@functools.cache
def _computing(start: Definition) -> list[Definition]:
    return reached(start, lambda used: not used.lies_in("runtime", "metagraph", *PLUMBING))


@functools.cache
def _modules(definition: Definition) -> set[str]:
    """The modules that it imports or names. Of ours, only the bridge and `@compiled` count."""
    module, found = top_level(definition.module), {definition.module}
    if "compiled" in map(ast.unparse, getattr(definition.node, "decorator_list", [])):
        found.add("kiteboxes.runtime.compiled")
    for node in ast.walk(definition.node):
        if isinstance(node, ast.Name):
            node = module.get(node.id, node)
        if isinstance(node, ast.Import):
            found |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            found.add(str(node.module).partition(".")[0])
    return found
