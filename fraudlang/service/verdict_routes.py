"""The public API for verdicts: a backend gives them, and follows those of the reviewers."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from fastapi import APIRouter, Query
from pydantic import (
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    StrictBool,
    StrictInt,
    Tag,
    field_validator,
    model_validator,
)

from fraudlang.jobs.judging import accept
from fraudlang.jobs.labelling import read_verdict, read_version
from fraudlang.service.access import Anyone
from fraudlang.service.context import Served
from fraudlang.service.fields import Identifier, Note, Reason
from fraudlang.store.identity import LONGEST_ID
from fraudlang.store.matching import Name
from fraudlang.store.verdict_log import entries_after
from fraudlang.store.verdicts import Verdict

router = APIRouter(prefix="/v1", tags=["verdicts"])
_MOST = 1000  # verdicts in a request or an answer
_Word = Literal["fraud", "legitimate", "banned", "trusted", "withdrawn"]


class NewVerdict(BaseModel):
    """A verdict on a record, by its `id`, or on an `account`."""

    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={"examples": [{"source": "site", "id": "1041", "label": "fraud"}]},
    )

    source: Identifier | None = Field(None, description="Needed if several sources have the id.")
    id: Identifier | StrictInt | None = None
    key: Identifier | None = Field(None, description="One version. By default, the latest.")
    account: Identifier | StrictInt | None = Field(None, description="In place of `id`.")
    label: Annotated[str, Field(max_length=40)] | StrictBool | Literal[0, 1] = Field(
        description="`fraud`, `legitimate` or `withdrawn`; for an account, `banned` or `trusted`. "
        "True, false, 1, 0 and the other words that `fraudlang label` reads work too."
    )
    reason: Reason | None = None
    note: Note | None = None
    time: AwareDatetime | None = Field(
        None, description="When it was given. With it, a late retry overrides no later verdict."
    )

    @field_validator("key")
    @classmethod
    def is_a_key(cls, key: str | None) -> str | None:
        if key and read_version(key) == (None, None):
            raise ValueError("a key is a UUID, as in `GET /v1/decisions`")
        return key

    @field_validator("time")
    @classmethod
    def is_past(cls, time: datetime | None) -> datetime | None:
        if time and time.year < 1990:
            raise ValueError("a verdict's time is after 1990")
        # One in the future would make every correction stale until then.
        return time if time and time <= datetime.now(UTC) else None

    @model_validator(mode="after")
    def is_whole(self) -> Self:
        if self.id is None and (self.key or self.account is None or not str(self.account).strip()):
            raise ValueError("give `id` to judge a record, or only `account` to judge an account")
        self.verdict("")
        return self

    def name(self) -> Name:
        if self.id is None:
            return Name(None, str(self.account).strip()[:LONGEST_ID], is_account=True)
        version = read_version(self.key or "")
        return Name(self.source or None, str(self.id), *version, time=self._seconds())

    def verdict(self, reviewer: str) -> Verdict:
        label = read_verdict(str(self.label), self.id is None)
        return Verdict(label, reviewer, self.reason or None, self.note or None, self._seconds())

    def _seconds(self) -> float | None:
        return round(self.time.timestamp(), 3) if self.time else None


class NewVerdicts(BaseModel):
    model_config = ConfigDict(extra="forbid")

    verdicts: list[NewVerdict] = Field(min_length=1, max_length=_MOST)


class Judged(BaseModel):
    source: str | None = Field(description="Null for an account, as are `id` and `key`.")
    id: str | None
    key: str | None = Field(description="The version that was judged.")
    account: str | None = Field(description="Only in a verdict on an account.")
    label: _Word


class Receipt(Judged):
    outcome: Literal["new", "changed", "unchanged"]


class Receipts(BaseModel):
    verdicts: list[Receipt]


class Decision(Judged):
    number: int = Field(description="Its place in the log. Numbers rise, with gaps.")
    reviewer: str | None
    reason: str | None
    note: str | None
    given_at: datetime


class Decisions(BaseModel):
    decisions: list[Decision]
    next: int = Field(description="The `after` of the next request.")


def _shape(body: Any) -> str:
    return "batch" if isinstance(body, dict) and "verdicts" in body else "verdict"


_Body = Annotated[
    Annotated[NewVerdict, Tag("verdict")] | Annotated[NewVerdicts, Tag("batch")],
    Discriminator(_shape),
]


@router.post("/verdicts", responses={404: {"description": "A record is not stored."}})
def give_verdicts(service: Served, user: Anyone, body: _Body) -> Receipt | Receipts:
    """Store one verdict or a batch, all or none, in the caller's name. A retry doubles nothing."""
    given = body.verdicts if isinstance(body, NewVerdicts) else [body]
    verdicts = [verdict.verdict(user.name) for verdict in given]
    stored = accept(service.store, [verdict.name() for verdict in given], verdicts)
    receipts = [
        Receipt(
            source=row.source,
            id=row.id if row.key else None,
            key=row.key,
            account=None if row.key else row.id,
            label=_word(verdict.label, not row.key),
            outcome=outcome,  # type: ignore[arg-type]
        )
        for (outcome, row), verdict in zip(stored, verdicts, strict=True)
    ]
    return Receipts(verdicts=receipts) if isinstance(body, NewVerdicts) else receipts[0]


@router.get("/decisions")
def list_decisions(
    service: Served,
    _: Anyone,
    after: Annotated[int, Query(ge=0, le=2**53, description="The last answer's `next`.")] = 0,
    limit: Annotated[int, Query(ge=1, le=_MOST)] = 100,
) -> Decisions:
    """List verdicts in the order in which they took effect, with none skipped."""
    with service.store.begin() as connection:
        rows = entries_after(connection, after, limit)
    decisions = [
        Decision.model_validate(row._asdict() | {"label": _word(row.label, not row.key)})
        for row in rows
    ]
    return Decisions(decisions=decisions, next=rows[-1].number if rows else after)


def _word(label: bool | None, is_account: bool) -> _Word:
    if label is None:
        return "withdrawn"
    if is_account:
        return "banned" if label else "trusted"
    return "fraud" if label else "legitimate"
