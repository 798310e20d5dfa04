"""Parsing edge lists and adjacency lists, a whole chunk of lines at a time."""

import re
from collections.abc import Sequence

import polars as pl

from kiteboxes.io.delimited import (
    LINE,
    TEXT,
    BadLine,
    decode_lines,
    literal,
    numbered_lines,
    read_numbers,
    refuse_lines,
    shown,
    split_fields,
    split_line,
)
from kiteboxes.io.graph_text import dictionaries
from kiteboxes.io.graph_text.dialect import WEIGHT, Dialect, comment_pattern, looks_like_header
from kiteboxes.io.graph_text.records import (
    ATTRIBUTE,
    DST,
    ID,
    NO_VERTICES,
    SRC,
    Records,
    as_integers,
)
from kiteboxes.io.tables.headers import has_values
from kiteboxes.io.tables.type_inference import MISSING
from kiteboxes.kernels.columns.dtypes import cast_exactly

LINES_BELOW_HEADER = 100

_TEXT, _FIELDS = pl.col(TEXT), pl.col("fields")
_DICTIONARY = "dictionary"


def parse_fields(dialect: Dialect, chunk: bytes, begins_file: bool) -> Records:
    may_be_numbers = dialect.format == "edge_list" and not (begins_file and dialect.header)
    if may_be_numbers and (edges := _edges_of_numbers(chunk, dialect)) is not None:
        return Records(edges.height, edges, NO_VERTICES)
    text = decode_lines(chunk)
    lines = numbered_lines(text, " " if dialect.separator == "\t" else " \t")
    rows = lines.filter(_TEXT.str.strip_chars(" \t" + dialect.separator) != "")
    filled = rows.height
    for marker in dialect.comments:
        rows = rows.filter(~_TEXT.str.starts_with(marker))
    comments = filled - rows.height
    if dialect.dictionaries:
        rows = _with_dictionaries(rows, dialect.separator)
    if any(marker in text for marker in dialect.comments):
        rows = rows.with_columns(_TEXT.str.replace(comment_pattern(dialect.comments), ""))
    if begins_file and rows.height:
        rows = _without_header(rows, dialect)
    if dialect.header_lines and re.search("[A-Za-z]{2}", dialect.header_lines[-1]):
        # Files that were joined end to end repeat the header. Single letters may be an edge.
        rows = rows.filter(_TEXT.str.strip_chars_start("\ufeff") != dialect.header_lines[-1])
    rows = rows.with_columns(fields=split_fields(dialect.separator, text))
    read = _edge_list if dialect.format == "edge_list" else _adjacency
    edges, vertices = read(rows, dialect)
    if dialect.dictionaries:
        edges = edges.drop(_DICTIONARY).hstack(dictionaries.attributes_of(edges[_DICTIONARY]))
    untyped = not dialect.dictionaries
    records = Records(lines.height, edges.drop(LINE), vertices, comments, untyped=untyped)
    if dialect.id_type == "text":
        return records
    return _with_integer_ids(records, edges[LINE], required=dialect.id_type == "integer")


def _edges_of_numbers(chunk: bytes, dialect: Dialect) -> pl.DataFrame | None:
    if b"-" in chunk and re.search(rb"-0(?![.0-9])", chunk):  # The id -0 is not the id 0.
        return None
    names = [SRC, DST, *(ATTRIBUTE + name for name in dialect.fields)]
    schema: dict[str, pl.DataType] = dict.fromkeys(names, pl.Int64())
    if WEIGHT in dialect.fields and b"." in chunk:
        schema[ATTRIBUTE + WEIGHT] = pl.Float64()
    return read_numbers(chunk, schema, dialect.separator)


def _with_dictionaries(rows: pl.DataFrame, separator: str) -> pl.DataFrame:
    """Moves the dictionaries from the text to a column of their own."""
    gaps = " \t" + separator
    dictionary = pl.col(_DICTIONARY)
    found = _TEXT.str.extract(rf"[{literal(gaps)}]\{{.*", 0).str.slice(1).str.strip_chars_end(gaps)
    rows = rows.with_columns(found.alias(_DICTIONARY))
    cause = "Its attributes are not a dictionary like {'weight': 2.5}."
    refuse_lines(rows, (~dictionary.str.contains(dictionaries.PATTERN), cause))
    ends = _TEXT.str.strip_chars_end(gaps).str.strip_suffix(dictionary.fill_null(""))
    return rows.with_columns(ends.str.strip_chars_end(gaps))


def _without_header(rows: pl.DataFrame, dialect: Dialect) -> pl.DataFrame:
    head = rows[TEXT].head(LINES_BELOW_HEADER).to_list()
    above = len(dialect.header_lines)
    if tuple(map(str.strip, head[:above])) == dialect.header_lines:  # Some parts lack a header.
        rows, head = rows[above:], head[above:]
    if not head:
        return rows
    if not dialect.header and _names_the_weight(split_line(head[0], dialect.separator), dialect):
        otherwise = "if its weight is a word, give that field another name in `edge_fields`"
    elif dialect.id_type != "text" and looks_like_header(head, dialect.separator):
        otherwise = "if these are ids, set `id_type` to 'text'"
    else:
        return rows
    advice = (
        "a second header, or units. If so, remove it or add its first word to `comments`"
        if dialect.header
        else "a header. If it is one, set `header`"
    )
    raise BadLine(rows[LINE][0], f"{shown(head[0])} looks like {advice}, and {otherwise}.")


