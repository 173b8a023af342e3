"""Match CSS selectors in bounded time.

lexbor matches each compound, such as `p.note`. The combinators between them are applied here, in
one pass each, since backtracking over `a b c d e` takes exponential time.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import tinycss2
from selectolax.lexbor import LexborHTMLParser, SelectolaxError
from tinycss2.ast import Node

from fraudlang.language.cleaning.markup import names

_STRUCTURAL = names(
    "root link any-link empty first-child last-child only-child first-of-type last-of-type "
    "only-of-type nth-child nth-last-child nth-of-type nth-last-of-type not is where"
)
_PASSING = names("hover active focus focus-within focus-visible visited target checked")
_PSEUDO_ELEMENTS = names("before after first-line first-letter")
_MOST_STEPS = 3_000_000


class TooMuchStyle(Exception):
    """The page's CSS would take too long to apply."""


@dataclass
class Selector:
    steps: list[tuple[str, str]] = field(default_factory=list)  # combinator and compound
    specificity: int = 0
    pseudo_element: str = ""
    is_exact: bool = True  # it matches the same elements in any browser
    is_passing: bool = False  # it holds only at times, as :hover does, or is not understood
    is_valid: bool = True


def selectors_of(prelude: list[Node]) -> Iterator[Selector]:
    start = 0
    for end, token in enumerate([*prelude, ","]):
        if token == ",":
            yield _selector(prelude[start:end])
            start = end + 1


def _selector(tokens: list[Node]) -> Selector:
    found, combinator, compound, colons = Selector(), " ", "", 0
    for token in tokens:
        if token.type == "whitespace" or token in (">", "+", "~"):
            if compound:
                found.steps.append((combinator, compound))
                combinator, compound = " ", ""
            if token.type != "whitespace":
                found.is_valid &= combinator == " " and bool(found.steps)
                combinator = token.value
        elif token == ":":
            colons += 1
        elif colons:
            compound = (compound or "*") + _pseudo(found, token, colons)
            colons = 0
        else:
            is_class = token.type == "[] block" or compound.endswith(".")
            weight = 1 << 20 if token.type == "hash" else 1 << 10 if is_class else 1
            found.specificity += 0 if token.type == "literal" else weight
            found.is_valid &= token.type != "hash" or token.is_identifier
            found.is_exact &= token.type != "[] block" and token != "|"
            compound += token.serialize()
    if compound:
        found.steps.append((combinator, compound))
    found.is_valid &= bool(found.steps) and not colons and (bool(compound) or combinator == " ")
    return found


def _pseudo(selector: Selector, token: Node, colons: int) -> str:
    """Note a pseudo-class or pseudo-element, and give what lexbor is to match for it."""
    name = getattr(token, "lower_name", None) or getattr(token, "lower_value", "")
    selector.is_exact = False
    if colons > 1 or name in _PSEUDO_ELEMENTS:
        selector.pseudo_element = name
        selector.is_valid &= name in _PSEUDO_ELEMENTS
        return ""
    written = token.serialize()
    selector.specificity += 0 if name == "where" else 1 << 20 if "#" in written else 1 << 10
    inner = tinycss2.serialize(getattr(token, "arguments", [])).strip().replace(", ", ",")
    is_simple = not {*inner} & {*("(:" if name.startswith("nth") else "(: \t\n>+~")}
    if name in _STRUCTURAL and is_simple and "of" not in inner.lower().split():
        return f":{written}"
    selector.is_passing = True
    selector.is_valid &= name in _PASSING
    return ""


class Matcher:
    """Finds the elements of one page, as their `mem_id`s."""

    def __init__(self, page: LexborHTMLParser) -> None:
        self._page, self._steps = page, 0
        self._compounds: dict[str, set[int] | None] = {}

    def match(self, selector: Selector) -> set[int] | None:
        """Find the elements that a selector matches, or None if it is not understood."""
        found: set[int] | None = None
        for combinator, compound in selector.steps:
            if (matching := self._compound(compound)) is None:
                return None
            self.spend(len(matching) + 1)
            found = (
                matching
                if found is None
                else matching and found and matching & self._after(found, combinator)
            )
        return found

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _MOST_STEPS:
            raise TooMuchStyle

    @cached_property
    def _family(self) -> list[tuple[int, int, int]]:
        """List each element in order, with its parent and the sibling before it."""
        family, last_children = [], {0: 0}
        for node in self._page.css("*"):
            parent = node.parent.mem_id if node.parent else 0
            family.append((node.mem_id, parent, last_children.get(parent, 0)))
            last_children[parent] = node.mem_id
        return family

    @cached_property
    def _size(self) -> int:
        return len(self._page.html or "")

    def _compound(self, compound: str) -> set[int] | None:
        if compound not in self._compounds:
            count = len(self._family)
            searched = (
                count
                + self._size // 50
                + (compound.count("nth-") + compound.count("-of-type")) * count**2 // 10
            )
            self.spend(searched * (1 + len(compound) // 20) // 4)
            try:
                self._compounds[compound] = {node.mem_id for node in self._page.css(compound)}
            except SelectolaxError:
                self._compounds[compound] = None
        return self._compounds[compound]

    def _after(self, elements: set[int], combinator: str) -> set[int]:
        self.spend(len(self._family))
        reached: set[int] = set()
        is_sideways, goes_on = combinator in "+~", combinator in " ~"
        for element, parent, sibling in self._family:
            before = sibling if is_sideways else parent
            if before in elements or (goes_on and before in reached):
                reached.add(element)
        return reached
