"""The traits of a text: small patterns of words, grammar, punctuation and letters."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple
from zlib import crc32

import numpy as np

from fraudlang.arrays import Booleans, Hashes, Integers, mix, starts_of_runs
from fraudlang.language.dependencies import Dependencies
from fraudlang.language.disguise import code_points
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.parsing.scheme import TAGS
from fraudlang.language.word_types import word_class, word_shape

# One sort of 64-bit keys finds where each text first shows each trait.
_PLACE_BITS, _TEXT_BITS, _HASH_BITS = 12, 11, 36
MOST_WORDS = 1 << _PLACE_BITS
LONGEST_WORD = 60
_OPENING = 40  # words
_PADDING = "\n" * 4
GAPS = ("", " ", "\n")
KEEPS_IN_GRAMMAR = np.isin(
    TAGS, ["ADP", "ADV", "AUX", "CCONJ", "DET", "PART", "PRON", "PUNCT", "SCONJ", "SYM"]
)
KEEPS_IN_FRAME = KEEPS_IN_GRAMMAR | np.isin(TAGS, ["VERB", "ADJ", "INTJ"])


class Template(NamedTuple):
    kind: str
    weight: float
    form: str  # "run" of words, "opening" run, "function" word, "arc", "spacing" or "letters"
    views: tuple[str, ...]  # what counts of each word; for letters, an entry per letter
    topical: bool = True


TEMPLATES = (
    Template("construction", 1.0, "arc", ("grammar", "grammar"), topical=False),
    Template("construction", 1.0, "run", ("grammar",) * 2, topical=False),
    Template("construction", 1.0, "run", ("grammar",) * 3, topical=False),
    Template("construction", 1.0, "run", ("frame",) * 2),
    Template("construction", 1.0, "run", ("frame",) * 3),
    Template("function word", 1.0, "function", ("typed",), topical=False),
    Template("punctuation", 0.5, "spacing", ("shape",) * 2, topical=False),
    Template("punctuation", 1.0, "spacing", ("shape",) * 3, topical=False),
    Template("spelling", 1.5, "letters", ("letter",) * 3),
    Template("spelling", 3.0, "letters", ("letter",) * 5),
    Template("vocabulary", 0.5, "run", ("typed",)),
    Template("vocabulary", 2.0, "run", ("word", "word")),
    Template("vocabulary", 1.0, "run", ("word", "tag")),
    Template("vocabulary", 1.0, "run", ("tag", "word")),
    Template("vocabulary", 0.75, "opening", ("word",)),
    Template("vocabulary", 0.75, "opening", ("word", "word")),
)


class Traits(NamedTuple):
    """An entry for each trait of each text, in the order of the traits."""

    traits: Hashes
    texts: Integers
    places: Integers  # of the word at which the text first shows the trait


def find_traits(dependencies: Dependencies, topic_masked: bool) -> Traits:
    assert len(dependencies.parses) <= 1 << _TEXT_BITS
    words = _Words(dependencies)
    found = []
    for number, template in enumerate(TEMPLATES):
        if topic_masked and template.topical:
            continue
        hashes, spots = words.occurrences(template)
        keys = hashes >> (64 - _HASH_BITS) | np.uint64(number << _HASH_BITS)
        keys <<= _TEXT_BITS + _PLACE_BITS
        keys |= spots
        keys.sort()
        found.append(keys[starts_of_runs(keys >> _PLACE_BITS)])
    keys = np.concatenate(found)
    texts = (keys >> _PLACE_BITS).astype(np.int32) & (1 << _TEXT_BITS) - 1
    traits = keys >> np.uint64(_TEXT_BITS + _PLACE_BITS)
    return Traits(
        traits.astype(np.uint64, copy=False), texts, keys.astype(np.int16) & MOST_WORDS - 1
    )


def templates_of(traits: Hashes) -> Integers:
    return (traits >> _HASH_BITS).astype(np.int8)


def letter_runs(parse: Parse, place: int, length: int) -> Iterator[tuple[int, str]]:
    """The runs of letters that end in a word, each with its trait's hash."""
    near = range(max(0, place - length), place + 1)
    pieces = [gap_before(parse, at) + parse.words[at][:LONGEST_WORD] for at in near]
    text = _PADDING + "".join(pieces)
    hashes = _letter_hashes(code_points(text), length) >> (64 - _HASH_BITS)
    for end in range(len(text) - len(pieces[-1]), len(text)):
        yield int(hashes[end]), text[end + 1 - length : end + 1]


