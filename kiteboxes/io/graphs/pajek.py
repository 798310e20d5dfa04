"""Pajek networks, read by igraph.

It gets one section at a time, since it gives all edges the direction of the last section, refuses
named relations, and stops at an empty line.
"""

import itertools
import re
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.delimited import read_numbers
from kiteboxes.io.graphs import lines, objects
from kiteboxes.io.graphs.data import WEIGHT, Columns, GraphData, counting, integers_if_exact
from kiteboxes.io.graphs.lines import Lines, joined, optional
from kiteboxes.io.graphs.sources import Source
from kiteboxes.io.graphs.values import unescaped
from kiteboxes.kernels.columns.conversion import EXACT_IN_FLOAT
from kiteboxes.runtime.memory_limits import require_memory

BYTES_PER_VERTEX = 200
LONGEST_LINE = 1000
_ENDS = {" src": pl.UInt32(), " dst": pl.UInt32()}
_HEADING = re.compile(r"\n[ \t]*\*(\w+)(.*)")
_EDGE_SECTIONS = ("arcs", "edges", "arcslist", "edgeslist", "matrix")
_VALUE_SECTIONS = ("partition", "vector", "permutation", "cluster", "hierarchy")
"""The other objects of a project file. Most begin with a `*Vertices` of their own."""
_COMMENT = re.compile(r"\n[ \t]*%.*")
_NO_NUMBER = re.compile(r"\n[ \t]*+([^-+.\d\n].*)")


def read(source: Source) -> GraphData:
    sections, notes = _sections(source.utf8().decode())
    _, sizes, body = sections.pop(0)
    size = int(sizes.split()[0])
    require_memory(size * BYTES_PER_VERTEX, f"A graph of {size:,} vertices")
    heading = f"*Vertices{sizes}\n"
    vertex = _columns(_parsed(heading, body, "*Vertices", notes).vs)
    frames = [pl.DataFrame(schema={**_ENDS, " directed": pl.Boolean})]
    undirected = any(kind.startswith("edges") for kind, _, _ in sections)
    frames += [_edges(heading, size, *section, notes) for section in sections]
    edge = pl.concat(frames, how="diagonal_relaxed").to_dict()
    if WEIGHT in edge:
        edge[WEIGHT] = edge[WEIGHT].fill_null(1)
    keys = _keys(vertex, size, notes)
    src, dst, directed = (edge.pop(f" {name}") for name in ("src", "dst", "directed"))
    data = GraphData(keys, src, dst, not undirected, vertex, edge, {}, notes)
    data.set_directions(directed)
    return data


def _sections(text: str) -> tuple[list[tuple[str, str, str]], list[str]]:
    """The first network's kinds, headings and bodies, from `*Vertices` on. And the notes."""
    text = f"\n{text}\n"
    _, *parts = _HEADING.split(_COMMENT.sub("", text) if "%" in text else text)
    found = list(zip(map(str.lower, parts[::3]), parts[1::3], parts[2::3], strict=True))
    if found and found[0][0] == "network":
        del found[0]
    if not found or found[0][0] != "vertices" or not re.match(r"\s+\d+\b", found[0][1]):
        raise KiteboxesError("It must begin with `*Vertices` and their number.")
    sections, notes = found[:1], []
    for (previous, _, _), (kind, heading, body) in itertools.pairwise(found):
        if kind == "network":
            notes.append("The file has several networks. Only the first is read.")
            break
        if kind in _VALUE_SECTIONS:
            notes.append(f"The section *{kind}{heading.rstrip()} is left out.")
        elif kind in _EDGE_SECTIONS and (kind == "matrix" or not re.match(r"(\s+\d+){2}", heading)):
            sections.append((kind, heading, body))
        elif kind != "vertices" or previous not in _VALUE_SECTIONS:
            raise KiteboxesError(
                f"The section `*{kind}{heading:.40}` is not understood. After the vertices come "
                "*Arcs, *Edges, *Arcslist, *Edgeslist or *Matrix, each on a line of its own."
            )
    return sections, notes


def _edges(
    heading: str, size: int, kind: str, relation: str, body: str, notes: list[str]
) -> pl.DataFrame:
    """One section. Our own columns begin with a space, which no attribute can."""
    directed = kind.replace("edges", "arcs")  # Or igraph would put the lower end first.
    frame = _plain_edges(body, size) if directed == "arcs" else None
    if frame is None:
        # In a network with two modes, only the vertices of the first have a row.
        rows = int(re.findall(r"\d+", heading)[:2][-1])
        if kind == "matrix" and (found := len(re.findall(r"\n[ \t]*\S", body))) != rows:
            raise KiteboxesError(f"The section *matrix should have {rows:,} rows, not {found:,}.")
        graph = _parsed(f"{heading}*{directed}", body, f"*{kind}", notes)
        src, dst = objects.igraph_ends(graph)
        frame = pl.DataFrame({" src": src, " dst": dst, **_columns(graph.es)})
        if WEIGHT in frame and not re.search(r"\d[.eE]|\.\d", body):
            frame = frame.cast({WEIGHT: pl.Int64})
    if named := re.search(r'"(.*)"', relation) or re.search(r":(\d+)", relation):
        frame = frame.with_columns(relation=pl.lit(named[1]))
    return frame.with_columns(pl.lit(kind == directed).alias(" directed"))


