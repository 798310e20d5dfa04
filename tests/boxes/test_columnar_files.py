"""Parquet, Arrow, ORC and Avro as pandas, Spark, DuckDB and PyArrow write them."""

import io
from datetime import UTC, date, datetime

import deltalake
import duckdb
import fastavro
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import feather, orc, parquet

import kiteboxes as kb
from kiteboxes.io.tables import parquet as our_parquet
from tests.servers import bucket  # noqa: F401

FORMATS = ["parquet", "arrow", "orc", "avro"]


def write(path, format="parquet", **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    if format == "avro":
        return pl.DataFrame(columns).write_avro(path, name="row")
    writers = {"parquet": parquet.write_table, "orc": orc.write_table}
    writers.get(format, feather.write_feather)(pa.table(columns), path)


def load(ws, path, format="parquet", **parameters):
    return getattr(ws, f"import_{format}")(path, **parameters).to_polars().to_dict(as_series=False)


@pytest.fixture(params=["Polars", "PyArrow"])
def either_reader(request, monkeypatch):
    if request.param == "PyArrow":
        monkeypatch.setattr(our_parquet, "_scan", lambda path: None)


@pytest.mark.usefixtures("either_reader")
@pytest.mark.parametrize("ids", [range(100, 107), range(7), range(14, 0, -2), range(0)])
def test_a_named_range_index_is_a_column(partitioned_ws, tmp_path, ids):
    frame = pd.DataFrame({"v": range(len(ids))}, index=pd.RangeIndex(ids, name="id"))
    frame.to_parquet(tmp_path / "parquet", row_group_size=2)
    feather.write_feather(frame, tmp_path / "arrow")
    table = pa.Table.from_pandas(frame)
    with pa.ipc.new_stream(tmp_path / "stream", table.schema) as stream:
        stream.write(table)
    for name, format in {"parquet": "parquet", "arrow": "arrow", "stream": "arrow"}.items():
        path = tmp_path / name
        assert load(partitioned_ws, path, format) == {"v": [*range(len(ids))], "id": [*ids]}
        assert load(partitioned_ws, path, format, imported_columns=["id"]) == {"id": [*ids]}


def test_indexes_that_are_no_column(local_ws, tmp_path):
    frame = pd.DataFrame({"v": [5, 6, 7]})
    frame.to_parquet(tmp_path / "unnamed")
    assert load(local_ws, tmp_path / "unnamed") == {"v": [5, 6, 7]}
    parquet.write_table(pa.Table.from_pandas(frame.rename_axis("id"))[1:], tmp_path / "cut")
    cut = local_ws.import_parquet(tmp_path / "cut")
    assert cut.to_polars().to_dict(as_series=False) == {"v": [6, 7]}
    assert "pandas index 'id'" in cut.notes[0]


@pytest.mark.usefixtures("either_reader")
def test_int96_keeps_any_year_and_any_digit(partitioned_ws, tmp_path):
    moments = [
        datetime(9999, 12, 31, 23, 59, 59, 999999),
        datetime(1, 1, 1),
        None,
        datetime(2024, 1, 2),
    ]
    columns = {"t": moments, "list": [[m] for m in moments], "record": [{"t": m} for m in moments]}
    as_spark = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    parquet.write_table(pa.table(columns), tmp_path / "years", **as_spark)
    assert load(partitioned_ws, tmp_path / "years") == columns
    nanoseconds = [1_700_000_000_123_456_789, -1, 0]
    table = pa.table({"t": pa.array(nanoseconds, pa.timestamp("ns"))})
    for name, options in {"digits": as_spark, "as pandas": {"flavor": "spark"}}.items():
        parquet.write_table(table, tmp_path / name, **options)
        found = partitioned_ws.import_parquet(tmp_path / name).to_polars()["t"]
        assert found.dt.epoch("ns").to_list() == nanoseconds


@pytest.mark.parametrize("year", [1, 9999])
@pytest.mark.parametrize("nested", [False, True])
def test_int96_in_a_delta_table(local_ws, tmp_path, year, nested):
    moment = datetime(year, 12, 31, tzinfo=UTC)
    table = pa.table({"t": [[{"until": moment}] if nested else moment]})
    deltalake.write_deltalake(tmp_path, table)
    [part], [log] = tmp_path.glob("*.parquet"), tmp_path.glob("_delta_log/*.json")
    size = f'"size":{part.stat().st_size}'
    parquet.write_table(table, part, use_deprecated_int96_timestamps=True, store_schema=False)
    log.write_text(log.read_text().replace(size, f'"size":{part.stat().st_size}'))
    assert load(local_ws, tmp_path, "delta") == table.to_pydict()


def test_types_that_polars_lacks(ws, tmp_path):
    query = "select 1 as id, 'POINT(1 2)'::geometry as place"
    duckdb.execute(f"copy ({query}) to '{tmp_path}/geo' (format parquet, geoparquet_version V2)")
    wkb = bytes.fromhex("0101000000000000000000f03f0000000000000040")
    assert load(ws, tmp_path / "geo") == {"id": [1], "place": [wkb]}
    assert load(ws, tmp_path / "geo", imported_columns=["id"]) == {"id": [1]}


def test_an_interval_can_be_left_out(local_ws, tmp_path):
    duckdb.execute(f"copy (select 1 id, interval 1 month span) to '{tmp_path}/a' (format parquet)")
    assert load(local_ws, tmp_path / "a", imported_columns=["id"]) == {"id": [1]}
    with pytest.raises(kb.BoxError, match="'span' is an INTERVAL"):
        load(local_ws, tmp_path / "a")


def test_avro_with_maps_unions_and_another_codec(local_ws, tmp_path):
    types = {
        "id": "long",
        "tags": {"type": "map", "values": "int"},
        "any": ["null", "int", "string"],
    }
    fields = [{"name": name, "type": kind} for name, kind in types.items()]
    records = [{"id": 1, "tags": {"é": 1}, "any": 2}, {"id": 2, "tags": {}, "any": None}]
    with open(tmp_path / "a", "wb") as file:
        fastavro.writer(file, {"type": "record", "name": "r", "fields": fields}, records, "bzip2")
    expected = {"id": [1, 2], "tags": ['{"é":1}', "{}"], "any": ["2", None]}
    assert load(local_ws, tmp_path / "a", "avro") == expected


def test_folders_above_the_data_set_are_no_columns(local_ws, tmp_path):
    folder = tmp_path / "v=9" / "w=8" / "data"
    write(folder / "1.parquet", v=[1])
    write(folder / "2.parquet", v=[2])
    for path in [folder, f"{folder}/", folder / "*.parquet", folder.as_uri()]:
        assert load(local_ws, path) == {"v": [1, 2]}
    with pytest.raises(kb.BoxError, match=r"has [12] in its column 'v', but its folder says 9"):
        load(local_ws, tmp_path)


@pytest.mark.parametrize(
    "keys",
    [
        [2024],
        [1, None],
        ["1", "x"],
        ["a/b=c", "é %20", ""],
        [None, "x"],
        ["007", "7", "x"],
        [-1, 10],
    ],
    ids=str,
)
def test_partitions_are_read_as_pyarrow_reads_them(partitioned_ws, tmp_path, keys):
    table = pa.table({"n": range(len(keys)), "the key": keys, "second": ["s"] * len(keys)})
    parquet.write_to_dataset(table, tmp_path, ["the key", "second"])
    theirs = pa.dataset.dataset(tmp_path, partitioning="hive").to_table().sort_by("n")
    inner = next(tmp_path.iterdir())
    for left in ["_temporary/0/a.parquet", ".hidden/a.parquet", "_SUCCESS", "_metadata", ".a.crc"]:
        write(tmp_path / left, n=[99])
        write(inner / left, n=[99])
    for path in [tmp_path, tmp_path / "**" / "*.parquet", tmp_path / "*" / "*" / "*"]:
        found = partitioned_ws.import_parquet(path).to_polars().sort("n")
        assert found.to_dict(as_series=False) == theirs.to_pydict() == table.to_pydict()


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["01", "12"], [1, 12]),
        (["01", "1"], ["01", "1"]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
        (["0.5", "1.5"], [0.5, 1.5]),
        (["false", "true"], [False, True]),
        (["2024-01-31", "__HIVE_DEFAULT_PARTITION__"], [date(2024, 1, 31), None]),
        (["__HIVE_DEFAULT_PARTITION__"], [None]),
    ],
)
def test_the_type_of_a_partition_merges_no_values(local_ws, tmp_path, written, expected):
    for number, text in enumerate(written):
        write(tmp_path / f"k={text}" / "part", n=[number])
    assert repr(local_ws.import_parquet(tmp_path).to_polars().sort("n")["k"].to_list()) == repr(
        expected
    )


