"""GML: keys, each with a number, a string, or a list of further keys in brackets.

Polars takes it apart, because igraph turns integers into floats, and NetworkX is twenty times as
slow and keeps neither the order of edges nor undeclared parallel ones.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.graphs import lines
from kiteboxes.io.graphs.data import (
    ID,
    NETWORKX_KEY,
    Columns,
    GraphData,
    counting,
    integers_if_exact,
    positions_of,
    require_keys,
)
from kiteboxes.io.graphs.declared import BOOLEANS
from kiteboxes.io.graphs.lines import Lines, joined, optional
from kiteboxes.io.graphs.sources import Source
from kiteboxes.io.graphs.values import mixed_note, placed, require_cells, rounds_integers, unescaped
from kiteboxes.names import unused_name

RESERVED = {
    "graph": {"node", "edge", "directed", "multigraph"},
    "vertex": {"id"},
    "edge": {"source", "target"},
}
DEEPEST = 100
LABEL = "label"

_ADDED, _LABELS = "kiteboxes", "labels_are_ids"
"""A section before the graph, on what was changed for NetworkX's sake. Reading undoes that."""
_TOKEN = r'[^ \t\n\[\]"#]+|[\[\]]|"[^"]*"|"|#.*'
_MAY_LACK_QUOTES = ("id", "label", "source", "target")
_LIST_MARK = '"_networkx_list_start"'
_KEY, _VALUE, _DEPTH = pl.col("key"), pl.col("value"), pl.col("depth")


@dataclass(frozen=True)
class _Lists:
    """Lists in brackets at one depth, such as all nodes. Each becomes a row."""

    items: pl.DataFrame
    """The `key`, `value` and `depth` of each item in those lists, and the `row` of its list."""
    depth: int
    count: int

    def by_key(self) -> dict[str, "_Lists"]:
        """The lists' own items by their key, each followed by the items nested in it."""
        owner = pl.when(self.depth == _DEPTH).then(_KEY).forward_fill().alias("owner")
        groups = self.items.with_columns(owner).partition_by(
            "owner", as_dict=True, include_key=False
        )
        return {key: replace(self, items=items) for (key,), items in groups.items()}

    def within(self) -> "_Lists":
        """The lists that are one level deeper."""
        opens = (self.depth == _DEPTH) & (_VALUE == "[")
        rows = self.items.with_columns(row=opens.cum_sum())
        count = rows["row"][-1] if rows.height else 0
        inner = rows.filter(self.depth < _DEPTH).with_columns(pl.col("row") - 1)
        return _Lists(inner, self.depth + 1, count)


def read(source: Source) -> GraphData:
    file = _Lists(_items(source.utf8()), 0, 1)
    nothing = replace(file, items=file.items.clear())
    outermost = file.by_key()
    graph = outermost.get("graph", nothing).within()
    if graph.count != 1:
        raise KiteboxesError(f"It must hold one graph, and it holds {graph.count}.")
    parts, notes = graph.by_key(), list[str]()
    _refuse_misplaced(outermost, {"graph"})
    _refuse_misplaced(parts, {"node", "edge"})
    nodes, edges = (parts.pop(name, nothing).within() for name in ("node", "edge"))
    vertex, edge, whole = (
        _columns(each, notes) for each in (nodes.by_key(), edges.by_key(), parts)
    )
    keys = _ids(vertex, ID, nodes.count)
    require_keys(keys, "The node id")
    src, dst = (_ends(_ids(edge, end, edges.count), end, keys) for end in ("source", "target"))
    whole.pop("multigraph", None)
    [directed] = whole.pop("directed", pl.Series([0])).to_list()
    if (word := str(directed).lower()) not in BOOLEANS:
        raise KiteboxesError(f"`directed` must be 0 or 1, not {directed!r}.")
    added = _columns(outermost.get(_ADDED, nothing).within().by_key(), [])
    if _LABELS in added:
        vertex.pop(LABEL, None)
    for columns, name in [(vertex, LABEL), (edge, NETWORKX_KEY)]:
        if name in added and (written := added[name].item()) in columns:
            columns[name] = columns.pop(written)
    keys = integers_if_exact(keys) if keys.dtype == pl.String else keys
    return GraphData(keys, src, dst, BOOLEANS[word], vertex, edge, whole, notes)


