"""Cutting files into blocks of whole lines, which can be parsed apart."""

import codecs
import contextlib
import gzip
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, cast

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.files import SourceFile

BLOCK_BYTES = 32 << 20


@dataclass(frozen=True)
class Block:
    """The lines that begin from byte `start` up to `stop`. A compressed file is one block."""

    file: SourceFile
    start: int
    stop: int

    def chunks(self, size: int) -> Iterator[bytes]:
        """The block in whole lines, about `size` bytes at a time."""
        with _opened(self.file) as stream:
            if self.start:
                stream.seek(self.start - 1)
                stream.readline()
            elif stream.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
                stream.seek(0)
            while (wanted := size if _is_gzip(self.file) else self.stop - stream.tell()) > 0:
                if not (chunk := stream.read(min(size, wanted))):
                    break
                yield chunk if chunk.endswith(b"\n") else chunk + stream.readline()


def blocks_of(file: SourceFile, size: int) -> list[Block]:
    step = file.size + 1 if _is_gzip(file) else size
    return [Block(file, start, start + step) for start in range(0, max(file.size, 1), step)]


def _is_gzip(file: SourceFile) -> bool:
    return file.path.lower().endswith(".gz")


@contextlib.contextmanager
def _opened(file: SourceFile) -> Iterator[IO[bytes]]:
    with file.open() as raw:
        try:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=raw)) if _is_gzip(file) else raw
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise KiteboxesError(f"{file.path} is not a whole gzip file: {error}") from None