def _names_the_weight(first: Sequence[str], dialect: Dialect) -> bool:
    """Whether a line has no number at all, and a word where its weight would be."""
    if dialect.format != "edge_list" or WEIGHT not in dialect.fields or has_values(first):
        return False
    weight = "".join(first[2 + dialect.fields.index(WEIGHT) :][:1])
    return weight not in MISSING and pl.Series([weight]).cast(pl.Float64, strict=False).has_nulls()


def _field(index: int) -> pl.Expr:
    return _FIELDS.list.get(index, null_on_oob=True)


def _attributes(names: Sequence[str], first: int) -> list[pl.Expr]:
    return [_field(i).alias(ATTRIBUTE + name) for i, name in enumerate(names, first)]


def _edge_list(rows: pl.DataFrame, dialect: Dialect) -> tuple[pl.DataFrame, pl.DataFrame]:
    width = 2 + len(dialect.fields)
    expected = f"{width} fields ({', '.join(['source', 'destination', *dialect.fields])})"
    rows = rows.with_columns(
        _field(0).alias(SRC), _field(1).alias(DST), *_attributes(dialect.fields, 2)
    )
    surplus = _FIELDS.list.slice(width).list.drop_nulls().list.len()
    checks = [
        (
            pl.col(SRC).is_null() | pl.col(DST).is_null(),
            "An edge needs a source and a destination. For a list of vertices, set `format` to "
            "'adjacency', and for another separator, set `separator`.",
        ),
        (
            (surplus > 0) | (_FIELDS.list.len() < width * dialect.exact),
            f"Each line should have {expected}. If their number varies, name them all in "
            "`edge_fields`, or set `format` to 'adjacency'.",
        ),
    ]
    if WEIGHT in dialect.fields:
        weight = pl.col(ATTRIBUTE + WEIGHT)
        rows = rows.with_columns(pl.when(~weight.is_in(MISSING)).then(weight))
        cause = (
            "Its weight is not a number like 1234.5. Import CSV reads other spellings. To read "
            "that field as text, give it another name in `edge_fields`."
        )
        checks += [(weight.is_not_null() & weight.cast(pl.Float64, strict=False).is_null(), cause)]
    refuse_lines(rows, *checks)
    edges = rows.drop(TEXT, "fields")
    if WEIGHT in dialect.fields:
        whole = as_integers(edges[ATTRIBUTE + WEIGHT])
        if whole.null_count() > edges[ATTRIBUTE + WEIGHT].null_count():
            cast_exactly(whole, pl.Float64(), WEIGHT)
            return edges.cast({ATTRIBUTE + WEIGHT: pl.Float64}), NO_VERTICES
        edges = edges.with_columns(whole.alias(ATTRIBUTE + WEIGHT))
    return edges, NO_VERTICES


def _adjacency(rows: pl.DataFrame, dialect: Dialect) -> tuple[pl.DataFrame, pl.DataFrame]:
    leading = 1 + len(dialect.fields)
    rows = rows.with_columns(_field(0).str.strip_suffix(":").replace("", None).alias(ID))
    expected = ", ".join(["id", *dialect.fields])
    refuse_lines(
        rows,
        (pl.col(ID).is_null(), "Its vertex has no id."),
        (_FIELDS.list.len() < leading, f"Each line should begin with {expected}."),
    )
    edges = rows.select(LINE, pl.col(ID).alias(SRC), _FIELDS.list.slice(leading).alias(DST))
    edges = edges.explode(DST).drop_nulls(DST)
    if edges[DST].str.contains_any([",", ";", " "]).any():  # As in `1<tab>2,3,4`.
        target = pl.col(DST)
        numbers = target.str.contains(r"^(-?\d+[,; ]+)+(-?\d+)?$") & (dialect.id_type != "text")
        apart = pl.when(numbers).then(target.str.extract_all(r"-?\d+")).otherwise(pl.list(target))
        edges = edges.with_columns(apart.alias(DST)).explode(DST)
    return edges, rows.select(ID, LINE, *_attributes(dialect.fields, 1))


def _with_integer_ids(records: Records, edge_lines: pl.Series, required: bool) -> Records:
    edges, vertices = records.edges, records.vertices
    texts = [edges[SRC], edges[DST], vertices[ID].cast(pl.String)]
    lines = [edge_lines, edge_lines, vertices[LINE]]
    src, dst, ids = numbers = [as_integers(text).alias(text.name) for text in texts]
    misfits = [
        (line[at], text[at])
        for text, number, line in zip(texts, numbers, lines, strict=True)
        for at in number.is_null().arg_true().head(1)
    ]
    if not misfits:
        edges, vertices = edges.with_columns(src, dst), vertices.with_columns(ids)
        return records._replace(edges=edges, vertices=vertices)
    line, text = min(misfits, key=lambda misfit: misfit[0])
    if required:
        raise BadLine(line, f"The id {shown(text)} is not a plain 64-bit integer.")
    return records._replace(text_id=(line, text))