def hash_of(trait: int) -> int:
    return trait & (1 << _HASH_BITS) - 1


def gap_before(parse: Parse, place: int) -> str:
    between = parse.text[parse.ends[place - 1] : parse.starts[place]] if place else ""
    return "\n" if "\n" in between else " " if between else ""


class _Words:
    """The views of every word in a batch, as hashes."""

    def __init__(self, dependencies: Dependencies) -> None:
        self.all = dependencies
        self.spellings = [word[:LONGEST_WORD] for word in dependencies.types]
        by_type = np.array(list(map(_word_hashes, self.spellings)), np.uint64).T
        typed, word, shape = by_type.take(dependencies.word_types, axis=1)
        tags = dependencies.tags
        tag = tags.astype(np.uint64) + 1
        self.views = {"typed": typed, "word": word, "shape": shape, "tag": tag}
        self.views["grammar"] = np.where(KEEPS_IN_GRAMMAR[tags], word, tag)
        self.views["frame"] = np.where(KEEPS_IN_FRAME[tags], word, tag)
        self.read = dependencies.places < MOST_WORDS
        self.spots = (dependencies.events << _PLACE_BITS | dependencies.places).astype(np.uint64)

    def occurrences(self, template: Template) -> tuple[Hashes, Hashes]:
        """The hash of each occurrence, and its text and place."""
        if template.form == "letters":
            letters, spots, read = self._letters
            return _letter_hashes(letters, len(template.views))[read], spots
        dependencies, read = self.all, self.read
        views = [self.views[view] for view in template.views]
        hashes = np.zeros(len(dependencies), np.uint64)
        if template.form == "arc":
            hashes = mix(mix(hashes, dependencies.of_head(views[0], root=0)), views[1])
            follows = dependencies.heads < np.arange(len(dependencies))
            hashes = mix(hashes, 2 * dependencies.relations + follows)
        elif template.form == "spacing":
            for number, view in enumerate(views):
                before = np.roll(hashes, 1) * (dependencies.places > 0)
                hashes = mix(mix(before, self._gaps) if number else before, view)
        else:
            for view in views:
                hashes = mix(dependencies.of_previous(hashes), view)
        if template.form == "opening":
            read = dependencies.places < _OPENING
        elif template.form == "function":
            read = read & KEEPS_IN_GRAMMAR[dependencies.tags]
        return hashes[read], self.spots[read]

    @cached_property
    def _gaps(self) -> Integers:
        """What parts each word from the one before, as a position in `GAPS`."""
        parses = self.all.parses
        offsets = np.cumsum([0, *(len(parse.text) for parse in parses)])[self.all.events]
        starts = np.concatenate([parse.starts for parse in parses]) + offsets
        ends = np.roll(np.concatenate([parse.ends for parse in parses]) + offsets, 1)
        breaks = np.flatnonzero(code_points("".join(parse.text for parse in parses)) == ord("\n"))
        broken = breaks.searchsorted(starts) > breaks.searchsorted(ends)
        return np.where(broken, 2, starts > ends) * (self.all.places > 0)

    @cached_property
    def _letters(self) -> tuple[Integers, Hashes, Booleans]:
        """The texts rebuilt from their words, which have lost their disguises."""
        gaps = np.where(self.all.places == 0, len(GAPS), self._gaps)
        pieces: Sequence[str] = [*GAPS, _PADDING, *self.spellings]
        order = np.column_stack([gaps, self.all.word_types + len(GAPS) + 1]).ravel()
        sizes = np.fromiter(map(len, pieces), np.int64, len(pieces))
        lengths = sizes[order]
        shifts = (np.cumsum(sizes) - sizes)[order] - (np.cumsum(lengths) - lengths)
        letters = code_points("".join(pieces))[
            np.repeat(shifts, lengths) + np.arange(lengths.sum())
        ]
        read = np.repeat(np.repeat(self.read, 2) & (order != len(GAPS)), lengths)
        return letters, np.repeat(np.repeat(self.spots, 2), lengths)[read], read


def _letter_hashes(letters: Integers, length: int) -> Hashes:
    """Of the run that ends at each letter. Twelve bits of a letter are enough."""
    packed = letters.astype(np.uint64)
    for back in range(1, length):
        packed[back:] ^= letters[:-back].astype(np.uint64) << (12 * back)
    return mix(packed, np.ones(1, np.uint64))


@lru_cache(maxsize=100_000)
def _word_hashes(word: str) -> tuple[int, ...]:
    return tuple(crc32(form.encode()) for form in (word, word_class(word), word_shape(word)))
