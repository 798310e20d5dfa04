"""A graph file, in the form that each reader needs."""

from collections.abc import Iterable
from dataclasses import dataclass

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.files import SourceFile
from kiteboxes.io.text_files import BLOCK_BYTES, TextFile, decompressed
from kiteboxes.runtime.memory_limits import require_memory

MEMORY_PER_BYTE = 25
"""The memory that a reader needs at its peak, for each byte of the file."""


@dataclass(frozen=True)
class Source:
    file: SourceFile
    encoding: str

    def text_file(self) -> TextFile:
        return TextFile.of(self.file, self.encoding)

    def raw(self) -> bytes:
        """The bytes as they are, for XML, which states its own encoding."""
        with decompressed(self.file) as content:
            whole = _whole(iter(lambda: content.read(BLOCK_BYTES), b""), MEMORY_PER_BYTE)
        if b"\0" in whole[:4]:  # UTF-16.
            return whole
        # Expat takes CR CR LF for two line ends, and wants nothing before the declaration.
        return (whole.replace(b"\r\r\n", b"\n") if b"\r" in whole else whole).lstrip()

    def utf8(self, memory_per_byte: int = MEMORY_PER_BYTE) -> bytes:
        """The text in UTF-8, with line feeds as its only line ends."""
        content = _whole(self.text_file().chunks(0, self.file.size), memory_per_byte)
        if not content.isascii():
            content.decode()  # Names the first byte that is not UTF-8.
        return content.replace(b"\r\n", b"\n") if b"\r" in content else content


def _whole(chunks: Iterable[bytes], memory_per_byte: int) -> bytes:
    """Checks memory after each chunk, since a small compressed file can hold a huge text."""
    read: list[bytes] = []
    for chunk in chunks:
        read.append(chunk)
        require_memory(sum(map(len, read)) * memory_per_byte, "The file")
    if not (content := b"".join(read)) or content.isspace():
        raise KiteboxesError("It is empty.")
    return content
