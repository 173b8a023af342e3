"""The log of verdicts. Entries are only added, and for each subject the latest one stands."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import Connection, Row

from fraudlang.errors import FraudlangError
from fraudlang.store.connection import Store
from fraudlang.store.copying import copy_into, upsert
from fraudlang.store.matching import Name, find_records
from fraudlang.store.queue import requeue_subjects, trim_subjects
from fraudlang.store.unindexed import reindex
from fraudlang.store.verdict_log import SITE, UNDO

_VACUUM_FROM = 5_000  # verdicts
_EPOCH_2000 = 946_684_800  # from which Postgres counts
_LOGGED = """
    select subject::text, label, reviewer, reason, note, date_part('epoch', given_at), verdict_id,
        origin, exists (select from standing_verdicts s where s.verdict_id = v.verdict_id)
    from unnest(%s::uuid[]) given, lateral (select * from verdicts where subject = given offset 0) v
"""
# Standing verdicts on what the records were before an edit, that say otherwise.
_ON_EARLIER_VERSIONS = """
    select distinct on (v.subject) g.number, v.source, record_id as id, v.key::text,
        v.subject::text, v.is_text, v.moment, null as file_label
    from unnest(%s::text[], %s::text[], %s::uuid[], %s::float8[], %s::boolean[])
        with ordinality g (source, id, key, moment, label, number),
    lateral (select * from verdicts where record_id = g.id and key <> g.key offset 0) v
    join standing_verdicts s using (verdict_id), sources own, sources other
    where (own.source, other.source) = (g.source, v.source)
        and s.label is not null and s.label is distinct from g.label
        and v.is_text = exists (select from event_versions where event_key = g.key)
        and case
            when own.is_named or other.is_named then own.source = other.source
            when v.is_text then same_wording(v.key, g.key)
            else v.moment = g.moment
        end
"""


@dataclass(frozen=True)
class Verdict:
    label: bool | None  # None withdraws the verdict that stands
    reviewer: str | None = None
    reason: str | None = None
    note: str | None = None
    time: float | None = None  # when it was given, in seconds since 1970; by default now
    number: int = field(default=0, compare=False)  # in the log


class Clash(NamedTuple):
    """Two verdicts on one record that disagree."""

    id: str
    winner: Verdict
    loser: Verdict
    kind: str  # "overridden", "stale", or "edited" where the loser is on an earlier version
    is_account: bool = False  # and then `id` is its name


class Stored(NamedTuple):
    new: int
    changed: int
    unchanged: int
    unknown: list[str]  # ids


def save_verdicts(
    store: Store, names: Sequence[Name], verdicts: Sequence[Verdict], origin: str
) -> tuple[Stored, list[Clash]]:
    """Store all the verdicts or none, apart from those that name nothing."""
    with store.begin() as connection:
        found = lock_and_find(connection, names)
        outcomes, clashes = add_verdicts(connection, names, found, verdicts, origin)
    if sum(map(len, found)) >= _VACUUM_FROM:  # or queries would step over all that left the queue
        store.maintain("vacuum (skip_locked, index_cleanup on)", "scores")
        store.maintain("analyze (skip_locked)", "verdicts", "standing_verdicts")
    unknown = [name.id for name, rows in zip(names, found, strict=True) if not rows]
    new, changed, unchanged = map(outcomes.count, ("new", "changed", "unchanged"))
    return Stored(new, changed, unchanged, unknown), clashes


def lock_and_find(connection: Connection, names: Sequence[Name]) -> list[list[Row]]:
    """Become the log's only writer, so that its numbers rise in the order of their commits."""
    connection.exec_driver_sql("select lock_records()")
    return find_records(connection, names, unpack=True)


