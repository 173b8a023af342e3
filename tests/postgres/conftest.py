import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from fraudlang.postgres import EmbeddedServer
from tests.postgres.servers import PRELUDE, processes


@pytest.fixture(scope="session")
def fresh_cluster(tmp_path_factory):
    copied_home = tmp_path_factory.mktemp("fresh")
    with EmbeddedServer(copied_home).running():
        pass
    yield copied_home
    shutil.rmtree(copied_home)


@pytest.fixture
def empty_home(tmp_path):
    copied_home = tmp_path / "home"
    yield copied_home
    strays = processes(copied_home)
    for process in strays:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    shutil.rmtree(tmp_path)
    assert not strays


@pytest.fixture
def copied_home(empty_home, fresh_cluster):
    # Quicker than initdb, and it shows that a copied home works.
    shutil.copytree(fresh_cluster, empty_home)
    return empty_home


@pytest.fixture
def server(copied_home):
    server = EmbeddedServer(copied_home)
    yield server
    server.stop()


@pytest.fixture
def client(empty_home):
    """Runs code in another process, in which `server` belongs to the test's home."""
    started = []

    def start(code):
        started.append(
            subprocess.Popen(
                [sys.executable, "-c", PRELUDE + code, empty_home],
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                start_new_session=True,
            )
        )
        return started[-1]

    yield start
    for process in started:
        with process, suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture
def public_folder():
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        Path(name).chmod(0o755)
        yield Path(name)
