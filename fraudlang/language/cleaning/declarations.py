"""Read the CSS declarations that can hide or show text."""

import re
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from functools import lru_cache
from typing import Any, NamedTuple

import tinycss2
from tinycss2.ast import Node
from tinycss2.color4 import Color, parse_color

from fraudlang.io.reading.cells import replace_surrogates
from fraudlang.language.cleaning.markup import names

Colour = tuple[float, ...]  # red, green, blue and alpha, each from 0 to 1
BLACK, WHITE, CLEAR = (0.0, 0.0, 0.0, 1.0), (1.0, 1.0, 1.0, 1.0), (0.0, 0.0, 0.0, 0.0)


class Unread(Enum):
    INVALID = 1  # a browser most likely ignores it
    COMPUTED = 2  # such as var() or calc(): it applies, but may be anything


class Length(NamedTuple):
    size: float
    unit: str = "px"  # or "em", "rem" or "%"


class Declaration(NamedTuple):
    name: str
    value: Any  # None undoes earlier declarations
    important: bool = False


_PIXELS = {"px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78, "q": 0.945}
_PIXELS |= {"vw": 12.8, "vh": 8, "vmin": 8, "vmax": 12.8}
_EMS = {"em": 1, "ex": 0.5, "ch": 0.5}
_FONT_SIZES = dict.fromkeys(
    names("xx-small x-small small medium large x-large xx-large xxx-large"), Length(16)
) | {"smaller": Length(0.83, "em"), "larger": Length(1.2, "em")}
_DISPLAYS = """none inline block inline-block flex inline-flex grid inline-grid table inline-table
    table-row table-cell table-row-group table-header-group table-footer-group table-caption
    table-column table-column-group list-item flow-root contents -webkit-box"""
_INITIAL = {"visibility": "visible", "font-size": Length(16), "color": BLACK}
_COLOUR_FUNCTIONS = names("rgb rgba hsl hsla hwb")
_ZERO = r"(?:0*\.0\d*|0+)(?![\d.])"
_VANISHING = re.compile(
    rf"(?:scale[xy]?|opacity|circle)\(\s*{_ZERO}|inset\(\s*(?:[5-9]\d|100)%|^{_ZERO}|^hidden$"
    r"|rect\((?:\s*[01](?:px)?\b,?){4}|translate[xy]?\(\s*-\d{4}"
)


def declarations(nodes: Iterable[Node]) -> Iterator[Declaration]:
    """Yield a block's declarations that can hide or show text, with shorthands spelt out."""
    for node in nodes:
        if node.type != "declaration":
            continue
        name = node.lower_name
        parts = _READERS if name == "all" else _SHORTHANDS.get(name, {name: _READERS.get(name)})
        tokens = [token for token in node.value if token.type not in ("whitespace", "comment")]
        for part, reader in parts.items():
            if reader and tokens and (name != "all" or len(tokens) == 1):
                value = _value(part, _invalid if name == "all" else reader, tokens)
                yield Declaration(part, value, node.important)


def length(tokens: list[Node]) -> Length | Unread | None:
    token = tokens[0]
    if len(tokens) > 1 or token.type not in ("number", "percentage", "dimension"):
        return None if _word(tokens) in ("auto", "none", "normal") else Unread.INVALID
    size = max(-1e6, min(token.value, 1e6))
    unit = {"number": "px", "percentage": "%"}.get(token.type) or token.lower_unit
    if unit in _PIXELS:
        return Length(size * _PIXELS[unit])
    if unit in _EMS:
        return Length(size * _EMS[unit], "em")
    return Length(size, unit) if unit in ("%", "rem") else Unread.COMPUTED


@lru_cache(256)
def attribute_colour(value: str) -> Colour | Unread:
    """Read the colour of `bgcolor` and the like, which browsers make of any text."""
    value = value.strip().lower()
    if re.fullmatch("[a-z]+|#[0-9a-f]{3}", value) and isinstance(c := parse_color(value), Color):
        return tuple(c) if c.alpha else Unread.INVALID
    digits = re.sub("[^0-9a-f]", "0", value.removeprefix("#"))
    width = -(-len(digits) // 3)
    parts = [digits.ljust(3 * width, "0")[n * width :][:width][-8:] for n in range(3)]
    while len(parts[0]) > 2 and all(part[0] == "0" for part in parts):
        parts = [part[1:] for part in parts]
    return (*(int(part[:2], 16) / 255 for part in parts), 1.0) if digits else Unread.INVALID


def _value(name: str, reader: Callable[[list[Node]], Any], tokens: list[Node]) -> Any:
    if (word := _word(tokens)) in ("inherit", "unset", "initial"):
        return _INITIAL.get(name) if word == "initial" else None
    if word.startswith("revert"):
        return Unread.COMPUTED
    functions = {token.lower_name for token in tokens if token.type == "function"}
    if reader not in (_effect, _is_set) and functions - _COLOUR_FUNCTIONS - {"url"}:
        return Unread.COMPUTED
    return reader(tokens)


def _word(tokens: list[Node]) -> str:
    return tokens[0].lower_value if len(tokens) == 1 and tokens[0].type == "ident" else ""


def _invalid(tokens: list[Node]) -> Unread:
    return Unread.INVALID


def _one_of(listed: str) -> Callable[[list[Node]], str | Unread]:
    words = names(listed)
    return lambda tokens: word if (word := _word(tokens)) in words else Unread.INVALID


def _opacity(tokens: list[Node]) -> float | Unread:
    if len(tokens) > 1 or tokens[0].type not in ("number", "percentage"):
        return Unread.INVALID
    return max(0, min(tokens[0].value, 100) / (1 if tokens[0].type == "number" else 100))


def _font_size(tokens: list[Node]) -> Length | Unread:
    size = _FONT_SIZES.get(_word(tokens)) or length(tokens) or Unread.INVALID
    return Unread.INVALID if isinstance(size, Length) and size.size < 0 else size


def _size_in_font(tokens: list[Node]) -> Length | Unread:
    """Find the size in `bold 12px/1.5 serif`. It needs a family; a bare number is a weight."""
    for place, token in enumerate(tokens[:5]):
        if isinstance(size := _font_size([token]), Length):
            if token.type == "number" and token.value:
                continue
            family = tokens[place + (3 if tokens[place + 1 : place + 2] == ["/"] else 1) :]
            is_named = all(part.type in ("ident", "string") or part == "," for part in family)
            return size if family and is_named and family[-1] != "," else Unread.INVALID
    return Unread.INVALID


def _colour(tokens: list[Node]) -> Colour | str | Unread:
    if len(tokens) > 1 or not (found := parse_color(tokens[0])):
        return Unread.COMPUTED if tokens[0].type == "function" else Unread.INVALID
    if isinstance(found, str):
        return found  # currentcolor
    return tuple(max(0, min(part, 1)) for part in found.to("srgb"))


def _colour_in_background(tokens: list[Node]) -> Colour | str | Unread:
    found = [colour for token in tokens[:20] if not isinstance(colour := _colour([token]), Unread)]
    return found[-1] if found else CLEAR


def _has_image(tokens: list[Node]) -> bool:
    return any("url" in (token.type, getattr(token, "lower_name", "")) for token in tokens)


def _is_set(tokens: list[Node]) -> bool:
    return _word(tokens) not in ("none", "normal")


def _effect(tokens: list[Node]) -> bool | None:
    """Whether a transform, clip or filter plainly leaves nothing. None is no effect at all."""
    if _word(tokens) in ("none", "auto", "normal", "visible"):
        return None
    written = tinycss2.serialize(tokens).lower()
    return None if written in ("1", "100%") else bool(_VANISHING.search(written[:200]))


def _strings(tokens: list[Node]) -> str:
    return replace_surrogates("".join(token.value for token in tokens if token.type == "string"))


EFFECTS = names(
    "clip clip-path content-visibility filter mask mask-image rotate scale transform translate zoom"
)
# These can draw letters that have no colour of their own.
PAINTS = names(
    "text-shadow -webkit-text-stroke -webkit-text-stroke-width -webkit-text-stroke-color "
    "background-clip -webkit-background-clip mix-blend-mode"
)
_LENGTHS = """width height max-width max-height min-width min-height line-height left right top
    bottom margin-left margin-top text-indent"""
_overflow = _one_of("visible hidden clip auto scroll")
_READERS: dict[str, Callable[[list[Node]], Any]] = {
    "display": _one_of(_DISPLAYS),
    "visibility": _one_of("visible hidden collapse"),
    "position": _one_of("static relative absolute fixed sticky"),
    "float": _one_of("none left right"),
    "overflow": lambda tokens: _overflow(tokens[:1]),
    "direction": _one_of("ltr rtl"),
    "unicode-bidi": lambda tokens: _word(tokens).endswith("-override"),
    "opacity": _opacity,
    "font-size": _font_size,
    "background-image": _has_image,
    "content": _strings,
    "animation-name": _is_set,
    **dict.fromkeys(("color", "background-color", "-webkit-text-fill-color"), _colour),
    **dict.fromkeys(names(_LENGTHS), length),
    **dict.fromkeys(EFFECTS, _effect),
    **dict.fromkeys(PAINTS, _is_set),
}
_SHORTHANDS: dict[str, dict[str, Any]] = {
    "font": {"font-size": _size_in_font},
    "background": {"background-color": _colour_in_background, "background-image": _has_image},
    "margin": {
        "margin-top": lambda tokens: length(tokens[:1]),
        "margin-left": lambda tokens: length(tokens[3:] or tokens[1:2] or tokens),
    },
    "overflow-x": {"overflow": _overflow},
    "overflow-y": {"overflow": _overflow},
    "animation": {"animation-name": _is_set},
    **{
        f"-webkit-{name}": {name: _READERS[name]}
        for name in ("opacity", "transform", "filter", "clip-path", "mask", "mask-image")
    },
    "-webkit-animation": {"animation-name": _is_set},
    "-webkit-animation-name": {"animation-name": _is_set},
}