def add_verdicts(
    connection: Connection,
    names: Sequence[Name],
    found: Sequence[Sequence[Row]],
    verdicts: Sequence[Verdict],
    origin: str,
) -> tuple[list[str], list[Clash]]:
    """Judge what `lock_and_find` found. Each is "new", "changed", "unchanged" or "unknown"."""
    named = [(row, own) for rows, own in zip(found, verdicts, strict=True) for row in rows]
    _refuse_contradictions(named)
    log = _Log(connection, origin)
    log.read([row for row, _ in named])
    outcomes, by_id_alone = ["unknown"] * len(names), []
    for place in sorted(range(len(names)), key=lambda place: verdicts[place].time or log.now):
        if done := [log.judge(row, verdicts[place]) for row in found[place]]:
            outcomes[place] = done[0]
        if names[place][2:4] == (None, None):
            by_id_alone += [(row, verdicts[place]) for row in found[place] if row.has_own_id]
    log.correct_earlier_versions(by_id_alone)
    log.write()
    return outcomes, log.clashes


def unseen_accounts(connection: Connection, accounts: Sequence[str]) -> list[str]:
    """List those of the accounts that no event or scored row has."""
    return list(
        connection.exec_driver_sql(
            "select name from unnest(%s::text[]) name "
            "where not exists (select from event_versions where account = name offset 0) "
            "and not exists (select from scores where account = name offset 0)",
            (list(accounts),),
        ).scalars()
    )


def row_verdicts(connection: Connection) -> Sequence[Row]:
    """Fetch the subject, label and time of storing of each verdict that stands on a table row."""
    return connection.exec_driver_sql(
        "select uuid_send(s.subject), s.label, date_part('epoch', stored_at) "
        "from standing_verdicts s join verdicts using (verdict_id) "
        "where not is_text and s.label is not null"
    ).all()


def _refuse_contradictions(named: Sequence[tuple[Row, Verdict]]) -> None:
    labels: dict[tuple[str, float | None], bool | None] = {}
    for row, verdict in named:
        if labels.setdefault((row.subject, verdict.time), verdict.label) != verdict.label:
            raise FraudlangError(
                f"The id {row.id[:60]!r} of {row.source or 'an account'!r} is given both "
                "verdicts. Keep one, or give each its `time`. Nothing was stored."
            )


