"""Appended rows follow the existing file's form and types, or are refused."""

import gzip
import os
from datetime import date, time
from decimal import Decimal

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from kiteboxes.errors import BoxError
from kiteboxes.io.tables import text_styles

ZOE = pl.DataFrame({"name": ["Zoë"], "x": [2.5]})


def append(ws, frame, path, format="csv", **parameters):
    box = getattr(ws.import_dataframe(pl.DataFrame(frame)), f"export_to_{format}")
    box(path, save_mode="append", **parameters).compute()


@pytest.mark.parametrize(
    ("old", "new", "encoding"),
    [
        ("name,x\nRené,1\n", "Zoë,2.5\n", "windows-1252"),
        ("name,x\n" + "Ann,1\n" * 50 + "René,1\n", "Zoë,2.5\n", "windows-1252"),
        ("x,name\n1,René", "\n2.5,Zoë\n", "windows-1252"),
        ("name,x\n" + "Renéé,1\n" * 50, "Zoë,2.5\n", "utf-8"),
        ("\ufeffname,x\r\nAnn,1\r\n", "Zoë,2.5\r\n", "utf-8"),
        ("\ufeffname\tx\r\nAnn\t1", "\r\nZoë\t2.5\r\n", "utf-16-le"),
        ("\ufeffname,x\nAnn,1\n", "Zoë,2.5\n", "utf-16-be"),
        ("name,x\rAnn,1\r", "Zoë,2.5\r", "utf-8"),
        ("name,x\r\r\nAnn,1\r\r\n", "Zoë,2.5\r\r\n", "utf-8"),
        ('"x"|"name"\n1|Ann', "\n2.5|Zoë\n", "utf-8"),
        ("x;name\n1,5;Ann\n", "2,5;Zoë\n", "utf-8"),
        ('x,name\n"1,5",Ann\n', '"2,5",Zoë\n', "utf-8"),
        ("name, x\n", "Zoë,2.5\n", "utf-8"),
        ("", "name,x\nZoë,2.5\n", "utf-8"),
    ],
    ids=lambda value: repr(value[:20]),
)
@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "CSV.GZ"])
def test_csv_keeps_its_form(local_ws, tmp_path, monkeypatch, old, new, encoding, suffix):
    monkeypatch.setattr(text_styles, "BLOCK_BYTES", 64)
    pack, unpack = (gzip.compress, gzip.decompress) if suffix != "csv" else (bytes, bytes)
    (path := tmp_path / f"a.{suffix}").write_bytes(pack(old.encode(encoding)))
    append(local_ws, ZOE, path)
    assert unpack(path.read_bytes()) == (old + new).encode(encoding)


@pytest.mark.parametrize(
    ("old", "frame", "message"),
    [
        ("name\nRené\n".encode("windows-1252"), {"name": ["東"]}, "which has no '東'"),
        ("name\n".encode("utf-16-le"), {"name": ["a"]}, "not text in a known encoding"),
        (b"name;y\n", ZOE, r"begins with \['name', 'y'\]"),
        (b"name;x\nAnn;1,200\n", ZOE, "decimals or thousands"),
        (b"day\n31.01.2024\n", {"day": [date(2024, 2, 1)]}, "Set `date_format`"),
        (b"name\nAnn\n", {"name": ["Bo", None]}, "Set `null_value`"),
    ],
)
def test_csv_that_cannot_be_continued(local_ws, tmp_path, old, frame, message):
    (path := tmp_path / "a.csv").write_bytes(old)
    with pytest.raises(BoxError, match=message):
        append(local_ws, frame, path)
    assert (os.listdir(tmp_path), path.read_bytes()) == (["a.csv"], old)


def test_csv_options_in_an_append(local_ws, tmp_path):
    path = tmp_path / "a.csv"
    for old, frame, options, new in [
        ("x;name\n", ZOE, {"header": False}, "2.5;Zoë\n"),
        ("d\n31st\n", {"d": [date(2024, 2, 1)]}, {"date_format": "%dst"}, "01st\n"),
        ("Ann;1\n", ZOE, {"header": False}, "Zoë;2.5\n"),
        ("d\n31.01.2024\n", {"d": [date(2024, 2, 1)]}, {"date_format": "%d.%m.%Y"}, "01.02.2024\n"),
    ]:
        path.write_bytes(old.encode())
        append(local_ws, frame, path, **options)
        assert path.read_bytes().decode() == old + new


