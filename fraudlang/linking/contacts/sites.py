"""Turn a link into its site, which is the registrable domain, and its page."""

import re
from contextlib import suppress
from functools import cache
from ipaddress import IPv6Address, ip_address, ip_network
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, unquote, urlencode

from fraudlang.linking.contacts.phones import find_phones

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

# Any public suffix makes a site. These make one with no other sign of a link.
ENDINGS = (
    "com|net|org|info|biz|edu|gov|io|co|me|ly|app|dev|xyz|top|site|online|shop|store|club|link|"
    "live|vip|example|gg|tv|cc|tk|uk|de|fr|nl|ru|cn|ng|za|au|ca|eu|ch|es|br|nz|gl|"
    "icu|cfd|sbs|cyou|mobi|buzz|website"
)
LINK = re.compile(
    r"(?:(?:h(?:tt|xx)ps?://(?:[^\s/@]{1,99}@)?|\b(?=www\.))"
    r"((?:[\w-]{1,63}\.){1,9}(?:xn--[a-z0-9-]{1,59}|\w{1,24}))"
    # Without a scheme, a capital after the dot is more likely a sentence that lacks its space.
    r"|(?<![\w@-])(?<![\w@-]\.)((?:[a-z0-9][a-z0-9-]{0,62}\.){1,6}(?-i:[a-z]{2,24}|[A-Z]{2,24}))"
    r"(?![\w@-]))"
    r"(?::\d{2,5})?(/[^\s<>\"?#()\[\]]*)?(?:\?([^\s<>\"#()\[\]]*))?",
    re.I,
)
_FAMILIAR = frozenset(ENDINGS.split("|"))
# Suffixes that more often start a sentence or end a file's name.
_WORDS_AND_FILES = re.compile(
    "a[dmst]|b[ey]|do|i[dmnst]|m[aesy]|n[ou]|p[am]|so|to|us|ye|je|la|si|st|et|il|se|mr|hr|ps|"
    "you|how|now|call|new|one|free|here|like|love|next|zip|mov|md|py|sh|rs|gb|kg|km|cm|mm|ml"
)
# An export that drops its markup runs the next sentence on: example.com.Next
_RUN_ON = re.compile(
    rf"(?<=\w)(\.(?:{ENDINGS}))(?:\.?[A-Z][a-z]{{2,}}|(?<=\.com)\.(?i:[a-z]{{4,}}))$"
)
_WORD_RUN_ON = re.compile(rf"((?!www\.\w+\.\w+$).+\.(?:{ENDINGS}))\.([a-z]+)$")
# Each subdomain of these has its own owner, though the Public Suffix List does not say so.
_MORE_SUFFIXES = (
    "example wordpress.com weebly.com substack.com tumblr.com squarespace.com godaddysites.com "
    "bigcartel.com 000webhostapp.com sharepoint.com zendesk.com onmicrosoft.com"
)
# Anyone can have a page on these, so only the page says something.
_BIG_SITES = re.compile(
    r"(?:amazon|bbc|craigslist|ebay|eventbrite|google|gumtree|hotmail|indeed|msn|paypal|yahoo)"
    r"\.(?:com|org|(?:com?\.)?\w\w)|(?:airbnb|aol|apple|booking|calendly|cnn|dropbox|etsy|"
    r"facebook|fb|github|glassdoor|gmail|imgur|instagram|linkedin|live|medium|meetup|microsoft|"
    r"nytimes|outlook|pinterest|reddit|reuters|skype|snapchat|spotify|ticketmaster|tiktok|tinyurl|"
    r"tripadvisor|twitter|venmo|vimeo|westernunion|whatsapp|x|yelp|youtube|"
    r"bing|cisco|cudasvc|duckduckgo|googleadservices|messenger|mimecast|mimecastprotect|"
    r"proofpoint|sophos|steamcommunity|trendmicro|urldefense|vk)\.com|"
    r"(?:adf|bit|buff|cutt|ow|rebrand|t)\.ly|cash\.app|discord\.(?:gg|com)|forms\.gle|goo\.gl|"
    r"linktr\.ee|(?:fb|m|paypal|t|telegram|wa)\.me|(?:a|g|t)\.co|(?:telegram|w3|wikipedia)\.org|"
    r"youtu\.be|(?:office365|urldefense|zoom)\.us|amzn\.(?:to|eu)|aka\.ms|href\.li|is\.gd|"
    r"lnkd\.in|rb\.gy|shorturl\.at|tiny\.cc|"
    r"(?:ado|asp|vb|slack-redir)\.net|socket\.io"  # names of software
)
_SHARED_PAGES = re.compile(
    r"(?:/\w\w(?:-\w\w)?)?(?:/(?:home|login|maps|privacy|terms|help|share|search|url)(?:\.\w+)?)?"
)
_TRACKING = re.compile(r"utm_\w+|\w*clid|ref|source|si|igshid|feature|mc_\w+", re.I)
_PROFILES = {"t.me": "telegram", "telegram.me": "telegram", "instagram.com": "instagram"}
_DOCUMENTATION_NETWORKS = tuple(
    map(ip_network, ("192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32"))
)