class _Log:
    """The log's entries on some subjects, and those that are about to be added."""

    def __init__(self, connection: Connection, origin: str) -> None:
        self._connection, self._origin = connection, origin
        self.now, self._last_number = connection.exec_driver_sql(
            "select date_part('epoch', clock_timestamp()), "
            "nextval(pg_get_serial_sequence('verdicts', 'verdict_id')) - 1"
        ).one()
        self.clashes: list[Clash] = []
        self._logged: dict[str, set[Verdict]] = defaultdict(set)
        self._standing: dict[str, Verdict] = {}
        self._from_site: set[int] = set()  # the numbers of reviewers' entries
        self._added: list[tuple[Row, Verdict, str, int | None]] = []

    def read(self, records: Sequence[Row]) -> None:
        subjects = [row.subject for row in records]
        for subject, *entry, origin, stands in self._connection.exec_driver_sql(
            _LOGGED, (subjects,)
        ):
            self._logged[subject].add(verdict := Verdict(*entry))
            if origin == SITE:
                self._from_site.add(verdict.number)
            if stands:
                self._standing[subject] = verdict

    def judge(self, record: Row, verdict: Verdict) -> str:
        """Add a verdict, unless it says nothing new, and tell what it did."""
        stands = self._standing.get(record.subject)
        if stands and stands.number in self._from_site and self._origin not in (SITE, UNDO):
            # A retry, or a file that is loaded again, must not undo a reviewer's correction.
            verdict = self._as_first_given(record, verdict)
        is_logged = verdict in self._logged[record.subject]
        if stands and verdict.time is not None and verdict.time < (stands.time or 0):
            if not is_logged:
                self._add(record, verdict, stands=False)
            if verdict.label != stands.label:
                self.clashes.append(Clash(record.id, stands, verdict, "stale", not record.key))
            return "unchanged"
        if (stands.label if stands else None) == verdict.label:
            said = stands and replace(stands, time=None)
            if stands and not is_logged and verdict not in (said, Verdict(verdict.label)):
                self._add(record, verdict)
            return "unchanged"
        if not stands and record.file_label is not None:
            if record.file_label == verdict.label:
                self._add(record, verdict)  # so that it outranks the next training file
                return "unchanged"
            stands = self._add(record, Verdict(record.file_label), "training file", stands=False)
        if not stands or stands.label is None:
            self._add(record, verdict)
            return "new"
        self._add(record, verdict, overrides=stands.number)
        self.clashes.append(Clash(record.id, verdict, stands, "overridden", not record.key))
        return "changed"

    def correct_earlier_versions(self, judged: Sequence[tuple[Row, Verdict]]) -> None:
        """Withdraw what these verdicts contradict, so that nothing learns from it."""
        if not judged:
            return
        cells = ((r.source, r.id, r.key, r.moment, own.label) for r, own in judged)
        values = tuple(map(list, zip(*cells, strict=True)))
        rows = self._connection.exec_driver_sql(_ON_EARLIER_VERSIONS, values).all()
        rows = [row for row in rows if row.subject not in self._logged]
        self.read(rows)
        for row in rows:
            verdict, stands = judged[row.number - 1][1], self._standing[row.subject]
            if (verdict.time or self.now) >= (stands.time or 0):
                withdrawal = Verdict(None, verdict.reviewer, "corrected on a later version")
                self._add(row, withdrawal, overrides=stands.number)
                self.clashes.append(Clash(row.id, verdict, stands, "edited"))

    def write(self) -> None:
        if not self._added:
            return
        connection = self._connection
        records, verdicts, origins, overridden = map(list, zip(*self._added, strict=True))
        columns = {
            "verdict_id": [own.number for own in verdicts],
            "record_id": [row.key and row.id for row in records],
            "key": [row.key and UUID(row.key).bytes for row in records],
            "subject": [UUID(row.subject).bytes for row in records],
            "account": [None if row.key else row.id for row in records],
            **{n: [getattr(row, n) for row in records] for n in ("source", "is_text", "moment")},
            **{
                name: [getattr(own, name) for own in verdicts]
                for name in ("label", "reviewer", "reason", "note")
            },
            "given_at": [round((own.time - _EPOCH_2000) * 1e6) for own in verdicts],
            "origin": origins,
            "overrides": overridden,
        }
        copy_into(connection, "verdicts", columns)
        connection.exec_driver_sql(
            "select setval(pg_get_serial_sequence('verdicts', 'verdict_id'), %s)",
            (self._last_number,),
        )
        now = {row.subject: self._standing[row.subject] for row in records}
        columns = {
            "subject": [UUID(subject).bytes for subject in now],
            "verdict_id": [own.number for own in now.values()],
            "label": [own.label for own in now.values()],
        }
        update = "verdict_id = excluded.verdict_id, label = excluded.label"
        upsert(connection, "standing_verdicts", columns, "subject", update)
        if withdrawn := [subject for subject, own in now.items() if own.label is None]:
            requeue_subjects(connection, withdrawn)
        trim_subjects(connection, list(now))
        reindex(connection, columns["subject"], {row.id for row in records if not row.key})

    def _as_first_given(self, record: Row, verdict: Verdict) -> Verdict:
        """Give the log's entry that a verdict with no time repeats, or else the verdict."""
        logged = self._logged[record.subject]
        return next(
            (own for own in logged if replace(own, time=None) == verdict and own.time), verdict
        )

    def _add(
        self,
        record: Row,
        verdict: Verdict,
        origin: str | None = None,
        *,
        stands: bool = True,
        overrides: int | None = None,
    ) -> Verdict:
        self._last_number += 1
        self._logged[record.subject].add(verdict)
        entry = replace(
            verdict, time=min(verdict.time or self.now, self.now), number=self._last_number
        )
        self._added.append((record, entry, origin or self._origin, overrides))
        if stands:
            self._standing[record.subject] = entry
        return entry
