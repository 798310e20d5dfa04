"""Tables in and out, beside the plain Polars call for the same file."""

import contextlib
import os
import sqlite3
import tempfile
from collections.abc import Callable
from pathlib import Path

import dask.dataframe
import numpy as np
import polars as pl
from polars.testing import assert_frame_equal
from pyarrow import orc

from benchmarks import data
from benchmarks.comparison import Bench, Cases

CASES = Cases()
case = CASES.case


def _mixed(rows: int) -> pl.DataFrame:
    """Twelve columns as a business keeps them, with codes, gaps, quotes and dates."""
    random = np.random.default_rng(0)

    def integers(below: int) -> pl.Series:
        return pl.Series(random.integers(0, below, rows))

    return pl.select(
        id=integers(10**10),
        quantity=integers(100),
        age=pl.when(integers(10) > 0).then(integers(90)),
        price=integers(10**6) / 100,
        score=pl.Series(random.random(rows)),
        zip=integers(10**5).cast(pl.String).str.zfill(5),
        name="Name " + integers(10**6).cast(pl.String),
        address=integers(999).cast(pl.String) + " Long Street, Springfield",
        active=integers(2) == 1,
        day=(integers(9000) + 10_000).cast(pl.Date),
        time=((integers(10**9) + 10**9) * 10**6).cast(pl.Datetime("us")),
        remark=pl.when(integers(5) == 0).then(pl.lit("checked")),
    )


def _importing(bench: Bench, box: str, path: Path, read: Callable[[Path], pl.DataFrame]) -> None:
    table = bench.ours(lambda: getattr(bench.ws, box)(path).compute())
    frame = bench.peer("Polars", lambda: read(path))
    assert table.to_polars(columns=frame.columns[:1]).equals(frame[:, :1])


def _edges(bench: Bench, suffix: str, write: Callable[[pl.DataFrame, Path], object]) -> Path:
    return data.cached(f"edges-{bench.edges}.{suffix}", lambda path: write(bench.frame(), path))


def _exporting(bench: Bench, box: str, write: Callable[[pl.DataFrame, Path], object]) -> None:
    table = bench.table()
    frame = table.to_polars()

    def to_the_disk(path: Path) -> None:
        write(frame, path)
        [written] = path.parent.glob(f"{path.name}*")  # A spreadsheet gets an extension.
        with open(written, "rb+") as file:
            os.fsync(file.fileno())

    with tempfile.TemporaryDirectory() as folder:
        bench.ours(lambda: getattr(table, box)(Path(folder, "ours")).compute())
        bench.peer("Polars", lambda: to_the_disk(Path(folder, "theirs")))


@case(2)
def csv_ids(bench: Bench) -> None:
    "Import CSV, two columns of ten-digit ids"
    path = _edges(bench, "ids.csv", lambda frame, path: frame[:, :2].write_csv(path))
    _importing(bench, "import_csv", path, pl.read_csv)


@case(4)
def csv_edges(bench: Bench) -> None:
    "Import CSV, ids with a weight and a label"
    _importing(bench, "import_csv", _edges(bench, "csv", pl.DataFrame.write_csv), pl.read_csv)


@case(10)
def csv_mixed(bench: Bench) -> None:
    "Import CSV, twelve mixed columns"
    rows = bench.edges
    path = data.cached(f"mixed-{rows}.csv", lambda path: _mixed(rows).write_csv(path))
    _importing(bench, "import_csv", path, lambda path: pl.read_csv(path, try_parse_dates=True))


@case(2)
def parquet_in(bench: Bench) -> None:
    "Import Parquet"
    _importing(bench, "import_parquet", data.edge_table("rmat", bench.edges), pl.read_parquet)


@case(2)
def arrow_in(bench: Bench) -> None:
    "Import Arrow"
    path = _edges(bench, "arrow", lambda frame, path: frame.write_ipc(path, compression="lz4"))
    _importing(bench, "import_arrow", path, pl.read_ipc)


@case(20)
def json_in(bench: Bench) -> None:
    "Import JSON"
    path = _edges(bench, "jsonl", pl.DataFrame.write_ndjson)
    _importing(bench, "import_json", path, pl.read_ndjson)


@case(5)
def avro_in(bench: Bench) -> None:
    "Import Avro"
    path = _edges(bench, "avro", lambda frame, path: frame.rechunk().write_avro(path, name="row"))
    _importing(bench, "import_avro", path, pl.read_avro)


@case(2)
def orc_in(bench: Bench) -> None:
    "Import ORC"
    path = _edges(bench, "orc", _write_orc)
    _importing(bench, "import_orc", path, lambda path: pl.DataFrame(orc.read_table(path)))


