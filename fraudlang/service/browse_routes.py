"""Routes for search, and for the pages of records, accounts, campaigns and waves."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query
from pydantic import AwareDatetime, BaseModel, Field

from fraudlang.jobs import browsing, searching
from fraudlang.service.access import Reviewer
from fraudlang.service.context import Served
from fraudlang.service.fields import Identifier
from fraudlang.store.search import Place, Stage
from fraudlang.web.items import Json

router = APIRouter()
Page = Annotated[int, Query(ge=1, le=10**6)]
Serial = Annotated[int, Field(ge=0, lt=2**31)]


class After(BaseModel):
    """Where a search goes on: the `next` of its last answer."""

    stage: Stage
    key: UUID | None
    stored_at: AwareDatetime | None
    source_id: Serial | None
    id: Identifier | None
    model_id: Serial | None
    source: Identifier | None
    digest: Annotated[str, Field(pattern=r"^-?[0-9]{1,19}$")] | None  # too long for a number in JS
    rows_read: Serial | None


class Search(BaseModel):
    q: Identifier
    after: After | None = None


# As a POST, so that what is looked for stays out of a proxy's log.
@router.post("/search")
def search(service: Served, _: Reviewer, body: Search) -> Json:
    after = Place(**dict(body.after)) if body.after else None
    return searching.search(service.store, body.q.strip(), after)


@router.get("/record")
def record(service: Served, _: Reviewer, source: str, id: str, key: UUID | None = None) -> Json:
    return browsing.record(service.store, source, id, key)


@router.get("/similar")
def similar(service: Served, _: Reviewer, source: str, id: str, key: UUID | None = None) -> Json:
    return browsing.similar_records(service.store, source, id, key)


@router.get("/case")
def case(
    service: Served, _: Reviewer, id: Identifier, source: Identifier | None = None
) -> list[Json]:
    return browsing.case(service.store, source, id)


@router.get("/accounts")
def accounts(service: Served, _: Reviewer) -> Json:
    return browsing.ranked_accounts(service.store)


@router.get("/account")
def account(service: Served, _: Reviewer, name: Identifier, page: Page = 1) -> Json:
    return browsing.account(service.store, name, page)


@router.get("/campaign")
def campaign(service: Served, _: Reviewer, number: Serial, page: Page = 1) -> Json:
    return browsing.campaign(service.store, number, page)


@router.get("/waves")
def waves(
    service: Served, _: Reviewer, since: Identifier = "24h", source: Identifier | None = None
) -> Json:
    return browsing.listed_waves(service.store, since, source)


@router.get("/wave")
def wave(service: Served, _: Reviewer, id: UUID, page: Page = 1) -> Json:
    return browsing.wave(service.store, id, page)