def _refuse_misplaced(found: Mapping[str, _Lists], allowed: set[str]) -> None:
    for name in sorted(found.keys() - allowed):
        if name.lower() in ("graph", "node", "edge") and "[" in found[name].items["value"]:
            raise KiteboxesError(
                f"The section `{name}` is not understood. Each `node` and `edge` must be directly "
                "in the one `graph`, and in lower case."
            )


def _items(content: bytes) -> pl.DataFrame:
    """Each `key` with its `value` and `depth`. The value of a list is its opening bracket."""
    text = pl.Series([content]).cast(pl.String)
    tokens = text.str.extract_all(_TOKEN).explode()
    if b"#" in content:
        tokens = tokens.filter(~tokens.str.starts_with("#"))
    closes = tokens == "]"
    depths = ((tokens == "[").cast(pl.Int32) - closes.cast(pl.Int32)).cum_sum()
    if (depths > DEEPEST).any():
        raise KiteboxesError("Its lists are nested too deeply.")
    if (depths < 0).any() or depths.last():
        raise KiteboxesError("Its brackets do not pair up.")
    words = pl.DataFrame({"word": tokens, "depth": depths}).filter(~closes)
    keys, values = words.gather_every(2), words.gather_every(2, 1)
    odd = [key for key in keys["word"].unique() if not re.fullmatch(r'[^\W\d][^"]*', key)]
    for at in keys["word"].is_in(odd).arg_true().head(1) if odd else ():
        near = " ".join(words["word"][max(0, 2 * at - 4) : 2 * at + 1])
        raise KiteboxesError(f"The last word of {near[-80:]!r} should be a key.")
    opened = values["depth"] - (values["word"] == "[").cast(pl.Int32)
    if len(keys) > len(values) or (opened != keys["depth"]).any():
        raise KiteboxesError("A key at the end of a list has no value.")
    return keys.select("depth", key="word", value=values["word"], row=pl.lit(0, pl.UInt32))


def _columns(by_key: Mapping[str, _Lists], notes: list[str], prefix: str = "") -> Columns:
    """A key that repeats gives a list. Other nested keys are spread out, as in `graphics_x`."""
    columns: Columns = {}
    for key, lists in by_key.items():
        require_cells(len(by_key), lists.count)
        own = lists.items.filter(lists.depth == _DEPTH)
        repeats = bool((own["row"].diff() == 0).any())
        nested, plain = own.filter(_VALUE == "["), own.filter(_VALUE != "[", _VALUE != _LIST_MARK)
        found: list[tuple[str, pl.Series, pl.Series]] = []
        if plain.height:
            found.append((key, _typed(plain["value"], key, prefix, notes), plain["row"]))
        inner = _columns(lists.within().by_key(), notes, f"{prefix}{key}_") if nested.height else {}
        if inner and repeats:
            found.append((key, pl.DataFrame(inner).to_struct(), nested["row"]))
        else:
            found += [(f"{key}_{name}", column, nested["row"]) for name, column in inner.items()]
        for name, values, rows in found:
            free = unused_name(name, columns if name == key else {*columns, *by_key})
            columns[free] = placed(values, rows, lists.count, repeats)
    return columns


def _typed(words: pl.Series, key: str, prefix: str, notes: list[str]) -> pl.Series:
    for dtype in (pl.Int64, pl.Int128, pl.Float64):
        if words.head(1).cast(dtype, strict=False).has_nulls():
            continue
        numbers = words.cast(dtype, strict=False)
        if numbers.has_nulls():
            continue
        if not (dtype.is_float() and rounds_integers(words, numbers)):
            return numbers
    bare = words.filter(~words.str.starts_with('"') | (words == '"'))
    wrong = bare.filter(bare.cast(pl.Float64, strict=False).is_null())
    if len(wrong) and (key not in _MAY_LACK_QUOTES or (wrong == '"').any()):
        raise KiteboxesError(f"`{key} {wrong[0]:.60}` has neither a number nor text in quotes.")
    if len(bare) > len(wrong):
        notes.append(mixed_note(prefix + key))
    return unescaped(words.str.strip_chars('"'))