def _plain_edges(body: str, size: int) -> pl.DataFrame | None:
    """Polars reads lines of only two ends and a weight ten times as fast as igraph does."""
    chunk = body.strip().encode()
    schema: dict[str, pl.DataType] = dict(_ENDS)
    if body[:LONGEST_LINE].strip().partition("\n")[0].count(" ") == len(_ENDS):
        schema[WEIGHT] = pl.Float64() if b"." in chunk else pl.Int64()
    if (frame := read_numbers(chunk, schema)) is None:
        return None
    frame = frame.with_columns(pl.col(*_ENDS) - 1)  # A 0 wraps around, and so is refused below.
    return None if any((frame[end] >= size).any() for end in _ENDS) else frame


def _parsed(heading: str, body: str, section: str, notes: list[str]) -> Any:
    import igraph

    # igraph would stop at such a line, and leave out the rest.
    if stray := _NO_NUMBER.search(body):
        raise KiteboxesError(
            f"In the section {section}, the line {stray[1]!r:.60} does not begin with a number."
        )
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always", RuntimeWarning)
        path = Path(folder, "section.net")
        path.write_bytes(re.sub(r"\n\s*\n", "\n", f"{heading}{body}\n").encode())
        try:
            graph = igraph.Graph.Read_Pajek(str(path))
        except igraph.InternalError as error:
            # Its line numbers count from the heading that we put first.
            cause = re.sub(r"^Error at \S+ |, line \d+| -- .*", "", str(error))
            where = ""
            if line := re.search(r", line (\d+)", str(error)):
                near = path.read_text("utf-8").split("\n")[int(line[1]) - 2 : int(line[1])]
                where = f" near {' / '.join(near)!r:.120}"
            raise KiteboxesError(f"In the section {section}{where}: {cause}") from None
    notes += [str(warning.message).partition(" Location:")[0] for warning in warned]
    return graph


def _columns(sequence: Any) -> Columns:
    """igraph marks what is missing with NaN or an empty string."""
    columns = {name: pl.Series(sequence[name]) for name in sequence.attributes() if len(sequence)}
    for name, column in columns.items():
        if column.dtype == pl.String:
            columns[name] = unescaped(column.replace("", None))
        elif column.dtype.is_float():
            columns[name] = column.fill_nan(None)
    return columns


def _keys(vertex: Columns, size: int, notes: list[str]) -> pl.Series:
    """Takes the labels out of `vertex` if they can be the keys."""
    labels = vertex.pop("name", None)
    if labels is None:
        return counting(size, 1)
    if not labels.has_nulls() and labels.n_unique() == size:
        return integers_if_exact(labels)
    notes.append("Not every vertex has a label of its own, so `id` is the number of each.")
    vertex["label"] = labels
    return counting(size, 1)


def write(data: GraphData) -> Lines:
    labels = lines.with_references(data.keys.cast(pl.String), '&"' + lines.CONTROLS)
    if (labels == "").any():
        raise KiteboxesError("Pajek cannot tell the empty text from a missing label.")
    place: list[pl.Series] = []
    if data.vertex:
        x, y = (_numbers(data.vertex[name], name) for name in "xy")
        if (x.is_null() != y.is_null()).any():
            raise KiteboxesError("In Pajek a vertex needs both 'x' and 'y', or neither.")
        place = [optional(" ", x, " ", y)]
    weights = data.full_weights("Pajek")
    value = [] if weights is None else [joined(" ", _numbers(weights, WEIGHT))]
    yield f"*Vertices {len(labels)}"
    yield joined(counting(len(labels), 1), ' "', labels, '"', *place)
    yield "*Arcs" if data.directed else "*Edges"
    yield joined(data.src + 1, " ", data.dst + 1, *value)


def _numbers(column: pl.Series, name: str) -> pl.Series:
    size = column.cast(pl.Float64).abs()
    fits = size < EXACT_IN_FLOAT if column.dtype.is_integer() else size.is_finite()
    if len(unfit := column.filter(~fits | size.is_between(0, sys.float_info.min, "none"))):
        raise KiteboxesError(f"Pajek cannot hold the value {unfit[0]} of {name!r}.")
    return column
