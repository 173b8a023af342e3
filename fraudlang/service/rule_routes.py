"""Routes for rules. Reviewers may read and test them; a lead adds and removes them."""

from datetime import date
from typing import Annotated, Any, Literal
from uuid import UUID

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from fraudlang.jobs.rules.editing import rules_in_parts
from fraudlang.jobs.rules.suggesting import suggest_for_group
from fraudlang.jobs.rules.testing import preview_rule
from fraudlang.service.access import Lead, Reviewer
from fraudlang.service.context import Served

router = APIRouter(prefix="/rules")

Kind = Literal["phrase", "triple", "contact", "account", "campaign", "where"]
Values = Annotated[list[Annotated[str, Field(max_length=1000)]], Field(max_length=200)]


class Conditions(BaseModel):
    conditions: dict[Kind, Values]


class Named(BaseModel):
    name: str = Field(max_length=100)


class NewRule(Conditions, Named):
    action: Literal["block", "review", "allow"]
    until: date | None = None


class Group(BaseModel):
    campaign: str | None = Field(None, max_length=20)
    keys: list[UUID] | None = Field(None, max_length=500)


@router.get("")
def list_rules(service: Served, _: Reviewer) -> list[dict[str, Any]]:
    return rules_in_parts(service.store)


@router.post("/test")
def test(service: Served, _: Reviewer, body: Conditions) -> dict[str, Any]:
    return preview_rule(service.store, **body.model_dump()["conditions"])


@router.post("/suggest")
def suggest(service: Served, _: Reviewer, body: Group) -> dict[str, Any]:
    if (body.campaign is None) == (body.keys is None):
        raise HTTPException(422, "Give either `campaign` or `keys`.")
    return suggest_for_group(service.store, **body.model_dump(mode="json"))


@router.post("/add", status_code=204)
def add(service: Served, user: Lead, body: NewRule) -> None:
    conditions = body.model_dump()["conditions"]
    service.workspace.add_rule(
        body.name, body.action, until=body.until, author=user.name, **conditions
    )


@router.post("/remove", status_code=204)
def remove(service: Served, _: Lead, body: Named) -> None:
    service.workspace.remove_rule(body.name)
