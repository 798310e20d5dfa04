"""A pytest plugin. With --every-box, the run fails unless each box was computed on the cluster."""

import pytest

from kiteboxes.boxes.declare.box_type import BoxType
from kiteboxes.boxes.declare.catalogue import catalogue
from kiteboxes.metagraph import ONE

PROPERTY = "boxes on the cluster"
NEVER_COMPUTED = {"box_input", "untranslated_box"}
NEED_PYTORCH = {
    "embed_string_attribute",
    "embed_string_column",
    "predict_with_gcn",
    "train_a_gcn_classifier",
    "train_a_gcn_regressor",
}
"""Their tests are heavy. With --every-pytorch-box, the run fails unless each ran on the cluster."""
NEED_A_SERVER = {
    "export_edge_attributes_to_neo4j",
    "export_graph_to_neo4j",
    "export_vertex_attributes_to_neo4j",
    "import_from_neo4j",
}
"""Their tests are heavy too, and the same option checks them."""
HEAVY = NEED_PYTORCH | NEED_A_SERVER

_computed = set()


def was_computed(engine, inputs, outputs):
    """Whether the engine ran an operation that gives the box's outputs, beyond its inputs.

    Constants count only if there is nothing else, since many boxes share them. A box that makes
    nothing new, such as one that renames, counts if anything that it hands on was computed.
    """
    given, made = (
        {entity for state in states.values() for entity in state.entities()}
        for states in (inputs, outputs)
    )
    new = made - given
    derived = {entity for entity in new if set(entity.operation.inputs) - {ONE}}
    return any(entity.operation.id in engine.seconds for entity in derived or new or made)


@pytest.fixture(autouse=True)
def _note_computed_boxes(request):
    if not any(map(request.config.getoption, ["every_box", "every_pytorch_box"])):
        yield
        return
    planned, apply = [], BoxType.apply

    def apply_and_note(box, inputs, values, context):
        outputs = apply(box, inputs, values, context)
        if context.engine.domain.name == "cluster":
            planned.append((box.id, context.engine, inputs, outputs))
        return outputs

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(BoxType, "apply", apply_and_note)
        yield
    # Reports are how a test's findings reach the main process.
    kinds = [kind for kind, *plan in planned if was_computed(*plan)]
    request.node.user_properties.append((PROPERTY, kinds))


def pytest_addoption(parser):
    parser.addoption("--every-box", action="store_true", help=__doc__)
    parser.addoption("--every-pytorch-box", action="store_true", help="The same for heavy boxes.")


def pytest_runtest_logreport(report):
    _computed.update(dict(report.user_properties).get(PROPERTY, ()))


def pytest_sessionfinish(session):
    if hasattr(session.config, "workerinput"):
        return
    wanted = set(HEAVY) if session.config.getoption("every_pytorch_box") else set()
    if session.config.getoption("every_box"):
        ours = [b for b in catalogue().values() if b.function.__module__.startswith("kiteboxes.")]
        wanted |= {box.id for box in ours if box.outputs} - NEVER_COMPUTED - HEAVY
    if missed := sorted(wanted - _computed):
        print(f"\nNo test computes these boxes on the cluster: {', '.join(missed)}")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
