"""Wizards: their author's mistakes, and what a visitor can and cannot reach."""

import json
import sqlite3
from pathlib import Path

import ipywidgets
import polars as pl
import pytest

import kiteboxes as kb
from kiteboxes.engine import Job
from kiteboxes.widgets.building_blocks import close_tree
from kiteboxes.widgets.forms import file_field
from tests.lynxkite.writing import errors
from tests.waiting import until


@pytest.fixture
def home(tmp_path, monkeypatch):
    (folder := tmp_path / "secret hoard").mkdir()
    (folder / "sample.csv").write_text("n\n1\n2\n")
    (folder / "salaries.csv").write_text("n\n9\n")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def author(local_engine, home):
    return kb.Workspace(engine=local_engine)


@pytest.fixture
def serve():
    served = []

    def wizard(ws, **options):
        served.append(ws.wizard(**options))
        return served[-1]

    yield wizard
    for each in served:
        close_tree(each)


def descendants(widget):
    yield widget
    for child in getattr(widget, "children", ()):
        yield from descendants(child)


def sent_to_browser(wizard):
    states = (widget.get_state() for widget in descendants(wizard))
    shown = [{k: v for k, v in state.items() if k not in ("_esm", "_css")} for state in states]
    return json.dumps(shown, default=str)


def answer(wizard, value, index=0):
    until(lambda: wizard.forms[index].fields)
    (field,) = wizard.forms[index].fields.values()
    field.control.on_set([], value)


def picker(wizard):
    def find():
        return next((w for w in descendants(wizard) if hasattr(w, "on_upload")), None)

    until(find)
    return find()


def upload(wizard, content, name="mine.csv"):
    picker(wizard).on_upload(content, name=name, start=0, size=len(content))


def turn(wizard, index):
    wizard.go_to(index)
    until(lambda: not wizard._monitor.requests)
    return wizard.index


def download(wizard, folder):
    until(lambda: wizard.result)
    folder.mkdir()
    return wizard.result._prepare(folder, Job())


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"ask": ["leest"]}, "no parameter 'leest'. Did you mean 'least'"),
        ({"ask": ["sql_9.sql"]}, "no parameter 'sql_9.sql'"),
        ({"ask": ["number_parameter_1.name"]}, "no parameter 'number_parameter_1.name'"),
        ({"ask": kb.Parametric("$least")}, "cannot refer to a workspace parameter"),
        ({"title": kb.Parametric("Over $most")}, "no workspace parameter 'most'"),
        ({"title": kb.Parametric("In $")}, "must start a name"),
        ({"title": ""}, "'title'"),
        ({"number": 1}, "wizard_step_1 is step 1 too"),
        ({"number": "last"}, "whole number"),
    ],
)
def test_a_mistake_is_an_error_of_the_step_and_the_app_lives(author, serve, values, message):
    author.parameter("least", 1)
    author.wizard_step(number=1, title="First", ask=["least"])
    author.add("wizard_step", **{"number": 2, "title": "Second"} | values)
    assert message in errors(author)["wizard_step_2"]
    wizard = serve(author)
    assert turn(wizard, 1) == 1


def test_a_step_follows_what_it_asks_for_even_below_a_failed_box(author):
    degree = author.create_example_graph().compute_degree()
    step = author.wizard_step(title="Tune", ask=["compute_degree_1.direction"])
    author.wire(author.add("import_csv"), step)
    author.remove(degree)
    assert "no parameter 'compute_degree_1.direction'" in errors(author)["wizard_step_1"]
    author.undo()
    assert list(errors(author)) == ["import_csv_1"]


def test_a_title_follows_the_answers(author, serve):
    author.parameter("town", "Oslo")
    author.wizard_step(title=kb.Parametric("Trips to $town"), ask=["town"])
    wizard = serve(author)
    answer(wizard, "<b>Rome")
    until(lambda: "Trips to &lt;b&gt;Rome" in sent_to_browser(wizard))