def test_imported_numbers_keep_their_spelling_and_take_the_files_comma(local_ws, tmp_path):
    (source := tmp_path / "in.csv").write_text("name,x\nAnn,1.10\nBo,\n")
    (path := tmp_path / "out.csv").write_text("name;x\nCy;0,5\n")
    local_ws.import_csv(source).export_to_csv(path, save_mode="append").compute()
    assert path.read_text() == "name;x\nCy;0,5\nAnn;1,10\nBo;\n"


def test_json_lines_keep_their_form(local_ws, tmp_path):
    (path := tmp_path / "a.json").write_bytes('\ufeff{"name":"Ann"}\r\n'.encode("utf-16-le"))
    append(local_ws, ZOE, path, "json")
    assert path.read_bytes().decode("utf-16") == '{"name":"Ann"}\r\n{"name":"Zoë","x":2.5}\r\n'
    for other in ' [{"a": 1}]', '{\n "a": 1\n}\n', "name,x\n":
        path.write_text(other)
        with pytest.raises(BoxError, match="cannot be appended to"):
            append(local_ws, ZOE, path, "json")


@pytest.mark.parametrize("format", ["parquet", "arrow", "orc", "avro", "delta"])
def test_typed_tables_keep_their_types(partitioned_ws, tmp_path, format):
    def add(frame):
        options = {} if format == "delta" else {"as_folder": True}
        append(partitioned_ws, frame, tmp_path / "t", format, **options)

    add({"n": [1], "x": [0.5], "m": [Decimal("0.25")]})
    add({"x": [2, 3], "m": [1, 2], "n": [2.0, 3.0]})
    for misfit in {"n": [2, 2.5]}, {"x": [2, 2**53 + 1]}, {"m": [0.5, 0.125]}:
        with pytest.raises(BoxError, match="cannot hold exactly"):
            add(pl.DataFrame({"n": [9, 9], "x": [9, 9], "m": [9, 9]} | misfit, strict=False))
    with pytest.raises(BoxError, match="has the columns"):
        add({"n": [1]})
    back = getattr(partitioned_ws, f"import_{format}")(tmp_path / "t").to_polars().sort("n")
    assert repr(back.select("n", "x").rows()) == "[(1, 0.5), (2, 2.0), (3, 3.0)]"
    assert back["m"].to_list() == [Decimal("0.25"), 1, 2]


def test_parts_of_a_folder_are_alike(partitioned_ws, tmp_path):
    (tmp_path / "part-00007.csv").write_bytes("x;name\r\n1;René\r\n".encode("windows-1252"))
    append(partitioned_ws, pl.concat([ZOE] * 2), tmp_path, as_folder=True)
    assert sorted(os.listdir(tmp_path)) == [f"part-0000{n}.csv" for n in (7, 8, 9)]
    assert (tmp_path / "part-00009.csv").read_bytes() == "x;name\r\n2.5;Zoë\r\n".encode("cp1252")
    with pytest.raises(BoxError, match="another format"):
        append(partitioned_ws, ZOE, tmp_path, "parquet", as_folder=True)


@pytest.mark.parametrize(
    "values",
    [
        [1, None, 3],
        [None, 0.5, None],
        ["a", None, "", "b", None],
        [None, "a"],
        [" a", "b ", " c"],
        [date(2024, 1, 31), None],
        [True, None],
    ],
    ids=repr,
)
@pytest.mark.parametrize("quote_all", [False, True])
def test_one_column_survives_csv(partitioned_ws, tmp_path, values, quote_all):
    frame = pl.DataFrame({"value": values})
    table = partitioned_ws.import_dataframe(frame)
    for name in "first.csv", "second.csv":
        table.export_to_csv(tmp_path / name, quote_all=quote_all).compute()
        table = partitioned_ws.import_csv(tmp_path / name)
        assert_frame_equal(table.to_polars(), frame)


@pytest.mark.parametrize("format", ["orc", "avro", "delta"])
def test_a_time_of_day_keeps_its_fraction(local_ws, tmp_path, format):
    table = local_ws.import_dataframe(pl.DataFrame({"t": [time(9, 0, 0, 125000)]}))
    getattr(table, f"export_to_{format}")(tmp_path / "t").compute()
    assert (
        getattr(local_ws, f"import_{format}")(tmp_path / "t").to_polars().item() == "09:00:00.125"
    )


def test_rows_are_not_appended_below_the_notes_of_a_table(local_ws, tmp_path):
    (path := tmp_path / "a.csv").write_text(old := "name,x\nAnn,1\nBo,2\n\nSource: a survey\n")
    with pytest.raises(BoxError, match="notes below its table"):
        append(local_ws, ZOE, path)
    assert path.read_text() == old
