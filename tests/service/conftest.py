import socket
import threading
import time
from contextlib import ExitStack

import httpx
import pytest
import uvicorn

from fraudlang.jobs.users import add_user, sign_in_path
from fraudlang.service.app import create_app
from fraudlang.service.context import Settings


class Site:
    """A real server on a free port of the loopback, over the tests' Postgres."""

    def __init__(self, workspace, models, stack, **settings):
        self.workspace, self._stack, self.secrets = workspace, stack, {}
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.app = create_app(Settings([*map(str, models)], **settings), workspace)
        server = uvicorn.Server(uvicorn.Config(self.app, log_level="error"))
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        while thread.is_alive() and not server.started:
            time.sleep(0.01)

    def secret(self, role, name):
        if name not in self.secrets:
            self.secrets[name] = add_user(self.workspace.store, name, role)
        return self.secrets[name]

    def client(self, role=None, name=None):
        """A user is named after their role, unless `name` is given. With no role, a stranger."""
        headers = {"Authorization": f"Bearer {self.secret(role, name or role)}"} if role else {}
        client = httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False)
        self._stack.callback(client.close)
        return client

    def link(self, role, name=None):
        self.secret(role, name or role)
        return self.url + sign_in_path(self.workspace.store, name or role)


@pytest.fixture
def serve(workspace):
    """`serve(folder, ...)` starts a site, with nothing stored."""
    with ExitStack() as stack:
        yield lambda *models, **settings: Site(workspace, models, stack, **settings)


@pytest.fixture
def visit(browser, serve):
    """Signs a user in, in a browser of their own. A script error or a stray request fails."""
    contexts, troubles = [], []

    def run(site, role, name=None, *, at="", width=1280):
        contexts.append(browser.new_context(viewport={"width": width, "height": 720}))
        contexts[-1].set_default_timeout(15_000)
        page = contexts[-1].new_page()
        for event in ("pageerror", "dialog"):
            page.on(event, lambda trouble: troubles.append(str(trouble)))
        page.on("console", lambda own: "Failed to load" in own.text or troubles.append(own.text))
        page.on("request", lambda own: own.url.startswith(site.url) or troubles.append(own.url))
        page.goto(site.link(role, name) + at)
        return page

    yield run
    for context in contexts:
        context.close()
    assert troubles == []
