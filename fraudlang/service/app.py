"""Put the service together."""

from hashlib import sha256

from fastapi import FastAPI
from starlette.middleware.sessions import SessionMiddleware

from fraudlang.jobs.users import cookie_key
from fraudlang.service import browse_routes, lead_routes, queue_routes, sign_in, verdict_routes
from fraudlang.service.access import Gate
from fraudlang.service.context import Service, Settings
from fraudlang.service.failures import explain_failures
from fraudlang.store.users import LIFETIMES
from fraudlang.workspace import Workspace


def create_app(settings: Settings, workspace: Workspace) -> FastAPI:
    app = FastAPI(title="fraudlang", openapi_url=None)
    app.state.service = service = Service(settings, workspace)
    app.state.gate = Gate(service)
    explain_failures(app)
    app.include_router(sign_in.router)
    app.include_router(verdict_routes.router)
    for routes in (queue_routes, browse_routes, lead_routes):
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
    return app
