"""Reading one block of a CSV file into typed columns, apart from the file's other blocks."""

import contextlib
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.io import line_ends
from kiteboxes.io.byte_scans import count_bytes
from kiteboxes.io.csv.dialect import Dialect
from kiteboxes.io.csv.fields import BadRow, OpenQuote, Splitter
from kiteboxes.io.tables import type_inference
from kiteboxes.io.tables.type_inference import INTEGER, MISSING_WORDS, NOTHING, NUMBER, TEXT, Typing
from kiteboxes.io.text_files import BLOCK_BYTES
from kiteboxes.kernels.columns import parts
from kiteboxes.runtime.placement import frugal
from kiteboxes.runtime.scratch import set_aside

LONGEST_ROW = 4 * BLOCK_BYTES
_PARSED_AS = {type_inference.BOOLEAN: pl.Boolean(), INTEGER: pl.Int64(), NUMBER: pl.Float64()}


@dataclass(frozen=True)
class Rules(Typing):
    """What the user said about the values, and about bad rows."""

    null_value: str = ""
    error_handling: str = "FAILFAST"


@dataclass(frozen=True)
class Cut:
    """A boundary between blocks, which is at the first row that begins after `offset`."""

    offset: int
    in_quotes: bool | None = None
    """Whether the offset is inside quotes. If that is unknown, every line is taken for a row."""


@dataclass(frozen=True)
class RowBlock:
    """The rows between two cuts. A row may span lines, within quotes."""

    dialect: Dialect
    start: Cut
    stop: Cut


@dataclass
class Findings:
    """What a block says about the file. All mappings are by column name."""

    ranks: dict[str, int] = field(default_factory=dict)
    """The index of each column's parser among its candidates."""
    markers: dict[str, str] = field(default_factory=dict)
    """A word that was read as a missing value."""
    examples: dict[str, str] = field(default_factory=dict)
    """A value that is in doubt, or that made a column of numbers text."""
    filled: set[str] = field(default_factory=set)
    respelled: set[str] = field(default_factory=set)
    """The columns with an integer that is written otherwise than it prints, such as `+7`."""
    notes: list[str] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    """See `Splitter.counts`."""
    dropped: set[str] = field(default_factory=set)
    """The reasons for which rows were dropped."""
    failure: Exception | None = None
    """It is not raised here, because it means nothing if the block began inside quotes."""


def guess_types(dialect: Dialect, rules: Rules) -> Findings:
    """Guesses the types from the first rows, so that most blocks are parsed only once."""
    reader = _Reader(dialect, rules, Findings())
    sample = dialect.below_header(dialect.file.sample().encode())
    with contextlib.suppress(OpenQuote, BadRow, KiteboxesError):
        if dialect.may_have_footer:
            sample, _ = dialect.without_footer(sample)
        frame = reader.splitter.split(reader.splitter.standardised(sample), {}, {})
        for name, text in zip(dialect.names, frame, strict=True):
            reader.guess(name, text)
    return reader.findings


def read_block(
    block: RowBlock, rules: Rules, known: Findings
) -> tuple[Findings, pl.DataFrame, pl.DataFrame]:
    """The findings, the rows and the dropped rows."""
    reader = _Reader(block.dialect, rules, known)
    frames: list[pl.DataFrame] = []
    rest = b""
    try:
        for chunk in _chunks(block, reader.findings.notes):
            before = dict(reader.findings.ranks)
            try:
                frames.append(set_aside(reader.read(rest + chunk if rest else chunk)))
                rest = b""
            except OpenQuote:
                if len(rest := rest + chunk) > LONGEST_ROW:
                    raise
            if len(frames) > 1 and reader.findings.ranks != before:
                return read_block(block, rules, reader.findings)
        if rest:
            raise OpenQuote
    except (OpenQuote, BadRow, KiteboxesError) as failure:
        reader.findings.failure = failure.with_traceback(None)
    except UnicodeDecodeError as error:
        reader.findings.failure = block.dialect.file.undecodable(error)
    splitter, findings = reader.splitter, reader.findings
    findings.counts = splitter.counts
    findings.dropped = {reason for reason, _ in splitter.dropped}
    dropped = pl.DataFrame(splitter.dropped, {"reason": pl.String, "row": pl.String}, orient="row")
    frames = frames or [pl.DataFrame(schema=dict.fromkeys(reader.names, pl.String))]
    return findings, parts.concat(frames), dropped


