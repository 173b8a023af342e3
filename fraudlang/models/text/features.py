"""The lexical features of a dependency, in blocks. A feature is known by a hash of its parts.

Saved models hold these hashes: a change here needs a new model format.
"""

import re
from functools import lru_cache
from hashlib import blake2b

import numpy as np

from fraudlang.arrays import Hashes, Integers, mix
from fraudlang.language.dependencies import Dependencies
from fraudlang.language.disguise import code_points
from fraudlang.language.parsing.scheme import TAGS
from fraudlang.language.word_types import word_class, word_shape

BLOCKS = ("words", "triples", "word_tags", "style", "characters")

_CHARACTER_RUNS = range(2, 6)
_LONGEST_TEXT_RUN = 5
_DIGIT = re.compile(r"\d")
_BLOCK_MASK = np.uint64(7)
_FUNCTION_TAGS = np.isin(
    TAGS, ["ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "PUNCT", "SCONJ", "SYM"]
)


def context_features(dependencies: Dependencies) -> Hashes:
    """A row for each template, with that feature of every dependency."""
    spellings = b"".join(map(_word_hashes, dependencies.forms))
    by_type = np.frombuffer(spellings, "<u8").reshape(-1, 2).T
    word, shape = by_type.take(dependencies.word_types, axis=1)
    relation, tag, head_tag = dependencies.relations, dependencies.tags + 1, dependencies.head_tags
    masked = np.where(_FUNCTION_TAGS[dependencies.tags], word, tag.astype(np.uint64))
    head, masked_head = (dependencies.of_head(values, root=0) for values in (word, masked))
    before = dependencies.of_previous
    word_before, masked_before = before(word), before(masked)
    templates: dict[str, list[list[np.ndarray]]] = {
        "words": [[word], [word_before, word]],
        "triples": [[relation, head, word], [relation, head, tag], [relation, head_tag, word]],
        "word_tags": [[word_before, tag], [before(tag), word]],
        "style": [
            [masked_before, masked],
            [before(masked_before), masked_before, masked],
            [relation, masked_head, masked],
            [shape],
            [before(shape), dependencies.touches_previous, shape],
        ],
    }
    rows = []
    for block, members in templates.items():
        for number, columns in enumerate(members, 1):
            hashes = np.full(len(dependencies), number << 48, np.uint64)
            for column in columns:
                hashes = mix(hashes, column)
            rows.append(_in_block(hashes, block))
    return np.array(rows)


def character_features(words: list[str]) -> tuple[Hashes, Integers]:
    """For earlier models: the runs of characters in each word, and how many each word has."""
    letters = code_points(" " + " \n ".join(words).lower() + " \n")
    breaks = letters == ord("\n")
    lengths, letters = np.diff(np.flatnonzero(breaks), prepend=-1) - 1, letters[~breaks]
    room = np.repeat(np.cumsum(lengths), lengths) - np.arange(len(letters))
    runs = [mix(np.zeros(len(letters), np.uint64), letters)]
    for length in _CHARACTER_RUNS:
        runs.append(mix(runs[-1], np.roll(letters, 1 - length)))
    hashes = np.column_stack(runs[1:])[room[:, None] >= np.array(_CHARACTER_RUNS)]
    counts = np.maximum(0, lengths[:, None] + 1 - np.array(_CHARACTER_RUNS)).sum(axis=1)
    return _in_block(hashes, "characters"), counts


def text_runs(dependencies: Dependencies) -> tuple[list[Hashes], Integers]:
    """The runs of 1, 3 and 5 characters around each character, and the word that it is in.

    They are read from the words, so without disguises, in lower case and with each digit made 0.
    """
    spelled = _DIGIT.sub("0", "\n".join(["", *dependencies.forms]).lower())
    points = code_points(spelled).copy()
    firsts = np.flatnonzero(points == ord("\n"))
    points[firsts] = ord(" ")
    type_ends = np.append(firsts[1:], len(points)).take(dependencies.word_types)
    lengths = type_ends - firsts.take(dependencies.word_types) - dependencies.touches_previous
    ends = np.cumsum(lengths)
    letters = points.take((type_ends - ends).repeat(lengths) + np.arange(ends[-1]))
    event_starts = (ends - lengths)[dependencies.event_starts]
    runs = [mix(np.zeros(len(letters), np.uint64), letters)]
    before, after = letters.astype(np.uint64) << np.uint64(32), letters
    for _ in range(_LONGEST_TEXT_RUN // 2):
        # Past either end of its event a run reads zeros, and so marks that end.
        before, after = np.roll(before, 1), np.roll(after, -1)
        before[event_starts] = after[event_starts - 1] = 0
        runs.append(mix(runs[-1], before | after))
    return runs, np.arange(len(dependencies), dtype=np.int32).repeat(lengths)


def blocks_of(features: Hashes) -> Integers:
    """Each feature's position in `BLOCKS`."""
    return (features & _BLOCK_MASK).astype(np.int8)


def _in_block(hashes: Hashes, block: str) -> Hashes:
    return hashes & ~_BLOCK_MASK | np.uint64(BLOCKS.index(block))


@lru_cache(maxsize=100_000)
def _word_hashes(word: str) -> bytes:
    parts = (word_class(word), word_shape(word))
    return b"".join([blake2b(part.encode(), digest_size=8).digest() for part in parts])
