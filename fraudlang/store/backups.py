"""Copy the embedded database to a file, and back, with Postgres's own programs."""

import subprocess
from pathlib import Path

from fraudlang.errors import FraudlangError
from fraudlang.io.writing.atomic import explain_write_failures, replace_when_done
from fraudlang.postgres import EmbeddedServer, binaries
from fraudlang.store.connection import Store
from fraudlang.store.schema import SCHEMA

_DUMP_START = b"PGDMP"


def back_up(store: Store, file: str | Path) -> None:
    """Write everything in the embedded database, as of one moment, to a private file."""
    _server(store)
    if (path := Path(file).expanduser()).is_file():
        with explain_write_failures(file), path.open("rb") as existing:
            if existing.read(len(_DUMP_START)) not in (b"", _DUMP_START):
                raise FraudlangError(f"{file} exists, and is no backup. Choose another name.")
    with (
        store.begin(),
        explain_write_failures(file),
        replace_when_done(file) as draft,
    ):
        if draft.is_file():
            draft.chmod(0o600)
        cache = f"--exclude-table-data={SCHEMA}.learned_*"  # large, and learned again when needed
        _run("pg_dump", store, "--format=custom", "--compress=1", cache, f"--file={draft}")


def restore(store: Store, file: str | Path) -> None:
    """Load a backup into an embedded database that holds nothing, and bring it up to date."""
    server, path = _server(store), Path(file).expanduser()
    if not path.is_file():
        raise FraudlangError(f"There is no file {file}. Check the name and the folder.")
    with server.running():
        with store, store.begin() as connection:
            if connection.exec_driver_sql("select 1 from sources limit 1").first():
                raise FraudlangError(
                    "The database already holds events, which a restore would destroy. "
                    "Set FRAUDLANG_HOME to a new folder, and restore there."
                )
            connection.exec_driver_sql(f"drop schema {SCHEMA} cascade")
        _run("pg_restore", store, "--single-transaction", "--no-owner", "--", str(path))
        with store, store.begin() as connection:
            connection.exec_driver_sql("analyze")


def _server(store: Store) -> EmbeddedServer:
    if not store.server:
        raise FraudlangError(
            f"That is your own server. Back it up with its own tools, as with pg_dump --schema "
            f"{SCHEMA}."
        )
    return store.server


def _run(name: str, store: Store, *options: str) -> None:
    program = binaries.packaged_installation() / "bin" / name
    done = subprocess.run(
        [str(program), f"--dbname={store.url}", *options],
        env=binaries.environment(),
        stderr=subprocess.PIPE,
    )
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise FraudlangError(f"{cause or f'{name} was stopped'}. Nothing was changed.")
