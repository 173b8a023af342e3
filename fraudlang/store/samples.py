"""The part of a large store that a rule can be tried on while somebody waits."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from fraudlang.store.latest_scores import latest_scores

LATEST, JUDGED = 5_000, 2_000
_IS_SMALL = """
    select (select count(*) from (select from scores limit %(latest)s) s)
            + (select coalesce(sum(row_count), 0) from score_packs) < %(latest)s
        and (select count(*) from (select from event_versions limit %(latest)s) e) < %(latest)s
"""
_SAMPLE = f"""
    select is_text, key::text, source, record_id from (
        (
            select is_text, key, source_id, id as record_id, last_run from models m, lateral (
                {latest_scores("m.model_id", "is_text, key, source_id, id, last_run")}
            ) s order by last_run desc limit %(latest)s
        ) union all
        select s.* from unnest(%(accounts)s::text[]) name, lateral (
            select is_text, key, source_id, record_id, last_run from scores
            where account = name limit %(judged)s
        ) s
    ) scored join sources using (source_id)
    union (
        select is_text, key::text, source, record_id
        from standing_verdicts s join verdicts using (verdict_id)
        where s.label is not null and key is not null order by verdict_id desc limit %(judged)s
    ) union
    select true, event_key::text, null, null
    from (select subject, source from file_labels order by subject limit %(judged)s) labelled,
    lateral (
        select event_key from event_versions
        where (subject, source) = (labelled.subject, labelled.source) offset 0
    ) e
    union (
        select true, event_key::text, null, null from campaign_members
        where campaign = any(%(campaigns)s::bigint[]) limit %(judged)s
    )
"""


class Sample(NamedTuple):
    events: list[str]  # keys
    rows: dict[str, list[str]]  # ids, by source


def draw_sample(
    connection: Connection,
    *,
    events: Sequence[str] = (),
    campaigns: Sequence[int | str] = (),
    accounts: Sequence[str] = (),
) -> Sample | None:
    """Choose the latest records, judged and labelled ones, and those that are asked for.

    None stands for the whole store, where that is small.
    """
    values = {"campaigns": list(campaigns), "accounts": list(accounts)}
    sizes = {"latest": LATEST, "judged": JUDGED}
    if connection.exec_driver_sql(_IS_SMALL, sizes).scalar():
        return None
    sample = Sample(list(events), defaultdict(list))
    for is_text, key, source, id in connection.exec_driver_sql(_SAMPLE, sizes | values):
        if is_text:
            sample.events.append(key)
        else:
            sample.rows[source].append(id)
    return sample
