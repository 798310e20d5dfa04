import gzip
import json
import os
import sys
import zipfile
from datetime import UTC, date, datetime
from math import inf

import fastavro
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from pyarrow import feather, orc, parquet

import kiteboxes as kb
from kiteboxes.errors import BoxError

FORMATS = ["csv", "json", "parquet", "arrow", "orc", "avro", "excel", "delta"]
TYPED = ["parquet", "arrow", "orc", "avro", "delta"]
PEOPLE = pl.DataFrame(
    {"id": [1, 2, 3], "name": ["Ada", None, '=1+1, "é"\n'], "score": [0.5, 2.0, None]}
)


def export(table, format, path, **parameters):
    getattr(table, f"export_to_{format}")(path, **parameters).compute()


def load(ws, format, path, **parameters):
    return getattr(ws, f"import_{format}")(path, **parameters).to_polars()


@pytest.mark.parametrize("format", FORMATS)
def test_round_trip(ws, tmp_path, format):
    export(ws.import_dataframe(PEOPLE), format, tmp_path / "people")
    assert_frame_equal(
        load(ws, format, tmp_path / "people"), PEOPLE, check_row_order=format != "delta"
    )
    assert os.listdir(tmp_path) == ["people"]


@pytest.mark.parametrize("format", FORMATS)
@given(data=st.data())
def test_any_table_survives_a_round_trip(partitioned_ws, tmp_path_factory, format, data):
    # Formats without types tell them from the values, so the first row shows each type.
    first = {"n": 1, "x": 0.5, "text": "a", "flag": True, "day": date(2000, 1, 1), "list": [1]}
    bound = 10**14 if format == "excel" else 2**63 - 1
    letters = st.characters(codec="utf-8", exclude_categories=["Cc"] * (format == "excel"))
    values = {
        "n": st.integers(-bound, bound),
        "x": st.floats(allow_nan=format in TYPED, allow_infinity=format in TYPED),
        "text": st.text(letters),
        "flag": st.booleans(),
        "day": st.dates(date(1901, 1, 1)),
        "list": st.lists(st.integers(0, 9), max_size=3),
    }
    if format == "excel":
        values |= {
            "x": st.integers(-999, 999).map(lambda n: n / 8),
            "text": st.text(letters, min_size=1),
        }
    for name in {"csv": ["list"], "excel": ["list"]}.get(format, []):
        del first[name], values[name]
    row = st.fixed_dictionaries({n: v if n == "n" else st.none() | v for n, v in values.items()})
    frame = pl.DataFrame([first, *data.draw(st.lists(row, max_size=8))])
    path = tmp_path_factory.mktemp(format) / "table"
    export(partitioned_ws.import_dataframe(frame), format, path)
    back = load(partitioned_ws, format, path)
    assert_frame_equal(back, frame, check_exact=True, check_row_order=format != "delta")


@pytest.mark.parametrize("format", [*TYPED, "csv", "excel"])
def test_a_table_without_rows_keeps_its_columns(partitioned_ws, tmp_path, format):
    export(partitioned_ws.import_dataframe(PEOPLE.clear()), format, tmp_path / "none")
    back = load(partitioned_ws, format, tmp_path / "none")
    assert_frame_equal(back, PEOPLE.clear(), check_dtypes=format in TYPED)


@pytest.mark.parametrize("format", FORMATS)
def test_columns_then_limit_then_sql(local_ws, tmp_path, format):
    export(local_ws.import_dataframe(PEOPLE), format, path := tmp_path / "people")
    options = {"imported_columns": ["score", "id"], "limit": 2}
    found = load(local_ws, format, path, **options, sql="select * from this where id > 1")
    assert found.to_dicts() == [{"score": 2.0, "id": 2}]
    with pytest.raises(BoxError, match="Did you mean 'score'"):
        load(local_ws, format, path, imported_columns=["scor"])


