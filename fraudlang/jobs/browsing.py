"""Gather what the pages of a record, an account, a campaign and a wave show."""

from uuid import UUID

from sqlalchemy import Connection

from fraudlang.errors import FraudlangError
from fraudlang.jobs.judging import UnknownRecord, index_verdicts
from fraudlang.jobs.similar import MOST_LATEST, nearest
from fraudlang.jobs.waves import MOST_RECENT, recent_waves, wave_row
from fraudlang.language.cleaning import clean
from fraudlang.linking.likeness import words_of
from fraudlang.store import groups
from fraudlang.store.cases import find_case
from fraudlang.store.claims import escalation_of
from fraudlang.store.connection import Store
from fraudlang.store.records import Version, stored_records, versions_with_id
from fraudlang.store.sources import event_sources
from fraudlang.store.style_matches import alike_of, link_of
from fraudlang.web.edits import changes
from fraudlang.web.items import Json, in_order
from fraudlang.web.records import LONGEST_TEXT, record_items, record_lines

_MOST_WAVES, _MOST_SIMILAR = 20, 10


class NotStored(UnknownRecord):
    def __init__(self, what: str, why: str = "It may have been forgotten.") -> None:
        super().__init__(f"No such {what} is stored. {why}")


def record(store: Store, source: str, id: str, key: UUID | None) -> Json:
    """Give one version of a record, by default the latest, with what its last edit changed."""
    with store.begin() as connection:
        history, place = _history(connection, source, id, key)
        item = record_items(connection, [history[place]])[0]
        rows = stored_records(connection, history[place : place + 2], LONGEST_TEXT, evidence=True)
        escalation = escalation_of(connection, rows[0].subject)
    return item | {
        "escalation": escalation,
        "is_replaced": place > 0,
        "edit": changes(rows[1], rows[0]) if rows[1:] else None,
    }


def _history(
    connection: Connection, source: str, id: str, key: UUID | None
) -> tuple[list[Version], int]:
    """List the versions that replaced each other, the latest first, and where this one is."""
    versions = versions_with_id(connection, id, source)
    meant = next((version for version in versions if key is None or version.key == str(key)), None)
    if meant is None:
        raise NotStored("record")
    # A row number names another record tomorrow.
    replacing = [other for other in versions if other.has_own_id and other.is_text == meant.is_text]
    history = replacing if meant.has_own_id else [meant]
    return [Version(*version[:3]) for version in history], history.index(meant)


def similar_records(store: Store, source: str, id: str, key: UUID | None) -> Json:
    """List the stored events that are most like this record."""
    with store.begin() as connection:
        history, place = _history(connection, source, id, key)
        row = stored_records(connection, [history[place]], LONGEST_TEXT)[0]
    words = words_of(clean(row.text or ""))
    found, is_cut = (
        nearest(store, words, row.subject, None, _MOST_SIMILAR) if words else ([], False)
    )
    similarities = {
        Version(event.source, event.id, str(event.event_key)): share for event, share in found
    }
    with store.begin() as connection:
        lines = record_lines(connection, list(similarities))
    for line in lines:
        line["similarity"] = similarities[Version(line["source"], line["id"], line["key"])]
    return {"records": lines, "only_latest": MOST_LATEST if is_cut else None}


def case(store: Store, source: str | None, id: str) -> list[Json]:
    """Give what `fraudlang case` does, with each version's kind and its columns in order."""
    with store.begin() as connection:
        sources = sorted({version.source for version in versions_with_id(connection, id, source)})
        if not sources:
            raise NotStored("record")
        if sources[1:]:
            listed = ", ".join(map(repr, sources[:30]))
            raise FraudlangError(f"That id is in several sources. Name one of: {listed}.")
        versions = find_case(connection, id, source)
        named = [Version(version["source"], version["id"], version["key"]) for version in versions]
        rows = {row.key: row for row in stored_records(connection, named, 0, evidence=True)}
    return [
        version
        | {"kind": row.kind, "is_vote": row.is_vote, "status": row.status}
        | {"fields": list(in_order(version["fields"], row.header).items())}
        for version in versions
        if (row := rows.get(version["key"]))
    ]


def ranked_accounts(store: Store) -> Json:
    index_verdicts(store)
    with store.begin() as connection:
        suspects = groups.suspect_accounts(connection)
        return {"accounts": groups.account_rows(connection, suspects), "is_whole": suspects is None}


def account(store: Store, name: str, page: int) -> Json:
    index_verdicts(store)
    with store.begin() as connection:
        if not groups.known_accounts(connection, [name]):
            raise NotStored("account")
        return _page_of_members(connection, "account", name, page) | {
            "summary": next(iter(groups.account_rows(connection, [name])), None),
            "verdict": groups.account_verdict(connection, name),
            "link": link_of(connection, "account", name),
            "alike": alike_of(connection, name),
        }


def campaign(store: Store, number: int, page: int) -> Json:
    with store.begin() as connection:
        group = _page_of_members(connection, "campaign", number, page)
    if page == 1 and not group["total"]:
        raise NotStored("campaign")
    return group


def listed_waves(store: Store, since: str, source: str | None) -> Json:
    """List the waves, each with the `id` under which its members are kept."""
    found = recent_waves(store, since, source, _MOST_WAVES)
    rows = [wave_row(store, number, *pair) for number, pair in enumerate(found.waves, 1)]
    with store.begin() as connection:
        members = [[str(event.event_key) for event in events] for _, events in found.waves]
        for row, name in zip(rows, groups.save_waves(connection, members), strict=True):
            row["id"] = name
            del row["ids"]
        sources = event_sources(connection)
    only_latest = MOST_RECENT if found.is_cut else None
    return {"waves": rows, "period": found.period, "only_latest": only_latest, "sources": sources}


def wave(store: Store, id: UUID, page: int) -> Json:
    with store.begin() as connection:
        if not (found_at := groups.wave_found_at(connection, id)):
            days = groups.WAVE_KEPT_DAYS
            raise NotStored("wave", f"A wave is kept for {days} days after it was last listed.")
        return _page_of_members(connection, "wave", str(id), page) | {"found_at": found_at}


def _page_of_members(connection: Connection, kind: str, name: str | int, page: int) -> Json:
    """Fetch one page of the members of an account, a campaign or a wave."""
    versions, total = groups.members_of(connection, kind, name, page)
    members = record_lines(connection, versions)
    return {"members": members, "total": total, "page": page, "page_size": groups.PAGE}
