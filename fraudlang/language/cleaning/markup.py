"""Tell tags from prose, and rewrite HTML so that it parses in bounded time."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple


def names(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


BLOCKS = names(
    "address article aside blockquote br caption center dd details dialog dir div dl dt fieldset "
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol "
    "option p pre section summary table tr ul"
)
CELLS = names("td th button textarea")
_UNSEEN = names("head iframe noembed noframes script style template title xml")
# Elements that never pile up: they have no content, or the next of their kind ends them.
_FLAT = names(
    "a area base br col dd dt embed hr img input li link meta option p param source td th tr "
    "track wbr"
)
_ELEMENTS = (BLOCKS | CELLS | _UNSEEN | _FLAT) | names(
    "abbr acronym audio b bdi bdo big blink body canvas cite code colgroup del dfn em font html i "
    "ins kbd label map mark marquee nobr noscript object picture q s samp select small span strike "
    "strong sub sup svg tbody tfoot thead time tt u var video"
)
# Prose has placeholders such as <address>, so these alone do not make a text HTML.
_ALSO_WORDS = _UNSEEN | names("address code label link option select source summary time")
_VALUELESS_ATTRIBUTES = names(
    "allowfullscreen async border checked compact controls defer disabled hidden itemscope "
    "noshade nowrap open required reversed selected"
)
# The parser copies each unclosed one of these into every later block, so further ones are renamed.
_FORMATTING = names("b big code em font i nobr s small strike strong tt u")
_MOST_UNCLOSED = 20
RENAMED = "renamed-"
# lexbor's time grows with the square of the depth, so a large page's deeper elements are flattened.
_DEEPEST = 200
_MANY_TAGS = 4000
# These read the same as their stand-ins, but would let flat elements pile up after all.
_STAND_INS = {"dd": "li", "dt": "li", "svg": "span", "math": "span"}

_TAG = re.compile(
    r"""<(?P<closing>/?)(?P<name>[a-z][a-z0-9]*+(?>[:-][a-z0-9]++)*+)
        (?P<attributes>(?:(?:\s|(?==))(?>=\s*+"[^"]*+"|=\s*+'[^']*+'|[^<>=]++|=){0,200}+|/)?)
        (?:>|(?=</?[a-z]))
      | <(?:!doctype|\?xml|!\[(?:end)?if)[^<>]*+>""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_ASSIGNMENT = re.compile(r"""^\s*[\w:-]+\s*=|=["']""")
_ONLY_ASSIGNMENTS = re.compile(r"""(?>\s*+[\w:-]*+=(?:"[^"]*+"|'[^']*+'|\S++))*+\s*+""")
# What a browser takes for a comment or a tag. One that never ends takes the rest of the text.
_BROWSER_TOKEN = re.compile(
    r"""<!--(?:-?>|.*?--!?>|(?P<endless>.*))
      | <(?P<closing>/?)(?P<name>[a-z][^\s/>]*+)
        (?P<attributes>(?:[\s/]++|[^\s/>][^\s/>=]*+
          (?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))?+)*+)>?
      | <[!?/][^>]*+>?""",
    re.IGNORECASE | re.VERBOSE | re.ASCII | re.DOTALL,
)
_END_OF_RAW_TEXT = {
    name: re.compile(rf"</{name}[\s/>]|\Z", re.IGNORECASE | re.ASCII)
    for name in names("iframe noembed noframes script style textarea title xmp")
}
_ADDRESS = re.compile(r"<[\w.+-]++(?:@|://)[^\s<>]{1,200}+>(?!\w)")
_DOCTYPE = re.compile(
    r"\s*+(?:<\?xml[^>]*+>\s*+)?<!doctype html(?:\s*+>|[^>]*?\.dtd)", re.IGNORECASE
)
_BLANK_LINE = re.compile(r"\n[ \t\r]*+\n")


class Markup(NamedTuple):
    html: str  # in which all but the tags is escaped
    lead: str  # the text before the first tag, such as a subject
    keeps_lines: bool
    has_quirks: bool  # a browser lays it out in quirks mode
    is_whole: bool  # no element was flattened or renamed


def as_markups(text: str) -> list[Markup]:
    """Read HTML as its writer meant it, and as a browser takes it if that differs.

    A browser swallows the middle of `a<b and c>d`. Plain text gives an empty list.
    """
    found = list(_TAG.finditer(text))
    closed = {tag["name"].lower() for tag in found if tag["closing"]}
    tags = [tag for tag in found if _is_real(tag, closed)]
    if all(tag[0][1:-1].lower() in _ALSO_WORDS or _is_mistyped(tag) for tag in tags):
        return []
    literal = [tag for tag in _browser_tokens(text) if not _ADDRESS.match(text, tag.start())]
    if not literal or [tag.span() for tag in literal] == list(_spans_outside_raw_text(tags)):
        return [_rewritten(text, tags)]
    return [_rewritten(text, tags), _rewritten(text, literal)]


def without_comments(text: str) -> str:
    """Remove HTML comments. One that never ends is left as text."""
    if "<!--" not in text:
        return text
    kept, position = [], 0
    for token in _browser_tokens(text):
        if token.lastgroup is None and token[0].startswith("<!--"):
            kept.append(text[position : token.start()])
            position = token.end()
    return "".join(kept) + text[position:]


def _browser_tokens(text: str) -> Iterator[re.Match[str]]:
    position = 0
    while token := _BROWSER_TOKEN.search(text, position):
        yield token
        position = token.end()
        end = None if token["closing"] else _END_OF_RAW_TEXT.get((token["name"] or "").lower())
        if end and (found := end.search(text, position)):
            position = found.start()


def _spans_outside_raw_text(tags: list[re.Match[str]]) -> Iterator[tuple[int, int]]:
    inside = None
    for tag in tags:
        name = (tag["name"] or "").lower()
        if inside is None or (name == inside and tag["closing"]):
            yield tag.span()
            inside = name if name in _END_OF_RAW_TEXT and not tag["closing"] else None


def _rewritten(text: str, tags: list[re.Match[str]]) -> Markup:
    has_quirks, is_large, is_whole = not _DOCTYPE.match(text), len(tags) > _MANY_TAGS, True
    # With only inline tags, as in a forum post, the line breaks are the writer's own.
    has_blocks = any((tag["name"] or "").lower() in BLOCKS for tag in tags)
    lead = _as_paragraphs(text[: tags[0].start()])
    parts = ["" if has_quirks else "<!doctype html>", "<body>" if lead.strip() else ""]
    position = tags[0].start()
    open_elements: list[str] = []
    unclosed: Counter[str] = Counter()
    for tag in tags:
        if between := text[position : tag.start()]:
            parts.append(html.escape(between, quote=False))
        position = tag.end()
        if not (name := (tag["name"] or "").lower()):
            continue
        if tag["closing"]:
            if open_elements[-1:] == [name]:  # Out of turn, it may close nothing.
                open_elements.pop()
            if unclosed[f"{RENAMED}{name}"]:
                name = f"{RENAMED}{name}"
            if unclosed[name]:
                unclosed[name] -= 1
        elif name not in _FLAT:
            is_deep = len(open_elements) >= _DEEPEST and name not in ("script", "style")
            if is_deep and is_large:
                parts.append("<br>" if name in BLOCKS else "")
                is_whole = False
                continue
            open_elements.append(name)
            if name in _FORMATTING:
                if is_deep or unclosed.total() >= _MOST_UNCLOSED:
                    name, is_whole = f"{RENAMED}{name}", False
                unclosed[name] += 1
        if name == "template" and "shadowroot" in tag["attributes"].lower():
            name = "object"  # A browser shows its content, which lexbor sets aside.
        if is_large and name in _STAND_INS:
            name, is_whole = _STAND_INS[name], False
        parts.append(f"<{tag['closing']}{name}{tag['attributes']}>")
    parts.append(html.escape(_as_paragraphs(text[position:]), quote=False))
    return Markup("".join(parts), lead, not has_blocks, has_quirks, is_whole)


def _as_paragraphs(text: str) -> str:
    """Keep the blank lines of text around the markup, such as a subject or a footer."""
    return _BLANK_LINE.sub("\N{PARAGRAPH SEPARATOR}", text)


def _is_mistyped(tag: re.Match[str]) -> bool:
    """Whether a tag is like `</font<p>` or `<size=2>`, which count only beside proper ones."""
    return not tag[0].endswith(">") or (tag["attributes"] or "").startswith("=")


def _is_real(tag: re.Match[str], closed: set[str]) -> bool:
    if tag["name"] is None:
        return True  # A declaration, such as the doctype.
    name, attributes = tag["name"].lower(), tag["attributes"].rstrip("/")
    if name in _UNSEEN and name not in closed and name not in ("head", "script", "style"):
        return bool(attributes)  # Taken for a tag, "the <title>" would hide all that follows.
    known = name in _ELEMENTS or name in closed or name.startswith(("o:", "v:", "w:"))
    if _is_mistyped(tag):
        is_marked = tag["closing"] or attributes.strip()
        is_named = known or (len(name) > 1 and tag[0].endswith(">"))
        return bool(is_marked and is_named and _ONLY_ASSIGNMENTS.fullmatch(attributes))
    if _ASSIGNMENT.search(attributes):
        return known or '="' in attributes
    if known and len(name) > 1 and ("=" in attributes or '"' in attributes):
        return True  # <td nowrap height=20>
    return known and set(attributes.lower().split()) <= _VALUELESS_ATTRIBUTES
