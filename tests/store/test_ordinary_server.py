"""The store's tests again, on a server that is not ours, as a role that only owns its schema."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from fraudlang.postgres import binaries
from tests.listings import ROOT

_SUITES = ("store/test_queries.py", "store/test_forgetting.py", "jobs/test_feedback.py")
_SET_UP = """
create role analyst login
create database shop encoding 'UTF8' template template0
"""


def test_the_store_on_an_ordinary_server():
    # The system's Postgres where there is one, since it is likely of another version.
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    programs = (installed[0] if installed else binaries.program("initdb")).parent
    account = {"user": "nobody", "env": binaries.environment()} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder).chmod(0o777)
        data = f"{folder}/data"

        def call(program, *arguments, **options):
            command = [programs / program, arguments[0], "-D", data, *arguments[1:]]
            subprocess.run(command, check=True, capture_output=True, cwd="/", **account, **options)

        call("initdb", "--no-sync", "--auth=trust", "--username=admin")
        call("postgres", "--single", "postgres", input=_SET_UP.encode())
        call("postgres", "--single", "shop", input=b"create schema fraudlang authorization analyst")
        command = [programs / "postgres", "-D", data, "-h", "", "-k", data, "-F"]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL, cwd="/", **account) as server:
            try:
                url = f"postgresql://analyst@/shop?host={data}"
                done = subprocess.run(
                    [sys.executable, "-m", "pytest", "-q", *(f"tests/{s}" for s in _SUITES)],
                    env=os.environ | {"FRAUDLANG_TEST_DATABASE_URL": url},
                    cwd=ROOT,
                    capture_output=True,
                    text=True,
                )
                client = [binaries.packaged_installation() / "bin/psql", "-XAt", url]
                query = "select count(*) from fraudlang.alembic_version"
                migrated = subprocess.check_output([*client, "-c", query], text=True)
            finally:
                server.terminate()
    assert done.returncode == 0, done.stdout[-3000:]
    assert migrated == "1\n"
