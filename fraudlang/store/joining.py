"""Add new events to the stored campaigns, at a cost that follows the batch and not the store.

`link` regroups the whole store, and can also split a campaign.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, count

import numpy as np
from sqlalchemy import Connection

from fraudlang.evaluation.splits import linked_groups
from fraudlang.language.near_duplicates import LEAST_SHARED, SKETCH_LENGTH
from fraudlang.linking.campaigns import BY_WORDING, is_common
from fraudlang.linking.marks import FILED_RUNS, Marks
from fraudlang.linking.wording import Wording
from fraudlang.store.campaign_numbers import highest_number, renumber_rules
from fraudlang.store.contact_notes import noted_marks
from fraudlang.store.copying import as_columns, copy_into, fetch_columns, integer_array, uuid_array
from fraudlang.store.identity import EventIdentity
from fraudlang.store.marks import file_events, holder_counts, narrowed, take_turn

Tie = tuple[bytes, bytes, str, str]  # two events, a kind and a detail
_RUN_HOLDERS = """
    select given, event_key from unnest(%s::integer[]) given, lateral (
        select event_key from event_versions where run_1 = given
        union all select event_key from event_versions where run_2 = given
        union all select event_key from event_versions where run_3 = given
        limit %s
    ) found
"""
_HOLDERS = """
    select given, event_key from unnest(%s::bigint[]) given, lateral (
        select event_key from mark_holders where mark = given limit %s
    ) found
"""
_OF_A_RUN, _OF_A_CONTACT = 3, 12  # holders that are looked at
# Earlier versions make way, as they do in the view linkable_events, and hand on their campaign.
# One that is locked is being stored again just now, and so stays.
_RETIRE = """
    with earlier as materialized (
        select e.event_key, given, new.subject = e.subject as same
        from unnest(%s::uuid[]) given,
        lateral (select * from event_versions where event_key = given offset 0) new,
        lateral (
            select event_key, subject, last_run, is_filed from event_versions
            where subject = new.subject
            union select event_key, subject, last_run, is_filed from event_versions sibling
            where (event_id, source, branch) = (new.event_id, new.source, new.branch)
                and not exists (
                    select from judged_records where subject = sibling.subject and is_fraud offset 0
                )
        ) e
        where e.event_key <> given and e.last_run < %s and e.is_filed
    ), old as (
        update event_versions set is_filed = false, run_1 = null, run_2 = null, run_3 = null
        where event_key = any(array(
            select event_key from event_versions
            where event_key = any(array(select event_key from earlier))
            for no key update skip locked
        ))
        returning event_key, contacts
    ), unfiled as (
        delete from mark_holders where ctid = any(array(
            select h.ctid from old, unnest(string_to_array(contacts, E'\\n')) contact, lateral (
                select ctid from mark_holders
                where (mark, event_key) = (mark_of(contact), old.event_key) offset 0
            ) h
        ))
    ), left_campaign as (
        delete from campaign_members where event_key = any(array(select event_key from old))
        returning event_key, campaign
    )
    select uuid_send(given), campaign from left_campaign join earlier using (event_key) where same
