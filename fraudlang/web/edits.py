"""Find what changed between two versions of a record."""

import re
from difflib import SequenceMatcher
from itertools import takewhile

from sqlalchemy import Row

from fraudlang.web.items import Json, cut, in_order

_MOST_COMPARED = 6000  # words and spaces, since the time grows with their square


def changes(earlier: Row, later: Row) -> Json:
    before, after = in_order(earlier.fields, earlier.header), in_order(later.fields, later.header)
    # A passed row keeps no cells, and that is no change.
    names = dict.fromkeys((*after, *before)) if before and after else {}
    cells = ((name, before.get(name, ""), after.get(name, "")) for name in names)
    return {
        "key": earlier.key,
        "verdict": earlier.verdict,
        "text": [] if earlier.text == later.text else text_changes(earlier.text, later.text),
        "fields": [list(map(cut, cell)) for cell in cells if cell[1] != cell[2]],
    }


def text_changes(earlier: str, later: str) -> list[tuple[str, str]]:
    """Cut two texts into passages that were `kept`, `removed` or `added`."""
    old, new = (re.findall(r"\S+|\s+", text) for text in (earlier, later))
    start = _common_prefix_length(old, new)
    end = _common_prefix_length(old[start:][::-1], new[start:][::-1])
    passages, ending = [("kept", old[:start])], old[len(old) - end :]
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    if max(len(old), len(new)) > _MOST_COMPARED:
        passages += [("removed", old), ("added", new)]
    else:
        for step, *bounds in SequenceMatcher(str.isspace, old, new).get_opcodes():
            was, now = old[slice(*bounds[:2])], new[slice(*bounds[2:])]
            passages += [("kept", was)] if step == "equal" else [("removed", was), ("added", now)]
    return [(fate, "".join(words)) for fate, words in (*passages, ("kept", ending)) if words]


def _common_prefix_length(these: list[str], those: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, these, those)))
