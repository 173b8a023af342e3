"""The campaigns that stored events form."""

import numpy as np
import pyarrow as pa
from sqlalchemy import Connection

from fraudlang.arrays import Integers, distinct
from fraudlang.linking.campaigns import Campaigns
from fraudlang.models.tables.hashing import hash_rows, hash_texts
from fraudlang.store.campaign_numbers import highest_number, renumber_rules
from fraudlang.store.copying import copy_into, fetch_columns, uuid_array
from fraudlang.store.marks import KEY, Keys, as_bytes, rows_of

_ANALYSE_FROM = 500  # members
# A member's later versions, through which a campaign keeps its number in a new export.
_SUCCESSORS = """
    select later.event_key, min(campaign)
    from campaign_members join event_versions e using (event_key)
    join event_versions later using (event_id, source, branch)
    where later.last_run > e.last_run and e.has_own_id and (event_id, source) in (
        select event_id, source from event_versions where is_first is null
    )
    group by 1 order by 1
"""


def save_campaigns(
    connection: Connection, keys: Keys, campaigns: Campaigns, first: Integers
) -> Integers:
    """Each event's campaign number, or 0. New campaigns are numbered in the order of `first`."""
    query = "select event_key, campaign, digest from campaign_members order by event_key"
    stored, stored_numbers, stored_digests = fetch_columns(
        connection, query, (), (KEY, ">i8", ">i8")
    )
    places = rows_of(stored, keys)
    before, digests_before = (np.append(own, 0)[places] for own in (stored_numbers, stored_digests))
    successors, inherited = fetch_columns(connection, _SUCCESSORS, (), (KEY, ">i8"))
    claims = np.where(before > 0, before, np.append(inherited, 0)[rows_of(successors, keys)])
    numbers = _numbers(campaigns.groups, claims, highest_number(connection), first)
    merged = (claims > 0) & (numbers > 0) & ~np.isin(claims, numbers)
    renumber_rules(connection, dict(np.column_stack([claims, numbers])[merged].tolist()))
    digests = _digests(keys, campaigns)
    same = (numbers > 0) & (numbers == before) & (digests == digests_before)
    fresh = (numbers > 0) & ~same
    # A member that was forgotten and has come back needs its ties again.
    rewritten = np.isin(numbers, numbers[fresh])
    connection.exec_driver_sql(
        "delete from campaign_members where event_key in (select unnest(%(stale)s::uuid[])); "
        "delete from campaign_ties where event_key in "
        "(select unnest(%(stale)s::uuid[] || %(rewritten)s::uuid[]))",
        {
            "stale": uuid_array(as_bytes(np.delete(stored, places[same]))),
            "rewritten": uuid_array(as_bytes(keys[rewritten & same])),
        },
    )
    members = {"event_key": keys[fresh], "campaign": numbers[fresh], "digest": digests[fresh]}
    copy_into(connection, "campaign_members", members)
    these, those, reasons = (column[rewritten[campaigns.ties.these]] for column in campaigns.ties)
    kinds, details = (pa.array(own).take(reasons) for own in zip(*campaigns.reasons, strict=True))
    ties = {"event_key": keys[these], "other_key": keys[those], "kind": kinds, "detail": details}
    copy_into(connection, "campaign_ties", ties)
    if fresh.sum() >= _ANALYSE_FROM:
        connection.exec_driver_sql("analyze (skip_locked) campaign_members, campaign_ties")
    return numbers


def _numbers(groups: Integers, before: Integers, highest: int, first: Integers) -> Integers:
    """A campaign keeps its number as it grows. Campaigns that merge take the lowest."""
    sizes = np.bincount(groups)
    numbers, taken = np.zeros(len(sizes), int), set()
    kept = (before > 0) & (sizes[groups] > 1)
    for claim in distinct(before[kept] * len(sizes) + groups[kept]).tolist():
        number, group = divmod(claim, len(sizes))
        if not numbers[group] and number not in taken:
            numbers[group] = number
            taken.add(number)
    in_turn = np.append(groups[first], groups)
    new = list(dict.fromkeys(in_turn[(sizes[in_turn] > 1) & (numbers[in_turn] == 0)].tolist()))
    numbers[new] = highest + 1 + np.arange(len(new))
    return numbers[groups]


def _digests(keys: Keys, campaigns: Campaigns) -> Integers:
    """For each event, a hash of all the ties of its campaign."""
    these, those, reasons = campaigns.ties
    halves = keys.view("<u8")[::2]
    details = hash_texts(pa.array([detail for _, detail in campaigns.reasons]))
    hashes = hash_rows([halves[these], halves[those], details[reasons]], len(these))
    sums = np.zeros(len(keys), np.uint64)
    np.add.at(sums, campaigns.groups[these], hashes)
    return sums[campaigns.groups].view(np.int64)
