"""Routes for the review queue: claims, verdicts and spot checks."""

from typing import Annotated, Literal, Self
from uuid import UUID

from fastapi import APIRouter, Body, Query
from pydantic import BaseModel, Field, model_validator

from fraudlang.jobs import judging, reviewing
from fraudlang.service.access import Reviewer
from fraudlang.service.context import Served
from fraudlang.service.fields import Identifier, Note, Number, Reason
from fraudlang.store.claims import Desk, clear_skips
from fraudlang.store.identity import LONGEST_ID
from fraudlang.store.matching import Name
from fraudlang.store.spot_checks import missed_fraud
from fraudlang.store.users import User
from fraudlang.store.verdict_log import last_act
from fraudlang.store.verdicts import Verdict
from fraudlang.web.items import Json

router = APIRouter()


class Record(BaseModel):
    source: Identifier
    id: Identifier
    key: UUID | None = None
    seen: Number | None = None  # the verdict that the page shows

    def name(self) -> Name:
        return Name(self.source, self.id, str(self.key) if self.key else None)


class Account(BaseModel):
    account: Annotated[Identifier, Field(min_length=1)]
    seen: Number | None = None

    def name(self) -> Name:
        return Name(None, self.account[:LONGEST_ID], is_account=True)


class Filters(BaseModel):
    source: Identifier | None = None
    kind: Literal["text", "row"] | None = None

    def desk(self, user: User) -> Desk:
        is_text = None if self.kind is None else self.kind == "text"
        return Desk(user.name, user.role == "lead", self.source, is_text)


class NextRequest(Filters):
    wanted: Record | None = None


class Escalation(Record):
    note: Note = ""


class Judgement(BaseModel):
    label: bool | None  # None withdraws
    records: list[Record] = Field([], max_length=5000)
    accounts: list[Account] = Field([], max_length=5000)
    reason: Reason = ""
    note: Note = ""

    @model_validator(mode="after")
    def names_something(self) -> Self:
        if not (self.records or self.accounts):
            raise ValueError("give `records` or `accounts`")
        return self


@router.get("/queue")
def overview(service: Served, user: Reviewer, filters: Annotated[Filters, Query()]) -> Json:
    return reviewing.overview(service.store, filters.desk(user))


@router.get("/queue/missed")
def missed(service: Served, user: Reviewer, filters: Annotated[Filters, Query()]) -> Json:
    with service.store.begin() as connection:
        return missed_fraud(connection, filters.source, filters.desk(user).is_text)


@router.post("/queue/next")
def take_next(service: Served, user: Reviewer, body: NextRequest) -> Json:
    wanted = body.wanted.name() if body.wanted else None
    return reviewing.take_next(service.store, body.desk(user), wanted)


@router.post("/queue/renew")
def renew(service: Served, user: Reviewer, record: Record) -> Json:
    return {"holder": reviewing.renew(service.store, user.name, record.name())}


@router.post("/queue/skip", status_code=204)
def skip(service: Served, user: Reviewer, record: Record) -> None:
    reviewing.skip(service.store, user.name, record.name())


@router.post("/queue/unskip", status_code=204)
def unskip(service: Served, user: Reviewer) -> None:
    with service.store.begin() as connection:
        clear_skips(connection, user.name)


@router.post("/queue/escalate", status_code=204)
def escalate(service: Served, user: Reviewer, body: Escalation) -> None:
    store = service.store
    reviewing.escalate(store, user.name, body.name(), body.seen, body.note or None)


@router.post("/verdicts")
def judge(service: Served, user: Reviewer, body: Judgement) -> Json:
    judged: list[Record | Account] = [*body.records, *body.accounts]
    names, seen = [subject.name() for subject in judged], [subject.seen for subject in judged]
    verdict = Verdict(body.label, user.name, body.reason or None, body.note or None)
    return {"verdicts": judging.judge(service.store, names, seen, verdict)}


@router.get("/verdicts/last")
def last(service: Served, user: Reviewer) -> Json:
    with service.store.begin() as connection:
        return {"act": last_act(connection, user.name)}


@router.post("/verdicts/undo")
def undo(service: Served, user: Reviewer, act: Annotated[Number, Body(embed=True)]) -> Json:
    """Take back one act. The caller names it, so that a retry cannot take back a second one."""
    restored, kept = judging.undo(service.store, user.name, act)
    return {
        "restored": [name._asdict() for name in restored],
        "kept": [name._asdict() | {"reviewer": reviewer} for name, reviewer in kept],
    }