@pytest.mark.parametrize("format", FORMATS)
def test_unusual_types_can_be_written(local_ws, tmp_path, format):
    frame = pl.DataFrame(
        {
            "small": pl.Series([1, 2], dtype=pl.UInt8),
            "kind": pl.Series(["a", None], dtype=pl.Categorical),
            "moment": [datetime(2024, 1, 1, 12, tzinfo=UTC), None],
            "record": [{"a": 1}, None],
            "bytes": [b"\xff", None],
            "vector": [[0.5], None],
        }
    ).with_columns(pl.col("moment").dt.convert_time_zone("Asia/Tokyo"))
    export(local_ws.import_dataframe(frame), format, tmp_path / "table")
    back = load(local_ws, format, tmp_path / "table").row(0, named=True)
    assert (back["small"], back["kind"]) == (1, "a")
    assert back["record"] in ({"a": 1}, '{"a":1}')
    assert back["vector"] in ([0.5], "[0.5]")
    assert back["bytes"] in (b"\xff", "ff")
    moment = datetime.fromisoformat(str(back["moment"]))
    assert moment.replace(tzinfo=moment.tzinfo or UTC) == datetime(2024, 1, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize("format", [*TYPED, "excel", "json"])
def test_a_file_of_another_format_is_named(local_ws, tmp_path, format):
    (path := tmp_path / "other").write_text("a,b\n1,2\n" * 10)
    with pytest.raises(BoxError, match=r"other (cannot be read as|is not valid JSON)"):
        load(local_ws, format, path)


def test_other_libraries_read_our_files_and_we_theirs(partitioned_ws, tmp_path):
    table, rows = partitioned_ws.import_dataframe(PEOPLE), PEOPLE.to_dicts()
    for format, library in {"parquet": parquet, "arrow": feather, "orc": orc}.items():
        export(table, format, tmp_path / format)
        assert library.read_table(tmp_path / format).to_pylist() == rows
    export(table, "avro", tmp_path / "avro")
    with open(tmp_path / "avro", "rb") as ours, open(tmp_path / "theirs", "wb") as theirs:
        reader = fastavro.reader(ours)
        assert list(reader) == rows
        fastavro.writer(theirs, reader.writer_schema, rows, codec="deflate")
    assert load(partitioned_ws, "avro", tmp_path / "theirs").to_dicts() == rows
    export(
        partitioned_ws.import_dataframe(pl.DataFrame({"n": range(400_000)})),
        "avro",
        tmp_path / "long",
    )
    assert pl.read_avro(tmp_path / "long")["n"].to_list() == list(range(400_000))
    PEOPLE.write_ipc_stream(tmp_path / "stream")
    assert load(partitioned_ws, "arrow", tmp_path / "stream").to_dicts() == rows
    numbers = pa.table({"n": range(20_000)})
    orc.write_table(numbers, tmp_path / "stripes", stripe_size=1024)
    assert load(partitioned_ws, "orc", tmp_path / "stripes")["n"].to_list() == list(range(20_000))


def test_several_parquet_files(partitioned_ws, tmp_path):
    PEOPLE.write_parquet(tmp_path / "by_id", partition_by="id")
    assert_frame_equal(load(partitioned_ws, "parquet", tmp_path / "by_id"), PEOPLE)
    pl.DataFrame({"a": [1], "b": [None]}).write_parquet(tmp_path / "1.parquet")
    pl.DataFrame({"b": ["x"], "a": pl.Series([2], dtype=pl.Int8)}).write_parquet(
        tmp_path / "2.parquet"
    )
    assert load(partitioned_ws, "parquet", tmp_path / "*.parquet").rows() == [(1, None), (2, "x")]


@pytest.mark.parametrize("format", ["csv", "json", "parquet"])
def test_files_at_urls(local_ws, tmp_path, format):
    url = f"memory://{tmp_path.name}/people"
    export(local_ws.import_dataframe(PEOPLE), format, url)
    assert_frame_equal(load(local_ws, format, url), PEOPLE)
    with pytest.raises(BoxError, match="already exists"):
        export(local_ws.import_dataframe(PEOPLE), format, url)


def test_an_export_writes_only_when_asked_and_overwrites_only_when_told(ws, tmp_path):
    path, table = tmp_path / "new" / "out.csv", ws.import_dataframe(PEOPLE[:2, :1])
    box = table.export_to_csv(path)
    assert not path.exists()
    box.compute()
    assert path.read_text() == "id\n1\n2\n"
    path.write_text("id\n0")
    with pytest.raises(BoxError, match="already exists"):
        box.compute()
    for mode, content in {
        "ignore": "id\n0",
        "append": "id\n0\n1\n2\n",
        "overwrite": "id\n1\n2\n",
    }.items():
        box.set(save_mode=mode).compute()
        assert path.read_text() == content


def test_a_failed_export_leaves_the_old_file(partitioned_ws, tmp_path):
    (path := tmp_path / "old").write_text("other,columns\n")
    table = partitioned_ws.import_dataframe(pl.DataFrame({"a b": [1]}))
    for format, mode, message in [
        ("avro", "overwrite", "Rename the column 'a b'"),
        ("csv", "append", "begins with"),
        ("parquet", "append", "cannot be appended to"),
    ]:
        with pytest.raises(BoxError, match=message):
            export(table, format, path, save_mode=mode)
    assert (os.listdir(tmp_path), path.read_text()) == (["old"], "other,columns\n")


def test_folders_of_parts(ws, tmp_path):
    table, folder = ws.import_dataframe(PEOPLE), tmp_path / "parts"
    for mode, copies in [("error if exists", 1), ("append", 2), ("overwrite", 1)]:
        export(table, "parquet", folder, as_folder=True, save_mode=mode)
        assert pl.read_parquet(folder).equals(pl.concat([PEOPLE] * copies))
    (folder / "thesis.txt").touch()
    with pytest.raises(BoxError, match=r"holds thesis\.txt"):
        export(table, "parquet", folder, as_folder=True, save_mode="overwrite")
    assert os.listdir(tmp_path) == ["parts"]


def test_delta_versions(local_ws, tmp_path):
    table, path = local_ws.import_dataframe(PEOPLE), tmp_path / "delta"
    export(table, "delta", path)
    latest = local_ws.import_delta(path)
    export(table, "delta", path, save_mode="append")
    assert latest.counts() == {"rows": 6}
    assert load(local_ws, "delta", path, version_as_of=0).height == 3
    with pytest.raises(BoxError, match=r"latest version .* is 1"):
        load(local_ws, "delta", path, version_as_of=2)


def test_options_of_text_exports(partitioned_ws, tmp_path):
    frame = pl.DataFrame({"t": ["=A1", "", None], "d": [date(2024, 1, 31)] * 3})
    table = partitioned_ws.import_dataframe(frame)
    options = {"delimiter": ";", "date_format": "dd.MM.yyyy", "null_value": "NULL"}
    export(table, "csv", tmp_path / "a.csv.gz", for_spreadsheet=True, **options)
    assert gzip.decompress((tmp_path / "a.csv.gz").read_bytes()).decode() == (
        '\ufefft;d\n\'=A1;31.01.2024\n"";31.01.2024\nNULL;31.01.2024\n'
    )
    export(table, "json", tmp_path / "a.json", lines=False)
    expected = [{"t": text, "d": "2024-01-31"} for text in frame["t"]]
    assert json.loads((tmp_path / "a.json").read_text()) == expected


def test_an_opened_workspace_writes_nothing(local_ws, tmp_path):
    PEOPLE.write_csv(tmp_path / "in.csv")
    box = local_ws.import_csv(tmp_path / "in.csv").export_to_json(tmp_path / "out.json")
    local_ws.save(tmp_path / "ws.json")
    assert kb.Workspace.load(tmp_path / "ws.json")[box.box_id].state.destination.endswith(
        "out.json"
    )
    assert not (tmp_path / "out.json").exists()


JSON = [
    ('{"a":1}\n\n{"b":"x"}\r\n{"a":2.5}', {}, {"a": [1.0, None, 2.5], "b": [None, "x", None]}),
    ('{"a":7}\n{"a":7}\n{"a":"007"}\n', {}, {"a": ["7", "7", "007"]}),
    ('{"a":9007199254740993}\n{"a":0.5}\n', {}, {"a": ["9007199254740993", "0.5"]}),
    ('{"a":18446744073709551615}\n{"a":1}\n', {}, {"a": ["18446744073709551615", "1"]}),
    ('{"a":[]}\n{"a":null}\n{"a":[1]}\n', {}, {"a": [[], None, [1]]}),
    ('{"a":{"x":1}}\n{"a":{"y":2}}\n', {}, {"a": [{"x": 1, "y": None}, {"x": None, "y": 2}]}),
    ('\ufeff[\n {"a": 1},\n {"a": 2}\n]', {}, {"a": [1, 2]}),
    ('[{"a":1,"b":{"a":true}}]', {}, {"a": [1], "b": [{"a": True}]}),
    ('{\n "a": 1\n}', {}, {"a": [1]}),
    ('{"a":NaN,"b":"\\" NaN"}\n{"a":1.5}\n', {}, {"a": [None, 1.5], "b": ['" NaN', None]}),
    ('{"r":[{"a":-Infinity},{"a":1}]}', {"key": "r", "types": {"a": "number"}}, {"a": [-inf, 1.0]}),
    ('{"a":null}\n{"a":"31.01.2024"}\n', {}, {"a": [None, date(2024, 1, 31)]}),
    ('{"a":"2024-01-31"}\n{"a":"soon"}\n', {}, {"a": ["2024-01-31", "soon"]}),
    ('{"a":"2024-01-31"}\n', {"infer": False}, {"a": ["2024-01-31"]}),
    ('{"a":"01/02/2024","b":"1.10"}\n', {}, {"a": ["01/02/2024"], "b": ["1.10"]}),
    ('{"a":"01/02/2024"}\n', {"date_format": "%d/%m/%Y"}, {"a": [date(2024, 2, 1)]}),
    ('{"data": {"rows": [{"a": 1}]}}', {"key": "data.rows"}, {"a": [1]}),
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(("content", "parameters", "expected"), JSON)
def test_shapes_of_json(partitioned_ws, tmp_path, content, parameters, expected, encoding):
    text = content if encoding == "utf-8" else content.lstrip("\ufeff")
    (path := tmp_path / "a.json").write_bytes(text.encode(encoding))
    found = load(partitioned_ws, "json", path, **parameters).to_dict(as_series=False)
    assert repr(found) == repr(expected)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ('{"a":1}\n{"a":2}\n{"a":', "Line 3 .* not valid JSON"),
        ('[{"a":1},\n{"a":2},]', "Line 2 .* not valid JSON"),
        ('{"a":1}\n[2]\n', "Line 2 .* not a JSON object"),
        ('{"a":NaN}\n{"a":}\n', "Line 2 .* not valid JSON"),
        ("[1, 2]", "not a table"),
        ('[{"a":true},{"a":2}]', "'a' holds values of different kinds"),
        ('{"a":true}\n{"a":2}\n', "different kinds|booleans in some rows"),
        ('{"a":1}\n{"a":[1]}\n', "different kinds|not a table"),
    ],
)
def test_bad_json_is_refused_with_the_cause(partitioned_ws, tmp_path, content, message):
    (path := tmp_path / "a.json").write_text(content)
    with pytest.raises(BoxError, match=message):
        load(partitioned_ws, "json", path)


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index + 1, 1, row)
    return path


