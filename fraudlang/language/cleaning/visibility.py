"""Judge from an element's style, and its parent's, whether a reader sees its text."""

from enum import IntEnum
from typing import Any, NamedTuple

from fraudlang.language.cleaning.cascade import Style
from fraudlang.language.cleaning.declarations import (
    BLACK,
    EFFECTS,
    PAINTS,
    WHITE,
    Colour,
    Length,
    Unread,
)
from fraudlang.language.cleaning.markup import BLOCKS, CELLS, names


class Seen(IntEnum):
    SURELY = 0
    PROBABLY = 1
    PERHAPS = 2
    NEVER = 3


_TINY, _SMALL = 3.5, 6  # font sizes and boxes, in pixels
_FAINT, _PALE = 0.06, 0.15  # the largest difference from the background in red, green or blue
_FAR = 900  # pixels out of place
_FALLBACKS = names("audio canvas meter progress video")  # whose content is for older browsers
_UNCERTAIN = names("math noscript object option svg")
_SIZES = names("width height max-width max-height")
_HIDING = names("display opacity left top margin-left margin-top text-indent")
_INHERITED = names("visibility font-size color -webkit-text-fill-color")
_INK = _INHERITED | {"background-color", "background-image"}
_SPECIAL = _FALLBACKS | _UNCERTAIN | {"html", "body"}


class Look(NamedTuple):
    """What an element hands down to its text and its children."""

    box: Seen = Seen.SURELY  # which nothing inside can undo
    is_gone: bool = False  # it takes no room at all
    is_invisible: bool | Unread = False
    size: float | Unread = 16
    colour: Colour | Unread = BLACK
    fill: Colour | Unread | None = None
    background: Colour | Unread = WHITE
    is_on_image: bool = False
    is_painted: bool = False
    opacity: float = 1
    shift: tuple[float, float] = (0, 0)
    indent: float = 0
    is_clipped: bool = False
    is_from_right: bool = False
    unsure: frozenset[str] = frozenset()
    root_size: float | Unread = 16
    body_colour: Colour | Unread = BLACK
    link_colour: Colour | Unread = (0, 0, 0.93, 1)

    def of_pictures(self) -> Seen:
        is_away = min(self.shift) < -_FAR or max(self.shift) > 5 * _FAR
        seen = max(self.box, Seen.PERHAPS if is_away or self.is_clipped else Seen.SURELY)
        if isinstance(self.is_invisible, Unread):
            return max(seen, Seen.PROBABLY)
        return max(seen, self._hidden_by("visibility")) if self.is_invisible else seen

    def of_text(self) -> Seen:
        away = Seen.PERHAPS if self.indent < -_FAR else Seen.SURELY
        return max(self.of_pictures(), self._by_size(), self._by_colour(), away)

    def leaves_gap(self) -> bool:
        """Whether its text, if unseen, still takes room between its neighbours."""
        return not (self.is_gone or self.is_clipped or self.size == 0)

    def _hidden_by(self, *properties: str) -> Seen:
        return Seen.NEVER if self.unsure.isdisjoint(properties) else Seen.PERHAPS

    def _by_size(self) -> Seen:
        if isinstance(self.size, Unread):
            return Seen.PROBABLY
        if self.size == 0:
            return self._hidden_by("font-size")
        return Seen((self.size < _SMALL) + (self.size < _TINY))

    def _by_colour(self) -> Seen:
        """Judge text by its contrast. A match with the background is never sure to hide it."""
        ink = self.fill or self.colour
        if isinstance(ink, Unread) or isinstance(self.background, Unread):
            return Seen.PROBABLY
        difference = max(abs(ink[n] - self.background[n]) for n in range(3))
        strength = ink[3] * self.opacity
        if difference * strength >= _PALE:
            return Seen.SURELY
        if self.is_painted or (self.is_on_image and strength > _FAINT):
            return Seen.PROBABLY
        if ink[3] == 0:
            return self._hidden_by("color", "-webkit-text-fill-color", *PAINTS)
        return Seen.PERHAPS if difference * strength < _FAINT else Seen.PROBABLY


def display_of(tag: str, style: Style) -> str:
    """Give the element's `display`, or "out" where it is taken out of the line."""
    if (display := style.values.get("display")) != "none" and _is_out(style):
        return "out"
    if isinstance(display, str):
        return display
    if tag in ("table", "tr") or tag in CELLS:
        return "table-cell" if tag in CELLS else "table"
    return "block" if tag in BLOCKS or tag in ("html", "body") else "inline"


def look_of(tag: str, style: Style, parent: Look, has_quirks: bool) -> Look:
    if tag == "table":  # In quirks mode it starts afresh, and a page may be shown in either mode.
        parent = parent._replace(indent=0, unsure=parent.unsure | {"font-size", "color"})
        if has_quirks:
            parent = parent._replace(size=16, colour=parent.body_colour)
    values, unsure = style.values, set(style.unsure)
    if not (values or unsure or tag in _SPECIAL):
        return parent
    if values.get("animation-name") or "animation-name" in unsure:
        unsure |= _INHERITED | {"display", "opacity"}
    look = _with_ink(values, parent)
    if direction := values.get("direction"):
        look = look._replace(is_from_right=direction != "ltr")
    if tag in _SPECIAL or not values.keys() <= _INK:
        look = _with_box(tag, Style(values, unsure), look)
    settled = {name for name in _INHERITED if _is_absolute(values.get(name))}
    look = look._replace(unsure=(parent.unsure - settled) | unsure & (_INHERITED | PAINTS))
    if tag == "html":
        return look._replace(root_size=look.size, body_colour=look.colour)
    return look._replace(body_colour=look.colour) if tag == "body" else look


