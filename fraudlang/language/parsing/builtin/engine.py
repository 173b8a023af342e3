"""Run the built-in networks: one finds sentences, the other tags and parses them."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fraudlang.arrays import Integers
from fraudlang.language.networks import load_network
from fraudlang.language.parsing.builtin.spelling import Speller
from fraudlang.language.parsing.builtin.tokenizer import tokenize
from fraudlang.language.parsing.builtin.trees import break_cycles
from fraudlang.language.parsing.parse import Parse, Span
from fraudlang.language.parsing.scheme import ROOT

SHIPPED_WEIGHTS = Path(__file__).with_name("weights")
CLUES_FILE, SEGMENTER_FILE, PARSER_FILE = "clues.json", "segmenter.onnx", "parser.onnx"

# Arc scores grow with the square of a sentence's length.
LONGEST_SENTENCE = 120
_WORDS_PER_CALL = 1500  # keeps the networks' working set in the processor's cache


class BuiltinEngine:
    """English only. `folder` holds weights from `build_scripts/train_parser.py`."""

    def __init__(self, folder: Path = SHIPPED_WEIGHTS) -> None:
        self._folder = folder

    @cached_property
    def version(self) -> str:
        digest = hashlib.sha256()
        for name in (CLUES_FILE, SEGMENTER_FILE, PARSER_FILE):
            digest.update((self._folder / name).read_bytes())
        return f"builtin-{digest.hexdigest()[:12]}"

    def parse(self, text: str, pieces: Sequence[Span]) -> Parse:
        words, starts, ends, piece_starts = tokenize(text, pieces)
        spellings = self._speller.rows(words, starts, ends)
        sentence_starts = self._find_sentences(spellings, piece_starts)
        heads, relations, tags = np.empty((3, len(words)), np.int32)
        for places in _same_length_runs(sentence_starts, len(words)):
            tags[places], best_heads, labels, arc_scores = self._parser.run(
                None, {"spellings": spellings[places.T]}
            )
            tree = places[:, :1] + break_cycles(best_heads, arc_scores)
            heads[places] = np.where(tree == places, -1, tree)
            relations[places] = np.where(tree == places, ROOT, labels)
        return Parse(text, words, starts, ends, heads, relations, tags, sentence_starts)

    def _find_sentences(self, spellings: Integers, piece_starts: Integers) -> Integers:
        opening = np.empty(len(spellings), np.float32)
        for places in _same_length_runs(piece_starts, len(spellings)):
            (opening[places],) = self._segmenter.run(None, {"spellings": spellings[places.T]})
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


def _same_length_runs(starts: Integers, total: int) -> Iterator[Integers]:
    """Word indexes, a line per run. With no padding, a text parses the same in any batch."""
    lengths = np.diff(starts, append=total)
    for length in np.unique(lengths).tolist():
        places = starts[lengths == length, None] + np.arange(length)
        step = max(1, _WORDS_PER_CALL // length)
        for first in range(0, len(places), step):
            yield places[first : first + step]
