"""Expected values are from LynxKite's own tests, or worked by hand on the example graph."""

import io
import itertools
import json
import math
import shutil

import hypothesis
import polars as pl
import pytest
from hypothesis import strategies as st

import kiteboxes as kb
from kiteboxes.boxes.declare.catalogue import catalogue
from kiteboxes.cli import main
from kiteboxes.errors import KiteboxesError
from kiteboxes.lynxkite import differences, rules
from kiteboxes.state import View
from tests.lynxkite.writing import anchor, box, errors, on_example, opened

OPERATIONS = sorted(title for each in catalogue().values() for title in each.lynxkite)
REGIONS = [(i, "Americas") for i in (49, 100, 146, 156, 178, 193)]
REGIONS += [(i, "Europe/West-Africa") for i in (210, 287, 302, 340)]


def column(ws, name, box_id="it"):
    return ws[box_id].to_polars()[name].to_list()


@pytest.fixture
def flights(reference_data):
    folder = reference_data / "flight-routes"
    files = {"Import-CSV_1": folder / "airports.csv", "Import-CSV_2": folder / "routes.csv"}
    return folder / "lynxkite-workspace.yaml", files


def test_flight_routes(flights):
    ws = kb.Workspace.from_lynxkite(*flights)
    assert errors(ws) == {}
    assert ws["Use-table-as-edges_1"].counts() == {"vertices": 8107, "edges": 67202}
    assert ws["Filter-by-attributes_2"].counts() == {"vertices": 262, "edges": 7743}
    clusters = ws["Find-modular-clustering_1"].to_polars("modular_clusters.graph_attributes")
    assert clusters.select("!vertex_count", "!coverage").row(0) == (4, 262)
    assert round(clusters["modularity"][0], 2) >= 0.54
    assert ws["SQL1_3"].to_polars().rows() == REGIONS
    sources = [100, 146, 156, 178, 193, 507, 3462, 3469, 3484, 3494]
    assert ws["SQL1_4"].to_polars().rows() == [(49, source) for source in sources]
    for number in range(1, 8):
        assert ws[f"Graph-visualization_{number}"].compute().to_polars().height
    for a, b in itertools.combinations(ws.diagram.boxes.values(), 2):
        assert abs(a.x - b.x) >= 200 or abs(a.y - b.y) >= 110


def test_flight_routes_from_the_command_line(flights, capsys):
    path, files = flights
    options = [f"--file={box_id}={file}" for box_id, file in files.items()]
    assert main(["run", str(path), *options, "-o", "SQL1_3"]) == 0
    assert pl.read_csv(io.StringIO(capsys.readouterr().out)).rows() == REGIONS


def test_missing_files_are_asked_for(flights, tmp_path):
    ws = kb.Workspace.from_lynxkite(flights[0], {"Import-CSV_2": tmp_path / "gone.csv"})
    assert errors(ws).keys() == {"Import-CSV_1", "Import-CSV_2"}
    assert "files={'Import-CSV_1': path}" in errors(ws)["Import-CSV_1"]
    assert "gone.csv" in errors(ws)["Import-CSV_2"]
    assert ws.diagram["Derive-vertex-attribute_1"].kind == "derive_vertex_attribute"
    with pytest.raises(KiteboxesError, match="Did you mean 'Import-CSV_2'"):
        kb.Workspace.from_lynxkite(flights[0], {"import-csv_2": "x"})


def test_every_box_opens_with_its_defaults(lynxkite):
    boxes = [
        box("eg", "Create example graph"),
        box("cc", "Find connected components", {"graph": "eg"}),
    ]
    for declared in catalogue().values():
        inputs = dict.fromkeys(list(declared.inputs)[:1], "cc")
        boxes += [box(title, title, inputs) for title in declared.lynxkite]
    ws = lynxkite(boxes)
    assert set(ws.boxes) >= set(OPERATIONS)
    need_a_value = "Hash vertex attribute", "Embed String attribute"
    for box_id, each in ws.diagram.boxes.items():
        if each.kind == "untranslated_box":
            assert "--file" in each.parameters["reason"] or box_id in need_a_value
    assert not [cause for cause in errors(ws).values() if "Error" in cause]


