"""Text files of any encoding and compression, as UTF-8 chunks of whole lines."""

import codecs
import contextlib
import io
import itertools
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast

from zlib_ng import gzip_ng, zlib_ng

from kiteboxes.errors import KiteboxesError
from kiteboxes.io import line_ends
from kiteboxes.io.byte_scans import has_lone_return
from kiteboxes.io.files import SourceFile
from kiteboxes.runtime.memory_limits import require_memory
from kiteboxes.runtime.stopping import raise_if_stopped

BLOCK_BYTES = 16 << 20
"""It is small enough that the allocator reuses one block's memory for the next."""
MEMORY_PER_BYTE = 10
"""The memory that parsing needs at its peak, for each byte of a chunk."""
SAMPLE_BYTES = 64 << 10
ENCODING_SAMPLES = 256
"""How many samples, 16 MB in all, are searched for the first letter beyond ASCII."""

_DETECTED = ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252", "cp932"]
"""Given more encodings to choose from, detectors misread short texts in Windows-1252."""
_CUTTABLE = ("ascii", "utf-8", "cp125", "iso8859")
"""In these encodings, a byte that looks like a line end always is one."""
_DAMAGE: tuple[Any, ...] = (
    OSError, EOFError, zlib.error, zlib_ng.error, lzma.LZMAError, zipfile.BadZipFile
)  # fmt: skip
_COMPRESSIONS = {"gz": "gzip", "bz2": "bz2", "xz": "xz", "zst": "zstd", "zip": "zip"}


