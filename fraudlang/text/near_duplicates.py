"""Find copied and lightly edited texts in near-linear time, with MinHash.

Saved models hold these sketches: a change here needs a new model format.
"""

import re
from collections.abc import Iterable, Sequence
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from fraudlang.arrays import Booleans, Hashes, Integers
from fraudlang.evaluation.splits import join_groups, linked_groups
from fraudlang.text.dependencies import Dependencies
from fraudlang.text.features import mix

Sketches = NDArray[np.uint16]  # a row per text; two rows agree in about the share of runs in common

_BANDS, _BAND_WIDTH = 24, 3
SKETCH_LENGTH = _BANDS * _BAND_WIDTH
LEAST_SHARED = 0.5
_PASSAGE_LENGTHS = (10, 20, 40, 80)  # words
_LARGEST_SHARE = 0.25
_DIGITS = re.compile(r"\d+")
_MULTIPLIERS = mix(np.ones(SKETCH_LENGTH, np.uint64), np.arange(SKETCH_LENGTH) + 2) | 1


def sketch(batches: Iterable[Dependencies]) -> Sketches:
    """Sketch each text's runs of three words, whatever their case, digits and punctuation."""
    return np.concatenate([_sketch_batch(batch) for batch in batches])


def copy_groups(sketches: Sketches) -> Integers:
    """Number the groups in which each text shares about half its runs with some other."""
    return linked_groups(len(sketches), *copy_pairs(sketches))


def copy_pairs(sketches: Sketches) -> tuple[Integers, Integers]:
    """Pairs of texts that share about half their runs: enough to hold each group together."""
    count = len(sketches)
    pairs = []
    for band in np.split(sketches, _BANDS, axis=1):
        keys = band.astype(np.int64) @ (1 << 16 * np.arange(_BAND_WIDTH))
        order = np.argsort(keys, kind="stable")
        shared = np.flatnonzero(keys[order][1:] == keys[order][:-1])
        # Only neighbours in a bucket are compared, so a large bucket costs no more than its size.
        these, those = order[shared], order[shared + 1]
        alike = (sketches[these] == sketches[those]).mean(axis=1) >= LEAST_SHARED
        pairs.append(these[alike] * count + those[alike])
    return np.divmod(np.unique(np.concatenate(pairs)), max(1, count))


def copies_among(new: Sketches, known: Sketches) -> Booleans:
    """Which new texts are in a group with a known one."""
    groups = copy_groups(np.vstack([new, known]))
    return np.isin(groups[: len(new)], groups[len(new) :])


def boilerplate_groups(
    batches: Sequence[Dependencies], fraud: Booleans, ties: Integers
) -> Integers:
    """Widen `ties` by passages shared word for word, as one company's adverts share them.

    Where a footer or a stock phrase chains much of a class together, only longer passages count.
    """
    firsts = np.cumsum([0, *(len(batch.parses) for batch in batches)])
    for length in _PASSAGE_LENGTHS:
        runs, events = [], []
        for batch, first in zip(batches, firsts, strict=False):
            own_runs, own_events, places = _runs(batch, length)
            runs.append(own_runs[places >= length - 1])
            events.append(own_events[places >= length - 1] + first)
        all_runs, all_events = np.concatenate(runs), np.concatenate(events)
        order = np.argsort(all_runs)
        shared = np.flatnonzero(np.diff(all_runs[order]) == 0)
        pairs = all_events[order[shared]], all_events[order[shared + 1]]
        groups = join_groups(ties, linked_groups(len(ties), *pairs))
        if all(
            _largest(groups[side]) <= max(_largest(ties[side]), _LARGEST_SHARE * side.sum())
            for side in (fraud, ~fraud)
        ):
            return groups
    return ties


def _largest(groups: Integers) -> int:
    return int(np.bincount(groups).max(initial=0))


def _sketch_batch(dependencies: Dependencies) -> Sketches:
    runs, _, places = _runs(dependencies, 3)
    starts = np.flatnonzero(places == 0)
    lowest = [np.minimum.reduceat(runs * multiplier, starts) for multiplier in _MULTIPLIERS]
    return (np.column_stack(lowest) >> np.uint64(24)).astype(np.uint16)


def _runs(dependencies: Dependencies, length: int) -> tuple[Hashes, Integers, Integers]:
    """For each word: a hash of the run that it ends, its event, and its place there."""
    forms = [_DIGITS.sub("0", word.lower()) for word in dependencies.types]
    hashes = np.array([crc32(form.encode()) for form in forms], np.uint64)[dependencies.word_types]
    is_word = np.array([any(map(str.isalnum, form)) for form in forms])[dependencies.word_types]
    is_word |= ~np.logical_or.reduceat(is_word, dependencies.event_starts)[dependencies.events]
    hashes, events = hashes[is_word], dependencies.events[is_word]
    places = np.arange(len(events)) - np.searchsorted(events, events)
    runs = np.zeros(len(hashes), np.uint64)
    for back in range(length):
        runs = mix(runs, np.roll(hashes, back) * (places >= back))
    return runs, events, places
