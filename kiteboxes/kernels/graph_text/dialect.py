"""How the lines of an edge list or adjacency list are written."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.graph_text.records import IdType, shown
from kiteboxes.kernels.tables.headers import LONGEST_PREAMBLE
from kiteboxes.kernels.text_files import BLOCK_BYTES, SAMPLE_BYTES, TextFile

Format = Literal["edge_list", "adjacency"]

WEIGHT = "weight"
BLANKS = " "
"""The separator that stands for any run of spaces and tabs."""
QUOTED = r'"(?:[^"]|"")*"'

_NUMBER = re.compile(r"[-+]?\.?\d.*")
_TWO_INTEGERS = re.compile(r"-?\d+:?[ \t]+-?\d+\b")
_SOURCE = re.compile(r"(?i)(src|source|from|start|(node|vertex|id)[_ ]?1?)([_ ]?(node|id))*")


@dataclass(frozen=True)
class Dialect:
    format: Format
    fields: tuple[str, ...]
    """The names of the fields after an edge's ends, or after a vertex's id."""
    separator: str
    comments: tuple[str, ...]
    header: bool
    id_type: IdType
    header_lines: tuple[str, ...] = ()
    """The header, after any titles above it."""
    exact: bool = False
    """Nobody named the fields, so every line must have as many as the first."""


def complete(given: Dialect, files: Sequence[TextFile]) -> Dialect:
    """Fills in what the user left open, from the first lines that hold data."""
    lines = next(filter(None, (_head(file, given.comments) for file in files)), [])
    titles = _count_titles(lines, given.separator) if given.header else 0
    header_lines, lines = tuple(lines[: titles + given.header]), lines[titles:]
    separator = given.separator or _separator(lines)
    header_line = header_lines[-1] if header_lines else ""
    found = replace(given, separator=separator, header_lines=header_lines)
    if given.format == "adjacency" or not lines:
        return found
    first = split(lines[0], separator)
    says_source = [name.lower() in ("src", "source", "from") for name in first]
    if header_line and any(says_source) and not says_source[0]:
        raise KiteboxesError(
            f"An edge list begins with the source, and this header does not: {shown(header_line)}. "
            "To choose the columns, use Import CSV and then Use table as graph."
        )
    if given.fields:
        return found
    if all(line.endswith(separator) for line in lines):
        first.pop()
    names = first[2:]
    if not header_line or len(set(names)) < len(names) or "" in names:
        names = [f"field_{i + 3}" if i else WEIGHT for i in range(len(names))]
    return replace(found, fields=tuple(names), exact=True)


def _count_titles(lines: Sequence[str], separator: str) -> int:
    """The lines of words above a header that begins like `source` and has integers below it."""
    for index, line in enumerate(lines[:LONGEST_PREAMBLE]):
        if re.match(r"-?\d", line):
            above = split(lines[index - 1], separator or _separator([line]))
            return index - 1 if index and above and _SOURCE.fullmatch(above[0]) else 0
    return 0


def looks_like_header(lines: Sequence[str], separator: str) -> bool:
    """Whether the first line is words above integers, or begins with a word such as `source`."""
    first, *rest = (split(line, separator) for line in lines)
    if len(first) < 2 or any(map(_NUMBER.fullmatch, first)):
        return False
    if len(rest) > 1 and all(re.fullmatch(r"-?\d+:?", fields[0]) for fields in rest if fields):
        return True
    ends = {field for fields in rest for field in fields}
    return bool(_SOURCE.fullmatch(first[0])) and not first[0][-1].isdigit() and first[1] not in ends


def field_pattern(separator: str) -> str:
    """Matches one field, which may be quoted, and the separator that is put after the last too."""
    if separator == BLANKS:
        return rf"(?:{QUOTED}|[^ \t]+)[ \t]"
    literal = f"\\x{ord(separator):02x}" if separator.isascii() else separator
    return rf"(?: *{QUOTED} *|[^{literal}]*){literal}"


def comment_pattern(comments: Sequence[str]) -> str:
    """Matches a comment after the fields. Its marker stands alone, since an id may be `#1`."""
    markers = "|".join("".join(f"\\U{ord(c):08x}" for c in marker) for marker in comments)
    return rf"[ \t]+(?:{markers})(?:[ \t].*)?$" if markers else r"\b\B"


def split(line: str, separator: str) -> list[str]:
    return [
        f[:-1].strip().strip('"') for f in re.findall(field_pattern(separator), line + separator)
    ]


def _head(file: TextFile, comments: tuple[str, ...]) -> list[str]:
    for size in (SAMPLE_BYTES, BLOCK_BYTES):  # The comments may be long.
        lines = [line.strip() for line in file.sample(size).split("\n")]
        lines = [re.sub(comment_pattern(comments), "", line) for line in lines]
        if data := [line for line in lines if line.strip(",;") and not line.startswith(comments)]:
            return data
    return []


def _separator(lines: Sequence[str]) -> str:
    line = next((line for line in lines if re.search(r"[\t,;| ]", line)), "")
    if _TWO_INTEGERS.match(line):
        return BLANKS
    unquoted = re.sub(QUOTED, "", line)
    return next((mark for mark in "\t;,|" if mark in unquoted), BLANKS)
