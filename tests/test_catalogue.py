"""Checks that hold for every box, so that a new one is covered as it arrives."""

import ast
import contextlib
import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Annotated, Literal

import jedi
import polars as pl
import pytest

import kiteboxes as kb
from docs.box_sources import sources
from docs.generate import generated
from kiteboxes import operations as ops
from kiteboxes.boxes.declare import Context, FilePath, Inputs, Name, Range, SharedHelp, Text
from kiteboxes.boxes.declare.box_type import BoxType
from kiteboxes.boxes.declare.catalogue import catalogue
from kiteboxes.boxes.declare.signature import REQUIRED
from kiteboxes.cli import main
from kiteboxes.metagraph import ancestry
from kiteboxes.state import Graph

OURS = [box for box in catalogue().values() if box.function.__module__.startswith("kiteboxes.")]

BOXES = Path(__file__).parents[1] / "kiteboxes" / "boxes"
FOLDERS = {
    "attributes": [
        "Vertex attributes",
        "Edge attributes",
        "Graph attributes",
        "Attribute propagation",
    ],
    "building": ["Build graph"],
    "computation": ["Graph computation"],
    "exporting": ["Export"],
    "importing": ["Import"],
    "learning": ["Machine learning"],
    "segmentations": ["Build segmentation", "Use segmentation", "Segmentation attributes"],
    "structure": ["Structure", "Subgraph"],
    "visualization": ["Visualization"],
    "workflow": ["Workflow", "Manage graph", "Parameters, plugs and wizards"],
}


def test_every_box_lies_in_the_folder_of_its_category():
    folder_of = {category: folder for folder, held in FOLDERS.items() for category in held}
    found = {box.id: box.function.__module__.split(".")[2] for box in OURS}
    assert found == {box.id: folder_of[box.category] for box in OURS}


def test_folders_of_boxes_do_not_import_from_each_other():
    crossing = [
        f"{file.parent.name}/{file.name} imports {name}"
        for file in BOXES.glob("*/*.py")
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for name in (f"{getattr(node, 'module', '')}.{alias.name}" for alias in node.names)
        for folder in FOLDERS.keys() - {file.parent.name}
        if f"kiteboxes.boxes.{folder}" in name
    ]
    assert crossing == []


def test_the_reference_and_the_stub_are_up_to_date():
    stale = [
        path.name for path, content in generated().items() if path.read_text("utf-8") != content
    ]
    assert stale == [], "Run `python docs/generate.py`."


def test_editors_complete_a_chain_of_boxes():
    code = (
        "import kiteboxes as kb\nkb.Workspace().import_csv('x').use_table_as_vertices().compute_pag"
    )
    script = jedi.Script(
        code,
        project=jedi.Project(Path(__file__).parents[1]),
        environment=jedi.InterpreterEnvironment(),
    )
    assert "compute_pagerank" in [completion.name for completion in script.complete()]


def test_every_box_and_parameter_has_help():
    assert [box.id for box in OURS if not box.described[0]] == []
    assert [
        (box.id, name) for box in OURS for name in box.parameters if not box.help[1].get(name)
    ] == []


def test_shared_help_joins_that_of_the_docstring():
    def scale(
        graph: Graph,
        *,
        by: Annotated[float, SharedHelp("It is finite."), Range(0)] = 1,
        seed: Annotated[int, SharedHelp("The same seed gives the same graph.")] | None = None,
    ) -> Annotated[Graph, SharedHelp("It runs partitioned.")]:
        """Scales it.

        Args:
            by: The factor.
        """

    declared = BoxType(scale, "Scale", "Custom", [])
    assert declared.docstring.splitlines()[:-1] == [
        "Scales it.",
        "",
        "It runs partitioned.",
        "",
        "Args:",
        "    by: The factor. It is finite.",
        "    seed: The same seed gives the same graph.",
    ]
    assert [p.kind for p in declared.own_parameters] == [Range(0), Range(integer=True)]
    assert list(declared.outputs) == ["graph"]


def test_a_parameter_keeps_its_kind_whatever_else_its_annotation_holds():
    def pick(
        *,
        name: Annotated[Name, SharedHelp("The new attribute.")],
        share: Annotated[float, Range(0, 1), "a note for another tool"],
    ) -> None: ...

    kinds = [p.kind for p in BoxType(pick, "Pick", "Custom", []).own_parameters]
    assert kinds == [Text(empty=False), Range(0, 1)]


def test_an_optional_whole_number_stays_whole():
    def pick(*, count: Annotated[int | None, Range(0)] = None) -> None: ...

    [count] = BoxType(pick, "Pick", "Custom", []).own_parameters
    assert type(count.value(2, Inputs({}))) is int


def test_choices_that_are_not_text_are_refused_when_the_box_is_declared():
    def pick(*, count: Literal[1, 2] = 1) -> None: ...

    with pytest.raises(TypeError, match="nor a kind of parameter"):
        kb.box(pick)


def test_a_function_on_frames_cannot_ask_for_the_context():
    def noted(table: pl.DataFrame, context: Context) -> pl.DataFrame: ...

    with pytest.raises(TypeError, match="gets no Context"):
        kb.box(noted)


