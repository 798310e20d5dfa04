"""Reading CSV files in parallel blocks, which then agree on each column's type."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from kiteboxes.errors import KiteboxesError
from kiteboxes.io.csv import blocks as csv_blocks
from kiteboxes.io.csv.blocks import Cut, Findings, RowBlock, Rules
from kiteboxes.io.csv.dialect import Dialect, Hints, sniff
from kiteboxes.io.csv.fields import BLANK_ROWS, BadRow, OpenQuote
from kiteboxes.io.files import SourceFile
from kiteboxes.io.tables import type_inference
from kiteboxes.io.tables.schemas import common_columns, require_columns
from kiteboxes.operations.imports.base import Parsed
from kiteboxes.operations.tasks import Part, Tasks

BLANK = "every field is empty"
"""The reason for dropped rows that held no data."""


@dataclass
class _Read:
    block: RowBlock
    findings: Findings
    rows: Part
    dropped: Part


def read_csv(
    tasks: Tasks, files: Sequence[SourceFile], hints: Hints, wanted: Sequence[str], rules: Rules
) -> Parsed:
    dialects = _dialects(tasks, files, hints)
    first = dialects[0]
    every = list(dict.fromkeys(name for dialect in dialects for name in dialect.names))
    require_columns(list(rules.types), every)
    paths = [dialect.file.source.path for dialect in dialects]
    untyped = [name for name in every if wanted and name not in wanted]
    # A blank name may be only a delimiter at the end of each line, so no file needs to have it.
    named = [d.names if wanted or not any(d.header) else d.named for d in dialects]
    _, lacking = common_columns(paths, named, wanted)
    marks = "".join(mark for mark in ".," if any(mark in d.ambiguous_marks for d in dialects))
    rules = replace(
        rules,
        formats=replace(rules.formats, delimiter=first.syntax.delimiter, ambiguous_marks=marks),
        types={**dict.fromkeys(untyped, "text"), **rules.types},
    )
    [known] = tasks.fetch([tasks.add(csv_blocks.guess_types, first, rules)])
    notes = [*(note for dialect in dialects for note in dialect.notes), *known.notes, *lacking]
    reads = _read_files(tasks, dialects, rules, known)
    while stale := _disagreeing(reads, rules, known := _merged(reads)):
        again = _read_blocks(tasks, [reads[i].block for i in stale], rules, known)
        _raise_first_failure(tasks, again, rules)
        for index, read in zip(stale, again, strict=True):
            reads[index] = read
    kept = known.filled.union(*(dialect.named for dialect in dialects))
    names = list(dict.fromkeys(wanted)) or [name for name in every if name in kept]
    dropped = {
        reason: [tasks.add(csv_blocks.dropped_for, read.dropped, reason) for read in reads]
        for reason in sorted(known.dropped)
    }
    if blank := known.counts[BLANK_ROWS]:
        is_doubtful = len(first.names) == 1 and hints.skip_blank_rows is None
        rows = tasks.add(csv_blocks.blank_rows, first, blank)
        dropped["the line is empty (`skip_blank_rows`)" if is_doubtful else BLANK] = [rows]
    notes += [note for read in reads for note in read.findings.notes]
    chosen = {name: rules.candidates(name)[known.ranks[name]] for name in names}
    frames = [tasks.add(csv_blocks.finish, read.rows, rules, known.ranks, names) for read in reads]
    inferred = [n for n in names if n in known.respelled or chosen[n] is not type_inference.INTEGER]
    notes = [*dict.fromkeys(notes), *_notes(known, chosen)]
    return Parsed(frames, notes, dropped, inferred=inferred)


def read_text(
    tasks: Tasks, dialects: Sequence[Dialect], error_handling: str
) -> tuple[list[list[Part]], list[str]]:
    """Each file's blocks as DataFrames of text, and notes. The files' columns may differ."""
    rules = Rules(type_inference.ValueFormats(), {}, False, error_handling=error_handling)
    reads = _read_files(tasks, dialects, rules, Findings())
    by_file = itertools.groupby(reads, lambda read: id(read.block.dialect))
    frames = [[read.rows for read in of_file] for _, of_file in by_file]
    counts = +_merged(reads).counts
    return frames, [note.format(count) for note, count in sorted(counts.items())]


def _dialects(tasks: Tasks, files: Sequence[SourceFile], hints: Hints) -> list[Dialect]:
    sniffed = tasks.fetch([tasks.add(sniff, file, hints) for file in files])
    if not (dialects := [dialect for dialect in sniffed if dialect.names]):
        raise KiteboxesError(f"{files[0].path} is empty: it has no rows and no column names.")
    return dialects


def _read_files(
    tasks: Tasks, dialects: Sequence[Dialect], rules: Rules, known: Findings
) -> list[_Read]:
    """Cuts the files in the cheapest way that splits no row.

    A block that began at a row and closed all its quotes proves that the next began at one too.
    """
    done: dict[int, list[_Read]] = {}
    ways: list[Callable[[Tasks, Dialect], list[Cut]]] = [_cut_at_lines, _cut_outside_quotes, _uncut]
    for cut in ways:
        blocks = {
            index: [RowBlock(dialect, *ends) for ends in itertools.pairwise(cut(tasks, dialect))]
            for index, dialect in enumerate(dialects)
            if index not in done
        }
        results = iter(_read_blocks(tasks, [*itertools.chain(*blocks.values())], rules, known))
        for index, of_file in blocks.items():
            reads = [next(results) for _ in of_file]
            failure = next(filter(None, (read.findings.failure for read in reads)), None)
            if isinstance(failure, OpenQuote) and len(reads) > 1:
                continue
            _raise_first_failure(tasks, reads, rules)
            done[index] = reads
    return [read for index in sorted(done) for read in done[index]]


def _cut_at_lines(tasks: Tasks, dialect: Dialect) -> list[Cut]:
    if dialect.may_have_footer:
        return _uncut(tasks, dialect)
    return [Cut(offset) for offset in dialect.file.offsets(tasks.layout_of(1).partitions)]


def _cut_outside_quotes(tasks: Tasks, dialect: Dialect) -> list[Cut]:
    offsets = [cut.offset for cut in _cut_at_lines(tasks, dialect)]
    spans = itertools.pairwise(offsets)
    counts = tasks.fetch([tasks.add(csv_blocks.count_quotes, dialect, *span) for span in spans])
    before = itertools.accumulate(counts, initial=0)
    return [Cut(offset, quotes % 2 == 1) for offset, quotes in zip(offsets, before, strict=True)]


def _uncut(tasks: Tasks, dialect: Dialect) -> list[Cut]:
    return [Cut(0), Cut(dialect.file.source.size)]


def _read_blocks(
    tasks: Tasks, blocks: Sequence[RowBlock], rules: Rules, known: Findings
) -> list[_Read]:
    results = tasks.spread([tasks.add(csv_blocks.read_block, b, rules, known) for b in blocks])
    reports, rows, dropped = ([tasks.item(result, i) for result in results] for i in range(3))
    findings = tasks.fetch(reports, hold=[*rows, *dropped])
    return list(map(_Read, blocks, findings, rows, dropped))


def _raise_first_failure(tasks: Tasks, reads: Sequence[_Read], rules: Rules) -> None:
    for read in reads:
        file = read.block.dialect.file
        match read.findings.failure:
            case OpenQuote():
                raise KiteboxesError(
                    f"{file.source.path} has a quote that is never closed. If quotes are ordinary "
                    "characters in it, set `quote` to ''."
                )
            case BadRow(args=(text, cause)):
                [line] = tasks.fetch([tasks.add(csv_blocks.line_of, read.block, rules, text)])
                where = f"Line {line:,}" if line else "A line"
                raise KiteboxesError(f"{where} of {file.source.path}, {text[:80]!r}, {cause}.")
            case Exception() as error:
                raise error


def _merged(reads: Sequence[_Read]) -> Findings:
    merged = Findings()
    for found in (read.findings for read in reads):
        for name, rank in found.ranks.items():
            if rank > merged.ranks.setdefault(name, 0):
                merged.ranks[name] = rank
                merged.examples.pop(name, None)
            if rank == merged.ranks[name] and name in found.examples:
                merged.examples.setdefault(name, found.examples[name])
        merged.markers = found.markers | merged.markers
        merged.filled |= found.filled
        merged.respelled |= found.respelled
        merged.counts += found.counts
        merged.dropped |= found.dropped
    return merged


def _disagreeing(reads: Sequence[_Read], rules: Rules, known: Findings) -> list[int]:
    def agrees(name: str, rank: int) -> bool:
        return rank == known.ranks[name] or rules.candidates(name)[rank] is type_inference.NOTHING

    ranks = (read.findings.ranks.items() for read in reads)
    return [i for i, each in enumerate(ranks) if not all(itertools.starmap(agrees, each))]


def _notes(found: Findings, chosen: Mapping[str, type_inference.Parser]) -> Iterator[str]:
    """Says how the values were read, and refuses those that are in doubt."""
    for name, parser in chosen.items():
        doubt, example = parser.doubt, found.examples.get(name)
        if doubt and example:
            raise KiteboxesError(
                f"Column {name!r}, with values like {example!r}, {doubt}, or keep it as it is "
                f"with `types={{{name!r}: 'text'}}`."
            )
        if parser.note:
            yield f"Column {name!r} {parser.note}."
        if parser is type_inference.TEXT and example:
            yield f"Column {name!r} is text, because of values like {example[:40]!r} (`types`)."
        elif parser is not type_inference.TEXT and name in found.markers:
            yield f"In column {name!r}, {found.markers[name]} is a missing value."
    yield from (note.format(count) for note, count in sorted(found.counts.items()))
