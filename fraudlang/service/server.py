"""Listen, start the workers, and stop when told to."""

import json
import logging
import os
import signal
import socket
from contextlib import ExitStack
from dataclasses import asdict
from tempfile import TemporaryDirectory

import uvicorn
from fastapi import FastAPI
from uvicorn.supervisors import Multiprocess

from fraudlang.batches import end_with_parent
from fraudlang.errors import FraudlangError
from fraudlang.jobs.users import cookie_key, first_lead
from fraudlang.service.app import create_app
from fraudlang.service.context import Service, Settings, open_workspace
from fraudlang.workspace import Workspace

_SETTINGS_VARIABLE = "FRAUDLANG_SERVICE"
_LONGEST_STOP = 30  # seconds that requests under way may still take


def serve(settings: Settings, port: int, workers: int) -> None:
    """Serve until SIGTERM or Ctrl-C, and then finish the requests under way."""
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(settings.host, port))
        workspace = stack.enter_context(open_workspace(settings))
        Service(settings, workspace).load_models()
        greeting = _greeting(settings, workspace, listener.getsockname()[1])
        if workers > 1:
            os.environ[_SETTINGS_VARIABLE] = json.dumps(asdict(settings))
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(TemporaryDirectory())
        _log_no_text()
        config = uvicorn.Config(
            f"{__name__}:worker_app" if workers > 1 else create_app(settings, workspace),
            factory=workers > 1,
            workers=workers,
            ws="none",
            access_log=False,
            log_level="warning",
            server_header=False,
            timeout_graceful_shutdown=_LONGEST_STOP,
            timeout_worker_healthcheck=60,
        )
        runner = Multiprocess(config, [listener]) if workers > 1 else uvicorn.Server(config)
        if isinstance(runner, uvicorn.Server):  # which would raise the signal again once stopped
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: setattr(runner, "should_exit", True))
        print(greeting, flush=True)
        runner.run([listener]) if isinstance(runner, uvicorn.Server) else runner.run()


def worker_app() -> FastAPI:
    """The application of one worker among several."""
    end_with_parent()
    _log_no_text()
    settings = Settings(**json.loads(os.environ[_SETTINGS_VARIABLE]))
    return create_app(settings, open_workspace(settings))


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise FraudlangError(
            f"Cannot listen on {host} port {port}: {cause}. Choose another --port or --host."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _greeting(settings: Settings, workspace: Workspace, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    own = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    lines = [f"Serving {', '.join(settings.folders())} at {own}"]
    site, (_, is_first) = next(iter(settings.public_urls), own), cookie_key(workspace.store)
    if (is_first or settings.demo) and (lead := first_lead(workspace.store)):
        link = workspace.sign_in_link(lead, site)
        lines.append(f"Sign in as {lead} with this link, which works once, within an hour:\n{link}")
    else:
        lines.append(f"For a link to sign in with: fraudlang users link NAME --site {site}")
    if not (settings.is_local or site.startswith("https:")):
        lines.append("Warning: secrets cross the network in the clear. Put a TLS proxy in front.")
    return "\n".join(lines)


def _log_no_text() -> None:
    """Keep the service's own log, and drop the notes of commands, which quote ids and cells."""
    notes = logging.getLogger("fraudlang")
    notes.handlers, notes.propagate = [logging.NullHandler()], False
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    (log := notes.getChild("service")).handlers = [handler]
    log.setLevel(logging.INFO)
