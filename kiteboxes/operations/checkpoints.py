"""Checkpoints: values that Dask can make again without the tasks that led to them.

Each value is written to the spill folders of two workers. A task without inputs reads it back, so
the scheduler forgets all earlier tasks. If Dask runs that task again after losing a worker, it
finds the other copy. Data that is merely placed on a worker would instead be lost with it, and
cancel all that was computed from it.
"""

import asyncio
import contextlib
import pickle
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kiteboxes.kernels.columns.fingerprints import Diverged
from kiteboxes.operations.tasks import Cluster, Part, Tasks
from kiteboxes.runtime.placement import frugal

CLEANING_SECONDS = 5.0
"""How often a worker asks the scheduler whether one of its files can still be needed."""


def checkpoint(tasks: Tasks, parts: Sequence[Part]) -> list[Part]:
    """The same values, held at the same homes. Off a cluster, no history is kept anyway."""
    if not isinstance(tasks.domain, Cluster):
        tasks.fetch([], hold=parts)
        return list(parts)
    # Workers are numbered by address, so the one halfway round is on another machine.
    across = len(tasks.domain.addresses) // 2
    restored, saved = [], []
    for i, part in enumerate(parts):
        home, name = i if part.home is None else part.home, f"checkpoint-{uuid.uuid4().hex}"
        restored.append(tasks.add_at(home, _restore, name))
        for keeper in {home, home + across}:
            saved.append(tasks.add_at(keeper, _save, part, name, restored[-1].key))
    tasks.fetch([], hold=saved)
    tasks.fetch([], hold=restored)
    return restored


@frugal
def _save(value: Any, name: str, reader: str) -> None:
    import distributed

    worker = distributed.get_worker()
    path = Path(worker.local_directory, name)
    with open(draft := path.with_suffix(f".{uuid.uuid4().hex}"), "wb") as file:
        # This task is remembered until the reader is known to the scheduler.
        keys = [worker.get_current_task(), reader]
        worker.loop.add_callback(_remove_when_forgotten, worker, [draft, path], keys)
        pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)
    draft.replace(path)


async def _remove_when_forgotten(worker: Any, paths: list[Path], keys: list[str]) -> None:
    """The worker cleans up by itself, so a client that crashes leaves no files behind."""
    with contextlib.suppress(OSError, RuntimeError):  # A worker that closes removes its folder.
        while any((await worker.scheduler.get_task_status(keys=keys)).values()):
            await asyncio.sleep(CLEANING_SECONDS)
        for path in paths:
            path.unlink(missing_ok=True)


@frugal
def _restore(name: str) -> Any:
    import distributed

    worker = distributed.get_worker()
    content = _read(name, worker) or distributed.utils.sync(worker.loop, _ask_peers, worker, name)
    if not content:
        # The engine answers this error by computing the result from its inputs.
        raise Diverged("Both workers that kept a checkpoint were lost. Run again.")
    return pickle.loads(content)


def _read(name: str, dask_worker: Any) -> bytes | None:
    with contextlib.suppress(FileNotFoundError):
        return Path(dask_worker.local_directory, name).read_bytes()
    return None


async def _ask_peers(worker: Any, name: str) -> bytes | None:
    """Does what `Client.run` does, without going through the scheduler."""
    call = {"function": pickle.dumps(_read), "args": pickle.dumps((name,))}
    for peer in await worker.scheduler.ncores():
        with contextlib.suppress(OSError):
            if content := (await worker.rpc(peer).run(**call)).get("result"):
                return bytes(content)
    return None