def test_wrong_answers_stop_next_and_the_trail(author, serve):
    damping = author.parameter("damping", 0.5)
    author.create_example_graph().compute_pagerank(damping=damping)
    for number, ask in enumerate([[], ["damping"], []]):
        author.wizard_step(number=number, title="Page", ask=ask)
    wizard = serve(author)
    assert turn(wizard, 1) == 1
    answer(wizard, "ten")
    assert turn(wizard, 2) == 1
    answer(wizard, "10")
    assert turn(wizard, 2) == 1
    until(lambda: "at most 1" in wizard.problem.value)
    assert (turn(wizard, 0), turn(wizard, 2)) == (0, 1)
    answer(wizard, "0.9")
    assert turn(wizard, 2) == 2


def test_only_the_serving_notebook_grants_trust(author, serve, local_engine):
    made = author.create_example_graph().compute_in_python(code="vs['x']: int = 5")
    made.sql("select max(x) from vertices").wizard_step(title="Five")
    author.save("app.json")
    untrusted = serve(kb.Workspace.load("app.json", engine=local_engine), trust_visitors=True)
    until(lambda: "runs Python code" in sent_to_browser(untrusted))
    untrusted = serve(kb.Workspace.load("app.json", engine=local_engine))
    until(lambda: "trust=True" in sent_to_browser(untrusted))
    trusted = serve(kb.Workspace.load("app.json", engine=local_engine, trust=True))
    until(lambda: trusted.result.page and trusted.result.page.page.get("rows") == [["5"]])


def test_visitors_are_not_asked_for_code_connections_or_parts_of_paths(author, serve, home):
    for name in ("word", "stem", "query", "inner"):
        author.parameter(name, "sample")
    author.parameter("pick", "sample", options=["sample"])
    author.create_example_graph().compute_in_python(code=kb.Parametric("vs['t']: str = $word"))
    author.import_csv(kb.Parametric("$stem.csv"))
    author.import_csv(kb.Parametric("$pick.csv"))
    author.make_custom_box("reader", [author.import_csv(kb.Parametric("$inner.csv"))])
    author.add("import_database", url="sqlite:///a.db", table=kb.Parametric("$query"))
    risky = ["stem", "query", "inner", "reader_1.inner", "compute_in_python_1.code"]
    risky += ["import_database_1.url", "import_csv_1.filename"]
    step = author.wizard_step(title="All", ask=["word", "pick", *risky])
    notes = author.planner.plan(step.box_id).context.notes
    assert [note.split("'")[1] for note in notes] == risky
    assert [form.box_id for form in serve(author).forms] == [
        "text_parameter_1",
        "choice_parameter_1",
    ]
    assert len(serve(author, trust_visitors=True).forms) == 9


def summing(author):
    rows = author.import_csv(author.parameter("data", Path("sample.csv")))
    author.wizard_step(number=1, title="Upload", ask=["data"])
    return rows.sql("select sum(n) as total from input")


@pytest.mark.parametrize("in_custom_box", [False, True])
def test_each_visitor_downloads_their_own_result(author, serve, home, tmp_path, in_custom_box):
    export = summing(author).export_to_csv("out/total.csv")
    if in_custom_box:
        export = author.make_custom_box("writer", [export])
    export.wizard_step(number=2, title="Take it")
    before = set(home.rglob("*"))
    first, second = serve(author), serve(author)
    upload(first, b"n\n10\n20\n")
    upload(second, b"n\n7\n")
    assert (turn(first, 1), turn(second, 1)) == (1, 1)
    for i, (wizard, total) in enumerate([(first, 30), (second, 7), (first, 30)]):
        file = download(wizard, tmp_path / str(i))
        assert (file.name, pl.read_csv(file).rows()) == ("total.csv", [(total,)])
        assert tmp_path.name not in sent_to_browser(wizard)
    assert set(home.rglob("*")) == before
    close_tree(first)
    assert (first.visit.folder.exists(), second.visit.folder.exists()) == (False, True)


def test_an_answer_cannot_steer_an_export(author, serve, tmp_path):
    author.parameter("name", "mine")
    export = author.import_csv("sample.csv").export_to_csv(kb.Parametric("out/$name.csv"))
    export.wizard_step(title="Take it", ask=["name", "export_to_csv_1.save_mode"])
    wizard = serve(author)
    answer(wizard, "../salaries")
    until(lambda: wizard.result and wizard.result.label == "Download salaries.csv")
    assert download(wizard, tmp_path / "a") == tmp_path / "a" / "salaries.csv"
    assert Path("salaries.csv").read_text() == "n\n9\n"


