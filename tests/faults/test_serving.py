"""Whatever happens to a service or its database, nothing answered is lost and nothing doubled."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

import fraudlang
from fraudlang.postgres import EmbeddedServer
from fraudlang.store.runs import Run
from tests.faults.breaking import (
    PATIENCE,
    commits_paused,
    holding,
    kill_postgres,
    limit_files,
    postgres_processes,
)
from tests.faults.serving import Backend, Service, client_of, listing
from tests.faults.traces import relations_with
from tests.listings import HONEST, PAST_FILE, SCAM
from tests.postgres.servers import wait_until

WAITING = "select pid from pg_locks where not granted"


@pytest.fixture(scope="module")
def fragile_home(tmp_path_factory):
    return tmp_path_factory.mktemp("fragile")


@pytest.fixture(scope="module")
def fragile(fragile_home):
    """A workspace on a Postgres of its own, which tests may kill."""
    with fraudlang.Workspace(home=fragile_home) as workspace:
        yield workspace


@pytest.fixture(scope="module")
def folder(fragile, fragile_home):
    return fragile.train(PAST_FILE, fragile_home / "listings", method="vote").folder


@pytest.fixture(scope="module")
def service(fragile_home, folder):
    with closing(Service(fragile_home, "--model", folder, "--account=seller")) as service:
        yield service
    assert not re.search("Zanzibar|Traceback", (fragile_home / "log").read_text())


@pytest.fixture(scope="module")
def secret(fragile):
    return fragile.add_user("ann", "lead")


@pytest.fixture
def send(service, secret):
    """`send(path, body)` posts as a lead, and `send(path)` gets."""
    with client_of(secret) as client:
        yield lambda path, body=None: client.request(
            "GET" if body is None else "POST", service.url + path, json=body
        )


def assert_all_kept_once(workspace, service, backend, source):
    """Compare a backend's answers with the store, and with the decisions that it has followed."""
    while backend.follow(service):
        pass
    for view in ("event_history", "score_history"):
        rows = workspace.sql(f"select event_id from {view} where source = '{source}'")
        assert len(rows) == len({row["event_id"] for row in rows})
    # A retry is decided anew if a verdict has changed its risk. Both decisions are then kept.
    decisions = workspace.sql(f"select * from decisions where source = '{source}'")
    for answer in backend.answers:
        kept = [(own["risk"], own["action"]) for own in decisions if own["id"] == answer["id"]]
        assert (pytest.approx(answer["risk"]), answer["action"]) in kept
    log = workspace.sql(f"select event_id as id from verdict_history where source = '{source}'")
    followed = sorted(decision["id"] for decision in backend.decisions)
    assert followed == sorted(row["id"] for row in log) == sorted(set(followed))
    assert backend.judged <= set(followed)
    assert backend.judged.isdisjoint(row["id"] for row in workspace.queue(source, None))
    assert backend.statuses <= {200, 503}


def test_kills_in_the_middle_of_a_retraining(fragile, fragile_home, folder, service, send):
    def retraining():
        return send("/site/model/retraining").json()

    def has_ended():
        return retraining().get("state", "running") != "running"  # a 503 has no state

    old, url = fragile.load_model(folder).version, fragile.store.url
    rows = [{"id": "1", "description": HONEST}, {"id": "2", "description": SCAM}]
    fragile.score(rows, folder, source="new")
    fragile.label([{"id": "1", "label": "legitimate"}, {"id": "2", "label": "fraud"}], source="new")
    fragile.accounts()  # which indexes the verdicts, so that only training reads the table below

    with holding(url, "lock table fraudlang.file_labels") as wait_for_it:
        assert send("/site/model/retrain", {}).is_success
        wait_for_it()
        children = psutil.Process(service.process.pid).children()
        (child,) = [own for own in children if "retraining" in " ".join(own.cmdline())]
        service.kill()
        wait_until(lambda: not child.is_running() or child.status() == "zombie", PATIENCE)
    service.start()
    assert [row["version"] for row in fragile.versions(folder)] == [old]
    assert send("/site/model/stop-retraining", {}).is_success

    with commits_paused(
        fragile, "models"
    ) as wait_for_it:  # the folder has the new version, and the store not
        assert send("/site/model/retrain", {}).is_success
        wait_for_it()
        kill_postgres(fragile_home)
        wait_until(has_ended, PATIENCE)
    live = fragile.load_model(folder).version
    assert len(fragile.versions(folder)) == 2
    assert retraining()["state"] == ("held back" if live == old else "live")
    assert send("/v1/score?source=new", listing("3")).json()["model"] == live
    assert fragile.sql("select model from decisions where id = '3' and source = 'new'") == [
        {"model": live}
    ]


