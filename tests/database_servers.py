"""Database servers on loopback, as fixtures."""

import contextlib
import glob
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.waiting import until

PASSWORD = "s3cret/@ pa%ss"
USER = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
"""The servers refuse to run as root."""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def server_folder():
    with tempfile.TemporaryDirectory() as folder:
        if USER:
            shutil.chown(folder, USER)
        yield folder


@pytest.fixture(scope="module")
def postgres():
    """The URL of a server whose password is in the environment."""
    found = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default="")
    if not found:
        pytest.skip("PostgreSQL is not installed.")
    port = free_port()
    with server_folder() as folder, pytest.MonkeyPatch.context() as patch:

        def run(program, *arguments):
            command = [Path(found).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=USER, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(PASSWORD)
        run("initdb", "-U", "ada", "--pwfile=password", "-A", "scram-sha-256", "-N", "-E", "UTF8")
        settings = f"-h 127.0.0.1 -p {port} -k '' -c fsync=off -c timezone=America/New_York"
        run("pg_ctl", "start", "-w", "-l", "log", "-o", settings)
        try:
            patch.setenv("TEST_PASSWORD", PASSWORD)
            yield f"postgresql://ada@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@pytest.fixture(scope="module")
def mariadb():
    """The URL of a server with lax settings: it cuts values, and has Latin-1 and a local zone."""
    pymysql = pytest.importorskip("pymysql")
    program = shutil.which("mariadbd", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if not program:
        pytest.skip("MariaDB is not installed.")
    with server_folder() as folder:
        options = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=8M"]
        quiet = {"user": USER, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        setup = ["--auth-root-authentication-method=normal", "--skip-test-db"]
        subprocess.run(["mariadb-install-db", *options, *setup], cwd=folder, check=True, **quiet)
        path = f"{folder}/socket"
        lax = ["--sql-mode=", "--character-set-server=latin1", "--default-time-zone=-05:00"]
        command = [program, *options, "--skip-networking", f"--socket={path}", *lax]

        def is_up():
            assert server.poll() is None, "The server ended."
            with contextlib.suppress(pymysql.OperationalError):
                with pymysql.connect(unix_socket=path, user="root") as connection:
                    connection.query("create database shop")
                return True

        with subprocess.Popen(command, cwd=folder, **quiet) as server:
            try:
                until(is_up)
                yield f"mysql+pymysql://root@localhost/shop?unix_socket={path}"
            finally:
                server.kill()
