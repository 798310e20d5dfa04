"""A pipelined hash join of any number of tables, which makes its rows in bounded batches.

The tables are first shrunk by semi-joins with their neighbours (Yannakakis, 1981). Then batches of
one of them pass through a hash join with each of the others, the least multiplying first.
"""

import functools
import itertools
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import polars as pl

from kiteboxes.kernels import placement
from kiteboxes.kernels.columns import TARGET, concat, with_column
from kiteboxes.kernels.compiled import thread_count
from kiteboxes.kernels.dividing import collected
from kiteboxes.kernels.formulas import Constants, Formula, columns_read
from kiteboxes.kernels.limits import extent, require_memory
from kiteboxes.kernels.relational import COPIES, SECONDS_PER_KEY
from kiteboxes.kernels.stopping import raise_if_stopped

BATCH_ROWS = 1 << 20
"""A batch is larger where the table that it is joined with is, to repay hashing that table."""
SAMPLE_ROWS = 4096
MUCH_SMALLER = 16
COLLAPSED_FROM = 8
"""Equal rows are merged before a join that may make this many times more rows than it reads."""
_PARTNERS, _PARTNER_COPIES, _INDEX = "\0partners", "\0partner copies", "\0index"


def row_column(side: int) -> str:
    """The column that holds the positions of a side's rows."""
    return f"\0row {side}" if side else TARGET


@dataclass(frozen=True)
class Side:
    keys: Sequence[str] = ()
    """Its columns that must equal those of the same name on other sides. Null equals nothing."""
    links: Mapping[str, Formula] = field(default_factory=dict)
    """Its columns that must equal a value computed from other sides."""
    optional: bool = False
    """As on the right of a left join, it is null where none of its rows matches."""
    on: Sequence[Formula] = ()
    """What else a row of an optional side must meet to match."""


@dataclass(frozen=True)
class JoinPlan:
    sides: Sequence[Side]
    """The first is not optional."""
    where: Sequence[Formula] = ()

    @property
    def has_only_keys(self) -> bool:
        return not self.where and not any(side.on for side in self.sides)


