"""Measuring how fast workers can send to each other, all at once, as they do in a round."""

import asyncio
import math
import statistics
import time
from typing import Any

import numpy as np

PROBE_BYTES = (1 << 10, 1 << 20, 8 << 20)
"""The first opens the connection. The next is sent only if the one before was too quick to time."""
ENOUGH_SECONDS = 0.1
PATIENCE_SECONDS = 20


def measure_bandwidth(client: Any, addresses: list[str]) -> float:
    """Bytes per second for each worker. It is infinite if no two workers could be timed."""
    # Workers are numbered by address, so the one halfway round is on another machine.
    peers = dict(zip(addresses, np.roll(addresses, len(addresses) // 2).tolist(), strict=True))
    speeds = client.run(_time_echoes, peers, workers=addresses, on_error="ignore")
    return float(statistics.median(speeds.values() or [math.inf]))


async def _time_echoes(peers: dict[str, str], dask_worker: Any) -> float:
    peer = dask_worker.rpc(peers[dask_worker.contact_address])
    for size in PROBE_BYTES:
        noise = np.random.default_rng(0).bytes(size)  # It cannot be compressed.
        start = time.perf_counter()
        await asyncio.wait_for(peer.echo(data=noise), PATIENCE_SECONDS)
        seconds = time.perf_counter() - start
        if seconds > ENOUGH_SECONDS and size > PROBE_BYTES[0]:
            break
    return 2 * size / seconds