def test_the_table_of_differences_names_real_parameters():
    for kind, values in differences.DEFAULTS.items():
        assert values.keys() <= catalogue()[kind].parameters.keys()
    named = [*rules.RULES, *differences.TEXT_CHOICES, *differences.EXTRA_ATTRIBUTES]
    assert set(named) <= catalogue().keys()


@pytest.mark.parametrize(
    ("operation", "parameters", "name", "expected"),
    [
        ("Compute PageRank", {"weights": "!no weight"}, "page_rank", [1.80917] * 2 + [0.19083] * 2),
        ("Find k-core decomposition", {}, "core", [2, 2, 2, 0]),
        ("Compute centrality", {"algorithm": "Lin", "bits": "8"}, "centrality", [4.5, 4.5, 1, 1]),
        ("Compute centrality", {}, "centrality", [1, 1, 0, 0]),
        ("Compute centrality", {"algorithm": "Closeness (estimate)"}, "centrality", [1, 1, 1, 0]),
        ("Compute clustering coefficient", {}, "clustering_coefficient", [0.5, 0.5, 1, 1]),
        ("Compute distance via shortest path", {}, "shortest_distance", [19.2, 18.2, 50.3, 2]),
        ("Aggregate on neighbors", {"aggregate_age": "min", "aggregate_gone": "", "prefix": ""},
         "age_min", [18.2, 20.3, 18.2, None]),
        ("Filter by attributes", {"filterva_age": ">19", "filterea_weight": ""},
         "age", [20.3, 50.3]),
        ("Rename vertex attributes", {"change_age": "name", "text": "x"},
         "name", [20.3, 18.2, 50.3, 2]),
        ("Fill vertex attributes with constant default values", {"fill_income": "5"},
         "income", [1000, 5, 2000, 5]),
        ("Set vertex attribute icons", {"icon_for_age": "star"}, "age", [20.3, 18.2, 50.3, 2]),
        ("Derive vertex attribute", {"expr": "?"}, "age", [20.3, 18.2, 50.3, 2]),
        ("Expose internal vertex ID", {"name": "n"}, "n", ["0", "1", "2", "3"]),
        ("SQL1", {"sql": 'select count(*) from vertices where "name" = "name" and !(age < 3L)'},
         "count(1)", [3]),
        ("SQL1", {"sql": r'select "it\"s ' + "'\" as x, '\"' -- \"\n from vertices limit 1"},
         "x", ["it\"s '"]),
    ],
)  # fmt: skip
def test_results_are_lynxkites(lynxkite, operation, parameters, name, expected):
    ws = lynxkite(on_example(operation, **parameters))
    assert column(ws, name) == pytest.approx(expected, abs=1e-5)


def test_defaults(lynxkite):
    def parameters(operation, **given):
        return lynxkite(on_example(operation, **given))["it"].parameters

    assert parameters("Add random vertex attribute") == {"seed": 3371}  # "it".hashCode
    assert parameters("Add rank attribute") == {"keyattr": "comment"}
    assert parameters("Segment by String attribute") == {"attr": "gender"}
    assert parameters("Merge parallel edges") == {"others": "drop"}
    assert parameters("Correlate two attributes", attrB="income")["attr_a"] == "age"
    bundle = parameters(
        "Bundle vertex attributes into a Vector", output="v", elements="location,age"
    )
    assert bundle["elements"] == ["age", "location"]
    train = parameters("Train a k-means clustering model", features="income,age")
    assert (train["features"], train["max_iter"]) == (["age", "income"], 20)
    extra = parameters(
        "Fingerprint based on attributes", mo="2", extra='"weightingMode": "InDegree"'
    )
    assert (extra["min_overlap"], extra["weighting_mode"]) == (2, "InDegree")