@frugal
def finish(
    frame: pl.DataFrame, rules: Rules, ranks: Mapping[str, int], names: Sequence[str]
) -> pl.DataFrame:
    """The named columns. Those that had no values in this block get their type from the others."""
    own, absent = frame.to_dict(), pl.Series(dtype=pl.String).clear(frame.height)
    columns = {name: own.get(name, absent) for name in names}
    for name, column in columns.items():
        if column.dtype == pl.String:
            _, columns[name] = rules.parse(name, column.alias(""), ranks[name])
    return pl.DataFrame(columns)


def dropped_for(dropped: pl.DataFrame, reason: str) -> pl.DataFrame:
    return dropped.filter(reason=reason).select("row")


def blank_rows(dialect: Dialect, count: int) -> pl.DataFrame:
    return pl.select(row=pl.repeat(dialect.syntax.delimiter * (len(dialect.names) - 1), count))


def count_quotes(dialect: Dialect, start: int, stop: int) -> int:
    with dialect.file.source.open() as content:
        content.seek(start)
        return _quotes(content.read(stop - start), dialect)


def line_of(block: RowBlock, rules: Rules, text: str) -> int | None:
    """The number of the block's first line with that text."""
    dialect = block.dialect
    splitter, line = _Reader(dialect, rules, Findings()).splitter, 1
    if start := _position(block.start, dialect):
        line += sum(count_bytes(chunk, "\n") for chunk in dialect.file.chunks(0, start))
    else:
        line += dialect.lines_above
    for chunk in _chunks(block, []):
        lines = b"\n" + splitter.standardised(chunk) + b"\n"
        whole = [lines.find(b"\n" + text.encode() + end) for end in (b"\n", b"\r")]
        if (at := min((at for at in whole if at >= 0), default=lines.find(text.encode()))) >= 0:
            return line + lines.count(b"\n", 1, at + 1)
        line += lines.count(b"\n") - 2
    return None


