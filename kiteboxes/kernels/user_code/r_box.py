"""Running the code of an R box in `Rscript`, and taking typed columns from it."""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.user_code.python_box import as_figure, as_positions
from kiteboxes.kernels.user_code.r_vectors import Reader, Writer

Frames = Mapping[str, tuple[pl.DataFrame, int]]
Outputs = Mapping[str, Mapping[str, pl.DataType]]

_HERE = Path(__file__).parent
_ENDS = ("src", "dst")
# Our functions get an environment of their own, where the user's variables cannot hide R's.
_START = (
    "local({ paths <- commandArgs(TRUE); for (path in paths[-1]) sys.source(path, environment());"
    " main(paths[1]) }, new.env(parent = baseenv()))"
)


def run_r(
    code: str, frames: Frames, outputs: Outputs, *, page: str | None, seed: int
) -> dict[str, Any]:
    """Returns each output as `<variable>.<name>`, and each frame's length."""
    program = _rscript()
    with tempfile.TemporaryDirectory(prefix="kiteboxes-r-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        with (folder / "request").open("wb") as file:
            writer = Writer(file)
            with _about("The code"):
                writer.texts([code])
            writer.texts([page or ""])
            writer.array([seed % (2**31 - 1)], "i4")
            _write_frames(writer, frames)
            writer.texts(list(outputs))
            for schema in outputs.values():
                writer.texts(list(schema))
                for dtype in schema.values():
                    writer.texts(["list" if dtype in (pl.List, pl.Array) else "value"])
        with _finished(program, folder), (folder / "reply").open("rb") as reply:
            reader = Reader(reply, writer.originals)
            if page:
                return {"page": reader.texts() if page == "html" else _figure(folder)}
            results = _read_outputs(reader, outputs)
    if "vs" in outputs and "vs" not in frames:
        for end in (f"es.{end}" for end in _ENDS):
            results[end] = as_positions(results[end].alias(end), results["vs"], first=1)
    return results


def _rscript() -> str:
    home = os.environ.get("R_HOME")
    program = home and shutil.which("Rscript", path=os.path.join(home, "bin"))
    if program := program or shutil.which("Rscript"):
        return program
    raise KiteboxesError(
        "This needs R, and there is no `Rscript` on the PATH or in R_HOME. Install R 4 from "
        "r-project.org, or on Debian the package r-base-core. On a cluster, the workers need it."
    )


def _write_frames(writer: Writer, frames: Frames) -> None:
    writer.texts(list(frames))
    for variable, (frame, height) in frames.items():
        writer.array([height], "i4")
        with _about(f"A name in {variable}"):
            writer.texts(frame.columns)
        for column in frame:
            is_end = variable.rpartition(".")[2] == "es" and column.name in _ENDS
            with _about(f"{variable}.{column.name} cannot go to R"):
                writer.vector(column.cast(pl.Int32) + 1 if is_end else column)


def _read_outputs(reader: Reader, outputs: Outputs) -> dict[str, Any]:
    results: dict[str, Any] = {}
    for variable, schema in outputs.items():
        results[variable] = int(reader.array("i4")[0])
        for name, dtype in schema.items():
            with _about(f"{variable}.{name} does not fit {dtype}"):
                results[f"{variable}.{name}"] = reader.vector(dtype)
    return results


@contextlib.contextmanager
def _about(subject: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, pl.exceptions.PolarsError) as error:
        cause = str(error).partition("\n")[0]
        raise KiteboxesError(f"{subject}: {cause}") from None


@contextlib.contextmanager
def _finished(program: str, folder: Path) -> Iterator[None]:
    """Runs R to its end. Afterwards, or if this process dies, the supervisor cleans up."""
    scripts = [_HERE / "r_vectors.R", _HERE / "r_box.R"]
    supervisor: list[str | Path] = [sys.executable, "-P", _HERE / "supervisor.py", folder]
    with subprocess.Popen(
        [*supervisor, program, "-e", _START, folder, *scripts],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(folder), "TZ": "UTC"},
        start_new_session=True,
    ) as process:
        assert process.stdout
        code = process.stdout.readline().decode().strip() or "unknown"
        if (folder / "error").exists():
            raise KiteboxesError((folder / "error").read_text("utf-8", "replace").strip())
        if not (folder / "reply").exists():
            raise KiteboxesError(
                f"R ended before the code did (exit code {code}). The code may have called quit(), "
                "or R may have crashed or run out of memory."
            )
        yield


def _figure(folder: Path) -> pl.Series:
    if not (path := folder / "figure.png").exists():
        raise KiteboxesError("The code drew no plot.")
    return pl.Series([as_figure(path.read_bytes())])
