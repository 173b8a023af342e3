import io
import socket
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psycopg2
import pytest

from fraudlang.errors import FraudlangError
from fraudlang.postgres import EmbeddedServer, default_home
from tests.postgres.servers import (
    free_port,
    processes,
    psql,
    query,
    wait_until,
)


def test_default_home_follows_the_variable(monkeypatch, tmp_path):
    monkeypatch.setenv("FRAUDLANG_HOME", str(tmp_path))
    assert default_home() == tmp_path
    monkeypatch.setenv("FRAUDLANG_HOME", "")
    assert default_home().name == "fraudlang"


def test_looking_and_stopping_create_nothing(empty_home):
    server = EmbeddedServer(empty_home)
    server.stop()
    assert not server.status().running
    assert not empty_home.exists()


@pytest.mark.parametrize("database", ["fraudlang", "demo"])
def test_databases_are_unicode_durable_and_owned_by_an_ordinary_role(server, database):
    with server.running():
        url = server.url(database)
        query(url, "create schema mine; create table mine.t (x text)")
        assert query(url, "select current_database(), lower('ÉЖ'), 'Ü' ilike 'ü'") == [
            (database, "éж", True)
        ]
        settings = ["is_superuser", "jit", "fsync", "listen_addresses"]
        assert [query(url, f"show {name}")[0][0] for name in settings] == ["off", "off", "on", ""]
        with pytest.raises(psycopg2.OperationalError, match="pg_hba.conf"):
            query(url, "select 1", user="postgres")


def test_the_last_user_stops_the_server(server, copied_home):
    with pytest.raises(KeyError), server.running():
        with server.running():
            query(server.url(), "create table kept as select 7")
        assert server.status().running
        started = processes(copied_home)
        raise KeyError
    assert started
    assert not any(process.is_running() for process in started)
    with server.running():
        assert query(server.url(), "table kept") == [(7,)]


def test_threads_come_and_go(server, copied_home):
    def visit(number):
        time.sleep(number % 4 * 0.02)
        with server.running():
            return query(server.url(), f"select {number}")[0][0]

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(visit, range(24))) == list(range(24))
    assert not processes(copied_home)


def test_four_processes_share_the_first_start(empty_home, client):
    code = """
import psycopg2
with server.running(), psycopg2.connect(server.url()) as connection:
    connection.cursor().execute(f"create table by_{os.getpid()} ()")
"""
    for process in [client(code) for _ in range(4)]:
        assert process.communicate(timeout=60) == ("", "")
    assert not processes(empty_home)
    server = EmbeddedServer(empty_home)
    with server.running():
        assert query(server.url(), "select count(*) from pg_stat_user_tables") == [(4,)]


def test_a_pinned_server_outlives_its_starter_without_holding_its_pipes(
    server, copied_home, client
):
    assert client("server.start()").communicate(timeout=20) == ("", "")
    with server.running():
        with pytest.raises(FraudlangError, match="commands are using it"):
            server.stop()
        with pytest.raises(FraudlangError, match="commands are using it"):
            server.start(free_port())
    time.sleep(0.6)
    status = server.status()
    assert (status.running, status.pinned, status.port) == (True, True, None)
    assert psql(server.url(), "select 1") == "1"
    server.stop()
    assert not processes(copied_home)


def test_tcp_needs_the_password_from_the_private_file(server, copied_home):
    port, url = free_port(), server.url()
    server.start()
    server.start(port)
    status = server.status()
    assert status.port == port
    assert stat.S_IMODE(status.password_file.stat().st_mode) == 0o600
    over_tcp = f"postgresql://fraudlang@127.0.0.1:{port}/fraudlang"
    assert query(over_tcp, "select system_user", passfile=status.password_file) == [
        ("scram-sha-256:fraudlang",)
    ]
    with pytest.raises(psycopg2.OperationalError, match="authentication failed"):
        query(over_tcp, "select 1", password="wrong")
    assert query(url, "show listen_addresses") == [("127.0.0.1",)]

    password = status.password_file.read_text().split()[0].split(":")[-1]
    assert password not in f"{url} {status} {(copied_home / 'postgres/server.log').read_text()}"
    server.stop()
    server.start(port)
    assert password in status.password_file.read_text()
    server.stop()
    with server.running():
        assert server.status().port is None


def test_an_unusable_port_leaves_the_server_as_it_was(server):
    server.start()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for port in [taken.getsockname()[1], 0, 70000]:
            with pytest.raises(FraudlangError, match=f"Port {port}"):
                server.start(port)
    assert server.status().pinned


def test_the_log_holds_no_text_and_stays_small(server, copied_home):
    log = copied_home / "postgres/server.log"
    with server.running(), closing(psycopg2.connect(server.url())) as connection:
        cursor = connection.cursor()
        cursor.execute("create table t (x int)")
        with pytest.raises(psycopg2.DataError):
            cursor.copy_expert("copy t from stdin", io.StringIO("confidential\n"))
        with pytest.raises(psycopg2.DataError):
            query(server.url(), "select 'confidential'::int")
        assert "confidential" not in log.read_text()
        with log.open("a") as file:
            file.write("x" * 2_000_000)
        wait_until(lambda: log.stat().st_size < 10_000)


@pytest.mark.parametrize("name", ['it\'s a "é" %20&$x', "a,b", "long" * 40])
def test_awkward_relative_homes(public_folder, monkeypatch, name):
    monkeypatch.chdir(public_folder)
    server = EmbeddedServer(Path(name))
    links = set(Path("/tmp").glob("fraudlang-*-*"))
    with server.running():
        monkeypatch.chdir("/")
        assert query(server.url(), "select 1") == [(1,)]
        assert psql(server.url(), "select 1") == "1"
    assert (public_folder / name / "postgres/data/PG_VERSION").exists()
    left = set(Path("/tmp").glob("fraudlang-*-*")) - links
    assert not any(link.resolve() == server.status().data_folder for link in left)


def test_pg_variables_are_ignored(empty_home, monkeypatch):
    for name, value in {
        "PGDATA": str(empty_home / "elsewhere"),
        "PGHOST": str(empty_home / "elsewhere"),
        "PGHOSTADDR": "not an address",
        "PGPORT": "1",
        "PGUSER": "someone",
        "PGDATABASE": "other",
        "PGOPTIONS": "--no_such_setting=1",
        "PGSSLMODE": "require",
        "PGCHANNELBINDING": "require",
        "PGCLIENTENCODING": "LATIN1",
    }.items():
        monkeypatch.setenv(name, value)
    server = EmbeddedServer(empty_home)
    with server.running():
        assert query(server.url(), "select 'Ж'") == [("Ж",)]


@pytest.mark.parametrize("mode", [0o700, 0o755])
def test_existing_folders_keep_their_permissions(server, copied_home, mode):
    copied_home.chmod(mode)
    folders = [copied_home, *copied_home.parents]
    before = [folder.stat().st_mode for folder in folders]
    with server.running():
        assert [folder.stat().st_mode for folder in folders] == before
