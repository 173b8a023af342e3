"""Contact details and links in a text, each in one plain form however it was written."""

import re
from urllib.parse import parse_qsl, unquote, urlencode

from fraudlang.errors import FraudlangError
from fraudlang.language.disguise import unmask

_LONGEST = 200
_MOST_PER_TEXT = 50
# One number is written with its country code, with a trunk 0 or with neither.
_PHONE_DIGITS = 9
_LONGEST_NUMBERS = {"+1": 11, "+44": 12, "+": 13, "00": 15, "0": 11, "1": 11, "44": 12, "": 10}
_ENDINGS = (
    "com|net|org|info|biz|edu|gov|io|co|me|ly|app|dev|xyz|top|site|online|shop|store|club|link|"
    "live|vip|example|gg|tv|cc|tk|uk|de|fr|nl|ru|cn|ng|za|au|ca|eu|ch|es|br|nz|gl"
)
# Anyone can have a page on these, so only the page says something.
_BIG_SITES = re.compile(
    r"(?:^|\.)(?:(?:amazon|bbc|craigslist|ebay|eventbrite|google|gumtree|hotmail|indeed|msn|paypal|"
    r"yahoo)(?:\.\w{2,3}){1,2}|(?:airbnb|aol|apple|booking|calendly|cnn|dropbox|etsy|facebook|fb|"
    r"github|glassdoor|gmail|imgur|instagram|linkedin|live|medium|meetup|microsoft|nytimes|outlook|"
    r"pinterest|reddit|reuters|skype|snapchat|spotify|ticketmaster|tiktok|tinyurl|tripadvisor|"
    r"twitter|venmo|vimeo|westernunion|whatsapp|x|yelp|youtube)\.com|bit\.ly|cash\.app|"
    r"discord\.(?:gg|com)|forms\.gle|goo\.gl|linktr\.ee|ow\.ly|(?:fb|paypal|t|wa)\.me|t\.co|"
    r"(?:telegram|w3|wikipedia)\.org|youtu\.be|zoom\.us)$"
)
_SHARED_PAGES = re.compile(
    r"(?:/\w\w(?:-\w\w)?)?(?:/(?:home|login|maps|privacy|terms|help|share|search)(?:\.\w+)?)?"
)
_TRACKING = re.compile(r"utm_\w+|\w*clid|ref|source|si|igshid|feature|mc_\w+", re.I)

_BRACKETED = re.compile(r" ?[\[({<] ?(?:(at|@)|dot|\.) ?[\])}>] ?", re.I)
_SPELT_EMAIL = re.compile(
    rf"(?<![\w.+-])((?:[\w.+-]{{1,64}} dot ){{0,3}}[\w.+-]{{1,64}})"
    r"(?: at | @ ?|@ |@(?=[\w-]{1,63} dot ))"
    rf"((?:[\w-]{{1,63}} dot ){{1,3}}(?:{_ENDINGS})|(?<!at )[\w-]{{1,63}} ?\. ?(?:{_ENDINGS})"
    r"|(?:gmail|yahoo|hotmail|outlook)\.com)\b",
    re.I,
)
_EMAIL = re.compile(r"(?<![\w.+/-])(\w[\w.+-]{0,63})@((?:[\w-]{1,63}\.){1,5}[^\W\d_]{2,24})")
# An export that drops its markup runs the next sentence on: jo@example.com.Next
_RUN_ON = re.compile(rf"(\.(?:{_ENDINGS}))\.?[A-Z][a-z]{{2,}}$")
_LINK = re.compile(
    r"(?:(?:h(?:tt|xx)ps?://(?:[^\s/@]{1,99}@)?|\b(?=www\.))((?:[\w-]{1,63}\.){1,6}\w{2,24})"
    # Without a scheme, a capital after the dot is more likely a sentence that lacks its space.
    rf"|(?<![\w@.-])((?:[a-z0-9][a-z0-9-]{{0,62}}\.){{1,4}}(?-i:{_ENDINGS}|{_ENDINGS.upper()}))(?![\w-]))"
    r"(?::\d{2,5})?(/[^\s<>\"?#()\[\]]*)?(?:\?([^\s<>\"#()\[\]]*))?",
    re.I,
)
_NOT_SITES = ("asp.net", "ado.net", "vb.net", "socket.io")
_PHONE = re.compile(
    r"(?<![\w$€£#/])(?<!\d[.,:-])(?<![$€£] )(\+ ?|\()?\d(?:[ ().\u2010-\u2015/-]{0,3}\d){6,30}"
    r"(?![.,:]?\d|%)"
)
_NOT_PHONE = re.compile(
    r"\d{4}([./-])\d\d?\1\d\d?(?!\S)|\d\d?([./-])\d\d?\2(?:19|20)\d\d\b"  # dates
    r"|(?:\d{1,3}\.){3}\d{1,3}$|\d+\.\d+$|\d{1,3}(?:[ .]\d00)+$"  # IP addresses, amounts
    r"|[\d. ]+00 ?[–-] ?[\d. ]+00$|(?:(?:19|20)\d\d\W*){2,}$"  # ranges, years
    r"|\d\d?\.\d\d ?[–-]|(?:\d\d?\.\d\d? )+\d\d?\.\d\d?$"  # hours, decimals
)
_NUMBER_OF_THING = re.compile(
    r"(?:isbn|ean|upc|sku|order|invoice|ref|reference|model|part|serial)\W{0,3}"
    r"(?:no|number)?\W{0,3}$",
    re.I,
)
_APPS = "telegram|instagram|skype|wechat|snapchat|kik|venmo|cash ?app"
_HANDLE = re.compile(
    rf"\b({_APPS})\b"
    r"(?: (?:me|us|id|at|on|is)){0,2}(?:[ :-]{0,3}[@$]| ?: ?(?=[\w.]*[\d_]))"
    r"([a-z_][\w.]{2,30}\w)(?![\w@/])",
    re.I,
)
_PROFILES = {"t.me": "telegram", "telegram.me": "telegram", "instagram.com": "instagram"}
_WALLET = re.compile(
    r"\b(?:0x[0-9a-fA-F]{40}|bc1[a-z0-9]{25,60}|[13][1-9A-HJ-NP-Za-km-z]{25,34})\b"
)
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3}\b)?")
_PLAIN_FORM = re.compile(rf"(?:email|site|link|wallet|account|{_APPS}) \S+|phone …\d+")
_DIGITS = re.compile(r"\d[^a-zA-Z]{5}")
_DOTTED = re.compile(r"\.\w\w")


