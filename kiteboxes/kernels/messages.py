"""Values on their way to another process. Columns of numbers are not copied into the pickle."""

import io
import itertools
import pickle
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import polars as pl

Buffer = list[memoryview]
"""Pieces that arrive as one block of memory."""

PIECE_BYTES = 1 << 22
_SENT_AS_ARRAYS: dict[Any, str] = {pl.Float64: "f8", pl.Int64: "i8", pl.UInt32: "u4"}


def packed(value: object) -> list[Buffer]:
    """Whatever can fail does so here, before half a message is on its way."""
    buffers: list[Buffer] = []
    chunks_of: dict[int, list[memoryview]] = {}

    class Pickler(pickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            if type(value) is pl.DataFrame and value.width:
                return pl.DataFrame, (value.to_dict(),)
            if type(value) is not pl.Series or value.has_nulls():
                return NotImplemented
            if not (dtype := _SENT_AS_ARRAYS.get(value.dtype.base_type())):
                return NotImplemented
            stand_in = pickle.PickleBuffer(b"")
            chunks_of[id(stand_in)] = [
                chunk.to_numpy().view("u1").data for chunk in value.get_chunks()
            ]
            return _column, (value.name, dtype, stand_in)

    def set_apart(buffer: pickle.PickleBuffer) -> None:
        buffers.append(chunks_of.pop(id(buffer), [buffer.raw()]))

    Pickler(rest := io.BytesIO(), 5, buffer_callback=set_apart).dump(value)
    return [
        [view[i : i + PIECE_BYTES] for view in views for i in range(0, len(view), PIECE_BYTES)]
        for views in [[rest.getbuffer()], *buffers]
    ]


def _column(name: str, dtype: str, buffer: memoryview) -> pl.Series:
    return pl.Series(name, np.frombuffer(buffer, dtype))


class Channel:
    """Binary files that lead to the other process. Each keeps one core busy with copying."""

    def __init__(self, readers: Sequence[Any], writers: Sequence[Any]) -> None:
        self._readers, self._writers = readers, writers

    def send(self, message: list[Buffer]) -> None:
        pickle.dump([list(map(len, buffer)) for buffer in message], self._writers[0])
        self._writers[0].flush()
        _dealt(_write, self._writers, list(itertools.chain(*message)))

    def receive(self) -> Any:
        """Raises EOFError if the other process has gone."""
        buffers, pieces = [], []
        for sizes in pickle.load(self._readers[0]):
            buffers.append(buffer := np.empty(sum(sizes), np.uint8).data)
            bounds = itertools.pairwise(itertools.accumulate(sizes, initial=0))
            pieces += [buffer[start:stop] for start, stop in bounds]
        _dealt(_read, self._readers, pieces)
        return pickle.loads(buffers[0], buffers=buffers[1:])


def _dealt(move: Callable[[Any, Buffer], None], files: Sequence[Any], pieces: Buffer) -> None:
    if sum(map(len, pieces)) <= PIECE_BYTES:
        return move(files[0], pieces)
    with ThreadPoolExecutor(len(files)) as pool:
        list(pool.map(move, files, [pieces[i :: len(files)] for i in range(len(files))]))


def _write(file: io.BufferedWriter, pieces: Buffer) -> None:
    file.writelines(pieces)
    file.flush()


def _read(file: io.BufferedReader, pieces: Buffer) -> None:
    if any(file.readinto(piece) < len(piece) for piece in pieces):
        raise EOFError
