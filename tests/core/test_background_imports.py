"""Libraries look for each other in `sys.modules`, where a half-imported one breaks them."""

import sys
import threading

import kiteboxes as kb
from tests.scripts import output_of, start


def chart_while_pandas_is_imported():
    import altair  # noqa: F401

    graph = kb.Workspace().create_example_graph()
    begun, planned = threading.Event(), threading.Event()

    def stall(event, arguments):
        if event == "import" and arguments[0].startswith("pandas.") and not begun.is_set():
            begun.set()
            planned.wait(1)

    sys.addaudithook(stall)
    threading.Thread(target=__import__, args=["pandas"]).start()
    assert begun.wait(60)
    assert graph.histogram(x="age").state.spec["mark"]["type"] == "bar"
    planned.set()


def test_a_chart_is_planned_while_another_thread_imports_pandas():
    output_of(start(chart_while_pandas_is_imported))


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
