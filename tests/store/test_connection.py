from contextlib import ExitStack
from urllib.parse import quote

import pytest

import fraudlang
from fraudlang.postgres import EmbeddedServer
from tests.listings import NEW, NEW_FILE, column, run
from tests.postgres.servers import free_port


def test_the_users_own_server_with_a_password(model, tmp_path, monkeypatch):
    server, port = EmbeddedServer(tmp_path / "theirs"), free_port()
    server.start(port)
    try:
        password = server.status().password_file.read_text().strip().rpartition(":")[2]
        url = f"postgresql://fraudlang:{quote(password)}@127.0.0.1:{port}/fraudlang"
        monkeypatch.setenv("FRAUDLANG_DATABASE_URL", url)
        monkeypatch.setenv("FRAUDLANG_HOME", str(tmp_path / "unused"))
        fraudlang.score(NEW_FILE, model)
        assert column("select count(*) from event_scores") == [len(NEW)]
        assert column("select count(*) from pg_tables where schemaname = 'public'") == [0]
        assert not (tmp_path / "unused").exists()
        for command in ("url", "status"):
            done = run("db", command)
            assert str(port) in done.stdout
            assert password not in done.stdout + done.stderr
    finally:
        server.stop()


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2@127.0.0.1:{port}/db",
        "postgresql://me:x@hunter2@127.0.0.1:{port}/db",
        "postgresql://me@127.0.0.1:{port}/db?password=hunter2",
        "postgresql://me:hunter2",
        "mysql://me:hunter2@127.0.0.1:{port}/db",
        "password=hunter2",
    ],
)
def test_a_password_reaches_no_message(monkeypatch, url):
    monkeypatch.setenv("FRAUDLANG_DATABASE_URL", url.format(port=free_port()))
    with pytest.raises(fraudlang.FraudlangError, match="FRAUDLANG_DATABASE_URL") as failure:
        fraudlang.sql("select 1")
    assert "hunter2" not in str(failure.value)


def test_a_newer_schema_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("FRAUDLANG_HOME", str(tmp_path))
    fraudlang.sql("update alembic_version set version_num = '9999'", write=True)
    with pytest.raises(fraudlang.FraudlangError, match="Upgrade fraudlang"):
        fraudlang.sql("select 1")


def test_no_setting_outlasts_its_transaction(workspace, model):
    """A pooler hands the session on to other clients."""
    workspace.score(NEW, model)
    workspace.label([{"id": NEW[0]["id"], "label": "fraud"}])
    workspace.sql("set statement_timeout = '9s'; select 1")
    workspace.queue()
    left = (
        "select name from pg_settings where source = 'session' "
        "union all select relname from pg_class where relpersistence = 't'"
    )
    with ExitStack() as stack:
        engine = workspace.store._engine
        sessions = [stack.enter_context(engine.connect()) for _ in range(engine.pool.checkedin())]
        assert sessions and not any(own.exec_driver_sql(left).all() for own in sessions)