def test_segmentations_and_old_names(lynxkite):
    boxes = on_example("Find connected components", name="cc")
    boxes += [
        box("of", "Weighted aggregate from segmentation", {"project": "it"}, apply_to_project=".cc",
            aggregate_size="weighted_sum"),
        box("less", "Discard scalars", {"project": "of"}, name="greeting"),
        box("back", "Project rejoin", {"target": "less", "source": "eg"}, attrs="weight",
            apply_to_source="!edges", apply_to_target="!edges"),
    ]  # fmt: skip
    ws = lynxkite(boxes)
    assert column(ws, "cc_size_weighted_sum_by_size", "back") == [9, 9, 9, 1]
    assert not ws["back"].state.graph_attributes


def test_csv_is_read_as_spark_reads_it(lynxkite, tmp_path):
    (tmp_path / "t.csv").write_text("a,b,day,x\n007,\\N,01/02/2024,NaN\n8,1,2024-01-01,1\n")
    boxes = [
        box("csv", "Import CSV", filename="UPLOAD$/1.t.csv", infer="yes", limit=""),
        box("plain", "Import CSV", filename="t.csv"),
        box("it", "Use table as graph", {"table": "csv"}, src="a", dst="a"),
        box("two", "SQL2", {"one": "it", "two": "plain"}, sql="select * from `one.vertices`"),
    ]
    ws = lynxkite(boxes, files={"csv": tmp_path / "t.csv"})
    rows = ws["csv"].to_polars()
    assert rows.drop("x").rows() == [(7, "\\N", "01/02/2024"), (8, "1", "2024-01-01")]
    assert math.isnan(rows["x"][0])
    assert ws["plain"].to_polars()["a"].to_list() == ["007", "8"]
    assert ws["two"].to_polars().to_dict(as_series=False) == {"stringId": ["7", "8"]}


@pytest.mark.parametrize(
    ("operation", "name", "template", "before", "change", "after"),
    [
        ("Filter by attributes", "filterva_age", ">$n", ["Adam", "Bob"], {"n": 30}, ["Bob"]),
        ("Filter by attributes", "filterva_name", "$pick", ["Eve"], {"pick": "Bob"}, ["Bob"]),
        ("SQL1", "sql", "select name from vertices where $a > $n and $yes and '$$' = '$$'",
         ["Adam", "Bob"], {"a": "income", "n": 1500}, ["Bob"]),
        ("SQL1", "sql", 'select name from vertices where name = "${`the who`}"',
         ["Eve"], {"the who": "' or ''='"}, []),
        ("Derive vertex attribute", "expr", 'if ($yes) "${`the who`}" + ($a.toInt / $n) else ""',
         ["Eve1", "Eve0", "Eve2", "Eve0"], {"n": 9}, ["Eve2", "Eve2", "Eve5", "Eve0"]),
    ],
)  # fmt: skip
def test_references_stay_references(lynxkite, operation, name, template, before, change, after):
    declared = anchor(
        ("n", "text", "19"),
        ("the who", "text", "Eve"),
        ("pick", "choice", "Eve,Bob"),
        ("a", "vertex attribute (number)", "age"),
        ("yes", "boolean", "true"),
    )
    own = {"output": "name"} if name == "expr" else {}
    ws = lynxkite([declared, *on_example(operation, {name: template}, **own)])
    assert column(ws, "name") == before
    for parameter, value in change.items():
        ws.parameter(parameter, value)
    assert column(ws, "name") == after


