"""The box that loads a graph from lines of text."""

from kiteboxes.boxes.declare import Category, Context, FilePath, Name, box
from kiteboxes.boxes.shared.file_parameters import Detected
from kiteboxes.boxes.shared.graph_text import Parser, checked_dialect, load_graph_text
from kiteboxes.io.graph_text.dialect import Format
from kiteboxes.io.graph_text.records import IdType
from kiteboxes.state import Graph


@box("Import graph text", Category.IMPORT, lynxkite=[])
def import_graph_text(
    context: Context,
    path: FilePath,
    *,
    format: Format = "edge_list",
    directed: Detected | None = None,
    edge_fields: list[Name] = [],
    vertex_fields: list[Name] = [],
    separator: str = "",
    header: bool = False,
    comments: list[Name] = ["#", "%"],
    id_type: IdType = "auto",
    encoding: str = "",
    parser: Parser = "",
) -> Graph:
    """Loads a graph from edge lists, adjacency lists, or lines that your own parser reads.

    The workers parse files, and blocks of large files, in parallel. A file named `.gz`,
    `.bz2`, `.xz` or `.zst` is decompressed, and is one block however large.

    Each id becomes a vertex, with that id as its attribute `id`, and the vertices are in its
    order. The edges are in the order of the lines, with loops and parallel edges. A bad line is
    an error that names its file and line number, and so is a vertex that is given two different
    values of one attribute.

    Args:
        path: A file, a folder or a glob, local or at a URL such as `s3://`. A file's name also
            finds its numbered parts, such as `graph.txt.1` and `graph.txt.2.gz` for `graph.txt`,
            but not `graph.txt.bak`. The box lists what it read and what it left out.
        format: In an `edge_list`, a line is a source, a destination and any further fields. In
            `adjacency`, it is a vertex and then its targets, if any.
        directed: Whether each edge goes one way. By default it does, unless the file's first line
            says otherwise, as those of KONECT and SNAP can.
        edge_fields: Names for an edge list's fields after the two ends. A line may then lack the
            last ones. By default they are the header's, the keys of NetworkX's dictionaries, or
            else `weight`, `field_4` and so on. A field named `weight` must be a number.
        vertex_fields: Names for an adjacency list's fields between the id and the targets, such
            as `name` for `10 c.edu 11 1`.
        separator: One character. A space stands for any run of spaces and tabs. By default it is
            taken from the first line. Fields may be in double quotes.
        header: Whether the first line that is not a comment holds column names.
        comments: Lines that begin with one of these are skipped.
        id_type: With `auto`, ids are 64-bit integers, signed or unsigned, if all of them are
            written as such, and otherwise text, so `007` is not `7`. With `integer`, any other id
            is a bad line.
        encoding: Such as `utf-8` or `windows-1252`. By default it is detected.
        parser: A Python function `parse(graph, file, line)`, or code that defines one, to use
            instead of `format`. It gets each line that is not blank, comments too, and calls
            `graph.add_vertex(id, **attributes)` and `graph.add_edge(src, dst, **attributes)`. It
            must keep nothing from one line to the next.
    """
    dialect = checked_dialect(
        format, edge_fields, vertex_fields, separator, comments, header, id_type, directed
    )
    return load_graph_text(context, None, path, encoding, dialect, parser)
