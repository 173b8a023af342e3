"""Routes for health, metrics and the OpenAPI document."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from fraudlang.service.access import Anyone
from fraudlang.service.context import Served
from fraudlang.service.metrics import exposition
from fraudlang.service.openapi import document

router = APIRouter()


@router.get("/healthz")
async def health(service: Served) -> dict[str, str]:
    """200 while the database answers, and otherwise 503. It needs no secret."""
    await service.quickly(lambda store: store.check())
    return {"status": "ok"}


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(_: Anyone) -> Response:
    """Prometheus metrics."""
    return Response(exposition(), media_type=CONTENT_TYPE_LATEST)


@router.get("/openapi.json", include_in_schema=False)
def openapi(request: Request, service: Served, _: Anyone) -> Response:
    return JSONResponse(document(request.app, service))