def _is_absolute(value: Any) -> bool:
    if isinstance(value, Length):
        return value.unit == "px"
    return value not in (None, "currentcolor")


def _is_out(style: Style) -> bool:
    return style.values.get("position") in ("absolute", "fixed")


def _with_ink(values: dict[str, Any], parent: Look) -> Look:
    size = values.get("font-size") or parent.size
    if isinstance(size, Length):
        base = {"px": 1, "rem": parent.root_size}.get(size.unit, parent.size)
        size = base if isinstance(base, Unread) else _pixels(size, base, base)
    colour: Any = values.get("color") or "currentcolor"
    colour = {"currentcolor": parent.colour, "link": parent.link_colour}.get(colour, colour)
    fill = values.get("-webkit-text-fill-color") or parent.fill
    layer: Any = values.get("background-color")
    background = parent.background
    layer = colour if layer == "currentcolor" else layer
    is_opaque = isinstance(layer, tuple) and layer[3] == 1
    if is_opaque or isinstance(layer, Unread):
        background = layer
    elif layer and not isinstance(background, Unread):
        background = (*(layer[n] * layer[3] + background[n] * (1 - layer[3]) for n in range(3)), 1)
    image, visibility = values.get("background-image"), values.get("visibility")
    is_invisible = parent.is_invisible if visibility is None else visibility != "visible"
    return parent._replace(
        is_invisible=visibility if isinstance(visibility, Unread) else is_invisible,
        size=size,
        colour=colour,
        fill=None if fill == "currentcolor" else fill,
        background=image if isinstance(image, Unread) else background,
        is_on_image=bool(image) or (parent.is_on_image and not is_opaque),
        is_painted=parent.is_painted or any(map(values.get, PAINTS)),
    )


def _with_box(tag: str, style: Style, look: Look) -> Look:
    values, display = style.values, display_of(tag, style)
    font = 16 if isinstance(look.size, Unread) else look.size
    px = {
        name: _pixels(size, font, 1280) for name, size in values.items() if isinstance(size, Length)
    }
    opacity = values.get("opacity") if display != "contents" else None
    opacity = min(opacity, 1) if isinstance(opacity, int | float) else 1
    is_block = display not in ("inline", "contents") or values.get("float") in ("left", "right")
    clips = is_block and values.get("overflow") not in (None, "visible")
    effects = {name: values[name] for name in EFFECTS if values.get(name) is not None}

    box = [look.box]
    if display == "none":
        box.append(Seen.PERHAPS if "display" in style.unsure else Seen.NEVER)
    if opacity == 0 and values.get("animation-name"):
        opacity = 1  # It most likely fades in.
    elif opacity == 0:
        box.append(Seen.PERHAPS if "opacity" in style.unsure else Seen.NEVER)
    if tag in _FALLBACKS or display.startswith("table-column"):
        box.append(Seen.PERHAPS)
    for name, vanishes in effects.items():
        applies = _is_out(style) if name == "clip" else is_block or name in ("filter", "zoom")
        box.append(Seen.PERHAPS if vanishes is True and applies else Seen.PROBABLY)
    computed = {name for name, value in values.items() if isinstance(value, Unread)}
    if tag in _UNCERTAIN or display == "out" or computed & _HIDING or values.get("animation-name"):
        box.append(Seen.PROBABLY)  # It may lie under something, or fade out.
    if clips and (computed & _SIZES or _room(px) < 50 or px.get("line-height") == 0):
        box.append(Seen.PROBABLY)  # Some of it may be cut off.

    left, top = px.get("margin-left", 0), px.get("margin-top", 0) * is_block
    if values.get("position") in ("relative", "absolute", "fixed"):
        left += px.get("left", -px.get("right", 0))
        top += px.get("top", -px.get("bottom", 0))
    is_cut = clips and not display.startswith("table") and _room(px) < _TINY
    return look._replace(
        box=max(box),
        is_gone=look.is_gone or display == "none",
        opacity=look.opacity * opacity,
        shift=(look.shift[0] + left, look.shift[1] + top),
        indent=px.get("text-indent", look.indent) if is_block else look.indent,
        is_clipped=is_cut or (look.is_clipped and values.get("position") != "fixed"),
    )


def _room(px: dict[str, float]) -> float:
    """Measure the shorter side of a box, as far as it is given."""
    return min(
        max(px.get(f"min-{side}", 0), min(size for size in given if size >= 0))
        for side in ("width", "height")
        for given in [(px.get(side, _FAR), px.get(f"max-{side}", _FAR), _FAR)]
    )


def _pixels(length: Length, font: float, whole: float) -> float:
    scale = {"px": 1, "%": whole / 100}.get(length.unit, font)
    return max(-1e6, min(length.size * scale, 1e6))