def _ids(columns: Columns, name: str, count: int) -> pl.Series:
    ids = columns.pop(name, counting(0))
    if ids.count() < count or ids.dtype.is_nested():
        raise KiteboxesError(f"Each {'node' if name == ID else 'edge'} needs one `{name}`.")
    return ids


def _ends(ids: pl.Series, name: str, keys: pl.Series) -> pl.Series:
    if ids.dtype != keys.dtype:
        ids, keys = ids.cast(pl.String), keys.cast(pl.String)
    ends = positions_of(ids, keys)
    if ends.has_nulls():
        raise KiteboxesError(f"An edge has the undefined {name} {ids.filter(ends.is_null())[0]}.")
    return ends


def legal_names(kind: str, names: list[str]) -> list[str]:
    """The names as GML keys: letters, digits and underscores, and none that it reserves."""
    reserved = RESERVED[kind] | {"NaN", "Inf"}
    legal: list[str] = []
    for name in names:
        key = re.sub(r"^(?![A-Za-z])", "x", re.sub(r"\W", "_", name, flags=re.ASCII))
        legal.append(unused_name(key, {*reserved, *legal, *names} - ({name} - reserved)))
    return legal


def write(data: GraphData) -> Lines:
    """The keys must be integers, and the names legal."""
    keys, changes = data.keys, _fit_to_networkx(data)
    if changes:
        yield f"{_ADDED} [ {' '.join(changes)} ]"
    yield f"graph [\n  directed {int(data.directed)}"
    if data.has_parallel_edges():
        yield "  multigraph 1"
    if data.graph:
        yield joined(" ", *_pairs(data.graph))
    yield joined("  node [ id ", keys, *_pairs(data.vertex), " ]")
    src, dst = keys.gather(data.src), keys.gather(data.dst)
    yield joined("  edge [ source ", src, " target ", dst, *_pairs(data.edge), " ]")
    yield "]"


def _fit_to_networkx(data: GraphData) -> list[str]:
    """NetworkX needs a distinct label on each node, and a distinct `key` on parallel edges."""
    changes = []

    def rename(columns: Columns, name: str) -> None:
        written = unused_name(name, columns)
        columns[written] = columns.pop(name)
        changes.append(f'{name} "{written}"')

    labels = data.vertex.get(LABEL)
    if labels is None or labels.drop_nulls().n_unique() < len(labels):
        if labels is not None:
            rename(data.vertex, LABEL)
        data.vertex = {LABEL: data.keys.cast(pl.String), **data.vertex}
        changes.append(f"{_LABELS} 1")
    if (keys := data.edge.get(NETWORKX_KEY)) is not None and data.has_parallel_edges():
        edges = pl.DataFrame({"pair": data.pairs(data.directed), "key": keys})
        if keys.has_nulls() or edges.is_duplicated().any():
            rename(data.edge, NETWORKX_KEY)
    return changes


def _pairs(columns: Columns) -> list[pl.Series]:
    return [optional(f" {name} ", _written(column)) for name, column in columns.items()]


def _written(column: pl.Series) -> pl.Series:
    if column.dtype == pl.String:
        foreign = column.str.extract_all(r"[^\x00-\x7f]").explode().drop_nulls().unique()
        # igraph decodes only these two names, and NetworkX reads only ASCII.
        named = column.str.replace_many({"&": "&amp;", '"': "&quot;"})
        return joined('"', lines.with_references(named, "".join([lines.CONTROLS, *foreign])), '"')
    numbers = column.cast(pl.Int8) if column.dtype == pl.Boolean else column
    return lines.number_text(numbers, infinity="INF", nan="NAN")
