"""Giving each vertex its master on the worker where that saves the most traffic.

A range of masters is a run of positions, so the vertices get new positions. The range that a vertex
had before is called its origin. All steps take time linear in the edges or the mirrors.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from kiteboxes.kernels.columns.parts import concat
from kiteboxes.kernels.programs.mirrors import DST, SRC, renumber
from kiteboxes.runtime.compiled import Array


class Touched(NamedTuple):
    """The vertices of one origin that one shard's edges touch."""

    vertices: Array
    mirrors: Array
    """How many mirrors each has there: as a source, as a target, or both."""


def survey(
    pieces: Sequence[pl.DataFrame], origins: Sequence[range], both_ways: bool
) -> tuple[pl.DataFrame, list[Touched]]:
    """A shard's edges, with their ends as positions in all that it touches, and those by origin."""
    edges = concat(pieces)
    vertices, (src, dst) = renumber([edges[SRC].to_numpy(), edges[DST].to_numpy()])
    is_source, is_target = np.zeros((2, len(vertices)), np.uint8)
    is_source[src] = is_target[dst] = 1
    mirrors = is_source | is_target if both_ways else is_source + is_target
    cuts = np.searchsorted(vertices, [rows.start for rows in origins[1:]])
    own = zip(np.split(vertices, cuts), np.split(mirrors, cuts), origins, strict=True)
    touched = [Touched(some - np.uint32(rows.start), counts) for some, counts, rows in own]
    return _with_ends(edges, src, dst), touched


def choose(rows: range, shards: Sequence[Touched], homes: list[int], workers: int) -> list[Array]:
    """For each worker, the vertices of this origin that it gets: those with most mirrors on it."""
    random = np.random.default_rng(rows.start)
    best, chosen = np.full(len(rows), -1, np.float32), np.zeros(len(rows), np.int32)
    for worker in range(workers):
        score = random.random(len(rows), np.float32)  # This spreads the ties evenly.
        for (vertices, mirrors), home in zip(shards, homes, strict=True):
            if home == worker:
                score[vertices] += mirrors
        chosen[score > best] = worker
        np.maximum(best, score, out=best)
    return [np.flatnonzero(chosen == worker).astype(np.uint32) for worker in range(workers)]


def sizes(given: Sequence[Array]) -> list[int]:
    return list(map(len, given))


def new_positions(
    given: Sequence[Array], starts: Sequence[int], shards: Sequence[Touched]
) -> list[Array]:
    """For each shard, what becomes of the vertices that it touches. Workers' runs have `starts`."""
    positions = _positions(given, starts)
    return [positions[touched.vertices] for touched in shards]


def relabel(edges: pl.DataFrame, positions: Sequence[Array]) -> pl.DataFrame:
    new = np.concatenate(positions)
    return _with_ends(edges, new[edges[SRC].to_numpy()], new[edges[DST].to_numpy()])


def hand_over(inputs: pl.DataFrame, given: Sequence[Array]) -> list[pl.DataFrame]:
    return [inputs[some] if inputs.width else inputs for some in given]


def take_over(pieces: Sequence[pl.DataFrame], height: int) -> pl.DataFrame:
    return concat(pieces) if pieces and pieces[0].width else pl.DataFrame(height=height)


def in_original_order(pieces: Sequence[pl.Series], given: Sequence[Array]) -> pl.Series:
    """An origin's results, from those that each worker computed."""
    starts = np.cumsum([0, *sizes(given)[:-1]]).tolist()
    return concat(pieces).gather(_positions(given, starts))


def _positions(given: Sequence[Array], starts: Sequence[int]) -> Array:
    positions = np.empty(sum(sizes(given)), np.uint32)
    for some, start in zip(given, starts, strict=True):
        positions[some] = np.arange(start, start + len(some))
    return positions


def _with_ends(edges: pl.DataFrame, src: Array, dst: Array) -> pl.DataFrame:
    return pl.DataFrame([pl.Series(SRC, src), pl.Series(DST, dst), *edges.drop(SRC, DST)])