class _Reader:
    def __init__(self, dialect: Dialect, rules: Rules, known: Findings) -> None:
        self.names, self.rules = dialect.names, rules
        self.splitter = Splitter(
            dialect.syntax,
            len(self.names),
            rules.error_handling,
            dialect.skips_blank_rows,
            dialect.header,
        )
        ranks = {name: known.ranks.get(name, 0) for name in self.names}
        self.findings = Findings(ranks, dict(known.markers), dict(known.examples))

    def guess(self, name: str, text: pl.Series) -> None:
        candidates, missing, found = self.rules.candidates(name), self.rules.missing, self.findings
        values = type_inference.distinct_values(text, [self.rules.null_value])
        markers = values.intersection(missing)
        values -= markers
        rank = found.ranks[name] = next(
            (i for i, r in enumerate(candidates) if r.may_fit(values)), 0
        )
        if candidates[rank] is INTEGER and name not in self.rules.types:
            found.notes += type_inference.serial_note(name, values)
        if candidates[rank] in _PARSED_AS and markers:
            found.markers[name] = min(markers)
        elif candidates[rank] is TEXT and rank:
            odd = list(itertools.filterfalse(re.compile(NUMBER.shape).fullmatch, values))
            if odd and 2 * len(odd) <= len(values):
                found.examples[name] = min(odd)

    def read(self, chunk: bytes) -> pl.DataFrame:
        numeric, markers = {}, {}
        own_nulls = self.rules.null_value or set(self.rules.missing).difference(MISSING_WORDS)
        for index, name in enumerate(self.names):
            parser = self.rules.candidates(name)[self.findings.ranks[name]]
            if parser in _PARSED_AS and not own_nulls:
                numeric[str(index)] = _PARSED_AS[parser]
            if name in self.findings.markers:
                markers[str(index)] = self.findings.markers[name]
        frame = self.splitter.split(self.splitter.standardised(chunk), numeric, markers)
        frame.columns = list(self.names)
        self.findings.filled |= {c.name for c in frame if c.null_count() < frame.height}
        return pl.DataFrame(self._typed(c) if c.dtype == pl.String else c for c in frame)

    def _typed(self, column: pl.Series) -> pl.Series:
        # Polars would take a name such as `*` for a pattern.
        name, text, found = column.name, column.alias(""), self.findings
        if self.rules.null_value:
            text = text.replace(self.rules.null_value, None)
        candidates, start = self.rules.candidates(name), found.ranks[name]
        rank, values = self.rules.parse(name, text, start)
        found.ranks[name] = rank
        if values.null_count() > text.null_count() and name not in found.markers:
            word: str = text.filter(values.is_null()).drop_nulls()[0]
            found.markers |= {name: word} if word.strip() else {}
        if candidates[rank] is INTEGER and _has_signs(text, values):
            found.respelled.add(name)
        if candidates[rank].doubt:
            marked = text.filter(values.is_not_null() & text.str.contains("[0-9][-,./]"))
            found.examples |= {name: marked[0]} if len(marked) else {}
        elif candidates[rank] is TEXT and rank > start:
            earlier = NUMBER if candidates[start] is NOTHING else candidates[start]
            odd = type_inference.misfits(text, earlier, self.rules.missing)
            if len(odd) and (earlier is candidates[start] or 2 * len(odd) <= text.count()):
                found.examples[name] = odd[0]
        return values.alias(name)


def _has_signs(text: pl.Series, integers: pl.Series) -> bool:
    """Whether one is written like `+7` or `-0`."""
    return bool(text.filter((text < "0") & integers.is_not_null()).str.contains(r"\+|-0").any())


def _chunks(block: RowBlock, notes: list[str]) -> Iterator[bytes]:
    """The block's text without the header and the footer. It adds notes on what it left out."""
    dialect, held_back = block.dialect, b""
    start, stop = (_position(cut, dialect) for cut in (block.start, block.stop))
    for index, chunk in enumerate(dialect.file.raw_chunks(start, stop)):
        chunk = dialect.below_header(chunk) if start == index == 0 else chunk
        if not dialect.may_have_footer:
            yield chunk
        elif len(chunk) < dialect.tail_bytes or not held_back:
            held_back += chunk
        else:
            yield held_back
            held_back = chunk
    if dialect.may_have_footer:
        last, found = dialect.without_footer(held_back)
        notes += found
        yield last


def _position(cut: Cut, dialect: Dialect) -> int:
    source = dialect.file.source
    if cut.offset in (0, source.size):
        return cut.offset
    with source.open() as content:
        for _ in range(dialect.lines_above):
            line_ends.read_line(content)
        if cut.offset < content.tell():
            return content.tell()
        content.seek(cut.offset)
        in_quotes = bool(cut.in_quotes)
        while line := line_ends.read_line(content):
            in_quotes ^= cut.in_quotes is not None and _quotes(line, dialect) % 2 == 1
            if not in_quotes or content.tell() > cut.offset + BLOCK_BYTES:
                break
        return content.tell()


def _quotes(data: bytes, dialect: Dialect) -> int:
    quote, escape = dialect.syntax.quote, dialect.syntax.escape
    escaped = data.count((escape + quote).encode()) if escape not in ("", quote) else 0
    return count_bytes(data, quote) - escaped
