"""Find copied and lightly edited texts in near-linear time, with MinHash.

Saved models hold the sketches of `Words.as_spelt`, so a change to them needs a new model format.
The store holds those of `Words.of`.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from fraudlang.arrays import Booleans, Floats, Hashes, Integers, distinct, mix
from fraudlang.evaluation.splits import join_groups, linked_groups
from fraudlang.language.dependencies import Dependencies
from fraudlang.language.word_types import without_accents

# A row per text. Two rows agree in about the share of runs that their texts have in common.
Sketches = NDArray[np.unsignedinteger]

_BANDS, _BAND_WIDTH = 24, 3
SKETCH_LENGTH = _BANDS * _BAND_WIDTH
LEAST_SHARED = 0.5
_PASSAGE_LENGTHS = (10, 20, 40, 80)  # words
_LARGEST_SHARE = 0.25
_PAIRS_AT_ONCE = 4096
_DIGITS = re.compile(r"\d+")
_UNDERSCORED = re.compile(r"[^\W_]+(?:_+[^\W_]+)+_*")
_MULTIPLIERS = mix(np.ones(SKETCH_LENGTH, np.uint64), np.arange(SKETCH_LENGTH) + 2) | 1


class Words(NamedTuple):
    """The words of some events end to end, whatever their case and digits, without punctuation."""

    hashes: Hashes
    events: Integers
    places: Integers  # among these words of its event
    in_parse: Integers

    @classmethod
    def of(cls, dependencies: Dependencies) -> Self:
        """Ignore accents too, and take underscores for spaces. The parser has undone disguises."""
        types, codes, tokens = _whole_words(dependencies)
        return cls._hashed(list(map(without_accents, types)), codes, tokens, dependencies)

    @classmethod
    def as_spelt(cls, dependencies: Dependencies) -> Self:
        tokens = np.arange(len(dependencies))
        return cls._hashed(dependencies.types, dependencies.word_types, tokens, dependencies)

    @classmethod
    def _hashed(
        cls, types: Sequence[str], codes: Integers, tokens: Integers, dependencies: Dependencies
    ) -> Self:
        """Each word has its place in `types` as its code, and its dependency as its token."""
        forms = [word if word.isalpha() else _DIGITS.sub("0", word) for word in types]
        hashes = np.array([crc32(form.lower().encode()) for form in forms], np.uint64)
        is_word = np.array([form.isalnum() or any(map(str.isalnum, form)) for form in forms])
        kept, events = is_word[codes], dependencies.events[tokens]
        starts = np.searchsorted(tokens, dependencies.event_starts)
        kept |= ~np.logical_or.reduceat(kept, starts)[events]
        events = events[kept]
        places = np.arange(len(events)) - np.searchsorted(events, events)
        return cls(hashes[codes[kept]], events, places, dependencies.places[tokens[kept]])

    def compact(self) -> Self:
        """Give the same words in about half the memory."""
        return type(self)(self.hashes.astype(np.uint32), *(a.astype(np.int32) for a in self[1:]))

    def runs(self, length: int) -> Hashes:
        """Hash the run that each word ends."""
        runs = np.zeros(len(self.hashes), np.uint64)
        for back in range(length):
            runs = mix(runs, np.roll(self.hashes, back) * (self.places >= back))
        return runs

    def bounds(self) -> list[int]:
        """Where each event's words start, and the last one's end."""
        return [*np.flatnonzero(self.places == 0).tolist(), len(self.places)]


def _whole_words(dependencies: Dependencies) -> tuple[list[str], Integers, Integers]:
    """Part `our_team`. Give the types, and each word's code and token."""
    types, codes = list(dependencies.types), dependencies.word_types
    first_parts, sizes = np.arange(len(types)), np.ones(len(types), np.int64)
    for code, word in enumerate(dependencies.types):
        if "_" in word and _UNDERSCORED.fullmatch(word):
            parts = word.replace("_", " ").split()
            first_parts[code], sizes[code] = len(types), len(parts)
            types += parts
    tokens = np.repeat(np.arange(len(codes)), sizes[codes])
    within = np.arange(len(tokens)) - np.searchsorted(tokens, tokens)
    return types, first_parts[codes[tokens]] + within, tokens