@pytest.mark.parametrize(
    ("operation", "name", "template", "expected"),
    [
        ("Filter by attributes", "filterva_age", ">${n.toInt + 1}", [20.3, 50.3]),
        ("Filter by attributes", "filterva_age", "$young", [18.2, 2]),
        ("SQL1", "sql", "select $code from vertices limit 1", [20.3]),
    ],
)
def test_other_templates_are_filled_once_and_say_so(lynxkite, operation, name, template, expected):
    declared = anchor(("n", "text", "19"), ("young", "text", "<20"), ("code", "code", "age"))
    boxes = [declared, *on_example(operation, {name: template})]
    ws = lynxkite(boxes)
    assert column(ws, "age") == expected
    assert template in ws["it-remark"].parameters["comment"]
    as_custom_box = lynxkite([*boxes, box("out", "Output", {"output": "it"})])
    assert "cannot follow changes" in errors(as_custom_box)["it"]


def test_attribute_lists(lynxkite):
    names = '${vertexAttributes.filter(_.typeName == "Double").map(_.name).mkString(",")}'
    ws = lynxkite(on_example("Discard vertex attributes", {"name": names}))
    assert ws["it"].parameters == {"name": ["age", "income"]}


def test_custom_boxes(lynxkite, tmp_path):
    inside = [
        anchor(("Min age", "text", "0"), description="Keeps adults."),
        box("in", "Input", name="people"),
        box("it", "Filter by attributes", {"graph": "in"}, {"filterva_age": ">${`Min age`}"}),
        box("out", "Output", {"output": "it"}, name="Adults"),
    ]
    using = [
        box("eg", "Create example graph"),
        box("it", "Users/ann/custom_boxes/adults", {"people": "eg"}, **{"Min age": "19"}),
    ]
    assert "adults.json" in errors(lynxkite(using))["it"]
    lynxkite(inside).save(tmp_path / "custom_boxes" / "adults.json")
    assert column(lynxkite(using), "name") == ["Adam", "Bob"]


def test_wizard(lynxkite):
    steps = [
        {"title": "Ask", "description": "Hi", "box": "anchor", "popup": "parameters"},
        {"title": "Tune", "box": "it", "popup": "parameters"},
        {"title": "See", "box": "it", "popup": "graph", "$$hashKey": "object:1"},
    ]
    declared = anchor(("n", "text", "1"), wizard="yes", steps=json.dumps(steps), description="Why")
    ws = lynxkite([declared, *on_example("Compute degree")])
    first, second, third = (ws.diagram[f"wizard-step-{n}"] for n in (1, 2, 3))
    assert first.parameters == {"number": 1, "title": "Ask", "description": "Hi", "ask": ["n"]}
    assert second.parameters["ask"] == ["it.name", "it.direction"]
    assert third.inputs["show"].box == "it"
    assert ws["anchor"].parameters == {"comment": "Why"}
    assert errors(ws) == {}


def test_views(lynxkite):
    def view(**side):
        state = json.dumps({"left": {"projectPath": "", "graphMode": "sampled", **side}})
        return lynxkite(on_example("Graph visualization", state=state))

    titles = {"label": "name", "geo coordinates": "location", "image": "name"}
    request = {"count": 1, "filters": [{"attributeName": "name", "valueSpec": "Eve"}]}
    ws = view(
        attributeTitles=titles, lastCentersRequest=request, filters={"vertex": {"age": "<50"}}
    )
    assert column(ws, "label") == ["Adam", "Eve"]
    assert "`name` as image" in ws["it-remark"].parameters["comment"]
    titles = dict.fromkeys(["color", "opacity", "label size", "label color", "slider"], "age")
    titles |= {"icon": "gender", "edge label": "comment", "edge color": "weight"}
    maps = {"vertexColorMap": "Viridis", "labelColorMap": "RdBu 🗘", "edgeColorMap": "Rainbow"}
    ws = view(attributeTitles=titles, sliderPos="20", sliderColorMap="Visible to invisible", **maps)
    given = {role.replace(" ", "_"): name for role, name in titles.items()}
    given |= {"color_map": "viridis", "label_color_map": "RdBu_r", "slider_position": "20.0"}
    assert given.items() <= ws["it"].state.titles.items()
    assert "`Rainbow`" in ws["it-remark"].parameters["comment"]
    ws = view(graphMode="bucketed", attributeTitles={"x": "gender"})
    assert column(ws, "size") == [3, 1]
    assert isinstance(lynxkite(on_example("Graph visualization"))["it"].state, View)


