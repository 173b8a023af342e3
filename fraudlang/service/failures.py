"""Answer every failure as `{"detail": "what went wrong"}`."""

from fastapi import FastAPI, Request
from fastapi.encoders import jsonable_encoder
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from fraudlang.errors import FraudlangError, Unavailable
from fraudlang.io.reading.cells import replace_surrogates
from fraudlang.jobs.judging import Conflict, UnknownRecord

_MOST_NAMED = 5


def failure(status: int, detail: str) -> JSONResponse:
    wait = {"Retry-After": "1"} if status in (429, 503) else None
    return JSONResponse({"detail": replace_surrogates(detail)}, status, wait)


def explain_failures(app: FastAPI) -> None:
    """Map each of fraudlang's exceptions to an HTTP status."""

    @app.exception_handler(FraudlangError)
    async def refused(_: Request, error: FraudlangError) -> JSONResponse:
        return failure(422, str(error))

    @app.exception_handler(UnknownRecord)
    async def unknown(_: Request, error: UnknownRecord) -> JSONResponse:
        return failure(404, str(error))

    @app.exception_handler(Conflict)
    async def decided(_: Request, error: Conflict) -> JSONResponse:
        conflicts = jsonable_encoder(error.conflicts)
        return JSONResponse({"detail": str(error), "conflicts": conflicts}, 409)

    @app.exception_handler(Unavailable)
    async def unavailable(_: Request, error: Unavailable) -> JSONResponse:
        return failure(503, error.for_caller)

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> JSONResponse:
        named = (
            f"`{'.'.join(map(str, fault['loc'][1:] or fault['loc']))[:200]}`: {fault['msg']}."
            for fault in error.errors()[:_MOST_NAMED]
        )
        return failure(422, " ".join(named))
