"""Writing to Hive: a draft table is filled, and then renamed or copied by one statement.

The protocol has no parameters and no upload, so rows have to travel within statements. They go as
one literal in Base64, which the server splits and decodes. No value can therefore end the literal,
be taken for a variable, or depend on how the server reads backslashes.
"""

import contextlib
import re
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.destinations import Claim
from kiteboxes.io.tables.batches import Batches
from kiteboxes.io.tables.conversions import require_fit
from kiteboxes.io.tables.database_writers import columns
from kiteboxes.io.tables.database_writers.columns import ColumnType
from kiteboxes.io.tables.simple_types import flat
from kiteboxes.io.tables.warehouses.hive import (
    DTYPES,
    Refused,
    Session,
    connected,
    name_parts,
    quoted,
)

BYTES_PER_INSERT = 4_000_000
_NULL, _BETWEEN_CELLS, _BETWEEN_ROWS = "~", ",", "!"
"""None of them is in Base64's alphabet, or special in a regular expression."""


@dataclass(frozen=True)
class _Layout:
    types: dict[str, str]
    partitions: Sequence[str]
    separators: Sequence[str] = ()
    """What would end a field or a row, in a table that is stored as text."""


def write(
    claim: Claim, url: str, table: str, mode: str, frames: Batches, partition_by: Sequence[str]
) -> None:
    *database, name = name_parts(table)
    if len(database) > 1 or not all(re.fullmatch(r"\w+", p, re.ASCII) for p in [*database, name]):
        raise KiteboxesError(
            f"{table!r} must be like `table` or `database.table`, in letters, digits and _."
        )
    draft = f"kiteboxes_draft_{uuid.uuid4().hex[:12]}"
    with contextlib.ExitStack() as after, _in_database(url, database) as session:
        exists = _is_listed(session, "tables", name)
        columns.require_mode(table, mode, exists)
        if exists and _is_listed(session, "views", name):
            raise KiteboxesError(f"{table!r} is a view, so it is not written.")
        if mode == columns.INSERT:
            layout = _layout_of(session, name)
            if partition_by and {p.lower() for p in partition_by} != {
                p.lower() for p in layout.partitions
            }:
                raise KiteboxesError(
                    f"The table is partitioned by {list(layout.partitions)}. Leave `partition_by` "
                    "empty, since inserting follows the table."
                )
        else:
            frames = frames.map(flat)
            layout = _Layout({c: _declared(t) for c, t in frames.schema.items()}, partition_by)
        names = columns.matched(frames.schema, layout.types)
        if absent := [p for p in layout.partitions if p not in names]:
            raise KiteboxesError(f"The table is partitioned by {absent[0]!r}, which is missing.")
        types = {column: _column_type(layout.types[column]) for column in names}
        frames = frames.map(lambda frame: _checked(columns.fitted(frame, types), layout))
        after.callback(_drop, url, database, draft)
        _fill(session, draft, types, () if mode == columns.INSERT else partition_by, frames)
        if mode == columns.INSERT:
            _copy(claim, session, draft, name, names, layout.partitions)
        else:
            claim()
            _rename(session, draft, name, exists)
            after.pop_all()


@contextlib.contextmanager
def _in_database(url: str, database: Sequence[str]) -> Iterator[Session]:
    with connected(url) as session:
        for name in database:
            session.run(f"use {quoted(name)}", stoppable=False)
        yield session


def _drop(url: str, database: Sequence[str], draft: str) -> None:
    """On a new connection, since Stop may have left the other one in the middle of a message."""
    with contextlib.suppress(Exception), _in_database(url, database) as session:
        session.run(f"drop table if exists {draft}", stoppable=False)


def _fill(
    session: Session,
    draft: str,
    types: Mapping[str, ColumnType],
    partitions: Sequence[str],
    frames: Batches,
) -> None:
    def typed(names: Sequence[str]) -> str:
        return ", ".join(f"{quoted(name)} {types[name].declared}" for name in names)

    if not (plain := [name for name in types if name not in partitions]):
        raise KiteboxesError("At least one column must stay out of `partition_by`.")
    partitioned = f"partitioned by ({typed(partitions)}) " if partitions else ""
    session.run(f"create table {draft} ({typed(plain)}) {partitioned}stored as parquet")
    order = [*plain, *partitions]
    cells = ", ".join(_decoded(f"cells[{i}]", types[name]) for i, name in enumerate(order))
    for frame in frames:
        for rows in _literals([frame[name] for name in order]):
            session.run(
                f"insert into table {draft} {_partition(partitions)} select {cells} from "
                f"(select split(line, '{_BETWEEN_CELLS}') as cells from "
                f"(select explode(split('{rows}', '{_BETWEEN_ROWS}')) as line) a) b"
            )


