"""Handing the user a file through the channel of the kernel, with no route on the server."""

import shutil
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path

import traitlets

from kiteboxes.engine import Engine, Job
from kiteboxes.errors import Cancelled, KiteboxesError, describe
from kiteboxes.io.tables import writers
from kiteboxes.io.tables.batches import Batches
from kiteboxes.state import Table
from kiteboxes.widgets.building_blocks import Drawn

MOST_BYTES = 100_000_000
MOST_VALUES = 10_000_000
"""Rows times columns. A larger table is refused before it is fetched."""
PIECE_BYTES = 2 << 20

Prepare = Callable[[Path, Job], Path]
"""Returns the file or folder to send. It gets an empty folder, which is removed afterwards."""


class Download(Drawn):
    """A button that calls `prepare` on a thread each time. A folder is sent as a ZIP file."""

    module = "download"

    label = traitlets.Unicode().tag(sync=True)

    def __init__(self, prepare: Prepare, label: str = "Download") -> None:
        super().__init__(label=label)
        self._prepare = prepare
        self._download_job = Job()

    def on_download(self, request: str) -> None:
        """`request` comes back with the answer, since several pages may show this widget."""
        self.on_cancel_download()
        job = self._download_job = Job()
        threading.Thread(target=self._deliver, args=[request, job], daemon=True).start()

    def on_cancel_download(self) -> None:
        self._download_job.cancel()

    def close(self) -> None:
        self.on_cancel_download()
        super().close()

    def _deliver(self, request: str, job: Job) -> None:
        try:
            with tempfile.TemporaryDirectory() as drafts, tempfile.TemporaryDirectory() as archives:
                path = self._prepare(Path(drafts), job)
                _require_small(path)
                if path.is_dir():
                    path = Path(shutil.make_archive(str(Path(archives, path.name)), "zip", path))
                with path.open("rb") as file:
                    while piece := file.read(PIECE_BYTES):
                        job.raise_if_cancelled()
                        self.send({"type": "piece", "request": request}, [piece])
            self.send({"type": "downloaded", "request": request, "name": path.name})
        except Exception as error:
            problem = "Stopped." if isinstance(error, Cancelled) else describe(error)
            self.send({"type": "not downloaded", "request": request, "problem": problem})


def write_csv(table: Table, path: Path, engine: Engine, job: Job) -> Path:
    """Writes a table for downloading, so that a spreadsheet takes none of its text for formulas."""
    if not table.columns:
        raise KiteboxesError("The table has no columns, so there is nothing to download.")
    values = engine.count(table.rows, job) * len(table.columns)
    if values > MOST_VALUES:
        raise _too_large(f"{MOST_VALUES:,} values", f"{values:,}")
    frame = engine.frame(table, job)
    writer = writers.Csv(
        delimiter=",",
        quote='"',
        quote_all=False,
        header=True,
        null_value="",
        date_format="",
        timestamp_format="",
        for_spreadsheet=True,
    )
    writer.write(path, Batches([frame], frame.schema))
    return path


def _require_small(path: Path) -> None:
    size = sum(file.stat().st_size for file in (path.rglob("*") if path.is_dir() else [path]))
    if size > MOST_BYTES:
        raise _too_large(f"{MOST_BYTES / 1e6:,.0f} MB", f"{size / 1e6:,.1f} MB")


def _too_large(limit: str, size: str) -> KiteboxesError:
    return KiteboxesError(
        f"A download can have at most {limit}, and this has {size}. "
        "Filter it first, or write it with an export box."
    )
