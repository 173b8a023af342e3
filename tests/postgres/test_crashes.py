import os
import shutil
import signal
from contextlib import suppress

import psutil
import pytest

from fraudlang.errors import FraudlangError
from fraudlang.postgres import EmbeddedServer
from tests.postgres.servers import STAY_INSIDE, main_process, processes, query, wait_until


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_the_server_goes_when_its_client_is_killed(copied_home, client, ending):
    process = client("import signal; signal.signal(2, signal.default_int_handler)" + STAY_INSIDE)
    assert process.stdout.readline() == "inside\n"
    os.killpg(process.pid, ending)
    wait_until(lambda: not processes(copied_home))


def test_a_forked_worker_does_not_keep_the_server_up(copied_home, client):
    process = client("""
with server.running():
    if os.fork() == 0:
        print("forked", flush=True)
    time.sleep(60)
""")
    assert process.stdout.readline() == "forked\n"
    process.kill()
    wait_until(lambda: not processes(copied_home))


def test_a_kill_during_initialisation(empty_home, client):
    process = client(STAY_INSIDE)
    wait_until(lambda: any(empty_home.glob("postgres/unfinished-*/PG_VERSION")), seconds=20)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    server = EmbeddedServer(empty_home)
    with server.running():
        assert query(server.url("demo"), "select 1") == [(1,)]
    assert not any(empty_home.glob("postgres/unfinished-*"))


@pytest.mark.parametrize("victim", ["server", "watcher", "all"])
def test_committed_rows_survive_a_killed_server(server, copied_home, victim):
    with server.running():
        query(server.url(), "create table kept as select 7")
        main = main_process(copied_home)
        victims = {"server": [main], "watcher": [main.parent()], "all": processes(copied_home)}
        for process in victims[victim]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    with server.running():
        assert query(server.url(), "table kept") == [(7,)]
    assert not server.status().running


def test_a_stale_pid_file_that_names_another_process(server, copied_home, client):
    bystander = client("time.sleep(60)")
    data = copied_home / "postgres/data"
    for name in ["postmaster.pid", ".s.PGSQL.5432.lock"]:
        (data / name).write_text(f"{bystander.pid}\n{data}\n1\n5432\n.\n\n1 1\nready\n")
    (copied_home / "postgres/pinned").touch()
    assert not server.status().running
    with server.running():
        assert query(server.url(), "select 1") == [(1,)]
    assert not server.status().running
    assert bystander.poll() is None


def test_deleting_the_home_ends_even_a_pinned_server(server, copied_home):
    server.start()
    main = main_process(copied_home)
    shutil.rmtree(copied_home)
    wait_until(lambda: not main.is_running())


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("PG_VERSION", "16\n", "written by Postgres 16"),
        ("postgresql.conf", "nonsense = 1\n", "did not start.*contains errors"),
    ],
)
def test_an_unusable_data_folder(server, copied_home, file, content, message):
    (copied_home / "postgres/data" / file).write_text(content)
    with pytest.raises(FraudlangError, match=message):
        server.start()