def link_contacts(found: re.Match[str]) -> list[str]:
    """Give the site and page of a match of `LINK`, or the number or handle that it opens."""
    host = without_run_on(found[1] or found[2]).lower()
    if (run_on := _WORD_RUN_ON.match(host)) and not _has_long_suffix(host):
        last = run_on[2]
        if _WORDS_AND_FILES.fullmatch(last) or not _suffixes().is_public(last):
            host = run_on[1]
    path = unquote(found[3] or "").rstrip(".,;:!'/")
    if not found[1] and not _is_meant_as_link(host, path, found[2].isupper()):
        return []
    host = re.sub(r"^(?:www|m)\.(?=.*\.)", "", host)
    if "xn--" in host:
        with suppress(UnicodeError):
            host = host.encode().decode("idna")
    path = re.sub(r"/index\.\w+$|[\x00-\x20]", "", path).lower()
    pairs = parse_qsl((found[4] or "").rstrip(".,;:!'"), keep_blank_values=True)
    if host in ("wa.me", "api.whatsapp.com"):
        return find_phones("+" + dict(pairs).get("phone", path).strip("/+ "))
    if host in _PROFILES and path.count("/") == 1:
        return [f"{_PROFILES[host]} {path[1:]}"]
    site = public_ip(host) if host[-1].isdigit() else _suffixes().privatesuffix(host)
    if site and site.startswith("blogspot."):  # a blog to each subdomain, in every country
        site = host if host != site else None
    elif not site and not _suffixes().is_public(host):
        return []
    query = urlencode(sorted(pair for pair in pairs if not _TRACKING.fullmatch(pair[0])))
    page = [f"link {host}{path}" + (f"?{query}" if query else "")]
    if not site or _BIG_SITES.fullmatch(site):
        return [] if not query and _SHARED_PAGES.fullmatch(path) else page
    return [f"site {site}", *(page if path or query else [])]


def without_run_on(host: str) -> str:
    """Cut the start of the next sentence off a host name."""
    return _RUN_ON.sub(r"\1", host)


def public_ip(written: str) -> str | None:
    """Give the plain form of an IP address, or None if it is none or is private."""
    try:
        address = ip_address(written)
    except ValueError:
        return None
    if isinstance(address, IPv6Address):
        address = address.ipv4_mapped or address
    public = address.is_global or any(address in network for network in _DOCUMENTATION_NETWORKS)
    return str(address) if public and not address.is_multicast else None


def _is_meant_as_link(host: str, path: str, capitals: bool) -> bool:
    """Tell `pay-now.icu` from `ok.so` and `file.zip`, where there is no scheme or `www`."""
    name, ending = host.split(".")[-2:]
    if _WORDS_AND_FILES.fullmatch(ending):
        likely = bool(path) and not name.isdigit() and not capitals
        likely |= ending in ("me", "us") and "-" in name  # these start no sentence
    elif ending in _FAMILIAR:
        likely = bool(path) or ending in ("com", "net", "org") or len(name) > 1
    else:
        likely = not capitals and not name.replace("-", "").isdigit()
        likely &= bool(path) or "-" in name or (len(ending) == 2 and len(name) > 3)
    return likely or _has_long_suffix(host)


def _has_long_suffix(host: str) -> bool:
    """Whether a host is under a suffix such as co.in or web.app, which no one types by accident."""
    return host.count(".") > 1 and "." in (_suffixes().publicsuffix(host) or "")


@cache
def _suffixes() -> PublicSuffixList:
    from publicsuffixlist import PSLFILE, PublicSuffixList

    rules = Path(PSLFILE).read_text(encoding="utf-8").splitlines() + _MORE_SUFFIXES.split()
    return PublicSuffixList(rules, accept_unknown=False, accept_encoded_idn=False)
