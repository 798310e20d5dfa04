"""Checkpoints: values that Dask can make again without the tasks that led to them.

Each value is written to the spill folders of two workers. A task without inputs reads it back, so
the scheduler forgets all earlier tasks. If Dask runs that task again after losing a worker, it
finds the other copy. Data that is merely placed on a worker would instead be lost with it, and
cancel all that was computed from it.

The two workers look after their files by themselves. So a copy is replaced also after its run has
ended, and a client that crashes leaves no files behind.
"""

import asyncio
import contextlib
import io
import pickle
import uuid
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from kiteboxes.kernels.columns.fingerprints import Diverged
from kiteboxes.operations.tasks import Cluster, Part, Tasks
from kiteboxes.runtime.placement import frugal

TENDING_SECONDS = 5.0
"""How often a worker asks whether a file can still be needed, and whether its partner lives."""
PIECE_BYTES = 8 << 20
"""Files travel in pieces, since a message is copied several times and holds up the worker."""


def checkpoint(tasks: Tasks, parts: Sequence[Part]) -> list[Part]:
    """The same values, held at the same homes. Off a cluster, no history is kept anyway."""
    if not isinstance(tasks.domain, Cluster):
        tasks.fetch([], hold=parts)
        return list(parts)
    restored, saved = [], []
    for i, part in enumerate(parts):
        home, name = i if part.home is None else part.home, f"checkpoint-{uuid.uuid4().hex}"
        restored.append(tasks.add_at(home, _restore, name))
        saved.append(tasks.add_at(home, _save, part, name, restored[-1].key))
    tasks.fetch([], hold=saved)
    tasks.fetch([], hold=restored)
    return restored


@frugal
def _save(value: Any, name: str, reader: str) -> None:
    import distributed

    worker = distributed.get_worker()
    # This task is remembered until the reader is known to the scheduler.
    keys, partner = [worker.get_current_task(), reader], None
    try:
        with _writing(worker, name) as file:
            pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)
        partner = distributed.utils.sync(worker.loop, _with_partner, worker, name, keys, None)
    finally:
        worker.loop.add_callback(_tend, worker, name, keys, partner)


@frugal
def _restore(name: str) -> Any:
    import distributed

    worker = distributed.get_worker()
    with contextlib.suppress(FileNotFoundError), open(_path(worker, name), "rb") as file:
        return pickle.load(file)
    for peer in distributed.utils.sync(worker.loop, _workers, worker):
        content = io.BytesIO()
        with contextlib.suppress(OSError):
            distributed.utils.sync(worker.loop, _download, worker, peer, name, content)
            return pickle.loads(content.getbuffer())
    # The engine answers this error by computing the result from its inputs.
    raise Diverged("Both workers that kept a checkpoint were lost. Run again.")


async def _tend(worker: Any, name: str, keys: list[str], partner: str | None) -> None:
    """Sees to it that a second worker has the file, and removes it once the keys are forgotten."""
    with contextlib.suppress(OSError, RuntimeError):  # A worker that closes removes its folder.
        await asyncio.sleep(TENDING_SECONDS)
        while any((await worker.scheduler.get_task_status(keys=keys)).values()):
            partner = await _with_partner(worker, name, keys, partner)
            await asyncio.sleep(TENDING_SECONDS)
        _path(worker, name).unlink(missing_ok=True)


async def _with_partner(worker: Any, name: str, keys: list[str], partner: str | None) -> str | None:
    """The other worker that has the file. If there is none, one is asked to copy it."""
    workers, own = await _workers(worker), worker.contact_address
    if partner in workers:
        return partner
    if own in workers and len(workers) > 1:
        # Workers are numbered by address, so the one halfway round is on another machine.
        partner = workers[workers.index(own) - len(workers) // 2]
        with contextlib.suppress(OSError):
            await _ask(worker, partner, _copy, own, name, keys)
            return partner
    return None


async def _copy(source: str, name: str, keys: list[str], dask_worker: Any) -> None:
    with _writing(dask_worker, name) as file:
        await _download(dask_worker, source, name, file)
    dask_worker.loop.add_callback(_tend, dask_worker, name, keys, source)


async def _download(worker: Any, source: str, name: str, file: IO[bytes]) -> None:
    while (piece := await _ask(worker, source, _read, name, file.tell())) is not None:
        if file.write(piece) < PIECE_BYTES:
            return
    raise FileNotFoundError(name)


def _read(name: str, start: int, dask_worker: Any) -> bytes | None:
    with contextlib.suppress(FileNotFoundError), open(_path(dask_worker, name), "rb") as file:
        file.seek(start)
        return file.read(PIECE_BYTES)
    return None


async def _ask(worker: Any, peer: str, function: Callable[..., Any], *args: Any) -> Any:
    """Does what `Client.run` does, without going through the scheduler."""
    answer = await worker.rpc(peer).run(function=pickle.dumps(function), args=pickle.dumps(args))
    if answer["status"] != "OK":
        raise OSError(answer["exception_text"])
    return answer["result"]


async def _workers(worker: Any) -> list[str]:
    return sorted(await worker.scheduler.ncores())


@contextlib.contextmanager
def _writing(worker: Any, name: str) -> Iterator[IO[bytes]]:
    """The file appears whole or not at all."""
    draft = _path(worker, f"{name}.{uuid.uuid4().hex}")
    try:
        with open(draft, "wb") as file:
            yield file
        draft.replace(_path(worker, name))
    finally:
        draft.unlink(missing_ok=True)


def _path(worker: Any, name: str) -> Path:
    return Path(worker.local_directory, name)
