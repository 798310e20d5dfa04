"""Edge attributes as NetworkX writes them after an edge's ends: `{'weight': 2.0, 'kind': 'road'}`.

They are taken apart by patterns, and never evaluated. A list or the like stays the text that it is.
"""

import codecs

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.graph_text.records import ATTRIBUTE
from kiteboxes.kernels.columns.dtypes import cast_exactly

MOST_KEYS = 1000
DEEPEST = 4

_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ESCAPE = r"\\(ud[89ab]..\\ud[c-f]..|x[0-9a-f]{2}|u[0-9a-f]{4}|U000[0-9a-f]{5}|[\\'\x22nrtbf])"
_NUMPY_SCALAR = r"^np\.(?:(?:float|u?int)[0-9]+|str_)\((.*)\)$|^np\.(True|False)_$"
_BOOLEANS = {"True": True, "False": False, "true": True, "false": False}


def _value_pattern() -> str:
    plain = r"""[^'"()\[\]{}]"""
    inner = f"{_STRING}|{plain}"
    for _ in range(DEEPEST):
        brackets = rf"[(\[{{](?:{inner})*[)\]}}]"
        inner = f"{_STRING}|{plain}|{brackets}"
    return rf"""(?:{_STRING}|{brackets}|[^,'"()\[\]{{}}])+"""


_KEY = rf"(?:{_STRING}|-?[0-9]+)"
_ITEM = f"{_KEY} *: *{_value_pattern()}"
PATTERN = rf"^\{{ *(?:{_ITEM}(?:, *{_ITEM})*)?\}}$"


def attributes_of(dictionaries: pl.Series) -> list[pl.Series]:
    """A column for each key. The dictionaries must match `PATTERN`, or be null."""
    items = dictionaries.str.extract_all(_ITEM).to_frame("item").with_row_index("row")
    items = items.explode("item").drop_nulls()
    key, rest = pl.col("key"), pl.col("item").str.strip_prefix(pl.col("key"))
    items = items.with_columns(key=pl.col("item").str.extract(f"^{_KEY}", 0))
    items = items.select("row", key, value=rest.str.strip_chars_start(": ").str.strip_chars_end())
    items = items.with_columns(key=_unquoted(items["key"]))
    if items["key"].n_unique() > MOST_KEYS:
        raise KiteboxesError(f"The edges have more than {MOST_KEYS:,} different attributes.")
    columns = []
    for (name,), own in items.partition_by("key", as_dict=True).items():
        values = _typed(own["value"], str(name))
        if values.count():
            column = values.clear(len(dictionaries)).scatter(own["row"], values)
            columns.append(column.alias(f"{ATTRIBUTE}{name}"))
    return columns


def _typed(written: pl.Series, name: str) -> pl.Series:
    if written.str.starts_with("np.").any():
        written = written.str.replace(_NUMPY_SCALAR, "${1}${2}")
    written = written.set(written.is_in(["None", "null", "nan", "NaN"]), None)
    integers = written.cast(pl.Int64, strict=False)
    if integers.count() == written.count():
        return integers
    numbers = written.cast(pl.Float64, strict=False)
    if numbers.count() == written.count() and not written.str.contains("^-?[0-9]{19,}$").any():
        cast_exactly(integers, pl.Float64(), name)
        return numbers
    if written.is_in(_BOOLEANS.keys()).all():
        return written.replace_strict(_BOOLEANS, return_dtype=pl.Boolean)
    return _unquoted(written)


def _unquoted(written: pl.Series) -> pl.Series:
    quoted = written.str.starts_with("'") | written.str.starts_with('"')
    inner = written.str.slice(1).str.head(-1)
    if inner.str.contains("\\", literal=True).any():
        escapes = inner.str.extract_all(_ESCAPE).explode().drop_nulls().unique()
        meanings = {escape: _unescaped(escape) for escape in escapes}
        inner = inner.str.replace_many(meanings, leftmost=True) if meanings else inner
    return inner.zip_with(quoted.fill_null(False), written)


def _unescaped(escape: str) -> str:
    """JSON writes a character beyond 16 bits as two escapes."""
    text = codecs.decode(escape, "unicode_escape")
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
