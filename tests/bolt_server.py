"""A server on loopback that speaks Neo4j's protocol and Cypher.

It is ArcadeDB, since no registry that we install from has Neo4j itself.
"""

import contextlib
import importlib.util
import os
import socket
import subprocess
import tempfile
from pathlib import Path

from tests.database_servers import free_port
from tests.waiting import until

USER, PASSWORD = "root", "s3cret/pa%ss"


def set_password():
    """For a worker."""
    os.environ["NEO4J_PASSWORD"] = PASSWORD


@contextlib.contextmanager
def bolt_server(*java_options):
    """Yields the server's URL."""
    package = Path(importlib.util.find_spec("arcadedb_embedded").origin).parent
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        settings = {
            "server.rootPath": folder,
            "server.rootPassword": PASSWORD,
            "server.saltIterations": 1,
            "server.plugins": "Bolt:com.arcadedb.bolt.BoltProtocolPlugin",
            "server.httpIncomingHost": "127.0.0.1",
            "server.httpIncomingPort": free_port(),
            "bolt.host": "127.0.0.1",
            "bolt.port": port,
            "server.defaultDatabases": "graph[]",
            "bolt.defaultDatabase": "graph",
            "serverMetrics": "false",
            "serverMetrics.otlp.enabled": "false",
            "serverMetrics.tracing.enabled": "false",
        }
        command = [
            package / "jre/bin/java",
            *["-XX:+UseSerialGC", "-Djava.net.preferIPv4Stack=true", *java_options],
            *(f"-Darcadedb.{name}={value}" for name, value in settings.items()),
            *["-cp", package / "jars/*", "com.arcadedb.server.ArcadeDBServer"],
        ]
        log = Path(folder, "log.txt")

        def is_up():
            assert server.poll() is None, log.read_text()
            if "ArcadeDB Server started" not in log.read_text():
                return False
            with socket.create_connection(("127.0.0.1", port)):
                return True

        with (
            log.open("w") as output,
            subprocess.Popen(
                command, cwd=folder, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            ) as server,
        ):
            try:
                until(is_up)
                yield f"bolt://127.0.0.1:{port}"
            finally:
                server.kill()