def test_a_sheet_as_people_make_it(local_ws, tmp_path):
    rows = [
        ["Quarterly report"],
        [],
        ["id", "land", "n", "mixed", "when"],
        ["007", "NA", 1, 1 / 3, date(2024, 1, 31)],
        [],
        [7, "US", "NA", "x", datetime(2024, 1, 31, 12)],
    ]
    path = workbook(tmp_path / "a.xlsx", notes=[["Read me"]], data=rows)
    assert load(local_ws, "excel", path).to_dict(as_series=False) == {
        "id": ["007", "7"],
        "land": ["NA", "US"],
        "n": [1, None],
        "mixed": [str(1 / 3), "x"],
        "when": [datetime(2024, 1, 31), datetime(2024, 1, 31, 12)],
    }
    path = workbook(tmp_path / "b.xlsx", first=rows, second=[[1, 2], [3, 4]])
    with pytest.raises(BoxError, match=r"several sheets.*'first', 'second'"):
        load(local_ws, "excel", path)
    assert load(local_ws, "excel", path, sheet="second").rows() == [(1, 2), (3, 4)]


def test_a_late_cell_decides_the_type_of_its_column(local_ws, tmp_path):
    rows = [["n", "x", "flag", "word"], [1, 1, 2, "a"], [], [2, 2, 3, "b"], [3, 2.5, True, 4]]
    path = workbook(tmp_path / "a.xlsx", data=rows)
    expected = {"n": [1, 2, 3], "x": [1, 2, 2.5], "flag": ["2", "3", "True"], "word": [*"ab4"]}
    assert_frame_equal(load(local_ws, "excel", path), pl.DataFrame(expected, strict=False))


