"""Walk a page into pieces of text, each with how likely a reader is to see it."""

import re
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from fraudlang.language.cleaning.cascade import LONG_LABEL, Cascade, style
from fraudlang.language.cleaning.characters import END_OF_DIRECTION, RIGHT_TO_LEFT, decode_entities
from fraudlang.language.cleaning.declarations import Unread, attribute_colour
from fraudlang.language.cleaning.markup import BLOCKS, CELLS, RENAMED, Markup, names
from fraudlang.language.cleaning.visibility import Look, Seen, display_of, look_of

_NO_DESTINATION = ("#", "data:", "javascript:", "vbscript:")
_ADDRESS_PREFIX = re.compile(r"^(?:https?://|mailto:|tel:)?(?:www\.)?")
_NOT_PROSE = names("head iframe noembed noframes script style template title")
_NAMING = names("class id style")
_LABELS = {  # attributes that may be shown
    "img": ["alt"],
    "input": ["value", "placeholder", "alt"],
    "textarea": ["placeholder"],
    "option": ["label"],
    "optgroup": ["label"],
    "iframe": ["srcdoc"],
}
_TAG = re.compile("<[^<>]*+>")
_MOST_STYLES = 20_000  # distinct ones, on one screen
_LONGEST_ANCHOR = 50  # pieces


class Piece(NamedTuple):
    text: str
    seen: Seen = Seen.SURELY
    leaves_gap: bool = False  # unseen, it may still part two words
    is_prose: bool = False  # as against a break, or a link's target


@dataclass(frozen=True, slots=True, eq=False)
class _Element:
    """What the text and the children of an element take from it."""

    look: Look
    seen: Seen
    edge: Piece | None  # what stands before and after it
    keeps_lines: bool
    is_reversed: bool = False


class _Link(NamedTuple):
    node: LexborNode
    start: int
    href: str
    seen: Seen  # if it has no text
    is_odd: bool


def pieces_by_screen(markup: Markup) -> list[list[Piece]]:
    """List the pieces on each screen that shows the page differently, the desktop first."""
    page = LexborHTMLParser(markup.html)
    cascade = Cascade(page)
    return [_Walk(markup, page, cascade, screen).pieces for screen in cascade.screens()]


