"""Find the columns that hold contacts, and the contacts in their cells."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from fraudlang.language.disguise import unmask_letters
from fraudlang.linking.contacts.phones import find_phones
from fraudlang.linking.contacts.sites import public_ip
from fraudlang.linking.contacts.text import capped, find_contacts

_LONGEST_CELL = 4_000
# How a name ends: `seller_phone` holds a number, and `phone_model` does not.
_NAME_ENDS = {
    "phone": "(?:(?:tele|cell|mobile)?phone|tel|mobile|cell|msisdn|whats_?app|fax)"
    "(?:_?(?:number|num|no|nr))?|contact_(?:number|no)",
    "email": "e?mail(?:_?(?:address|addr))?|email_id|reply_?to",
    "account": "(?:iban|bank_?(?:account|acct))(?:_?(?:number|num|no|nr))?"
    "|(?:payout|payee|beneficiary)_account_(?:number|no)",
    "link": "(?:url|web_?site|home_?page|link)(?:_(?:url|address))?",
    "wallet": "wallet(?:_?(?:address|id))?|(?:btc|bitcoin|eth|crypto)_address",
    "device": "(?:device|(?:device)?fingerprint)(?:_?(?:id|hash|uuid))?|imei|idfa|idfv|android_id",
    "ip": "ip(?:_?v[46])?(?:_?(?:address|addr))?|remote_addr",
}
_NAME = re.compile(
    r"(?:^|_)(?:" + "|".join(f"(?P<{kind}>{end})" for kind, end in _NAME_ENDS.items()) + r")_?\d?$"
)
# Flags and counts, and what belongs to the platform rather than to the sender.
_NOT_THE_SENDERS = re.compile(
    r"(?:^|_)(?:has|is|was|n|num|count|per|same|new|since|on|by|uses|show|valid|verified|"
    r"image|img|photo|picture|logo|avatar|thumbnail|listing|event|page|source|referr?er|"
    r"server|support|reviewer|moderator|reporter|recipient|(?<!reply_)to|cc|bcc|card)_"
)
_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]++@[\w.-]++")
_ROUNDED = re.compile(r"\d\.\d+e\+\d+", re.I)  # by a spreadsheet, to what many numbers share
_PLACEHOLDER_EMAIL = re.compile(
    r"email (?:(?:no-?reply|do-?not-?reply|no-?e?mail|none|null|na|no|unknown|test|x+)@.*)"
)
_DEVICE_TYPE = re.compile(
    r"(?:android|iphone|ipad|ipod|ios|mac|windows|win|linux|chrome|firefox|safari|edge|mobile|"
    r"desktop|tablet|web|samsung|galaxy|pixel|huawei|xiaomi|redmi|moto|nokia|oneplus|sm-|rv:|"
    r"trident|unknown|other)(?:[a-z_-]|[\d.,/]{1,5}(?![\da-f]{4})){0,12}"
)


def contacts_of(text: str, fields: Mapping[str, str]) -> list[str]:
    """Find an event's contacts: those in its contact columns, then those in its text."""
    contacts = [
        contact
        for name, kind in _kinds(tuple(fields))
        for contact in cell_contacts(kind, fields[name])
    ]
    contacts = capped(contacts + find_contacts(text)) if contacts else find_contacts(text)
    if contacts and (fields.get("to") or fields.get("cc")):
        recipients = _recipients(fields)
        return [contact for contact in contacts if contact not in recipients]
    return contacts


def emails_in(headers: str) -> set[str]:
    """Find every address in headers such as To, however many there are."""
    return {own for word in _ADDRESS.findall(headers) for own in find_contacts(word)}


def _recipients(fields: Mapping[str, str]) -> set[str]:
    """Find a mail's victims or its mailing list, whom its text or its Reply-To may name too."""

    def addresses(*names: str) -> set[str]:
        return emails_in(" ".join(fields.get(name, "") for name in names))

    # Bulk mail is often addressed to its own writer. A victim is forged as the sender alone.
    return addresses("to", "cc") - (addresses("sender", "from") & addresses("reply_to"))


def contact_columns(names: Iterable[str]) -> dict[str, str]:
    """Map the names of contact columns to their kinds.

    The kinds are `phone`, `email`, `account`, `link`, `wallet`, `device` and `ip`.
    """
    return dict(_kinds(tuple(names)))


def cell_contacts(kind: str, cell: str) -> list[str]:
    """Find the contacts in a cell of a column of this kind. Placeholders give none."""
    if kind not in _NAME_ENDS:
        raise ValueError(f"{kind!r} is no kind of contact column. Use {', '.join(_NAME_ENDS)}.")
    if not cell or len(cell) > _LONGEST_CELL or _ROUNDED.fullmatch(cell):
        return []
    # A spreadsheet turns a long number into 7700900123.0.
    cell = re.sub(r"^(\d+)\.0$", r"\1", unmask_letters(cell).text.strip())
    return capped(_read_cell(kind, cell))


@lru_cache(maxsize=256)
def _kinds(names: tuple[str, ...]) -> tuple[tuple[str, str], ...]:
    kinds = []
    for name in names:
        words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", "_", name).strip("_").lower()
        if (found := _NAME.search(words)) and not _NOT_THE_SENDERS.search(words):
            kinds.append((name, str(found.lastgroup)))
    return tuple(kinds)


def _read_cell(kind: str, cell: str) -> list[str]:
    if kind == "phone":
        return find_phones(cell, expected=True)
    if kind == "email":
        emails = [contact for contact in find_contacts(cell) if contact.startswith("email ")]
        return [email for email in emails if not _PLACEHOLDER_EMAIL.fullmatch(email)]
    if kind == "link":
        found = find_contacts(cell if re.search("[/@ ]", cell) else f"https://{cell}")
        return [contact for contact in found if not contact.startswith("email ")]
    if kind == "ip":
        # Later addresses in a list are proxies, which strangers share.
        first = re.sub(r"^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$", r"\1\2", cell.split(",")[0].strip())
        return [f"ip {address}"] if (address := public_ip(first)) else []
    if kind == "account":
        cell = re.sub(r"[\s.-]", "", cell).upper()
        is_identifier = bool(re.fullmatch(r"(?!.*XXX)(?=(?:\D*\d){6})[A-Z\d]{6,34}", cell))
    elif kind == "wallet":
        cell = cell.lower()
        is_identifier = bool(re.fullmatch(r"(?=.*\d)[\w:-]{8,}", cell))
    else:
        cell = cell.lower()
        # Names of models have spaces or no digits, and small numbers are codes for a type.
        is_identifier = bool(re.fullmatch(r"(?![\d.-]{1,3}$)(?=.*\d|[a-z]{20})[\w+/=:.{}-]+", cell))
        is_identifier &= not _DEVICE_TYPE.fullmatch(cell[:40])
    is_filler = re.fullmatch(r"(?:0x)?(\w)(?:\1|\W)*|0?123456(?:78?9?0?)?", cell)
    return [f"{kind} {cell}"] if is_identifier and not is_filler else []
