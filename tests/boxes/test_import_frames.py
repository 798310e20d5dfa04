import sys

import dask.dataframe as dd
import pandas as pd
import polars as pl
import pytest

import kiteboxes as kb
from kiteboxes.boxes.declare import Inputs
from kiteboxes.boxes.importing.data_frame import FRAME
from kiteboxes.errors import BoxError

PEOPLE = pl.DataFrame({"id": [2**53 + 1, None, 3], "name": ["Ada", "Bo", None]})
PANDAS = PEOPLE.to_pandas(use_pyarrow_extension_array=True)


@pytest.fixture
def notebook(monkeypatch):
    return lambda name, value: monkeypatch.setattr(sys.modules["__main__"], name, value, False)


def test_frames_of_each_library(ws):
    for frame in PEOPLE, PEOPLE.lazy(), PEOPLE.to_arrow(), PANDAS, dd.from_pandas(PANDAS, 2):
        assert ws.import_dataframe(frame).to_polars().equals(PEOPLE)


def test_frames_out(ws, request):
    table = ws.import_dataframe(PEOPLE)
    assert table.to_arrow().to_pylist() == PEOPLE.to_dicts()
    frame = table.to_dask()
    assert frame.npartitions == ws.engine.domain.partitions(3)
    scheduler = request.getfixturevalue("client") if ws.engine.domain.name == "cluster" else "sync"
    assert pl.from_pandas(frame.compute(scheduler=scheduler)).equals(PEOPLE)
    assert ws.import_dataframe(frame).to_polars().equals(PEOPLE)


def test_what_is_special_to_pandas(local_ws):
    frame = pd.DataFrame(
        {0: [0.5, float("nan")], "kind": pd.Categorical(["a", "b"])},
        index=pd.Index([7, 8], name="id"),
    )
    assert local_ws.import_dataframe(frame).to_polars().to_dicts() == [
        {"id": 7, "0": 0.5, "kind": "a"},
        {"id": 8, "0": None, "kind": "b"},
    ]
    with pytest.raises(BoxError, match="Column 'x' has values of several"):
        local_ws.import_dataframe(pd.DataFrame({"x": [1, "a"]}))
    with pytest.raises(BoxError, match="must be a data frame, not a list"):
        local_ws.import_dataframe([1])


def test_a_frame_is_known_by_its_content(local_ws):
    frame = pd.DataFrame({"x": [1, 2]})
    first = local_ws.import_dataframe(frame)
    assert local_ws.import_dataframe(frame.copy()).box_id == first.box_id
    frame.loc[0, "x"] = 9
    assert local_ws.import_dataframe(frame).to_polars()["x"].to_list() == [9, 2]
    assert first.to_polars()["x"].to_list() == [1, 2]


def test_frames_that_differ_only_slightly_are_told_apart(local_ws):
    columns = [[1, 2], [2, 1], [1.0, 2.0], [None, 0], [0, None], [[1], []], [[], [1]], [[1], None]]
    columns += [[{"a": 1}, None], [{"a": 1}, {"a": None}], ["", None], [None, ""]]
    for values in columns:
        found = local_ws.import_dataframe(pl.DataFrame({"x": values})).to_polars()
        assert repr(found["x"].to_list()) == repr(values)


def test_a_dask_frame_is_computed_again_for_each_call(ws, tmp_path):
    (path := tmp_path / "a.csv").write_text("x\n1\n")
    frame = dd.from_map(pd.read_csv, [str(path)])
    assert ws.import_dataframe(frame).to_polars().item() == 1
    path.write_text("x\n2\n")
    assert ws.import_dataframe(frame).to_polars().item() == 2
    assert len(ws.boxes) == 1


def test_a_variable_can_be_picked_and_is_followed(local_ws, notebook):
    notebook("people", frame := pd.DataFrame({"x": [1]}))
    notebook("number", 5)
    assert FRAME.form(Inputs({})) == {"kind": "choice", "options": ["people"]}
    table = local_ws.import_dataframe("people")
    frame.loc[0, "x"] = 2
    assert table.to_polars().item() == 2
    with pytest.raises(BoxError, match="Did you mean 'people'"):
        local_ws.import_dataframe("peple")


def test_an_opened_workspace_says_which_frame_it_needs(local_ws, notebook, tmp_path):
    notebook("people", PEOPLE)
    box_id = local_ws.import_dataframe(PEOPLE).box_id
    local_ws.save(tmp_path / "ws.json")
    notebook("people", PEOPLE.head(1))
    table = kb.Workspace.load(tmp_path / "ws.json", engine=local_ws.engine)[box_id]
    with pytest.raises(BoxError, match="needs the polars DataFrame from the variable 'people'"):
        table.to_polars()
    notebook("people", PEOPLE.clone())
    assert table.to_polars().equals(PEOPLE)
