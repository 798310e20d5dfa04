"""Tables in and out, beside the plain Polars call for the same file."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import data
from benchmarks.comparison import Bench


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


def csv_ids(bench: Bench) -> None:
    "Import CSV, two columns of ten-digit ids"
    path = _edges(bench, "ids.csv", lambda frame, path: frame[:, :2].write_csv(path))
    _importing(bench, "import_csv", path, pl.read_csv)


def csv_edges(bench: Bench) -> None:
    "Import CSV, ids with a weight and a label"
    _importing(bench, "import_csv", _edges(bench, "csv", pl.DataFrame.write_csv), pl.read_csv)


def csv_mixed(bench: Bench) -> None:
    "Import CSV, twelve mixed columns"
    rows = bench.edges
    path = data.cached(f"mixed-{rows}.csv", lambda path: _mixed(rows).write_csv(path))
    _importing(bench, "import_csv", path, pl.read_csv)


def parquet_in(bench: Bench) -> None:
    "Import Parquet"
    _importing(bench, "import_parquet", data.edge_table("rmat", bench.edges), pl.read_parquet)


def arrow_in(bench: Bench) -> None:
    "Import Arrow"
    path = _edges(bench, "arrow", lambda frame, path: frame.write_ipc(path, compression="lz4"))
    _importing(bench, "import_arrow", path, pl.read_ipc)


def json_in(bench: Bench) -> None:
    "Import JSON, with types from all lines"
    path = _edges(bench, "jsonl", pl.DataFrame.write_ndjson)
    _importing(bench, "import_json", path, lambda p: pl.read_ndjson(p, infer_schema_length=None))


def avro_in(bench: Bench) -> None:
    "Import Avro"
    path = _edges(bench, "avro", lambda frame, path: frame.rechunk().write_avro(path, name="row"))
    _importing(bench, "import_avro", path, pl.read_avro)


def orc_in(bench: Bench) -> None:
    "Import ORC"
    from pyarrow import orc

    path = _edges(bench, "orc", _write_orc)
    _importing(bench, "import_orc", path, lambda path: pl.DataFrame(orc.read_table(path)))


def csv_out(bench: Bench) -> None:
    "Export to CSV"
    _exporting(bench, "export_to_csv", pl.DataFrame.write_csv)


def json_out(bench: Bench) -> None:
    "Export to JSON"
    _exporting(bench, "export_to_json", pl.DataFrame.write_ndjson)


def parquet_out(bench: Bench) -> None:
    "Export to Parquet"
    _exporting(bench, "export_to_parquet", pl.DataFrame.write_parquet)


def arrow_out(bench: Bench) -> None:
    "Export to Arrow"
    _exporting(bench, "export_to_arrow", pl.DataFrame.write_ipc)


def avro_out(bench: Bench) -> None:
    "Export to Avro"
    _exporting(bench, "export_to_avro", lambda frame, path: frame.rechunk().write_avro(path))


def orc_out(bench: Bench) -> None:
    "Export to ORC"
    _exporting(bench, "export_to_orc", _write_orc)


def _write_orc(frame: pl.DataFrame, path: Path) -> None:
    from pyarrow import orc

    orc.write_table(frame.to_arrow(compat_level=pl.CompatLevel.oldest()), path, compression="zstd")


def excel_in(bench: Bench) -> None:
    "Import Excel, with types from all rows, 1/10 size"
    bench.edges //= 10
    path = _edges(bench, "xlsx", pl.DataFrame.write_excel)
    _importing(bench, "import_excel", path, lambda p: pl.read_excel(p, infer_schema_length=None))


def excel_out(bench: Bench) -> None:
    "Export to Excel, 1/10 size"
    bench.edges //= 10
    _exporting(bench, "export_to_excel", pl.DataFrame.write_excel)


def pandas_in(bench: Bench) -> None:
    "Import a pandas frame"
    frame = bench.frame().to_pandas()
    table = bench.ours(lambda: bench.ws.import_dataframe(frame).compute())
    assert table.to_polars().equals(bench.peer("Polars", lambda: pl.from_pandas(frame.copy())))


def dask_in(bench: Bench) -> None:
    "Import a Dask frame"
    import dask.dataframe

    frame = dask.dataframe.read_parquet(data.edge_table("rmat", bench.edges))
    table = bench.ours(lambda: bench.ws.import_dataframe(frame).compute())
    assert table.to_polars().equals(bench.peer("Polars", lambda: pl.from_pandas(frame.compute())))


def pandas_out(bench: Bench) -> None:
    "Give a table to pandas"
    frame = (table := bench.table()).to_polars()
    ours = bench.ours(table.to_pandas)
    theirs = bench.peer("Polars", lambda: frame.to_pandas(use_pyarrow_extension_array=True))
    assert ours.shape == theirs.shape


def arrow_table_out(bench: Bench) -> None:
    "Give a table to Arrow"
    frame = (table := bench.table()).to_polars()
    assert bench.ours(table.to_arrow).equals(bench.peer("Polars", frame.to_arrow))


def delta(bench: Bench) -> None:
    "Export to Delta and import it"
    table, frame = bench.table(), bench.frame()
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = f"{folder}/ours", f"{folder}/theirs"
        export = table.export_to_delta(ours)
        bench.ours(lambda: (export.compute(), bench.ws.import_delta(ours).compute()))
        bench.peer("Polars", lambda: (frame.write_delta(theirs), pl.read_delta(theirs)))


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

        bench.ours(lambda: (export.compute(), bench.ws.import_database(ours, "edges").compute()))
        bench.peer("Polars", with_polars)


CASES = [
    *(csv_ids, csv_edges, csv_mixed, parquet_in, arrow_in, json_in, avro_in, orc_in),
    *(csv_out, json_out, parquet_out, arrow_out, avro_out, orc_out, excel_in, excel_out),
    *(pandas_in, dask_in, pandas_out, arrow_table_out, delta, sqlite),
]
