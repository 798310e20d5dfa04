"""Moving results between a domain and the disk, without making the user wait for writes."""

from __future__ import annotations

import contextlib
import functools
import threading
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING

from kiteboxes.engine.disk import DamagedEntry, DiskCache, read_partition, write_partition
from kiteboxes.engine.execution import Held, materialize
from kiteboxes.engine.row_check import Agreement, PlanAgain, Run
from kiteboxes.metagraph import Attribute, Entity, Operation
from kiteboxes.operations.tasks import Tasks

if TYPE_CHECKING:
    from kiteboxes.engine.cluster import ClusterDomain
    from kiteboxes.engine.local import LocalDomain

SLOW_SECONDS = 0.1
DISK_BYTES_PER_SECOND = 200e6
SUMMARY = 0.25
"""A result below this share of its inputs' size is kept even if it was quick to make."""
QUIET_SECONDS = 0.1
LONGEST_DELAY_SECONDS = 5.0


class Store:
    """The disk cache as one engine uses it."""

    def __init__(self, disk: DiskCache, domain: LocalDomain | ClusterDomain) -> None:
        self.disk = disk
        self._domain = domain
        self._damaged: set[str] = set()
        self._writer = ThreadPoolExecutor(1, "kiteboxes-store")
        self._hurry = threading.Event()
        self._busy: list[None] = []
        self._quiet_since = 0.0

    def use(self, domain: ClusterDomain) -> None:
        """Workers have come or gone, and the new ones may not see the folder."""
        self._domain = domain
        vars(self).pop("_reachable", None)

    @functools.cached_property
    def _reachable(self) -> bool:
        try:
            self.disk.create()
            return self._domain.shares(self.disk.folder)
        except OSError:
            return False

    def offers(self, entity: Entity, agreement: Agreement) -> bool:
        """Whether the entity is stored, from runs that fit the agreement. If so, they join it."""
        with contextlib.suppress(DamagedEntry):
            if entity.id not in self._damaged and self._reachable:
                return agreement.accepts_stored(Run.of(self.disk.read(entity.id).runs))
        return False

    def __enter__(self) -> None:
        """While any request runs, writes wait a little, to leave it the processor."""
        self._busy.append(None)

    def __exit__(self, *_: object) -> None:
        self._quiet_since = time.monotonic()
        self._busy.pop()

    def load(self, entity: Entity, tasks: Tasks, agreement: Agreement) -> Held:
        try:
            rows, files, runs = self.disk.read(entity.id)
            if not agreement.accepts_stored(run := Run.of(runs)):
                raise PlanAgain  # Another process has replaced the entry since.
            if not isinstance(entity, Attribute):
                return Held(rows, rows, run=run)
            parts = [tasks.add(read_partition, *file) for file in files]
            return replace(materialize(tasks, {entity: parts}, False)[0][entity], run=run)
        except DamagedEntry:
            self._damaged.add(entity.id)  # In case the folder is read-only.
            self.disk.discard(entity.id)
            raise

    def offer(
        self, op: Operation, made: Mapping[Entity, Held], known: Mapping[Entity, Held], took: float
    ) -> None:
        """Stores what `op` made, if reading it back would beat making it again."""
        reading = sum(held.size for held in made.values()) / DISK_BYTES_PER_SECOND
        if not (op.costly or took > max(SLOW_SECONDS, reading)):
            # A small result of large inputs is kept too, so a later process need not load those.
            given = sum(held.size for held in known.values())
            large = given / DISK_BYTES_PER_SECOND > SLOW_SECONDS
            made = {e: held for e, held in made.items() if large and held.size < SUMMARY * given}
        # Columns that are out of core would fill the cache, and push out all results made of them.
        made = {
            entity: held
            for entity, held in made.items()
            if not isinstance(entity, Attribute)
            or not (held.is_streamed or self._domain.is_out_of_core(held.rows))
        }
        if not made or not self._reachable:
            return
        sizes = {rows: known[rows] for e in made for rows in e.vertex_sets if rows in known}
        entries = {e.id: h for e, h in [*sizes.items(), *made.items()]}
        self._writer.submit(self._write, entries, time.monotonic() + LONGEST_DELAY_SECONDS)

    def flush(self) -> None:
        """Waits until everything offered so far is on disk."""
        self._hurry.set()
        self._writer.submit(self._hurry.clear).result()

    def _write(self, entries: Mapping[str, Held], deadline: float) -> None:
        for key, held in entries.items():
            while (now := time.monotonic()) < deadline and (
                self._busy or now < self._quiet_since + QUIET_SECONDS
            ):
                if self._hurry.wait(QUIET_SECONDS / 4):
                    break
            parts = [] if isinstance(held.value, int) else [part.held for part in held.value]
            save = functools.partial(self._domain.map_held, write_partition, parts)
            self.disk.write(key, held.rows, held.size, len(parts), held.run.records(), save)
            self._damaged.discard(key)
