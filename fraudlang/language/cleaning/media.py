"""The screens that a page is read on, and which of them a media query holds for."""

import operator
import re

DESKTOP, PHONE, ANY = "desktop", "phone", "any"  # on `ANY`, every conditional rule applies
SCREENS = frozenset((DESKTOP, PHONE, ANY))
_SIZES = {DESKTOP: {"width": 1280, "height": 800}, PHONE: {"width": 375, "height": 667}}
_SIZE_TEST = re.compile(
    r"\((min-|max-)?(?:device-)?(width|height)(:|[<>]=?)(\d{1,9}(?:\.\d+)?)(px|r?em|)\)"
)
_COMPARISONS = {"min-:": operator.ge, "max-:": operator.le, ":": operator.eq, "<": operator.lt}
_COMPARISONS |= {"<=": operator.le, ">": operator.gt, ">=": operator.ge}
_USUAL = ("", "all", "screen", "(color)", "(prefers-color-scheme:light)")


def screens_of(queries: str) -> frozenset[str] | None:
    """Find the screens that a list of media queries holds for, or None for every reader."""
    listed = [query.strip().removeprefix("only ") for query in queries.lower().split(",")]
    if listed == [""] or {"all", "screen"} & {*listed}:
        return None
    if listed == ["print"]:
        return frozenset()
    held = (name for name, size in _SIZES.items() if any(_holds(query, size) for query in listed))
    return frozenset((*held, ANY))


def _holds(query: str, size: dict[str, int]) -> bool:
    tests = re.split(r"\band\b", query.removeprefix("not "))
    return all(_passes("".join(test.split()), size) for test in tests) != query.startswith("not ")


def _passes(test: str, size: dict[str, int]) -> bool:
    if not (found := _SIZE_TEST.fullmatch(test)):
        return test in _USUAL
    compare = _COMPARISONS.get((found[1] or "") + found[3])
    limit = float(found[4]) * (16 if found[5].endswith("em") else 1)
    return bool(compare and compare(size[found[2]], limit))
