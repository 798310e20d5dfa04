"""Running an operation's tasks, and bringing what they return into the standard layout."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from kiteboxes.engine.row_check import Run
from kiteboxes.kernels.columns import fingerprints
from kiteboxes.kernels.columns import parts as columns
from kiteboxes.kernels.columns.fingerprints import Fingerprint
from kiteboxes.kernels.columns.partitioning import Layout
from kiteboxes.metagraph import ONE, Attribute, Entity, Positions
from kiteboxes.metagraph.identity import digest
from kiteboxes.operations.tasks import Cluster, Part, Results, Tasks
from kiteboxes.runtime import scratch
from kiteboxes.runtime.placement import frugal


@dataclass(frozen=True)
class Held:
    """An entity's data: the size of a vertex set, or the held partitions of an attribute."""

    value: Any
    rows: int = 0
    size: int = 0
    run: Run = field(default_factory=Run)
    mapped: int = 0
    """How many of its bytes are in scratch files."""

    @property
    def is_streamed(self) -> bool:
        return isinstance(self.value, list) and any(part.streamed for part in self.value)


def materialize(tasks: Tasks, results: Results, checked: bool) -> tuple[dict[Entity, Held], str]:
    """Computes the results. Attributes get their declared type and the layout of their rows.

    If they are to be `checked`, this also returns a fingerprint of them all.
    """
    counts = {rows: size for rows, size in results.items() if isinstance(size, int)}
    parts = {e: tasks.at_home(list(own)) for e, own in results.items() if not isinstance(own, int)}
    probes = [
        tasks.add(_as_declared, *part.streamed)
        if part.streamed and not checked
        else tasks.add(_measure, part, _checked_type(entity) if checked else None)
        for entity, partitions in parts.items()
        for part in partitions
    ]
    measured = iter(tasks.fetch(probes, hold=[p for each in parts.values() for p in each]))
    measures = {entity: [next(measured) for _ in each] for entity, each in parts.items()}
    for entity, each in measures.items():
        if entity.rows.operation.id == entity.operation.id:
            counts.setdefault(entity.rows, sum(length for length, *_ in each))

    def layout(rows: Any) -> Layout:
        is_new = rows in counts and rows != ONE
        return tasks.layout_of(counts[rows]) if is_new else tasks.layout(rows)

    held: dict[Entity, Held] = {rows: Held(size, size) for rows, size in counts.items()}
    contents: dict[str, object] = {rows.name: size for rows, size in counts.items()}
    for entity, each in measures.items():
        lengths, dtypes, sizes, prints = zip(*each, strict=True)
        contents[entity.name] = fingerprints.combined(prints)
        if checked and isinstance(tasks.domain, Cluster):
            # Dask computes again what a worker loses, and so runs these checks again too.
            parts[entity] = [
                tasks.add_at(part.home, fingerprints.verified, part, _checked_type(entity), own)
                for part, own in zip(parts[entity], prints, strict=True)
            ]
        dtype = layout(entity.into).dtype if isinstance(entity, Positions) else entity.dtype
        wanted = layout(entity.rows)
        assert sum(lengths) == wanted.rows, f"{entity} has {sum(lengths)} of {wanted.rows} rows"
        if list(lengths) != list(map(len, wanted.ranges)) or set(dtypes) != {dtype}:
            parts[entity] = _repartition(tasks, parts[entity], lengths, wanted, dtype)
        held[entity] = Held(parts[entity], sum(lengths), sum(sizes))
    tasks.fetch([], hold=[part for each in parts.values() for part in each])
    for entity, own in parts.items() if tasks.out_of_core else ():
        values = [part.held for part in own]
        mapped = scratch.mapped_bytes(values)
        size = mapped + scratch.resident_bytes(values)
        held[entity] = replace(held[entity], size=size, mapped=mapped)
    return held, digest(sorted(contents.items())) if checked else ""


def divided_anew(tasks: Tasks, attribute: Attribute, held: Held) -> list[Part]:
    """The held partitions of an attribute, cut and joined into today's layout."""
    lengths = list(map(len, Layout(held.rows, len(held.value)).ranges))
    [(_, dtype, _)] = tasks.fetch([tasks.add(columns.measure, held.value[0])])
    parts = _repartition(tasks, held.value, lengths, tasks.layout_of(held.rows), dtype)
    tasks.fetch([], hold=parts)
    return parts


def _checked_type(attribute: Attribute) -> pl.DataType:
    """The dtype in which the attribute is fingerprinted."""
    return pl.UInt32() if isinstance(attribute, Positions) else attribute.dtype


@frugal
def _measure(
    column: pl.Series, checked_as: pl.DataType | None
) -> tuple[int, pl.DataType, int, Fingerprint]:
    own = Fingerprint() if checked_as is None else fingerprints.fingerprint(column, checked_as)
    return *columns.measure(column), own


@frugal
def _as_declared(length: int, dtype: pl.DataType) -> tuple[int, pl.DataType, int, Fingerprint]:
    return length, dtype, 0, Fingerprint()


def _repartition(
    tasks: Tasks, parts: list[Part], lengths: Sequence[int], layout: Layout, dtype: pl.DataType
) -> list[Part]:
    """Cuts and joins partitions of these lengths into those of the layout."""
    evened = []
    index = used = 0
    for number, rows in enumerate(layout.ranges):
        pieces, missing = [], len(rows)
        while missing:
            taken = min(missing, lengths[index] - used)
            if taken:
                pieces.append(tasks.add(columns.piece, parts[index], used, taken, dtype))
            missing, used = missing - taken, used + taken
            if used == lengths[index]:
                index, used = index + 1, 0
        evened.append(tasks.add(columns.concat, pieces or [tasks.add(pl.Series, "", [], dtype)]))
        evened[-1].home = tasks.home_of(number, layout.partitions)
    return evened
