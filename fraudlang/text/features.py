"""The lexical features of a dependency, in blocks. A feature is known by a hash of its parts.

Saved models hold these hashes: a change here needs a new model format.
"""

from collections.abc import Iterator
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from fraudlang.arrays import Hashes, Integers
from fraudlang.text.dependencies import Dependencies
from fraudlang.text.disguise import code_points
from fraudlang.text.parsing.scheme import TAGS
from fraudlang.text.word_types import word_shape

BLOCKS = ("words", "triples", "grammar", "characters")

_LONGEST_WORD = 60
_CHARACTER_RUNS = range(2, 6)
_ODD = np.uint64(0x9E3779B97F4A7C15)


class Occurrences(NamedTuple):
    """Feature `hashes[i]` occurs in dependency `rows[i]`."""

    rows: Integers
    hashes: Hashes


def feature_blocks(dependencies: Dependencies) -> Iterator[tuple[str, Occurrences]]:
    """Each block by name, one at a time to bound memory."""
    forms = [word[:_LONGEST_WORD] for word in dependencies.types]
    by_type = np.frombuffer(b"".join(map(_word_hashes, forms)), "<u8").reshape(-1, 2)
    word, shape = by_type[dependencies.word_types].T
    relation, tag = dependencies.relations, dependencies.tags
    head = dependencies.of_head(word, root=0)
    head_tag = dependencies.head_tags
    previous_tag = dependencies.of_previous(tag, first=len(TAGS))

    yield "words", _templates([word], [dependencies.of_previous(word, first=0), word])
    yield (
        "triples",
        _templates([relation, head, word], [relation, head, tag], [relation, head_tag, word]),
    )
    yield (
        "grammar",
        _templates(
            [relation, head_tag, tag],
            [dependencies.of_previous(previous_tag, first=len(TAGS)), previous_tag, tag],
            [shape],
            [dependencies.of_previous(shape, first=0), shape],
        ),
    )
    yield "characters", _character_runs(forms, dependencies.word_types)


@lru_cache(maxsize=50_000)
def _word_hashes(word: str) -> bytes:
    parts = (word.lower(), word_shape(word))
    return b"".join([blake2b(part.encode(), digest_size=8).digest() for part in parts])


def _mix(hashes: Hashes, part: Integers) -> Hashes:
    mixed = (hashes ^ part.astype(np.uint64, copy=False)) * _ODD
    mixed ^= mixed >> np.uint64(29)
    return mixed * _ODD


def _templates(*templates: list[Integers]) -> Occurrences:
    """Each template joins some columns into one feature of every dependency."""
    count = len(templates[0][0])
    blocks = []
    for number, columns in enumerate(templates, 1):
        hashes = np.full(count, number << 48, np.uint64)
        for column in columns:
            hashes = _mix(hashes, column)
        blocks.append(hashes)
    return Occurrences(np.tile(np.arange(count), len(templates)), np.concatenate(blocks))


def _character_runs(forms: list[str], word_types: Integers) -> Occurrences:
    """Hash the runs once for each word type, then repeat them for each use of the word."""
    padded = [f" {form.lower()} " for form in forms]
    lengths = np.fromiter(map(len, padded), np.int64, len(padded))
    letters = code_points("".join(padded))
    room = np.repeat(np.cumsum(lengths), lengths) - np.arange(len(letters))
    runs = [_mix(np.zeros(len(letters), np.uint64), letters)]
    for length in _CHARACTER_RUNS:
        runs.append(_mix(runs[-1], np.roll(letters, 1 - length)))
    hashes = np.column_stack(runs[1:])[room[:, None] >= np.array(_CHARACTER_RUNS)]
    per_type = np.maximum(0, lengths[:, None] + 1 - np.array(_CHARACTER_RUNS)).sum(axis=1)
    per_word = per_type[word_types]
    shifts = np.cumsum(per_type)[word_types] - np.cumsum(per_word)
    places = np.repeat(shifts, per_word) + np.arange(per_word.sum())
    return Occurrences(np.repeat(np.arange(len(word_types)), per_word), hashes[places])
