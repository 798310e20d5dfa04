"""Runs the Python examples of the README and the manual, on small files."""

import doctest
import re
from pathlib import Path
from unittest import mock

import distributed
import networkx as nx
import pytest

from docs import api_reference

ROOT = Path(__file__).parents[1]
REFERENCE = api_reference.api_reference()


def blocks(text, language="python"):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", text)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_architecture_names_only_modules_that_exist():
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    named = re.findall(r"`([\w/]+\.(?:py|ts))`", page)
    assert len(named) > 20
    assert [path for path in named if not (ROOT / "kiteboxes" / path).exists()] == []


def test_every_stable_name_is_in_the_api_reference():
    marked = set(re.findall(r"(?m)^###+ (\S+)\n\n.*\*\*stable\*\*$", REFERENCE))
    assert marked == {
        name if owner.startswith("kiteboxes") else f"{owner}.{name}"
        for owner, names in api_reference.STABLE.items()
        for name in names
    }


def test_every_name_in_the_api_reference_is_described():
    bare = re.findall(r"(?m)^### (\S+)\n\n(.*)\n(?=\n#|\Z)", REFERENCE)
    assert [name for name, signature in bare if "Annotated" not in signature] == []


def test_the_examples_in_the_api_reference_give_what_they_show():
    runner = doctest.DocTestRunner(verbose=False)
    report = []
    for example in blocks(REFERENCE, "pycon"):
        exec(api_reference.SETUP, variables := {"__name__": "example"})
        parsed = doctest.DocTestParser().get_doctest(example, variables, "example", None, 0)
        runner.run(parsed, out=report.append)
    assert runner.tries > 20
    assert not report, "".join(report)


ON_A_SERVER = ROOT / "docs/neo4j.md"
"""tests/boxes/test_neo4j.py runs its examples."""
PAGES = {
    path.name: examples
    for path in sorted([ROOT / "README.md", *ROOT.glob("docs/*.md")])
    if path not in (api_reference.PAGE, ON_A_SERVER)
    and (examples := blocks(path.read_text("utf-8")))
}
FILES = {
    "airports.csv": "AirportID,City\n1,Oslo\n2,Rome\n",
    "routes.csv": "SourceID,DestinationID\n1,2\n2,1\n",
    "edges.csv": "from,to\n1,2\n2,3\n",
    "wiki-Vote.txt": "# votes\n1\t2\n2\t3\n",
    "crawl/part-0": "page|1|Home\npage|2|About\nlink|1|2|more\n",
    "example.v": "1\n2\n3\n",
    "example.e": "1 2\n",
    "flights.yaml": """
- {id: Import-CSV_1, operationId: Import CSV}
- {id: Import-CSV_2, operationId: Import CSV}
- {id: SQL1_3, operationId: SQL1, inputs: {input: {boxId: Import-CSV_1, id: table}},
   parameters: {sql: select * from input}}
""",
}
SHOP = "sqlite:///shop.db"
START = """
from pathlib import Path
import networkx as nx, numpy as np, polars as pl
import kiteboxes as kb
from kiteboxes import operations as ops

ws = kb.Workspace()
graph = ws.create_example_graph()
table = graph.sql("select name, age from vertices")
"""
BEFORE = {
    "cluster.md": """
Path("edges").mkdir()
pl.DataFrame({"src": [1], "dst": [2], "capacity": [5.0]}).write_parquet("edges/0.parquet")
""",
    "exports.md": f'table.export_to_database({SHOP!r}, "orders").compute()',
    "graph-files.md": 'nx.write_graphml(G := nx.path_graph(3), "routes.graphml.gz")',
    "large-graphs.md": """
Path("edges").mkdir()
pl.DataFrame({"src": [1], "dst": [2]}).write_parquet("edges/0.parquet")
""",
    "reuse.md": """
degree = graph.compute_degree(direction="out-neighbors")
busy = degree.filter_by_attributes(vertex={"degree": ">1"})
graph = graph.compute_degree()
other = kb.Workspace().create_example_graph()
kb.Workspace().save("churn.json")
""",
    "snapshots.md": """
for month in "january", "february":
    table.save_to_snapshot(month).compute()
""",
    "sql.md": """
graph = graph.compute_pagerank()
payments = ws.import_dataframe(pl.DataFrame({"person": ["0"], "amount": [3]}))
""",
    "views.md": "view = graph.graph_visualization()",
}
"""What the text of a page takes for granted, beyond `START`."""
AFTER = {
    "extending.md": """
assert graph.loops().to_polars()["loops"].to_list() == [0] * 4
shouted = kb.Table.of(name=upper_case(graph.state.vertex_attributes["name"]))
assert ws.engine.frame(shouted)["name"][0] == "ADAM"
""",
}
"""Uses of what a page only defines."""


MARKS = {"neural-networks.md": [pytest.mark.heavy, pytest.mark.xdist_group("pytorch")]}


@pytest.mark.parametrize("page", [pytest.param(page, marks=MARKS.get(page, ())) for page in PAGES])
def test_the_examples_of_a_page_run(page, monkeypatch):
    for name, content in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(content)
    # No example may reach a server. The mocks check their arguments, and the work runs locally.
    monkeypatch.setattr(distributed, "LocalCluster", mock.create_autospec(distributed.LocalCluster))
    monkeypatch.setattr(distributed, "Client", lambda address: None)
    examples = [re.sub(r"postgresql://[^\"]+", SHOP, example) for example in PAGES[page]]
    examples = [re.sub(r', password_variable="\w+"', "", example) for example in examples]
    assert set(re.findall(r"(\w+)://", "".join(examples))) <= {"sqlite", "tcp"}
    monkeypatch.setattr("__main__.G", nx.path_graph(3), raising=False)
    script = Path("example.py").absolute()  # A function that is a parameter needs its source.
    script.write_text("\n".join([START, BEFORE.get(page, ""), *examples, AFTER.get(page, "")]))
    exec(compile(script.read_text(), script, "exec"), {"__name__": "example"})