@dataclass(frozen=True)
class _Probe:
    """The hash join with one side."""

    index: int
    side: Side
    table: pl.DataFrame
    keys: Sequence[str]
    """With none, it is a cross product."""
    where: Sequence[Formula] = ()
    """The conditions that can be tested once this side is there."""

    @functools.cached_property
    def partners(self) -> pl.DataFrame:
        """The number of rows with each key."""
        counts = self.table.lazy().group_by(self.keys).len(_PARTNERS).drop_nulls()
        return collected(counts.cast({_PARTNERS: pl.Int64}), self.table.height)

    @functools.cached_property
    def most_partners(self) -> int:
        if not self.keys:
            return max(self.table.height, 1)
        return int(self.partners[_PARTNERS].to_numpy().max(initial=1))

    @property
    def fan_out(self) -> float:
        """The expected number of partners, if common keys are common on both sides."""
        if not self.keys:
            return self.table.height
        counts = self.partners[_PARTNERS].to_numpy().astype(float)
        return float(np.square(counts).sum() / max(counts.sum(), 1))

    @property
    def reads(self) -> set[str]:
        return {*self.keys, *columns_read([*self.side.links.values(), *self.side.on, *self.where])}

    def cut(self, left: pl.DataFrame) -> list[pl.DataFrame]:
        """Pieces that each make about a batch of pairs."""
        most = max(BATCH_ROWS, self.table.height)
        if left.height * self.table.height <= most or self.most_partners == 1:
            return [left]
        if not self.keys or left.height * self.most_partners <= most:
            return list(left.iter_slices(most // self.most_partners))
        counts = left.lazy().join(self.partners.lazy(), self.keys, "left", maintain_order="left")
        made = collected(counts.select(pl.col(_PARTNERS).fill_null(1)), left.height)
        totals = made.to_series().to_numpy().cumsum()
        starts = np.flatnonzero(np.diff((totals - 1) // most)) + 1
        return [left[a:b] for a, b in itertools.pairwise([0, *starts.tolist(), left.height])]


class Pipeline:
    """A join of tables, which are given in pieces.

    With `ordered`, the tables have their `row_column`, by which the result is ordered.
    """

    def __init__(
        self,
        plan: JoinPlan,
        pieces: Sequence[Sequence[pl.DataFrame]],
        constants: Constants,
        ordered: bool,
    ) -> None:
        self.plan, self.constants, self.ordered = plan, constants, ordered
        self.tables = [concat(own) for own in pieces]
        self.announce()
        self.tables = _reduced(plan.sides, self.tables)
        self.rows = [row_column(i) for i in range(len(pieces))] if ordered else []
        self.first = self._first_side()
        self.probes = self._probes()

    @property
    def is_in_order(self) -> bool:
        """Whether `batches` needs no sorting."""
        order = [self.first, *(probe.index for probe in self.probes)]
        return order == sorted(order)

    def announce(self) -> None:
        """Says how long its largest step may take, and how much memory."""
        rows, size = extent(self.tables)
        keys = max(len(side.keys) + len(side.links) for side in self.plan.sides)
        seconds = rows * max(keys, 1) * SECONDS_PER_KEY / thread_count()
        placement.expect(seconds, placement.COPIES * size + placement.BYTES_PER_ROW * rows)

    def batches(self, wanted: Collection[str]) -> Iterator[pl.DataFrame]:
        """At least one batch. Each has the wanted columns, and COPIES if the tables have it."""
        self.announce()
        return self._through(self.probes, self.tables[self.first], {*wanted, *self.rows, COPIES})

    def ordered_batches(self, wanted: Collection[str]) -> Iterator[pl.DataFrame]:
        """Like `batches`. Rows wait until all those that begin with the same row are made."""
        if self.is_in_order:
            yield from self.batches(wanted)
            return
        waiting: list[pl.DataFrame] = []
        for batch in self.batches(wanted):
            done = 0
            if self.first == 0 and batch.height:
                done = batch[TARGET].search_sorted(batch[TARGET][-1], "left")
            if done:
                yield concat([*waiting, batch[:done]]).sort(self.rows)
                waiting = []
            waiting.append(batch[done:])
            size = sum(piece.estimated_size() for piece in waiting)
            require_memory(2 * size, "Putting the rows of a join in order")
        yield concat(waiting).sort(self.rows)

    def collapsed(self, wanted: Collection[str]) -> "Pipeline":
        """Where it pays, an unordered join in which equal rows are one, with their COPIES."""
        self.announce()
        heights = [max(table.height, 1) for table in self.tables]
        most = heights[self.first] * math.prod(probe.most_partners for probe in self.probes)
        if most <= COLLAPSED_FROM * sum(heights) or most >= 2**127:
            return self
        needed = {*wanted}.union(*(probe.reads for probe in self.probes))
        copies = pl.len().cast(pl.Int64 if most < 2**63 else pl.Int128).alias(COPIES)
        tables = []
        for side, table in zip(self.plan.sides, self.tables, strict=True):
            raise_if_stopped()
            columns = [name for name in table.columns if name in needed or name in side.links]
            rows = table.lazy()
            merged = rows.group_by(columns).agg(copies) if columns else rows.select(copies)
            tables.append([collected(merged.filter(pl.col(COPIES) > 0), table.height)])
        return Pipeline(self.plan, tables, self.constants, False)

    def count(self) -> int:
        return sum(
            int(batch[COPIES].cast(pl.Int128).sum()) if COPIES in batch else batch.height
            for batch in self.collapsed([]).batches([])
        )

    def _first_side(self) -> int:
        """It is never hashed, so the largest is best. A side with links has to follow others."""
        sides = self.plan.sides
        required = [i for i, side in enumerate(sides) if not side.optional]
        return max(
            required,
            key=lambda i: (not sides[i].links, self.ordered and i == 0, self.tables[i].height),
        )

    def _probes(self) -> list[_Probe]:
        present, waiting = set(self.tables[self.first].columns), list(self.plan.where)
        left = [i for i in range(len(self.tables)) if i != self.first]
        seen: dict[tuple[int, tuple[str, ...]], _Probe] = {}
        probes = []
        while left:
            raise_if_stopped()
            ready = [
                seen.setdefault((i, tuple(probe.keys)), probe)
                for i in left
                if (probe := self._probe(i, present))
            ]
            ready = [probe for probe in ready if probe.keys or probe.table.height <= 1] or ready
            if not any(probe.keys for probe in ready):
                ready = [
                    p for p in ready if _testable(waiting, {*present, *p.table.columns})
                ] or ready
            best = min(ready, key=lambda probe: probe.fan_out) if ready[1:] else ready[0]
            present |= set(best.table.columns)
            where = _testable(waiting, present)
            waiting = [c for c in waiting if not present.issuperset(c.columns)]
            probes.append(replace(best, where=where) if where else best)
            left.remove(best.index)
        return probes

    def _probe(self, index: int, present: set[str]) -> _Probe | None:
        """None for an optional side whose condition cannot be tested yet."""
        side, table = self.plan.sides[index], self.tables[index]
        links = {
            name: link for name, link in side.links.items() if present.issuperset(link.columns)
        }
        keys = [*(key for key in side.keys if key in present), *links]
        if side.optional and (
            len(keys) < len(side.keys) + len(side.links)
            or not columns_read(side.on) <= {*present, *table.columns}
        ):
            return None
        if COPIES in table:
            table = table.rename({COPIES: _PARTNER_COPIES})
        return _Probe(index, replace(side, links=links), table, keys)

    def _through(
        self, probes: Sequence[_Probe], left: pl.DataFrame, wanted: set[str]
    ) -> Iterator[pl.DataFrame]:
        if not probes:
            yield left
            return
        probe, *later = probes
        kept = wanted.union(*(step.reads for step in later))
        for name, link in probe.side.links.items():
            left = with_column(left, name, link.evaluate(left, self.constants))
        for piece in probe.cut(left):
            raise_if_stopped()
            pairs = self._joined(piece, probe, kept | columns_read(probe.where))
            yield from self._through(later, self._meeting(probe.where, pairs), wanted)

    def _joined(self, left: pl.DataFrame, probe: _Probe, kept: set[str]) -> pl.DataFrame:
        side = probe.side
        if side.optional and (side.on or not probe.keys):
            left = left.with_row_index(_INDEX)
            pairs = self._pairs(left, probe, "inner", {*kept, *columns_read(side.on), _INDEX})
            pairs = self._meeting(side.on, pairs)
            alone = left.join(pairs.select(_INDEX), _INDEX, "anti")
            pairs = pl.concat([pairs, _only(alone, pairs.columns)], how="diagonal")
            return (pairs.sort(_INDEX, maintain_order=True) if self.ordered else pairs).drop(_INDEX)
        return self._pairs(left, probe, "left" if side.optional else "inner", kept)

    def _pairs(
        self, left: pl.DataFrame, probe: _Probe, how: Literal["inner", "left"], kept: set[str]
    ) -> pl.DataFrame:
        order: Literal["left_right", "none"] = "left_right" if self.ordered else "none"
        ours, theirs = left.lazy(), probe.table.lazy()
        if probe.keys:
            pairs = ours.join(theirs, probe.keys, how, maintain_order=order)
        else:
            pairs = ours.join(theirs, how="cross", maintain_order=order)
        if COPIES in left:
            pairs = pairs.with_columns(pl.col(COPIES) * pl.col(_PARTNER_COPIES).fill_null(1))
        names = [name for name in dict.fromkeys(left.columns + probe.table.columns) if name in kept]
        # One column stays in any case, to carry the number of rows.
        return collected(pairs.select(names or left.columns[0]), left.height + probe.table.height)

    def _meeting(self, conditions: Sequence[Formula], pairs: pl.DataFrame) -> pl.DataFrame:
        for condition in conditions:
            pairs = pairs.filter(condition.evaluate(pairs, self.constants))
        return pairs


def _testable(conditions: Sequence[Formula], present: set[str]) -> list[Formula]:
    return [condition for condition in conditions if present.issuperset(condition.columns)]


def _only(frame: pl.DataFrame, names: Collection[str]) -> pl.DataFrame:
    return frame.select(name for name in frame.columns if name in names)


def _reduced(sides: Sequence[Side], tables: list[pl.DataFrame]) -> list[pl.DataFrame]:
    """Without most of the rows that have no partner, working outwards from the smallest table."""
    required = {i for i, side in enumerate(sides) if not side.optional}
    changed = set(required)
    while changed:
        changed.remove(source := min(changed, key=lambda i: tables[i].height))
        for target, table in enumerate(tables):
            keys = [key for key in sides[target].keys if key in sides[source].keys]
            # With two tables of like size, the join itself does the same work.
            pays = len(tables) > 2 or tables[source].height * MUCH_SMALLER < table.height
            if keys and target != source and pays and table.height:
                raise_if_stopped()
                sample = table.gather_every(max(1, table.height // SAMPLE_ROWS))
                if 2 * _with_partner(sample, tables[source], keys).height <= sample.height:
                    tables[target] = _with_partner(table, tables[source], keys)
                    changed |= required & {target}
    return tables


def _with_partner(table: pl.DataFrame, other: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    partners = other.lazy().select(keys)
    if table.height * MUCH_SMALLER < other.height:  # Polars hashes the right side of a semi-join.
        partners = partners.join(table.lazy(), keys, "semi")
    kept = table.lazy().join(partners, keys, "semi", maintain_order="left")
    return collected(kept, table.height + other.height)


def split_by_hash(frame: pl.DataFrame, keys: Sequence[str], count: int) -> list[pl.DataFrame]:
    """Rows with equal keys go to the same piece, in order."""
    piece = (frame.select(keys).hash_rows() % count).alias("\0piece")
    pieces = frame.with_columns(piece).partition_by(piece.name, as_dict=True, include_key=False)
    return [pieces.get((i,), frame.clear()) for i in range(count)]
