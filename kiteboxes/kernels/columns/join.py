"""A pipelined hash join of any number of tables, which makes its rows in bounded batches.

The tables are first shrunk by semi-joins with their neighbours (Yannakakis, 1981). Then batches of
one of them pass through a hash join with each of the others, the least multiplying first.
"""

import functools
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from kiteboxes.kernels.columns.aggregation import COPIES
from kiteboxes.kernels.columns.evaluation import Constants, Formula, columns_read
from kiteboxes.kernels.columns.join_index import KeyIndex, Partners
from kiteboxes.kernels.columns.parts import TARGET, concat, frame_of, gather, with_column
from kiteboxes.runtime import placement
from kiteboxes.runtime.memory_limits import extent, require_memory
from kiteboxes.runtime.stopping import raise_if_stopped
from kiteboxes.runtime.threads import collected, thread_count

BATCH_ROWS = 1 << 20
"""Batches are larger if a later join has more keys than this, since each batch hashes them."""
SECONDS_PER_KEY = 5e-8
"""A generous time for one thread to hash a number. Text takes three times as long."""
SAMPLE_ROWS = 4096
MUCH_SMALLER = 16
"""A table with this many times fewer rows than another is worth a semi-join with it."""
MERGED_FROM = 8
"""Equal rows are merged before a join that may make this many times more rows than it reads."""
_PARTNER_COPIES = "\0partner copies"


def row_column(side: int) -> str:
    """The column that holds the positions of a side's rows."""
    return f"\0row {side}" if side else TARGET


