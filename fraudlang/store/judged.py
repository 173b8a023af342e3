"""The index of records that have a label, or belong to a banned account."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from sqlalchemy import Connection

from fraudlang.linking.marks import Marks, mark_of, marks_of
from fraudlang.store.copying import copy_into, fetch_columns, integer_array, uuid_array
from fraudlang.store.parses import parses_of

_SUBJECTS_AT_ONCE = 1000
_MOST_HOLDERS = 8  # of one mark, on each side
_TAKE = f"""
    with taken as (
        delete from unindexed
        where subject in (select subject from unindexed limit {_SUBJECTS_AT_ONCE}) returning subject
    ), dropped as (
        delete from judged_records where subject = any(array(table taken)) returning *
    ), unmarked as (
        delete from judged_marks where ctid = any(array(
            select m.ctid from dropped d, unnest(marks) one, lateral (
                select ctid from judged_marks
                where (is_fraud, mark, subject) = (d.is_fraud, one, d.subject) offset 0
            ) m
        ))
    )
    select uuid_send(subject), coalesce(is_fraud and is_text, false)
    from taken left join dropped using (subject)
"""
# For each subject, the version that speaks for it. A row's subject is its key.
_JUDGED = """
    select uuid_send(given) as subject, uuid_send(r.key) as key, r.source, r.record_id, r.account,
        r.moment, r.parser, r.fields, r.contacts, r.text, coalesce(v.label, r.label) as label,
        date_part('epoch', r.stored_at) as stored_at,
        case when v.label is not null and v.given_at < v.stored_at - interval '1 minute'
            then date_part('epoch', v.given_at) end as known_at
    from unnest(%s::uuid[]) given
    left join lateral (
        select v.* from standing_verdicts s join verdicts v using (verdict_id)
        where s.subject = given offset 0
    ) v on true, lateral (
        (
            select event_key as key, source, event_id as record_id, account, moment,
                cleaned_text(e) as text, parser, fields,
                null::text[] as contacts, min(stored_at) over () as stored_at,
                (select label from file_labels where (subject, source) = (given, e.source))
            from event_versions e where subject = given
            order by 11 nulls last, last_run desc limit 1
        ) union all (
            select key, source, record_id, account, moment, null, null, null, contacts, scored_at,
                null
            from scores join sources using (source_id)
            where not v.is_text and (source, record_id, key) = (v.source, v.record_id, v.key)
            order by last_run desc limit 1
        ) union all (
            select key, source, record_id, account, moment, null, null, null, contacts, scored_at,
                null
            from scores join sources using (source_id)
            where contacts is not null and key = given and v.is_text is null limit 1
        )
    ) r
    where coalesce(v.label, r.label) is not null or account_standing(r.account)
"""


@dataclass(frozen=True, eq=False, slots=True)
class JudgedRecord:
    subject: bytes
    key: str
    source: str
    id: str
    account: str | None
    moment: float | None
    stored_at: float
    by_ban: bool
    is_text: bool


def cleared_mark(account: str, text: str) -> int:
    """The mark of one account's use of one text."""
    return mark_of(f"{account}\0{text}")


def catch_up(connection: Connection) -> None:
    """Index the records whose labels have changed. Call it before the transaction locks any row."""
    if not connection.exec_driver_sql("select 1 from unindexed limit 1").first():
        return
    connection.exec_driver_sql("select pg_advisory_xact_lock(hashtext('fraudlang index'))")
    while taken := connection.exec_driver_sql(_TAKE).all():
        frauds = _index(connection, [bytes(subject) for subject, _ in taken])
        if any(was_fraud and bytes(subject) not in frauds for subject, was_fraud in taken):
            connection.exec_driver_sql("update learned_writers set is_stale = true")


def holders_of(
    connection: Connection, marks: Iterable[int], *, is_fraud: bool
) -> dict[int, list[JudgedRecord]]:
    """Find a few frauds, or a few legitimate records, that have each of these marks."""
    query = f"""
        select given, subject from unnest(%(marks)s::bigint[]) given, lateral (
            select subject from judged_marks where is_fraud = %(is_fraud)s and mark = given
            limit {_MOST_HOLDERS}
        ) found
    """
    values = {"marks": integer_array(sorted(set(marks))), "is_fraud": is_fraud}
    found, subjects = fetch_columns(connection, query, values, (">i8", "V16"))
    if not len(found):
        return {}
    rows = connection.exec_driver_sql(
        "select uuid_send(subject), key::text, source, record_id, account, moment, stored_at, "
        "by_ban, is_text from judged_records where subject = any(%s::uuid[])",
        (uuid_array(set(subjects := subjects.tolist())),),
    )
    records = {bytes(row[0]): JudgedRecord(bytes(row[0]), *row[1:]) for row in rows}
    holders = defaultdict(list)
    for mark, subject in zip(found.tolist(), subjects, strict=True):
        if subject in records:  # unless it was indexed anew between the two queries
            holders[mark].append(records[subject])
    return dict(holders)


def words_of(connection: Connection, records: Collection[JudgedRecord]) -> dict[bytes, np.ndarray]:
    rows = connection.exec_driver_sql(
        "select uuid_send(subject), words from judged_records where subject = any(%s::uuid[])",
        (uuid_array(own.subject for own in records),),
    )
    return {bytes(subject): np.frombuffer(words, "<u4") for subject, words in rows}


def verdicts_on(connection: Connection, subjects: Sequence[bytes]) -> dict[bytes, bool]:
    rows = connection.exec_driver_sql(
        "select uuid_send(subject), label from standing_verdicts "
        "where subject = any(%s::uuid[]) and label is not null",
        (uuid_array(subjects),),
    )
    return {bytes(subject): label for subject, label in rows}


def _index(connection: Connection, subjects: Iterable[bytes]) -> set[bytes]:
    """Give the subjects that are now known as fraud."""
    rows = connection.exec_driver_sql(_JUDGED, (uuid_array(subjects),)).all()
    found = marks_of(parses_of(connection, rows), [row.fields or {} for row in rows])
    marks = []
    for row, own in zip(rows, found, strict=True):
        own = Marks(row.contacts) if row.contacts else own
        is_cleared = row.label is False and row.account and row.text
        exact = [cleared_mark(row.account, row.text)] if is_cleared else []
        marks.append(list({*own.runs, *own.of_contacts, *exact}))
    columns = {
        **{name: [bytes(getattr(row, name)) for row in rows] for name in ("subject", "key")},
        **{
            name: [getattr(row, name) for row in rows]
            for name in ("source", "record_id", "account", "moment", "stored_at", "known_at")
        },
        "is_text": [row.fields is not None for row in rows],
        "is_fraud": [row.label is not False for row in rows],
        "by_ban": [row.label is None for row in rows],
        "words": [
            own.words.tobytes() * (row.label is not False)
            for row, own in zip(rows, found, strict=True)
        ],
        "marks": marks,
    }
    copy_into(connection, "judged_records", columns)
    counts = list(map(len, marks))
    flat = np.fromiter(chain.from_iterable(marks), np.int64)
    order = np.argsort(flat)  # which visits each page of the index once
    holders = {
        "is_fraud": np.repeat(np.array(columns["is_fraud"], bool), counts)[order],
        "mark": flat[order],
        "subject": np.repeat(np.array(columns["subject"], "V16"), counts)[order],
    }
    copy_into(connection, "judged_marks", holders)
    return {bytes(row.subject) for row in rows if row.label is not False}
