"""From an HTML or plain description to the text that a reader sees."""

import html
import re
from html.entities import html5

from selectolax.lexbor import LexborHTMLParser, LexborNode

from fraudlang.io.reading.cells import replace_surrogates


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_BLOCKS = _names(
    "address article aside blockquote br caption center dd details dialog dir div dl dt fieldset "
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol "
    "option p pre section summary table tr ul"
)
_CELLS = _names("td th button textarea")
_UNSEEN = _names("head iframe noembed noframes script style template title xml")
# Elements that never pile up: they have no content, or the next of their kind ends them.
_FLAT = _names(
    "a area base br col dd dt embed hr img input li link meta option p param source td th tr "
    "track wbr"
)
_ELEMENTS = (_BLOCKS | _CELLS | _UNSEEN | _FLAT) | _names(
    "abbr acronym audio b bdi bdo big blink body canvas cite code colgroup del dfn em font html i "
    "ins kbd label map mark marquee nobr noscript object picture q s samp select small span strike "
    "strong sub sup svg tbody tfoot thead time tt u var video"
)
# Prose has placeholders such as <address>, so these alone do not make a text HTML.
_ALSO_WORDS = _UNSEEN | _names("address code label link option select source summary time")
_VALUELESS_ATTRIBUTES = _names(
    "allowfullscreen async border checked compact controls defer disabled hidden itemscope "
    "noshade nowrap open required reversed selected"
)
# lexbor's time grows with the square of the depth, so deeper elements are flattened.
_DEEPEST = 200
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
_MAY_HIDE = re.compile("hidden|display|visibility|&", re.IGNORECASE)
_HIDING_STYLE = re.compile(
    r"(?:^|;)\s*+(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE
)
_ESCAPED_DOCUMENT = re.compile(r"\s*&lt;(?:p|div|html|ul|h[1-6])(?:&gt;| \w+=)")
# The semicolon is required, or `?a=1&copy=2` would gain a copyright sign.
_ENTITY = re.compile(
    r"&(?:amp;)*(?:(#\d{1,8}(?:;|\b)|#[xX][0-9a-fA-F]{1,8};|\w{2,32};)|(nbsp|amp|quot|lt|gt)(?![\w=]))"
)
_BLANK_LINE = re.compile(r"\n[ \t\r]*+\n")
_NO_DESTINATION = ("#", "data:", "javascript:", "vbscript:")
_ADDRESS_PREFIX = re.compile(r"^(?:https?://|mailto:|tel:)?(?:www\.)?")

_ASCII_SPACING = bytes.maketrans(b"\t\r\v\f", b" \n\n\n")
_ASCII_CONTROLS = bytes([*range(9), *range(14, 32), 127])
_WIDE_SPACING = re.compile("[\x80-\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]")
_LINE_BREAKS = {"\x85": "\n", "\u2028": "\n", "\u2029": "\n\n"}
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_SPACES = re.compile("  +")
_BLANK_LINES = re.compile("\n\n\n+")


def clean(description: str) -> str:
    """The visible text, with a blank line between blocks and each link's target after it."""
    text = replace_surrogates(description)
    if "<" not in text and _ESCAPED_DOCUMENT.match(text):
        text = html.unescape(text)
    if "<" in text:
        text = _without_comments(text)
        if (markup := _as_markup(text)) is not None:
            return _tidy(_visible_text(markup))
    return _tidy(_decode_entities(text))


def _tidy(text: str) -> str:
    """Normalise spacing. Every event passes through here, so it avoids per-character Python."""
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    if "\x1b" in text:
        text = _COLOUR_CODE.sub("", text)
    text = text.encode().translate(_ASCII_SPACING, _ASCII_CONTROLS).decode()
    if not text.isascii():
        text = _WIDE_SPACING.sub(_plain_spacing, text)
    if "  " in text:
        text = _SPACES.sub(" ", text)
    if "\n" in text:
        text = _BLANK_LINES.sub("\n\n", "\n".join([line.strip(" ") for line in text.split("\n")]))
    return text.strip()


def _plain_spacing(found: re.Match[str]) -> str:
    return _LINE_BREAKS.get(found[0], " " if found[0].isspace() else "")


def _decode_entities(text: str) -> str:
    return _ENTITY.sub(_decode_entity, text) if "&" in text else text