"""


def join_campaigns(
    connection: Connection,
    run_id: int,
    identities: Sequence[EventIdentity],
    marks: Mapping[bytes, Marks],
    known_ties: Sequence[Tie],
) -> None:
    """File the events that are new among these, and tie them to their nearest stored ones."""
    if not (new := file_events(connection, identities, marks)):
        return
    take_turn(connection)
    later = new.keys() - {own.key for own in identities if own.is_first}
    retired = connection.exec_driver_sql(_RETIRE, (uuid_array(later), run_id)) if later else ()
    inherited = {bytes(key): campaign for key, campaign in retired}
    ties = [*_by_wording(connection, new), *_by_contact(connection, new)]
    ties += [tie for tie in known_ties if tie[0] in new]
    # Each pair once for each reason.
    distinct = {(*sorted(tie[:2]), tie[2], tie[2] == "contact" and tie[3]): tie for tie in ties}
    _merge(connection, list(distinct.values()), inherited)


def campaigns_by_key(connection: Connection, keys: Sequence[bytes]) -> dict[bytes, int]:
    query = "select event_key, campaign from campaign_members where event_key = any(%s::uuid[])"
    found, numbers = fetch_columns(connection, query, [uuid_array(keys)], ("V16", ">i8"))
    return dict(zip(found.tolist(), numbers.tolist(), strict=True))


def _holders(connection: Connection, marks: set[int], most: int) -> dict[int, list[bytes]]:
    holders = defaultdict(list)
    values = integer_array(sorted(marks)), most
    found, keys = fetch_columns(connection, _HOLDERS, values, (">i8", "V16"))
    for mark, key in zip(found.tolist(), keys.tolist(), strict=True):
        holders[mark].append(key)
    return holders


def _sketches(
    connection: Connection, keys: set[bytes], new: Mapping[bytes, Marks]
) -> dict[bytes, bytes]:
    own = {key: narrowed(marks.sketch) for key, marks in new.items() if marks.sketch}
    if keys <= new.keys():
        return own
    query = "select event_key, sketch from event_versions where event_key = any(%s::uuid[])"
    found = fetch_columns(
        connection,
        f"{query} and sketch is not null",
        [uuid_array(keys - new.keys())],
        ("V16", f"V{SKETCH_LENGTH}"),
    )
    return own | dict(zip(*(column.tolist() for column in found), strict=True))


def _by_wording(connection: Connection, new: Mapping[bytes, Marks]) -> list[Tie]:
    # One more than are filed, since an edit may have added a lower run.
    probes = [own.runs[: FILED_RUNS + 1] for own in new.values()]
    marks = np.fromiter(chain.from_iterable(probes), np.int64).astype(np.int32)
    values = integer_array(np.unique(marks).tolist()), _OF_A_RUN
    found, holders = fetch_columns(connection, _RUN_HOLDERS, values, (">i4", "V16"))
    order = np.argsort(found, kind="stable")
    first, end = (np.searchsorted(found[order], marks, side) for side in ("left", "right"))
    probe, rank = np.nonzero(np.arange(_OF_A_RUN) < (end - first)[:, None])
    holders = holders.tolist()
    sketches = _sketches(connection, set(holders), new)
    keys, places = list(sketches), {key: place for place, key in enumerate(sketches)}
    these, those = (np.array([places.get(key, -1) for key in own], int) for own in (new, holders))
    these, those = these.repeat(list(map(len, probes)))[probe], those[order[first[probe] + rank]]
    if not len(pairs := np.unique((these * len(keys) + those)[(those >= 0) & (those != these)])):
        return []
    these, those = np.divmod(pairs, len(keys))
    matrix = np.frombuffer(b"".join(sketches.values()), np.uint8).reshape(-1, SKETCH_LENGTH)
    shares = Wording(matrix).between(these, those)
    return [
        (keys[these[pair]], keys[those[pair]], *BY_WORDING[round(100 * shares[pair])])
        for pair in np.flatnonzero(shares >= LEAST_SHARED).tolist()
    ]


def _by_contact(connection: Connection, new: Mapping[bytes, Marks]) -> list[Tie]:
    users: dict[tuple[str, int], list[bytes]] = defaultdict(list)
    for key, own in new.items():
        for named in zip(own.contacts, own.of_contacts, strict=True):
            users[named].append(key)
    if not users:
        return []
    kept, ignored = noted_marks(connection)
    holders = _holders(connection, {mark for _, mark in users} - ignored, _OF_A_CONTACT)
    crowded = {mark for mark, keys in holders.items() if len(keys) > _OF_A_RUN} - kept
    counts, total = holder_counts(connection, crowded)
    sketches = _sketches(connection, {key for mark in crowded for key in holders[mark]}, new)
    ties = []
    for (contact, mark), keys in users.items():
        if mark in crowded:
            # Copies of one text mostly share the first number of their sketches.
            wordings = {sketches.get(key, key)[:1] for key in holders[mark]}
            if is_common(contact, counts[mark] * len(wordings) // len(holders[mark]), total):
                continue
        nearest = holders.get(mark, ())[:_OF_A_RUN]
        ties += [
            (key, other, "contact", contact) for key in keys for other in nearest if other != key
        ]
    return ties


def _merge(connection: Connection, ties: Sequence[Tie], inherited: Mapping[bytes, int]) -> None:
    """A campaign keeps its number as it grows. Campaigns that merge take the lowest."""
    keys = list(dict.fromkeys([*inherited, *(key for tie in ties for key in tie[:2])]))
    if not keys:
        return
    stored = campaigns_by_key(connection, keys)
    claims = {**inherited, **stored}
    nodes = {node: place for place, node in enumerate([*keys, *sorted(set(claims.values()))])}
    edges = [(nodes[a], nodes[b]) for a, b, *_ in (*ties, *claims.items())]
    groups = linked_groups(len(nodes), *np.array(edges).T).tolist()
    numbers: dict[int, int] = {}
    for node, group in zip(nodes, groups, strict=True):
        if isinstance(node, int) and numbers.setdefault(group, node) != node:
            connection.exec_driver_sql(
                "update campaign_members set campaign = %s where campaign = %s",
                (numbers[group], node),
            )
            renumber_rules(connection, {node: numbers[group]})
    if unnumbered := [group for group in dict.fromkeys(groups) if group not in numbers]:
        highest = max([highest_number(connection), *claims.values()])
        numbers.update(zip(unnumbered, count(highest + 1)))
    joined = [key for key in keys if key not in stored]
    campaigns = [numbers[groups[nodes[key]]] for key in joined]
    copy_into(
        connection, "campaign_members", {"event_key": joined, "campaign": campaigns, "digest": 0}
    )
    copy_into(connection, "campaign_ties", as_columns("event_key, other_key, kind, detail", ties))
