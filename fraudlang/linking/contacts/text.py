"""Find the contacts in a text."""

import re
from collections.abc import Iterable

from fraudlang.language.disguise import unmask, unmask_letters
from fraudlang.linking.contacts.phones import find_phones, spelt_to_digits
from fraudlang.linking.contacts.redirectors import unwrap_links
from fraudlang.linking.contacts.sites import ENDINGS, LINK, link_contacts, without_run_on

APPS = "telegram|instagram|skype|wechat|snapchat|kik|venmo|cash ?app"

_LONGEST = 200
_MOST = 50
_READ_AT_EACH_END = 50_000  # characters

_BRACKETED = re.compile(r" ?[\[({<] ?(?:(at|@)|dot|\.) ?[\])}>] ?", re.I)
_BRACKETED_SIGN = re.compile(r"[\[({<] ?(?:at|@|dot|\.)")
_SPELT_EMAIL = re.compile(
    r"(?<![\w.+-])((?:[\w.+-]{1,64} dot ){0,3}[\w.+-]{1,64})"
    r"(?: at | @ ?|@ |@(?=[\w-]{1,63} dot ))"
    rf"((?:[\w-]{{1,63}} dot ){{1,3}}(?:{ENDINGS})|(?<!at )[\w-]{{1,63}} ?\. ?(?:{ENDINGS})"
    r"|(?:gmail|yahoo|hotmail|outlook)\.com)\b",
    re.I,
)
_SPELT_EMAIL_SIGN = re.compile(r" (?:dot |@|at (?:gmail|yahoo|hotmail|outlook)\.)")
_EMAIL = re.compile(r"(?<![\w.+/-])(\w[\w.+-]{0,63})@((?:[\w-]{1,63}\.){1,5}[^\W\d_]{2,24})")
_HANDLE = re.compile(
    rf"\b({APPS})\b"
    r"(?: (?:me|us|id|at|on|is)){0,2}(?:[ :-]{0,3}[@$]| ?: ?(?=[\w.]*[\d_]))"
    r"([a-z_][\w.]{2,30}\w)(?![\w@/])"
)
_HANDLE_SIGNS = ("gram", "skype", "chat", "kik", "venmo", "cash")
_WALLET = re.compile(
    r"\b(?:0x[0-9a-fA-F]{40}|bc1[a-z0-9]{25,60}|[13][1-9A-HJ-NP-Za-km-z]{25,34})\b"
)
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3}\b)?")
_ACCOUNT_SIGN = re.compile(r"\d(?:\w{24}|(?<=[A-Z]{2}\d)\d)")
_DIGIT = re.compile(r"\d")
_DOTTED = re.compile(r"\.\w\w")


def find_contacts(text: str) -> list[str]:
    """Find contacts such as `email jo@example.com`, `phone 2079460958` and `site example.com`.

    Of a huge text only the start and the end are read.
    """
    if len(text) > 2 * _READ_AT_EACH_END:
        # Half a number or address would be someone else's.
        start, end = text[:_READ_AT_EACH_END], text[-_READ_AT_EACH_END:]
        text = start.rpartition(" ")[0] + "\n" + end.partition(" ")[2]
    # A handle such as `c4sh_k1ng` is only itself as it was spelt.
    plain = unmask(text)
    spelt = text if plain.origins is None else unmask_letters(text).text
    contacts = _contacts_in(spelt)
    if plain.text != spelt:
        # Nor is `getcashfastnow`, once parted into words, the handle `get`.
        whole = "\n" + "\n".join(capped(contacts))
        contacts += [own for own in _contacts_in(plain.text) if f"\n{own}" not in whole]
    return capped(contacts) if contacts else contacts


def _contacts_in(text: str) -> list[str]:
    lower = text.lower()
    contacts: list[str] = []

    def taken(found: list[str]) -> str:
        contacts.extend(found)
        return " ; " if found else ""

    def without_addresses(word: str) -> str:
        word = unwrap_links(word)
        if "@" in word:
            word = _EMAIL.sub(lambda found: taken([_email(*found.groups())]), word)
        return LINK.sub(lambda found: taken(link_contacts(found)) or _unless_link(found), word)

    # Most texts have no contact, and looking for a sign of one is far quicker than the patterns.
    if _BRACKETED_SIGN.search(lower):
        text = _BRACKETED.sub(lambda found: "@" if found[1] else ".", text)
        lower = text.lower()
    if "@ " in text or _SPELT_EMAIL_SIGN.search(lower):
        text = _SPELT_EMAIL.sub(_unspelt, text)
    if _DOTTED.search(text):
        words = text.split(" ")
        text = " ".join([without_addresses(word) if "." in word[:-2] else word for word in words])
    if any(map(lower.__contains__, _HANDLE_SIGNS)):
        handles = _HANDLE.findall(text.lower())
        contacts += (f"{app.replace(' ', '')} {name}" for app, name in handles)
    text = spelt_to_digits(text, lower)
    if _DIGIT.search(text):
        if _ACCOUNT_SIGN.search(text):
            text = _WALLET.sub(lambda found: taken([f"wallet {found[0].lower()}"]), text)
            text = _IBAN.sub(lambda found: taken(_account(found[0])) or found[0], text)
        contacts += find_phones(text)
    return contacts


def capped(contacts: Iterable[str]) -> list[str]:
    """Drop repeats, and keep to the number and length of contacts that an event may have."""
    return list(dict.fromkeys(contact[:_LONGEST] for contact in contacts))[:_MOST]


def _unless_link(found: re.Match[str]) -> str:
    # The digits in a link are no phone number, but those in `07700900123.call` are.
    return " ; " if found[1] or found[3] else found[0]


def _unspelt(found: re.Match[str]) -> str:
    return re.sub(" dot ", ".", f"{found[1]}@{found[2]}", flags=re.I).replace(" ", "")


def _email(user: str, domain: str) -> str:
    user, domain = user.lower().partition("+")[0], without_run_on(domain).lower()
    if domain in ("gmail.com", "googlemail.com"):
        user, domain = user.replace(".", ""), "gmail.com"
    return f"email {user}@{domain}"


def _account(written: str) -> list[str]:
    plain = written.replace(" ", "")
    checks = int("".join(str(int(sign, 36)) for sign in plain[4:] + plain[:4])) % 97 == 1
    return [f"account {plain}"] if checks else []
