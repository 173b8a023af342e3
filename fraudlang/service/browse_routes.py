"""Search, and the pages of records, accounts, campaigns and waves."""

from uuid import UUID

from fastapi import APIRouter, HTTPException

from fraudlang.service.access import Reviewer
from fraudlang.service.context import Served
from fraudlang.store.records import Version, versions_with_id
from fraudlang.web.items import Json
from fraudlang.web.records import record_items

router = APIRouter()


@router.get("/record")
def record(service: Served, _: Reviewer, source: str, id: str, key: UUID | None = None) -> Json:
    with service.workspace.store.begin() as connection:
        versions = versions_with_id(connection, id, source)
        meant = [Version(*own[:3]) for own in versions if key is None or own.key == str(key)]
        if not (items := record_items(connection, meant[:1])):
            raise HTTPException(404, "No such record is stored. It may have been forgotten.")
    return items[0]
