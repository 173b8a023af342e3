"""The style that a browser gives an element for its tag and attributes."""

from collections.abc import Mapping

from fraudlang.language.cleaning.declarations import (
    BLACK,
    WHITE,
    Declaration,
    Length,
    Unread,
    attribute_colour,
)
from fraudlang.language.cleaning.markup import names

_UNDISPLAYED = names("datalist head noembed noframes rp script style template title")
_WITH_BACKGROUND = names("body table thead tbody tfoot tr td th marquee")
_NONE = Declaration("display", "none")
_FULL_SIZE = Declaration("font-size", Length(16))
_CONTROL = (_FULL_SIZE, Declaration("color", BLACK), Declaration("background-color", WHITE))
_BY_TAG: dict[str, tuple[Declaration, ...]] = {
    **dict.fromkeys(_UNDISPLAYED, (_NONE,)),
    **dict.fromkeys(("button", "select", "textarea"), _CONTROL),
    **dict.fromkeys(("small", "sub", "sup"), (Declaration("font-size", Length(0.83, "em")),)),
    "bdo": (Declaration("unicode-bidi", True),),
    "h1": (Declaration("font-size", Length(2, "em")),),
    "mark": (Declaration("color", BLACK), Declaration("background-color", (1.0, 1.0, 0.0, 1.0))),
    "iframe": (_NONE._replace(important=True),),
    "xml": (_NONE, Declaration("display", Unread.INVALID)),  # Word's data, which a browser shows
}


def defaults_of(tag: str, attributes: Mapping[str, str | None]) -> tuple[Declaration, ...]:
    found = _BY_TAG.get(tag, ())
    if tag == "dialog" and "open" not in attributes:
        found += (_NONE,)
    if not attributes:
        return found
    if "hidden" in attributes or "popover" in attributes:
        found += (_NONE,)
        if "popover" in attributes or (attributes["hidden"] or "").lower() == "until-found":
            found += (Declaration("display", Unread.INVALID),)  # until the reader asks for it
    if direction := attributes.get("dir"):
        found += (Declaration("direction", "rtl" if direction.lower() == "rtl" else "ltr"),)
    if tag in _WITH_BACKGROUND:
        if colour := attributes.get("bgcolor"):
            found += (Declaration("background-color", attribute_colour(colour[:128])),)
        if attributes.get("background"):
            found += (Declaration("background-image", True),)
    if tag in ("font", "body") and (ink := attributes.get("color" if tag == "font" else "text")):
        found += (Declaration("color", attribute_colour(ink[:128])),)
    if tag == "font" and (attributes.get("size") or "").strip().lstrip("+-")[:1].isdigit():
        found += (_FULL_SIZE,)
    if tag == "a" and "href" in attributes:
        found += (Declaration("color", "link"),)
    return found
