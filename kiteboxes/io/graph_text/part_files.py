"""Finding the parts of a graph by the beginning of their names."""

import itertools
import os
import re
from typing import NamedTuple

from kiteboxes.io import files
from kiteboxes.io.files import SourceFile, source_file
from kiteboxes.io.remote.web import is_web

_PART_NUMBER = r"(part[._-]?([mr]-)?)?\d{1,6}([._-]?of[._-]?\d+)?(\.(txt|tsv|csv|edges|adj))?"
_PACKED = r"(\.(gz|bz2|xz|zst))?"
_NOT_DATA = re.compile(rf"(?i)[._#].*|readme.*|.*(~|\.(bak|backup|old|orig|tmp|crc|md5)){_PACKED}")


class Matched(NamedTuple):
    files: tuple[SourceFile, ...]
    left_out: list[str]
    """The names that begin alike but were not taken."""


def match_parts(path: str) -> Matched:
    """A glob's files, a folder's files, or the file of that name and its numbered parts."""
    if is_web(path):  # A web server has no listing.
        return Matched((source_file(path),), [])
    if files.is_glob(path) and not os.path.exists(path):
        return Matched(files.match_files(path), [])
    folder = files.with_closing_slash(path)
    if alike := files.names_in(folder):
        taken = {name for name in alike if not _NOT_DATA.fullmatch(name)}
    else:
        prefix = os.path.basename(path)
        folder = path.removesuffix(prefix)
        alike = [name for name in files.names_in(folder) if name.startswith(prefix)]
        taken = {name for name in alike if _is_part(name, prefix)}
    # A compressed copy beside its original would give each edge twice.
    taken = {
        min(copies) for _, copies in itertools.groupby(sorted(taken, key=_unpacked), _unpacked)
    }
    parts = tuple(source_file(folder + name) for name in alike if name in taken)
    return Matched(parts or (source_file(path),), [name for name in alike if name not in taken])


def _unpacked(name: str) -> str:
    return re.sub(f"{_PACKED}$", "", name)


def _is_part(name: str, prefix: str) -> bool:
    """`graph.txt` has the part `graph.txt.2`, but `graph1` has no part `graph10`."""
    gap = "[._-]?" if prefix.endswith((".", "_", "-", "part")) else "[._-]"
    return bool(re.fullmatch(rf"({gap}{_PART_NUMBER})?{_PACKED}", name.removeprefix(prefix)))
