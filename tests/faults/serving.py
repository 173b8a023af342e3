"""`fraudlang serve` in a process of its own, and a backend that keeps it busy."""

import os
import re
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import httpx

from tests.faults.breaking import PATIENCE
from tests.listings import COMMAND, SCAM
from tests.postgres.servers import wait_until


class Service:
    """It serves the database in `home`, and logs to the file `log` there."""

    def __init__(self, home, *arguments):
        self._home, self.arguments = home, arguments
        self.start()

    def start(self):
        variables = os.environ | {"FRAUDLANG_HOME": str(self._home), "FRAUDLANG_DATABASE_URL": ""}
        command = [*COMMAND, "serve", "--port=0", *map(str, self.arguments)]
        with (self._home / "log").open("a") as log:
            self.process = subprocess.Popen(
                command, env=variables, stdout=subprocess.PIPE, stderr=log
            )
        self.greeting = self.process.stdout.read1().decode()
        self.url = re.search(r"http://\S+", self.greeting)[0]

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def close(self):
        self.process.terminate()
        self.process.communicate()


def client_of(secret):
    headers = {"Authorization": f"Bearer {secret}"}
    return httpx.Client(headers=headers, timeout=PATIENCE, trust_env=False)


def listing(id):
    return {"id": id, "description": f"{SCAM} Zanzibar {id}.", "seller": f"seller-{id}"}


class Backend:
    """Posts listings and verdicts to every service at once, and follows the decisions.

    Like a real one, it sends a request again until it is answered, and keeps only the answers.
    """

    def __init__(self, services, secret, source):
        self.answers, self.judged, self.decisions, self.statuses = [], set(), [], set()
        self._services, self._source, self._client = services, source, client_of(secret)
        self._numbers, self._cursor, self._stopping = count(), 0, threading.Event()

    def __enter__(self):
        self._pool = ThreadPoolExecutor(5)
        self._threads = [self._pool.submit(self._keep_posting) for _ in range(4)]
        self._threads.append(self._pool.submit(self._keep_following))
        return self

    def __exit__(self, *exception):
        self._stopping.set()
        self._pool.shutdown()
        for thread in self._threads:
            thread.result()

    def wait_for_more(self):
        enough = len(self.judged) + 4
        wait_until(lambda: len(self.judged) >= enough, PATIENCE)

    def follow(self, service):
        """Take the next decisions, and say whether there were any."""
        answer = self._send(service, "GET", f"/v1/decisions?after={self._cursor}")
        if answer:
            self._cursor = answer["next"]
            self.decisions += [own for own in answer["decisions"] if own["source"] == self._source]
        return bool(answer and answer["decisions"])

    def _keep_following(self):
        while not self._stopping.wait(0.1):
            for service in self._services:
                self.follow(service)

    def _keep_posting(self):
        while not self._stopping.is_set():
            # Two threads get each id, so that the same request races itself.
            turn = next(self._numbers)
            id, service = str(turn // 2), self._services[turn % len(self._services)]
            if answer := self._post(service, f"/v1/score?source={self._source}", listing(id)):
                self.answers.append(answer)
                verdict = {"source": self._source, "id": id, "label": "fraud"}
                if self._post(service, "/v1/verdicts", verdict):
                    self.judged.add(id)
            time.sleep(0.05)

    def _post(self, service, path, body):
        while not self._stopping.is_set():
            if answer := self._send(service, "POST", path, body):
                return answer
            time.sleep(0.1)
        return None

    def _send(self, service, method, path, body=None):
        if service.process.returncode is None:  # or its port may be another program's by now
            with suppress(httpx.TransportError):
                response = self._client.request(method, service.url + path, json=body)
                self.statuses.add(response.status_code)
                return response.json() if response.is_success else None
        return None