@dataclass(frozen=True)
class TextFile:
    source: SourceFile
    encoding: str

    @classmethod
    def of(cls, source: SourceFile, encoding: str = "") -> "TextFile":
        with decompressed(source) as content:
            head = content.read(SAMPLE_BYTES)
            encoding = encoding or detect_encoding(head, content, ENCODING_SAMPLES)
        try:
            name = codecs.lookup(encoding).name
        except LookupError:
            raise KiteboxesError(
                f"There is no encoding {encoding!r}. Common ones are 'utf-8', 'utf-16' and "
                "'windows-1252'."
            ) from None
        if "\0" in head.decode(name, "replace").partition("\n")[0]:
            raise KiteboxesError(
                f"{source.path} is not text. If it is compressed, its name must end in .gz, .bz2, "
                ".xz, .zst or .zip. If it is UTF-16 without a byte order mark, set `encoding` to "
                "'utf-16-le'."
            )
        return cls(source, name.removesuffix("-sig"))

    @property
    def can_be_cut(self) -> bool:
        """Whether a line can be found from any byte offset."""
        return compression_of(self.source.name) is None and self.encoding.startswith(_CUTTABLE)

    @property
    def notes(self) -> list[str]:
        return [] if self.encoding == "utf-8" else [f"The encoding is {self.encoding}."]

    def offsets(self, partitions: int = 1) -> list[int]:
        """Where to cut the file into blocks, from 0 to its size."""
        size = self.source.size
        blocks = max(partitions, -(-size // BLOCK_BYTES)) if self.can_be_cut else 1
        return [0, *sorted({size * i // blocks for i in range(1, blocks)} - {0}), size]

    def blocks(self, partitions: int = 1) -> list["Block"]:
        return [Block(self, *ends) for ends in itertools.pairwise(self.offsets(partitions))]

    def sample(self, size: int = SAMPLE_BYTES) -> str:
        """The first lines, with line feeds as the only line ends."""
        with decompressed(self.source) as content:
            text = io.TextIOWrapper(content, self.encoding, "replace", newline="")
            first = text.read(size) + text.readline(BLOCK_BYTES)  # A line may never end.
        return line_ends.with_line_feeds(first.encode()).decode().removeprefix("\ufeff")

    def chunks(self, start: int, stop: int) -> Iterator[bytes]:
        """The bytes between two line starts, in which lines end in LF or in CR LF."""
        for chunk in self.raw_chunks(start, stop):
            yield line_ends.with_line_feeds(chunk) if has_lone_return(chunk) else chunk

    def raw_chunks(self, start: int, stop: int) -> Iterator[bytes]:
        """Like `chunks`, with line ends as written. If it cannot be cut, all of it is read."""
        if not self.can_be_cut:
            for index, chunk in enumerate(line_ends.whole_lines(self._pieces())):
                yield chunk if index else chunk.removeprefix(codecs.BOM_UTF8)
            return
        with self.source.open() as content:
            content.seek(start)
            while (at := content.tell()) < stop:
                if stop - at > 4 * BLOCK_BYTES:
                    chunk = content.read(BLOCK_BYTES - 1) + line_ends.read_line(content)
                else:
                    chunk = content.read(stop - at)
                if not chunk:
                    return
                self._require_room(len(chunk))
                yield self._as_utf8(chunk, at == 0)

    def _pieces(self) -> Iterator[bytes]:
        """The whole file in UTF-8, cut anywhere."""
        with decompressed(self.source) as content:
            text = io.TextIOWrapper(content, self.encoding, newline="\n")
            unended = 0  # A small compressed file can hold one line that is larger than memory.
            while piece := text.read(BLOCK_BYTES).encode():
                unended = len(piece) + (0 if b"\n" in piece or b"\r" in piece else unended)
                self._require_room(unended)
                yield piece

    def _require_room(self, size: int) -> None:
        raise_if_stopped()
        require_memory(MEMORY_PER_BYTE * size, f"Reading more of {self.source.path}")

    def _as_utf8(self, chunk: bytes, first: bool) -> bytes:
        if self.encoding != "utf-8":
            return chunk.decode(self.encoding).encode()
        return chunk.removeprefix(codecs.BOM_UTF8) if first else chunk

    def undecodable(self, error: UnicodeDecodeError) -> KiteboxesError:
        near = error.object[max(0, error.start - 20) : error.end + 20]
        return KiteboxesError(
            f"{self.source.path} is not valid {self.encoding} near {near!r}. Set `encoding`, "
            "for example to 'windows-1252' or 'shift-jis'."
        )


@dataclass(frozen=True)
class Block:
    """The lines that begin from byte `start` up to `stop`. A compressed file is one block."""

    file: TextFile
    start: int
    stop: int

    def chunks(self) -> Iterator[bytes]:
        ends = map(self._line_from, (self.start, self.stop))
        try:
            yield from filter(None, self.file.chunks(*ends))
        except UnicodeDecodeError as error:
            raise self.file.undecodable(error) from None

    def _line_from(self, offset: int) -> int:
        if offset in (0, self.file.source.size):
            return offset
        with self.file.source.open() as content:
            content.seek(offset - 1)
            return offset - 1 + len(line_ends.read_line(content))


def detect_encoding(head: bytes, rest: IO[bytes], most_samples: int | None = None) -> str:
    """Asks chardet about the first sample that is not ASCII, since ASCII tells nothing apart."""
    samples = itertools.chain([head], iter(lambda: rest.read(SAMPLE_BYTES), b""))
    for sample in itertools.islice(samples, most_samples):
        raise_if_stopped()
        if not sample.isascii():
            import chardet

            found = chardet.detect(sample + next(samples, b""), include_encodings=_DETECTED)
            return found["encoding"] or "utf-8"  # It has no answer for control characters.
    return "utf-8"


def compression_of(name: str) -> str | None:
    return _COMPRESSIONS.get(name.rpartition(".")[2].lower())


@contextlib.contextmanager
def open_output(path: Path, mode: str, gzip: bool) -> Iterator[Any]:
    """Gzip gets no name and no time, so that the same data gives the same bytes."""
    with open(path, mode) as file:
        if gzip:
            with gzip_ng.GzipNGFile("", mode, 6, file, mtime=0) as packed:
                yield packed
        else:
            yield file


@contextlib.contextmanager
def decompressed(source: SourceFile) -> Iterator[IO[bytes]]:
    with source.open() as content:
        if (compression := compression_of(source.name)) is None:
            yield content
            return
        try:
            yield _decompressing(content, compression, source.path)
        except _DAMAGE as error:
            raise KiteboxesError(
                f"{source.path} is damaged, or not a {compression} file: {error}"
            ) from None


def _decompressing(content: IO[bytes], compression: str, path: str) -> IO[bytes]:
    if compression == "zip":
        archive = zipfile.ZipFile(content)
        names = [n for n in archive.namelist() if n[-1] != "/" and not n.startswith("__MACOSX")]
        if len(names) != 1:
            raise KiteboxesError(f"{path} holds {len(names)} files, not one. Unpack it first.")
        return archive.open(names[0])
    if compression == "gzip":
        return cast(IO[bytes], gzip_ng.GzipNGFile(fileobj=content, mode="rb"))
    if compression == "zstd":
        import pyarrow

        return io.BufferedReader(pyarrow.CompressedInputStream(content, "zstd"))
    from fsspec.compression import compr

    stream: IO[bytes] = compr[compression](content, mode="rb")
    return stream
