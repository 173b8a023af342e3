"""Run the built-in networks: one finds sentences, the other tags and parses them."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import batched, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from fraudlang.arrays import Integers
from fraudlang.language.networks import load_network
from fraudlang.language.parsing.builtin.spelling import Speller, Spellings
from fraudlang.language.parsing.builtin.tokenizer import tokenize
from fraudlang.language.parsing.builtin.trees import break_cycles
from fraudlang.language.parsing.parse import Parse, Span
from fraudlang.language.parsing.scheme import ROOT

SHIPPED_WEIGHTS = Path(__file__).with_name("weights")
CLUES_FILE, SEGMENTER_FILE, PARSER_FILE = "clues.json", "segmenter.onnx", "parser.onnx"
VERSION_FILE = "version.txt"

# Arc scores grow with the square of a sentence's length.
LONGEST_SENTENCE = 120
_WORDS_PER_GROUP = 1000  # keeps the networks' working set in the processor's cache
_GROUPS_PER_CALL = 150  # bounds the memory of a huge text's arc scores


class BuiltinEngine:
    """English only. `folder` holds weights from `build_scripts/train_parser.py`."""

    def __init__(self, folder: Path = SHIPPED_WEIGHTS) -> None:
        self._folder = folder

    @cached_property
    def version(self) -> str:
        return (self._folder / VERSION_FILE).read_text(encoding="utf-8").strip()

    def parse(self, text: str, pieces: Sequence[Span]) -> Parse:
        words, starts, ends, piece_starts = tokenize(text, pieces)
        spellings = self._speller.spell(words, starts, ends)
        sentence_starts = self._find_sentences(spellings, piece_starts)
        heads, relations, tags = np.empty((3, len(words)), np.int32)
        for places, lengths, outputs in _run(self._parser, spellings, sentence_starts):
            tags[places], best_heads, labels, arc_scores = outputs
            firsts = places[np.cumsum(lengths) - lengths].repeat(lengths)
            tree = firsts + break_cycles(best_heads, lengths, arc_scores)
            heads[places] = np.where(tree == places, -1, tree)
            relations[places] = np.where(tree == places, ROOT, labels)
        return Parse(text, words, starts, ends, heads, relations, tags, sentence_starts)

    def _find_sentences(self, spellings: Spellings, piece_starts: Integers) -> Integers:
        opening = np.empty(len(spellings.of_word), np.float32)
        for places, _, outputs in _run(self._segmenter, spellings, piece_starts):
            (opening[places],) = outputs
        opening[piece_starts] = np.inf
        while True:
            starts = np.flatnonzero(opening > 0).astype(np.int32)
            too_long = starts[np.diff(starts, append=len(opening)) > LONGEST_SENTENCE]
            if not len(too_long):
                return starts
            for earliest in too_long + LONGEST_SENTENCE // 4:
                likeliest = opening[earliest : earliest + LONGEST_SENTENCE * 3 // 4].argmax()
                opening[earliest + likeliest] = np.inf

    @cached_property
    def _speller(self) -> Speller:
        return Speller(json.loads((self._folder / CLUES_FILE).read_bytes()))

    @cached_property
    def _segmenter(self) -> Any:
        return load_network(self._folder / SEGMENTER_FILE)

    @cached_property
    def _parser(self) -> Any:
        return load_network(self._folder / PARSER_FILE)


def _run(
    network: Any, spellings: Spellings, starts: Integers
) -> Iterator[tuple[Integers, Integers, list[np.ndarray]]]:
    """Run a network on the sentences that begin at `starts`.

    For each call, give the indexes of its words, its sentences' lengths and its outputs, flat.
    """
    all_groups = _same_length_groups(starts, len(spellings.of_word))
    for groups in batched(all_groups, _GROUPS_PER_CALL, strict=False):
        inputs = [spellings.of_word[group.T].copy() for group in groups]
        outputs = network.run(None, {"spellings": spellings.rows[None], "groups": inputs})
        counts, lengths = np.transpose([group.shape for group in groups])
        places, *flat = (np.concatenate(own, axis=None) for own in (groups, *outputs))
        yield places, lengths.repeat(counts), flat


def _same_length_groups(starts: Integers, total: int) -> Iterator[Integers]:
    """Group word indexes, a line per sentence. Unpadded, a text parses the same in any batch."""
    by_length = defaultdict(list)
    for start, end in pairwise([*starts.tolist(), total]):
        by_length[end - start].append(start)
    for length, firsts in by_length.items():
        places = np.add.outer(firsts, np.arange(length))
        step = max(1, _WORDS_PER_GROUP // length)
        for first in range(0, len(places), step):
            yield places[first : first + step]
