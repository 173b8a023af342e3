"""All that ties between records are found by: sketches, contacts and marks.

A mark is the hash of a contact, or of a run of three words. Marks are stored, so they must never
change without a migration.
"""

from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import NamedTuple

import numpy as np

from fraudlang.arrays import Booleans, Integers, starts_of_runs
from fraudlang.language.dependencies import Dependencies
from fraudlang.language.near_duplicates import Sketches, Words, sketch_runs
from fraudlang.language.parsing.parse import Parse
from fraudlang.linking.contacts import contacts_of
from fraudlang.linking.wording import has_wording

# A text keeps its lowest runs, and of a long one the lowest quarter, so that any passage has some.
_LOWEST, _MOST_RUNS = 12, 5000
_QUARTER = np.uint64(2**62)
FILED_RUNS = 3  # under which every event is filed
_NO_WORDS = np.empty(0, "<u4")


class Marks(NamedTuple):
    """Of one record."""

    contacts: list[str]
    sketch: bytes | None = None  # None where the text is too short to tie by
    runs: list[int] = []  # the lowest first
    words: np.ndarray = _NO_WORDS  # a hash of each
    places: Integers = _NO_WORDS  # of those words in the parse

    @property
    def of_contacts(self) -> list[int]:
        return list(map(mark_of, self.contacts))


class Marked(NamedTuple):
    """The marks of many events."""

    sketches: Sketches
    worded: Booleans  # whether the sketch means anything
    contacts: dict[int, list[str]]  # by event, where it has any
    fraud: Booleans


def mark_of(text: str) -> int:
    """Hash a text, as the SQL function of this name does."""
    return int.from_bytes(sha256(text.encode()).digest()[:8], signed=True)


def marks_of(parses: Sequence[Parse | None], fields: Sequence[Mapping[str, str]]) -> list[Marks]:
    """Mark events by their parses and their other columns."""
    pairs = zip(parses, fields, strict=True)
    marks = [Marks(contacts_of(parse.text if parse else "", own)) for parse, own in pairs]
    worded = {row: parse for row, parse in enumerate(parses) if parse and has_wording(parse)}
    if not worded:
        return marks
    words = Words.of(Dependencies(list(worded.values())))
    runs = words.runs(3)
    sketches, bounds = sketch_runs(runs, words.places).astype("<u2"), words.bounds()
    lowest, hashes = _lowest_runs(runs, words, np.diff(bounds)), words.hashes.astype("<u4")
    for place, row in enumerate(worded):
        own = slice(bounds[place], bounds[place + 1])
        sketch = sketches[place].tobytes()
        marks[row] = Marks(
            marks[row].contacts, sketch, lowest[place], hashes[own], words.in_parse[own]
        )
    return marks


def _lowest_runs(runs: np.ndarray, words: Words, lengths: Integers) -> list[list[int]]:
    whole = words.places >= np.minimum(2, lengths - 1)[words.events]
    order = np.lexsort((runs[whole], words.events[whole]))
    runs, events = runs[whole][order], words.events[whole][order]
    distinct = starts_of_runs(runs) | starts_of_runs(events)
    runs, events = runs[distinct], events[distinct]
    ranks = np.arange(len(runs)) - np.searchsorted(events, events)
    kept = (ranks < _LOWEST) | ((runs < _QUARTER) & (ranks < _MOST_RUNS))
    chosen = runs[kept].view(np.int64).tolist()
    ends = np.searchsorted(events[kept], np.arange(len(lengths) + 1)).tolist()
    return [chosen[start:end] for start, end in zip(ends, ends[1:], strict=False)]
