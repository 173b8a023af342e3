"""Replace a link that a mail filter or a big site has wrapped by the link inside."""

import re
from base64 import urlsafe_b64decode
from itertools import islice
from string import ascii_lowercase, ascii_uppercase, digits
from urllib.parse import unquote

_DEEPEST = 5
# Only known redirectors: any site could otherwise hide behind `?url=https://honest.example`.
_PARAMETERS = {
    r"safelinks\.protection\.(?:outlook\.com|office365\.us)/": "url",
    r"urldefense\.(?:proofpoint\.com|com|us)/v[12]/url": "u",
    r"google\.(?:com|(?:com?\.)?\w\w)/url": "q|url",
    r"googleadservices\.com/pagead/aclk": "adurl",
    r"youtube\.com/redirect": "q",
    r"lm?\.(?:facebook|instagram|messenger)\.com/|facebook\.com/l\.php": "u",
    r"linkedin\.com/(?:redir|safety)/|slack-redir\.net/|out\.reddit\.com/": "url",
    r"steamcommunity\.com/linkfilter|trendmicro\.com(?::443)?/wis/clicktime": "url|u",
    r"duckduckgo\.com/l/": "uddg",
    r"vk\.com/away": "to",
    r"linkprotect\.cudasvc\.com/url": "a",
    r"mimecast(?:protect)?\.com/s/": "domain",
    r"protection\.sophos\.com": "d",
}
_REST = r"[^\s<>\"]"
_WRAPPERS = (
    *(
        rf"(?:{start})[\w/.-]{{0,200}}\?(?:{_REST}{{0,2000}}?[&;])??(?:{names})=([^\s<>\"&]+)"
        for start, names in _PARAMETERS.items()
    ),
    rf"urldefense\.(?:com|us)/v3/__({_REST}{{1,4000}}__;[\w-]*)",
    rf"google\.(?:com|(?:com?\.)?\w\w)/amp/(?:s/)?({_REST}+)",
    rf"secure-web\.cisco\.com/[\w-]+/({_REST}+)",
    rf"href\.li/\?({_REST}+)",
)
_WRAPPED = re.compile(
    r"(?:h(?:tt|xx)ps?://|(?<![\w@./=-]))(?:[\w-]{1,63}\.){0,3}?"
    rf"(?:{'|'.join(_WRAPPERS)}){_REST}*",
    re.I,
)
_RUN_LENGTHS = ascii_uppercase + ascii_lowercase + digits + "-_"


def unwrap_links(word: str) -> str:
    """Turn `https://www.google.com/url?q=https://pay.example` into `https://pay.example`."""
    for _ in range(_DEEPEST):
        found = _WRAPPED.search(word) if "/" in word else None
        # Inside another site's link it is only that site's parameter.
        if not found or "://" in (word[: found.start()].split() or [""])[-1].rpartition(">")[2]:
            break
        word = f"{word[: found.start()]} {_target(found)} {word[found.end() :]}"
    return word


def _target(found: re.Match[str]) -> str:
    inside = found[found.lastindex or 0]
    wrapper = found.string[found.start() : found.start(found.lastindex or 0)].lower()
    if wrapper.endswith("/v3/__"):
        target = _proofpoint_v3(inside)
    elif "urldefense" in wrapper and "/v2/" in wrapper:
        target = unquote(inside.replace("-", "%").replace("_", "/"))
    else:
        target = unquote(inside)
    return "https://" + re.sub(r"^https?:/+", "", target.replace(" ", "%20"), flags=re.I)


def _proofpoint_v3(inside: str) -> str:
    """Put back the characters that `*` (one) and `**A` (two or more) stand for."""
    link, _, encoded = inside.rpartition("__;")
    try:
        removed = iter(urlsafe_b64decode(encoded + "==").decode())
    except ValueError:
        return link

    def restored(star: re.Match[str]) -> str:
        return "".join(islice(removed, _RUN_LENGTHS.index(star[1]) + 2 if star[1] else 1))

    return re.sub(r"\*(?:\*([A-Za-z0-9_-]))?", restored, link)
