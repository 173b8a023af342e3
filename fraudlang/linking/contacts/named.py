"""Read the contacts that a user names in an option."""

import re

from fraudlang.errors import FraudlangError
from fraudlang.linking.contacts.columns import cell_contacts
from fraudlang.linking.contacts.text import APPS, find_contacts

_PLAIN_FORM = re.compile(
    rf"(?:email|site|link|wallet|account|device|ip|{APPS}) \S+|phone [1-9]\d{{4,14}}"
)
_SHORTENED_PHONE = re.compile(r"(?:phone )?(?:…|\.\.\.)\d+")


def named_contacts(names: tuple[str, ...]) -> set[str]:
    """Give the contacts that a user means, each written as in a text or as in the output."""
    return {contact for name in names for contact in _named(name)}


def _named(name: str) -> list[str]:
    if _SHORTENED_PHONE.fullmatch(name):
        raise FraudlangError(
            f"{name!r} is only the end of a phone number. Give the whole number, such as "
            "'+44 20 7946 0958' or 'phone 2079460958'."
        )
    if _PLAIN_FORM.fullmatch(name):
        # It may only look plain, as `phone 442079460958` and `site shop.example.com` do.
        kind, _, value = name.partition(" ")
        if kind == "site":
            return cell_contacts("link", value)[:1] or [name]
        if kind in ("device", "ip"):
            return cell_contacts(kind, value) or [name]
        return [name, *(cell_contacts(kind, value) if kind == "phone" else [])]
    found = find_contacts(name) or find_contacts(f"https://{name}") or cell_contacts("phone", name)
    if found := found + cell_contacts("ip", name):
        return found
    raise FraudlangError(
        f"{name!r} is no contact that events are tied by. Give an email address, a phone "
        "number, a link, or a contact as the output shows it."
    )
