"""How the lines of an edge list or adjacency list are written."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.delimited import BLANKS, QUOTED, literal, shown, split_line
from kiteboxes.io.graph_text.records import IdType
from kiteboxes.io.tables.headers import LONGEST_PREAMBLE
from kiteboxes.io.tables.type_inference import ambiguous_marks
from kiteboxes.io.text_files import BLOCK_BYTES, SAMPLE_BYTES, TextFile

Format = Literal["edge_list", "adjacency"]

WEIGHT = "weight"
LONGEST_MARK = 100
"""How many bytes at the top of a file are searched for the mark of another format."""

_NUMBER = re.compile(r"[-+]?\.?\d.*")
_TWO_INTEGERS = re.compile(r"-?\d+:?[ \t]+-?\d+\b")
_DICTIONARY = re.compile(r"""[\s,;|](\{ *(['"].*)?\})$""")
_UNDIRECTED = re.compile(r"% (sym|bip) |# Undirected graph")
"""How KONECT and SNAP begin such a file."""
_ENDS = [
    re.compile(rf"(?i)([a-z]+[_ .])?({words})([_ .]?[a-z]+)?")
    for words in (
        "src|source|from|origin|start|sender|parent|citing|follower|head",
        "dst|dest|destination|target|to|end|receiver|recipient|child|cited|followee|tail",
    )
]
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
    directed: bool | None
    """None if the file's first line decides."""
    header_lines: tuple[str, ...] = ()
    """The header, after any titles above it."""
    exact: bool = False
    """Whether every line must have as many fields as the first, since the user named none."""
    dictionaries: bool = False
    """Whether the lines end in dictionaries of attributes, as NetworkX writes them."""


def complete(given: Dialect, files: Sequence[TextFile]) -> Dialect:
    """Fills in what the user left open, from the first lines that hold data."""
    lines = next(filter(None, (_head(file, given.comments) for file in files)), [])
    given = replace(given, directed=_is_directed(given, files[0]))
    if not given.fields and any(map(_DICTIONARY.search, lines)):
        if given.format == "adjacency":
            raise KiteboxesError(
                "Lines that end in a dictionary are no adjacency list. If each is an edge, leave "
                "`format` unset. From NetworkX, save the graph with `write_edgelist`."
            )
        lines = [re.sub(r"[\s,;|]+\{.*\}$", "", line) for line in lines]
        given = replace(given, dictionaries=True)
    titles = _count_titles(lines, given.separator) if given.header else 0
    header_lines, lines = tuple(lines[: titles + given.header]), lines[titles:]
    separator = given.separator or _separator(lines)
    header_line = header_lines[-1] if header_lines else ""
    found = replace(given, separator=separator, header_lines=header_lines)
    if given.format == "adjacency" or not lines:
        return found
    first = split_line(lines[0], separator)
    says_source = [name.lower() in ("src", "source", "from") for name in first]
    if header_line and any(says_source) and not says_source[0]:
        raise KiteboxesError(
            f"An edge list begins with the source, and this header does not: {shown(header_line)}. "
            "To choose the columns, use Import CSV and then Use table as graph."
        )
    if separator == ";" and not given.separator:
        _refuse_thousands([split_line(line, separator)[2:] for line in lines[given.header :]])
    if given.fields or given.dictionaries:
        return found
    if all(line.endswith(separator) for line in lines):
        first.pop()
    names = first[2:]
    if not header_line or len(set(names)) < len(names) or "" in names:
        names = [f"field_{i + 3}" if i else WEIGHT for i in range(len(names))]
    return replace(found, fields=tuple(names), exact=True)


def _is_directed(given: Dialect, file: TextFile) -> bool:
    """It also refuses the formats that look like an edge list, but would give a wrong graph."""
    top, path = file.sample(LONGEST_MARK), file.source.path
    if top.startswith("%%MatrixMarket") and not given.header:
        raise KiteboxesError(
            f"{path} is a Matrix Market file, whose first numbers are no edge. Use Import graph."
        )
    is_lgl = re.search(r"\.lgl(\.\w+)?$", file.source.name) and top.startswith("# ")
    if is_lgl and "#" in given.comments:
        raise KiteboxesError(
            f"{path} is an LGL file, whose sources would be skipped as comments. Save the graph "
            "in another format, such as NCOL."
        )
    if top.startswith("% bip ") and given.directed is None:
        raise KiteboxesError(
            f"{path} says that it is bipartite. KONECT numbers each side from 1, so different "
            "vertices would merge. Give each side's ids a prefix, with a `parser` or after Import "
            "CSV. If no id is on both sides, set `directed` instead."
        )
    return not _UNDIRECTED.match(top) if given.directed is None else given.directed


def _refuse_thousands(rows: Sequence[Sequence[str]]) -> None:
    """The countries that write semicolons between fields write a point between thousands."""
    grouped = (cell for row in rows for cell in row if re.fullmatch(r"-?[1-9]\d?\d?\.\d{3}", cell))
    if (example := next(grouped, None)) and "." in ambiguous_marks(rows, ";"):
        raise KiteboxesError(
            f"Numbers like {example} could have thousands points or decimal points. For decimal "
            "points, set `separator` to ';'. For thousands, use Import CSV with `decimal`."
        )


def _count_titles(lines: Sequence[str], separator: str) -> int:
    """The lines of words above a header that begins like `source` and has integers below it."""
    for index, line in enumerate(lines[:LONGEST_PREAMBLE]):
        if re.match(r"-?\d", line):
            above = split_line(lines[index - 1], separator or _separator([line]))
            return index - 1 if index and above and _SOURCE.fullmatch(above[0]) else 0
    return 0


def looks_like_header(lines: Sequence[str], separator: str) -> bool:
    """Whether the first line is words unlike the lines below, or such as `source` and `target`."""
    first, *rest = (split_line(line, separator) for line in lines)
    if len(first) < 2 or any(map(_NUMBER.fullmatch, first)):
        return False
    if len(rest) > 1 and all(re.fullmatch(r"-?\d+:?", fields[0]) for fields in rest if fields):
        return True
    if len(rest) > 1 and "\t" not in lines[0] and all("\t" in line for line in lines[1:]):
        return True  # A title above fields between tabs.
    ends = {field for fields in rest for field in fields}
    if first[1] in ends:
        return False
    if _SOURCE.fullmatch(first[0]) and not first[0][-1].isdigit():
        return True
    stem = first[0].removesuffix("1")  # As in `protein1 protein2`, above other names.
    numbered = first[1] == stem + "2" and len(stem) > 2 and len(ends) > 3
    if numbered and not any(end.startswith(stem) for end in ends):
        return True
    return first[0] not in ends and all(map(re.Pattern.fullmatch, _ENDS, first))


def comment_pattern(comments: Sequence[str]) -> str:
    """Matches a comment after the fields. Its marker stands alone, since an id may be `#1`."""
    markers = "|".join(map(literal, comments))
    return rf"[ \t]+(?:{markers})(?:[ \t].*)?$" if markers else r"\b\B"


def _head(file: TextFile, comments: tuple[str, ...]) -> list[str]:
    for size in (SAMPLE_BYTES, BLOCK_BYTES):  # The comments may be long.
        lines = [line.strip() for line in file.sample(size).split("\n")]
        comment = re.compile(comment_pattern(comments))
        lines = [line if _DICTIONARY.search(line) else comment.sub("", line) for line in lines]
        if data := [line for line in lines if line.strip(",;") and not line.startswith(comments)]:
            return data
    return []


def _separator(lines: Sequence[str]) -> str:
    line = next((line for line in lines if re.search(r"[\t,;| ]", line)), "")
    if _TWO_INTEGERS.match(line):
        return "\t" if _needs_tabs(lines) else BLANKS
    if re.fullmatch(r"[^\s,;]+ [^\s,;]+ -?\d+,\d+", line):  # The weight has a decimal comma.
        return BLANKS
    unquoted = re.sub(QUOTED, "", line)
    return next((mark for mark in "\t;,|" if mark in unquoted), BLANKS)


def _needs_tabs(lines: Sequence[str]) -> bool:
    """Whether fields between tabs are empty or hold spaces, as in `7<tab>2024-01-02 10:00`."""
    if not all(re.match(r"[^ \t]+\t[^\t]", line) for line in lines):
        return False
    text = "\n".join(lines)
    only_numbers = re.search(r"(?m)\t-?[\d.]+( +-?[\d.]+)+(\t|$)", text)
    return bool(re.search(r"\t\t|\S \S", text)) and not only_numbers
