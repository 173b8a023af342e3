"""Ways to look at real Postgres processes."""

import os
import socket
import subprocess
import time
from contextlib import closing, suppress

import psutil
import psycopg2
import pytest

from fraudlang.postgres import binaries

IS_ROOT = os.geteuid() == 0
ORDINARY_UID = 65534
only_as_root = pytest.mark.skipif(not IS_ROOT, reason="needs to switch to other users")

PRELUDE = """
import os, sys, time
from fraudlang.postgres import EmbeddedServer
server = EmbeddedServer(sys.argv[1])
"""
STAY_INSIDE = """
with server.running():
    print("inside", flush=True)
    time.sleep(60)
"""


def query(url, sql, **options):
    with closing(psycopg2.connect(url, **options)) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
        cursor.execute(sql)
        return cursor.fetchall() if cursor.description else None


def psql(url, sql):
    program = binaries.packaged_installation() / "bin" / "psql"
    return subprocess.check_output([program, "-XAtc", sql, url], text=True).strip()


def processes(home):
    """The server's processes and its watcher, which all work inside the home."""
    lock = str(home.resolve() / "postgres" / "server.lock")
    found = []
    for process in psutil.process_iter(["cmdline"]):
        if "postgres" in " ".join(process.info["cmdline"] or []):
            # In a container root may inspect the watcher but not its children.
            with suppress(psutil.Error):
                if any(file.path == lock for file in process.open_files()):
                    found += [process, *process.children(recursive=True)]
    return list(set(found))


def main_process(home):
    return psutil.Process(int((home / "postgres/data/postmaster.pid").read_text().split()[0]))


def wait_until(condition, seconds=3):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