@pytest.mark.parametrize("format", FORMATS)
def test_only_a_partition_column(partitioned_ws, tmp_path, format):
    write(tmp_path / "year=2024" / "part", format, n=[1, 2])
    assert load(partitioned_ws, tmp_path, format, imported_columns=["year"]) == {"year": [2024] * 2}


def test_a_partitioned_folder_on_s3(partitioned_ws, bucket):  # noqa: F811
    frame = pd.DataFrame({"v": [5, 6, 7]}, index=pd.RangeIndex(1, 4, name="id"))
    frame.to_parquet(content := io.BytesIO(), row_group_size=2)
    for name in ["year=2024/a.parquet", "year=2024/_temporary/a.parquet", "_SUCCESS"]:
        bucket.pipe(f"graphs/v=9/t/{name}", content.getvalue())
    expected = {"v": [5, 6, 7], "id": [1, 2, 3], "year": [2024] * 3}
    for path in ["t", "t/**/*.parquet"]:
        assert load(partitioned_ws, f"s3://graphs/v=9/{path}") == expected


def test_a_delta_table_is_not_read_as_its_files(local_ws, tmp_path):
    write(tmp_path / "part.parquet", n=[1])
    write(tmp_path / "_delta_log" / "0.json", n=[1])
    with pytest.raises(kb.BoxError, match="Use Import Delta"):
        load(local_ws, tmp_path)


