"""A pytest plugin. With --every-box, the run fails unless each box was used on the cluster."""

import pytest

from kiteboxes.boxes.declare.catalogue import catalogue

PROPERTY = "boxes on the cluster"
NEVER_COMPUTED = {"box_input", "untranslated_box"}

_used = set()


def note(test, workspace):
    """Reports are how a test's findings reach the main process."""
    if workspace.engine.domain.name == "cluster":
        kinds = [box.kind for box in workspace.diagram.boxes.values()]
        test.user_properties.append((PROPERTY, kinds))


def pytest_addoption(parser):
    parser.addoption("--every-box", action="store_true", help=__doc__)


def pytest_runtest_logreport(report):
    _used.update(dict(report.user_properties).get(PROPERTY, ()))


def pytest_sessionfinish(session):
    if session.config.getoption("every_box") and not hasattr(session.config, "workerinput"):
        ours = [b for b in catalogue().values() if b.function.__module__.startswith("kiteboxes.")]
        if unused := sorted({box.id for box in ours if box.outputs} - NEVER_COMPUTED - _used):
            print(f"\nNo test uses these boxes with the `ws` fixture: {', '.join(unused)}")
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
