"""Contact details in an event's text and columns, each in one plain form however it was written."""

from fraudlang.linking.contacts.columns import (
    cell_contacts,
    contact_columns,
    contacts_of,
    emails_in,
)
from fraudlang.linking.contacts.named import named_contacts
from fraudlang.linking.contacts.text import find_contacts

__all__ = [
    "cell_contacts",
    "contact_columns",
    "contacts_of",
    "emails_in",
    "find_contacts",
    "named_contacts",
]
