"""The route for the team's figures, which only a lead may see."""

from typing import Annotated, Any

from fastapi import APIRouter, Query

from fraudlang.service.access import Lead
from fraudlang.service.context import Served
from fraudlang.store.team import team_work

router = APIRouter(prefix="/team")


@router.get("")
def work(service: Served, _: Lead, days: Annotated[int, Query(ge=1, le=366)] = 7) -> dict[str, Any]:
    with service.store.begin() as connection:
        return team_work(connection, days)
