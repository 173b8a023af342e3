"""The command itself, with its workers, signals and crashes."""

import os
import re
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import httpx
import psutil
import pytest

import fraudlang
from tests.listings import COMMAND, SCAM, run


@pytest.fixture
def start(tmp_path):
    """Starts the command on a database of its own, and reads its greeting."""
    servers = []
    variables = os.environ | {"FRAUDLANG_HOME": str(tmp_path), "FRAUDLANG_DATABASE_URL": ""}

    def start(*arguments):
        with (tmp_path / "log").open("a") as log:
            command = [*COMMAND, "serve", "--port=0", *map(str, arguments)]
            server = subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, stderr=log)
        servers.append(server)
        server.greeting = server.stdout.read1().decode()
        server.url = re.search(r"http://\S+", server.greeting)[0]
        return server

    yield start
    for server in servers:
        server.terminate()
        server.communicate()


class Backend:
    """Posts listings from several threads, and remembers those that were answered."""

    def __init__(self, url, secret):
        self.url, self.answered, self.statuses, self._numbers = url, set(), set(), count()
        self.client = httpx.Client(headers={"Authorization": f"Bearer {secret}"}, timeout=60)
        self._stopping, self._pool = threading.Event(), ThreadPoolExecutor(6)
        self._posting = [self._pool.submit(self._keep_posting) for _ in range(6)]

    def _keep_posting(self):
        while not self._stopping.is_set():
            id = str(next(self._numbers))
            while not (self._stopping.is_set() or id in self.answered):
                with suppress(httpx.TransportError):
                    body = {"id": id, "description": f"{SCAM} Zanzibar {id}."}
                    response = self.client.post(f"{self.url}/v1/score", json=body)
                    self.statuses.add(response.status_code)
                    if response.is_success:
                        self.answered.add(id)
                time.sleep(0.01)

    def wait_for_more(self):
        enough, deadline = len(self.answered) + 40, time.monotonic() + 60
        while len(self.answered) < enough:
            assert time.monotonic() < deadline, self.statuses
            time.sleep(0.02)

    def stop(self):
        self._stopping.set()
        for posting in self._posting:
            posting.result()


def test_no_answered_request_is_lost_or_doubled_by_any_crash(start, model_folder, tmp_path):
    server = start("--model", model_folder, "--workers=2")
    assert "/sign-in?token=" in server.greeting
    with fraudlang.Workspace(home=tmp_path) as workspace:
        backend = Backend(server.url, workspace.add_user("site", "app"))
        try:
            backend.wait_for_more()
            metrics = backend.client.get(f"{server.url}/metrics").text
            assert float(re.search(r"fraudlang_records_total\S+ (\S+)", metrics)[1]) >= 40

            children = psutil.Process(server.pid).children()
            workers = [own for own in children if "spawn_main" in " ".join(own.cmdline())]
            server.kill()
            server = start("--model", model_folder)
            assert "token" not in server.greeting
            assert len(psutil.wait_procs(workers, 10)[0]) == 2
            backend.url = server.url
            backend.wait_for_more()

            pid = (workspace.store.server.status().data_folder / "postmaster.pid").read_text()
            postgres = psutil.Process(int(pid.split()[0]))
            for process in (postgres, *postgres.children()):
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            backend.wait_for_more()

            server.send_signal(signal.SIGTERM)
            assert server.wait(30) == 0
        finally:
            backend.stop()
        stored = [row["id"] for row in workspace.sql("select id from decisions")]
    assert backend.answered <= set(stored) and len(stored) == len(set(stored))
    assert backend.statuses <= {200, 503}
    assert not re.search("Zanzibar|Traceback", (tmp_path / "log").read_text())


def test_the_demo_is_a_working_site_in_one_command(start, browser):
    server = start("--demo")
    page = browser.new_page()
    page.goto(server.greeting.split()[-1])
    page.get_by_text("choir-2").first.wait_for()
    page.close()
    server.send_signal(signal.SIGINT)
    assert server.wait(30) == 0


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