def test_an_optional_graph_input_may_stay_unconnected():
    def two_vertices(graph: Graph | None = None) -> Graph:
        return graph or Graph(ops.new_rows(2))

    declared = BoxType(two_vertices, "Two vertices", "Custom", [])
    engine = kb.Workspace().engine
    outputs = declared.apply({}, {}, Context(engine, kb.Job(), True, {}))
    assert engine.count(outputs["graph"].vertices) == 2
    assert declared.parameter("apply_to_graph").kind.options(Inputs({})) == {}


def test_a_list_of_paths_refuses_a_password_as_one_path_does():
    def read(paths: list[FilePath]) -> None: ...

    [paths] = BoxType(read, "Read", "Custom", []).own_parameters
    with pytest.raises(kb.KiteboxesError, match="password"):
        paths.kind.to_json(["a.csv", "ftp://ann:secret@127.0.0.1/b.csv"], {})


def test_every_core_box_of_lynxkite_is_accounted_for():
    listed = Path(__file__).parent / "lynxkite" / "core_operations.txt"
    ours = {name for box in OURS for name in box.lynxkite}
    assert set(listed.read_text("utf-8").splitlines()) - ours == set()


def algorithms_in(arguments):
    """The modules of the graph algorithms and vertex programs that an operation was given."""
    if isinstance(arguments, dict | list | tuple):
        items = arguments.values() if isinstance(arguments, dict) else arguments
        return {module for item in items for module in algorithms_in(item)}
    module = getattr(arguments, "__module__", "")
    is_kernel = callable(arguments) or module.startswith("kiteboxes.kernels.programs.")
    return {module} if is_kernel and re.search(r"kernels\.(algorithms|programs)", module) else set()


def test_the_reference_links_the_algorithms_that_a_box_really_plans():
    graph, linked, planned = kb.Workspace().create_example_graph(), {}, {}
    for box in OURS:
        needs_values = any(p.default is REQUIRED for p in box.parameters.values())
        if list(box.inputs) != ["graph"] or needs_values:
            continue
        with contextlib.suppress(kb.KiteboxesError):
            first = getattr(graph, box.id)()
            operations = ancestry(first.state.entities()).values()
            if modules := algorithms_in([op.arguments for op in operations]):
                planned[box.id] = modules
                linked[box.id] = modules & {kernel.module for kernel in sources(box).kernels}
    assert len(planned) > 25
    assert linked == planned


def test_the_reference_links_a_box_that_is_made_of_primitives_or_of_nothing():
    page = generated()[Path(__file__).parents[1] / "docs" / "boxes" / "subgraph.md"]
    sections = dict(section.split("\n", 1) for section in page.split("\n## "))
    path = "boxes/structure/filters.py"
    declared = f"Declared in [{path}](../../kiteboxes/{path})."
    assert f"{declared} It needs no computation." in sections["Discard edges"]
    composed = "It has no kernel of its own, and is composed of [operations/selection.py]"
    assert f"{declared} {composed}" in sections["Discard loop edges"]


@pytest.mark.parametrize(
    "box",
    [box for box in OURS if re.fullmatch("(import|export_to)_(csv|json)", box.id)],
    ids=lambda box: box.id,
)
def test_the_reference_links_the_reader_or_writer_of_a_format(box):
    first, *_ = sources(box).kernels
    assert first.name.lower().removeprefix("read_") == box.id.rpartition("_")[2]


LOOKS_AT_BOXES = """
import importlib, pkgutil, sys
import kiteboxes as kb

kb.Workspace().create_example_graph().compute_degree()
assert "kiteboxes.boxes.computation.pagerank" not in sys.modules
assert "damping" in kb.Handle.compute_pagerank.__doc__
listed = {*dir(kb.Workspace()), *dir(kb.Handle)}
assert {"import_csv", "compute_hits"} <= listed and "compute_hits" not in dir(kb.Workspace)
for module in pkgutil.walk_packages(kb.boxes.__path__, "kiteboxes.boxes."):
    importlib.import_module(module.name)
assert listed == {*dir(kb.Workspace()), *dir(kb.Handle)}
"""


def test_boxes_are_imported_when_asked_for_and_none_is_missed():
    subprocess.run([sys.executable, "-c", LOOKS_AT_BOXES], check=True)


@pytest.mark.parametrize(
    ("kind", "libraries", "sharded", "sentence"),
    [
        ("compute_pagerank", ["Numba"], True, "our Numba kernels, sharded on a cluster"),
        ("find_optimal_spanning_tree", ["NetworKit"], False, "NetworKit"),
        ("filter_by_attributes", ["Polars"], False, "Polars"),
        ("train_linear_regression_model", ["scikit-learn"], False, "scikit-learn"),
    ],
)
def test_a_box_names_what_computes_it(kind, libraries, sharded, sentence, capsys):
    main(["boxes", kind, "--json"])
    [listed] = json.loads(capsys.readouterr().out)
    assert (listed["libraries"], listed["sharded"]) == (libraries, sharded)
    assert catalogue()[kind].help[0].endswith(f"\n\nComputed by {sentence}.")
