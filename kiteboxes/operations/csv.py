"""Reading CSV files, one task per file."""

from collections.abc import Sequence

import polars as pl

from kiteboxes.kernels.files import SourceFile
from kiteboxes.operations.imports import Parsed
from kiteboxes.operations.tasks import Tasks


def read_csv(tasks: Tasks, files: Sequence[SourceFile], infer: bool) -> Parsed:
    return Parsed([tasks.add(_read, file, infer) for file in files])


def _read(file: SourceFile, infer: bool) -> pl.DataFrame:
    with file.open() as content:
        return pl.read_csv(content, infer_schema_length=None if infer else 0, null_values="\\N")
