"""Reading Parquet files, one task per file."""

from collections.abc import Sequence

import polars as pl

from kiteboxes.kernels.files import SourceFile
from kiteboxes.operations.imports import Parsed
from kiteboxes.operations.tasks import Tasks


def read_parquet(tasks: Tasks, files: Sequence[SourceFile]) -> Parsed:
    return Parsed([tasks.add(_read, file) for file in files])


def _read(file: SourceFile) -> pl.DataFrame:
    with file.open() as content:
        return pl.read_parquet(content)
