"""Separate hosts on one Linux machine: network namespaces on a bridge, with links of a set speed.

The bridge is in a namespace too, the hub, where the scheduler and the client run. No namespace has
a route out, and the machine's own interfaces are left alone. It needs root, and iproute2.
"""

import contextlib
import logging
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from typing import NamedTuple

import psutil
from distributed import Client, LocalCluster

HUB_ADDRESS = "10.77.0.254"
STARTING_SECONDS = 120


class Hosts(NamedTuple):
    prefix: str
    count: int

    @property
    def hub(self) -> str:
        return f"{self.prefix}-hub"

    @property
    def workers(self) -> dict[str, str]:
        """The address of each namespace."""
        return {f"{self.prefix}-{i}": f"10.77.0.{i + 1}" for i in range(self.count)}


def _run(command: str) -> None:
    subprocess.run(command.split(), check=True, timeout=30)


def python_on(host: str, *arguments: object) -> list[str]:
    return ["ip", "netns", "exec", host, sys.executable, *map(str, arguments)]


@contextlib.contextmanager
def network(count: int) -> Iterator[Hosts]:
    """Removes the hosts afterwards, with whatever still runs on them."""
    hosts = Hosts(f"kiteboxes-{os.getpid()}", count)
    with contextlib.ExitStack() as cleanup:
        usual = signal.signal(signal.SIGTERM, lambda *_: sys.exit("Terminated."))
        cleanup.callback(signal.signal, signal.SIGTERM, usual)
        for host in hosts.hub, *hosts.workers:
            _run(f"ip netns add {host}")
            cleanup.callback(_remove, host)
            _run(f"ip -n {host} link set lo up")
        _run(f"ip -n {hosts.hub} link add switch up type bridge")
        _run(f"ip -n {hosts.hub} address add {HUB_ADDRESS}/24 dev switch")
        for i, (host, address) in enumerate(hosts.workers.items()):
            _run(f"ip -n {hosts.hub} link add port{i} type veth peer name uplink netns {host}")
            _run(f"ip -n {hosts.hub} link set port{i} master switch up")
            _run(f"ip -n {host} address add {address}/24 dev uplink")
            _run(f"ip -n {host} link set uplink up")
        yield hosts


def _remove(host: str) -> None:
    for pid in subprocess.check_output(["ip", "netns", "pids", host], timeout=30).split():
        with contextlib.suppress(psutil.NoSuchProcess):
            psutil.Process(int(pid)).kill()
    _run(f"ip netns delete {host}")


def limit(hosts: Hosts, megabits: int) -> None:
    """Sets the speed of each worker's link, in each direction."""
    bucket = f"root tbf rate {megabits}mbit burst {max(128_000, 500 * megabits)} latency 50ms"
    for i, host in enumerate(hosts.workers):
        _run(f"tc -n {host} qdisc replace dev uplink {bucket}")
        _run(f"tc -n {hosts.hub} qdisc replace dev port{i} {bucket}")


@contextlib.contextmanager
def cluster_on(hosts: Hosts, memory_limit: str) -> Iterator[Client]:
    """A single-threaded worker on each host. Call it on the hub."""
    with contextlib.ExitStack() as cleanup:
        folder = cleanup.enter_context(tempfile.TemporaryDirectory())
        scheduler = cleanup.enter_context(
            LocalCluster(
                n_workers=0,
                host=HUB_ADDRESS,
                dashboard_address=f"{HUB_ADDRESS}:0",
                silence_logs=logging.CRITICAL,
            )
        )
        quiet = {"OMP_NUM_THREADS": "1", "DASK_LOGGING__DISTRIBUTED": "critical"}
        for host, address in hosts.workers.items():
            options = (
                f"--host {address} --dashboard-address {address}:0 --no-dashboard --no-nanny "
                f"--nthreads 1 --memory-limit {memory_limit}"
            )
            command = python_on(host, "-m", "dask", "worker", scheduler.scheduler_address)
            command += [*options.split(), "--local-directory", folder]
            worker = cleanup.enter_context(subprocess.Popen(command, env=os.environ | quiet))
            cleanup.callback(worker.kill)
        client = cleanup.enter_context(Client(scheduler, set_as_default=False))
        client.wait_for_workers(hosts.count, STARTING_SECONDS)
        yield client
