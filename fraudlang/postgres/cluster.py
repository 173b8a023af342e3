"""Creating the data folder, with its role and databases."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from fraudlang.errors import FraudlangError
from fraudlang.postgres import binaries, identity
from fraudlang.postgres.folder import ServerFolder

ROLE = "fraudlang"
DATABASES = ("fraudlang", "demo")

# These go into postgresql.conf, where a user can tune them.
_TUNING = {
    "shared_buffers": "128MB",
    "work_mem": "16MB",
    "max_connections": "50",
    "jit": "off",
    "wal_level": "minimal",
    "max_wal_senders": "0",
    # Fewer background processes to start and stop with every command.
    "max_logical_replication_workers": "0",
    "io_method": "sync",
    # Keeps shared memory in the private folder, and clear of a container's small /dev/shm.
    "dynamic_shared_memory_type": "mmap",
    # Ends the query of a client that was killed.
    "client_connection_check_interval": "1s",
}

# The socket is guarded by its folder. No line admits the superuser.
_ACCESS_RULES = f"""\
local all {ROLE} trust
host  all {ROLE} 127.0.0.1/32 scram-sha-256
"""

_UNFINISHED = "unfinished-"


def ensure_cluster(folder: ServerFolder) -> None:
    """Create the cluster if there is none, and check that this Postgres can open it."""
    if not folder.data.exists():
        _create(folder)
    version_file = folder.data / "PG_VERSION"
    if not version_file.is_file():
        raise FraudlangError(
            f"{folder.data} is not a Postgres data folder: it has no PG_VERSION file. "
            "Restore it from a backup, or move it away to start with an empty database."
        )
    version = version_file.read_text(errors="replace").strip()
    if version != binaries.MAJOR_VERSION:
        raise FraudlangError(
            f"{folder.data} was written by Postgres {version}, and fraudlang runs Postgres "
            f"{binaries.MAJOR_VERSION}. Dump it with Postgres {version}'s pg_dump and restore "
            "it into a new FRAUDLANG_HOME, or move it away to start with an empty database."
        )


def _create(folder: ServerFolder) -> None:
    # Built beside its place and then renamed, so a kill never leaves half a cluster. The name is
    # new each time because a killed run's initdb may still be writing to the old one.
    for leftover in folder.path.glob(f"{_UNFINISHED}*"):
        shutil.rmtree(leftover, ignore_errors=True)
    unfinished = Path(tempfile.mkdtemp(prefix=_UNFINISHED, dir=folder.path))
    try:
        _initialise(unfinished)
        unfinished.rename(folder.data)
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)
    parent = os.open(folder.path, os.O_RDONLY)
    try:
        os.fsync(parent)
    finally:
        os.close(parent)


def _initialise(data: Path) -> None:
    _run(
        data,
        "initdb",
        "--username=postgres",
        "--auth=reject",
        "--encoding=UTF8",
        "--locale=C",
        "--locale-provider=builtin",
        "--builtin-locale=C.UTF-8",
        "--no-sync",
        *(f"--set={name}={value}" for name, value in _TUNING.items()),
    )
    (data / "pg_hba.conf").write_text(_ACCESS_RULES)
    statements = [
        f"create role {ROLE} login",
        *(f"create database {name} owner {ROLE} strategy file_copy" for name in DATABASES),
    ]
    _run(
        data,
        "postgres",
        "--single",
        "--fsync=off",
        "--exit_on_error=on",
        "postgres",
        script="\n".join(statements) + "\n",
    )
    # One flush at the end is as safe as flushing all along, and much quicker.
    _run(data, "initdb", "--sync-only")


def _run(data: Path, name: str, *arguments: str, script: str = "") -> None:
    gid, uid = identity.server_id(), identity.setup_uid()
    if uid is not None and gid is not None:
        identity.hand_over(data, uid, gid)
    finished = subprocess.run(
        [binaries.program(name), *arguments],
        input=script,
        capture_output=True,
        errors="replace",
        cwd=data,
        env={**binaries.environment(), "PGDATA": identity.data_argument()},
        user=uid,
        group=gid,
        extra_groups=None if uid is None else [],
    )
    if finished.returncode != 0:
        cause = " ".join(finished.stderr.split()) or f"{name} ended with {finished.returncode}"
        raise FraudlangError(
            f"The database could not be created in {data.parent}: {cause}. Check that the disk "
            "has room, or set FRAUDLANG_HOME to a folder on another local disk."
        )
