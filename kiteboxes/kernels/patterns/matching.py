"""The tasks that find and count matches. Each has the whole graph, and a share of the work."""

import functools
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.patterns import counting, running
from kiteboxes.kernels.patterns.candidates import Candidates
from kiteboxes.kernels.patterns.counting import Tally
from kiteboxes.kernels.patterns.indexes import FormsMissing
from kiteboxes.kernels.patterns.pattern import SEED, Edge, Form, Path, Problem, Share, Vertex
from kiteboxes.kernels.patterns.planning import ZERO, Plan
from kiteboxes.kernels.patterns.temporal_cycles import narrow_by_windows
from kiteboxes.runtime.memory_limits import bytes_of, require_memory
from kiteboxes.runtime.placement import expect, frugal

SECONDS_PER_EDGE = 3e-8
"""The longest call that cannot be stopped is a sort of the edges."""
BYTES_PER_EDGE = 24
CHECKED_BYTES = 64 << 20
COUNTED_BYTES = 256 << 20
"""Once the matches take this much they are counted, if that needs no search."""
COPIES = 2
"""Whatever reads the matches needs at least as much again as they take."""


@frugal
def attempt(search: Callable[..., Any], *args: Any) -> Any:
    """The result of `find`, `count` or `exists`, or else the set of forms that it is missing."""
    try:
        return search(*args)
    except FormsMissing as missing:
        return set(missing.forms)


@frugal
def missing_forms(attempted: Any) -> set[Form]:
    return attempted if isinstance(attempted, set) else set()


def find(
    problem: Problem, variables: Sequence[str], paths: list[str], limit: int | None, share: Share
) -> list[pl.DataFrame]:
    """The matches of each of the share's pieces."""
    candidates = _candidates(problem, may_end_early=limit is not None)
    plan, variables = Plan(candidates, paths), variables or [ZERO]
    growth = _Growth(candidates, limit, share.of)
    if limit is not None:
        return [running.first_rows(plan, variables, limit, growth)]
    return running.list_rows(plan, variables, share.pieces, share.piece_count, growth)


def count(problem: Problem, by: str | None, share: Share) -> Tally:
    """The share's part of the counts."""
    candidates = _candidates(problem)
    return counting.count(candidates, by, share) or _searched(candidates, by, False, share)


def exists(problem: Problem, by: str | None, share: Share) -> Tally:
    """The share's part of counts that are above zero wherever the true ones are."""
    problems = _as_reachability(problem)
    return _sum([_exists(_candidates(each, by is None), by, share) for each in problems])


@frugal
def total(tallies: Sequence[Tally]) -> pl.Series:
    return pl.Series(_sum(tallies).counts())


@frugal
def above_zero(tallies: Sequence[Tally]) -> pl.Series:
    tally = _sum(tallies)
    return pl.Series((tally.exact != 0) | tally.overflows())


def _sum(tallies: Sequence[Tally]) -> Tally:
    return Tally(*(functools.reduce(np.add, side) for side in zip(*tallies, strict=True)))


def _searched(candidates: Candidates, by: str | None, once: bool, share: Share) -> Tally:
    plan = Plan(candidates, [])
    return Tally.of(running.count_rows(plan, by, once, share.pieces, share.piece_count))


def _exists(candidates: Candidates, by: str | None, share: Share) -> Tally:
    """A search ends at each seed's first match. But a vertex may be bound only at its end."""
    if by is None:
        found = running.first_rows(Plan(candidates, []), [ZERO], 1, lambda _: None)
        return Tally.of(np.array([found.height]))
    counted = None if by == SEED else counting.count(candidates, by, share)
    return counted or _searched(candidates, by, True, share)


def _as_reachability(problem: Problem) -> list[Problem]:
    """Patterns that join the same vertices. A lone path need only be a shortest one."""
    match problem.edges:
        case [Path(min_hops=0 | 1, shortest=None, time=None) as path] if path.max_hops != 0:
            compared = {side.variable for c in problem.comparisons for side in (c.left, c.right)}
            if path.name not in compared:
                path = replace(path, simple=False, shortest="one")
                closed = _closed(problem, path) if path.min_hops else []
                return [replace(problem, edges=[path]), *closed]
    return [problem]


def _closed(problem: Problem, path: Path[str]) -> list[Problem]:
    """The path ends where it began: by a loop, or by one edge and a shortest way back."""
    start, first, second = path.src, f"{path.name}\0first edge", f"{path.name}\0second vertex"
    same: Path[str] = Path(f"{path.name}\0same", start, path.dst, min_hops=0, max_hops=0)
    loop = Edge(first, start, start, mask=path.mask)
    away = Edge(first, start, second, path.directed, path.mask)
    back = replace(path, src=second, dst=start, max_hops=path.max_hops and path.max_hops - 1)
    back = replace(back, avoids=None if path.directed else first)
    vertices = [*problem.vertices, Vertex(second, path.through)]
    return [
        replace(problem, edges=[same, loop]),
        replace(problem, vertices=vertices, edges=[same, away, back]),
    ]


def _candidates(problem: Problem, may_end_early: bool = False) -> Candidates:
    edges = len(problem.graph.src)
    if max(edges, problem.graph.vertex_count, problem.seeds or 0) >= 2**31:
        raise KiteboxesError(f"Patterns work on fewer than {2**31:,} vertices, edges and rows.")
    expect(SECONDS_PER_EDGE * edges)
    require_memory(BYTES_PER_EDGE * edges, f"Matching a pattern in {edges:,} edges")
    candidates = Candidates(problem)
    # Going through all paths of three edges can take far longer than finding a few matches.
    narrow_by_windows(candidates, longest=3 if may_end_early else 4)
    return candidates


class _Growth:
    """Refuses matches that outgrow the memory, as their batches arrive."""

    def __init__(self, candidates: Candidates, limit: int | None, shares: int) -> None:
        self._candidates, self._lock = candidates, threading.Lock()
        self._limit, self._shares = 2**256 if limit is None else limit, shares
        self._total: int | None = None
        self._rows = self._bytes = self._checked = 0

    def __call__(self, batch: pl.DataFrame) -> None:
        with self._lock:
            self._rows += batch.height
            self._bytes += bytes_of(batch)
            if self._bytes > self._checked + CHECKED_BYTES:
                self._checked = self._bytes
                self._require_room()

    def _require_room(self) -> None:
        if self._total is None and self._bytes > COUNTED_BYTES:
            tally = counting.count(self._candidates, None, Share())
            self._total = min(round(tally.rough[0]), self._limit) if tally else 0
        if self._total:  # Each thread must meet the refusal, or the others would list on.
            needed = COPIES * self._bytes / self._rows * self._total / self._shares
            require_memory(needed - self._bytes, f"Listing {self._total:,} matches")
        require_memory(COPIES * self._bytes, f"Listing over {self._rows:,} matches")