def test_a_sheet_with_units_totals_and_values_as_text(local_ws, tmp_path):
    rows = [
        ["name", "mass", "due date", "seen"],
        ["", "kg"],
        ["a", "1,5", 45322, "31 Jan 2024"],
        ["b", "2", 45323, "1 Feb 2024"],
        ["Total", 3.5],
    ]
    table = local_ws.import_excel
    path = workbook(tmp_path / "a.xlsx", data=rows)
    with pytest.raises(BoxError, match=r"looks like units: \['kg'\]"):
        table(path)
    with pytest.raises(BoxError, match="begins with 'Total'"):
        table(path, units_row=True)
    notes = " ".join(table(path, units_row=True, totals_row=True).notes)
    assert "types={'mass': 'number'}" in notes
    assert "types={'due date': 'date'}" in notes
    types = {"mass": "number", "due date": "date"}
    assert table(path, units_row=True, totals_row=True, types=types).to_polars().rows() == [
        ("a", 1.5, date(2024, 1, 31), date(2024, 1, 31)),
        ("b", 2.0, date(2024, 2, 1), date(2024, 2, 1)),
    ]


@pytest.mark.parametrize("format", ["csv", "json"])
def test_bytes_within_lists_and_records_become_hexadecimal(local_ws, tmp_path, format):
    frame = pl.DataFrame({"n": [1, 2], "a": [[{"b": b"\xff", "c": 1}, None], None]})
    export(local_ws.import_dataframe(frame), format, tmp_path / "a")
    first, second = load(local_ws, format, tmp_path / "a")["a"].to_list()
    assert (json.loads(first) if format == "csv" else first) == [{"b": "ff", "c": 1}, None]
    assert second is None


