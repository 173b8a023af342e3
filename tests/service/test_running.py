"""The command itself, with its workers, signals and crashes."""

import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil

import fraudlang
from tests.faults.serving import Backend, Service, client_of
from tests.listings import SCAM, run


def test_workers_share_their_metrics_and_end_with_the_command(model_folder, tmp_path):
    with fraudlang.Workspace(home=tmp_path) as workspace:
        with closing(Service(tmp_path, "--model", model_folder, "--workers=2")) as service:
            assert "/sign-in?token=" in service.greeting
            secret = workspace.add_user("site", "app")
            with Backend([service], secret, "site") as backend, client_of(secret) as client:
                backend.wait_for_more()
                answered, metrics = len(backend.answers), client.get(f"{service.url}/metrics").text
                counts = re.findall(r"^fraudlang_records_total\S+ (\S+)", metrics, re.MULTILINE)
                assert sum(map(float, counts)) >= answered

                children = psutil.Process(service.process.pid).children()
                workers = [own for own in children if "spawn_main" in " ".join(own.cmdline())]
                service.kill()
                service.arguments = "--model", model_folder
                service.start()
                assert "token" not in service.greeting
                assert len(psutil.wait_procs(workers, 10)[0]) == 2
                backend.wait_for_more()
                service.process.terminate()
                assert service.process.wait(30) == 0
        stored = [row["event_id"] for row in workspace.sql("select event_id from score_history")]
    assert {own["id"] for own in backend.answers} <= set(stored)
    assert len(stored) == len(set(stored)) and backend.statuses == {200}
    assert not re.search("Zanzibar|Traceback", (tmp_path / "log").read_text())


def test_the_demo_is_a_working_site_in_one_command(tmp_path, browser):
    with closing(Service(tmp_path, "--demo")) as service:
        page = browser.new_page()
        page.goto(service.greeting.split()[-1])
        page.get_by_text("choir-2").first.wait_for()
        page.close()
        service.process.send_signal(signal.SIGINT)
        assert service.process.wait(30) == 0


def test_overload_is_refused_with_a_time_to_wait(serve, model_folder, monkeypatch):
    monkeypatch.setattr("fraudlang.service.score_routes._MOST_SMALL", 3)
    monkeypatch.setattr("fraudlang.service.batching.LONGEST_WAIT", 0.5)
    site = serve(model_folder)
    client = site.client("app")

    def post(id):
        return client.post("/v1/score", json={"id": id, "description": SCAM})

    with ThreadPoolExecutor(12) as pool, site.workspace.store.begin() as connection:
        connection.exec_driver_sql("select lock_records()")  # as a long `forget` would
        answers = [pool.submit(post, id) for id in range(12)]
        while sum(own.done() for own in answers) < 9:
            time.sleep(0.05)
        assert site.client().get("/healthz").is_success
        connection.commit()
    refused = [own.result() for own in answers if not own.result().is_success]
    assert {(own.status_code, own.headers["Retry-After"]) for own in refused} == {(503, "1")}
    assert len(fraudlang.sql("select from events")) == 12 - len(refused)


def test_what_cannot_start_says_why(serve, model_folder, tmp_path):
    taken = serve(model_folder).url.rpartition(":")[2]
    assert "--port" in run("serve", "--model", model_folder, "--port", taken, status=1).stderr
    assert "fraudlang train" in run("serve", "--model", tmp_path, "--port=0", status=1).stderr
