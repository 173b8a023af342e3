"""Spot checks: a random sample of the passed records, and what it says of the fraud that is missed.

The sample is chosen by a hash, so no action changes. Its table rows are never packed.
"""

from typing import Any

import numpy as np
from sqlalchemy import Connection, Row

from fraudlang.arrays import Booleans
from fraudlang.evaluation.missed import LEAST_CHECKS, Stratum, estimate_missed
from fraudlang.store.claims import IS_FREE, NOT_ESCALATED, Desk

ONE_IN = 100  # as in the index on `scores`
DAYS = 30
_SAMPLE = f"""
    select ctid as place, subject, source_id, is_text from scores
    where not flagged and mod(uuid_hash(subject), {ONE_IN}) = 0
        and scored_at > now() - interval '{DAYS} days' and coalesce(is_text = %(is_text)s, true)
        and (%(source)s is null
            or source_id = (select source_id from sources where source = %(source)s))
"""
# The record of `w`, if it is still passed, has no label, and has not been replaced.
_UNSETTLED = """
    select o.source, record_id as id, key::text, subject::text
    from scores s join sources o using (source_id)
    where s.ctid = w.place and queued_in is null
        and not exists (select from file_labels where subject = s.subject and source = o.source)
        and exists (
            select from unsettled u
            where (u.source_id, u.id, u.key, u.model_id)
                = (s.source_id, s.record_id, s.key, s.model_id)
            offset 0
        )
    offset 0
"""
# In the order of the hash, so that those which get done are a random sample too.
_NEXT = f"""
    select found.* from (
        select * from ({_SAMPLE}) own
        where not exists (
            select from standing_verdicts where subject = own.subject and label is not null
        )
        order by uuid_hash(subject) offset 0
    ) w, lateral ({_UNSETTLED}) found
    where {NOT_ESCALATED} and {IS_FREE} limit 1
"""
_STRATA = f"""
    select count(distinct subject) as sampled,
        count(distinct subject) filter (where label is not null) as checked,
        count(distinct subject) filter (where label) as frauds,
        count(distinct subject) filter (where label is null and c.subject is not null) as undecided
    from ({_SAMPLE}) w left join spot_checks c using (subject)
    left join standing_verdicts using (subject)
    where c.subject is not null and label is not null or exists ({_UNSETTLED})
    group by source_id, is_text
"""


def in_sample(subjects: np.ndarray) -> Booleans:
    """Tell which subjects may be drawn. This is Postgres's `uuid_hash`, Jenkins's lookup3."""
    words = np.ascontiguousarray(subjects).view("=u4").reshape(-1, 4).T

    def turned(word: np.ndarray, bits: int) -> np.ndarray:
        return word << bits | word >> 32 - bits

    a, b, c = words[:3] + np.uint32(0x9E3779B9 + 16 + 3923095)
    for bits in (4, 6, 8, 16, 19, 4):
        a, b, c = b, c + b, (a - c) ^ turned(c, bits)
    a = a + words[3]
    for bits in (14, 11, 25, 16, 4, 14, 24):
        a, b, c = b, (c ^ b) - turned(b, bits), a
    return b.view(np.int32) % ONE_IN == 0


def draw(connection: Connection, desk: Desk) -> Row | None:
    """Give the next record to check, and note that its verdict counts as a spot check."""
    if found := connection.exec_driver_sql(_NEXT, desk._asdict()).first():
        query = "insert into spot_checks values (%s) on conflict do nothing"
        connection.exec_driver_sql(query, (found.subject,))
    return found


def was_drawn(connection: Connection, subject: str) -> bool:
    query = "select exists (select from spot_checks where subject = %s)"
    return connection.exec_driver_sql(query, (subject,)).scalar_one()


def missed_fraud(
    connection: Connection, source: str | None = None, is_text: bool | None = None
) -> dict[str, Any]:
    """Estimate the fraud among the last `DAYS` of passed records that nobody judged otherwise.

    `share` and `count` are each [estimate, low, high], or None while the checks are too few. They
    are of about `passed` records. About `uncovered` more are in sources that have had no check.
    """
    rows = connection.exec_driver_sql(_STRATA, {"source": source, "is_text": is_text}).all()
    strata = [Stratum(ONE_IN * row.sampled, row.checked, row.frauds) for row in rows]
    estimate = estimate_missed([own for own in strata if own.checked])
    return {
        "share": estimate and estimate.share,
        "count": estimate and estimate.total,
        "checked": sum(row.checked for row in rows),
        "frauds": sum(row.frauds for row in rows),
        "undecided": sum(row.undecided for row in rows),
        "waiting": sum(row.sampled - row.checked for row in rows),
        "passed": sum(own.records for own in strata if own.checked),
        "uncovered": sum(own.records for own in strata if not own.checked),
        "least": LEAST_CHECKS,
        "one_in": ONE_IN,
        "days": DAYS,
    }
