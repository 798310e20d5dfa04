"""The versions that all processes of a cluster must share, or their results would not fit.

Polars' hashes and its pickles differ between releases.
"""

import functools
import hashlib
import importlib.metadata
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from kiteboxes.errors import KiteboxesError

Versions = Mapping[str, str]
NAMED_WORKERS = 5


@functools.cache
def source_digest() -> str:
    """A hash of the code that computes results, which tells apart two checkouts of one version."""
    package, code = Path(__file__).parents[1], hashlib.sha256()
    for layer in ("boxes", "state", "engine", "query", "operations", "io", "kernels", "runtime"):
        for path in sorted((package / layer).rglob("*.py")):
            code.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return code.hexdigest()


@functools.cache
def _own_version() -> str:
    try:
        release = importlib.metadata.version("kiteboxes")
    except importlib.metadata.PackageNotFoundError:
        release = "from a checkout"
    return f"{release} (source {source_digest()[:8]})"


def installed() -> Versions:
    return {"kiteboxes": _own_version(), "Polars": pl.__version__}


def require_same(ours: Versions, workers: Mapping[str, Versions]) -> None:
    """Refuses the workers, given by name, that have other versions than the client."""

    def listed(versions: Versions, names: list[str]) -> str:
        return " and ".join(f"{name} {versions[name]}" for name in names)

    faults = [
        f"The worker {worker} has {listed(theirs, names)}, and the client {listed(ours, names)}."
        for worker, theirs in workers.items()
        if (names := [name for name in ours if theirs[name] != ours[name]])
    ]
    if faults:
        if (rest := len(faults) - NAMED_WORKERS) > 0:
            faults[NAMED_WORKERS:] = [f"{rest} more of the workers differ too."]
        raise KiteboxesError(
            f"{' '.join(faults)} Install the same versions everywhere and restart, or stop "
            f"{'those workers' if faults[1:] else 'that worker'}."
        )


def require_on_this_worker(ours: Versions) -> None:
    """Each task checks, since a worker can join and take tasks at any moment."""
    if installed() != ours:
        import distributed

        worker = distributed.get_worker()
        require_same(ours, {worker_name(worker.name, worker.address): installed()})


def worker_name(name: object, address: str) -> str:
    return address if name == address else f"{name!r} at {address}"
