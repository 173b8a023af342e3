"""Find who is named in a cell such as To or From."""

import json
import re
import unicodedata
from collections.abc import Container
from contextlib import suppress

from fraudlang.io.reading.formats import account_name

# A name in quotes or a comment may hold anything, even somebody else's address.
_QUOTED = re.compile(r'"(?:[^"\\]|\\.){0,300}+"(?!@)')
_COMMENT = re.compile(r"\([^(){}]*\)")
_BRACKETED = re.compile(r"<([^<>@]*+@[^<>]*+)>")
_BETWEEN = re.compile(r'[\s<>()\[\]{}:"|]+')
_NOBODY = re.compile(r"[\s<>\[\]]*+|.*:|<?undisclosed[ .-]recipients?>?|recipient list .*")


def addresses_in(cell: str, whole_names: Container[str] = ()) -> tuple[str, ...]:
    """List the addresses in a cell, in lower case. A part with no address is a person's name.

    Commas part names only where no semicolon does, and never one of `whole_names`.
    """
    if cell.startswith('["'):
        with suppress(ValueError, RecursionError):
            cell = ";".join(map(str, json.loads(cell))) + ";"
    cell = unicodedata.normalize("NFC", cell).lower()
    if "@" not in cell:
        is_parted = ";" in cell or name_in(cell) in whole_names
        found = list(map(name_in, cell.split(";" if is_parted else ",")))
    else:
        bare = _COMMENT.sub(" ", _QUOTED.sub(" ", cell) if "<" in cell else cell)
        parts = (bare if "@" in bare else cell).split(";")
        found = [each for part in parts for each in _addresses(part) or [name_in(part)]]
    return tuple(dict.fromkeys(filter(None, found)))


def sender_in(cell: str) -> str:
    """Give the one address or name in a cell, or "" for none."""
    if "@" not in cell:
        return name_in(cell)
    # A decoded name has no quotes, and may hold anything. The address comes after it.
    bracketed = _BRACKETED.findall(_COMMENT.sub(" ", cell))
    return next(iter(addresses_in(bracketed[-1] if bracketed else cell)), "")


def name_in(cell: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", cell).lower().replace(";", ",").split())
    name = name.strip('", ')
    return "" if _NOBODY.fullmatch(name) else account_name(name) or ""


def _addresses(part: str) -> list[str]:
    found = []
    for mailbox in part.split(","):
        shown = _BRACKETED.findall(mailbox) if "<" in mailbox else ()
        words = _BETWEEN.split(" ".join(shown) or mailbox)
        found += [word.strip("'.") for word in words if "@" in word[1:-1]]
    return found
