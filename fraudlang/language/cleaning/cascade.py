"""Work out which declarations hold for each element of a page, on each screen."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

import tinycss2
from selectolax.lexbor import LexborHTMLParser, LexborNode
from tinycss2.ast import Node

from fraudlang.io.reading.cells import replace_surrogates
from fraudlang.language.cleaning.declarations import Declaration, Unread, declarations
from fraudlang.language.cleaning.defaults import defaults_of
from fraudlang.language.cleaning.media import ANY, DESKTOP, PHONE, SCREENS, screens_of
from fraudlang.language.cleaning.selectors import Matcher, TooMuchStyle, selectors_of

_MOST_CHARACTERS = 300_000  # of distinct CSS in one page
_DEEPEST_RULE = 8
LONG_LABEL = 7  # spaces. Shorter ones name a logo, a button or a font.
_QUOTED_ATTRIBUTE = re.compile(r"attr\(\s*(?!href\b)([\w-]+)")  # A link's target is read anyway.
_EMBEDDED_FILE = re.compile(r";base64,[\w+/=]++")
_WITHOUT_RULES = ("font-face", "page", "charset", "counter-style", "property")
_UNREADABLE = (TooMuchStyle, RecursionError, ValueError, OverflowError)

Declarations = tuple[Declaration, ...]


@dataclass(frozen=True, eq=False)
class Rule:
    rank: tuple[bool, int, int]  # outside any layer, specificity, order
    declarations: Declarations
    screens: frozenset[str]
    is_sure: bool


class Style(NamedTuple):
    values: dict[str, Any]
    unsure: set[str]  # properties that may have another value for some reader


class _Context(NamedTuple):
    screens: frozenset[str] = SCREENS
    is_sure: bool = True
    is_layered: bool = False
    parent: str = ""  # the selector of the rule around a nested one
    depth: int = 0

    def only_on(self, screens: frozenset[str] | None) -> _Context:
        if screens is None:
            return self
        return self._replace(screens=self.screens & screens, is_sure=False)


class Cascade:
    def __init__(self, page: LexborHTMLParser) -> None:
        self.is_complete = True  # all the CSS in the page was read
        self.is_closed = not page.css_first("script, link[rel~=stylesheet i]")
        self.generated: dict[tuple[int, str], str] = {}  # by element, and "before" or "after"
        # Variables, list markers and `attr()` can show these too, somewhere on the page.
        self.strings: set[str] = set()
        self.quoted_attributes: set[str] = set()
        self._matcher, self._characters = Matcher(page), 0
        self._rules: defaultdict[int, list[Rule]] = defaultdict(list)
        self._all_rules: list[Rule] = []
        self._inline: dict[str, Declarations] = {"": ()}
        for node in page.css("[style]"):  # first, so that no sheet can crowd them out
            self._read_inline(node.attrs.get("style") or "")
        for node in page.css("style"):
            try:
                self._read_sheet(node)
            except _UNREADABLE:
                self.is_complete = False

    def screens(self) -> list[str]:
        """List the screens on which different rules apply, the desktop first."""
        distinct: dict[tuple[bool, ...], str] = {}
        for screen in (DESKTOP, PHONE, ANY):
            distinct.setdefault(tuple(screen in rule.screens for rule in self._all_rules), screen)
        return list(distinct.values())

    def sources(self, node: LexborNode, tag: str, attributes: Mapping[str, str | None]) -> tuple:
        """Gather all that an element's style depends on, as arguments for `style`."""
        style = attributes.get("style") or ""
        rules = tuple(self._rules.get(node.mem_id, ())) if self._rules else ()
        return defaults_of(tag, attributes), rules, self._inline.get(style, ())

    def _read_inline(self, style: str) -> None:
        if style not in self._inline:
            try:
                nodes = tinycss2.parse_blocks_contents(self._tokens(style))
                self._inline[style] = tuple(declarations(nodes))
            except _UNREADABLE:
                self._inline[style], self.is_complete = (), False

    def _tokens(self, css: str) -> list[Node]:
        css = _EMBEDDED_FILE.sub("", css)
        if self._characters + len(css) > _MOST_CHARACTERS:
            raise TooMuchStyle
        self._characters += len(css)
        tokens = tinycss2.parse_component_value_list(css, skip_comments=True)
        self.strings.update(_prose(tokens))
        self.quoted_attributes.update(_QUOTED_ATTRIBUTE.findall(css.lower()))
        return tokens

    def _read_sheet(self, node: LexborNode) -> None:
        context = _Context().only_on(screens_of(node.attrs.get("media") or ""))
        if (node.attrs.get("type") or "text/css").lower() != "text/css":
            context = context.only_on(frozenset([ANY]))
        elif "title" in node.attrs:  # only the first title's sheets apply
            context = context.only_on(SCREENS)
        tokens = self._tokens(html.unescape(node.text()))
        self._read_rules(tinycss2.parse_stylesheet(tokens), context)

    def _read_rules(self, nodes: list[Node], context: _Context) -> None:
        if context.depth > _DEEPEST_RULE:
            raise TooMuchStyle
        context = context._replace(depth=context.depth + 1)
        for node in nodes if context.screens else ():
            if node.type == "qualified-rule":
                prelude = node.prelude
                if context.parent:
                    nested = tinycss2.serialize(prelude)
                    self._matcher.spend(len(context.parent) * nested.count("&"))
                    nested = nested if "&" in nested else f"& {nested}"
                    prelude = self._tokens(nested.replace("&", context.parent))
                self._read_block(prelude, node.content, context)
            elif node.type == "at-rule":
                self._read_at_rule(node, context)

    def _read_at_rule(self, node: Node, context: _Context) -> None:
        name, condition = node.lower_at_keyword, tinycss2.serialize(node.prelude).strip().lower()
        self.is_closed &= name not in ("import", "namespace", "scope")
        if node.content is None or name in _WITHOUT_RULES or name.endswith("keyframes"):
            return
        if name == "media":
            context = context.only_on(screens_of(condition))
        elif name == "layer" or (name == "supports" and not condition.startswith("not")):
            is_layered = context.is_layered or name == "layer"
            context = context._replace(is_sure=False, is_layered=is_layered)
        else:
            context = context.only_on(frozenset([ANY]))
        if context.parent:
            self._read_block(self._tokens(context.parent), node.content, context)
        else:
            self._read_rules(tinycss2.parse_rule_list(node.content), context)

    def _read_block(self, prelude: list[Node], content: list[Node], context: _Context) -> None:
        nodes = tinycss2.parse_blocks_contents(content)
        if context.screens and (declared := tuple(declarations(nodes))):
            self._add(prelude, declared, context)
        if nested := [node for node in nodes if node.type in ("qualified-rule", "at-rule")]:
            parent = tinycss2.serialize(prelude).strip()
            self._read_rules(nested, context._replace(is_sure=False, parent=parent or "*"))

    def _add(self, prelude: list[Node], declared: Declarations, context: _Context) -> None:
        matched = [(one, self._matcher.match(one)) for one in selectors_of(prelude)]
        if any(not one.is_valid or elements is None for one, elements in matched):
            context = context.only_on(frozenset([ANY]))  # one bad selector voids the whole rule
        for selector, elements in matched:
            if elements is None:
                self.is_closed = False
                continue
            self._matcher.spend(len(elements) * (len(declared) + 4))
            if selector.pseudo_element in ("before", "after"):
                for text in _contents(declared):
                    self._matcher.spend(len(elements) * len(text))
                    self.generated |= {
                        (element, selector.pseudo_element): text for element in elements
                    }
            elif elements and selector.pseudo_element in ("", "first-line", "first-letter"):
                is_passing = selector.is_passing or selector.pseudo_element
                rule = Rule(
                    (not context.is_layered, selector.specificity, len(self._all_rules)),
                    declared,
                    context.screens & {ANY} if is_passing else context.screens,
                    context.is_sure and selector.is_exact,
                )
                self._all_rules.append(rule)
                for element in elements:
                    self._rules[element].append(rule)


