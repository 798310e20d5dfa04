"""Values on their way to another process. Columns of numbers are not copied into the pickle."""

import copyreg
import io
import itertools
import pickle
from typing import IO, Any

import cloudpickle
import numpy as np
import polars as pl

from kiteboxes.runtime.memory_limits import bytes_of, require_memory
from kiteboxes.runtime.stopping import raise_if_stopped

Buffer = list[memoryview]
"""Pieces that arrive as one block of memory."""

SERIALIZED_BYTES = 1 << 24
"""Columns that are not plain numbers are serialized in pieces, to check for Stop and memory."""
SERIALIZED_COPIES = 4
_SENT_AS_ARRAYS: dict[Any, str] = {pl.Float64: "f8", pl.Int64: "i8", pl.UInt32: "u4"}


def packed(value: object) -> list[Buffer]:
    """Pickles all of the value first, so that an error never leaves half a message sent."""
    buffers: list[Buffer] = []
    chunks_of: dict[int, list[memoryview]] = {}

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            if type(value) is pl.DataFrame and value.width:
                return _frame, (value.columns, value.get_columns())
            if type(value) is not pl.Series:
                return super().reducer_override(value)
            if not (dtype := _plain_dtype(value)):
                size = bytes_of(value)
                spare = SERIALIZED_COPIES * min(size, SERIALIZED_BYTES)
                require_memory(size + spare, f"Sending {len(value):,} values to another process")
                return _deserialized, (value.name, _serialized(value))
            stand_in = pickle.PickleBuffer(b"")
            chunks_of[id(stand_in)] = [
                chunk.to_numpy().view("u1").data for chunk in value.get_chunks()
            ]
            return _column, (value.name, dtype, stand_in)

    def set_apart(buffer: pickle.PickleBuffer) -> None:
        buffers.append(chunks_of.pop(id(buffer), [buffer.raw()]))

    Pickler(rest := io.BytesIO(), 5, buffer_callback=set_apart).dump(value)
    message = [[rest.getbuffer()], *buffers]
    buffers.clear()  # The class above lives on until the garbage collector runs.
    return message


def unpacked(buffers: list[memoryview]) -> Any:
    return pickle.loads(buffers[0], buffers=buffers[1:])


def pickle_numbers_as_arrays() -> None:
    """For Dask's workers, which send and spill NumPy's arrays without copying them.

    Polars' own pickles are copied several times at each end.
    """
    copyreg.pickle(pl.Series, _reduce_column)
    copyreg.pickle(pl.DataFrame, _reduce_frame)


def _plain_dtype(column: pl.Series) -> str | None:
    return None if column.has_nulls() else _SENT_AS_ARRAYS.get(column.dtype.base_type())


def _reduce_column(column: pl.Series) -> Any:
    if _plain_dtype(column):
        return _column_of_array, (column.name, column.to_numpy())
    return column.__reduce_ex__(2)


def _reduce_frame(frame: pl.DataFrame) -> Any:
    if any(map(_plain_dtype, frame)):
        return _frame, (frame.columns, frame.get_columns())
    return frame.__reduce_ex__(2)


def _column_of_array(name: str, array: np.ndarray[Any, Any]) -> pl.Series:
    """Dask cuts arrays out of one message at any byte, and Polars needs them aligned."""
    return pl.Series(name, np.require(array, requirements="A"))


def _frame(names: list[str], columns: list[pl.Series]) -> pl.DataFrame:
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def _column(name: str, dtype: str, buffer: memoryview) -> pl.Series:
    return pl.Series(name, np.frombuffer(buffer, dtype))


def _serialized(column: pl.Series) -> list[pickle.PickleBuffer]:
    raise_if_stopped()
    if (size := bytes_of(column)) > SERIALIZED_BYTES and (half := len(column) // 2):
        return _serialized(column.slice(0, half)) + _serialized(column.slice(half))
    require_memory(SERIALIZED_COPIES * size, "Sending a value to another process")
    return [pickle.PickleBuffer(column.to_frame("piece").serialize())]


def _deserialized(name: str, buffers: list[memoryview]) -> pl.Series:
    pieces: list[pl.Series] = []
    for done, buffer in enumerate(buffers):
        raise_if_stopped()
        require_memory(sum(map(len, buffers[done:])) + 2 * len(buffer), "Taking in a column")
        pieces.append(pl.DataFrame.deserialize(io.BytesIO(buffer)).to_series())
    return pl.concat(pieces).alias(name)


def send(pipe: IO[bytes], message: list[Buffer]) -> None:
    pickle.dump([sum(map(len, buffer)) for buffer in message], pipe)
    pipe.writelines(itertools.chain(*message))
    pipe.flush()


def receive(pipe: Any, what: str = "") -> list[memoryview]:
    """Raises EOFError if the other process has gone.

    Given `what`, it refuses a message that would not fit in memory, and calls it so in the error.
    The pipe cannot be used after that.
    """
    sizes = pickle.load(pipe)
    if what:
        require_memory(sum(sizes), what)
    buffers = [np.empty(size, np.uint8).data for size in sizes]
    if any(pipe.readinto(buffer) < len(buffer) for buffer in buffers):
        raise EOFError
    return buffers
