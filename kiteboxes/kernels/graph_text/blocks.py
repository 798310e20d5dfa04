"""Blocks of whole lines, which can be parsed apart."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from kiteboxes.kernels.text_files import TextFile


@dataclass(frozen=True)
class Block:
    """The lines that begin from byte `start` up to `stop`. A compressed file is one block."""

    file: TextFile
    start: int
    stop: int

    @property
    def path(self) -> str:
        return self.file.source.path

    def chunks(self) -> Iterator[bytes]:
        try:
            yield from filter(
                None, self.file.chunks(*map(self._line_from, (self.start, self.stop)))
            )
        except UnicodeDecodeError as error:
            raise self.file.undecodable(error) from None

    def _line_from(self, offset: int) -> int:
        if offset in (0, self.file.source.size):
            return offset
        with self.file.source.open() as content:
            content.seek(offset - 1)
            return offset - 1 + len(content.readline())


def blocks_of(file: TextFile) -> list[Block]:
    return [Block(file, *ends) for ends in itertools.pairwise(file.offsets())]
