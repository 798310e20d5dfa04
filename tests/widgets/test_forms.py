import ipywidgets
import polars as pl
import pytest

import kiteboxes as kb
from kiteboxes.widgets.building_blocks import close_tree
from kiteboxes.widgets.forms.form import Form
from kiteboxes.widgets.monitor import monitor_of
from tests.waiting import until

PEOPLE = pl.DataFrame({"name": ["Ann", "Bob", "Cy"], "city": ["Oslo", "Rome", "Oslo"]})


@pytest.fixture
def form_of():
    """Opens a box's form, which then follows the workspace as it does in the editor."""
    forms = []

    def open_form(handle, only=None):
        monitor = monitor_of(handle.workspace)
        form = Form(monitor, handle.box_id, only)
        monitor.follow(form.update)
        forms.append((monitor, form))
        until(lambda: handle.box_id in monitor.snapshot.plans)
        until(lambda: form.update() or form.fields)
        return form

    yield open_form
    for monitor, form in forms:
        monitor.unfollow(form.update)
        close_tree(form)


@pytest.fixture
def people(local_ws):
    return local_ws.import_dataframe(PEOPLE).use_table_as_vertices()


def rows_of(control):
    return dict(control.drawing["rows"])


def test_a_parameters_name_in_a_filter_gets_advice_and_the_switch_refers_to_it(people, form_of):
    people.workspace.parameter("town", "Oslo")
    filtered = people.filter_by_attributes()
    control = form_of(filtered).fields["vertex"].control
    control.on_add([], "city")
    control.on_set(["city"], "$town")
    assert "$town is plain text" in rows_of(control)["city"]["advice"]
    control.on_switch(["city"])
    assert rows_of(control)["city"]["text"] == "$town"
    assert filtered.to_polars()["name"].to_list() == ["Ann", "Cy"]


def test_the_switch_keeps_other_dollars_as_they_were(people, form_of):
    people.workspace.parameter("town", "Oslo")
    written = "select '$5 $towns a$town' as price, name from vertices where city = ${town}"
    query = people.sql("select 1")
    control = form_of(query).fields["sql"].control
    control.on_set([], written)
    assert "${town}" in control.drawing["advice"]
    control.on_switch([])
    assert query.to_polars().rows() == [("$5 $towns a$town", name) for name in ("Ann", "Cy")]
    control.on_switch([])
    assert query.parameters["sql"] == written
    control.on_set([], "select '$5' from vertices")
    assert not control.drawing["advice"]


def test_a_burst_of_typing_is_one_step_to_undo(people, form_of):
    query = people.sql("select 1")
    control = form_of(query).fields["sql"].control
    control.on_set([], "select na")
    control.on_set([], "select name from vertices", continues=True)
    control.on_set([], "select city from vertices")
    people.workspace.diagram.undo()
    until(lambda: control.drawing["text"] == "select name from vertices")
    people.workspace.diagram.undo()
    until(lambda: control.drawing["text"] == "select 1")


def test_half_a_text_reads_no_file_and_runs_no_python(people, form_of, tmp_path):
    PEOPLE.write_csv(tmp_path / "people.csv")
    imported = people.workspace.import_csv(tmp_path / "people.csv")
    assert not form_of(imported).fields["sql"].control.drawing["onPause"]
    python = people.workspace.handle(people.workspace.diagram.add("compute_in_python"))
    assert not form_of(python).fields["code"].control.drawing["onPause"]
    assert form_of(people.sql("select 1")).fields["sql"].control.drawing["onPause"]


def test_a_setting_that_is_detected_reads_automatic(local_ws, form_of, tmp_path):
    PEOPLE.write_csv(tmp_path / "people.csv")
    imported = local_ws.import_csv(tmp_path / "people.csv", header=False)
    control = form_of(imported).fields["header"].control
    assert control.drawing["options"] == [["Automatic", ""], ["yes", "yes"], ["no", "no"]]
    assert control.drawing["chosen"] == "no"
    control.on_set([], "")
    assert imported.to_polars().equals(PEOPLE)


def test_problems_are_known_as_soon_as_a_value_is_typed(local_ws, form_of):
    local_ws.parameter("least", 3)
    form = form_of(local_ws["number_parameter_1"], only="value")
    form.fields["value"].control.on_set([], "ten")
    assert form.problems == ["It must be a number, not 'ten'."]
    form.fields["value"].control.on_set([], "10")
    assert form.problems == []


def test_a_form_has_as_few_widgets_for_many_rows_as_for_one(local_ws, form_of, monkeypatch):
    columns = {f"c{i}": [i] for i in range(150)}
    graph = local_ws.import_dataframe(pl.DataFrame(columns)).use_table_as_vertices()
    made = []
    monkeypatch.setattr(ipywidgets.Widget, "_widget_construction_callback", made.append)
    form_of(graph.aggregate_vertex_attribute_globally(aggregate={"c0": ["sum"]}))
    few = len(made)
    everything = {name: ["sum", "max"] for name in columns}
    form = form_of(graph.aggregate_vertex_attribute_globally(aggregate=everything))
    assert len(rows_of(form.fields["aggregate"].control)) == 150
    assert len(made) == 2 * few < 300


def test_rows_and_chips_are_added_and_removed(local_ws, form_of):
    graph = local_ws.import_dataframe(pl.DataFrame({"a": [1], "b": [2]})).use_table_as_vertices()
    totals = graph.aggregate_vertex_attribute_globally(aggregate={"a": "sum"})
    control = form_of(totals).fields["aggregate"].control
    control.on_add([], "b")
    assert (list(rows_of(control)), totals.parameters["aggregate"]) == (["a", "b"], {"a": "sum"})
    control.on_add(["b"], "max")
    control.on_add(["b"], "min")
    control.on_remove(["b"], "max")
    control.on_remove([], "a")
    assert (list(rows_of(control)), totals.parameters["aggregate"]) == (["b"], {"b": ["min"]})


def test_a_typed_secret_does_not_come_back_in_the_widgets_state(people, form_of):
    hashed = people.hash_vertex_attribute(attr=["name"], salt="first")
    control = form_of(hashed).fields["salt"].control
    before = hashed.parameters["salt"]
    control.on_set([], "hunter2")
    assert hashed.parameters["salt"] != before
    assert "hunter2" not in str(control.get_state())
    assert "<hidden" in control.drawing["hint"]


def test_a_typed_path_starts_at_the_workspaces_folder(local_engine, form_of, tmp_path):
    PEOPLE.write_csv(tmp_path / "people.csv")
    workspace = kb.Workspace.open(tmp_path / "w.json", engine=local_engine)
    imported = workspace.handle(workspace.diagram.add("import_csv"))
    form_of(imported).fields["filename"].control.on_set([], "people.csv")
    assert imported.to_polars().equals(PEOPLE)


def test_a_reference_that_came_from_code_is_shown_as_one(people, form_of):
    people.workspace.parameter("town", "Oslo")
    filtered = people.filter_by_attributes(vertex={"city": kb.Parametric("$town")})
    control = form_of(filtered).fields["vertex"].control
    control.on_set(["city"], "!$town")
    assert filtered.to_polars()["name"].to_list() == ["Bob"]
