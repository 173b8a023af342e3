"""Pack parses into three bytes a word, and unpack them. The text itself is stored with the event.

    bits   5       2     1                  10                    6
           length  gap   starts a sentence  relation * 17 + tag   step to the head + 32

The gap is from the end of the word before, and a root's step is 0. An odd word is one that does not
fit, or is not spelt as in the text. Its length here is 0, and it is listed as JSON:
`{"place": [gap, length, step, word]}`. SQL reads the same in schema/views/00_unpacking.sql.
"""

import json
from collections.abc import Sequence
from itertools import chain, pairwise
from operator import ne
from typing import Any, NamedTuple

import numpy as np

from fraudlang.arrays import Integers
from fraudlang.language.parsing.parse import Parse
from fraudlang.store.copying import storable_json

_BYTES, _TAGS = 3, 17
_LONGEST, _WIDEST_GAP, _NO_STEP = 31, 3, 32
_NO_VECTORS = np.empty((0, 0))


class Packed(NamedTuple):
    words: list[bytes]
    odd_words: list[str | None]


def pack(parses: Sequence[Parse]) -> Packed:
    if not parses:
        return Packed([], [])
    counts = np.array([len(parse.words) for parse in parses])
    firsts, owners, places = _layout(counts)
    starts, ends, heads, relations, tags = (
        np.concatenate([getattr(parse, name) for parse in parses], dtype=np.int64)
        for name in ("starts", "ends", "heads", "relations", "tags")
    )
    gaps, lengths = starts - np.roll(ends, 1) * (places > 0), ends - starts
    steps = (heads - places) * (heads >= 0)
    is_odd = (gaps < 0) | (gaps > _WIDEST_GAP) | (lengths < 1) | (lengths > _LONGEST)
    is_odd |= abs(steps) >= _NO_STEP
    words = list(chain.from_iterable(parse.words for parse in parses))
    spelt = _cut([parse.text for parse in parses], owners, starts, ends)
    if words != spelt:
        is_odd |= np.fromiter(map(ne, words, spelt), bool, len(words))
    codes = (lengths << 19 | gaps << 17 | steps + _NO_STEP) * ~is_odd
    codes |= (relations * _TAGS + tags) << 6
    sentences = [parse.sentence_starts for parse in parses]
    codes[np.concatenate(sentences) + firsts[:-1].repeat(list(map(len, sentences)))] |= 1 << 16
    data = codes.astype(">u4").view(np.uint8).reshape(-1, 4)[:, 1:].tobytes()
    odd: dict[int, dict[int, list[Any]]] = {}
    for n in np.flatnonzero(is_odd).tolist():
        entry = [int(gaps[n]), int(lengths[n]), int(steps[n]), words[n]]
        odd.setdefault(int(owners[n]), {})[int(places[n])] = entry
    return Packed(
        [data[start:end] for start, end in pairwise((firsts * _BYTES).tolist())],
        [storable_json(odd[row]) if row in odd else None for row in range(len(parses))],
    )


def unpack(texts: Sequence[str], packed: Packed) -> list[Parse]:
    if not texts:
        return []
    counts = np.array(list(map(len, packed.words))) // _BYTES
    firsts, owners, places = _layout(counts)
    shapes, high, low = np.frombuffer(b"".join(packed.words), np.uint8).reshape(-1, 3).T
    lengths, gaps = (shapes >> 3).astype(np.int32), (shapes >> 1 & 3).astype(np.int32)
    grammar = high.astype(np.int32) << 8 | low
    steps, (relations, tags) = (grammar & 63) - _NO_STEP, np.divmod(grammar >> 6, _TAGS)
    spellings = {}
    for row, listed in enumerate(packed.odd_words):
        for place, entry in json.loads(listed).items() if listed else ():
            n = firsts[row] + int(place)
            gaps[n], lengths[n], steps[n], spellings[n] = entry
    so_far = np.append(0, np.cumsum(gaps + lengths))
    ends = (so_far[1:] - so_far[firsts[owners]]).astype(np.int32)
    starts, heads = ends - lengths, np.where(steps, places + steps, -1).astype(np.int32)
    words = _cut(texts, owners, starts, ends)
    for n, word in spellings.items():
        words[n] = word
    openings = np.flatnonzero(shapes & 1)
    sentences = places[openings].astype(np.int32)
    bounds = pairwise(firsts.tolist()), pairwise(openings.searchsorted(firsts).tolist())
    return [
        Parse(
            *(text, words[a:b], starts[a:b], ends[a:b], heads[a:b], relations[a:b], tags[a:b]),
            *(sentences[c:d], _NO_VECTORS),
        )
        for text, (a, b), (c, d) in zip(texts, *bounds, strict=True)
    ]


def _layout(counts: Integers) -> tuple[Integers, Integers, Integers]:
    """Give where each parse starts (and the last ends), and each word's parse and place in it."""
    firsts, owners = np.append(0, np.cumsum(counts)), np.arange(len(counts)).repeat(counts)
    return firsts, owners, np.arange(len(owners)) - firsts[owners]


def _cut(texts: Sequence[str], owners: Integers, starts: Integers, ends: Integers) -> list[str]:
    """Cut each word out of its own text."""
    spans = zip(owners.tolist(), starts.tolist(), ends.tolist(), strict=True)
    return [texts[owner][start:end] for owner, start, end in spans]
