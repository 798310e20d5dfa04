"""Values on their way through a pipe. Columns of numbers are not copied into the pickle."""

import io
import pickle
from typing import IO, Any

import numpy as np
import polars as pl

_SENT_AS_ARRAYS = (pl.Float64, pl.Int64, pl.UInt32)


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if type(value) is pl.DataFrame and value.width:
            return pl.DataFrame, (value.to_dict(),)
        if type(value) is pl.Series and value.dtype in _SENT_AS_ARRAYS and not value.has_nulls():
            return pl.Series, (value.name, value.to_numpy())
        return NotImplemented


def packed(value: object) -> list[bytes | memoryview]:
    """The pieces to write. Whatever can fail does so here, before the pipe has half a message."""
    buffers: list[pickle.PickleBuffer] = []
    _Pickler(rest := io.BytesIO(), 5, buffer_callback=buffers.append).dump(value)
    pieces = [rest.getbuffer(), *(buffer.raw() for buffer in buffers)]
    return [pickle.dumps(list(map(len, pieces))), *pieces]


def receive(pipe: Any) -> Any:
    rest, *buffers = (_read(pipe, size) for size in pickle.load(pipe))
    return pickle.loads(rest, buffers=buffers)


def send(pipe: IO[bytes], pieces: list[bytes | memoryview]) -> None:
    pipe.writelines(pieces)
    pipe.flush()


def _read(pipe: io.BufferedReader, size: int) -> memoryview:
    if pipe.readinto(buffer := np.empty(size, np.uint8).data) < size:
        raise EOFError
    return buffer