def test_visitors_share_no_database(author, serve):
    sqlite3.connect("a.db").close()
    author.import_csv("sample.csv").export_to_database("sqlite:///a.db", "t").wizard_step(title="A")
    wizard = serve(author)
    until(lambda: "All visitors would write to the same place" in wizard.problem.value)
    assert wizard.result is None


def test_a_visitor_can_only_upload(author, serve, home, monkeypatch):
    monkeypatch.setattr(file_field, "MOST_VISITOR_BYTES", 10)
    summing(author)
    wizard = serve(author)

    def data():
        return Path(wizard.workspace.diagram["file_parameter_1"].parameters["value"])

    answer(wizard, str(home / "salaries.csv"))
    picker(wizard).set_state({"value": str(home / "salaries.csv")})
    upload(wizard, b"n\n" + b"1\n" * 5)
    assert not hasattr(picker(wizard), "on_browse")
    assert (data(), list(wizard.visit.folder.iterdir())) == (home / "sample.csv", [])
    upload(wizard, b"n\n1\n", "first.csv")
    upload(wizard, b"n\n2\n", "../../*.csv")
    assert [path for path in wizard.visit.folder.rglob("*") if path.is_file()] == [data()]
    assert data().read_text() == "n\n2\n"


def test_next_waits_for_the_whole_upload(author, serve):
    summing(author).wizard_step(number=2, title="Total")
    wizard = serve(author)
    picker(wizard).on_upload(b"n\n", name="mine.csv", start=0, size=4)
    assert turn(wizard, 1) == 0
    picker(wizard).on_upload(b"5\n", name="mine.csv", start=2, size=4)
    assert turn(wizard, 1) == 1
    until(lambda: wizard.result.page and wizard.result.page.page.get("rows") == [["5"]])


def test_no_message_tells_of_the_servers_folders(author, serve, home, tmp_path):
    author.parameter("data", Path("sample.csv"))
    rows = author.import_csv("sample.csv")
    rows.wizard_step(number=1, title=kb.Parametric("From $data"), ask=["data"])
    author.add("import_parquet", filename=kb.Parametric("$data"))
    (home / "sample.csv").unlink()
    wizard = serve(author)
    upload(wizard, b"not Parquet", "mine.parquet")
    until(lambda: "mine.parquet" in wizard.problem.value)
    until(lambda: "There is no file" in sent_to_browser(wizard))
    shown = sent_to_browser(wizard)
    assert "From mine.parquet" in shown
    for private in ("secret", "hoard", "salaries", tmp_path.name, wizard.visit.folder.name):
        assert private not in shown


def test_a_workspace_without_steps_says_so(author, serve):
    texts = [w.value for w in descendants(serve(author)) if isinstance(w, ipywidgets.HTML)]
    assert "This workspace has no Wizard step" in texts


def test_a_script_adds_steps_after_what_they_ask_for(author):
    step = author.wizard_step(title="Tune")
    author.create_example_graph().compute_degree()
    step.set(ask=["compute_degree_1.direction"])
    exec(author.to_python(), script := {})
    assert errors(script["ws"]) == {}


def test_code_can_swap_two_steps(author):
    first, second = (author.wizard_step(number=n, title="Page") for n in (1, 2))
    second.set(number=1)
    assert list(errors(author)) == [second.box_id]
    first.set(number=2)
    assert errors(author) == {}


@pytest.mark.parametrize(
    ("message", "told"),
    [
        ("OSError: No such file: '/srv/our data/a.csv'", "OSError: No such file: 'a.csv'"),
        (r"Cannot read C:\data\a.csv: busy.", "Cannot read a.csv: busy."),
        ("s3://bucket/a.csv?key=1 is gone.", "a remote address is gone."),
        ("01/02/2024 km/h is not %d/%m/%Y.", "01/02/2024 km/h is not %d/%m/%Y."),
    ],
)
def test_paths_that_no_box_has_are_hidden_too(author, serve, message, told):
    assert serve(author).visit.without_paths(message) == told
