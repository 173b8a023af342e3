"""All that a campaign is found by."""

from collections.abc import Sequence
from typing import NamedTuple

from fraudlang.arrays import Booleans
from fraudlang.language.dependencies import dependency_batches
from fraudlang.language.near_duplicates import Sketches, sketch
from fraudlang.language.parsing.parse import Parse
from fraudlang.linking.contacts import find_contacts
from fraudlang.linking.wording import has_wording


class Marks(NamedTuple):
    """Of one event."""

    sketch: bytes | None
    contacts: list[str]


class Marked(NamedTuple):
    """The marks of many events."""

    sketches: Sketches
    worded: Booleans  # whether the sketch means anything
    contacts: dict[int, list[str]]  # by event, where it has any
    fraud: Booleans


def marks_of(parses: Sequence[Parse]) -> list[Marks]:
    if not parses:
        return []
    sketches = sketch(dependency_batches(parses)).astype("<u2")
    return [
        Marks(row.tobytes() if is_worded else None, find_contacts(parse.text))
        for parse, row, is_worded in zip(parses, sketches, has_wording(parses), strict=True)
    ]
