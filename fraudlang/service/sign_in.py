"""Routes that sign users in and out, and serve the site's one page."""

from typing import Annotated

from fastapi import APIRouter, Body, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from fraudlang.jobs.users import close_session, open_session
from fraudlang.service.access import Reviewer, refuse_other_sites
from fraudlang.service.context import Served, Service
from fraudlang.web.page import render, render_sign_in

router = APIRouter(include_in_schema=False)


@router.get("/")
async def site(request: Request, service: Served) -> Response:
    user = await request.app.state.gate.user_of(request)
    if not user or user.role == "app":
        # At the same address, so that a link to a record outlasts signing in.
        return HTMLResponse(render_sign_in(), 403 if user else 401)
    about = {"user": user._asdict(), "models": list(service.folders), "demo": service.settings.demo}
    return HTMLResponse(render(about, live=True))


@router.get("/sign-in")
async def follow_link(request: Request, service: Served, token: str = "") -> Response:
    if await _try_sign_in(request, service, token, "link") or not token:
        return RedirectResponse("/", 303)
    return HTMLResponse(render_sign_in("This link has been used, or is over an hour old."), 401)


@router.post("/sign-in", status_code=204)
async def sign_in(
    request: Request, service: Served, secret: Annotated[str, Body(embed=True)]
) -> None:
    refuse_other_sites(request)
    request.app.state.gate.refuse_guessers(request)
    if not await _try_sign_in(request, service, secret.strip(), "secret"):
        request.app.state.gate.refuse(request, secret)


@router.post("/sign-out", status_code=204)
def sign_out(request: Request, service: Served, _: Reviewer) -> None:
    close_session(service.store, request.session.pop("token", ""))


async def _try_sign_in(request: Request, service: Service, token: str, kind: str) -> bool:
    """Trade a secret or a link's token for a session cookie. Return whether it was valid."""
    if session := await service.quickly(lambda store: open_session(store, token, kind)):
        request.session["token"] = session
    return bool(session)
