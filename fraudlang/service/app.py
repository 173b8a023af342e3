"""Put the service together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from hashlib import sha256

from anyio.to_thread import current_default_thread_limiter
from fastapi import FastAPI
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.sessions import SessionMiddleware

from fraudlang.jobs.users import cookie_key
from fraudlang.service import (
    browse_routes,
    model_routes,
    queue_routes,
    rule_routes,
    score_routes,
    sign_in,
    status_routes,
    team_routes,
    verdict_routes,
)
from fraudlang.service.access import Gate
from fraudlang.service.context import PAGE_THREADS, Service, Settings
from fraudlang.service.failures import explain_failures
from fraudlang.service.guards import LARGEST_BODY, Guards
from fraudlang.service.score_routes import Lanes
from fraudlang.store.users import LIFETIMES
from fraudlang.workspace import Workspace


def create_app(settings: Settings, workspace: Workspace) -> FastAPI:
    service = Service(settings, workspace)
    service.load_models()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        current_default_thread_limiter().total_tokens = PAGE_THREADS
        with closing(Lanes(service)) as app.state.lanes:
            following = asyncio.create_task(service.follow_writers())
            yield
            following.cancel()

    app = FastAPI(title="fraudlang", version="1", openapi_url=None, lifespan=lifespan)
    app.state.service, app.state.gate = service, Gate(service)
    explain_failures(app)
    for routes in (score_routes, status_routes, sign_in, verdict_routes):
        app.include_router(routes.router)
    for routes in (queue_routes, browse_routes, rule_routes, model_routes, team_routes):
        app.include_router(routes.router, prefix="/site", include_in_schema=False)
    key, _ = cookie_key(workspace.store)
    app.add_middleware(
        SessionMiddleware,
        secret_key=key,
        # Browsers share cookies between the ports of one host.
        session_cookie=f"fraudlang-{sha256(key.encode()).hexdigest()[:8]}",
        max_age=LIFETIMES["session"],
        https_only=any(url.startswith("https:") for url in settings.public_urls),
    )
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=LARGEST_BODY)
    app.add_middleware(Guards, settings=settings)
    return app
