"""The route `POST /v1/score`."""

import json
from typing import Any

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import JSONResponse

from fraudlang.io.reading.cells import JsonNumber
from fraudlang.service.access import backend
from fraudlang.service.batching import Lane
from fraudlang.service.context import Service
from fraudlang.service.metrics import RECORDS
from fraudlang.store.sources import check_name

MOST_RECORDS = 1000
_SMALL_REQUEST = 30_000  # bytes
_MOST_SMALL, _MOST_LARGE = 256, 16  # that may wait

router = APIRouter()


class Lanes:
    """Queues small and large requests apart, so that a single listing never waits for a batch."""

    def __init__(self, service: Service) -> None:
        def work(group: tuple[str, str], requests: list[Any]) -> list[Any]:
            return service.answer(requests, *group)

        self.small, self.large = Lane(work, _MOST_SMALL), Lane(work, _MOST_LARGE)

    def close(self) -> None:
        self.small.close()
        self.large.close()


async def score(request: Request) -> JSONResponse:
    """Score and store the records of a request.

    It reads its own parameters, since FastAPI's validation would take longer than the scoring.
    """
    await backend(request)
    service, lanes = request.app.state.service, request.app.state.lanes
    name = service.name(request.query_params.get("model"))
    check_name(source := request.query_params.get("source", name))
    asked = _read_records(body := await request.body())
    lane = lanes.small if len(body) <= _SMALL_REQUEST else lanes.large
    answers = await lane.submit((name, source), asked, len(body))
    for answer in answers:
        RECORDS.labels(name, answer["action"] or "none").inc()
    return JSONResponse(answers[0] if isinstance(asked, dict) else {"records": answers})


router.add_route("/v1/score", score, ["POST"])


def _read_records(body: bytes) -> Any:
    """Parse a body into one record or a list of them, keeping numbers as they were typed."""
    try:
        given = json.loads(body, parse_int=JsonNumber, parse_float=JsonNumber)
    except ValueError, RecursionError:
        raise HTTPException(
            400, "The body is not JSON in UTF-8, or is nested too deeply."
        ) from None
    if not isinstance(given, dict):
        raise HTTPException(422, 'The body takes one record as an object, or {"records": [...]}.')
    if "records" not in given:
        return given
    records = given.pop("records")
    if not (isinstance(records, list) and all(isinstance(record, dict) for record in records)):
        raise HTTPException(422, "The field `records` takes a list of objects.")
    if given:
        stray = ascii(next(iter(given))[:60])
        raise HTTPException(422, f"The field {stray} belongs in a record or in the query.")
    if len(records) > MOST_RECORDS:
        raise HTTPException(422, f"The field `records` takes at most {MOST_RECORDS:,}.")
    return records