@pytest.mark.parametrize("wrong", [{"date_format": "%Q"}, {"timestamp_format": "%Q"}])
def test_a_bad_date_format_is_refused_by_name(local_ws, tmp_path, wrong):
    with pytest.raises(BoxError, match=f"`{next(iter(wrong))}` cannot be '%Q'"):
        local_ws.import_dataframe(PEOPLE).export_to_csv(tmp_path / "a.csv", **wrong)


def test_a_spreadsheet_gets_no_formula_and_no_rounded_id(local_ws, tmp_path):
    frame = pl.DataFrame({"=t": ["=1+1", "{=A1}", "http://a"], "id": [2**53 + 1, 1, 2]})
    export(local_ws.import_dataframe(frame), "excel", path := tmp_path / "a.xlsx")
    cells = zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")
    assert b"<f" not in cells
    assert b"hyperlink" not in cells
    assert load(local_ws, "excel", path).equals(frame.cast(pl.String))
    with pytest.raises(BoxError, match="A sheet holds 1,048,575 rows"):
        export(local_ws.import_dataframe(pl.select(n=pl.int_range(2**20))), "excel", tmp_path / "b")


def test_avro_names_its_extra(local_ws, monkeypatch):
    monkeypatch.setitem(sys.modules, "fastavro", None)
    with pytest.raises(BoxError, match=r"needs fastavro.* the extra 'avro'"):
        local_ws.import_avro("table.avro")