@case(4)
def csv_out(bench: Bench) -> None:
    "Export to CSV"
    _exporting(bench, "export_to_csv", pl.DataFrame.write_csv)


@case(4)
def json_out(bench: Bench) -> None:
    "Export to JSON"
    _exporting(bench, "export_to_json", pl.DataFrame.write_ndjson)


@case(4)
def parquet_out(bench: Bench) -> None:
    "Export to Parquet"
    _exporting(bench, "export_to_parquet", pl.DataFrame.write_parquet)


@case(2)
def arrow_out(bench: Bench) -> None:
    "Export to Arrow"
    _exporting(bench, "export_to_arrow", pl.DataFrame.write_ipc)


@case(4)
def avro_out(bench: Bench) -> None:
    "Export to Avro"
    _exporting(bench, "export_to_avro", lambda frame, path: frame.rechunk().write_avro(path))


@case(10)
def orc_out(bench: Bench) -> None:
    "Export to ORC"
    _exporting(bench, "export_to_orc", _write_orc)


def _write_orc(frame: pl.DataFrame, path: Path) -> None:
    orc.write_table(frame.to_arrow(compat_level=pl.CompatLevel.oldest()), path, compression="zstd")


@case(50)
def excel_in(bench: Bench) -> None:
    "Import Excel"
    path = _edges(bench, "xlsx", pl.DataFrame.write_excel)
    _importing(bench, "import_excel", path, pl.read_excel)


@case(400)
def excel_out(bench: Bench) -> None:
    "Export to Excel"
    _exporting(bench, "export_to_excel", pl.DataFrame.write_excel)


@case(2)
def pandas_in(bench: Bench) -> None:
    "Import a pandas frame"
    frame = bench.frame().to_pandas()
    table = bench.ours(lambda: bench.ws.import_dataframe(frame).compute())
    assert table.to_polars().equals(bench.peer("Polars", lambda: pl.from_pandas(frame)))


@case(2)
def dask_in(bench: Bench) -> None:
    "Import a Dask frame"
    frame = dask.dataframe.read_parquet(data.edge_table("rmat", bench.edges))
    table = bench.ours(lambda: bench.ws.import_dataframe(frame).compute())
    assert table.to_polars().equals(bench.peer("Polars", lambda: pl.from_pandas(frame.compute())))


@case(2)
def pandas_out(bench: Bench) -> None:
    "Give a table to pandas"
    frame = (table := bench.table()).to_polars()
    ours = bench.ours(table.to_pandas)
    theirs = bench.peer("Polars", lambda: frame.to_pandas(use_pyarrow_extension_array=True))
    assert ours.shape == theirs.shape


@case(2)
def arrow_table_out(bench: Bench) -> None:
    "Give a table to Arrow"
    frame = (table := bench.table()).to_polars()
    assert bench.ours(table.to_arrow).equals(bench.peer("Polars", frame.to_arrow))


@case(4)
def delta(bench: Bench) -> None:
    "Export to Delta and import it"
    table, frame = bench.table(), bench.frame()
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = f"{folder}/ours", f"{folder}/theirs"
        export = table.export_to_delta(ours)
        _, found = bench.ours(lambda: (export.compute(), bench.ws.import_delta(ours).compute()))
        _, read = bench.peer("Polars", lambda: (frame.write_delta(theirs), pl.read_delta(theirs)))
        assert_frame_equal(found.to_polars(), read, check_row_order=False)


@case(100)
def sqlite(bench: Bench) -> None:
    "Export to SQLite and import it"
    frame = bench.frame()
    table = bench.ws.import_dataframe(frame)
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = f"sqlite:///{folder}/ours.db", f"sqlite:///{folder}/theirs.db"
        export = table.export_to_database(ours, "edges")

        def with_polars() -> pl.DataFrame:
            frame.write_database("edges", theirs)
            return pl.scan_database("edges", theirs).collect()

        def with_sqlite3() -> pl.DataFrame:
            with contextlib.closing(sqlite3.connect(Path(folder, "plain.db"))) as database:
                database.execute("create table edges (src int, dst int, weight real, kind text)")
                database.executemany("insert into edges values (?, ?, ?, ?)", frame.iter_rows())
                database.commit()
                return pl.read_database("select * from edges", database)

        def with_boxes() -> pl.DataFrame:
            export.compute()
            return bench.ws.import_database(ours, "edges").to_polars()

        found = bench.ours(with_boxes)
        assert found.equals(bench.peer("sqlite3", with_sqlite3))
        bench.peer("Polars", with_polars)
