"""Boxes that read a typed graph from the CSV files of Neo4j and of Gremlin."""

from collections.abc import Sequence
from typing import Annotated, Literal

from kiteboxes.boxes.declare import Category, Context, Name, SharedHelp, box
from kiteboxes.boxes.shared.file_parameters import ArrayDelimiter, Character, FilePaths
from kiteboxes.boxes.shared.typed_import import imported_graph
from kiteboxes.errors import KiteboxesError
from kiteboxes.io.delimited import Syntax
from kiteboxes.io.files import SourceFile
from kiteboxes.io.graph_csv.sources import Options, may_hold_rows
from kiteboxes.io.graph_csv.writing import ARGUMENTS
from kiteboxes.io.graph_text.records import IdType
from kiteboxes.io.graphs.stated_types import MOST_TYPES
from kiteboxes.operations.imports.base import Import
from kiteboxes.operations.imports.graph_csv import read_graph_csv
from kiteboxes.state import Graph

Files = Annotated[
    FilePaths,
    SharedHelp(
        "A folder, a glob, a URL or a list of those. A file without a header takes the one that "
        "is named like it, as `people_header.csv` is for `people_part2.csv`, or else the one "
        "before it in the list."
    ),
]
Labels = Annotated[
    dict[str, Name],
    SharedHelp(
        "Labels or edge types by file name or glob, such as `{'films.csv': 'Movie;Sequel', "
        "'roles*': 'ACTED_IN'}`. Labels add to those in a file, and a row's own type prevails."
    ),
]
Directed = Annotated[bool, SharedHelp("Whether each edge leads one way. The files cannot say.")]
Ids = Annotated[
    IdType,
    SharedHelp("With `auto`, ids are integers if all are written as such, so `007` is not `7`."),
]
SkipDuplicates = Annotated[
    bool, SharedHelp("Whether to leave out and report a row whose id is taken, and not to fail.")
]
Delimiter = Annotated[
    Character, SharedHelp("The character between fields, or `tab`. By default, the header's.")
]
Quote = Annotated[Character, SharedHelp("The character around fields. It may be empty.")]
Escape = Annotated[
    Character, SharedHelp("The character before a quote within quotes, if it is not doubled.")
]
Encoding = Annotated[str, SharedHelp("Such as `utf-8`. By default it is detected.")]
ErrorHandling = Annotated[
    Literal["FAILFAST", "PERMISSIVE"],
    SharedHelp("Whether a row with too few or too many fields is an error, or is padded and cut."),
]
Loaded = Annotated[
    Graph,
    SharedHelp(
        "A value that does not have its column's type is an error, and so is a repeated id. An "
        "edge whose end matches no vertex is left out and reported. Each comes with its file and "
        "line. Files are split in parallel, and the graph is put together on one machine."
    ),
]


@box("Import Neo4j CSV", Category.IMPORT, lynxkite=[])
def import_neo4j_csv(
    context: Context,
    path: Files,
    *,
    labels: Labels = {},
    directed: Directed = True,
    id_type: Ids = "auto",
    skip_duplicates: SkipDuplicates = False,
    delimiter: Delimiter = "",
    array_delimiter: ArrayDelimiter = ";",
    quote: Quote = '"',
    escape: Escape = "",
    encoding: Encoding = "",
    error_handling: ErrorHandling = "FAILFAST",
) -> Loaded:
    """Reads a typed graph from CSV files in the layout of `neo4j-admin database import`.

    A file with `:START_ID` and `:END_ID` has edges, whose type is in `:TYPE`. One with `:ID` or
    `:LABEL` has vertices. Each id space, as in `id:ID(Person)`, has ids of its own. Properties have
    the types in the header, such as `born:date` or `tags:string[]`, and are text without one.
    """
    syntax = Syntax(delimiter, quote, escape)
    rules = id_type, labels, skip_duplicates, error_handling, MOST_TYPES
    options = Options("neo4j", syntax, encoding, array_delimiter, *rules)
    return _imported(context, path, options, directed)


@box("Import Gremlin CSV", Category.IMPORT, lynxkite=[])
def import_gremlin_csv(
    context: Context,
    path: Files,
    *,
    labels: Labels = {},
    directed: Directed = True,
    id_type: Ids = "auto",
    skip_duplicates: SkipDuplicates = False,
    delimiter: Delimiter = "",
    quote: Quote = '"',
    escape: Escape = "",
    encoding: Encoding = "",
    error_handling: ErrorHandling = "FAILFAST",
) -> Loaded:
    """Reads a typed graph from CSV files in the Gremlin layout of Amazon Neptune.

    A file with `~from` and `~to` has edges, and any other with `~id` has vertices. `~label` is the
    type. Properties have the types in the header, such as `age:Int` or `tags:String(set)[]`, and
    are text without one.
    """
    rules = id_type, labels, skip_duplicates, error_handling, MOST_TYPES
    options = Options("gremlin", Syntax(delimiter, quote, escape), encoding, ";", *rules)
    return _imported(context, path, options, directed)


def _imported(context: Context, patterns: Sequence[str], options: Options, directed: bool) -> Graph:
    if options.syntax.quote and options.syntax.quote == options.syntax.delimiter:
        raise KiteboxesError("The delimiter and the quote must differ.")
    source = Import(read_graph_csv, *_files(context, patterns), options)
    return imported_graph(context, source, directed)


def _files(context: Context, patterns: Sequence[str]) -> tuple[tuple[SourceFile, ...], list[str]]:
    """The files to read, and the paths of those that were named one by one."""
    files, listed, left_out = dict[str, SourceFile](), list[str](), list[str]()
    for pattern in patterns:
        matched = context.files(pattern)
        is_named = matched[0].path == pattern
        listed += [pattern] * is_named
        files |= {file.path: file for file in matched if is_named or may_hold_rows(file)}
        left_out += [f.name for f in matched if f.path not in files and f.name != ARGUMENTS]
    if not files:
        raise KiteboxesError(f"No file in {patterns[0]} is named like CSV. Name each in a list.")
    if left_out:
        rest = f" and {len(left_out) - 5:,} more" * (len(left_out) > 5)
        context.notes.append(
            f"Left out what is not named like CSV: {', '.join(left_out[:5])}{rest}."
        )
    return tuple(files.values()), listed
