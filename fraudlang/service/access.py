"""Find out who is calling, and check that their role allows the request."""

import time
from typing import Annotated, NoReturn
from urllib.parse import urlsplit

from cachetools import LRUCache, TTLCache
from fastapi import HTTPException, Request, Security
from fastapi.security import HTTPBearer

from fraudlang.jobs.users import REMEMBERED_FOR, identify
from fraudlang.service.context import Service
from fraudlang.store.users import User

_MOST_FAILURES = 10  # from one address
_LOCKOUT_SECONDS = 60


class Gate:
    """Checks secrets and sessions for one worker. Only that worker's event loop may call it."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._users: LRUCache[tuple[str, str], tuple[User, float]] = LRUCache(1000)
        self._failures: TTLCache[str, set[int]] = TTLCache(100_000, _LOCKOUT_SECONDS)

    async def user_of(self, request: Request) -> User | None:
        """Give the holder of the request's secret or session, or None if it has neither."""
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return await self._holder(secret.strip(), "secret") or self.refuse(request, secret)
        if token := request.session.get("token"):
            if request.method not in ("GET", "HEAD"):
                refuse_other_sites(request)
            return await self._holder(token, "session")
        return None

    def refuse(self, request: Request, secret: str) -> NoReturn:
        """Answer a wrong secret. Each different one counts against the caller's address."""
        self.refuse_guessers(request)
        address = _address(request)
        self._failures[address] = {*self._failures.get(address, ()), hash(secret)}
        raise _unauthorised("The secret is wrong, or was revoked.")

    def refuse_guessers(self, request: Request) -> None:
        """Answer 429 if the caller's address has sent too many wrong secrets."""
        if len(self._failures.get(_address(request), ())) >= _MOST_FAILURES:
            wait = {"Retry-After": str(_LOCKOUT_SECONDS)}
            raise HTTPException(429, "Too many wrong secrets. Wait a minute.", wait)

    async def _holder(self, token: str, kind: str) -> User | None:
        user, asked_at = self._users.get((token, kind), (None, 0.0))
        if (now := time.monotonic()) - asked_at < REMEMBERED_FOR:
            return user
        if user := await self._service.quickly(lambda store: identify(store, token, kind)):
            self._users[token, kind] = user, now
        return user


def refuse_other_sites(request: Request) -> None:
    """Guard against cross-site request forgery.

    A page of another site can set X-Requested-With only if CORS allows it, and we never do.
    """
    settings = request.app.state.service.settings
    own_hosts = {
        request.headers.get("host"),
        *(urlsplit(url).netloc for url in settings.public_urls),
    }
    origin = request.headers.get("origin")
    is_own = origin is None or origin.partition("://")[2] in own_hosts
    if not (is_own and request.headers.get("x-requested-with") == "fraudlang"):
        raise HTTPException(403, "This request did not come from the service's own pages.")


class _Role(HTTPBearer):
    """A dependency that gives the caller, and puts the need of a secret in the OpenAPI document."""

    def __init__(self, *roles: str) -> None:
        super().__init__(scheme_name="secret", description="From `fraudlang users add`.")
        self._roles = roles

    async def __call__(self, request: Request) -> User:  # type: ignore[override]
        if not (user := await request.app.state.gate.user_of(request)):
            raise _unauthorised("Sign in, or send the header `Authorization: Bearer SECRET`.")
        request.scope["caller"] = user.name  # for the log
        if user.role not in self._roles:
            raise HTTPException(403, f"This takes the role {' or '.join(self._roles)}.")
        return user


def _unauthorised(message: str) -> HTTPException:
    return HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


def _address(request: Request) -> str:
    return request.client.host if request.client else ""


Anyone = Annotated[User, Security(_Role("app", "reviewer", "lead"))]
backend = _Role("app", "lead")
Reviewer = Annotated[User, Security(_Role("reviewer", "lead"))]
Lead = Annotated[User, Security(_Role("lead"))]