def find_contacts(text: str) -> list[str]:
    """Such as `email jo@example.com`, `phone …079460958` and `link example.com/pay`."""
    text = _BRACKETED.sub(lambda found: "@" if found[1] else ".", unmask(text).text)
    lower = text.lower()
    contacts: list[str] = []

    def taken(found: list[str]) -> str:
        contacts.extend(found)
        return " ; " if found else ""

    # Most texts have none of these, and a plain search is far quicker than the patterns.
    if any(sign in lower for sign in (" dot ", " @", "@ ", "mail.com", "yahoo.", "outlook.")):
        text = _SPELT_EMAIL.sub(_unspelt, text)
    if "@" in text:
        text = _EMAIL.sub(lambda found: taken([_email(*found.groups())]), text)
    if _DOTTED.search(text):
        text = _LINK.sub(lambda found: taken(_links(found)), text)
    if any(sign in lower for sign in ("gram", "skype", "chat", "kik", "venmo", "cash")):
        contacts += (
            f"{app.replace(' ', '')} {name}" for app, name in _HANDLE.findall(text.lower())
        )
    if re.search(r"\d", text):
        text = _WALLET.sub(lambda found: taken([f"wallet {found[0].lower()}"]), text)
        text = _IBAN.sub(lambda found: taken(_account(found[0])) or found[0], text)
    if _DIGITS.search(text):
        for found in _PHONE.finditer(text):
            if not _NUMBER_OF_THING.search(text[max(0, found.start() - 24) : found.start()]):
                contacts += _phones(found[0])
    return list(dict.fromkeys(contact[:_LONGEST] for contact in contacts))[:_MOST_PER_TEXT]


def named_contacts(names: tuple[str, ...]) -> set[str]:
    """The contacts that a user means, written as in a text or as in the output."""
    contacts = set()
    for name in names:
        if _PLAIN_FORM.fullmatch(name):
            contacts.add(name)
        elif found := find_contacts(name) or find_contacts(f"https://{name}"):
            contacts.update(found)
        else:
            raise FraudlangError(
                f"{name!r} is no contact that events are tied by. Give an email address, a phone "
                "number, a link, or a contact as the output shows it."
            )
    return contacts


def _unspelt(found: re.Match[str]) -> str:
    return re.sub(" dot ", ".", f"{found[1]}@{found[2]}", flags=re.I).replace(" ", "")


def _email(user: str, domain: str) -> str:
    domain = _RUN_ON.sub(r"\1", domain)
    user, domain = user.lower().partition("+")[0], domain.lower()
    if domain in ("gmail.com", "googlemail.com"):
        user, domain = user.replace(".", ""), "gmail.com"
    return f"email {user}@{domain}"


def _links(found: re.Match[str]) -> list[str]:
    host = re.sub(r"^(?:www|m)\.(?=.*\.)", "", (found[1] or found[2]).lower())
    path = unquote(found[3] or "").rstrip(".,;:!'/")
    path = re.sub(r"/index\.\w+$|[\x00-\x20]", "", path).lower()
    pairs = parse_qsl((found[4] or "").rstrip(".,;:!'"), keep_blank_values=True)
    if host in ("wa.me", "api.whatsapp.com"):
        return _phones("+" + dict(pairs).get("phone", path))
    if host in _PROFILES and path.count("/") == 1:
        return [f"{_PROFILES[host]} {path[1:]}"]
    query = urlencode(sorted(pair for pair in pairs if not _TRACKING.fullmatch(pair[0])))
    page = [f"link {host}{path}" + (f"?{query}" if query else "")]
    if _BIG_SITES.search(host) or host in _NOT_SITES:
        return [] if not query and _SHARED_PAGES.fullmatch(path) else page
    return [f"site {host}", *(page if path or query else [])]


def _account(written: str) -> list[str]:
    plain = written.replace(" ", "")
    checks = int("".join(str(int(sign, 36)) for sign in plain[4:] + plain[:4])) % 97 == 1
    return [f"account {plain}"] if checks else []


def _phones(written: str) -> list[str]:
    if _NOT_PHONE.match(written):
        return []
    numbers, digits = [], ""
    start = written.replace("(", "").replace(" ", "")
    longest = next(most for prefix, most in _LONGEST_NUMBERS.items() if start.startswith(prefix))
    # A run of digits may hold two numbers, or a number and then "24 hours".
    for part in re.split(r"[ /]+", written.replace("(0)", "")):
        more = "".join(str(int(digit)) for digit in re.findall(r"\d", part))
        if len(digits) >= 10 and len(digits + more) > longest:
            numbers.append(digits)
            digits = ""
        digits += more
    return [
        f"phone …{number[-_PHONE_DIGITS:]}"
        for number in (*numbers, digits)
        if _PHONE_DIGITS <= len(number) <= 15 and len(set(number[-_PHONE_DIGITS:])) > 2
    ]
