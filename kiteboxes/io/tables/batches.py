"""A table that one task reads piece by piece, so that it never holds all of it and can stop."""

import contextlib
import contextvars
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from kiteboxes.kernels.columns import parts
from kiteboxes.runtime.stopping import raise_if_stopped

BATCH_CELLS = 4_000_000


@dataclass(frozen=True)
class Batches:
    partitions: Iterable[pl.DataFrame]
    """It must allow iterating more than once."""
    source_schema: pl.Schema
    changes: Sequence[Callable[[pl.DataFrame], pl.DataFrame]] = ()

    @property
    def schema(self) -> pl.Schema:
        return self._changed(pl.DataFrame(schema=self.source_schema)).schema

    def map(self, change: Callable[[pl.DataFrame], pl.DataFrame]) -> "Batches":
        return replace(self, changes=[*self.changes, change])

    def __iter__(self) -> Iterator[pl.DataFrame]:
        """Gives at least one batch. Whichever thread takes them notices the caller's Stop."""
        context, partitions = contextvars.copy_context(), iter(self.partitions)

        def batches() -> Iterator[pl.DataFrame]:
            rows, is_empty = max(1, BATCH_CELLS // len(self.source_schema)), True
            for partition in partitions:
                for batch in partition.iter_slices(rows):
                    context.run(raise_if_stopped)
                    is_empty = False
                    yield self._changed(batch)
            if is_empty:
                yield pl.DataFrame(schema=self.schema)

        return batches()

    @contextlib.contextmanager
    def as_arrow(self, after_last: Callable[[], None] | None = None) -> Iterator[Any]:
        """Yields a stream for a library to read. An error in it is raised as it was."""
        import pyarrow

        frames, errors = iter(self), []

        def batches() -> Iterator[Any]:
            try:
                for frame in frames:
                    yield from to_arrow(frame.rechunk()).to_batches()
                if after_last:
                    after_last()
            except Exception as error:
                errors.append(error)
                raise

        schema = to_arrow(pl.DataFrame(schema=self.schema)).schema
        try:
            yield pyarrow.RecordBatchReader.from_batches(schema, batches())
        finally:
            if errors:
                raise errors[0] from None

    def _changed(self, frame: pl.DataFrame) -> pl.DataFrame:
        frame = parts.typed(frame, self.source_schema)
        for change in self.changes:
            frame = change(frame)
        return frame


def to_arrow(frame: pl.DataFrame) -> Any:
    """The frame as an Arrow table, in the layouts that every Arrow library knows."""
    return frame.to_arrow(compat_level=pl.CompatLevel.oldest())
