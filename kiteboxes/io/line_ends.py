"""Where lines end: at LF, CR LF, CR or CR CR LF, in any mix.

CR CR LF is one line end. Python's `csv` writes it on Windows, into a file opened without `newline`.
"""

import io
import re
from collections.abc import Iterable, Iterator
from typing import IO

PATTERN = r"\r{0,3}\n|\r"
_LINE_END = re.compile(PATTERN.encode())
_PIECE_BYTES = 1 << 10


def with_line_feeds(chunk: bytes) -> bytes:
    return chunk.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def lines_of(chunk: bytes) -> list[bytes]:
    """The lines of a short text, each with its line end."""
    return re.findall(rb"[^\r\n]*(?:%b)|[^\r\n]+" % PATTERN.encode(), chunk)


def last_start(piece: bytes) -> int:
    """Where its last line begins. A carriage return at the very end may be half of a line end."""
    after_line_feed = piece.rfind(b"\n") + 1
    return after_line_feed + piece[after_line_feed:].rstrip(b"\r").rfind(b"\r") + 1


def read_line(content: IO[bytes]) -> bytes:
    """Like `readline`, for a file that can seek."""
    pieces = []
    while piece := content.read(_PIECE_BYTES):
        if piece.endswith(b"\r"):
            piece += content.read(3)  # They may be the rest of the same line end.
        found = _LINE_END.search(piece)
        pieces.append(piece[: found.end()] if found else piece)
        if found:
            content.seek(found.end() - len(piece), io.SEEK_CUR)
            break
    return b"".join(pieces)


def whole_lines(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes, cut only at the ends of lines. The last piece is not cut."""
    source = iter(pieces)
    piece, begun = next(source, b""), list[bytes]()
    for following in source:
        if end := last_start(piece):
            yield b"".join([*begun, memoryview(piece)[:end]])
            begun.clear()
        begun.append(piece[end:])
        piece = following
    if last := b"".join([*begun, piece]):
        yield last
