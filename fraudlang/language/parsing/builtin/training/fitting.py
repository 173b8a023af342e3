"""Fit both networks to a treebank and export them to ONNX."""

import json
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch

from fraudlang.arrays import Integers
from fraudlang.language.parsing.builtin import engine
from fraudlang.language.parsing.builtin.spelling import (
    CLUES_PER_WORD,
    FIRST_CLUE,
    UNKNOWN,
    Speller,
    spelling_clues,
)
from fraudlang.language.parsing.builtin.training.exporting import finish_weights
from fraudlang.language.parsing.builtin.training.networks import Segmenter, TaggerParser
from fraudlang.language.parsing.parse import Parse

_WORDS_PER_BATCH = 450
_BATCHES_PER_STEP = 3  # a batch holds one sentence length, so a step mixes several
_RECASED_SHARE = 0.04  # of sentences in capitals, and again in lower case, as fraud often is

Batch = tuple[np.ndarray, ...]


def train_parser(
    treebank: Parse, folder: Path, *, epochs: int, seed: int, report: Callable[[str], None]
) -> None:
    """Write weights that `BuiltinEngine(folder)` loads."""
    torch.manual_seed(seed)
    counts = Counter(clue for word in treebank.words for clue in spelling_clues(word))
    clues = sorted(clue for clue, count in counts.items() if count >= (2 if clue[0] == "w" else 5))
    lessons = _Lessons(treebank, Speller(clues), np.random.default_rng(seed))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / engine.CLUES_FILE).write_text(json.dumps(clues), encoding="utf-8")

    segmenter = Segmenter(FIRST_CLUE + len(clues))
    _fit(segmenter, lessons.passages, max(1, epochs // 3), report)
    _export(segmenter, folder / engine.SEGMENTER_FILE)
    parser = TaggerParser(FIRST_CLUE + len(clues))
    _fit(parser, lessons.sentences, epochs, report)
    _export(parser, folder / engine.PARSER_FILE)
    finish_weights(folder)


class _Lessons:
    """An epoch of batches for either network, with spellings recased or hidden at random."""

    def __init__(self, treebank: Parse, speller: Speller, random: np.random.Generator) -> None:
        self._treebank, self._random = treebank, random
        recased = (
            speller.spell(list(map(recase, treebank.words)), treebank.starts, treebank.ends)
            for recase in (str.__str__, str.lower, str.upper)
        )
        self._spellings = np.stack([rows[of_word] for rows, of_word in recased])
        # Rare words are hidden most, which is how unknown words get learned.
        forms = self._spellings[0, :, 0]
        self._hiding_rate = 0.05 + 0.9 / (1 + np.bincount(forms)[forms] / 2)

    def sentences(self) -> Iterator[Batch]:
        gold = self._treebank
        lengths = gold.sentence_ends - gold.sentence_starts
        for length in np.unique(lengths):
            starts = self._random.permutation(gold.sentence_starts[lengths == length])
            batches = min(len(starts), 1 + len(starts) * length // _WORDS_PER_BATCH)
            for some in np.array_split(starts, batches):
                places = some[:, None] + np.arange(length)
                heads = np.where(gold.heads[places] < 0, places, gold.heads[places]) - some[:, None]
                yield self._spell(places), gold.tags[places], heads, gold.relations[places]

    def passages(self) -> Iterator[Batch]:
        gold = self._treebank
        opens = np.isin(np.arange(len(gold.words)), gold.sentence_starts)
        for length in self._random.integers(10, 90, 1 + len(opens) // _WORDS_PER_BATCH):
            starts = self._random.choice(gold.sentence_starts, _WORDS_PER_BATCH // length)
            places = (starts[:, None] + np.arange(length)) % len(opens)
            yield self._spell(places), gold.tags[places], opens[places]

    def _spell(self, places: Integers) -> Integers:
        shares = [1 - 2 * _RECASED_SHARE, _RECASED_SHARE, _RECASED_SHARE]
        spellings = self._spellings[self._random.choice(3, (len(places), 1), p=shares), places]
        spellings[self._random.random(places.shape) < self._hiding_rate[places], 0] = UNKNOWN
        spellings[self._random.random(spellings.shape) < 0.1] = UNKNOWN
        return spellings.transpose(1, 0, 2)


def _fit(
    network: Segmenter | TaggerParser,
    epoch_of_batches: Callable[[], Iterator[Batch]],
    epochs: int,
    report: Callable[[str], None],
) -> None:
    optimizer = torch.optim.AdamW(
        network.parameters(), betas=(0.9, 0.95), weight_decay=0.04, fused=True
    )
    for epoch in range(epochs):
        optimizer.param_groups[0]["lr"] = 4e-3 * min(1, 1.5 * (1 - epoch / epochs))
        batches = list(epoch_of_batches())
        total = 0.0
        for step in torch.randperm(len(batches)).split(_BATCHES_PER_STEP):
            optimizer.zero_grad()
            for index in step:
                loss = network.loss(*map(torch.from_numpy, batches[index]))
                (loss / _WORDS_PER_BATCH).backward()
                total += loss.item()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 5)
            optimizer.step()
        words = sum(batch[1].size for batch in batches)
        report(f"{type(network).__name__} epoch {epoch + 1}/{epochs}: loss {total / words:.3f}")


def _export(network: Segmenter | TaggerParser, path: Path) -> None:
    network.reader.embedding.half()  # most of the file's size
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.eval(),
            (torch.zeros(5, 2, CLUES_PER_WORD + 1, dtype=torch.int32),),
            path,
            input_names=["spellings"],
            output_names=list(network.outputs),
            dynamic_axes={"spellings": {0: "words", 1: "sentences"}}
            | {name: {0: "sentences", 1: "words"} for name in network.outputs},
            opset_version=17,
            dynamo=False,  # the newer exporter cannot keep an LSTM's length open
        )
