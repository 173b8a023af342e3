"""Find phrases and dependency triples in parsed texts, at nearly the same cost for any number."""

import fnmatch
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from fraudlang.errors import FraudlangError
from fraudlang.io.reading.cells import UNSPACED_LETTER
from fraudlang.language.dependencies import Dependencies
from fraudlang.language.disguise import unmask
from fraudlang.language.parsing.scheme import RELATIONS

_LONGEST = 200  # characters of a phrase, or of a word that a pattern is tried on
_WORDS_REMEMBERED = 50_000
_APOSTROPHES = "'’"
_WITHIN_WORD = re.compile(rf"[{_APOSTROPHES}]|(?<=\d),(?=\d\d\d)")
# Each such letter is a part, since no spaces mark their words.
_UNSPACED = re.compile(UNSPACED_LETTER)
_PART = re.compile(r"(?:[^ .]|(?<=\d)\.(?=\d))+")


class Place(NamedTuple):
    """Where a phrase or triple was found, as indexes of words in a batch."""

    key: str
    first: int
    last: int


def folded(text: str) -> str:
    """Drop the case and the stylistic forms of letters."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold()


def plain(text: str) -> str:
    """Undo any disguise, and then fold the text as `folded` does."""
    return folded(unmask(unicodedata.normalize("NFC", text)).text).strip()


def word_parts(text: str) -> list[str]:
    """List the runs of letters and digits: `Don't e-mail $1,000` has dont, e, mail and 1000."""
    if (text := _UNSPACED.sub(r" \g<0> ", folded(text))).isalnum():
        return [text]
    kept = (
        sign if sign == "." or unicodedata.category(sign)[0] in "LMN" else " "
        for sign in _WITHIN_WORD.sub("", text)
    )
    return _PART.findall("".join(kept))


def phrase_key(phrase: str) -> str:
    """Give what a phrase is matched by: its letters and digits, and then any currency signs."""
    if not (key := "".join(word_parts(phrase := plain(phrase)))):
        raise FraudlangError(f"--phrase {phrase!r} has no word. Punctuation is ignored.")
    if len(key) > _LONGEST:
        raise FraudlangError(f"--phrase takes up to {_LONGEST} letters. Give a part of it.")
    return " ".join([key, *sorted(_currencies(phrase))])


def _currencies(text: str) -> set[str]:
    return {sign for sign in folded(text) if unicodedata.category(sign) == "Sc"}


class Phrases:
    """Finds runs of whole words that spell a phrase, however they are spaced."""

    def __init__(self, keys: Iterable[str]) -> None:
        self._keys: dict[str, list[str]] = {}  # by their letters and digits
        for key in set(keys):
            self._keys.setdefault(key.split()[0], []).append(key)
        self._beginnings = {key[:end] for key in self._keys for end in range(1, len(key))}

    def find(self, batch: Dependencies) -> Iterator[Place]:
        parts_of_types = list(map(word_parts, batch.types))
        counts = np.fromiter(map(len, parts_of_types), int)[batch.word_types]
        words = np.repeat(np.arange(len(batch)), counts)
        each = map(parts_of_types.__getitem__, batch.word_types.tolist())
        parts = np.array(list(chain.from_iterable(each)), object)
        events = np.append(batch.events[words], np.int64(-1))
        # Or `send` would be found in "it's end".
        is_ending = np.array([word[0] in _APOSTROPHES for word in batch.types])
        firsts = lasts = np.flatnonzero(~is_ending[batch.word_types[words]])
        spelt = parts[firsts]
        # All runs grow by a part at a time, for as long as they begin some phrase.
        while len(spelt):
            whole = np.fromiter(map(self._keys.__contains__, spelt), bool, len(spelt))
            ends = (words[indexes[whole]].tolist() for indexes in (firsts, lasts))
            for letters, first, last in zip(spelt[whole], *ends, strict=True):
                places = (Place(key, first, last) for key in self._keys[letters])
                yield from (place for place in places if _has_its_currencies(batch, place))
            grows = np.fromiter(map(self._beginnings.__contains__, spelt), bool, len(spelt))
            grows &= events[lasts + 1] == events[lasts]
            firsts, lasts = firsts[grows], lasts[grows] + 1
            spelt = spelt[grows] + parts[lasts]


def _has_its_currencies(batch: Dependencies, place: Place) -> bool:
    """Tell whether a phrase's currency signs stand in or beside its words."""
    if not (signs := place.key.split()[1:]):
        return True
    near = slice(max(0, place.first - 1), place.last + 2)
    types = batch.word_types[near][batch.events[near] == batch.events[place.first]]
    return _currencies("".join(batch.types[code] for code in types)).issuperset(signs)