class _Walk:
    def __init__(self, markup: Markup, page: LexborHTMLParser, cascade: Cascade, screen: str):
        self._markup, self._cascade, self._screen = markup, cascade, screen
        self._is_exact = markup.is_whole and cascade.is_complete and cascade.is_closed
        # Equal elements are one object, so that most styles are worked out once.
        self._element, self._shared = cache(self._new_element), cache(_Element)
        self._styles = 0
        link = attribute_colour((page.body and page.body.attrs.get("link") or "#0000ee")[:128])
        look = Look() if isinstance(link, Unread) else Look(link_colour=link)
        root = _Element(look, Seen.SURELY, None, markup.keeps_lines)
        self.pieces = [Piece(_as_shown(markup.lead, root))]
        # An explicit stack, as the tree may be deeper than Python's.
        self._steps: list[tuple[LexborNode | None, _Element] | Piece | _Link] = [(page.root, root)]
        while self._steps:
            step = self._steps.pop()
            if isinstance(step, Piece):
                self.pieces.append(step)
            elif isinstance(step, _Link):
                self._end_link(step)
            elif node := step[0]:
                if following := node.next:
                    self._steps.append((following, step[1]))
                if node.is_text_node:
                    self._add_text(node, step[1])
                elif node.is_element_node:
                    self._enter(node, step[1])
        unplaced = sorted(cascade.strings.difference(cascade.generated.values()))
        self.pieces += [Piece(f"\n\n{text}", Seen.PERHAPS) for text in unplaced]

    def _add_text(self, node: LexborNode, parent: _Element) -> None:
        text, look = _as_shown(node.text_content or "", parent), parent.look
        if not text.isspace():
            self.pieces.append(Piece(text, parent.seen, look.leaves_gap(), True))
        elif parent.seen == Seen.SURELY:
            self.pieces.append(Piece(text))
        elif look.is_gone:
            self.pieces.append(Piece(text, parent.seen))
        else:  # Layouts set a size of 0 around boxes that stand side by side.
            is_kept = look.size != 0 or (node.prev and node.next)
            self.pieces.append(Piece(text, Seen.SURELY if is_kept else parent.seen))

    def _enter(self, node: LexborNode, parent: _Element) -> None:
        tag, attributes = (node.tag or "").removeprefix(RENAMED), node.attributes
        # What was not read may hide anything that it can name.
        is_unread = not self._cascade.is_complete and not _NAMING.isdisjoint(attributes)
        is_folded = tag == "details" and "open" not in attributes
        sources = self._cascade.sources(node, tag, attributes)
        element = self._element(tag, sources, parent, is_unread or is_folded)
        if tag == "body" and element.seen:  # The lead may be a subject, which no style reaches.
            self.pieces[0] = self.pieces[0]._replace(seen=Seen.PROBABLY)
        if tag in _LABELS and (tag == "iframe" or element.seen < Seen.NEVER):
            self.pieces.append(Piece(_label(tag, attributes), Seen.PERHAPS))
        if tag in _NOT_PROSE and element.look.is_gone:
            return
        if element.edge:
            self.pieces.append(element.edge)
            self._steps.append(element.edge)
        if element.is_reversed:
            self.pieces.append(Piece(RIGHT_TO_LEFT, element.seen))
            self._steps.append(Piece(END_OF_DIRECTION, element.seen))
        if quoted := self._cascade.quoted_attributes:
            shown = (value or "" for name, value in attributes.items() if name in quoted)
            self.pieces += [Piece(f" {text} ", Seen.PERHAPS) for text in shown]
        if tag == "a" and (href := attributes.get("href")):
            seen = max(element.look.of_pictures(), Seen(not node.first_child))
            after = (node.next and node.next.text_content or "")[:1]
            is_odd = after.isalnum() or " " in href.strip()  # It splits a word, or is prose.
            self._steps.append(_Link(node, len(self.pieces), href, self._capped(seen), is_odd))
        if generated := self._cascade.generated:
            seen = Seen.PERHAPS if element.look.is_gone else Seen.PROBABLY
            self.pieces.append(Piece(generated.get((node.mem_id, "before"), ""), seen))
            self._steps.append(Piece(generated.get((node.mem_id, "after"), ""), seen))
        if child := node.first_child:
            self._steps.append((child, element))

    def _new_element(self, tag: str, sources: tuple, parent: _Element, is_unsure: bool) -> _Element:
        self._styles += 1 + sum(len(rule.declarations) for rule in sources[1]) // 20
        if self._styles > _MOST_STYLES:
            return self._shared(Look(), Seen.PROBABLY, Piece(" "), parent.keeps_lines)
        computed = style(self._screen, *sources)
        look = look_of(tag, computed, parent.look, self._markup.has_quirks)
        if is_unsure:
            look = look._replace(box=max(look.box, Seen.PROBABLY))
        seen = self._capped(look.of_text())
        edge = _edge(tag, display_of(tag, computed), look, seen)
        is_reversed = look.is_from_right and bool(computed.values.get("unicode-bidi"))
        return self._shared(look, seen, edge, parent.keeps_lines or tag == "pre", is_reversed)

    def _capped(self, seen: Seen) -> Seen:
        return seen if self._is_exact else min(seen, Seen.PERHAPS)

    def _end_link(self, link: _Link) -> None:
        inside = self.pieces[link.start : link.start + _LONGEST_ANCHOR]
        seen = min((piece.seen for piece in inside if piece.is_prose), default=link.seen)
        if seen > link.seen and link.node.css_first("img"):
            seen = link.seen
        anchor = "".join(
            piece.text[:2000] for piece in inside if piece.seen <= max(seen, Seen.PROBABLY)
        )
        self.pieces.append(Piece(_link_note(anchor, link.href), max(seen, Seen(link.is_odd))))


def _as_shown(text: str, parent: _Element) -> str:
    text = decode_entities(text)
    return text if parent.keeps_lines else text.replace("\n", " ")


def _label(tag: str, attributes: dict[str, str | None]) -> str:
    """Give the prose that an attribute shows: a field's value, or a picture's stand-in."""
    label = " ".join(filter(None, map(attributes.get, _LABELS[tag])))
    is_replaced = tag == "img" and ":" in (attributes.get("src") or "")
    if is_replaced or attributes.get("type") == "hidden" or label.count(" ") < LONG_LABEL:
        return ""
    return f" {_TAG.sub(' ', label)} "


def _edge(tag: str, display: str, look: Look, seen: Seen) -> Piece | None:
    """Choose the break between an element and its neighbours."""
    usual = "\n\n" if tag in BLOCKS else " " if tag in CELLS else ""
    if tag in ("html", "body"):
        return None
    if look.is_gone:
        return Piece(usual, seen) if usual else None
    if display in ("inline", "contents") and tag != "br":
        return Piece("", Seen.NEVER, True) if usual else None
    if display == "out" or display.startswith("inline-"):
        return Piece(usual, seen if seen > Seen.PROBABLY else Seen.SURELY) if usual else None
    return Piece(usual or (" " if display == "table-cell" else "\n\n"))


def _link_note(anchor: str, href: str) -> str:
    """Write a link's target in brackets, unless its text says the same. The target is evidence."""
    target = re.sub("[\t\r\n]", "", decode_entities(href)).strip()
    if not target or target.lower().startswith(_NO_DESTINATION):
        return ""
    return "" if _bare_address(anchor) == _bare_address(target[:2000]) else f" ({target})"


def _bare_address(address: str) -> str:
    return _ADDRESS_PREFIX.sub("", address.strip().lower()).rstrip("/")
