"""Find the traits of a text: small patterns of words, grammar, punctuation and letters."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple
from zlib import crc32

import numpy as np

from fraudlang.arrays import Booleans, Hashes, Integers, mix, starts_of_runs
from fraudlang.language.dependencies import Dependencies
from fraudlang.language.disguise import code_points
from fraudlang.language.disguise.vocabulary import frequency
from fraudlang.language.parsing.parse import Parse
from fraudlang.language.parsing.scheme import TAGS
from fraudlang.language.word_types import word_class, word_shape
from fraudlang.linking.templates import FREQUENCIES, OF_WORDS, PLACES, TEMPLATES, Template

# One sort of 64-bit keys finds where each text first shows each trait.
_PLACE_BITS, _TEXT_BITS, _HASH_BITS = 12, 12, 35
MOST_WORDS = 1 << _PLACE_BITS
LONGEST_WORD = 60
_PADDING = "\n" * 4
GAPS = ("", " ", "\n")
KEEPS_IN_GRAMMAR = np.isin(
    TAGS, ["ADP", "ADV", "AUX", "CCONJ", "DET", "PART", "PRON", "PUNCT", "SCONJ", "SYM"]
)
_STEM = 5  # letters
_NO_WORD = 9.0  # the frequency of a mark or a number
_FRAME = 5.7  # the frequency of words such as `very` and `should`
_ENDING = re.compile(r"(?:ing|ed|ly|ion|s)$")
_COMMON = FREQUENCIES["common"][0]

# What can count of a word, whatever its place in the sentence.
VIEWS: dict[str, Callable[[str], str]] = {
    "typed": str,
    "word": word_class,
    "shape": word_shape,
    "stem": lambda word: word[:_STEM].lower() + "…" * (len(word) >= _STEM),
    "mark": lambda word: "x" if word.isalnum() else word,
    "outline": lambda word: word if frequency(word.lower()) >= _COMMON else word_shape(word),
    "frame": lambda word: word.lower() if frequency(word.lower()) >= _FRAME else _ending(word),
    "any": lambda _: "…",
}


class Traits(NamedTuple):
    """An entry for each trait of each text, in the order of the traits."""

    traits: Hashes
    texts: Integers
    places: Integers  # of the word at which the text first shows the trait


def find_traits(dependencies: Dependencies, topic_masked: bool) -> Traits:
    """Find where each text first shows each trait. No text may have over `MOST_WORDS` words."""
    assert len(dependencies.parses) <= 1 << _TEXT_BITS
    words = _Words(dependencies)

    def firsts(number: int) -> Hashes:
        hashes, spots = words.occurrences(TEMPLATES[number])
        keys = hashes >> (64 - _HASH_BITS) | np.uint64(number << _HASH_BITS)
        keys <<= _TEXT_BITS + _PLACE_BITS
        keys |= spots
        keys.sort()
        return keys[starts_of_runs(keys >> _PLACE_BITS)]

    numbers = range(len(OF_WORDS), len(TEMPLATES)) if topic_masked else range(len(OF_WORDS))
    keys = np.concatenate(list(map(firsts, numbers)))
    texts = (keys >> _PLACE_BITS).astype(np.int32) & (1 << _TEXT_BITS) - 1
    traits = keys >> np.uint64(_TEXT_BITS + _PLACE_BITS)
    return Traits(
        traits.astype(np.uint64, copy=False), texts, keys.astype(np.int16) & MOST_WORDS - 1
    )


def templates_of(traits: Hashes) -> Integers:
    return (traits >> _HASH_BITS).astype(np.int8)


def letter_runs(template: Template, parse: Parse, place: int) -> Iterator[tuple[int, str]]:
    """Yield the runs of letters that end in a word, each with its trait's hash."""
    length = len(template.views)
    near = range(max(0, place - length), place + 1)
    pieces = [gap_before(parse, at) + parse.words[at][:LONGEST_WORD] for at in near]
    text = _PADDING + "".join(pieces)
    hashes = _letter_hashes(code_points(text), template) >> (64 - _HASH_BITS)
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
        facts = list(map(_word_facts, self.spellings))
        by_type = np.array([hashes for hashes, _ in facts], np.uint64).T
        self.views = dict(zip(VIEWS, by_type.take(dependencies.word_types, axis=1), strict=True))
        tags = dependencies.tags
        tag = tags.astype(np.uint64) + 1
        self.views["grammar"] = np.where(KEEPS_IN_GRAMMAR[tags], self.views["word"], tag)
        self.frequencies = np.array([zipf for _, zipf in facts])[dependencies.word_types]
        self.spots = (dependencies.events << _PLACE_BITS | dependencies.places).astype(np.uint64)

    def occurrences(self, template: Template) -> tuple[Hashes, Hashes]:
        """Hash each occurrence of a template, and give its text and place."""
        if template.form == "letters":
            letters, spots, read = self._letters
            return _letter_hashes(letters, template)[read], spots
        dependencies = self.all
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
        if not template.where:
            return hashes, self.spots
        read = self._where(template)
        return hashes[read], self.spots[read]

    def _where(self, template: Template) -> Booleans:
        where, places = template.where, self.all.places
        if where in FREQUENCIES:
            rarest = self.frequencies
            for _ in template.views[1:]:
                before = self.all.of_previous(rarest - _NO_WORD) + _NO_WORD
                rarest = np.minimum(self.frequencies, before)
            return (FREQUENCIES[where][0] <= rarest) & (rarest < FREQUENCIES[where][1])
        if where in PLACES:
            from_end = places - self.all.event_lengths[self.all.events]
            return places < PLACES[where] if PLACES[where] > 0 else from_end >= PLACES[where]
        if where == "after mark":
            return self.all.of_previous(self.frequencies) == _NO_WORD
        return KEEPS_IN_GRAMMAR[self.all.tags]

    @cached_property
    def _gaps(self) -> Integers:
        """Find what parts each word from the one before, as a position in `GAPS`."""
        parses = self.all.parses
        offsets = np.cumsum([0, *(len(parse.text) for parse in parses)])[self.all.events]
        starts = np.concatenate([parse.starts for parse in parses]) + offsets
        ends = np.roll(np.concatenate([parse.ends for parse in parses]) + offsets, 1)
        breaks = np.flatnonzero(code_points("".join(parse.text for parse in parses)) == ord("\n"))
        broken = breaks.searchsorted(starts) > breaks.searchsorted(ends)
        return np.where(broken, 2, starts > ends) * (self.all.places > 0)

    @cached_property
    def _letters(self) -> tuple[Integers, Hashes, Booleans]:
        """Rebuild the texts' letters from their words, which have lost their disguises."""
        gaps = np.where(self.all.places == 0, len(GAPS), self._gaps)
        pieces: Sequence[str] = [*GAPS, _PADDING, *self.spellings]
        order = np.column_stack([gaps, self.all.word_types + len(GAPS) + 1]).ravel()
        sizes = np.fromiter(map(len, pieces), np.int64, len(pieces))
        lengths = sizes[order]
        shifts = (np.cumsum(sizes) - sizes)[order] - (np.cumsum(lengths) - lengths)
        letters = code_points("".join(pieces))[
            np.repeat(shifts, lengths) + np.arange(lengths.sum())
        ]
        read = np.repeat(order != len(GAPS), lengths)
        return letters, np.repeat(np.repeat(self.spots, 2), lengths)[read], read


def _ending(word: str) -> str:
    """Reduce a word to its ending: `paying` becomes `…ing`."""
    if not word.isalpha():
        return word_shape(word)
    return "…" + "".join(_ENDING.findall(word.lower()))


def _letter_hashes(letters: Integers, template: Template) -> Hashes:
    """Hash the run that ends at each letter, in lower case. Twelve bits a letter are enough."""
    letters = letters + (letters - ord("A") < 26) * np.uint32(ord("a") - ord("A"))
    packed = letters.astype(np.uint64)
    for back in range(1, len(template.views)):
        packed[back:] ^= letters[:-back].astype(np.uint64) << (12 * back)
    return mix(packed, np.ones(1, np.uint64))


@lru_cache(maxsize=100_000)
def _word_facts(word: str) -> tuple[tuple[int, ...], float]:
    """Give the hash of each view of a word, and how common the word is."""
    hashes = tuple(crc32(view(word).encode()) for view in VIEWS.values())
    return hashes, frequency(word.lower()) if word.isalpha() else _NO_WORD