@dataclass(frozen=True)
class Side:
    """One table of a join."""

    keys: Sequence[str] = ()
    """Its columns that must equal those of the same name on other sides. Null equals nothing."""
    links: Mapping[str, Formula] = field(default_factory=dict)
    """Its columns that must equal a value computed from other sides."""
    optional: bool = False
    """As on the right of a left join, it is null where none of its rows matches."""
    on: Sequence[Formula] = ()
    """What else a row of an optional side must meet to match."""
    once: bool = False
    """As for EXISTS, only the first matching row of an optional side is joined."""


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

    number: int
    side: Side
    index: KeyIndex
    where: Sequence[Formula] = ()
    """The conditions that can be tested once this side is there."""

    @property
    def reads(self) -> set[str]:
        formulas = [*self.side.links.values(), *self.side.on, *self.where]
        return {*self.index.keys, *columns_read(formulas)}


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
        self._expect_cost()
        self.tables = _semi_joined(plan.sides, self.tables)
        self.rows = [row_column(i) for i in range(len(pieces))] if ordered else []
        self.first = self._first_side()
        self.probes = self._probes()

    @property
    def is_in_order(self) -> bool:
        """Whether `batches` gives its rows in the order of the sides, so they need no sorting."""
        order = [self.first, *(probe.number for probe in self.probes)]
        return order == sorted(order)

    @property
    def most_rows(self) -> int:
        """An upper bound on the number of joined rows."""
        partners = (
            max(probe.index.most_partners, 1) for probe in self.probes if not probe.side.once
        )
        return self.tables[self.first].height * math.prod(partners)

    def _expect_cost(self) -> None:
        """Forecasts the time and the memory of the largest step that cannot be interrupted."""
        rows, size = extent(self.tables)
        keys = sum(
            table.height * (3 if table.schema[key] == pl.String else 1)
            for side, table in zip(self.plan.sides, self.tables, strict=True)
            for key in (*side.keys, *side.links)
        )
        seconds = keys / max(len(self.tables) - 1, 1) * SECONDS_PER_KEY / thread_count()
        placement.expect(seconds, placement.COPIES * size + placement.BYTES_PER_ROW * rows)

    def batches(self, wanted: Collection[str]) -> Iterator[pl.DataFrame]:
        """At least one batch. Each has the wanted columns, and COPIES if the tables have it."""
        self._expect_cost()
        return self._through(self.probes, self.tables[self.first], {*wanted, *self.rows, COPIES})

    def ordered_batches(self, wanted: Collection[str]) -> Iterator[pl.DataFrame]:
        """Like `batches`, in order. Rows are kept back until no earlier one can follow."""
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

    def with_equal_rows_merged(self, wanted: Collection[str]) -> "Pipeline":
        """An unordered join with equal rows merged and counted in COPIES, if that saves work."""
        self._expect_cost()
        most = self.most_rows
        if most <= MERGED_FROM * sum(table.height for table in self.tables) or most >= 2**127:
            return self
        needed = {*wanted}.union(*(probe.reads for probe in self.probes))
        dtype = pl.Int64 if most < 2**63 else pl.Int128
        tables = []
        for side, table in zip(self.plan.sides, self.tables, strict=True):
            raise_if_stopped()
            columns = [name for name in table.columns if name in needed or name in side.links]
            rows, count = table.lazy(), pl.len().clip(upper_bound=1) if side.once else pl.len()
            copies = count.cast(dtype).alias(COPIES)
            merged = rows.group_by(columns).agg(copies) if columns else rows.select(copies)
            tables.append([collected(merged.filter(pl.col(COPIES) > 0), table.height)])
        return Pipeline(self.plan, tables, self.constants, False)

    def count(self) -> int:
        return sum(
            int(batch[COPIES].cast(pl.Int128).sum()) if COPIES in batch else batch.height
            for batch in self.with_equal_rows_merged([]).batches([])
        )

    def _first_side(self) -> int:
        """The largest, since the first is not hashed. A side with links must follow others."""
        sides = self.plan.sides
        required = [i for i, side in enumerate(sides) if not side.optional]
        return max(
            required,
            key=lambda i: (not sides[i].links, self.ordered and i == 0, self.tables[i].height),
        )

    def _probes(self) -> list[_Probe]:
        """The joins with the other sides, ordered greedily by how many rows each would make."""
        present, waiting = set(self.tables[self.first].columns), list(self.plan.where)
        left = [i for i in range(len(self.tables)) if i != self.first]
        index, probes = functools.cache(self._index), []
        while left:
            keys = self._next_sides(left, present, waiting)
            best = (
                min(keys, key=lambda i: index(i, keys[i]).fan_out) if len(keys) > 1 else min(keys)
            )
            present |= set(self.tables[best].columns)
            where = _testable(waiting, present)
            waiting = [c for c in waiting if not present.issuperset(c.columns)]
            side = self.plan.sides[best]
            links = {name: link for name, link in side.links.items() if name in keys[best]}
            probes.append(_Probe(best, replace(side, links=links), index(best, keys[best]), where))
            left.remove(best)
        return probes

    def _next_sides(
        self, left: Sequence[int], present: set[str], waiting: Sequence[Formula]
    ) -> dict[int, tuple[str, ...]]:
        """The sides that may come next, with their keys. A cross product is the last resort."""
        ready = {}
        for i in left:
            side, columns = self.plan.sides[i], {*present, *self.tables[i].columns}
            links = [name for name, link in side.links.items() if present.issuperset(link.columns)]
            keys = (*(key for key in side.keys if key in present), *links)
            has_all_keys = len(keys) == len(side.keys) + len(side.links)
            if not side.optional or (has_all_keys and columns_read(side.on) <= columns):
                ready[i] = keys
        keyed = {i: keys for i, keys in ready.items() if keys or self.tables[i].height <= 1}
        tested = [i for i in ready if _testable(waiting, {*present, *self.tables[i].columns})]
        return keyed or dict.fromkeys(tested, ()) or ready

    def _index(self, side: int, keys: Sequence[str]) -> KeyIndex:
        raise_if_stopped()
        return KeyIndex(self.tables[side].rename({COPIES: _PARTNER_COPIES}, strict=False), keys)

    def _through(
        self, probes: Sequence[_Probe], left: pl.DataFrame, wanted: set[str]
    ) -> Iterator[pl.DataFrame]:
        """Passes the rows through the probes depth first, so each holds one batch at a time."""
        if not probes:
            yield left
            return
        probe, *later = probes
        kept = wanted.union(columns_read(probe.where), *(step.reads for step in later))
        for name, link in probe.side.links.items():
            left = with_column(left, name, link.evaluate(left, self.constants))
        partners = probe.index.partners(left)
        if probe.side.once and not probe.side.on:
            partners = replace(partners, counts=partners.counts.clip(max=1))
        for rows in partners.batches(max([BATCH_ROWS, *(p.index.hashed_keys for p in later)])):
            raise_if_stopped()
            own, theirs = self._matches(probe, left[rows], partners[rows])
            pairs = _side_by_side(left[rows], own, probe.index.rows, theirs, kept)
            for condition in probe.where:
                pairs = pairs.filter(condition.evaluate(pairs, self.constants))
            yield from self._through(later, pairs, wanted)

    def _matches(
        self, probe: _Probe, left: pl.DataFrame, partners: Partners
    ) -> tuple[pl.Series, pl.Series]:
        """The matching pairs, as positions in `left` and in the probe's index."""
        own, theirs = map(pl.Series, partners.pairs())
        for condition in probe.side.on:
            pairs = _side_by_side(left, own, probe.index.rows, theirs, set(condition.columns))
            met = condition.evaluate(pairs, self.constants)
            own, theirs = own.filter(met), theirs.filter(met)
        if not probe.side.optional:
            return own, theirs
        if probe.side.once:
            is_first = own.ne_missing(own.shift())
            own, theirs = own.filter(is_first), theirs.filter(is_first)
        # A row without a match stays, paired with null.
        counts = np.bincount(own.to_numpy(), minlength=left.height)
        own = pl.Series(np.arange(left.height, dtype=np.uint32).repeat(np.maximum(counts, 1)))
        is_matched = pl.Series(counts > 0).gather(own)
        return own, theirs.gather(
            pl.select(pl.when(is_matched).then(is_matched.cum_sum() - 1)).to_series()
        )


def _testable(conditions: Sequence[Formula], present: set[str]) -> list[Formula]:
    return [condition for condition in conditions if present.issuperset(condition.columns)]


def _side_by_side(
    left: pl.DataFrame, own: pl.Series, right: pl.DataFrame, theirs: pl.Series, kept: set[str]
) -> pl.DataFrame:
    columns = {c.name: gather([c], 0, own) for c in left if c.name in kept}
    columns |= {c.name: gather([c], 0, theirs) for c in right if c.name in kept}
    if COPIES in columns:
        columns[COPIES] = columns[COPIES] * gather([right[_PARTNER_COPIES]], 0, theirs).fill_null(1)
    return frame_of(list(columns), list(columns.values()), len(own))


def _semi_joined(sides: Sequence[Side], tables: list[pl.DataFrame]) -> list[pl.DataFrame]:
    """The tables without most of the rows that have no partner. It begins with the smallest."""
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
                # It is done only if it would drop half of the rows.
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
