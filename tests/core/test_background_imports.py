"""Libraries look for each other in `sys.modules`, where a half-imported one breaks them."""

import sys
import threading

import kiteboxes as kb
from tests.scripts import output_of, start


def show_a_graph():
    importers = []

    def note(event, arguments):
        if event == "import" and arguments[0] == "pandas":
            importers.append(threading.current_thread())

    sys.addaudithook(note)
    kb.Workspace().create_example_graph().graph_visualization().widget()
    assert importers[:1] == [threading.main_thread()]


def test_a_graph_view_leaves_no_import_running_beside_the_next_cell():
    output_of(start(show_a_graph))