@pytest.mark.parametrize("format", FORMATS)
def test_monthly_files_of_which_one_has_another_column(ws, tmp_path, format):
    write(tmp_path / "1", format, a=[1], b=["x"])
    write(tmp_path / "2", format, extra=[0.5], b=["y"], a=[2])
    whole = getattr(ws, f"import_{format}")(tmp_path / "*")
    assert whole.to_polars().rows() == [(1, "x", None), (2, "y", 0.5)]
    assert "'extra' is undefined in the rows of 1 of the 2 files" in whole.notes[0]
    assert load(ws, tmp_path, format, imported_columns=["b", "a"]) == {"b": ["x", "y"], "a": [1, 2]}
    assert load(ws, tmp_path, format, imported_columns=["extra"]) == {"extra": [None, 0.5]}


def test_a_column_that_may_have_been_renamed_is_a_question(local_ws, tmp_path):
    write(tmp_path / "1", a=[1], price=[5])
    write(tmp_path / "2", a=[2], Price=[6])
    with pytest.raises(kb.BoxError, match=r"'Price'.*'price'.*`imported_columns`"):
        load(local_ws, tmp_path)
    expected = {"price": [5, None], "Price": [None, 6]}
    assert load(local_ws, tmp_path, imported_columns=list(expected)) == expected


def test_types_across_files_are_unified_without_rounding(local_ws, tmp_path):
    write(tmp_path / "1", a=[1], big=[2**53 + 1], kind=[1], list=[[]])
    write(tmp_path / "2", a=[0.5], big=[0.5], kind=["x"], list=[[1]])
    expected = {"a": [1.0, 0.5], "list": [[], [1]]}
    assert load(local_ws, tmp_path, imported_columns=list(expected)) == expected
    with pytest.raises(kb.BoxError, match="9007199254740993"):
        load(local_ws, tmp_path, imported_columns=["big"])
    with pytest.raises(kb.BoxError, match=r"'kind' is Int64 in .*1 and String in .*2"):
        load(local_ws, tmp_path)
