"""Columns and arrays in memory-mapped scratch files, for data that is larger than the memory.

A mapped column is an ordinary Series, whose pages the system reads when they are used and drops
when it needs the room. The files have no names, so they go away with the last column that uses
them, also if the process is killed.
"""

import contextlib
import errno
import functools
import io
import itertools
import mmap
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.runtime.compiled import Array
from kiteboxes.runtime.memory_limits import Cache, amount, bytes_of, free_memory, release_for
from kiteboxes.runtime.stopping import raise_if_stopped

T = TypeVar("T")

DISK_RESERVE = 256 << 20
"""Scratch files leave this much of the disk free, so that the notebook can still be saved."""
WRITTEN_AT_ONCE = 64 << 20
ALIGNMENT = 64
_PLAIN = (pl.Int64, pl.Int32, pl.UInt64, pl.UInt32, pl.Float64, pl.Float32)

caches: weakref.WeakSet[Cache] = weakref.WeakSet()
"""They hold mapped data only for speed, so they are emptied before a full disk is reported."""

_mappings: dict[int, int] = {}
"""The first address of each live mapping, and the address after its last."""
_active: ContextVar["Scratch | None"] = ContextVar("scratch", default=None)


@dataclass(frozen=True)
class Scratch:
    folder: Path
    largest_array: int
    """The bytes of the largest array that a kernel should keep in memory."""

    def mapped(self, value: T) -> T:
        """The value with its columns and arrays in one new file, unless they are in one already.

        They may be in frames, lists, tuples and dicts. Anything else stays as it is.
        """
        blocks: list[Array] = []

        def deferred(leaf: Any) -> Callable[[Iterator[Array]], Any]:
            own, rebuild = _as_blocks(leaf)
            blocks.extend(own)
            return lambda views: rebuild([next(views) for _ in own])

        rebuilds = iter([deferred(leaf) for leaf in _leaves(value)])
        if not any(block.size for block in blocks):
            return value
        views = iter(self._write(blocks))
        rebuilt: T = _with_leaves(value, lambda _: next(rebuilds)(views))
        return rebuilt

    def joined(self, pieces: Iterator[Sequence[Array]], sizes: Sequence[int]) -> list[Array]:
        """Arrays of so many bytes, from consecutive pieces of them all, which need not be kept."""
        starts = _starts(sizes)
        with self._file(starts[-1]) as file:
            ends = starts[:-1]
            for piece in pieces:
                ends = [_put(file, end, each) for end, each in zip(ends, piece, strict=True)]
                del piece  # The next one needs its memory.
            whole = _map(file)
        return [whole[start : start + size] for start, size in zip(starts, sizes, strict=False)]

    def leaving(self, size: int) -> "Scratch":
        """The same space, for a kernel whose arrays must leave so much memory to later steps."""
        free = free_memory()
        return replace(self, largest_array=min(self.largest_array, max(free - size, free // 16)))

    def room_for(self, size: int) -> int:
        """How many of an index's bytes may be in memory at once. Half is left for other work."""
        release_for(2 * min(size, self.largest_array))
        return min(self.largest_array, free_memory() // 2)

    def free_bytes(self) -> int:
        existing = next(path for path in (self.folder, *self.folder.parents) if path.exists())
        return max(0, shutil.disk_usage(existing).free - DISK_RESERVE)

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        """Makes it what `active` returns on this thread."""
        outer = _active.set(self)
        try:
            yield
        finally:
            _active.reset(outer)

    def _write(self, blocks: Sequence[Array]) -> list[Array]:
        return self.joined(iter([blocks]), [block.nbytes for block in blocks])

    @contextlib.contextmanager
    def _file(self, size: int) -> Iterator[IO[bytes]]:
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            while (lack := size - self.free_bytes()) > 0:
                if not any(cache.release(lack) for cache in list(caches)):
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            with tempfile.TemporaryFile(buffering=0, dir=self.folder) as file:
                file.truncate(size)
                yield file
        except OSError as error:
            remedy = "Make room there, or set KITEBOXES_CACHE to a folder on another disk."
            if "Memory mapping" in str(error):
                remedy = "`ulimit -v` counts mapped files too. Use `ulimit -d` instead."
            raise KiteboxesError(
                f"The data is larger than the memory, and {amount(size)} more of it could not be "
                f"kept in {self.folder}: {error.strerror or error}. {remedy}"
            ) from None


def active() -> Scratch | None:
    """The scratch space of the running task, if it works on data that may outgrow the memory."""
    return _active.get()


def set_aside(value: T) -> T:
    """The value, in a scratch file if the running task has that space. For one of many pieces."""
    return space.mapped(value) if (space := active()) else value


def resident_bytes(value: object) -> int:
    """The bytes of a value's columns and arrays that are not in scratch files."""
    return sum(bytes_of(leaf) for each in _leaves(value) for leaf in _resident(each))


def mapped_bytes(value: object) -> int:
    return sum(map(bytes_of, _leaves(value))) - resident_bytes(value)


def _leaves(value: object) -> list[Any]:
    found: list[Any] = []

    def note(leaf: Any) -> Any:
        found.append(leaf)
        return leaf

    _with_leaves(value, note)
    return found


def _with_leaves(value: Any, change: Callable[[Any], Any]) -> Any:
    """The value, with each of its columns and arrays changed."""
    if isinstance(value, pl.Series) or _is_plain_array(value):
        return change(value)
    if isinstance(value, pl.DataFrame) and value.width:
        return pl.DataFrame({column.name: change(column) for column in value})
    if type(value) is dict:
        return {key: _with_leaves(item, change) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_with_leaves(item, change) for item in value)
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return type(value)(*(_with_leaves(item, change) for item in value))
    return value


def _is_plain_array(value: object) -> bool:
    """Whether its bytes are all there is to it. They are not for Python objects, or with a mask."""
    return type(value) is np.ndarray and value.ndim > 0 and not value.dtype.hasobject


def _resident(leaf: pl.Series | Array) -> list[Any]:
    """The chunks of a column that are in memory, or the array if it is."""
    if isinstance(leaf, np.ndarray):
        return [] if _is_mapped(leaf.ctypes.data) else [leaf]
    if not _mappings or not _has_arrow_type(leaf.dtype):
        return [leaf]
    return [chunk for chunk in leaf.get_chunks() if len(chunk) and not _is_mapped_chunk(chunk)]


def _is_mapped_chunk(chunk: pl.Series) -> bool:
    if isinstance(chunk.dtype, pl.Struct):
        return all(map(_is_mapped_chunk, chunk.struct.unnest()))
    buffers = chunk.alias("").to_arrow(compat_level=pl.CompatLevel.newest()).buffers()
    # The first is the bitmap of nulls, which Polars may have made anew.
    return all(_is_mapped(each.address) for each in buffers[1:] if each and each.size)


def _is_mapped(address: int) -> bool:
    return any(start <= address < stop for start, stop in _mappings.copy().items())


@functools.cache
def _has_arrow_type(dtype: Any) -> bool:
    """Whether PyArrow and Polars share columns of this type without copying them."""
    if isinstance(dtype, pl.List | pl.Array):
        return _has_arrow_type(dtype.inner)
    if isinstance(dtype, pl.Struct):
        return all(_has_arrow_type(f.dtype) and "\0" not in f.name for f in dtype.fields)
    if dtype in (pl.Int128, pl.UInt128):
        return False
    return bool(dtype.is_numeric() or dtype.is_temporal()) or dtype in (
        pl.Boolean,
        pl.String,
        pl.Binary,
    )


def _as_blocks(leaf: pl.Series | Array) -> tuple[list[Array], Callable[[list[Array]], Any]]:
    """What to write of a column or array, and how to make it again from those bytes."""
    if not len(leaf) or not _resident(leaf):
        return [], lambda _: leaf
    if isinstance(leaf, np.ndarray):
        dtype, shape = leaf.dtype, leaf.shape
        return [np.ascontiguousarray(leaf)], lambda views: views[0].view(dtype).reshape(shape)
    if len(runs := _runs(leaf)) > 1:
        blocks, rebuilds = zip(*map(_as_blocks, runs), strict=True)
        cuts = itertools.accumulate(map(len, blocks), initial=0)
        own = list(zip(rebuilds, itertools.starmap(slice, itertools.pairwise(cuts)), strict=True))
        return [*itertools.chain(*blocks)], lambda v: pl.concat([make(v[s]) for make, s in own])
    name = leaf.name
    if leaf.dtype in _PLAIN and not leaf.has_nulls():
        numbers = leaf.to_numpy()
        return [numbers], lambda views: pl.Series(name, views[0].view(numbers.dtype))
    if not _has_arrow_type(leaf.dtype):
        return [], lambda _: leaf
    # Polars' writer leaves out the text that a slice does not use, and PyArrow's would not.
    leaf.to_frame("values").write_ipc(file := io.BytesIO(), compat_level=pl.CompatLevel.newest())
    return [np.frombuffer(file.getbuffer(), np.uint8)], lambda v: _from_ipc(v[0]).alias(name)


def _runs(column: pl.Series) -> list[pl.Series]:
    """The column, cut wherever mapped chunks meet others."""
    if not _has_arrow_type(column.dtype):
        return [column]
    runs = itertools.groupby(filter(len, column.get_chunks()), _is_mapped_chunk)
    return [pl.concat(list(chunks)) for _, chunks in runs]


def _from_ipc(content: Array) -> pl.Series:
    import pyarrow

    table = pyarrow.ipc.open_file(pyarrow.py_buffer(content)).read_all()
    return pl.concat([pl.Series(chunk) for chunk in table.column(0).chunks], rechunk=False)


def _starts(sizes: Sequence[int]) -> list[int]:
    return list(itertools.accumulate((size + -size % ALIGNMENT for size in sizes), initial=0))


def _put(file: IO[bytes], start: int, array: Array) -> int:
    """Returns where the array ends. On a full disk, writing to a mapping would end the process."""
    content = array.reshape(-1).view(np.uint8).data
    file.seek(start)
    while content:
        raise_if_stopped()
        content = content[file.write(content[:WRITTEN_AT_ONCE]) :]
    return start + array.nbytes


def _map(file: IO[bytes]) -> Array:
    import pyarrow

    if os.path.exists(path := f"/dev/fd/{file.fileno()}"):
        # Python's own mappings each keep a descriptor open, and a process may have only 1,024.
        with pyarrow.memory_map(path) as source:
            source.seek(0)
            content = source.read_buffer()
    else:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    whole = np.frombuffer(content, np.uint8)
    whole.flags.writeable = False
    start = whole.ctypes.data
    _mappings[start] = start + len(whole)
    weakref.finalize(whole, _mappings.pop, start, None)
    return whole
