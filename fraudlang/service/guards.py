"""Middleware that checks each request's host, adds security headers, and logs and counts it."""

import ipaddress
import logging
import socket
import time
import traceback
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fraudlang.service.context import Settings
from fraudlang.service.failures import failure
from fraudlang.service.metrics import REQUESTS, SECONDS

LARGEST_BODY = 4 * 2**20
_HEADERS = [
    (b"cache-control", b"no-store"),
    (b"content-security-policy", b"frame-ancestors 'none'"),  # the rest is in each page
    (b"referrer-policy", b"no-referrer"),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
]
_FAULT = "A fault in fraudlang. See its log."
_WRONG_HOST = "The Host header names another site. If it is yours, serve with --public-url."

log = logging.getLogger("fraudlang.service")


class Guards:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._is_own = app, lru_cache(100)(self._is_own_host)
        public = (urlsplit(url).hostname for url in settings.public_urls)
        self._names = {"localhost", settings.host.lower(), *public}
        if not settings.is_local:
            self._names.add(socket.gethostname().lower())
        self._is_local = settings.is_local

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = time.perf_counter(), 0

        async def send_guarded(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message["headers"], *_HEADERS]
            await send(message)

        host = next((value for name, value in scope["headers"] if name == b"host"), b"")
        app = self._app if self._is_own(host) else failure(400, _WRONG_HOST)
        try:
            await app(scope, receive, send_guarded)
        except ClientDisconnect:
            return None
        except Exception as error:
            log_fault(error)
            if not status:
                await failure(500, _FAULT)(scope, receive, send_guarded)
        # Only the paths of routes are known to hold no user's text.
        route = scope["path"] if "endpoint" in scope else "other"
        REQUESTS.labels(route, status).inc()
        SECONDS.labels(route).observe(seconds := time.perf_counter() - started)
        if status >= 400 or route not in ("/v1/score", "/healthz", "/metrics"):
            log.info("%d %s %.0f ms %s", status, route, 1000 * seconds, scope.get("caller", "-"))
        return None

    def _is_own_host(self, host: bytes) -> bool:
        """Check a Host header, against DNS rebinding. A bare IP address cannot be rebound."""
        try:
            name = urlsplit(f"//{host.decode('ascii')}").hostname or ""
            if name in self._names:
                return b"@" not in host and b"/" not in host
            return ipaddress.ip_address(name).is_loopback or not self._is_local
        except ValueError:
            return False


def log_fault(error: BaseException) -> None:
    """Log an exception's type and traceback, but not its message, which may quote a user's text."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error("%s at:\n%s", type(error).__name__, frames.rstrip())