def _decode_entity(found: re.Match[str]) -> str:
    name = found[1] or found[2]
    return html.unescape("&" + name) if name[0] == "#" else html5.get(name, "&" + name)


def _without_comments(text: str) -> str:
    """A comment that never ends is left as text."""
    kept, position = [], 0
    while (start := text.find("<!--", position)) >= 0 and (end := text.find("-->", start + 2)) >= 0:
        kept.append(text[position:start])
        position = end + 3
    return "".join(kept) + text[position:]


def _as_markup(text: str) -> str | None:
    """HTML in which all but the real tags is escaped, or None if the text is plain.

    A browser would swallow `<john@example.com>` and the middle of `a<b and c>d`.
    """
    found = list(_TAG.finditer(text))
    closed = {tag["name"].lower() for tag in found if tag["closing"]}
    tags = [tag for tag in found if _is_real(tag, closed)]
    if all(tag[0][1:-1].lower() in _ALSO_WORDS or _is_mistyped(tag) for tag in tags):
        return None
    # With only inline tags, as in a forum post, the line breaks are the writer's own.
    has_blocks = any((tag["name"] or "").lower() in _BLOCKS for tag in tags)
    parts = ["" if has_blocks else "<pre>", _as_paragraphs(text[: tags[0].start()])]
    position = tags[0].start()
    open_elements: list[str] = []
    for tag in tags:
        parts.append(html.escape(text[position : tag.start()], quote=False))
        position = tag.end()
        name = (tag["name"] or "").lower()
        if not name:
            continue
        if tag["closing"]:
            if open_elements[-1:] == [name]:  # Out of turn, it may close nothing.
                open_elements.pop()
        elif name not in _FLAT:
            if len(open_elements) >= _DEEPEST and name not in ("script", "style"):
                parts.append("<br>" if name in _BLOCKS else "")
                continue
            open_elements.append(name)
        attributes = tag["attributes"] if name == "a" or _MAY_HIDE.search(tag["attributes"]) else ""
        parts.append(f"<{tag['closing']}{_STAND_INS.get(name, name)}{attributes}>")
    return "".join(parts) + _as_paragraphs(text[position:])


def _as_paragraphs(text: str) -> str:
    """Text around the markup, such as a subject or a footer, keeps its blank lines."""
    return _BLANK_LINE.sub("<br>", html.escape(text, quote=False))


def _is_mistyped(tag: re.Match[str]) -> bool:
    """Such as `</font<p>` or `<size=2>`, which are tags only in the company of proper ones."""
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


def _visible_text(markup: str) -> str:
    parts: list[str] = []
    # An explicit stack, as the tree may be deeper than Python's. A step is a node with whether
    # its line breaks count, text to add on leaving an element, or a link's start and target.
    steps: list[tuple[LexborNode | None, bool] | tuple[int, str] | str]
    steps = [(LexborHTMLParser(markup).root, False)]
    while steps:
        match steps.pop():
            case str(ending):
                parts.append(ending)
            case (int(start), str(target)):
                parts.append(_link_note("".join(parts[start:]), target))
            case (LexborNode() as node, bool(keep_lines)):
                steps.append((node.next, keep_lines))
                if node.is_text_node:
                    text = _decode_entities(node.text_content or "")
                    parts.append(text if keep_lines else text.replace("\n", " "))
                elif node.is_element_node and not _is_unseen(node):
                    gap = "\n\n" if node.tag in _BLOCKS else " " if node.tag in _CELLS else ""
                    parts.append(gap)
                    steps.append(gap)
                    if node.tag == "a":
                        steps.append((len(parts), node.attributes.get("href") or ""))
                    steps.append((node.first_child, keep_lines or node.tag == "pre"))
    return "".join(parts)


def _is_unseen(element: LexborNode) -> bool:
    attributes = element.attributes
    return (
        element.tag in _UNSEEN
        or "hidden" in attributes
        or _HIDING_STYLE.search(attributes.get("style") or "") is not None
    )


def _link_note(anchor: str, href: str) -> str:
    """Where a link leads is evidence, above all when its text claims another place."""
    target = re.sub("[\t\r\n]", "", _decode_entities(href)).strip()
    if not target or target.lower().startswith(_NO_DESTINATION):
        return ""
    return "" if _bare_address(anchor) == _bare_address(target) else f" ({target})"


def _bare_address(address: str) -> str:
    return _ADDRESS_PREFIX.sub("", address.strip().lower()).rstrip("/")