def sketch_runs(runs: Hashes, places: Integers) -> Sketches:
    starts = np.flatnonzero(places == 0)
    lowest = [np.minimum.reduceat(runs * multiplier, starts) for multiplier in _MULTIPLIERS]
    return (np.column_stack(lowest) >> np.uint64(24)).astype(np.uint16)


def sketch(batches: Iterable[Dependencies]) -> Sketches:
    """Sketch each text's runs of three words, whatever their case, digits and punctuation."""
    return sketch_words(map(Words.as_spelt, batches))


def sketch_words(batches: Iterable[Words]) -> Sketches:
    return np.concatenate([sketch_runs(words.runs(3), words.places) for words in batches])


def copy_groups(sketches: Sketches) -> Integers:
    """Number the groups in which each text shares about half its runs with some other."""
    return linked_groups(len(sketches), *copy_pairs(sketches))


def copy_pairs(sketches: Sketches) -> tuple[Integers, Integers]:
    """Pairs of texts that share about half their runs: enough to hold each group together."""
    count = len(sketches)
    rows, row_bits = np.arange(count, dtype=np.uint64), np.uint64(count.bit_length())
    pairs = []
    for band in np.split(sketches, _BANDS, axis=1):
        keys = np.zeros(count, np.uint64)
        for column in band.T:
            keys = mix(keys, column)
        # With its row in each key's low bits, a plain sort does for a far slower stable argsort.
        buckets, order = np.divmod(np.sort(keys >> row_bits << row_bits | rows), 1 << row_bits)
        # Only neighbours in a bucket are compared, so a large bucket costs no more than its size.
        shared = np.flatnonzero(buckets[1:] == buckets[:-1])
        pairs.append(order[shared] * np.uint64(count) + order[shared + 1])
    these, those = np.divmod(distinct(np.concatenate(pairs)).astype(np.int64), max(1, count))
    alike = by_pair(lambda a, b: (a == b).mean(axis=1), sketches, these, those) >= LEAST_SHARED
    return these[alike], those[alike]


def by_pair(
    compare: Callable[[Sketches, Sketches], Floats],
    sketches: Sketches,
    these: Integers,
    those: Integers,
) -> Floats:
    """A few pairs at a time, so that they stay in the processor's cache."""
    parts = (slice(start, start + _PAIRS_AT_ONCE) for start in range(0, len(these), _PAIRS_AT_ONCE))
    found = (compare(sketches[these[part]], sketches[those[part]]) for part in parts)
    return np.concatenate([np.empty(0), *found])


def copies_among(new: Sketches, known: Sketches) -> Booleans:
    """Which new texts are in a group with a known one."""
    groups = copy_groups(np.vstack([new, known]))
    return np.isin(groups[: len(new)], groups[len(new) :])


def boilerplate_groups(batches: Sequence[Words], fraud: Booleans, ties: Integers) -> Integers:
    """Widen `ties` by passages shared word for word, as one company's adverts share them.

    Where a footer or a stock phrase chains much of a class together, only longer passages count.
    """
    firsts = np.cumsum([0, *(words.events[-1] + 1 for words in batches)], dtype=np.int32)
    for length in _PASSAGE_LENGTHS:
        runs, events = [], []
        for words, first in zip(batches, firsts, strict=False):
            runs.append(words.runs(length)[words.places >= length - 1])
            events.append(words.events[words.places >= length - 1] + first)
        all_runs, all_events = np.concatenate(runs), np.concatenate(events)
        del runs, events
        all_events = all_events[np.argsort(all_runs)]
        all_runs.sort()
        shared = np.flatnonzero(all_runs[1:] == all_runs[:-1])
        pairs = all_events[shared], all_events[shared + 1]
        groups = join_groups(ties, linked_groups(len(ties), *pairs))
        if all(
            _largest(groups[side]) <= max(_largest(ties[side]), _LARGEST_SHARE * side.sum())
            for side in (fraud, ~fraud)
        ):
            return groups
    return ties


def _largest(groups: Integers) -> int:
    return int(np.bincount(groups).max(initial=0))