def test_two_services_a_batch_run_and_forget_on_one_store(
    fragile, fragile_home, folder, service, secret
):
    rows = [listing(str(number)) for number in range(30)]
    doomed = [{"id": "q", "description": f"{SCAM} Ask for the wombat.", "seller": "quokka"}]
    with closing(Service(fragile_home, "--model", folder, "--account=seller")) as second:
        with Backend([service, second], secret, "shared") as backend:
            backend.wait_for_more()
            fragile.score(doomed, folder, source="other", account="seller")
            fragile.label([{"id": "q", "label": "fraud"}], source="other")
            batch = fragile.score(rows, folder, source="shared", account="seller")
            assert fragile.forget(account="quokka") == 1
            backend.wait_for_more()
        assert backend.statuses == {200}
    backend.answers += batch
    assert_all_kept_once(fragile, service, backend, "shared")
    assert relations_with(fragile, "quokka|wombat") == set()


def test_a_batch_run_that_a_request_overtakes_keeps_its_decision(fragile, folder, send):
    record = {"id": "1", "description": HONEST, "seller": "sam"}
    with pytest.MonkeyPatch.context() as patch:

        def overtaken(run, model):
            patch.undo()
            answers.append(send("/v1/score?source=overtaken", record).json())
            fragile.add_rule("picnics", "block", phrase="picnic")
            return run.with_model(model)

        answers = []
        patch.setattr(Run, "with_model", overtaken)
        answers += fragile.score([record], folder, source="overtaken", account="seller")
    fragile.remove_rule("picnics")
    kept = fragile.sql(
        "select action from decisions where source = 'overtaken' order by decided_at"
    )
    assert (
        [own["action"] for own in kept] == [own["action"] for own in answers] == ["pass", "block"]
    )


def test_kills_under_load_and_in_the_middle_of_verdicts(fragile, fragile_home, service, secret):
    with Backend([service], secret, "killed") as backend:
        backend.wait_for_more()
        with commits_paused(
            fragile, "verdicts"
        ) as wait_for_it:  # so one is stored, but never answered
            wait_for_it()
            service.kill()
        service.start()
        for table in ("verdicts", "scores"):
            backend.wait_for_more()
            with commits_paused(fragile, table) as wait_for_it:
                wait_for_it()
                kill_postgres(fragile_home)
                backend.wait_for_more()  # nobody but the service starts it again
    assert_all_kept_once(fragile, service, backend, "killed")


def test_a_full_disk_is_refused_until_there_is_room(fragile, fragile_home, service, secret, send):
    process = psutil.Process(service.process.pid)
    with Backend([service], secret, "full") as backend:
        backend.wait_for_more()
        try:
            # The service's own limit holds for the Postgres that it tries to start.
            for cramped in (process, *postgres_processes(fragile_home)):
                limit_files(cramped, 4096)
            wait_until(lambda: send("/healthz").status_code == 503, PATIENCE)
            server = EmbeddedServer(fragile_home)
            wait_until(lambda: not server.status().running, PATIENCE)
            refused = send("/v1/score?source=full", listing("refused"))
            assert (refused.status_code, refused.headers.get("Retry-After")) == (503, "1")
        finally:
            limit_files(process, None)
        backend.wait_for_more()
        assert send("/healthz").is_success
    assert_all_kept_once(fragile, service, backend, "full")
    assert fragile.sql("select from events where event_id = 'refused'") == []


def test_with_no_room_for_its_model_or_its_log_it_still_answers(fragile, folder, service, send):
    process, live = psutil.Process(service.process.pid), fragile.load_model(folder)
    files = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    limit_files(process, 1)
    try:
        change = {"version": live.version, "goal": {"threshold": 0.99}}
        assert "Cannot write" in send("/site/model/set-thresholds", change).json()["detail"]
        assert send("/v1/score?source=cramped", listing("1")).json()["model"] == live.version
    finally:
        limit_files(process, None)
    assert files == {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    assert fragile.sql("select id from decisions where source = 'cramped'") == [{"id": "1"}]


def test_forget_takes_a_record_that_is_being_stored(fragile, send):
    record = {"id": "1", "description": f"{HONEST} Ask for the wombat.", "seller": "quokka"}
    with ThreadPoolExecutor() as pool, commits_paused(fragile, "scores") as wait_for_it:
        answer = pool.submit(send, "/v1/score?source=racing", record)
        wait_for_it()
        forgotten = pool.submit(fragile.forget, account="quokka")
        wait_until(lambda: len(fragile.sql(WAITING)) > 1, PATIENCE)
    assert answer.result().is_success and forgotten.result() == 1
    assert relations_with(fragile, "quokka|wombat") == set()
