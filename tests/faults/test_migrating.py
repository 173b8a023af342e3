"""An upgrade that is killed half way changes nothing, and the next command finishes it."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import fraudlang
from fraudlang.errors import Unavailable
from fraudlang.postgres import EmbeddedServer, binaries
from tests.faults.breaking import holding, kill_postgres
from tests.formats.keep import stored_now
from tests.listings import COMMAND
from tests.postgres.servers import query

FORMATS = Path(__file__).parents[1] / "formats"
# Each step ends by writing its number there, so the first is done when the upgrade waits.
FIRST_STEP = "lock table fraudlang.alembic_version in exclusive mode"
SHAPE = """
    select table_name, column_name, data_type, (table fraudlang.alembic_version)
    from information_schema.columns where table_schema = 'fraudlang' order by 1, 2
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with (
        pytest.MonkeyPatch.context() as patch,
        (server := EmbeddedServer(home := tmp_path_factory.mktemp("upgrading"))).running(),
    ):
        patch.setenv("FRAUDLANG_HOME", str(home))
        patch.setenv("FRAUDLANG_DATABASE_URL", "")
        yield server


@pytest.mark.parametrize("dump", ["format-1/schema-0005.dump", "format-2/schema-0010.dump"])
def test_a_kill_of_the_command_and_then_of_postgres(server, dump):
    query(url := server.url(), "drop schema if exists fraudlang cascade")
    restore = binaries.packaged_installation() / "bin" / "pg_restore"
    subprocess.run([restore, "--no-owner", "-1", f"--dbname={url}", FORMATS / dump], check=True)
    before = query(url, SHAPE)

    with (
        holding(url, FIRST_STEP) as wait_for_it,
        subprocess.Popen([*COMMAND, "sql", "select 1"]) as command,
    ):
        try:
            wait_for_it()
        finally:
            command.kill()
    query(url, "select pg_advisory_xact_lock(hashtext('fraudlang schema'))")  # it has ended
    assert query(url, SHAPE) == before

    with ThreadPoolExecutor() as pool, holding(url, FIRST_STEP) as wait_for_it:
        upgrade = pool.submit(fraudlang.sql, "select 1")
        wait_for_it()
        kill_postgres(Path(os.environ["FRAUDLANG_HOME"]))
        with pytest.raises(Unavailable, match="run the command again"):
            upgrade.result()
    with server.running():
        assert query(url, SHAPE) == before
        expected = json.loads((FORMATS / dump).with_name("expected.json").read_text())
        assert stored_now() == expected["stored"]
