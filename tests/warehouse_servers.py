"""Spark's Thrift server and a BigQuery emulator on loopback, as fixtures."""

import contextlib
import importlib.util
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from tests.database_servers import free_port
from tests.waiting import until

EMULATOR = Path(sys.prefix, "bqemulator", Path(sys.executable).relative_to(sys.prefix))
"""The Python of an environment that `dev.py heavy` makes, as the emulator needs an old SQLGlot."""
_START_EMULATOR = """
import sys
from bqemulator.config import Settings
from bqemulator.server import run_forever
from bqemulator.storage.engine import DuckDBEngine

# It would download DuckDB's spatial extension, which only GEOGRAPHY needs.
DuckDBEngine._load_spatial = lambda self: self.execute("set autoinstall_known_extensions = false")
run_forever(Settings(
    rest_host="127.0.0.1", rest_port=int(sys.argv[1]),
    grpc_host="127.0.0.1", grpc_port=int(sys.argv[2]),
    enable_format_extensions=False, metrics_enabled=False, upload_staging_dir="uploads",
))
"""


@contextlib.contextmanager
def running(command, ports, **variables):
    with tempfile.TemporaryDirectory() as folder, open(Path(folder, "log"), "w") as log:
        environment = os.environ | variables
        server = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)

        def is_up():
            assert server.poll() is None, Path(log.name).read_text()[-3000:]
            with contextlib.suppress(OSError):
                for port in ports:
                    socket.create_connection(("127.0.0.1", port)).close()
                return True

        try:
            until(is_up, 300)
            sockets = psutil.Process(server.pid).net_connections()
            hosts = {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN}
            assert hosts <= {"127.0.0.1", "::ffff:127.0.0.1"}
            yield
        finally:
            server.kill()
            server.wait()


@contextlib.contextmanager
def thrift_server():
    port = free_port()
    home = Path(importlib.util.find_spec("pyspark").origin).parent
    settings = {
        "ui.enabled": "false",
        "driver.host": "127.0.0.1",
        "driver.bindAddress": "127.0.0.1",
        "local.dir": "scratch",
        "sql.shuffle.partitions": "1",
        "sql.codegen.wholeStage": "false",
        # As in Hive, a cast that fails gives null.
        "sql.ansi.enabled": "false",
        "sql.session.timeZone": "America/New_York",
        "hadoop.javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
    }
    command = [
        home / "bin" / "spark-submit",
        "--master=local[1]",
        "--driver-java-options=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Djava.io.tmpdir=.",
        *(f"--conf=spark.{name}={value}" for name, value in settings.items()),
        "--class=org.apache.spark.sql.hive.thriftserver.HiveThriftServer2",
        "spark-internal",
        *("--hiveconf", "hive.server2.thrift.bind.host=127.0.0.1"),
        *("--hiveconf", f"hive.server2.thrift.port={port}"),
    ]
    local = {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost"}
    with running(command, [port], SPARK_HOME=str(home), **local):
        yield f"hive://ada@127.0.0.1:{port}/default"


@contextlib.contextmanager
def bigquery_emulator():
    rest, storage = free_port(), free_port()
    command = [EMULATOR, "-I", "-c", _START_EMULATOR, str(rest), str(storage)]
    with running(command, [rest, storage], NO_GCE_CHECK="true"):
        yield f"bigquery://tests/shop?emulator=127.0.0.1:{rest}&storage=127.0.0.1:{storage}"


@pytest.fixture(scope="module")
def hive():
    """The URL of Spark's Thrift server."""
    pytest.importorskip("impala")
    if not (importlib.util.find_spec("pyspark") and shutil.which("java")):
        pytest.skip("Spark or Java is not installed.")
    with thrift_server() as url:
        yield url


@pytest.fixture(scope="module")
def bigquery():
    """The URL of the emulator. Any search for Google's credentials fails the test."""
    if not EMULATOR.exists():
        pytest.skip("The BigQuery emulator is not installed.")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NO_GCE_CHECK", "true")
        pytest.importorskip("google.cloud.bigquery")
        patch.setattr("google.auth.default", lambda *_, **__: pytest.fail("It sought credentials."))
        with bigquery_emulator() as url:
            yield url