def _literals(frame: Sequence[pl.Series]) -> Iterator[str]:
    cells = pl.DataFrame({str(i): _encoded(column.alias("")) for i, column in enumerate(frame)})
    lines = cells.select(line=pl.concat_str(pl.all(), separator=_BETWEEN_CELLS))
    ends = (pl.col("line").str.len_bytes().cast(pl.Int64) + 1).cum_sum()
    for piece in lines.with_columns(piece=ends // BYTES_PER_INSERT).partition_by("piece"):
        yield piece["line"].str.join(_BETWEEN_ROWS).item()


def _encoded(values: pl.Series) -> pl.Series:
    if values.dtype == pl.Datetime:
        values = values.dt.to_string("%F %T%.6f")
    elif values.dtype.is_float():
        values = values.cast(pl.String).str.replace("inf", "Infinity")
    if values.dtype != pl.Binary:
        values = values.cast(pl.String).cast(pl.Binary)
    return values.bin.encode("base64").fill_null(_NULL)


def _decoded(cell: str, type: ColumnType) -> str:
    value = f"unbase64(if({cell} = '{_NULL}', cast(null as string), {cell}))"
    if type.dtype == pl.Binary:
        return value
    text = f"decode({value}, 'UTF-8')"
    return text if type.dtype == pl.String else f"cast({text} as {type.declared})"


def _checked(frame: pl.DataFrame, layout: _Layout) -> pl.DataFrame:
    """Refuses what Hive would silently make null, or split into several fields."""
    for column in frame:
        values = column.alias("")
        if values.dtype in (pl.Date, pl.Datetime):
            require_fit(column, values.dt.year().is_between(1, 9999), "Hive")
        elif values.dtype == pl.String and column.name in layout.partitions:
            fits = ~values.is_in(["", "__HIVE_DEFAULT_PARTITION__"])
            require_fit(column, fits, "the name of a partition")
        elif values.dtype == pl.String and layout.separators:
            fits = ~values.str.contains_any(list(layout.separators)) & (values != r"\N")
            require_fit(column, fits, "a table that is stored as text")
    return frame


def _rename(session: Session, draft: str, name: str, exists: bool) -> None:
    old, table = draft.replace("draft", "old"), quoted(name)
    try:
        if exists:
            session.run(f"alter table {table} rename to {old}")
        try:
            session.run(f"alter table {draft} rename to {table}")
        except Refused as refusal:
            if exists:
                try:
                    session.run(f"alter table {old} rename to {table}")
                except Refused:
                    raise Refused(f"{refusal} The old table is whole, but named {old}.") from None
            raise
    except Refused as refusal:
        raise KiteboxesError(f"{refusal} No new rows were written.") from None
    except Exception as error:
        kept = f" If it is missing, the old table is whole under the name {old}." * exists
        raise KiteboxesError(
            f"The connection failed while the new table was renamed ({error}). {name!r} has either "
            f"all of the new rows or none.{kept}"
        ) from None
    try:
        if exists:
            session.run(f"drop table {old}")
    except Exception as error:
        raise KiteboxesError(
            f"All rows were written, but the old table is still there as {old}: {error}"
        ) from None


def _copy(
    claim: Claim,
    session: Session,
    draft: str,
    name: str,
    names: Sequence[str],
    partitions: Sequence[str],
) -> None:
    def count(table: str) -> int:
        return int(session.frame(f"select count(*) from {quoted(table)}").item())

    listed = ", ".join(map(quoted, [*(n for n in names if n not in partitions), *partitions]))
    before = count(name)
    claim()
    try:
        session.run(
            f"insert into table {quoted(name)} {_partition(partitions)} ({listed}) "
            f"select {listed} from {draft}"
        )
    except Refused as refusal:
        outcome = f"The table had {before:,} rows before, and could not be counted again."
        with contextlib.suppress(Exception):
            outcome = f"The table had {before:,} rows before, and has {count(name):,} now."
        raise KiteboxesError(f"{refusal} {outcome}") from None
    except Exception as error:
        raise KiteboxesError(
            f"The connection failed during the statement that inserts all rows ({error}). The "
            f"table had {before:,} rows before. Count them before you run the export again."
        ) from None


def _partition(names: Sequence[str]) -> str:
    return f"partition ({', '.join(map(quoted, names))})" if names else ""


def _is_listed(session: Session, kind: str, name: str) -> bool:
    """Spark has the database in the first column, and Hive the name."""
    found = session.frame(f"show {kind} like '{name.lower()}'")
    return name.lower() in found.to_series(min(1, found.width - 1)).str.to_lowercase()


def _layout_of(session: Session, name: str) -> _Layout:
    described = session.frame(f"describe formatted {quoted(name)}").fill_null("").rows()
    rows = [[cell.strip(" ") for cell in row] for row in described]
    sections: dict[str, dict[str, str]] = {"": {}}
    section = ""
    for first, second, *_ in rows:
        if first.startswith("# ") and not second:
            section = first
        elif first and first != "# col_name":
            sections.setdefault(section, {})[first] = second
    partitions = sections.get("# Partition Information", {})
    text = "\n".join("=".join(row) for row in rows)
    separators = []
    if "LazySimpleSerDe" in text or "OpenCSVSerde" in text:
        delimiters = re.findall(r"field\.delim=(\\t|.)", text)
        separators = ["\n", "\r", "\x01", *(d.replace(r"\t", "\t") for d in delimiters)]
    return _Layout(sections[""] | partitions, list(partitions), separators)


def _declared(dtype: pl.DataType) -> str:
    if isinstance(dtype, pl.Decimal):
        return f"decimal({dtype.precision or 38},{dtype.scale})"
    if dtype == pl.Datetime:
        return "timestamp"
    own = {each: name for name, each in DTYPES.items()}
    return own.get(dtype, "bigint" if dtype.is_integer() else "string")


def _column_type(declared: str) -> ColumnType:
    match re.findall(r"\w+", declared):
        case ["decimal", precision, scale]:
            return ColumnType(declared, pl.Decimal(int(precision), int(scale)))
        case ["varchar" | "char", length]:
            return ColumnType(declared, pl.String(), length=int(length))
        case ["timestamp_ntz"]:
            return ColumnType(declared, pl.Datetime("us"))
        case [plain] if plain in DTYPES:
            return ColumnType(declared, DTYPES[plain])
    raise KiteboxesError(f"A column of the type {declared} cannot be written. Leave it out.")
