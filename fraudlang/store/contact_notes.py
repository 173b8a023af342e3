"""Contacts that the user wants to tie records however common they are, or never to."""

from collections.abc import Collection

from sqlalchemy import Connection

from fraudlang.linking.marks import mark_of
from fraudlang.store.copying import upsert


def note_contacts(connection: Connection, kept: Collection[str], ignored: Collection[str]) -> None:
    contacts = [*kept, *ignored]
    columns = {
        "mark": list(map(mark_of, contacts)),
        "contact": contacts,
        "is_kept": [contact in kept for contact in contacts],
    }
    upsert(connection, "contact_notes", columns, "mark", "is_kept = excluded.is_kept")


def noted_contacts(connection: Connection) -> tuple[set[str], set[str]]:
    """Give the kept contacts, and the ignored ones."""
    rows = connection.exec_driver_sql("select contact, is_kept from contact_notes").all()
    return {name for name, kept in rows if kept}, {name for name, kept in rows if not kept}


def noted_marks(connection: Connection) -> tuple[set[int], set[int]]:
    kept, ignored = noted_contacts(connection)
    return set(map(mark_of, kept)), set(map(mark_of, ignored))