def _prose(tokens: list[Node]) -> Iterator[str]:
    """Yield the long strings anywhere in a style, apart from a picture's address."""
    for token in tokens:
        if token.type == "string" and token.value.count(" ") >= LONG_LABEL:
            yield replace_surrogates(token.value)
        elif token.type == "{} block":
            yield from _prose(token.content)
        elif token.type == "function" and token.lower_name != "url":
            yield from _prose(token.arguments)


def _contents(declared: Declarations) -> Iterator[str]:
    """Yield the words of `content`. Bullets and icons are not text."""
    for name, value, _ in declared:
        if name == "content" and isinstance(value, str) and any(map(str.isalnum, value)):
            yield value


def style(
    screen: str, defaults: Declarations, rules: tuple[Rule, ...], inline: Declarations
) -> Style:
    """Work out the winning value of each property."""
    found = Style({}, set())
    blocks = [
        (defaults, True, True),
        *(
            (rule.declarations, screen in rule.screens, rule.is_sure)
            for rule in sorted(rules, key=attrgetter("rank"))
        ),
        (inline, True, True),
    ]
    for importance in (False, True):
        for declared, applies, is_sure in blocks:
            for name, value, important in declared:
                if important != importance:
                    continue
                if is_used := applies and value is not Unread.INVALID:
                    found.values[name] = value
                (found.unsure.discard if is_used and is_sure else found.unsure.add)(name)
    return found
