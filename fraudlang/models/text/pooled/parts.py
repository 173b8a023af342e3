"""The parts of the model, each fitted by itself, before they are blended."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from fraudlang.arrays import Booleans, Floats, Integers, pack_words, unpack_words
from fraudlang.language.dependencies import Dependencies, dependency_batches
from fraudlang.language.disguise import unmask
from fraudlang.language.pretrained.word_pieces import shipped_vectors
from fraudlang.models.text.corpus import Corpus, Fields, Recipe
from fraudlang.models.text.dependency_rows import piece_rows, published_rows, sentence_rows
from fraudlang.models.text.pooled.columns import ColumnsPart
from fraudlang.models.text.pooled.lexical import FeatureCounts, Lexical
from fraudlang.models.text.pooled.meaning import (
    EncoderPart,
    PretrainedPart,
    Word2VecPart,
    dense_sums,
)
from fraudlang.models.text.pooled.passages import passage_lengths
from fraudlang.models.text.pooled.pooling import scales
from fraudlang.models.text.pooled.regression import Sample, fit_dense

TextPart = Lexical | Word2VecPart | PretrainedPart | EncoderPart
_TEXT_PARTS: dict[str, type[TextPart]] = {
    "lexical": Lexical,
    "word2vec": Word2VecPart,
    "pretrained": PretrainedPart,
    "encoder": EncoderPart,
}
_FULL_LENGTH_QUANTILE = 0.9
_DISGUISE_ODDS = 4  # how much likelier a disguise is in fraud, until the corpus says otherwise


class Weighed(NamedTuple):
    """What each part makes of one batch."""

    parts: "Parts"
    dependencies: Dependencies
    weights: Floats  # by text part, dependency, and anywhere or in the opening
    columns: Floats  # by event and column
    disguises: Floats  # log-odds, by dependency


@dataclass(frozen=True, eq=False)
class Parts:
    text: dict[str, TextPart]
    columns: ColumnsPart
    full_length: float
    passage_lengths: Integers
    disguise: float  # log-odds, once for an event with any disguised word

    def weigh(self, dependencies: Dependencies, fields: Sequence[Fields]) -> Weighed:
        weights = np.array([part.weigh(dependencies) for part in self.text.values()])
        disguised = _disguised_words(dependencies)
        counts = np.add.reduceat(disguised, dependencies.event_starts, dtype=int).clip(min=1)
        disguises = disguised * (self.disguise / counts)[dependencies.events]
        return Weighed(self, dependencies, weights, self.columns.weigh(fields), disguises)

    def arrays(self) -> dict[str, np.ndarray]:
        return {
            "columns": pack_words([json.dumps(self.columns.to_json())]),
            "full_length": np.array(self.full_length),
            "passage_lengths": self.passage_lengths,
            "disguise": np.array(self.disguise),
        } | {
            f"{name}.{key}": array
            for name, part in self.text.items()
            for key, array in part.arrays().items()
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        text = {
            name: kind.from_arrays({k.removeprefix(f"{name}."): v for k, v in arrays.items()})
            for name, kind in _TEXT_PARTS.items()
            if f"{name}.bias" in arrays
        }
        return cls(
            text,
            ColumnsPart.from_json(json.loads(unpack_words(arrays["columns"])[0])),
            float(arrays["full_length"]),
            arrays["passage_lengths"],
            float(arrays["disguise"]),
        )


class PartFitter:
    """Fits the parts to any rows of a corpus. What needs no learning is worked out once."""

    def __init__(self, corpus: Corpus, recipe: Recipe) -> None:
        self._corpus, self._recipe = corpus, recipe
        self._counts = FeatureCounts(corpus.batches, recipe.without)
        self._sums = {}
        if "pretrained" not in recipe.without:
            pieces, vectors = shipped_vectors()
            self._sums["pretrained"] = dense_sums(
                corpus.batches, lambda batch: piece_rows(batch, pieces), vectors
            )
        if recipe.encoder:
            self._sums["encoder"] = dense_sums(corpus.batches, sentence_rows)
        self._disguised = np.concatenate(
            [np.logical_or.reduceat(_disguised_words(b), b.event_starts) for b in corpus.batches]
        )

    def fit(self, rows: Integers) -> Parts:
        corpus, recipe = self._corpus, self._recipe
        lengths, fraud = corpus.lengths[rows], corpus.fraud[rows]
        full_length = float(np.quantile(lengths, _FULL_LENGTH_QUANTILE))
        # A hundred copies of one text say more than one does, but not a hundred times more.
        weights = 1 / np.sqrt(corpus.copy_counts(rows))
        sample = Sample(rows, fraud, weights, scales(lengths, full_length), recipe.seed)
        passages = passage_lengths(lengths[fraud])[: 0 if "passages" in recipe.without else None]
        columns = ColumnsPart([])
        if corpus.formats:
            columns = ColumnsPart.fit(corpus.formats, corpus.fields, sample)
        disguise = _disguise_weight(self._disguised[rows], sample)
        return Parts(self._text_parts(sample), columns, full_length, passages, disguise)

    def _text_parts(self, sample: Sample) -> dict[str, TextPart]:
        parts: dict[str, TextPart] = {"lexical": Lexical.fit(self._counts, sample)}
        if "word2vec" not in self._recipe.without:
            vectors = self._corpus.word_vectors(sample.rows, self._recipe)
            batches = list(dependency_batches(self._corpus.parses[row] for row in sample.rows))
            sums = dense_sums(batches, lambda batch: published_rows(batch, vectors))
            parts["word2vec"] = Word2VecPart(vectors, *fit_dense(sums, sample))
        for name, sums in self._sums.items():
            weights, bias = fit_dense([own[sample.rows] for own in sums], sample)
            if name == "pretrained":
                pieces, piece_vectors = shipped_vectors()
                parts[name] = PretrainedPart(pieces, piece_vectors @ weights, bias)
            else:
                parts[name] = EncoderPart(weights, bias)
        return parts


def _disguised_words(dependencies: Dependencies) -> Booleans:
    marked = np.zeros(len(dependencies), bool)
    for parse, first in zip(dependencies.parses, dependencies.event_starts, strict=True):
        if len(offsets := unmask(parse.text).disguises):
            marked[first + (np.searchsorted(parse.starts, offsets, "right") - 1).clip(min=0)] = True
    return marked


def _disguise_weight(disguised: Booleans, sample: Sample) -> float:
    frauds, others = (sample.weights[side].sum() for side in (sample.fraud, ~sample.fraud))
    share = frauds / (frauds + others)
    in_fraud, in_others = (
        sample.weights[disguised & s].sum() for s in (sample.fraud, ~sample.fraud)
    )
    return float(np.log((in_fraud / share + _DISGUISE_ODDS) / (in_others / (1 - share) + 1)))