def test_what_cannot_be_translated_keeps_its_text_and_wires(tmp_path, engine):
    boxes = on_example(
        "External computation 1", code="x <- 1", password="swordfish", salt="SECRET(pepper)"
    )
    boxes += [
        box("after", "Compute degree", {"graph": "it"}),
        box("odd", "Compute degree", {"graph": "eg"}, directon="all edges"),
        box("hash", "Hash vertex attribute", {"graph": "eg"}, attr="name", salt="SECRET(pepper)"),
        box("db", "Import JDBC", jdbc_url="jdbc:postgresql://ann:swordfish@localhost/db"),
    ]
    ws = opened(tmp_path, engine, boxes)
    assert errors(ws).keys() == {"it", "odd", "db"}
    ws.save(tmp_path / "ours.json")
    assert "swordfish" not in (saved := (tmp_path / "ours.json").read_text())
    assert "pepper" not in saved
    again = kb.Workspace.load(tmp_path / "ours.json", engine=engine)
    assert again.diagram.boxes == ws.diagram.boxes
    assert "'External computation 1' has no counterpart" in errors(again)["it"]
    assert "Did you mean 'direction'" in errors(again)["odd"]
    assert "x <- 1" in again["it"].parameters["original"]
    assert [again.diagram[i].inputs.popitem()[1].box for i in ("it", "after")] == ["eg", "it"]
    assert again["eg"].counts()["vertices"] == 4