class Triple(NamedTuple):
    relations: list[int]
    heads: list[str]
    dependents: list[str]


def read_triple(triple: str) -> Triple:
    """Read `RELATION HEAD DEPENDENT`, in each of which `*` and `|` work."""
    fields = [field.split("|") for field in re.sub(r"\s*\|\s*", "|", plain(triple)).split()]
    if len(fields) != 3 or not all(chain.from_iterable(fields)):
        raise FraudlangError(
            "--triple takes a relation, a head and a dependent, as in 'obj pay*|wire fee', "
            f"not {triple!r}."
        )
    if all("*" in field for field in fields):
        raise FraudlangError(f"--triple {triple!r} fits every text. Name a relation or a word.")
    return Triple([code for name in fields[0] for code in _relation_codes(name)], *fields[1:])


def _relation_codes(pattern: str) -> list[int]:
    fits = _wildcard(pattern)
    codes = [c for c, name in enumerate(RELATIONS) if fits(name) or fits(name.partition(":")[0])]
    if not codes:
        raise FraudlangError(
            f"There is no relation {pattern!r}. The relations are: {', '.join(sorted(RELATIONS))}."
        )
    return codes


def _wildcard(pattern: str) -> Callable[[str], object]:
    if "*" not in pattern:
        return pattern.__eq__
    return re.compile(fnmatch.translate(re.sub(r"[?\[]", r"[\g<0>]", pattern))).match


class Triples:
    """Finds dependencies. Each word and relation has a number with a bit per triple it fits."""

    def __init__(self, keys: Iterable[str]) -> None:
        self._keys = list(keys)
        self._relations = np.zeros(len(RELATIONS), object)
        heads: dict[str, int] = defaultdict(int)
        dependents: dict[str, int] = defaultdict(int)
        for number, triple in enumerate(map(read_triple, self._keys)):
            self._relations[triple.relations] |= np.array(1 << number, object)
            for bits, patterns in ((heads, triple.heads), (dependents, triple.dependents)):
                for pattern in patterns:
                    bits[pattern] |= 1 << number
        self._as_head, self._as_dependent = _bits_of_word(heads), _bits_of_word(dependents)

    def find(self, batch: Dependencies) -> Iterator[Place]:
        types = [word[:_LONGEST] for word in batch.types]
        as_head = np.array([*map(self._as_head, types), self._as_head("root")], object)
        as_dependent = np.array(list(map(self._as_dependent, types)), object)
        bits = as_dependent[batch.word_types] & self._relations[batch.relations]
        bits &= as_head[batch.of_head(batch.word_types, root=-1)]
        for word in np.flatnonzero(bits).tolist():
            head, left = int(batch.heads[word]), bits[word]
            ends = sorted((word, word if head < 0 else head))
            while left:
                yield Place(self._keys[number := left.bit_length() - 1], *ends)
                left ^= 1 << number


def _bits_of_word(patterns: dict[str, int]) -> Callable[[str], int]:
    """Make a function that joins the bits of all the patterns that a word fits."""
    by_beginning = defaultdict(list)
    for pattern, bits in patterns.items():
        if "*" in pattern:
            by_beginning[pattern.partition("*")[0]].append((_wildcard(pattern), bits))
    lengths = set(map(len, by_beginning))

    @lru_cache(_WORDS_REMEMBERED)
    def bits_of(word: str) -> int:
        joined = patterns.get(word := folded(word), 0)
        for length in lengths:
            for fits, bits in by_beginning.get(word[:length], ()):
                joined |= bits if fits(word) else 0
        return joined

    return bits_of


FINDERS: dict[str, type[Phrases | Triples]] = {"phrase": Phrases, "triple": Triples}