def test_opening_trusts_nothing_and_writes_nothing(lynxkite, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    boxes = on_example("Compute in Python", code="vs['x']: float = 1", inputs="<infer from code>")
    boxes += [box("../out", "Export to CSV", {"table": "eg"}, for_download="yes")]
    ws = lynxkite(boxes)
    assert "came from a file" in errors(ws)["it"]
    assert errors(lynxkite(boxes, trust=True)) == {}
    assert [path.name for path in tmp_path.iterdir()] == ["workspace.yaml"]
    assert ws["../out"].parameters["path"] == str(tmp_path / "exports" / "___out.csv")


def test_json_and_the_wrapper(tmp_path):
    boxes = on_example("Add constant vertex attribute", name="😀", value=7)
    for document in (boxes, {"boxes": boxes}):
        (tmp_path / "w").write_text(json.dumps(document, indent="\t"))
        assert column(kb.Workspace.from_lynxkite(tmp_path / "w"), "😀") == [7] * 4


_LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("", "no list of boxes"),
        ("- id: a", "missing required field `operationId`"),
        ("[{id: a, operationId: b}, {id: a, operationId: b}]", "2 boxes have the id a"),
        (_LAUGHS, "aliases written out"),
        ("&a [*a]", "stands for nothing"),
        ("[" * 1_000_000, "LynxKite workspace"),
        ("- " * 100_000, "nested more than 20"),
        ("[" + "1," * 1000 + "1]", "more than 1,000 boxes"),
        (" " * (5 << 20), "larger than"),
        ("!!python/object/apply:print [1]", "LynxKite workspace"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_files(tmp_path, content, reason):
    (tmp_path / "w").write_text(content)
    with pytest.raises(KiteboxesError, match=reason):
        kb.Workspace.from_lynxkite(tmp_path / "w")


_NAMES = [
    "name", "expr", "output", "state", "sql", "model", "extra", "elements", "filename", "path",
    "paths", "apply_to_graph", "seed", "aggregate_age", "change_age", "parameters", "steps",
    "wizard", "maxDiameter", "infer", "salt", "features",
]  # fmt: skip
_TEXTS = st.text(max_size=8) | st.sampled_from(
    ["age", "yes", "[]", "{}", "1e999", "nan", "$n", "${", "${n.toInt / 0}", "\0", '[{"id": "n"}]']
)
_BOXES = st.fixed_dictionaries(
    {
        "operationId": st.sampled_from([*OPERATIONS, "Anchor", "", "a/b"]),
        "x": st.floats(allow_nan=False, allow_infinity=False),
        "inputs": st.dictionaries(
            st.sampled_from(["graph", "table", "input"]),
            st.fixed_dictionaries({"boxId": st.sampled_from(["eg", "eg", "0", "1"]), "id": _TEXTS}),
            max_size=1,
        ),
        "parameters": st.dictionaries(st.sampled_from(_NAMES), _TEXTS, max_size=2),
        "parametricParameters": st.dictionaries(st.sampled_from(_NAMES), _TEXTS, max_size=1),
    }
)


@hypothesis.settings(max_examples=60)
@hypothesis.given(boxes=st.lists(_BOXES, max_size=6))
def test_any_boxes_open_and_can_be_saved(tmp_path, lynxkite, boxes):
    numbered = [each | {"id": str(number)} for number, each in enumerate(boxes)]
    ws = lynxkite([anchor(("n", "text", "1")), box("eg", "Create example graph"), *numbered])
    ws.save(tmp_path / "ours.json")
    assert set(kb.Workspace.load(tmp_path / "ours.json").boxes) >= {b["id"] for b in numbered}


@hypothesis.settings(max_examples=100)
@hypothesis.given(
    at=st.integers(0, 200), damage=st.binary(max_size=4) | st.text("&*[]{}:-!\n ").map(str.encode)
)
def test_a_damaged_file_opens_or_is_refused_clearly(tmp_path, at, damage):
    content = b"boxes:\n- &b {id: a, operationId: Comment, x: 1, parameters: {comment: 'x'}}\n"
    (tmp_path / "w").write_bytes(
        content[: at % len(content)] + damage + content[at % len(content) :]
    )
    try:
        outcome = repr(kb.Workspace.from_lynxkite(tmp_path / "w"))
    except KiteboxesError as error:
        outcome = str(error)
    assert outcome.startswith(("<Workspace of", str(tmp_path)))


def test_hive_and_bigquery_become_database_boxes(tmp_path, engine):
    raw = {"parent_project_id": "payer", "project_id": "p", "dataset_id": "d", "table_id": "t"}
    query = {"bq_standard_sql": 'select count(*), "a"', "materialization_dataset_id": "m"}
    boxes = [
        box("raw", "Import from BigQuery (raw table)", credentials_file="key.json", **raw),
        box("query", "Import from BigQuery (Standard SQL result)", **query),
        box("in", "Import from Hive", hive_table="shop.orders", imported_table="guid"),
        box("out", "Export to Hive", {"table": "in"}, table="copy", partition_by="a,b"),
    ]
    ws = opened(tmp_path, engine, boxes)
    assert {i: ws[i].parameters for i in ("raw", "query", "in", "out")} == {
        "raw": {"url": "bigquery://payer/", "table": "p.d.t"},
        "query": {"url": "bigquery:///", "table": 'select count(*), "a"'},
        "in": {"table": "shop.orders"},
        "out": {"name": "copy", "partition_by": ["a", "b"]},
    }
    assert "password_variable" in ws["raw-remark"].parameters["comment"]
    assert "'url'" in errors(ws)["in"]


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed.")
def test_r_boxes_run(tmp_path, engine):
    made = 'vs <- data.frame(name = c("a", "b")); es <- data.frame(src = 1, dst = 2)'
    code = {"code": "vs$out <- vs$name %in% vs$name[es$src]", "inputs": "vs.name, es.src"}
    boxes = [
        box("made", "Create graph in R", code=made, outputs="vs.name: character"),
        box("it", "Compute in R", {"input": "made"}, outputs="vs.out: double", **code),
    ]
    assert "came from a file" in errors(opened(tmp_path, engine, boxes))["made"]
    assert column(opened(tmp_path, engine, boxes, trust=True), "out") == [1, 0]
